// Creating and dropping worlds. These block, for names, locks and the keeper.
#pragma once

#include "server/service/service.h"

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
