// Quickhull on triangles. Every side-of-plane test is exact, so the surface stays closed and convex whatever the input.
#include <float.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "engine/geom/exact.h"
#include "engine/geom/hull.h"

#define NONE UINT32_MAX

typedef struct {
    uint32_t corner[3];
    uint32_t across[3]; // The face beyond the edge from corner i to the next.
    uint32_t outside;   // The first of the points that wait in front of this face.
    uint32_t next;      // Links the faces that are being removed, are free, or are being merged.
    bool gone;
} face;

typedef struct {
    const vec *points;
    uint32_t *next_outside; // By point.
    uint32_t *fan;          // By point: the new face whose first corner it is.
    face *faces;
    size_t face_count, face_capacity;
    uint32_t free_faces;
    uint32_t *fresh; // The faces that the latest point made.
    size_t fresh_count, fresh_capacity;
    uint32_t *queue; // Faces that may have points waiting.
    size_t queue_count, queue_capacity;
    rng order;
    const stop_signal *stop;
    size_t work; // Points tried against faces, at most, since it last asked whether to stop.
} builder;

static double height(const builder *b, const face *f, uint32_t point) {
    const vec *p = b->points;
    return signed_volume(p[f->corner[0]], p[f->corner[1]], p[f->corner[2]], p[point]);
}

static uint32_t add_face(builder *b, uint32_t first, uint32_t second, uint32_t third) {
    if (!memory_reserve(&b->faces, &b->face_capacity, b->face_count + 1, sizeof *b->faces) ||
        !memory_reserve(&b->fresh, &b->fresh_capacity, b->fresh_count + 1, sizeof *b->fresh) ||
        !memory_reserve(&b->queue, &b->queue_capacity, b->queue_count + 1, sizeof *b->queue))
        return NONE;
    uint32_t index = b->free_faces;
    if (index == NONE)
        index = (uint32_t)b->face_count++;
    else
        b->free_faces = b->faces[index].next;
    b->faces[index] = (face){{first, second, third}, {NONE, NONE, NONE}, NONE, NONE, false};
    b->fresh[b->fresh_count++] = b->queue[b->queue_count++] = index;
    return index;
}

static bool may_go_on(builder *b, size_t work) {
    enum { WORK_BETWEEN_ASKING = 4096 };
    if ((b->work += work) < WORK_BETWEEN_ASKING)
        return true;
    b->work = 0;
    return !interrupted(b->stop);
}

// A point that is in front of none of the new faces is inside the hull, and is not looked at again.
static void assign(builder *b, uint32_t point) {
    for (size_t i = 0; i < b->fresh_count; i++) {
        face *f = &b->faces[b->fresh[i]];
        if (height(b, f, point) > 0) {
            b->next_outside[point] = f->outside;
            f->outside = point;
            return;
        }
    }
}

static bool start(builder *b, size_t count, const size_t seed[4]) {
    static const uint32_t corners[4][3] = {{0, 1, 2}, {1, 0, 3}, {2, 1, 3}, {0, 2, 3}};
    static const uint32_t across[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    const vec *p = b->points;
    bool flip = signed_volume(p[seed[0]], p[seed[1]], p[seed[2]], p[seed[3]]) > 0;
    uint32_t point[4] = {(uint32_t)seed[flip], (uint32_t)seed[!flip], (uint32_t)seed[2], (uint32_t)seed[3]};
    for (int i = 0; i < 4; i++) {
        if (add_face(b, point[corners[i][0]], point[corners[i][1]], point[corners[i][2]]) == NONE)
            return false;
        for (int k = 0; k < 3; k++)
            b->faces[i].across[k] = across[i][k];
    }
    for (uint32_t i = 0; i < count; i++)
        assign(b, i);
    return true;
}

static uint32_t highest_outside(const builder *b, const face *f) {
    uint32_t best = f->outside;
    double most = 0;
    for (uint32_t point = f->outside; point != NONE; point = b->next_outside[point]) {
        double h = height(b, f, point);
        if (h > most) {
            most = h;
            best = point;
        }
    }
    return best;
}

// Joins the apex to an edge of the horizon, which runs from `from` to `to` beside the face `kept`.
static bool add_side(builder *b, uint32_t from, uint32_t to, uint32_t apex, uint32_t kept) {
    uint32_t side = add_face(b, from, to, apex);
    if (side == NONE)
        return false;
    b->faces[side].across[0] = kept;
    for (int k = 0; k < 3; k++)
        if (b->faces[kept].corner[k] == to)
            b->faces[kept].across[k] = side;
    b->fan[from] = side;
    return true;
}

// Replaces the faces that the apex sees, starting from `first`, with a cone. They are left linked from `first`.
static bool add_cone(builder *b, uint32_t first, uint32_t apex) {
    b->fresh_count = 0;
    b->faces[first].gone = true;
    for (uint32_t at = first, last = first; at != NONE; at = b->faces[at].next) {
        for (int k = 0; k < 3; k++) {
            uint32_t beyond = b->faces[at].across[k];
            if (b->faces[beyond].gone)
                continue;
            if (height(b, &b->faces[beyond], apex) > 0) {
                b->faces[beyond].gone = true;
                last = b->faces[last].next = beyond;
            } else if (!add_side(b, b->faces[at].corner[k], b->faces[at].corner[(k + 1) % 3], apex, beyond)) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < b->fresh_count; i++) {
        face *side = &b->faces[b->fresh[i]];
        side->across[1] = b->fan[side->corner[1]];
        b->faces[side->across[1]].across[2] = b->fresh[i];
    }
    return true;
}

static bool grow(builder *b) {
    while (b->queue_count > 0) {
        // Faces are taken in a fixed pseudo-random order, as taking the newest first is quadratic on a cylinder.
        uint32_t *slot = &b->queue[rng_below(&b->order, (uint32_t)b->queue_count)], at = *slot;
        *slot = b->queue[--b->queue_count];
        if (b->faces[at].gone || b->faces[at].outside == NONE)
            continue;
        uint32_t apex = highest_outside(b, &b->faces[at]);
        if (!add_cone(b, at, apex))
            return false;
        while (at != NONE) {
            face *f = &b->faces[at];
            for (uint32_t point = f->outside, next; point != NONE; point = next) {
                next = b->next_outside[point];
                if (!may_go_on(b, b->fresh_count))
                    return false;
                if (point != apex)
                    assign(b, point);
            }
            uint32_t following = f->next;
            f->next = b->free_faces;
            b->free_faces = at;
            at = following;
        }
    }
    return true;
}

// Exact, because rounding would turn a sliver's plane so that it cut through the hull.
static vec face_normal(const builder *b, const face *f) {
    return vec_unit(exact_normal(b->points[f->corner[0]], b->points[f->corner[1]], b->points[f->corner[2]]));
}

// The one plane of a face and of all that lie flush with it, which are marked as gone.
static plane merge_flush(builder *b, uint32_t first) {
    plane p = {face_normal(b, &b->faces[first]), -INFINITY};
    b->faces[first].gone = true;
    for (uint32_t at = first, last = first; at != NONE; at = b->faces[at].next) {
        for (int k = 0; k < 3; k++) {
            p.offset = greater(p.offset, vec_dot(p.normal, b->points[b->faces[at].corner[k]]));
            uint32_t index = b->faces[at].across[k];
            face *beyond = &b->faces[index];
            if (!beyond->gone && vec_reach(vec_sub(face_normal(b, beyond), p.normal)) <= 8 * DBL_EPSILON) {
                beyond->gone = true;
                last = b->faces[last].next = index;
            }
        }
    }
    return p;
}

static hull *finish(builder *b, size_t count) {
    plane *planes = memory_alloc(b->face_count * sizeof *planes);
    vec *corners = memory_alloc(count * sizeof *corners);
    hull *h = NULL;
    if (planes && corners) {
        size_t plane_count = 0, corner_count = 0;
        for (size_t i = 0; i < b->face_count; i++)
            for (int k = 0; k < 3 && !b->faces[i].gone; k++)
                b->fan[b->faces[i].corner[k]] = NONE;
        for (size_t i = 0; i < count; i++)
            if (b->fan[i] == NONE)
                corners[corner_count++] = b->points[i];
        for (uint32_t i = 0; i < b->face_count; i++)
            if (!b->faces[i].gone)
                planes[plane_count++] = merge_flush(b, i);
        h = hull_assemble(corners, corner_count, planes, plane_count);
    }
    memory_free(planes);
    memory_free(corners);
    return h;
}

hull *quickhull(const vec *points, size_t count, const size_t seed[4], const stop_signal *stop) {
    builder b = {.stop = stop,
                 .points = points,
                 .next_outside = memory_zeroed(count, sizeof *b.next_outside),
                 .fan = memory_zeroed(count, sizeof *b.fan),
                 .free_faces = NONE};
    hull *h = b.next_outside && b.fan && start(&b, count, seed) && grow(&b) ? finish(&b, count) : NULL;
    memory_free(b.next_outside);
    memory_free(b.fan);
    memory_free(b.faces);
    memory_free(b.fresh);
    memory_free(b.queue);
    return h;
}
