// The ids of an id_map in order, so that paging through a large world costs each page only its own length.
//
// The first page that needs it sorts the ids, and attaches the result to the map. Later changes are noted beside it,
// until they are so many that sorting again is cheaper.
#pragma once

#include "engine/world/id_map.h"

typedef struct {
    attachment attachment;
    id_map added;        // The map's ids that are not in `ids`.
    size_t erased;       // How many ids the map has lost since.
    size_t first, count; // The part of `ids` that is in use. It may hold ids that the map has lost.
    uint64_t ids[];
} id_order;

// NULL if the map is small enough to look through, or if memory ran out.
const id_order *id_map_order(const id_map *map);
// The index of the first id above `after`.
size_t id_order_after(const id_order *order, uint64_t after);

// For id_map, when it has an order and has gained or lost an id.
void id_order_add(id_map *map, uint64_t id);
void id_order_erase(id_map *map, uint64_t id);

// False if memory ran out.
bool sort_ids(uint64_t *ids, size_t count);
