// The params and results of the methods, as far as they are the same on a server and in a local engine.
#pragma once

#include "engine/wire/limits.h"
#include "engine/wire/rpc.h"
#include "engine/world/world.h"

// METHOD_OTHER for an unknown one, which is a failure unless the call is a notification.
method method_find(const rpc_call *call, failure *why);
// Checks which keys the params have. The functions below read their values.
bool method_read_params(method m, const rpc_call *call, decoder *d, record *out);

// What `info` tells.
typedef struct {
    char name[MOST_NAME];
    size_t name_size;
    int dim;
    double tolerance, ttl; // A ttl of 0 is none.
    uint32_t history, epoch;
    bool durable;
    // From here on, as of the last batch that was kept.
    bool has_tick;
    int64_t tick;
    uint64_t revision, bodies;
} world_info;

// Takes the settings, the latest tick and the number of bodies from the world.
void world_info_refresh(world_info *info, const world *w);
// The result of `info`. The caller adds `extra_keys` more.
void pack_info(buffer *out, const world_info *info, size_t extra_keys);
// The result of `create`.
void pack_created(buffer *out, const world_info *info, bool created);
// The result of `hello`.
void pack_hello(buffer *out, const protocol_limits *limits, simd_level simd, bool read_only);

// The params of `create`.
typedef struct create_params {
    text name, from;  // `from` is empty if not given.
    world_info given; // The settings. A dim or tolerance that was not given is 0.
    bool gives_history, gives_durable;
    bool reuse, replace;
} create_params;

bool read_create(const record *params, const protocol_limits *limits, create_params *out);
// Whether `reuse` would take this world: every given setting is equal. If not, `why` names one that differs.
bool create_params_match(const create_params *params, const world_info *info, failure *why);
// The name and settings of the new world, but for its epoch. `source` is what `from` names, or NULL.
bool create_params_resolve(const create_params *params, const world_info *source, world_info *out, failure *why);

// The params of `list`. `room` is how many worlds the reply may hold.
typedef struct {
    text after;
    size_t room;
} list_request;

list_request read_list_request(const record *params, const protocol_limits *limits);
void pack_world_page(buffer *out, const world_info *worlds, size_t count, bool more);

// The params of `batch`, but for its ops.
typedef struct {
    text world;
    int64_t epoch, revision; // What the world must have, or -1.
} batch_request;

batch_request read_batch_request(const record *params);

// Each returns false.
bool fail_exists(failure *why, text name);
bool fail_no_world(failure *why, const char *key, text name);
