#include "engine/wire/export.h"

#include "engine/wire/describe.h"
#include "engine/wire/schema.h"

// A map of up to 15 keys, whose one-byte header counts them as they come.
typedef struct {
    buffer *out;
    size_t header;
} small_map;

static small_map open_map(buffer *out) {
    pack_map(out, 0);
    return (small_map){out, out->size - 1};
}

static buffer *add_key(small_map map, wire_key key) {
    if (!map.out->failed)
        map.out->data[map.header]++;
    pack_text(map.out, key_names[key]);
    return map.out;
}

static small_map open_op(buffer *out, op_kind kind) {
    small_map op = open_map(out);
    pack_text(add_key(op, KEY_OP), op_names[kind]);
    return op;
}

// Unlike ==, this tells -0 from 0.
static bool is_blank(vec v) {
    return vec_reach(v) == 0 && !signbit(v.x) && !signbit(v.y) && !signbit(v.z);
}

static void add_pose(small_map map, local_pose p, int dim) {
    if (!is_blank(p.position))
        pack_vector(add_key(map, KEY_POSITION), p.position, dim);
    if (!is_blank(vec_of(p.rotation.x, p.rotation.y, p.rotation.z)) || p.rotation.w != 1)
        pack_rotation(add_key(map, KEY_ROTATION), p.rotation, dim);
}

static int dim_of(const export_plan *plan) {
    return world_settings_of(plan->world)->dim;
}

// False if it has none.
static bool pack_temporary_name(const export_plan *plan, const shape *s, buffer *out) {
    uint32_t number = export_plan_number(plan, s);
    if (number)
        pack_string(out, temporary_name_of(number).text);
    return number;
}

static void spell_out(const export_plan *plan, const shape *s, buffer *out) {
    if (s->type != SHAPE_COMPOUND) {
        pack_shape_densely(out, s, dim_of(plan));
        return;
    }
    small_map compound = open_map(out);
    pack_string(add_key(compound, KEY_TYPE), "compound");
    pack_array(add_key(compound, KEY_PARTS), s->compound.count);
    for (const compound_part *part = s->compound.parts; part < s->compound.parts + s->compound.count; part++) {
        small_map map = open_map(out);
        if (!pack_temporary_name(plan, part->shape, add_key(map, KEY_SHAPE)))
            pack_shape(out, part->shape, dim_of(plan));
        add_pose(map, (local_pose){part->position, part->rotation}, dim_of(plan));
        if (part->has_material)
            pack_whole(add_key(map, KEY_MATERIAL), part->material);
    }
}

// Never by a name of the world's, which would stick to whatever takes the shape.
static void add_shape(const export_plan *plan, small_map op, const shape *s) {
    if (!pack_temporary_name(plan, s, add_key(op, KEY_SHAPE)))
        spell_out(plan, s, op.out);
}

static void pack_put(const export_plan *plan, uint64_t id, buffer *out) {
    body_view view;
    world_get(plan->world, id, &view);
    const body_spec *b = &view.spec;
    small_map op = open_op(out, OP_PUT);
    pack_whole(add_key(op, KEY_BODY), id);
    if (shape_goes_by_name(b->shape, plan->world))
        pack_text(add_key(op, KEY_SHAPE), (text){b->shape->name, b->shape->name_size});
    else
        add_shape(plan, op, b->shape);
    add_pose(op, spec_given_pose(b), dim_of(plan));
    if (b->pose.scale != 1)
        pack_number(add_key(op, KEY_SCALE), b->pose.scale);
    if (b->layers != 1)
        pack_whole(add_key(op, KEY_LAYERS), b->layers);
    if (b->owner)
        pack_whole(add_key(op, KEY_OWNER), b->owner);
    if (!is_blank(b->one_way))
        pack_vector(add_key(op, KEY_ONE_WAY), b->one_way, dim_of(plan));
    if (b->one_way_margin != 0)
        pack_number(add_key(op, KEY_ONE_WAY_MARGIN), b->one_way_margin);
    if (b->parent)
        pack_whole(add_key(op, KEY_PARENT), b->parent);
    if (b->material)
        pack_whole(add_key(op, KEY_MATERIAL), b->material);
    if (b->label.size)
        pack_text(add_key(op, KEY_LABEL), b->label);
}

static void pack_temporary(const export_plan *plan, size_t index, op_kind kind, buffer *out) {
    const planned_shape *planned = (const planned_shape *)plan->shapes.data + ((uint32_t *)plan->temporary.data)[index];
    small_map op = open_op(out, kind);
    pack_string(add_key(op, KEY_NAME), temporary_name_of(planned->number).text);
    if (kind == OP_DEFINE)
        spell_out(plan, planned->shape, add_key(op, KEY_SHAPE));
}

static void pack_named(const export_plan *plan, size_t index, buffer *out) {
    const shape *s = ((const shape **)plan->named.data)[index];
    small_map op = open_op(out, OP_DEFINE);
    pack_text(add_key(op, KEY_NAME), (text){s->name, s->name_size});
    add_shape(plan, op, s);
}

size_t export_op_count(const export_plan *plan) {
    return 2 * (plan->temporary.size / sizeof(uint32_t)) + plan->named.size / sizeof(shape *) + plan->body_count;
}

void export_pack_op(const export_plan *plan, size_t index, buffer *out) {
    size_t first_named = plan->temporary.size / sizeof(uint32_t);
    size_t first_body = first_named + plan->named.size / sizeof(shape *), end = first_body + plan->body_count;
    if (index < first_named)
        pack_temporary(plan, index, OP_DEFINE, out);
    else if (index < first_body)
        pack_named(plan, index - first_named, out);
    else if (index < end)
        pack_put(plan, plan->ids[index - first_body], out);
    else
        pack_temporary(plan, index - end, OP_UNDEFINE, out);
}
