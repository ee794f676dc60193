// The server's side of a batch: it finds the world, takes its lock, has the engine run the ops, and stores the writes.
#include "common/system/clock.h"
#include "server/service/methods.h"
#include "server/service/record_hook.h"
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
    record_effect(r);
    unlock(r);
    return end_unlocked(r);
}

// Most saves are over before anyone else wants the world. False if someone does, or if it takes long.
static bool wait_unless_in_the_way(world_entry *entry, pending_save *save) {
    enum { LOOKS = 100 };
    for (int look = 0; look < LOOKS && !lock_has_waiters(&entry->lock); look++)
        if (save->wait(save, clock_now() + CLOCK_MILLISECOND / 2))
            return true;
    return false;
}

// Queries neither wait for a database nor see what it may yet refuse. So writes that are in their way are set aside
// until they are stored. The batch keeps the world's turn, so no other write comes between.
static bool await_save(request *r, pending_save *save) {
    world_entry *entry = r->entry;
    if (wait_unless_in_the_way(entry, save))
        return save->finish(save, &r->failure);
    batch_undo(&r->batch);
    lock_release(&entry->lock);
    bool saved = save->finish(save, &r->failure);
    lock_take(&entry->lock, LOCK_TO_WRITE);
    r->schedule.time_left = r->schedule.build_time_left = INT64_MAX;
    if (!saved || batch_write_again(&r->batch))
        return saved;
    r->service->placement->reload(r->service->placement, entry);
    fail(&r->failure, ERROR_UNAVAILABLE, "the batch was stored, but memory ran out: the world is loaded again");
    r->failure.may_have_applied = true;
    return false;
}

static bool keep(request *r) {
    world_entry *entry = r->entry;
    if (!r->batch.ops.writes)
        return true;
    persistence *p = entry->info.durable ? r->service->persistence : NULL;
    pending_save *pending = NULL;
    if (p && (!p->save(p, entry, &pending, &r->failure) || (pending && !await_save(r, pending))))
        return false;
    world_keep(entry->world);
    entry_publish(entry, r->batch.revision);
    if (p)
        p->changed(p, entry);
    return true;
}

static step_outcome run(request *r) {
    schedule_resume(&r->schedule, r->lane == LANE_CALLER);
    run_status status = batch_run(&r->batch);
    if (status == RUN_PAUSED)
        return request_then(r, run, LANE_WORKERS);
    if (r->schedule.lacks_room) {
        batch_undo(&r->batch);
        unlock(r);
        r->deferred = true;
        return end_unlocked(r);
    }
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
    if (!placement_admits(r->service->placement, entry, b->ops.writes || b->expected_revision >= 0, &r->failure) ||
        !batch_begin(b, entry->world, entry->info.revision, entry->observer))
        return end_locked(r);
    return request_then(r, run, writes_durably(r) ? LANE_WAITERS : r->lane);
}

static step_outcome take_lock(request *r) {
    return request_lock(r, &r->entry->lock, r->batch.ops.writes ? LOCK_TO_WRITE : LOCK_TO_READ, begin);
}

static step_outcome build_shapes(request *r) {
    schedule_resume(&r->schedule, false);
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
    request_uncount_reply(r);
    schedule_init(&r->schedule, s, r->session, &r->reply);
    b->host = &r->schedule.host;
    b->limits = &s->settings.limits;
    b->reply = &r->reply;
    mark_used(r);
    if (!placement_admits(s->placement, r->entry, false, &r->failure) ||
        !batch_read(b, &r->params, &asked, &r->entry->info) || (b->ops.writes && !request_may_write(r)))
        return end_unlocked(r);
    return request_then(r, build_shapes, batch_build_time(b) > BATCH_SLICE / 2 ? LANE_WORKERS : r->lane);
}
