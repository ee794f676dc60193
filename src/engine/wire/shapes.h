// Shapes from MessagePack. Reading checks a shape and describes it; building it, which may be slow, comes later.
#pragma once

#include "engine/wire/column.h"
#include "engine/world/shape.h"

typedef struct shape_source {
    text name;                   // A named shape. If its data is set, nothing else is.
    shape description;           // It points into the message. If it `varies`, only its type is set.
    column half, radius, a, b;   // Of a box, sphere or capsule.
    bool varies;                 // One of those is a bin.
    struct shape_source **parts; // A compound's.
    bool borrows;                // One of those is named, so it can only be built beside its world.
    const shape *built;          // On the heap, once shape_source_build has run.
    struct shape_source *next;   // For the caller.
} shape_source;

const char *shape_type_name(shape_type type);

// NULL for an absent key or after a failure.
shape_source *read_shape(const record *r, wire_key key, long rows, bool convex_only);

// Whether it has to be built before use, as all but names, boxes, spheres and capsules have.
static inline bool shape_source_needs_building(const shape_source *s) {
    return !s->name.data && (s->description.type == SHAPE_HULL || !shape_is_convex(&s->description));
}

// Roughly the nanoseconds that building takes.
size_t shape_source_cost(const shape_source *s);
// The caller has set `built`, with a reference, in every named part. False if memory ran out, or if it was
// interrupted. `stop` may be NULL.
bool shape_source_build(shape_source *s, int dim, shape_builder *build, const stop_signal *stop);
// Releases what was built, parts too.
void shape_source_release(shape_source *s);
// Plain values, side by side, for rows of a box, sphere or capsule.
void fetch_shapes(const shape_source *s, row_span span, int dim, shape *out);
