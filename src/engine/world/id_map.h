// A hash table from body ids, which are never 0, to 32-bit values. Only making room can fail.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/base/random.h"
#include "engine/world/attachment.h"

#define ID_ABSENT UINT32_MAX

typedef struct __attribute__((packed)) {
    uint64_t id;
    uint32_t value;
} id_entry;

// All zeros, but for the seed, is an empty map.
typedef struct {
    uint64_t seed;
    id_entry *entries;
    size_t count, capacity;
    attachment_slot order; // See world/id_order.h.
} id_map;

void id_map_clear(id_map *map);
// Makes room for so many more. Room is never given back, so an erased id can always be put in again.
bool id_map_reserve(id_map *map, size_t more);
// Adds an id or changes its value. There must be room.
void id_map_put(id_map *map, uint64_t id, uint32_t value);
void id_map_erase(id_map *map, uint64_t id);
// Writes every id, in no order, and returns their count.
size_t id_map_list(const id_map *map, uint64_t *out);

// Ids that differ in their last two bits are neighbours, since clients tend to count up.
static inline size_t id_map_home(const id_map *map, uint64_t id) {
    return (mix64(id >> 2 ^ map->seed) + (id & 3)) & (map->capacity - 1);
}

// The entry that holds the id, or the empty one where it would go.
static inline id_entry *id_map_entry(const id_map *map, uint64_t id) {
    size_t at = id_map_home(map, id);
    while (map->entries[at].id && map->entries[at].id != id)
        at = (at + 1) & (map->capacity - 1);
    return map->entries + at;
}

static inline uint32_t id_map_get(const id_map *map, uint64_t id) {
    if (!map->count)
        return ID_ABSENT;
    const id_entry *entry = id_map_entry(map, id);
    return entry->id ? entry->value : ID_ABSENT;
}
