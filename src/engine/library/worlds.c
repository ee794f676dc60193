// A local engine's named worlds.
#include "engine/base/memory.h"
#include "engine/library/engine.h"

static text name_of(const world_info *info) {
    return (text){info->name, info->name_size};
}

size_t engine_world_index(const collided_engine *e, text name) {
    size_t low = 0, high = e->world_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (text_compare(name_of(&e->worlds[middle]->info), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

local_world *engine_find_world(const collided_engine *e, text name) {
    size_t index = engine_world_index(e, name);
    return index < e->world_count && text_equal(name_of(&e->worlds[index]->info), name) ? e->worlds[index] : NULL;
}

static local_world *add_place(collided_engine *e, text name) {
    if (!memory_reserve(&e->worlds, &e->world_capacity, e->world_count + 1, sizeof *e->worlds))
        return NULL;
    local_world *place = memory_alloc(sizeof *place);
    if (!place)
        return NULL;
    size_t index = engine_world_index(e, name);
    memmove(&e->worlds[index + 1], &e->worlds[index], (e->world_count++ - index) * sizeof *e->worlds);
    return e->worlds[index] = place;
}

local_world *engine_install_world(collided_engine *e, world *w, const world_info *info) {
    local_world *place = engine_find_world(e, name_of(info));
    if (place)
        world_destroy(place->world);
    else
        place = add_place(e, name_of(info));
    if (!place) {
        world_destroy(w);
        return NULL;
    }
    *place = (local_world){*info, w};
    world_info_refresh(&place->info, w);
    return place;
}

void engine_drop_world(collided_engine *e, size_t index) {
    world_destroy(e->worlds[index]->world);
    memory_free(e->worlds[index]);
    memmove(&e->worlds[index], &e->worlds[index + 1], (--e->world_count - index) * sizeof *e->worlds);
}
