#include "judge.h"

#include "engine/base/memory.h"

static double clamp_unit(double t) {
    return greater(0, lesser(1, t));
}

static double point_to_segment(vec p, vec a, vec b) {
    vec along = vec_sub(b, a);
    double square = vec_dot(along, along);
    return vec_length(
        vec_sub(p, vec_step(a, along, square > 0 ? clamp_unit(vec_dot(vec_sub(p, a), along) / square) : 0)));
}

// The nearest points are an end of one segment, or else inside both, where the lines come nearest.
static double segment_to_segment(vec a, vec b, vec c, vec d) {
    double best = lesser(lesser(point_to_segment(a, c, d), point_to_segment(b, c, d)),
                         lesser(point_to_segment(c, a, b), point_to_segment(d, a, b)));
    vec across = vec_cross(vec_sub(b, a), vec_sub(d, c));
    double square = vec_dot(across, across);
    if (square == 0)
        return best;
    double t = vec_dot(vec_cross(vec_sub(c, a), vec_sub(d, c)), across) / square;
    return lesser(best, point_to_segment(vec_lerp(a, b, clamp_unit(t)), c, d));
}

static bool is_over(vec p, const vec *triangle, vec normal) {
    for (int i = 0; i < 3; i++)
        if (vec_dot(vec_cross(vec_sub(triangle[(i + 1) % 3], triangle[i]), vec_sub(p, triangle[i])), normal) < 0)
            return false;
    return true;
}

// From the segment to the inside of the triangle's face: infinite if its rim is nearer.
static double segment_to_face(vec a, vec b, const vec *triangle) {
    vec normal = vec_cross(vec_sub(triangle[1], triangle[0]), vec_sub(triangle[2], triangle[0]));
    double length = vec_length(normal);
    if (length < 1e-12)
        return INFINITY;
    double above_a = vec_dot(vec_sub(a, triangle[0]), normal), above_b = vec_dot(vec_sub(b, triangle[0]), normal);
    if (above_a * above_b < 0 && is_over(vec_lerp(a, b, above_a / (above_a - above_b)), triangle, normal))
        return 0;
    return is_over(a, triangle, normal) ? fabs(above_a) / length : INFINITY;
}

static double triangle_to_triangle(const vec *a, const vec *b) {
    double best = INFINITY;
    for (int i = 0; i < 3; i++) {
        int next = (i + 1) % 3;
        best = lesser(best, lesser(segment_to_face(a[i], a[next], b), segment_to_face(b[i], b[next], a)));
        for (int k = 0; k < 3; k++)
            best = lesser(best, segment_to_segment(a[i], a[next], b[k], b[(k + 1) % 3]));
    }
    return best;
}

static bounds bounds_of(const level *l, size_t triangle) {
    vec a = level_corner(l, triangle, 0), b = level_corner(l, triangle, 1), c = level_corner(l, triangle, 2);
    return (bounds){vec_min(a, vec_min(b, c)), vec_max(a, vec_max(b, c))};
}

static int cell_of(const judge *j, vec p, int axis) {
    double low = j->extent.low.axis[axis], size = j->extent.high.axis[axis] - low + 1;
    return (int)(clamp_unit((p.axis[axis] - low) / size) * (JUDGE_CELLS - 1));
}

judge *judge_create(const level *l) {
    judge *j = memory_zeroed(1, sizeof *j);
    if (!j)
        return NULL;
    j->level = l;
    j->extent = bounds_of(l, 0);
    for (size_t t = 0; t < l->count; t++)
        j->extent = bounds_union(j->extent, bounds_of(l, t));
    for (uint32_t t = 0; t < l->count; t++) {
        bounds b = bounds_of(l, t);
        for (int x = cell_of(j, b.low, 0); x <= cell_of(j, b.high, 0); x++) {
            for (int z = cell_of(j, b.low, 2); z <= cell_of(j, b.high, 2); z++) {
                size_t at = j->cells[x][z].count++;
                insist(memory_reserve(&j->cells[x][z].triangles, &j->cells[x][z].capacity, at + 1, sizeof t),
                       "out of memory");
                j->cells[x][z].triangles[at] = t;
            }
        }
    }
    return j;
}

void judge_destroy(judge *j) {
    for (int x = 0; x < JUDGE_CELLS; x++)
        for (int z = 0; z < JUDGE_CELLS; z++)
            memory_free(j->cells[x][z].triangles);
    memory_free(j);
}

double judge_clearance(const judge *j, segment path, double half, double limit) {
    vec up = vec_of(0, half, 0), reach = vec_of(limit, limit + half, limit);
    // The rod sweeps a parallelogram: the first three corners and the last three.
    const vec swept[] = {vec_sub(path.from, up), vec_add(path.from, up), vec_sub(path.to, up), vec_add(path.to, up)};
    bounds near = {vec_sub(vec_min(path.from, path.to), reach), vec_add(vec_max(path.from, path.to), reach)};
    for (int x = cell_of(j, near.low, 0); x <= cell_of(j, near.high, 0); x++) {
        for (int z = cell_of(j, near.low, 2); z <= cell_of(j, near.high, 2); z++) {
            for (size_t i = 0; i < j->cells[x][z].count; i++) {
                size_t t = j->cells[x][z].triangles[i];
                bounds b = bounds_of(j->level, t);
                vec low = vec_max(b.low, near.low), high = vec_min(b.high, near.high);
                if (low.x > high.x || low.y > high.y || low.z > high.z || cell_of(j, low, 0) != x ||
                    cell_of(j, low, 2) != z)
                    continue;
                const vec triangle[] = {level_corner(j->level, t, 0), level_corner(j->level, t, 1),
                                        level_corner(j->level, t, 2)};
                limit = lesser(
                    limit, lesser(triangle_to_triangle(swept, triangle), triangle_to_triangle(swept + 1, triangle)));
            }
        }
    }
    return limit;
}
