#include "server/storage/encoder.h"

// By bits, so that -0 is not 0.
#define SAME(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0) // NOLINT(bugprone-suspicious-memory-comparison)

static void write_placement(encoder *e, uint8_t tag, const body_spec *b, unsigned flags) {
    const rotation none = ROTATION_NONE;
    local_pose given = spec_given_pose(b);
    flags |= (SAME(given.rotation, none) ? 0 : BODY_ROTATION) | (b->layers == 1 ? 0 : BODY_LAYERS);
    PUT(&e->items, uint8_t, tag);
    PUT(&e->items, uint64_t, b->id);
    PUT(&e->items, uint8_t, flags);
    encode_vector(e, given.position);
    if (flags & BODY_ROTATION)
        buffer_append(&e->items, &given.rotation, sizeof given.rotation);
    if (flags & BODY_LAYERS)
        PUT(&e->items, uint32_t, b->layers);
}

static bool is_one_way(const body_spec *b) {
    return vec_reach(b->one_way) != 0 || b->one_way_margin != 0;
}

void encode_put(encoder *e, const body_spec *b) {
    uint32_t number = encode_body_shape(e, b);
    unsigned flags = (b->owner ? BODY_OWNER : 0) | (b->pose.scale != 1 ? BODY_SCALE : 0) |
                     (is_one_way(b) ? BODY_ONE_WAY : 0) | (b->parent ? BODY_PARENT : 0) |
                     (b->material ? BODY_MATERIAL : 0) | (b->label.size ? BODY_LABEL : 0);
    write_placement(e, ITEM_PUT, b, flags);
    if (flags & BODY_OWNER)
        PUT(&e->items, uint64_t, b->owner);
    if (flags & BODY_SCALE)
        PUT(&e->items, double, b->pose.scale);
    if (flags & BODY_ONE_WAY) {
        encode_vector(e, b->one_way);
        PUT(&e->items, double, b->one_way_margin);
    }
    if (flags & BODY_PARENT)
        PUT(&e->items, uint64_t, b->parent);
    if (flags & BODY_MATERIAL)
        PUT(&e->items, uint16_t, b->material);
    if (flags & BODY_LABEL)
        encode_text(e, b->label);
    encode_reference(e, b->shape, number);
}

void encode_set(encoder *e, const body_spec *b) {
    write_placement(e, ITEM_SET, b, 0);
}

void encode_remove(encoder *e, uint64_t id) {
    PUT(&e->items, uint8_t, ITEM_REMOVE);
    PUT(&e->items, uint64_t, id);
    e->removals++;
}

void encode_name(encoder *e, text name) {
    const shape *s = world_shape(e->world, name.data, name.size);
    uint32_t number = s ? encode_shape(e, s, false) : NO_NUMBER;
    PUT(&e->items, uint8_t, s ? ITEM_DEFINE : ITEM_UNDEFINE);
    encode_text(e, name);
    if (s)
        encode_reference(e, s, number);
}

static bool same_but_for_placement(const body_spec *a, const body_spec *b, int dim) {
    bool same_side =
        is_one_way(a) ? SAME(a->one_way, b->one_way) && SAME(a->one_way_margin, b->one_way_margin) : !is_one_way(b);
    return same_side && a->owner == b->owner && a->pose.scale == b->pose.scale && a->parent == b->parent &&
           a->material == b->material && text_equal(a->label, b->label) &&
           text_equal((text){a->shape->name, a->shape->name_size}, (text){b->shape->name, b->shape->name_size}) &&
           shape_equal(a->shape, b->shape, dim);
}

void encode_difference(encoder *e, const body_spec *old, const body_spec *new) {
    if (!new) {
        if (old)
            encode_remove(e, old->id);
    } else if (!old || !same_but_for_placement(old, new, e->dim)) {
        encode_put(e, new);
    } else {
        local_pose was = spec_given_pose(old), is = spec_given_pose(new);
        if (!SAME(was, is) || old->layers != new->layers)
            encode_set(e, new);
    }
}
