// Bodies as flat records, and the shapes and labels that they refer to. The catalog holds a reference to each shape, so
// that it can be read without the world's lock, and sent once however many bodies have it.
#pragma once

#include "engine/base/buffer.h"
#include "engine/world/id_map.h"
#include "engine/world/world.h"

// The type of a body that does not exist.
enum { RECORD_ABSENT = SHAPE_COMPOUND + 1 };

// As page/records.js reads it.
typedef struct {
    double id, owner, parent;
    vec position;
    float rotation[4]; // A quaternion in 2D too.
    float a[3], b[3];  // A capsule's ends; `a` is also a box's half size.
    float radius, scale, one_way[3];
    uint32_t layers;
    uint32_t shape; // Its key in the catalog, from 1; 0 for a box, sphere or capsule without a name.
    uint32_t type;  // A shape_type, or RECORD_ABSENT.
    uint32_t label; // Its key in the catalog; 0 for none.
    uint32_t material;
} body_record;

static inline bool record_is_round(const body_record *r) {
    return r->type == SHAPE_SPHERE || r->type == SHAPE_CAPSULE;
}

typedef struct {
    int dim;
    id_map keys; // By the shape's address.
    const shape **shapes;
    size_t capacity;
    buffer labels;     // A block each. A label's key is the offset of its text.
    id_map label_keys; // By the label's hash.
    size_t bytes;      // Roughly, of all the shapes and labels.
    bool failed;       // Memory ran out, so some record lacks its shape or label.
} catalog;

void catalog_free(catalog *c);

// Under the world's lock. `at` is NaN for the present, or else has been through world_clamp_time.
body_record catalog_read(catalog *c, const world *w, uint64_t id, double at);
body_record record_of_convex(const convex *form);

// Writes the labels from an offset on, and the shapes from a key on.
void catalog_write(catalog *c, size_t label_offset, size_t first, buffer *out);
// Writes a hull as a shape that has no name.
void write_hull(const hull *h, int dim, buffer *out);
