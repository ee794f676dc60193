#include "engine/world/id_map.h"

#include "engine/base/memory.h"
#include "engine/world/id_order.h"

void id_map_clear(id_map *map) {
    attachment_drop(&map->order);
    memory_free(map->entries);
    *map = (id_map){.seed = map->seed};
}

bool id_map_reserve(id_map *map, size_t more) {
    size_t needed = map->count + more, capacity = map->capacity ? map->capacity : 8;
    if (needed <= map->capacity / 8 * 5)
        return true;
    while (needed > capacity / 8 * 5)
        capacity *= 2;
    id_map grown = {.seed = map->seed, .entries = memory_zeroed(capacity, sizeof(id_entry)), .capacity = capacity};
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].id)
            *id_map_entry(&grown, map->entries[i].id) = map->entries[i];
    memory_free(map->entries);
    map->entries = grown.entries;
    map->capacity = capacity;
    return true;
}

void id_map_put(id_map *map, uint64_t id, uint32_t value) {
    id_entry *entry = id_map_entry(map, id);
    bool is_new = !entry->id;
    map->count += is_new;
    *entry = (id_entry){id, value};
    if (is_new && attachment_get(&map->order))
        id_order_add(map, id);
}

void id_map_erase(id_map *map, uint64_t id) {
    if (id_map_get(map, id) == ID_ABSENT)
        return;
    // Later entries move up into the gap unless that would put them before their home.
    size_t mask = map->capacity - 1, gap = (size_t)(id_map_entry(map, id) - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].id; at = (at + 1) & mask) {
        if (((at - id_map_home(map, map->entries[at].id)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].id = 0;
    map->count--;
    if (attachment_get(&map->order))
        id_order_erase(map, id);
}

size_t id_map_list(const id_map *map, uint64_t *out) {
    size_t count = 0;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].id)
            out[count++] = map->entries[i].id;
    return count;
}
