#include "world/between.h"

static bool same_rotation(rotation a, rotation b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

static bool ends_move(const body *before, const body *after) {
    return before->type == SHAPE_CAPSULE && after->type == SHAPE_CAPSULE && before->shape != after->shape &&
           !(vec_equal(before->shape->a, after->shape->a) && vec_equal(before->shape->b, after->shape->b));
}

const shape *body_blend(const body *before, const body *after, double fraction, int dim, pose *where, shape *storage) {
    *where = body_pose(before);
    where->position = vec_lerp(before->position, after->position, fraction);
    if (!same_rotation(before->rotation, after->rotation))
        where->rotation = rotation_between(before->rotation, after->rotation, fraction, dim);
    if (!ends_move(before, after))
        return body_shape(before, storage);
    *storage = (shape){.type = SHAPE_CAPSULE,
                       .radius = before->shape->radius,
                       .a = vec_lerp(before->shape->a, after->shape->a, fraction),
                       .b = vec_lerp(before->shape->b, after->shape->b, fraction)};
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
    shape storage;
    box32 extent = shape_extent(body_shape(before, &storage), after->rotation, before->scale, dim);
    if (!ends_move(before, after))
        return extent;
    storage =
        (shape){.type = SHAPE_CAPSULE, .radius = before->shape->radius, .a = after->shape->a, .b = after->shape->b};
    extent = box32_union(extent, shape_extent(&storage, before->rotation, before->scale, dim));
    return box32_union(extent, shape_extent(&storage, after->rotation, before->scale, dim));
}

box32 body_swept_box(const body *before, const body *after, int dim) {
    box32 extent = box32_union(body_extent(before, dim), body_extent(after, dim));
    bool turns = !same_rotation(before->rotation, after->rotation);
    bool alike = before->type == after->type && before->scale == after->scale &&
                 (before->type <= SHAPE_SPHERE ? vec_equal(before->half, after->half) : before->shape == after->shape);
    if (!alike)
        extent = box32_union(extent, final_extent(before, after, dim));
    if (turns) {
        float4 far = float4_max(float4_abs(extent.low), float4_abs(extent.high));
        float radius = (float)vec_length(vec_of(far[0], far[1], far[2]));
        float4 stray = (float4){1, 1, dim == 3 ? 1 : 0, 0} * (radius * bulge(before->rotation, after->rotation, dim));
        extent = (box32){extent.low - stray, extent.high + stray};
    }
    return box32_union(box32_around(float4_from(before->position.axis), extent),
                       box32_around(float4_from(after->position.axis), extent));
}
