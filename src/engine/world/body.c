#include "engine/world/body.h"

#include "engine/base/memory.h"

bool body_init(body *b, const body_spec *spec, const shape *s, int dim) {
    one_way *side = NULL;
    if (vec_reach(spec->one_way) != 0 || spec->one_way_margin != 0) {
        if (!(side = memory_alloc(sizeof *side)))
            return false;
        *side = (one_way){1, spec->one_way, spec->one_way_margin};
    }
    *b = (body){.id = spec->id,
                .layers = spec->layers,
                .position = spec->pose.position,
                .scale = spec->pose.scale,
                .owner = spec->owner,
                .one_way = side};
    body_set_shape(b, s, spec->pose.rotation, dim);
    return true;
}

bool body_can_hold(const shape *s, rotation r) {
    return s->type != SHAPE_CAPSULE || shape_on_heap(s) || (!rotation_turns(r) && r.w == 1);
}

void body_set_shape(body *b, const shape *s, rotation r, int dim) {
    b->shape = shape_on_heap(s) ? shape_retain(s) : NULL;
    if (s->type == SHAPE_BOX) {
        b->form = FORM_BOX;
        b->half = s->half;
    } else if (s->type == SHAPE_SPHERE) {
        b->form = FORM_SPHERE;
        b->half = vec_of(s->radius, s->radius, dim == 3 ? s->radius : 0);
    } else if (b->shape) {
        b->form = FORM_ON_HEAP;
    } else {
        b->form = FORM_CAPSULE;
        b->plain = b->scale == 1;
        b->a = s->a;
        b->b = s->b;
        b->radius = s->radius;
        return;
    }
    body_turn(b, r, dim);
}

box32 shape_extent(const shape *s, rotation r, double scale, int dim) {
    frame f;
    frame_init(&f, &(pose){.rotation = r, .scale = scale}, dim);
    return box32_nearest(bounds_with_slack(shape_bounds(s, &f, dim)));
}

void body_turn(body *b, rotation r, int dim) {
    b->rotation = r;
    b->plain = b->scale == 1 && !rotation_turns(r);
    if (b->form != FORM_ON_HEAP)
        return;
    box32 extent = shape_extent(b->shape, b->rotation, b->scale, dim);
    memcpy(b->extent[0], &extent.low, sizeof b->extent[0]);
    memcpy(b->extent[1], &extent.high, sizeof b->extent[1]);
}

void body_retain(const body *b) {
    if (b->shape)
        shape_retain(b->shape);
    if (b->one_way)
        atomic_fetch_add_explicit(&b->one_way->references, 1, memory_order_relaxed);
}

void body_release(const body *b) {
    if (b->shape)
        shape_release(b->shape);
    if (b->one_way && atomic_fetch_sub_explicit(&b->one_way->references, 1, memory_order_acq_rel) == 1)
        memory_free(b->one_way);
}

void body_describe(const body *b, body_view *out) {
    out->spec = (body_spec){.id = b->id,
                            .owner = b->owner,
                            .shape = body_shape(b, &out->storage),
                            .pose = body_pose(b),
                            .layers = b->layers};
    if (b->one_way) {
        out->spec.one_way = b->one_way->direction;
        out->spec.one_way_margin = b->one_way->margin;
    }
}
