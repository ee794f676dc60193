#include "tools/replay/exchange.h"

const char *const call_names[CALLS] = {"batch", "create", "drop", "info"};

text loose_text(const msgpack_object *value) {
    if (value && value->type == MSGPACK_OBJECT_STR)
        return (text){value->via.str.ptr, value->via.str.size};
    if (value && value->type == MSGPACK_OBJECT_BIN)
        return (text){value->via.bin.ptr, value->via.bin.size};
    return text_of("");
}

bool loose_is(const msgpack_object *value, const char *string) {
    return text_equal(loose_text(value), text_of(string));
}

static const msgpack_object *if_present(const msgpack_object *value) {
    return value && value->type != MSGPACK_OBJECT_NIL && value->type != MSGPACK_OBJECT_EXT ? value : NULL;
}

const msgpack_object *loose_get(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; map && map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (loose_is(&map->via.map.ptr[i].key, key) && if_present(&map->via.map.ptr[i].val))
            return &map->via.map.ptr[i].val;
    return NULL;
}

int64_t loose_whole(const msgpack_object *value) {
    double number = object_number(value);
    return number >= 0 && number <= 0x1p53 ? (int64_t)number : 0;
}

static bool unpack(const char *bytes, size_t size, msgpack_unpacked *out) {
    size_t used = 0;
    return msgpack_unpack_next(out, bytes, size, &used) == MSGPACK_UNPACK_SUCCESS && used == size;
}

bool exchange_unpack(const recording_entry *entry, recorded_exchange *out) {
    *out = (recorded_exchange){0};
    if (!unpack(entry->request, entry->request_size, &out->request) ||
        (entry->reply_size && !unpack(entry->reply, entry->reply_size, &out->reply)))
        return false;
    // Counted from the end, a request and a notification are alike.
    size_t parts = object_count(&out->request.data);
    while (out->call < CALLS && !loose_is(object_at(&out->request.data, parts - 2), call_names[out->call]))
        out->call++;
    out->params = object_at(object_at(&out->request.data, parts - 1), 0);
    out->error = if_present(object_at(&out->reply.data, 2));
    out->result = out->error ? NULL : if_present(object_at(&out->reply.data, 3));
    bool answered = out->error || out->result || (entry->kind == ENTRY_OPENING && out->call == CALL_BATCH);
    return out->call < CALLS && answered && loose_text(loose_get(out->params, "world")).size;
}

void exchange_free(recorded_exchange *e) {
    msgpack_unpacked_destroy(&e->request);
    msgpack_unpacked_destroy(&e->reply);
}

uint64_t exchange_queries(const recorded_exchange *e) {
    static const char *const counted[] = {"ray", "sweep", "overlap", "nearest", "move"};
    const msgpack_object *ops = loose_get(e->params, "ops");
    uint64_t rows = 0;
    for (size_t i = 0; i < object_count(ops); i++) {
        const msgpack_object *name = loose_get(object_at(ops, i), "op"), *count = loose_get(object_at(ops, i), "count");
        for (size_t k = 0; k < sizeof counted / sizeof *counted; k++)
            if (loose_is(name, counted[k]))
                rows += count ? (uint64_t)loose_whole(count) : 1;
    }
    return rows;
}

bool exchange_makes_world(const recorded_exchange *e) {
    const msgpack_object *created = object_get(e->result, "created");
    return e->call == CALL_CREATE && e->result && (!created || object_bool(created));
}
