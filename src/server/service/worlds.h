// Creating and dropping worlds. These block, for names, locks and storage.
#pragma once

#include "server/service/service.h"

struct request;

// Makes the new world, with a new epoch, but does not install it. `source` is NULL or write-locked.
world_entry *worlds_build(service *s, const create_params *params, world_entry *source, failure *why);
// The settings for world_create, with this server's instruction set and a new seed.
world_settings worlds_settings(const service *s, int dim, double tolerance, uint32_t history);

// A world that replaces a durable one is durable too, unless `params` says otherwise. `old` may be NULL.
create_params worlds_params_over(const create_params *params, const world_info *old);

// `r` is the request that asks for it, for the recording, or NULL.
bool worlds_create(service *s, struct request *r, const create_params *params, world_info *out, bool *created,
                   failure *why);
// With `only_if_expired`, a world that has been used within its ttl stays.
bool worlds_drop(service *s, struct request *r, text name, bool only_if_expired, failure *why);

// Drops every world whose ttl has run out.
void worlds_expire(service *s);

bool worlds_expired(const world_entry *entry, int64_t now);
