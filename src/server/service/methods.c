#include "server/service/methods.h"

#include <inttypes.h>

#include "common/system/log.h"
#include "server/service/status.h"
#include "server/service/witness.h"
#include "server/service/worlds.h"

enum { PROTOCOL_VERSION = 1, DEFAULT_PAGE = 1000, SHORT_PAGE = 2000, MOST_CLUSTER_PAGE = 10000 };

#define MOST_TTL 1e9

bool request_may_write(request *r) {
    return r->session->access == ACCESS_WRITE || fail(&r->failure, ERROR_UNAUTHORIZED, "this token is read-only");
}

step_outcome request_missing_world(request *r, text name, step_outcome (*again)(request *r)) {
    keeper *k = r->service->keeper;
    if (!k || !k->locate) {
        fail_no_world(&r->failure, "world", name);
        return STEP_DONE;
    }
    if (r->lane == LANE_WAITERS && !k->locate(k, name, &r->failure))
        return STEP_DONE;
    return request_then(r, again, LANE_WAITERS);
}

static void pack_limits(buffer *out, const service_limits *limits) {
    const struct {
        const char *name;
        double value;
    } entries[] = {
        {"message_bytes", (double)limits->message_bytes},
        {"reply_bytes", (double)limits->reply_bytes},
        {"hello_bytes", (double)limits->hello_bytes},
        {"values", (double)limits->values},
        {"depth", (double)limits->depth},
        {"rows", (double)limits->rows},
        {"query_seconds", limits->query_seconds},
        {"coordinate", limits->coordinate},
        {"history", (double)limits->history},
        {"worlds", (double)limits->worlds},
        {"connections", (double)limits->connections},
        {"message_seconds", limits->message_seconds},
        {"memory_bytes", (double)limits->memory_bytes},
    };
    pack_map(out, sizeof entries / sizeof *entries);
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        pack_string(out, entries[i].name);
        if (entries[i].value == floor(entries[i].value))
            pack_whole(out, (uint64_t)entries[i].value);
        else
            pack_number(out, entries[i].value);
    }
}

static bool sign_in(request *r) {
    text token = read_text(&r->params, KEY_TOKEN);
    if (!decoder_ok(&r->decoder))
        return false;
    if (!r->params.present[KEY_TOKEN])
        return r->session->access != ACCESS_NONE ||
               fail(&r->failure, ERROR_UNAUTHORIZED, "token: required, but missing");
    access_level access = access_check(&r->service->tokens, token);
    if (access == ACCESS_NONE) {
        log_warning("refused a hello: wrong token");
        return fail(&r->failure, ERROR_UNAUTHORIZED, "token: not accepted");
    }
    r->session->access = access;
    return true;
}

static step_outcome hello(request *r) {
    if (!sign_in(r))
        return STEP_DONE;
    const service_settings *settings = &r->service->settings;
    buffer *out = &r->reply;
    pack_map(out, 5);
    pack_string(out, "protocol");
    pack_whole(out, PROTOCOL_VERSION);
    pack_string(out, "version");
    pack_string(out, COLLIDED_VERSION);
    pack_string(out, "simd");
    pack_string(out, simd_name(settings->simd));
    pack_string(out, "read_only");
    pack_flag(out, r->session->access == ACCESS_READ);
    pack_string(out, "limits");
    pack_limits(out, &settings->limits);
    return STEP_DONE;
}

static bool read_create(request *r, create_params *out) {
    const record *params = &r->params;
    *out = (create_params){.name = read_name(params, KEY_WORLD)};
    out->from = read_name(params, KEY_FROM);
    if (!params->present[KEY_FROM])
        record_require(params, KEY_DIM);
    out->given.dim = (int)read_whole(params, KEY_DIM, 2, 3, 0);
    out->given.tolerance = read_number(params, KEY_TOLERANCE, RANGE_POSITIVE, 0);
    out->given.durable = read_flag(params, KEY_DURABLE, false);
    out->given.ttl = read_number(params, KEY_TTL, RANGE_ANY, 0);
    if (params->present[KEY_TTL] && (out->given.ttl <= 0 || out->given.ttl > MOST_TTL))
        record_expected(params, KEY_TTL, params->values[KEY_TTL], "seconds, above 0 and at most %g", MOST_TTL);
    out->gives_history = params->present[KEY_HISTORY];
    out->gives_durable = params->present[KEY_DURABLE];
    out->reuse = read_flag(params, KEY_REUSE, false);
    out->replace = read_flag(params, KEY_REPLACE, false);

    uint64_t history = (uint64_t)read_whole(params, KEY_HISTORY, 0, MOST_WHOLE, 0);
    size_t most = r->service->settings.limits.history;
    if (decoder_ok(&r->decoder) && history > most)
        fail(&r->failure, ERROR_TOO_LARGE, "history: expected at most %zu ticks, got %" PRIu64, most, history);
    out->given.history = (uint32_t)history;
    return decoder_ok(&r->decoder);
}

static step_outcome create(request *r) {
    create_params params;
    world_info info;
    bool created;
    witness_attend(r);
    bool done = read_create(r, &params) && worlds_create(r->service, &params, &info, &created, &r->failure);
    witness_attend(NULL);
    if (done) {
        pack_info(&r->reply, &info, 1);
        pack_string(&r->reply, "created");
        pack_flag(&r->reply, created);
    }
    return STEP_DONE;
}

static step_outcome info(request *r) {
    text name = read_name(&r->params, KEY_WORLD);
    world_entry *entry = decoder_ok(&r->decoder) ? registry_find(r->service->worlds, name) : NULL;
    if (entry) {
        world_info now = entry_info(entry);
        if (keeper_admits(r->service->keeper, entry, true, &r->failure))
            pack_info(&r->reply, &now, 0);
        service_release(r->service, entry);
    } else if (decoder_ok(&r->decoder)) {
        return request_missing_world(r, name, info);
    }
    return STEP_DONE;
}

typedef struct {
    world_info *worlds;
    size_t count, room;
    bool more;
} page;

static bool add_to_page(void *context, world_entry *entry) {
    page *p = context;
    p->more = p->count == p->room;
    if (!p->more)
        p->worlds[p->count++] = entry_info(entry);
    return !p->more;
}

static bool fill_from_keeper(keeper *k, text after, page *p, failure *why) {
    p->count = p->room + 1;
    if (!k->list(k, after, p->worlds, &p->count, why))
        return false;
    p->more = p->count > p->room;
    p->count -= p->more;
    return true;
}

static step_outcome list(request *r) {
    enum { MOST_INFO_BYTES = MOST_NAME + 160 };
    service *s = r->service;
    text after = read_text(&r->params, KEY_AFTER);
    page p = {.room = (size_t)read_whole(&r->params, KEY_LIMIT, 1, MOST_WHOLE, DEFAULT_PAGE)};
    keeper *k = s->keeper && s->keeper->list ? s->keeper : NULL;
    if (k && r->lane != LANE_WAITERS)
        return request_then(r, list, LANE_WAITERS);
    size_t all = k ? MOST_CLUSTER_PAGE : registry_count(s->worlds) + 1,
           fitting = s->settings.limits.reply_bytes / MOST_INFO_BYTES;
    p.room = p.room < all ? p.room : all;
    p.room = p.room < fitting ? p.room : fitting;
    if (p.room > SHORT_PAGE && r->lane == LANE_CALLER)
        return request_then(r, list, LANE_WORKERS);
    p.worlds = decoder_alloc(&r->decoder, p.room + 1, sizeof *p.worlds);
    if (!decoder_ok(&r->decoder))
        return STEP_DONE;
    if (!k)
        registry_visit(s->worlds, after, add_to_page, &p);
    else if (!fill_from_keeper(k, after, &p, &r->failure))
        return STEP_DONE;
    pack_map(&r->reply, 2);
    pack_string(&r->reply, "worlds");
    pack_array(&r->reply, p.count);
    for (size_t i = 0; i < p.count; i++)
        pack_info(&r->reply, &p.worlds[i], 0);
    pack_string(&r->reply, "more");
    pack_flag(&r->reply, p.more);
    return STEP_DONE;
}

static step_outcome drop(request *r) {
    text name = read_name(&r->params, KEY_WORLD);
    witness_attend(r);
    if (decoder_ok(&r->decoder) && worlds_drop(r->service, name, false, &r->failure))
        pack_map(&r->reply, 0);
    witness_attend(NULL);
    return STEP_DONE;
}

static step_outcome status(request *r) {
    pack_status(&r->reply, r->service);
    return STEP_DONE;
}

#define KEYS(...) ((const wire_key[]){__VA_ARGS__, KEY_NONE})

static const struct {
    step_outcome (*start)(request *r);
    lane lane;
    access_level access;
    int required; // So many of its keys.
    const wire_key *keys;
} methods[METHOD_OTHER] = {
    [METHOD_BATCH] = {batch_start, LANE_CALLER, ACCESS_READ, 2, KEYS(KEY_WORLD, KEY_OPS, KEY_EPOCH, KEY_REVISION)},
    [METHOD_HELLO] = {hello, LANE_CALLER, ACCESS_NONE, 0, KEYS(KEY_TOKEN)},
    [METHOD_CREATE] = {create, LANE_WAITERS, ACCESS_WRITE, 1,
                       KEYS(KEY_WORLD, KEY_DIM, KEY_TOLERANCE, KEY_HISTORY, KEY_DURABLE, KEY_TTL, KEY_FROM, KEY_REUSE,
                            KEY_REPLACE)},
    [METHOD_INFO] = {info, LANE_CALLER, ACCESS_READ, 1, KEYS(KEY_WORLD)},
    [METHOD_LIST] = {list, LANE_CALLER, ACCESS_READ, 0, KEYS(KEY_AFTER, KEY_LIMIT)},
    [METHOD_DROP] = {drop, LANE_WAITERS, ACCESS_WRITE, 1, KEYS(KEY_WORLD)},
    [METHOD_STATUS] = {status, LANE_WORKERS, ACCESS_READ, 0, KEYS(KEY_NONE)},
};

static bool may_call(request *r) {
    access_level needed = methods[r->method].access;
    if (r->session->access == ACCESS_NONE && needed != ACCESS_NONE)
        return fail(&r->failure, ERROR_UNAUTHORIZED, "this server has a token: send it with hello first");
    return needed != ACCESS_WRITE || request_may_write(r);
}

static bool read_params(request *r, const msgpack_object *params) {
    record *out = &r->params;
    msgpack_object_array wrapped = {0};
    record_begin(out, &r->decoder, NULL, KEY_NONE, -1);
    // What was sent is not echoed here: it may be a token in the wrong place.
    bool listed = value_is_absent(params) || value_list(params, &wrapped);
    text misplaced;
    if (!listed || wrapped.size > 1 || (wrapped.size && value_text(wrapped.ptr, &misplaced)))
        return record_fail(out, KEY_NONE, "expected a list that holds one map");
    if (wrapped.size && !value_is_absent(wrapped.ptr) && !record_fill(out, wrapped.ptr, methods[r->method].keys))
        return false;
    for (int i = 0; i < methods[r->method].required; i++)
        if (!record_require(out, methods[r->method].keys[i]))
            return false;
    return true;
}

step_outcome method_start(request *r, text name, const msgpack_object *params) {
    r->method = 0;
    while (r->method < METHOD_OTHER && !text_equal(name, method_names[r->method]))
        r->method++;
    if (r->method == METHOD_OTHER) {
        if (!r->notification)
            fail(&r->failure, ERROR_UNKNOWN_METHOD,
                 "method: expected one of hello, create, info, list, drop, batch, status, got %s", quote(name).string);
        return STEP_DONE;
    }
    if (!may_call(r) || !read_params(r, params))
        return STEP_DONE;
    return request_then(r, methods[r->method].start, methods[r->method].lane);
}
