// Creating and dropping worlds. These block, for names, locks and the keeper.
#pragma once

#include "server/service/service.h"

// The params of `create`.
typedef struct create_params {
    text name, from;  // `from` is empty if not given.
    world_info given; // The settings. A dim or tolerance that was not given is 0.
    bool gives_history, gives_durable;
    bool reuse, replace;
} create_params;

// Whether `reuse` would take this world: every given setting is equal. If not, `why` names one that differs.
bool create_params_match(const create_params *params, const world_info *info, failure *why);
// Makes the new world, with a new epoch, but does not install it. `source` is NULL or write-locked.
world_entry *worlds_build(service *s, const create_params *params, world_entry *source, failure *why);
// The settings for world_create, with this server's instruction set and a new seed.
world_settings worlds_settings(const service *s, int dim, double tolerance, uint32_t history);

bool worlds_create(service *s, const create_params *params, world_info *out, bool *created, failure *why);
// With `only_if_expired`, a world that has been used within its ttl stays.
bool worlds_drop(service *s, text name, bool only_if_expired, failure *why);

// Drops every world whose ttl has run out.
void worlds_expire(service *s);

bool worlds_expired(const world_entry *entry, int64_t now);

bool fail_exists(failure *why, text name);
bool fail_no_world(failure *why, const char *key, text name);
// The result of `info`. The caller adds `extra_keys` more.
void pack_info(buffer *out, const world_info *info, size_t extra_keys);
