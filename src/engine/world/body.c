#include "engine/world/body.h"

#include <assert.h>

#include "engine/base/memory.h"

static bool any_links(const body_links *links) {
    return links && (links->parent || links->first_child.id);
}

// With one reference. NULL if memory ran out.
static body_extras *extras_create(const body_extras *from, const char *label) {
    body_extras *extras = memory_alloc(sizeof *extras + from->label_size);
    if (!extras)
        return NULL;
    // Another thread may be counting the references of `from`, so those are not read.
    *extras = (body_extras){1, from->label_size, from->links, from->local, from->one_way, from->one_way_margin};
    if (from->label_size)
        memcpy(extras->label, label, from->label_size);
    return extras;
}

bool body_init(body *b, const body_spec *spec, const shape *s, const body_links *links, int dim) {
    assert(spec->id && spec->label.size <= MAX_LABEL_BYTES && spec->parent == (links ? links->parent : 0));
    bool linked = any_links(links);
    body_extras *extras = NULL;
    if (linked || spec->label.size || vec_reach(spec->one_way) != 0 || spec->one_way_margin != 0) {
        body_extras wanted = {.label_size = (uint32_t)spec->label.size,
                              .links = linked ? *links : (body_links){.parent = 0},
                              .local = spec->parent ? spec->local : (local_pose){.rotation = ROTATION_NONE},
                              .one_way = spec->one_way,
                              .one_way_margin = spec->one_way_margin};
        if (!(extras = extras_create(&wanted, spec->label.data)))
            return false;
    }
    *b = (body){.id = spec->id,
                .layers = spec->layers,
                .linked = linked,
                .material = spec->material,
                .position = spec->pose.position,
                .scale = spec->pose.scale,
                .owner = spec->owner,
                .extras = extras};
    body_set_shape(b, s, spec->pose.rotation, dim);
    return true;
}

bool body_with_links(body *out, const body *b, const body_links *links) {
    body_extras *extras = b->extras ? extras_create(b->extras, b->extras->label) : extras_create(&(body_extras){0}, "");
    if (!extras)
        return false;
    extras->links = *links;
    *out = *b;
    out->linked = any_links(links);
    out->extras = extras;
    shape_retain(out->shape);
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
    if (b->extras)
        atomic_fetch_add_explicit(&b->extras->references, 1, memory_order_relaxed);
}

void body_release(const body *b) {
    if (b->shape)
        shape_release(b->shape);
    if (b->extras && atomic_fetch_sub_explicit(&b->extras->references, 1, memory_order_acq_rel) == 1)
        memory_free(b->extras);
}

void body_describe(const body *b, body_view *out) {
    body_spec *spec = &out->spec;
    *spec = (body_spec){.id = b->id,
                        .owner = b->owner,
                        .shape = body_shape(b, &out->storage),
                        .pose = body_pose(b),
                        .layers = b->layers,
                        .material = b->material};
    const body_extras *extras = b->extras;
    if (!extras)
        return;
    spec->one_way = extras->one_way;
    spec->one_way_margin = extras->one_way_margin;
    spec->parent = extras->links.parent;
    spec->local = extras->local;
    spec->label = (text){extras->label, extras->label_size};
}
