#include "server/service/worlds.h"

#include <sys/random.h>

#include "common/system/clock.h"
#include "common/system/log.h"
#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "server/service/record_hook.h"

static uint64_t random_bits(void) {
    uint64_t bits;
    return getentropy(&bits, sizeof bits) == 0 ? bits : mix64((uint64_t)clock_now());
}

world_settings worlds_settings(const service *s, int dim, double tolerance, uint32_t history) {
    return (world_settings){dim, tolerance, history, s->settings.simd, random_bits()};
}

world_entry *worlds_build(service *s, const create_params *params, world_entry *source, failure *why) {
    world_info info;
    if (!create_params_resolve(params, source ? &source->info : NULL, &info, why))
        return NULL;
    info.epoch = (uint32_t)random_bits();
    world_settings settings = worlds_settings(s, info.dim, info.tolerance, info.history);

    world *w = NULL;
    if (memory_has_room(0, MARGIN_FOR_GROWTH))
        w = source ? world_copy(source->world, &settings) : world_create(&settings);
    world_entry *entry = w ? entry_create(w, &info) : NULL;
    if (!entry)
        fail_no_memory(why);
    return entry;
}

create_params worlds_params_over(const create_params *params, const world_info *old) {
    create_params settled = *params;
    if (old && !params->gives_durable)
        settled.given.durable = old->durable;
    return settled;
}

static world_entry *build_copy(service *s, request *r, const create_params *params, failure *why) {
    world_entry *source = registry_lock(s->worlds, params->from, LOCK_TO_WRITE);
    if (!source) {
        fail_no_world(why, "from", params->from);
        return NULL;
    }
    source->last_used = clock_now();
    record_effect(r);
    world_entry *entry = worlds_build(s, params, source, why);
    if (entry && source->info.durable)
        s->persistence->changed(s->persistence, source);
    lock_release(&source->lock);
    entry_release(source);
    return entry;
}

// The name is locked, so `old`, which may be NULL, keeps it meanwhile.
static bool build_and_install(service *s, request *r, const create_params *params, name_lock *name_held,
                              world_entry *old, world_info *out, failure *why) {
    // One lock is held at a time. A world that is copied over itself stays locked, so that no write falls between.
    bool from_old = old && text_equal(params->from, params->name);
    world_entry *entry = NULL;
    if (!from_old) {
        entry = params->from.size ? build_copy(s, r, params, why) : worlds_build(s, params, NULL, why);
        if (!entry)
            return false;
    }
    if (old)
        lock_take(&old->lock, LOCK_TO_WRITE);
    if (from_old)
        entry = worlds_build(s, params, old, why);
    bool installed = entry;
    if (entry && old && entry->info.epoch == old->info.epoch)
        entry->info.epoch++;
    if (entry && s->persistence && (entry->info.durable || (old && old->info.durable)))
        installed = s->persistence->install(s->persistence, entry, old, why);
    if (installed) {
        *out = entry->info;
        entry->last_used = clock_now();
        if (old || !params->from.size) // A new copy took effect when its source was read.
            record_effect(r);
        registry_install(s->worlds, name_held, entry);
    }
    if (old)
        lock_release(&old->lock);
    entry_release(entry);
    return installed;
}

static bool create_named(service *s, request *r, const create_params *params, name_lock *name_held, world_entry *old,
                         world_info *out, bool *created, failure *why) {
    if (old && params->reuse) {
        *out = entry_info(old);
        failure difference;
        if (create_params_match(params, out, params->replace ? &difference : why)) {
            old->last_used = clock_now();
            return true;
        }
        if (!params->replace)
            return false;
    }
    if (old && !params->replace)
        return fail_exists(why, params->name);
    if (!old && !registry_make_room(s->worlds, name_held, s->settings.limits.worlds, why))
        return false;
    create_params settled = worlds_params_over(params, old ? &old->info : NULL);
    return *created = build_and_install(s, r, &settled, name_held, old, out, why);
}

bool worlds_create(service *s, request *r, const create_params *params, world_info *out, bool *created, failure *why) {
    *created = false;
    if (s->placement)
        return s->placement->create(s->placement, params, out, created, why);
    if (params->given.durable && !s->persistence)
        return fail(why, ERROR_BAD_REQUEST, "durable: this server has nowhere to store worlds; start it with --data");
    name_lock name_held;
    registry_lock_name(s->worlds, &name_held, params->name);
    world_entry *old = registry_find(s->worlds, params->name);
    bool done = create_named(s, r, params, &name_held, old, out, created, why);
    registry_unlock_name(s->worlds, &name_held);
    entry_release(old);
    return done;
}

bool worlds_expired(const world_entry *entry, int64_t now) {
    return entry->info.ttl > 0 && now - entry->last_used >= clock_span(entry->info.ttl);
}

bool worlds_drop(service *s, request *r, text name, bool only_if_expired, failure *why) {
    if (s->placement)
        return s->placement->drop(s->placement, name, only_if_expired, why);
    name_lock name_held;
    registry_lock_name(s->worlds, &name_held, name);
    world_entry *entry = registry_lock(s->worlds, name, LOCK_TO_WRITE);
    bool done = entry || fail_no_world(why, "world", name);
    if (entry && (!only_if_expired || worlds_expired(entry, clock_now()))) {
        record_effect(r);
        done = !entry->info.durable || s->persistence->remove(s->persistence, entry, why);
        if (done)
            registry_remove(s->worlds, entry);
        if (done && only_if_expired)
            log_info("dropped the world %s: idle for its ttl of %g s", quote(name).string, entry->info.ttl);
    }
    if (entry)
        lock_release(&entry->lock);
    registry_unlock_name(s->worlds, &name_held);
    entry_release(entry);
    return done;
}

typedef struct {
    registry *worlds;
    int64_t now;
    world_entry *found;
} expiry_search;

static bool find_expired(void *context, world_entry *entry) {
    expiry_search *search = context;
    registry_expect_expiry(search->worlds, entry);
    if (worlds_expired(entry, search->now))
        search->found = entry_retain(entry);
    return !search->found;
}

void worlds_expire(service *s) {
    world_entry *last = NULL;
    do {
        expiry_search search = {.worlds = s->worlds, .now = clock_now()};
        registry_visit(s->worlds, last ? entry_name(last) : text_of(""), find_expired, &search);
        entry_release(last);
        last = search.found;
        failure why;
        if (last && !worlds_drop(s, NULL, entry_name(last), true, &why) && why.code != ERROR_NO_WORLD)
            log_warning("cannot drop the idle world %s: %s", quote(entry_name(last)).string, why.message);
    } while (last);
}
