// The server's side of a batch: it finds the world, takes its lock, has the engine run the ops, and stores the writes.
#include "common/system/clock.h"
#include "server/service/methods.h"
#include "server/service/witness.h"
#include "server/service/worlds.h"

static void let_go(request *r) {
    batch_end(&r->batch);
    service_release(r->service, r->entry);
}

static step_outcome end_unlocked(request *r) {
    let_go(r);
    return STEP_DONE;
}

static void count_ops(request *r) {
    const batch *b = &r->batch;
    for (size_t kind = 0; kind < OP_KINDS; kind++)
        if (b->ops.rows_of_kind[kind])
            counters_add(&r->service->counters, COUNTER(rows) + kind, b->ops.rows_of_kind[kind]);
    for (size_t code = 0; code < ERROR_CODES; code++)
        if (b->op_errors[code])
            counters_add(&r->service->counters, COUNTER(errors) + code, b->op_errors[code]);
}

static void mark_used(request *r) {
    if (r->entry->info.ttl > 0 && !r->session->onlooker)
        r->entry->last_used = clock_now();
}

static bool writes_durably(const request *r) {
    return r->batch.ops.writes && r->entry->info.durable;
}

static void unlock(request *r) {
    lock_release(&r->entry->lock);
    if (writes_durably(r))
        lock_release(&r->entry->turn);
}

static step_outcome end_locked(request *r) {
    mark_used(r);
    witness_effect(r);
    unlock(r);
    return end_unlocked(r);
}

static void undo(void *context) {
    batch_undo(&((request *)context)->batch);
}

static bool redo(void *context) {
    request *r = context;
    r->schedule.time_left = INT64_MAX;
    return batch_write_again(&r->batch);
}

static bool keep(request *r) {
    world_entry *entry = r->entry;
    if (!r->batch.ops.writes)
        return true;
    keeper *k = entry->info.durable ? r->service->keeper : NULL;
    if (k && !k->save(k, entry, &(batch_again){undo, redo, r}, &r->failure))
        return false;
    world_keep(entry->world);
    entry_publish(entry, r->batch.revision);
    if (k && k->kept)
        k->kept(k, entry);
    return true;
}

static step_outcome run(request *r) {
    schedule_resume(&r->schedule, r->lane == LANE_CALLER);
    run_status status = batch_run(&r->batch);
    if (status == RUN_PAUSED)
        return request_then(r, run, LANE_WORKERS);
    if (status == RUN_ON && keep(r))
        count_ops(r);
    else
        batch_undo(&r->batch);
    return end_locked(r);
}

static step_outcome begin(request *r) {
    batch *b = &r->batch;
    world_entry *entry = r->entry;
    if (entry->gone) {
        unlock(r);
        let_go(r);
        return request_then(r, batch_start, r->lane);
    }
    if (!keeper_admits(r->service->keeper, entry, b->ops.writes || b->expected_revision >= 0, &r->failure) ||
        !batch_begin(b, entry->world, entry->info.revision, entry->observer))
        return end_locked(r);
    return request_then(r, run, writes_durably(r) ? LANE_WAITERS : r->lane);
}

static step_outcome take_lock(request *r) {
    return request_lock(r, &r->entry->lock, r->batch.ops.writes ? LOCK_TO_WRITE : LOCK_TO_READ, begin);
}

static step_outcome build_shapes(request *r) {
    if (!batch_build_shapes(&r->batch))
        return end_unlocked(r);
    return writes_durably(r) ? request_lock(r, &r->entry->turn, LOCK_TO_WRITE, take_lock) : take_lock(r);
}

step_outcome batch_start(request *r) {
    service *s = r->service;
    batch *b = &r->batch;
    batch_request asked = read_batch_request(&r->params);
    if (!decoder_ok(&r->decoder))
        return STEP_DONE;
    r->entry = registry_find(s->worlds, asked.world);
    if (!r->entry)
        return request_missing_world(r, asked.world, batch_start);
    schedule_init(&r->schedule, s->workers, s->settings.threads, s->settings.limits.query_seconds);
    b->host = &r->schedule.host;
    b->limits = &s->settings.limits;
    b->reply = &r->reply;
    mark_used(r);
    if (!keeper_admits(s->keeper, r->entry, false, &r->failure) ||
        !batch_read(b, &r->params, &asked, &r->entry->info) || (b->ops.writes && !request_may_write(r)))
        return end_unlocked(r);
    return request_then(r, build_shapes, batch_build_time(b) > BATCH_SLICE / 2 ? LANE_WORKERS : r->lane);
}
