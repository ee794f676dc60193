#include "engine/geom/oracle.h"

double oracle_gap_along(const piece *shape, segment path, const piece *target, vec direction) {
    double lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < shape->count; i++)
        lowest = lesser(lowest, vec_dot(shape->corners[i], direction));
    for (int i = 0; i < target->count; i++)
        highest = greater(highest, vec_dot(target->corners[i], direction));
    lowest += lesser(vec_dot(path.from, direction), vec_dot(path.to, direction));
    return lowest - highest - shape->convex.radius - target->convex.radius;
}

static double gap_either_way(const piece *shape, segment path, const piece *target, vec direction, int dim) {
    direction.z = dim == 2 ? 0 : direction.z;
    if (vec_reach(direction) < 1e-100)
        return -INFINITY;
    direction = vec_scale(direction, 1 / vec_length(direction));
    return greater(oracle_gap_along(shape, path, target, direction),
                   oracle_gap_along(shape, path, target, vec_scale(direction, -1)));
}

static int add_edges(const piece *p, vec *edges, int count) {
    for (int i = 0; i < p->count; i++)
        for (int j = 0; j < i; j++)
            if (p->convex.kind != CONVEX_BOX || (j == 0 && (i & (i - 1)) == 0))
                edges[count++] = vec_sub(p->corners[i], p->corners[j]);
    return count;
}

double oracle_path_gap(const piece *shape, segment path, const piece *target, int dim) {
    // The axes supply a direction where the corners span too few.
    vec edges[64] = {V3(1, 0, 0), V3(0, 1, 0), V3(0, 0, 1), vec_sub(path.to, path.from)};
    int count = add_edges(target, edges, add_edges(shape, edges, 4));
    double widest = -INFINITY;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            widest = greater(widest, gap_either_way(shape, path, target, vec_cross(edges[i], edges[j]), dim));
    for (int end = 0; end < (vec_equal(path.from, path.to) ? 1 : 2); end++) {
        for (int i = 0; i < shape->count * target->count; i++) {
            vec corner = vec_add(shape->corners[i % shape->count], end ? path.to : path.from);
            vec offset = vec_sub(corner, target->corners[i / shape->count]);
            widest = greater(widest, gap_either_way(shape, path, target, offset, dim));
            for (int k = 3; k < count && dim == 3; k++) {
                vec across = vec_cross(vec_cross(edges[k], offset), edges[k]);
                widest = greater(widest, gap_either_way(shape, path, target, across, dim));
            }
        }
    }
    return widest;
}

double oracle_gap(const piece *shape, vec position, const piece *target, int dim) {
    return oracle_path_gap(shape, (segment){position, position}, target, dim);
}

double oracle_point_gap(vec point, const piece *target, int dim) {
    piece dot = {.convex = sphere_at(ORIGIN, 0), .count = 1};
    return oracle_gap(&dot, point, target, dim);
}
