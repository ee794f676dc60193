#include "server/service/run.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/system/clock.h"

enum { ERROR_RESULT_BYTES = 128, TRAILER_BYTES = 32 };

bool batch_too_long(const batch *b, size_t cost) {
    return b->on_loop && b->now + (int64_t)cost > b->slice_end;
}

run_status batch_settle(batch *b) {
    if (!b->ops.writes)
        return RUN_ON;
    if (b->on_loop && world_settle_time(b->world) > BATCH_SLICE)
        return RUN_PAUSED;
    return world_settle(b->world) ? RUN_ON : batch_no_memory(b);
}

int64_t batch_stop_time(const batch *b) {
    int64_t deadline = b->now + b->time_left;
    return b->on_loop && b->slice_end < deadline ? b->slice_end : deadline;
}

bool batch_expired(void *context) {
    return clock_now() >= batch_stop_time(context);
}

bool batch_should_pause(const batch *b) {
    return b->on_loop && clock_now() < b->now + b->time_left;
}

size_t batch_most_size(const batch *b, const op *o) {
    size_t limit = b->service->settings.limits.reply_bytes;
    size_t kept = (b->ops.count - o->index - 1) * ERROR_RESULT_BYTES + TRAILER_BYTES;
    return limit - (kept < limit / 2 ? kept : limit / 2);
}

run_status batch_refuse(batch *b, const op *o, error_code code, const char *format, ...) {
    char cause[sizeof b->failure->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(b->failure, code, "ops[%u]%s", o->index, cause);
    b->failure->op = o->index;
    return RUN_FAILED;
}

run_status batch_no_memory(batch *b) {
    fail_no_memory(b->failure);
    b->failure->op = b->op ? (long)b->op->index : -1;
    return RUN_FAILED;
}

run_status batch_op_error(batch *b, const op *o, size_t start, error_code code) {
    const service_limits *limits = &b->service->settings.limits;
    if (code == ERROR_NO_HISTORY)
        batch_refuse(b, o, code, ".at: %s",
                     b->entry->info.history ? "the world has no commit yet"
                                            : "the world keeps no ticks; create it with a history above 0");
    else if (code == ERROR_TIMEOUT)
        batch_refuse(b, o, code, ": the batch's queries and moves took over %g s", limits->query_seconds);
    else
        batch_refuse(b, o, code, ": the reply would be longer than %zu bytes", limits->reply_bytes);
    if (!op_is_query(o) && o->kind < OP_GET)
        return RUN_FAILED;
    b->reply->size = start;
    pack_map(b->reply, 1);
    pack_string(b->reply, "error");
    pack_failure(b->reply, b->failure);
    b->failure->code = ERROR_NONE;
    counters_add(&b->service->counters, COUNTER(errors) + code, 1);
    return RUN_ON;
}

void batch_pack_missing(batch *b) {
    const uint64_t *ids = (const uint64_t *)b->missing.data;
    size_t count = b->missing.size / sizeof *ids;
    pack_string(b->reply, "missing");
    pack_array(b->reply, count);
    for (size_t i = 0; i < count; i++)
        pack_whole(b->reply, ids[i]);
    b->missing.size = 0;
}

static const shape *find_named(batch *b, const op *o, text name, long part, bool convex_only) {
    const shape *s = world_shape(b->world, name.data, name.size);
    if (s && (!convex_only || shape_is_convex(s)))
        return s;
    char place[48] = ".shape";
    if (part >= 0)
        snprintf(place, sizeof place, ".shape.parts[%ld].shape", part);
    if (s)
        batch_refuse(b, o, ERROR_BAD_REQUEST, "%s: expected a convex shape, but %s is a %s", place, quote(name).string,
                     shape_type_name(s->type));
    else
        batch_refuse(b, o, ERROR_NO_SHAPE, "%s: there is no shape named %s", place, quote(name).string);
    return NULL;
}

const shape *batch_shape(batch *b, const op *o, bool convex_only) {
    shape_source *source = o->shape;
    if (source->name.data)
        return find_named(b, o, source->name, -1, convex_only);
    if (!source->borrows)
        return source->built ? source->built : &source->description;

    shape_source_release(source);
    for (uint32_t i = 0; i < source->description.compound.count; i++) {
        shape_source *part = source->parts[i];
        if (part->name.data && !(part->built = shape_retain(find_named(b, o, part->name, i, true))))
            return NULL;
    }
    if (!shape_source_build(source, b->dim))
        batch_no_memory(b);
    return source->built;
}

static run_status run_query(batch *b) {
    return b->op->columns ? run_column_query(b) : run_plain_queries(b);
}

static const struct {
    run_status (*run)(batch *b);
    size_t row_cost; // Nanoseconds, for those that cannot pause once they have begun.
    bool timed;
} kinds[OP_KINDS] = {
    [OP_RAY] = {run_query, 0, true},          [OP_SWEEP] = {run_query, 0, true},
    [OP_OVERLAP] = {run_query, 0, true},      [OP_NEAREST] = {run_query, 0, true},
    [OP_SET] = {run_set, 40, false},          [OP_PUT] = {run_put, 300, false},
    [OP_MOVE] = {run_move, 0, true},          [OP_COMMIT] = {run_commit, 0, false},
    [OP_REMOVE] = {run_remove, 150, false},   [OP_DEFINE] = {run_define, 0, false},
    [OP_UNDEFINE] = {run_undefine, 0, false}, [OP_GET] = {run_get, 0, true},
    [OP_SCAN] = {run_scan, 0, true},          [OP_SHAPES] = {run_shapes, 0, true},
};

static run_status run_op(batch *b) {
    const op *o = b->op;
    size_t cost = kinds[o->kind].row_cost * o->rows + (o->shape && o->shape->borrows ? shape_source_cost(o->shape) : 0);
    if (batch_too_long(b, o->kind == OP_COMMIT ? world_commit_time(b->world) : cost))
        return RUN_PAUSED;
    if (kinds[o->kind].timed && b->ops.writes) {
        run_status settled = batch_settle(b);
        if (settled != RUN_ON)
            return settled;
        b->now = clock_now();
    }
    run_status status = kinds[o->kind].run(b);
    int64_t now = clock_now();
    if (kinds[o->kind].timed)
        b->time_left -= now - b->now;
    b->now = now;
    if (status == RUN_ON && b->reply->failed)
        return batch_no_memory(b);
    if (status == RUN_ON && b->reply->size + TRAILER_BYTES > b->service->settings.limits.reply_bytes)
        return batch_refuse(b, b->op, ERROR_TOO_LARGE, ": the reply would be longer than %zu bytes",
                            b->service->settings.limits.reply_bytes);
    return status;
}

run_status batch_run(batch *b) {
    for (; b->op; b->op = b->op->next) {
        run_status status = run_op(b);
        if (status != RUN_ON)
            return status;
    }
    return batch_settle(b);
}

bool batch_write_again(void *context) {
    batch *b = context;
    buffer *reply = b->reply, discarded = {0};
    b->reply = &discarded;
    b->time_left = INT64_MAX / 2;
    run_status status = RUN_ON;
    for (b->op = b->ops.first; b->op && status == RUN_ON; b->op = b->op->next)
        if (!op_is_query(b->op) && b->op->kind < OP_GET)
            status = run_op(b);
    bool written = status == RUN_ON && batch_settle(b) == RUN_ON;
    b->reply = reply;
    buffer_free(&discarded);
    return written;
}

void batch_free(batch *b) {
    buffer_free(&b->spill);
    buffer_free(&b->missing);
}
