#include "engine/wire/methods.h"

#include <inttypes.h>

enum { PROTOCOL_VERSION = 1, DEFAULT_PAGE = 1000 };

#define DEFAULT_TOLERANCE 1e-4
// Seconds. It keeps a deadline in nanoseconds within 64 bits.
#define MOST_TTL 1e9

method method_find(const rpc_call *call, failure *why) {
    for (method m = 0; m < METHOD_OTHER; m++)
        if (text_equal(call->method, method_names[m]))
            return m;
    if (!call->notification)
        fail(why, ERROR_UNKNOWN_METHOD, "method: expected one of %s, got %s",
             join_names(method_names, METHOD_OTHER).string, quote(call->method).string);
    return METHOD_OTHER;
}

bool method_read_params(method m, const rpc_call *call, decoder *d, record *out) {
    msgpack_object_array wrapped = {0};
    record_begin(out, d, NULL, KEY_NONE, -1);
    // What was sent is not echoed here: it may be a token in the wrong place.
    bool listed = value_is_absent(call->params) || value_list(call->params, &wrapped);
    text misplaced;
    if (!listed || wrapped.size > 1 || (wrapped.size && value_text(wrapped.ptr, &misplaced)))
        return record_fail(out, KEY_NONE, "expected a list that holds one map");
    return record_fill(out, wrapped.size && !value_is_absent(wrapped.ptr) ? wrapped.ptr : NULL, &method_keys[m]);
}

static void pack_limits(buffer *out, const protocol_limits *limits) {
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
        {"build_seconds", limits->build_seconds},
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

void pack_hello(buffer *out, const protocol_limits *limits, simd_level simd, bool read_only) {
    pack_map(out, 5);
    pack_string(out, "protocol");
    pack_whole(out, PROTOCOL_VERSION);
    pack_string(out, "version");
    pack_string(out, COLLIDED_VERSION);
    pack_string(out, "simd");
    pack_string(out, simd_name(simd));
    pack_string(out, "read_only");
    pack_flag(out, read_only);
    pack_string(out, "limits");
    pack_limits(out, limits);
}

bool fail_exists(failure *why, text name) {
    return fail(why, ERROR_EXISTS, "world: %s exists; give reuse or replace", quote(name).string);
}

bool fail_no_world(failure *why, const char *key, text name) {
    return fail(why, ERROR_NO_WORLD, "%s: there is no world named %s", key, quote(name).string);
}

void pack_info(buffer *out, const world_info *info, size_t extra_keys) {
    pack_map(out, 8 + extra_keys + info->has_tick + (info->ttl > 0));
    pack_string(out, "world");
    pack_text(out, (text){info->name, info->name_size});
    pack_string(out, "dim");
    pack_signed(out, info->dim);
    pack_string(out, "tolerance");
    pack_number(out, info->tolerance);
    pack_string(out, "history");
    pack_whole(out, info->history);
    pack_string(out, "durable");
    pack_flag(out, info->durable);
    pack_string(out, "epoch");
    pack_whole(out, info->epoch);
    pack_string(out, "revision");
    pack_whole(out, info->revision);
    pack_string(out, "bodies");
    pack_whole(out, info->bodies);
    if (info->has_tick) {
        pack_string(out, "tick");
        pack_signed(out, info->tick);
    }
    if (info->ttl > 0) {
        pack_string(out, "ttl");
        pack_number(out, info->ttl);
    }
}

bool create_params_match(const create_params *params, const world_info *info, failure *why) {
    const world_info *given = &params->given;
    const char *differs = given->dim && given->dim != info->dim                         ? "dim"
                          : given->tolerance > 0 && given->tolerance != info->tolerance ? "tolerance"
                          : params->gives_history && given->history != info->history    ? "history"
                          : params->gives_durable && given->durable != info->durable    ? "durable"
                          : given->ttl > 0 && given->ttl != info->ttl                   ? "ttl"
                                                                                        : NULL;
    return !differs ||
           fail(why, ERROR_EXISTS, "world: %s exists, with a different %s", quote(params->name).string, differs);
}

bool read_create(const record *params, const protocol_limits *limits, create_params *out) {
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
    size_t most = limits->history;
    if (decoder_ok(params->decoder) && history > most)
        fail(params->decoder->failure, ERROR_TOO_LARGE, "history: expected at most %zu ticks, got %" PRIu64, most,
             history);
    out->given.history = (uint32_t)history;
    return decoder_ok(params->decoder);
}

bool create_params_resolve(const create_params *params, const world_info *source, world_info *out, failure *why) {
    *out = params->given;
    if (source && out->dim && out->dim != source->dim)
        return fail(why, ERROR_BAD_REQUEST, "dim: expected %d, as in the world %s, got %d", source->dim,
                    quote(params->from).string, out->dim);
    if (source)
        out->dim = source->dim;
    if (out->tolerance == 0)
        out->tolerance = source ? source->tolerance : DEFAULT_TOLERANCE;
    memcpy(out->name, params->name.data, params->name.size);
    out->name_size = params->name.size;
    return true;
}

void world_info_refresh(world_info *info, const world *w) {
    const world_settings *settings = world_settings_of(w);
    info->dim = settings->dim;
    info->tolerance = settings->tolerance;
    info->history = settings->history;
    info->has_tick = world_latest_tick(w, &info->tick);
    info->bodies = world_body_count(w);
}

void pack_created(buffer *out, const world_info *info, bool created) {
    pack_info(out, info, 1);
    pack_string(out, "created");
    pack_flag(out, created);
}

list_request read_list_request(const record *params, const protocol_limits *limits) {
    enum { MOST_INFO_BYTES = MOST_NAME + 160 };
    text after = read_text(params, KEY_AFTER);
    uint64_t limit = (uint64_t)read_whole(params, KEY_LIMIT, 1, MOST_WHOLE, DEFAULT_PAGE);
    size_t fitting = limits->reply_bytes / MOST_INFO_BYTES;
    return (list_request){after, limit < fitting ? (size_t)limit : fitting};
}

void pack_world_page(buffer *out, const world_info *worlds, size_t count, bool more) {
    pack_map(out, 2);
    pack_string(out, "worlds");
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_info(out, &worlds[i], 0);
    pack_string(out, "more");
    pack_flag(out, more);
}

batch_request read_batch_request(const record *params) {
    batch_request out = {.world = read_name(params, KEY_WORLD)};
    out.epoch = read_whole(params, KEY_EPOCH, 0, UINT32_MAX, -1);
    out.revision = read_whole(params, KEY_REVISION, 0, MOST_WHOLE, -1);
    return out;
}
