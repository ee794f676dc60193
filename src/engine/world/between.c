#include "engine/world/between.h"

static bool same_rotation(rotation a, rotation b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

static bool ends_move(const shape *first, const shape *last) {
    return first->type == SHAPE_CAPSULE && last->type == SHAPE_CAPSULE &&
           !(vec_equal(first->a, last->a) && vec_equal(first->b, last->b));
}

const shape *body_blend(const body *before, const body *after, double fraction, int dim, pose *where, shape *storage) {
    *where = body_pose(before);
    where->position = vec_lerp(before->position, after->position, fraction);
    if (!same_rotation(where->rotation, body_rotation(after)))
        where->rotation = rotation_between(where->rotation, body_rotation(after), fraction, dim);
    shape last_storage;
    const shape *first = body_shape(before, storage), *last = body_shape(after, &last_storage);
    if (!ends_move(first, last))
        return first;
    double radius = first->radius;
    vec a = vec_lerp(first->a, last->a, fraction), b = vec_lerp(first->b, last->b, fraction);
    *storage = (shape){.type = SHAPE_CAPSULE, .radius = radius, .a = a, .b = b};
    return storage;
}

// How far a point at distance 1 from the centre strays from its chord: 1 - cos(angle / 2), and a little for rounding.
static float bulge(rotation a, rotation b, int dim) {
    double half_cosine = dim == 2 ? sqrt(greater(0, (1 + a.w * b.w + a.z * b.z) / 2))
                                  : fabs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);
    return (float)(1 - half_cosine) + 1e-5f;
}

// The extent of what `before` becomes: its own shape and scale, turned as `after` is, with both pairs of ends.
static box32 final_extent(const body *before, const body *after, int dim) {
    shape storage[2];
    const shape *first = body_shape(before, storage), *last = body_shape(after, storage + 1);
    box32 extent = shape_extent(first, body_rotation(after), before->scale, dim);
    if (!ends_move(first, last))
        return extent;
    shape moved = {.type = SHAPE_CAPSULE, .radius = first->radius, .a = last->a, .b = last->b};
    extent = box32_union(extent, shape_extent(&moved, body_rotation(before), before->scale, dim));
    return box32_union(extent, shape_extent(&moved, body_rotation(after), before->scale, dim));
}

// Whether the two states' own extents hold all that final_extent would add.
static bool extents_cover(const body *before, const body *after) {
    if (before->form != after->form || before->scale != after->scale)
        return false;
    if (before->form == FORM_ON_HEAP)
        return before->shape == after->shape;
    return before->form == FORM_CAPSULE ? before->radius == after->radius : vec_equal(before->half, after->half);
}

box32 body_swept_box(const body *before, const body *after, int dim) {
    box32 extent = box32_union(body_extent(before, dim), body_extent(after, dim));
    if (!extents_cover(before, after))
        extent = box32_union(extent, final_extent(before, after, dim));
    rotation from = body_rotation(before), to = body_rotation(after);
    if (!same_rotation(from, to)) {
        float4 far = float4_max(float4_abs(extent.low), float4_abs(extent.high));
        float radius = (float)vec_length(vec_of(far[0], far[1], far[2]));
        float4 stray = (float4){1, 1, dim == 3 ? 1 : 0, 0} * (radius * bulge(from, to, dim));
        extent = (box32){extent.low - stray, extent.high + stray};
    }
    return box32_union(box32_around(float4_from(before->position.axis), extent),
                       box32_around(float4_from(after->position.axis), extent));
}
