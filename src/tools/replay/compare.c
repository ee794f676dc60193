#include "tools/replay/compare.h"

#include "clients/c/batch.h"
#include "common/json/json.h"

#include <inttypes.h>
#include <stdio.h>

// The way from the result to a value, innermost first.
typedef struct trail {
    const struct trail *outer;
    const msgpack_object *key; // NULL in a list.
    size_t index;
} trail;

static size_t write_trail(const trail *t, char *out, size_t capacity) {
    size_t used = t->outer ? write_trail(t->outer, out, capacity) : 0;
    text key = loose_text(t->key);
    if (t->key)
        snprintf(out + used, capacity - used, "%s%.*s", t->outer ? "." : "", (int)key.size, key.data);
    else
        snprintf(out + used, capacity - used, "[%zu]", t->index);
    return strlen(out);
}

static bool differ(const trail *t, const char *then, const char *now, char *difference) {
    char where[128] = "the result";
    if (t)
        write_trail(t, where, sizeof where);
    snprintf(difference, DIFFERENCE_MAX, "%s was %.160s, and is now %.160s", where, then, now);
    return false;
}

static bool values_differ(const trail *t, const msgpack_object *then, const msgpack_object *now, char *difference) {
    char *before = json_from_msgpack(then), *after = now ? json_from_msgpack(now) : NULL;
    differ(t, before ? before : "?", after ? after : "missing", difference);
    free(before);
    free(after);
    return false;
}

static const member *find_field(const member *fields, size_t count, const msgpack_object *key) {
    for (size_t i = 0; i < count; i++)
        if (loose_is(key, fields[i].name))
            return &fields[i];
    return NULL;
}

// The bytes of one number in a column, and whether it is an integer.
static size_t column_width(const msgpack_object *key, bool *whole) {
    const member *field = find_field(collided_hit_fields, HIT_FIELD_COUNT, key);
    if (!field)
        field = find_field(collided_row_fields, ROW_FIELD_COUNT, key);
    if (field) {
        *whole = field->form != FORM_NUMBER && field->form != FORM_VECTOR;
        return form_width(*whole ? field->form : FORM_NUMBER, 0);
    }
    // The rest are `offsets`, and the arrays of a shape.
    *whole = !loose_is(key, "vertices") && !loose_is(key, "heights");
    return loose_is(key, "materials") ? sizeof(uint16_t) : sizeof(uint32_t);
}

static msgpack_object column_value(const msgpack_object *key, text column, size_t index) {
    bool whole;
    size_t width = column_width(key, &whole);
    msgpack_object value = {.type = whole ? MSGPACK_OBJECT_POSITIVE_INTEGER : MSGPACK_OBJECT_FLOAT64};
    float single = 0;
    if ((index + 1) * width > column.size)
        return (msgpack_object){0};
    memcpy(!whole && width == 4 ? (void *)&single : (void *)&value.via, column.data + index * width, width);
    if (!whole && width == 4)
        value.via.f64 = single;
    return value;
}

static bool same_column(const trail *t, text then, text now, char *difference) {
    if (text_equal(then, now))
        return true;
    size_t at = 0;
    while (at < then.size && at < now.size && then.data[at] == now.data[at])
        at++;
    const msgpack_object *key = t ? t->key : NULL;
    size_t index = at / column_width(key, &(bool){0});
    msgpack_object before = column_value(key, then, index), after = column_value(key, now, index);
    return values_differ(&(trail){t, NULL, index}, &before, &after, difference);
}

// Results may gain keys, so only the recorded ones count.
static bool same_value(const trail *t, const msgpack_object *then, const msgpack_object *now, char *difference) {
    if (!now || now->type != then->type || object_count(then) != object_count(now))
        return values_differ(t, then, now, difference);
    if (then->type == MSGPACK_OBJECT_BIN)
        return same_column(t, loose_text(then), loose_text(now), difference);
    for (size_t i = 0; i < object_count(then); i++)
        if (!same_value(&(trail){t, NULL, i}, object_at(then, i), object_at(now, i), difference))
            return false;
    for (uint32_t i = 0; then->type == MSGPACK_OBJECT_MAP && i < then->via.map.size; i++) {
        const msgpack_object_kv *pair = &then->via.map.ptr[i];
        char key[64];
        if (!same_value(&(trail){t, &pair->key, 0}, &pair->val,
                        object_get(now, object_text(&pair->key, key, sizeof key)), difference))
            return false;
    }
    if (then->type == MSGPACK_OBJECT_ARRAY || then->type == MSGPACK_OBJECT_MAP)
        return true;
    bool same =
        then->type == MSGPACK_OBJECT_FLOAT64 ? then->via.u64 == now->via.u64 : msgpack_object_equal(*then, *now);
    return same || values_differ(t, then, now, difference);
}

static msgpack_object key_named(const char *name) {
    return (msgpack_object){.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(name), name}};
}

// `any` may stop at any hit, so only whether there is one counts. In columns `body` tells that, or failing it `t`.
static bool same_hit_or_miss(const trail *t, const msgpack_object *then, const msgpack_object *now, char *difference) {
    static const char *const words[] = {"a miss", "a hit"};
    const msgpack_object *hits = object_get(then, "hits");
    bool hit = object_count(hits), hits_now = object_count(object_get(now, "hits"));
    if (hits && hit != hits_now)
        return differ(t, words[hit], words[hits_now], difference);
    const char *name = object_get(then, "body") ? "body" : "t";
    msgpack_object key = key_named(name);
    text before = loose_text(object_get(then, name)), after = loose_text(object_get(now, name));
    if (before.size != after.size)
        return values_differ(t, then, now, difference);
    for (size_t i = 0; i < before.size / 8; i++) {
        msgpack_object first = column_value(&key, before, i), second = column_value(&key, after, i);
        double missed = *name == 't';
        hit = object_number(&first) != missed;
        if (hit != (object_number(&second) != missed))
            return differ(&(trail){t, NULL, i}, words[hit], words[!hit], difference);
    }
    return true;
}

static bool same_results(const recorded_exchange *recorded, const msgpack_object *result, char *difference) {
    const msgpack_object *ops = loose_get(recorded->params, "ops"), *all = object_get(recorded->result, "results");
    msgpack_object key = key_named("results");
    for (size_t i = 0; i < object_count(all); i++) {
        const msgpack_object *then = object_at(all, i), *now = object_at(object_get(result, "results"), i);
        const msgpack_object *failure = object_get(then, "error"), *failure_now = object_get(now, "error");
        const trail t = {&(trail){NULL, &key, 0}, NULL, i};
        const msgpack_object *code = object_get(failure, "code");
        // Whether a query passed a limit depends on the machine and its flags.
        if (failure && !object_is(code, "no_history"))
            continue;
        if (!failure != !failure_now)
            return values_differ(&t, failure ? failure : then, failure_now ? failure_now : now, difference);
        bool any = loose_is(loose_get(object_at(ops, i), "mode"), "any");
        if (!failure && !(any ? same_hit_or_miss : same_value)(&t, then, now, difference))
            return false;
    }
    return true;
}

bool reply_matches(const recorded_exchange *recorded, const msgpack_object *result, const char *code,
                   int64_t revisions_behind, char difference[DIFFERENCE_MAX]) {
    if (recorded->error || !result) {
        char then[32];
        object_text(object_get(recorded->error, "code"), then, sizeof then);
        if (!result && recorded->error && strcmp(then, code) == 0)
            return true;
        return differ(NULL, recorded->error ? then : "a success", result ? "a success" : code, difference);
    }
    if (recorded->call == CALL_BATCH) {
        msgpack_object key = key_named("revision"), then = {.type = MSGPACK_OBJECT_POSITIVE_INTEGER};
        then.via.u64 = object_uint(object_get(recorded->result, "revision")) - (uint64_t)revisions_behind;
        return same_results(recorded, result, difference) &&
               same_value(&(trail){NULL, &key, 0}, &then, object_get(result, "revision"), difference);
    }
    // `info` takes no lock, so what it counts has no fixed place among the batches. A new world's count does.
    static const char *const keys[] = {"dim", "tolerance", "history", "bodies"};
    for (size_t i = 0; i < (exchange_makes_world(recorded) ? 4u : 3u); i++) {
        msgpack_object key = key_named(keys[i]);
        const msgpack_object *then = object_get(recorded->result, keys[i]);
        if (then && !same_value(&(trail){NULL, &key, 0}, then, object_get(result, keys[i]), difference))
            return false;
    }
    return true;
}
