#include "tools/import/scene/primitive.h"

// A circle of 32 sides is at most 0.5% of its radius too small, and a ball of such circles 1%.
enum { SIDES = 32, QUARTER = SIDES / 4 };

static bool keeps_axes(const affine *map) {
    for (int i = 0; i < 3; i++)
        if (map->axis[i].axis[(i + 1) % 3] != 0 || map->axis[i].axis[(i + 2) % 3] != 0)
            return false;
    return true;
}

static uint32_t add_ring(vec *points, uint32_t count, double y, double radius) {
    for (int i = 0; i < (radius > 0 ? SIDES : 1); i++)
        points[count++] = vec_of(radius * cos(2 * M_PI * i / SIDES), y, radius * sin(2 * M_PI * i / SIDES));
    return count;
}

static uint32_t list_points(const scene_primitive *p, vec *points) {
    uint32_t count = 0;
    if (p->kind == PRIMITIVE_BOX) {
        for (; count < 8; count++)
            points[count] = vec_of(count & 1 ? p->half.x : -p->half.x, count & 2 ? p->half.y : -p->half.y,
                                   count & 4 ? p->half.z : -p->half.z);
        return count;
    }
    for (int end = 0; end < 2; end++) {
        double outward = end ? 1 : -1, centre = outward * p->height / 2, radius = p->radii[end];
        // The larger ball of a tapered capsule shows more than its outer half.
        int first = p->kind == PRIMITIVE_CAPSULE && radius > p->radii[!end] ? -QUARTER : 0;
        for (int ring = first; ring <= (p->kind == PRIMITIVE_CAPSULE ? QUARTER : 0); ring++)
            count = add_ring(points, count, centre + outward * radius * sin(M_PI / 2 * ring / QUARTER),
                             radius * sin(M_PI / 2 * (QUARTER - abs(ring)) / QUARTER));
    }
    return count;
}

level_shape primitive_shape(const scene_primitive *p, const affine *map) {
    vec stretch = vec_abs(affine_direction(map, vec_of(1, 1, 1)));
    if (p->kind == PRIMITIVE_BOX && keeps_axes(map))
        return (level_shape){.form = FORM_BOX, .half = vec_abs(affine_direction(map, p->half))};
    if (p->kind == PRIMITIVE_CAPSULE && keeps_axes(map) && stretch.x == stretch.y && stretch.x == stretch.z &&
        p->radii[0] == p->radii[1])
        return (level_shape){.form = p->height == 0 ? FORM_CIRCLE : FORM_CAPSULE,
                             .a = vec_of(0, -stretch.y * p->height / 2, 0),
                             .b = vec_of(0, stretch.y * p->height / 2, 0),
                             .radius = stretch.x * p->radii[0]};
    vec points[2 * (2 * QUARTER + 1) * SIDES];
    uint32_t count = list_points(p, points);
    for (uint32_t i = 0; i < count; i++)
        points[i] = affine_direction(map, points[i]);
    return level_hull(points, count);
}
