#include "server/service/worlds.h"

#include <sys/random.h>

#include "common/system/clock.h"
#include "common/system/log.h"
#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "server/service/witness.h"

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

static world_entry *build_copy(service *s, const create_params *params, failure *why) {
    world_entry *source = registry_lock(s->worlds, params->from, LOCK_TO_WRITE);
    if (!source) {
        fail_no_world(why, "from", params->from);
        return NULL;
    }
    source->last_used = clock_now();
    witness_attended_effect();
    world_entry *entry = worlds_build(s, params, source, why);
    lock_release(&source->lock);
    entry_release(source);
    return entry;
}

// The name is claimed, so `old`, which may be NULL, keeps it meanwhile.
static bool build_and_install(service *s, const create_params *params, name_claim *claim, world_entry *old,
                              world_info *out, failure *why) {
    // One lock is held at a time. A world that is copied over itself stays locked, so that no write falls between.
    bool from_old = old && text_equal(params->from, params->name);
    world_entry *entry = NULL;
    if (!from_old) {
        entry = params->from.size ? build_copy(s, params, why) : worlds_build(s, params, NULL, why);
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
    if (entry && s->keeper && (entry->info.durable || (old && old->info.durable)))
        installed = s->keeper->install(s->keeper, entry, old, why);
    if (installed) {
        *out = entry->info;
        entry->last_used = clock_now();
        if (old || !params->from.size) // A new copy took effect when its source was read.
            witness_attended_effect();
        registry_install(s->worlds, claim, entry);
    }
    if (old)
        lock_release(&old->lock);
    entry_release(entry);
    return installed;
}

static bool create_claimed(service *s, const create_params *params, name_claim *claim, world_entry *old,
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
    if (!old && !registry_make_room(s->worlds, claim, s->settings.limits.worlds, why))
        return false;
    return *created = build_and_install(s, params, claim, old, out, why);
}

bool worlds_create(service *s, const create_params *params, world_info *out, bool *created, failure *why) {
    *created = false;
    if (s->keeper && s->keeper->create)
        return s->keeper->create(s->keeper, params, out, created, why);
    if (params->given.durable && !s->keeper)
        return fail(why, ERROR_BAD_REQUEST, "durable: this server has nowhere to store worlds; start it with --data");
    name_claim claim;
    registry_claim(s->worlds, &claim, params->name);
    world_entry *old = registry_find(s->worlds, params->name);
    bool done = create_claimed(s, params, &claim, old, out, created, why);
    registry_unclaim(s->worlds, &claim);
    entry_release(old);
    return done;
}

bool worlds_expired(const world_entry *entry, int64_t now) {
    return entry->info.ttl > 0 && now - entry->last_used >= clock_span(entry->info.ttl);
}

bool worlds_drop(service *s, text name, bool only_if_expired, failure *why) {
    if (s->keeper && s->keeper->drop)
        return s->keeper->drop(s->keeper, name, only_if_expired, why);
    name_claim claim;
    registry_claim(s->worlds, &claim, name);
    world_entry *entry = registry_lock(s->worlds, name, LOCK_TO_WRITE);
    bool done = entry || fail_no_world(why, "world", name);
    if (entry && (!only_if_expired || worlds_expired(entry, clock_now()))) {
        witness_attended_effect();
        done = !entry->info.durable || s->keeper->remove(s->keeper, entry, why);
        if (done)
            registry_remove(s->worlds, entry);
        if (done && only_if_expired)
            log_info("dropped the world %s: idle for its ttl of %g s", quote(name).string, entry->info.ttl);
    }
    if (entry)
        lock_release(&entry->lock);
    registry_unclaim(s->worlds, &claim);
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
        if (last && !worlds_drop(s, entry_name(last), true, &why) && why.code != ERROR_NO_WORLD)
            log_warning("cannot drop the idle world %s: %s", quote(entry_name(last)).string, why.message);
    } while (last);
}
