#include "engine/world/id_order.h"

#include <string.h>

#include "engine/base/memory.h"

// Looking through this many ids takes less time than packing one page of bodies.
enum { FEW_IDS = 2048 };

// A radix sort, over the bytes in which the ids differ.
bool sort_ids(uint64_t *ids, size_t count) {
    uint64_t *spare = memory_alloc(count * sizeof *ids), *from = ids, *to = spare, differing = 0;
    if (!spare)
        return false;
    for (size_t i = 0; i < count; i++)
        differing |= ids[i] ^ ids[0];
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 255))
            continue;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i] >> shift & 255]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != ids)
        memcpy(ids, from, count * sizeof *ids);
    memory_free(spare);
    return true;
}

static void destroy(attachment *self) {
    id_map_clear(&((id_order *)self)->added);
    memory_free(self);
}

const id_order *id_map_order(const id_map *map) {
    const attachment *known = attachment_get(&map->order);
    if (known || map->count <= FEW_IDS)
        return (const id_order *)known;
    id_order *order = memory_alloc(sizeof *order + map->count * sizeof *order->ids);
    if (!order)
        return NULL;
    *order = (id_order){.attachment = {destroy}, .added.seed = map->seed, .count = map->count};
    if (sort_ids(order->ids, id_map_list(map, order->ids)))
        return (const id_order *)attachment_offer(&map->order, &order->attachment);
    memory_free(order);
    return NULL;
}

size_t id_order_after(const id_order *order, uint64_t after) {
    size_t low = order->first, high = order->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (order->ids[middle] <= after)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_worn(const id_order *order) {
    return order->added.count + order->erased > order->count / 8;
}

void id_order_add(id_map *map, uint64_t id) {
    id_order *order = (id_order *)attachment_get(&map->order);
    size_t place = id_order_after(order, id - 1);
    if (place < order->count && order->ids[place] == id)
        return;
    if (!is_worn(order) && id_map_reserve(&order->added, 1))
        id_map_put(&order->added, id, 0);
    else
        attachment_drop(&map->order);
}

void id_order_erase(id_map *map, uint64_t id) {
    id_order *order = (id_order *)attachment_get(&map->order);
    id_map_erase(&order->added, id);
    order->erased++;
    // A client that empties a world reads the first page again and again.
    while (order->first < order->count && id_map_get(map, order->ids[order->first]) == ID_ABSENT)
        order->first++;
    if (is_worn(order))
        attachment_drop(&map->order);
}
