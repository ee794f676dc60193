// Finds how many dimensions the points fill, and builds the hulls that fill fewer than three.
#include "engine/geom/hull.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/memory.h"
#include "engine/geom/exact.h"

// Points this close to a line or plane, relative to their spread, are on it. The faces of a thinner solid would meet
// at angles too small to tell where it ends.
#define THINNEST 1e-11
// Coordinates below this are 0, so that exact arithmetic cannot underflow.
#define SMALLEST 1e-60

hull *hull_assemble(const vec *points, size_t point_count, const plane *planes, size_t plane_count) {
    size_t point_rows = (point_count + 1) / 2, plane_rows = (plane_count + 1) / 2;
    hull *h = memory_alloc(sizeof *h + plane_rows * sizeof *h->planes + point_rows * sizeof *h->points);
    if (!h)
        return NULL;
    plane_lanes *own_planes = (plane_lanes *)(h + 1);
    vec_lanes *own_points = (vec_lanes *)(own_planes + plane_rows);
    *h = (hull){point_count, plane_count, own_points, own_planes, {points[0], points[0]}, false};
    for (size_t i = 0; i < plane_count; i += 2) {
        plane a = planes[i], b = planes[i + (i + 1 < plane_count)];
        own_planes[i / 2] = (plane_lanes){side_by_side(a.normal, b.normal), {a.offset, b.offset}};
    }
    for (size_t i = 0; i < point_count; i += 2) {
        vec a = points[i], b = points[i + (i + 1 < point_count)];
        own_points[i / 2] = side_by_side(a, b);
        h->extent = bounds_union(h->extent, (bounds){vec_min(a, b), vec_max(a, b)});
    }
    return h;
}

void hull_destroy(hull *h) {
    memory_free(h);
}

static int compare_points(const void *left, const void *right) {
    const vec *a = left, *b = right;
    for (int i = 0; i < 3; i++)
        if (a->axis[i] != b->axis[i])
            return a->axis[i] < b->axis[i] ? -1 : 1;
    return 0;
}

// Moves each point's coordinates down by so many axes.
static void cycle_axes(vec *points, size_t count, int by) {
    for (size_t i = 0; i < count; i++)
        points[i] = vec_of(points[i].axis[by % 3], points[i].axis[(by + 1) % 3], points[i].axis[(by + 2) % 3]);
}

// Andrew's monotone chain: the outline seen along an axis, counter-clockwise. `ring` has room for 2 * count.
static size_t outline(vec *points, size_t count, int axis, vec *ring) {
    cycle_axes(points, count, axis + 1);
    qsort(points, count, sizeof *points, compare_points);
    size_t size = 0;
    for (int upper = 0; upper < 2; upper++) {
        size_t start = size;
        for (size_t i = 0; i < count; i++) {
            vec next = points[upper ? count - 1 - i : i];
            while (size >= start + 2 && signed_area(ring[size - 2], ring[size - 1], next, 2) <= 0)
                size--;
            ring[size++] = next;
        }
        size--; // The other half starts with this point.
    }
    cycle_axes(ring, size, 2 - axis);
    return size;
}

static plane plane_around(const vec *points, size_t count, vec normal) {
    plane p = {normal, -INFINITY};
    for (size_t i = 0; i < count; i++)
        p.offset = greater(p.offset, vec_dot(normal, points[i]));
    return p;
}

static hull *polygon(vec *points, size_t count, vec normal, int dim) {
    int axis = vec_major_axis(normal);
    if (normal.axis[axis] < 0)
        normal = vec_negate(normal);
    vec *ring = memory_alloc(2 * count * sizeof *ring);
    plane *planes = memory_alloc((count + 2) * sizeof *planes);
    hull *h = NULL;
    if (ring && planes) {
        size_t size = outline(points, count, axis, ring), plane_count = 0;
        if (dim == 3) {
            planes[plane_count++] = plane_around(ring, size, normal);
            planes[plane_count++] = plane_around(ring, size, vec_negate(normal));
        }
        for (size_t i = 0; i < size; i++) {
            vec ends[2] = {ring[i], ring[(i + 1) % size]};
            planes[plane_count++] = plane_around(ends, 2, vec_unit(vec_cross(vec_sub(ends[1], ends[0]), normal)));
        }
        h = hull_assemble(ring, size, planes, plane_count);
    }
    if (h)
        h->flat = dim == 3;
    memory_free(ring);
    memory_free(planes);
    return h;
}

// The point that is farthest from `origin` once the given orthonormal directions are discounted.
static size_t farthest(const vec *points, size_t count, vec origin, const vec *spanned, int rank, double *distance) {
    size_t best = 0;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        vec rest = vec_sub(points[i], origin);
        for (int k = 0; k < rank; k++)
            rest = vec_step(rest, spanned[k], -vec_dot(rest, spanned[k]));
        if (vec_dot(rest, rest) > most) {
            most = vec_dot(rest, rest);
            best = i;
        }
    }
    *distance = sqrt(most);
    return best;
}

static hull *hull_of(vec *points, size_t count, int dim, const stop_signal *stop) {
    double length, width, thickness;
    size_t seed[4];
    vec spanned[2];
    seed[0] = farthest(points, count, points[0], NULL, 0, &length);
    vec origin = points[seed[0]];
    seed[1] = farthest(points, count, origin, NULL, 0, &length);
    if (length == 0)
        return hull_assemble(&origin, 1, NULL, 0);
    spanned[0] = vec_unit(vec_sub(points[seed[1]], origin));
    seed[2] = farthest(points, count, origin, spanned, 1, &width);
    if (width <= THINNEST * length)
        return hull_assemble((vec[]){origin, points[seed[1]]}, 2, NULL, 0);
    vec normal = vec_unit(exact_normal(origin, points[seed[1]], points[seed[2]]));
    spanned[1] = vec_cross(normal, spanned[0]);
    seed[3] = farthest(points, count, origin, spanned, 2, &thickness);
    if (dim == 2 || thickness <= THINNEST * length)
        return polygon(points, count, normal, dim);
    return quickhull(points, count, seed, stop);
}

hull *hull_create(const vec *points, size_t count, int dim) {
    return hull_create_until(points, count, dim, NULL);
}

hull *hull_create_until(const vec *points, size_t count, int dim, const stop_signal *stop) {
    vec *own = count < UINT32_MAX / 8 ? memory_zeroed(count, sizeof *own) : NULL;
    if (!own)
        return NULL;
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < dim; k++)
            own[i].axis[k] = fabs(points[i].axis[k]) < SMALLEST ? 0 : points[i].axis[k];
    hull *h = hull_of(own, count, dim, stop);
    memory_free(own);
    return h;
}

double hull_inner_ball(const hull *h, vec *centre) {
    *centre = vec_of(0, 0, 0);
    for (size_t i = 0; i < h->point_count; i++)
        *centre = vec_add(*centre, hull_point(h, i));
    *centre = vec_divide(*centre, (double)h->point_count);
    lanes depth = lanes_of(h->plane_count ? INFINITY : 0);
    for (size_t i = 0; 2 * i < h->plane_count; i++)
        depth = lanes_min(depth, plane_depths(h->planes + i, 1, *centre));
    return greater(lanes_least(depth), 0);
}
