#include "engine/batch/run.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/memory.h"

enum { ERROR_RESULT_BYTES = 128, TRAILER_BYTES = 32 };

run_status batch_settle(batch *b) {
    if (!b->ops.writes)
        return RUN_ON;
    if (b->host->may_pause && batch_too_long(b, world_settle_time(b->world)))
        return RUN_PAUSED;
    return world_settle(b->world) ? RUN_ON : batch_no_memory(b);
}

bool batch_expired(void *context) {
    batch *b = context;
    return batch_ask_host(b, op_work(b->op)) != HOST_GO_ON;
}

bool batch_should_pause(batch *b) {
    return b->host->may_pause && batch_ask_host(b, op_work(b->op)) != HOST_TIMEOUT;
}

bool batch_within_memory(const batch *b) {
    return memory_has_room(0, b->ops.grows ? MARGIN_FOR_GROWTH : MARGIN_FOR_WORK) ||
           memory_in_use() <= b->memory_at_start;
}

size_t batch_most_size(const batch *b, const op *o) {
    size_t limit = b->limits->reply_bytes;
    size_t kept = (b->ops.count - batch_op_index(b, o) - 1) * ERROR_RESULT_BYTES + TRAILER_BYTES;
    return limit - (kept < limit / 2 ? kept : limit / 2);
}

run_status batch_refuse(batch *b, const op *o, error_code code, const char *format, ...) {
    char cause[sizeof b->failure->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(b->failure, code, "ops[%zu]%s", batch_op_index(b, o), cause);
    b->failure->op = (long)batch_op_index(b, o);
    return RUN_FAILED;
}

run_status batch_no_memory(batch *b) {
    fail_no_memory(b->failure);
    b->failure->op = b->op ? (long)batch_op_index(b, b->op) : -1;
    return RUN_FAILED;
}

run_status batch_op_error(batch *b, const op *o, size_t start, error_code code) {
    const protocol_limits *limits = b->limits;
    if (code == ERROR_NO_HISTORY)
        batch_refuse(b, o, code, ".at: %s",
                     world_settings_of(b->world)->history
                         ? "the world has no commit yet"
                         : "the world keeps no ticks; create it with a history above 0");
    else if (code == ERROR_TIMEOUT)
        batch_refuse(b, o, code, ": the batch's queries and moves took over %g s", limits->query_seconds);
    else
        batch_refuse(b, o, code, ": the reply would be longer than %zu bytes", limits->reply_bytes);
    if (op_forms[o->kind].writes)
        return RUN_FAILED;
    b->reply->size = start;
    pack_map(b->reply, 1);
    pack_string(b->reply, "error");
    pack_failure(b->reply, b->failure);
    b->failure->code = ERROR_NONE;
    b->op_errors[code]++;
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
    return batch_build_shape(b) ? source->built : NULL;
}

static run_status run_query(batch *b) {
    return b->op->columns ? run_column_query(b) : run_plain_queries(b);
}

static const struct {
    run_status (*run)(batch *b);
    size_t row_cost; // Nanoseconds, for those that cannot pause once they have begun.
    bool timed;
} kinds[OP_KINDS] = {
    [OP_RAY] = {run_query, 0, true},      [OP_SWEEP] = {run_query, 0, true},
    [OP_OVERLAP] = {run_query, 0, true},  [OP_NEAREST] = {run_query, 0, true},
    [OP_SET] = {run_set, 40, false},      [OP_PUT] = {run_put, 300, false},
    [OP_MOVE] = {run_move, 0, true},      [OP_PUSH] = {run_push, 0, true},
    [OP_COMMIT] = {run_commit, 0, false}, [OP_REMOVE] = {run_remove, 150, false},
    [OP_DEFINE] = {run_define, 0, false}, [OP_UNDEFINE] = {run_undefine, 0, false},
    [OP_GET] = {run_get, 0, true},        [OP_SCAN] = {run_scan, 0, true},
    [OP_SHAPES] = {run_shapes, 0, true},  [OP_EXPORT] = {run_export, 0, true},
};

work_kind op_work(const op *o) {
    return !kinds[o->kind].timed ? WORK_WRITE : op_forms[o->kind].writes ? WORK_MOVE : WORK_QUERY;
}

run_status run_op(batch *b) {
    const op *o = b->op;
    size_t cost = kinds[o->kind].row_cost * o->rows + (o->shape && o->shape->borrows ? shape_source_cost(o->shape) : 0);
    if (o->writes)
        cost += world_child_count(b->world) * kinds[OP_SET].row_cost; // Any of them may follow a parent.
    if (batch_too_long(b, o->kind == OP_COMMIT ? world_commit_time(b->world) : cost))
        return RUN_PAUSED;
    if (kinds[o->kind].timed && b->ops.writes) {
        run_status settled = batch_settle(b);
        if (settled != RUN_ON)
            return settled;
        batch_end_lap(b, WORK_WRITE);
    }
    run_status status = kinds[o->kind].run(b);
    batch_end_lap(b, op_work(o));
    if (status == RUN_ON && (b->reply->failed || !batch_within_memory(b)))
        return batch_no_memory(b);
    if (status == RUN_ON && b->reply->size + TRAILER_BYTES > b->limits->reply_bytes)
        return batch_refuse(b, b->op, ERROR_TOO_LARGE, ": the reply would be longer than %zu bytes",
                            b->limits->reply_bytes);
    return status;
}
