// In what order an export writes a world, and which shapes it gives a temporary name so that each is written once.
#pragma once

#include "engine/base/buffer.h"
#include "engine/world/frozen.h"
#include "engine/world/id_map.h"

typedef struct {
    const shape *shape;
    uint32_t uses;
    uint32_t number; // Of its temporary name, or 0 for none.
} planned_shape;

// It borrows the world's shapes, so it holds until the world's next write.
typedef struct {
    attachment attachment;
    const world *world;
    buffer shapes;    // A planned_shape for each that might be shared. A compound comes after its parts.
    id_map by_key;    // To an index in `shapes`.
    buffer temporary; // The uint32_t indices of those that have a temporary name.
    buffer named;     // Pointers to the world's named shapes, in order.
    uint64_t *ids;    // Parents before children, and otherwise in order.
    size_t body_count;
    uint32_t digest; // Of all this, so that a cursor into another plan is noticed.
    bool failed;
} export_plan;

// Takes time in proportion to the bodies and parts. NULL if memory ran out.
export_plan *export_plan_create(const world *w);
void export_plan_destroy(export_plan *plan);

typedef struct {
    char text[12];
} temporary_name;

// The number of the shape's temporary name, or 0 if it has none.
uint32_t export_plan_number(const export_plan *plan, const shape *s);
temporary_name temporary_name_of(uint32_t number);
