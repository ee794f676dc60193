// A level read back from the server into a flat list, with no tree: what brute force goes through.
#pragma once

#include "engine/geom/convex.h"
#include "tools/remote/remote.h"

// A mesh or a heightfield. It points into a reply.
typedef struct {
    const char *numbers, *indices; // Float32 vertices or heights; uint32 indices, or NULL for a heightfield.
    size_t facet_count, vertex_count, columns;
    double cell[2];
    bool *holes;
} replica_surface;

// A convex body, one part of a compound, or a surface.
typedef struct {
    bounds box;
    uint64_t body, owner;
    uint32_t layers;
    bool one_way;
    convex solid; // Of a surface, only the frame is set.
    replica_surface *surface;
} replica_piece;

typedef struct {
    int dim;
    double tolerance;
    bounds box;
    replica_piece *pieces;
    size_t count;

    packer storage, pages; // Arrays of replica_piece and of collided_batch *.
} replica;

// Free it also after a failure, and before the world.
bool replica_read(replica *r, collided_world *world, collided_error *error);
void replica_free(replica *r);
// A facet's corners in the surface's own frame. False for a hole.
bool replica_facet(const replica_surface *surface, size_t index, int dim, vec corners[3]);
