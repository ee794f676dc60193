// The steps of a batch, from reading it to its end.
#include <assert.h>
#include <inttypes.h>

#include "engine/base/memory.h"
#include "engine/batch/run.h"
#include "engine/wire/describe.h"

// A batch's buffers are kept for the next one up to this size.
enum { KEPT_BYTES = 1 << 20 };
// More than a message that defines one shape has beside that shape's data.
enum { AROUND_A_SHAPE_BYTES = 1024 };

bool batch_read(batch *b, const record *params, const batch_request *request, const world_info *info) {
    b->failure = params->decoder->failure;
    b->dim = params->decoder->dim = info->dim;
    params->decoder->tolerance = info->tolerance;
    b->expected_revision = request->revision;
    b->ops = (op_list){0};
    b->op = NULL;
    b->row = 0;
    memset(b->op_errors, 0, sizeof b->op_errors);
    if (request->epoch >= 0 && request->epoch != info->epoch)
        return fail(b->failure, ERROR_STALE_EPOCH, "epoch: the world's is %" PRIu32 ", not %" PRId64, info->epoch,
                    request->epoch);
    return read_ops(params, b->limits->rows, &b->ops);
}

size_t batch_build_time(const batch *b) {
    size_t nanoseconds = 0;
    for (const shape_source *s = b->ops.to_build; s; s = s->next)
        nanoseconds += shape_source_cost(s);
    return nanoseconds;
}

static work_kind building_kind(const op *o) {
    return op_work(o) == WORK_WRITE ? WORK_BUILD : op_work(o);
}

static bool building_expired(void *context) {
    batch *b = context;
    return batch_ask_host(b, building_kind(b->op)) == HOST_TIMEOUT || !batch_within_memory(b);
}

// An export writes a shape as one op, which can be longer than the one that brought it. A world must not take a shape
// that would then be too long to import: under the default limit, or this host's if that is higher.
static bool check_exportable(batch *b, const op *o) {
    const shape *s = &o->shape->description;
    if (s->type != SHAPE_MESH && s->type != SHAPE_HEIGHTFIELD)
        return true; // The limit on values keeps the others far shorter.
    size_t usual = PROTOCOL_LIMITS_DEFAULT.message_bytes, given = b->limits->message_bytes;
    size_t most = (given > usual ? given : usual) - AROUND_A_SHAPE_BYTES;
    size_t holes = s->type == SHAPE_HEIGHTFIELD ? s->heightfield.hole_count : 0;
    size_t size = shape_least_size(s, b->dim) + holes * sizeof(uint32_t);
    if (size > most)
        batch_refuse(b, o, ERROR_TOO_LARGE, ".shape: its data takes %zu bytes, and at most %zu fit in a message", size,
                     most);
    return size <= most;
}

bool batch_build_shape(batch *b) {
    const op *o = b->op;
    bool kept = building_kind(o) == WORK_BUILD;
    if (kept && !check_exportable(b, o))
        return false;
    shape_builder *build = kept && b->host->build_shape ? b->host->build_shape : shape_create_until;
    stop_signal stop = {building_expired, b};
    bool built = shape_source_build(o->shape, b->dim, build, &stop);
    bool late = !built && batch_ask_host(b, building_kind(o)) == HOST_TIMEOUT;
    batch_end_lap(b, building_kind(o));
    if (built && batch_within_memory(b))
        return true;
    if (!late) {
        batch_no_memory(b);
    } else if (building_kind(o) == WORK_BUILD) {
        batch_refuse(b, o, ERROR_TIMEOUT, ".shape: building the batch's shapes took over %g s",
                     b->limits->build_seconds);
    } else {
        // The time for queries and moves is used up, so this op will say so before it uses its shape.
        o->shape->description = (shape){.type = SHAPE_SPHERE};
        return true;
    }
    return false;
}

bool batch_build_shapes(batch *b) {
    b->memory_at_start = memory_in_use();
    for (b->op = b->ops.to_build ? b->ops.first : NULL; b->op; b->op = b->op->next) {
        const shape_source *source = b->op->shape;
        // One that names other shapes is built when its op runs.
        if (source && shape_source_needs_building(source) && !source->borrows && !batch_build_shape(b))
            return false;
    }
    return true;
}

bool batch_begin(batch *b, world *w, uint64_t revision, batch_observer *observer) {
    if (b->expected_revision >= 0 && (uint64_t)b->expected_revision != revision)
        return fail(b->failure, ERROR_STALE_REVISION, "revision: the world is at %" PRIu64 ", not %" PRId64, revision,
                    b->expected_revision);
    assert(world_settings_of(w)->dim == b->dim);
    b->world = w;
    b->observer = observer;
    b->revision = revision + b->ops.writes;
    b->op = b->ops.first;
    b->memory_at_start = memory_in_use();
    b->row = b->alone_until = 0;
    b->table.open = false;
    buffer_clear(&b->spill);
    buffer_clear(&b->missing);
    pack_map(b->reply, 2);
    pack_string(b->reply, "results");
    pack_array(b->reply, b->ops.count);
    return true;
}

run_status batch_run(batch *b) {
    for (; b->op; batch_advance(b)) {
        run_status status = run_op(b);
        if (status != RUN_ON)
            return status;
    }
    run_status settled = batch_settle(b);
    if (settled != RUN_ON)
        return settled;
    pack_string(b->reply, "revision");
    pack_whole(b->reply, b->revision);
    return b->reply->failed ? batch_no_memory(b) : RUN_ON;
}

void batch_undo(batch *b) {
    if (!b->ops.writes)
        return;
    world_undo(b->world);
    if (b->observer)
        b->observer->writes++;
}

bool batch_write_again(batch *b) {
    buffer *reply = b->reply, discarded = {0};
    b->reply = &discarded;
    run_status status = RUN_ON;
    for (b->op = b->ops.first; b->op && status == RUN_ON; b->op = b->op->next)
        if (b->op->writes)
            status = run_op(b);
    bool written = status == RUN_ON && batch_settle(b) == RUN_ON;
    b->reply = reply;
    buffer_free(&discarded);
    return written;
}

void batch_end(batch *b) {
    ops_release(&b->ops);
    if (b->spill.capacity + b->missing.capacity > KEPT_BYTES)
        batch_free(b);
}

void batch_free(batch *b) {
    buffer_free(&b->spill);
    buffer_free(&b->missing);
}
