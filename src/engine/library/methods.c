// The protocol's methods, on a local engine's worlds.
#include "engine/base/memory.h"
#include "engine/library/engine.h"
#include "engine/wire/status.h"

// NULL, and a failure, if the params are wrong or there is no such world.
static local_world *named_world(collided_engine *e, const char *key, text name) {
    if (!decoder_ok(&e->decoder))
        return NULL;
    local_world *found = engine_find_world(e, name);
    if (!found)
        fail_no_world(&e->failure, key, name);
    return found;
}

static void hello(collided_engine *e) {
    read_text(&e->params, KEY_TOKEN);
    pack_hello(&e->reply, &e->limits, simd_best(), false);
}

static const local_world *build_world(collided_engine *e, const create_params *params, const local_world *old) {
    const local_world *source = params->from.size ? named_world(e, "from", params->from) : NULL;
    world_info info;
    if (!decoder_ok(&e->decoder) || !create_params_resolve(params, source ? &source->info : NULL, &info, &e->failure))
        return NULL;
    do
        info.epoch = (uint32_t)rng_next(&e->random);
    while (old && info.epoch == old->info.epoch);
    world_settings settings = {info.dim, info.tolerance, info.history, simd_best(), rng_next(&e->random)};
    world *w = source ? world_copy(source->world, &settings) : world_create(&settings);
    const local_world *installed = w ? engine_install_world(e, w, &info) : NULL;
    if (!installed)
        fail_no_memory(&e->failure);
    return installed;
}

static bool may_create(collided_engine *e, const create_params *params, const local_world *old) {
    if (old && !params->replace)
        return params->reuse ? create_params_match(params, &old->info, &e->failure)
                             : fail_exists(&e->failure, params->name);
    return old || e->world_count < e->limits.worlds ||
           fail(&e->failure, ERROR_TOO_LARGE, "world: the engine has %zu worlds, which is its limit", e->limits.worlds);
}

static void create(collided_engine *e) {
    create_params params;
    if (!read_create(&e->params, &e->limits, &params))
        return;
    if (params.given.durable || params.given.ttl > 0) {
        record_fail(&e->params, params.given.durable ? KEY_DURABLE : KEY_TTL,
                    "this needs a server, not a local engine");
        return;
    }
    const local_world *old = engine_find_world(e, params.name);
    if (old && params.reuse && create_params_match(&params, &old->info, &(failure){0})) {
        pack_created(&e->reply, &old->info, false);
        return;
    }
    const local_world *built = may_create(e, &params, old) ? build_world(e, &params, old) : NULL;
    if (built)
        pack_created(&e->reply, &built->info, true);
}

static void info(collided_engine *e) {
    const local_world *found = named_world(e, "world", read_name(&e->params, KEY_WORLD));
    if (found)
        pack_info(&e->reply, &found->info, 0);
}

static void list(collided_engine *e) {
    list_request asked = read_list_request(&e->params, &e->limits);
    size_t first = engine_world_index(e, asked.after) + (engine_find_world(e, asked.after) != NULL);
    size_t left = e->world_count - first, count = left < asked.room ? left : asked.room;
    world_info *page = decoder_alloc(&e->decoder, count, sizeof *page);
    if (!page)
        return;
    for (size_t i = 0; i < count; i++)
        page[i] = e->worlds[first + i]->info;
    pack_world_page(&e->reply, page, count, count < left);
}

static void drop(collided_engine *e) {
    text name = read_name(&e->params, KEY_WORLD);
    if (!named_world(e, "world", name))
        return;
    engine_drop_world(e, engine_world_index(e, name));
    pack_map(&e->reply, 0);
}

static void keep(collided_engine *e, local_world *target) {
    const batch *b = &e->batch;
    if (b->ops.writes) {
        world_keep(target->world);
        world_info_refresh(&target->info, target->world);
        target->info.revision = b->revision;
    }
    for (size_t kind = 0; kind < OP_KINDS; kind++)
        e->rows[kind] += b->ops.rows_of_kind[kind];
    for (size_t code = 0; code < ERROR_CODES; code++)
        e->errors[code] += b->op_errors[code];
}

static void run_batch(collided_engine *e) {
    batch *b = &e->batch;
    batch_request asked = read_batch_request(&e->params);
    local_world *target = named_world(e, "world", asked.world);
    if (!target)
        return;
    if (batch_read(b, &e->params, &asked, &target->info) && batch_build_shapes(b) &&
        batch_begin(b, target->world, target->info.revision, NULL)) {
        if (batch_run(b) == RUN_ON)
            keep(e, target);
        else
            batch_undo(b);
    }
    batch_end(b);
}

// An engine has no clock, connections or disk, so those figures are 0.
static void status(collided_engine *e) {
    status_report report = {.ready = true,
                            .worlds = e->world_count,
                            .memory_bytes = memory_in_use(),
                            .requests = e->requests,
                            .rows = e->rows,
                            .errors = e->errors};
    for (size_t i = 0; i < e->world_count; i++)
        report.bodies += e->worlds[i]->info.bodies;
    pack_status(&e->reply, &report);
}

void engine_run_method(collided_engine *e, method m) {
    static void (*const methods[METHOD_OTHER])(collided_engine *) = {
        [METHOD_BATCH] = run_batch, [METHOD_HELLO] = hello, [METHOD_CREATE] = create, [METHOD_INFO] = info,
        [METHOD_LIST] = list,       [METHOD_DROP] = drop,   [METHOD_STATUS] = status,
    };
    methods[m](e);
}
