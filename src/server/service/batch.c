// The steps of a batch: find the world, check the ops, build their shapes, lock, run, keep or undo.
#include <inttypes.h>

#include "common/system/clock.h"
#include "engine/base/memory.h"
#include "server/service/methods.h"
#include "server/service/witness.h"
#include "server/service/worlds.h"

enum { KEPT_BYTES = 1 << 20 };

static memory_margin margin_of(const batch *b) {
    return b->ops.grows ? HOLD_BACK_FOR_GROWTH : HOLD_BACK_FOR_WORK;
}

static void forget(request *r) {
    batch *b = &r->batch;
    ops_release(&b->ops);
    service_release(r->service, b->entry);
    if (b->spill.capacity + b->missing.capacity > KEPT_BYTES)
        batch_free(b);
}

static step_outcome end_unlocked(request *r) {
    forget(r);
    return STEP_DONE;
}

static void count_rows(const batch *b) {
    uint64_t rows[OP_KINDS] = {0};
    for (const op *o = b->ops.first; o; o = o->next)
        rows[o->kind] += o->rows;
    for (size_t kind = 0; kind < OP_KINDS; kind++)
        if (rows[kind])
            counters_add(&b->service->counters, COUNTER(rows) + kind, rows[kind]);
}

static void mark_used(request *r) {
    if (r->batch.entry->info.ttl > 0 && !r->session->onlooker)
        r->batch.entry->last_used = clock_now();
}

static bool writes_durably(const batch *b) {
    return b->ops.writes && b->entry->info.durable;
}

static void unlock(batch *b) {
    lock_release(&b->entry->lock);
    if (writes_durably(b))
        lock_release(&b->entry->turn);
}

static step_outcome end_locked(request *r) {
    mark_used(r);
    witness_effect(r);
    unlock(&r->batch);
    return end_unlocked(r);
}

static void undo(void *context) {
    batch *b = context;
    world_undo(b->world);
    if (b->entry->tap)
        b->entry->tap->writes++;
}

static bool keep(batch *b) {
    world_entry *entry = b->entry;
    uint64_t revision = entry->info.revision + b->ops.writes;
    pack_string(b->reply, "revision");
    pack_whole(b->reply, revision);
    if (b->reply->failed)
        return fail_no_memory(b->failure);
    if (!b->ops.writes)
        return true;
    keeper *k = entry->info.durable ? b->service->keeper : NULL;
    if (k && !k->save(k, entry, &(batch_again){undo, batch_write_again, b}, b->failure))
        return false;
    world_keep(b->world);
    entry_publish(entry, revision);
    if (k && k->kept)
        k->kept(k, entry);
    return true;
}

static step_outcome run(request *r) {
    batch *b = &r->batch;
    b->on_loop = r->lane == LANE_CALLER;
    b->now = clock_now();
    b->slice_end = b->now + BATCH_SLICE;
    memory_hold_back(margin_of(b));
    run_status status = batch_run(b);
    memory_hold_back(HOLD_BACK_NOTHING);
    if (status == RUN_PAUSED)
        return request_then(r, run, LANE_WORKERS);
    if (status == RUN_ON && keep(b))
        count_rows(b);
    else if (b->ops.writes)
        undo(b);
    return end_locked(r);
}

static step_outcome begin(request *r) {
    batch *b = &r->batch;
    const world_info *info = &b->entry->info;
    if (b->entry->gone) {
        unlock(b);
        forget(r);
        return request_then(r, batch_start, r->lane);
    }
    if (!keeper_admits(b->service->keeper, b->entry, b->ops.writes || b->revision >= 0, &r->failure))
        return end_locked(r);
    if (b->revision >= 0 && (uint64_t)b->revision != info->revision) {
        fail(&r->failure, ERROR_STALE_REVISION, "revision: the world is at %" PRIu64 ", not %" PRId64, info->revision,
             b->revision);
        return end_locked(r);
    }
    b->op = b->ops.first;
    b->time_left = clock_span(r->service->settings.limits.query_seconds);
    b->alone_until = 0;
    b->table.open = false;
    buffer_clear(&b->spill);
    buffer_clear(&b->missing);
    pack_map(b->reply, 2);
    pack_string(b->reply, "results");
    pack_array(b->reply, b->ops.count);
    return request_then(r, run, writes_durably(b) ? LANE_WAITERS : r->lane);
}

static step_outcome take_lock(request *r) {
    return request_lock(r, &r->batch.entry->lock, r->batch.ops.writes ? LOCK_TO_WRITE : LOCK_TO_READ, begin);
}

static step_outcome build_shapes(request *r) {
    batch *b = &r->batch;
    for (op *o = b->ops.to_build ? b->ops.first : NULL; o; o = o->next) {
        if (!o->shape || !shape_source_needs_building(o->shape) || o->shape->borrows)
            continue;
        memory_hold_back(margin_of(b));
        bool built = shape_source_build(o->shape, b->dim);
        memory_hold_back(HOLD_BACK_NOTHING);
        if (!built) {
            fail_no_memory(&r->failure);
            r->failure.op = o->index;
            return end_unlocked(r);
        }
    }
    return writes_durably(b) ? request_lock(r, &b->entry->turn, LOCK_TO_WRITE, take_lock) : take_lock(r);
}

static bool check_ops(request *r) {
    batch *b = &r->batch;
    if (!keeper_admits(b->service->keeper, b->entry, false, &r->failure))
        return false;
    if (b->epoch >= 0 && b->epoch != b->entry->info.epoch)
        return fail(&r->failure, ERROR_STALE_EPOCH, "epoch: the world's is %" PRIu32 ", not %" PRId64,
                    b->entry->info.epoch, b->epoch);
    return read_ops(&r->params, r->service->settings.limits.rows, &b->ops) && (!b->ops.writes || request_may_write(r));
}

step_outcome batch_start(request *r) {
    batch *b = &r->batch;
    text name = read_name(&r->params, KEY_WORLD);
    b->epoch = read_whole(&r->params, KEY_EPOCH, 0, UINT32_MAX, -1);
    b->revision = read_whole(&r->params, KEY_REVISION, 0, MOST_WHOLE, -1);
    if (!decoder_ok(&r->decoder))
        return STEP_DONE;
    b->entry = registry_find(r->service->worlds, name);
    if (!b->entry)
        return request_missing_world(r, name, batch_start);
    b->service = r->service;
    b->world = b->entry->world;
    b->dim = r->decoder.dim = b->entry->info.dim;
    b->reply = &r->reply;
    b->memory = &r->memory;
    b->failure = &r->failure;
    b->ops = (op_list){0};
    mark_used(r);
    if (!check_ops(r))
        return end_unlocked(r);

    size_t cost = 0;
    for (const shape_source *s = b->ops.to_build; s; s = s->next)
        cost += shape_source_cost(s);
    return request_then(r, build_shapes, cost > BATCH_SLICE / 2 ? LANE_WORKERS : r->lane);
}
