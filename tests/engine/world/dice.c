#include "engine/world/dice.h"

static double number(dice *d, double low, double high, bool on_grid) {
    double x = rng_between(&d->random, low, high);
    return on_grid ? round(2 * x) / 2 : x;
}

vec dice_offset(dice *d, double reach) {
    vec v = {0};
    bool on_grid = dice_one_in(d, 2);
    for (int axis = 0; axis < d->dim; axis++)
        v.axis[axis] = on_grid && dice_one_in(d, 3) ? 0 : number(d, -reach, reach, on_grid);
    return v;
}

vec dice_position(dice *d) {
    return vec_add(d->centre, dice_offset(d, d->size));
}

rotation dice_rotation(dice *d) {
    rotation r = ROTATION_NONE;
    if (dice_one_in(d, 2))
        return r;
    if (d->dim == 2)
        return rotation_from_angle(dice_one_in(d, 4) ? M_PI / 2 * dice_below(d, 5) : number(d, -7, 7, false));
    vec v = dice_offset(d, 1);
    rotation_from_quaternion(v.x, v.y, v.z, number(d, -1, 1, dice_one_in(d, 2)), &r);
    return r;
}

uint16_t dice_material(dice *d) {
    return dice_one_in(d, 2) ? 0 : dice_below(d, 1 << 16);
}

text dice_label(dice *d) {
    static const char letters[MAX_LABEL_BYTES] = "Crates/Big";
    return (text){letters, dice_one_in(d, 8) ? dice_below(d, MAX_LABEL_BYTES + 1) : 0};
}

static shape value_shape(dice *d) {
    double reach = dice_one_in(d, 20) ? 12 : 2;
    switch (dice_below(d, 4)) {
    case 0:
        return (shape){.type = SHAPE_SPHERE, .radius = number(d, 0, 2, dice_one_in(d, 2))};
    case 1:
        return (shape){.type = SHAPE_CAPSULE,
                       .radius = number(d, 0, 1, dice_one_in(d, 2)),
                       .a = dice_offset(d, reach),
                       .b = dice_offset(d, reach)};
    default:
        return (shape){.type = SHAPE_BOX, .half = vec_abs(dice_offset(d, reach))};
    }
}

// As many as any shape here has parts.
static const uint16_t *random_materials(dice *d, uint16_t materials[64]) {
    for (int i = 0; i < 64; i++)
        materials[i] = dice_material(d);
    return dice_one_in(d, 2) ? materials : NULL;
}

static const shape *random_hull(dice *d) {
    vec points[9];
    for (int i = 0; i < 9; i++)
        points[i] = dice_offset(d, 2);
    return shape_create(&(shape){.type = SHAPE_HULL, .hull = {points, 1 + dice_below(d, 9), NULL}}, d->dim);
}

static const shape *random_mesh(dice *d) {
    enum { VERTICES = 24, FACETS = 40 };
    float vertices[VERTICES * 3];
    uint32_t indices[FACETS * 3];
    for (int i = 0; i < VERTICES * 3; i++)
        vertices[i] = (float)number(d, -5, 5, i < VERTICES * 2);
    for (int i = 0; i < FACETS * 3; i++)
        indices[i] = (i / 6 + dice_below(d, 5)) % VERTICES;
    mesh_data mesh = {vertices, indices, VERTICES, dice_below(d, FACETS)};
    uint16_t materials[64];
    mesh.materials = random_materials(d, materials);
    return shape_create(&(shape){.type = SHAPE_MESH, .mesh = mesh}, d->dim);
}

static const shape *random_heightfield(dice *d) {
    float heights[64];
    uint32_t rows = 2 + dice_below(d, 7), columns = 64 / rows, cells = (rows - 1) * (columns - 1);
    uint32_t holes[2] = {dice_below(d, cells), dice_below(d, cells)};
    for (int i = 0; i < 64; i++)
        heights[i] = (float)number(d, -1, 1, i < 40);
    heightfield_data field = {rows, columns, heights, 1, number(d, 0.3, 1, false), holes, dice_below(d, 3)};
    uint16_t materials[64];
    field.materials = random_materials(d, materials);
    return shape_create(&(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = field}, 3);
}

static const shape *random_compound(dice *d) {
    enum { PARTS = 12 };
    shape values[PARTS];
    compound_part parts[PARTS];
    for (int i = 0; i < PARTS; i++) {
        values[i] = value_shape(d);
        const shape *s = dice_one_in(d, 3) ? d->shapes[dice_below(d, DICE_CONVEX_SHAPES)] : values + i;
        parts[i] = (compound_part){s, dice_offset(d, 4), dice_rotation(d)};
        if ((parts[i].has_material = dice_one_in(d, 2)))
            parts[i].material = dice_material(d);
    }
    return shape_create(&(shape){.type = SHAPE_COMPOUND, .compound = {parts, 1 + dice_below(d, PARTS)}}, d->dim);
}

void dice_init(dice *d, uint64_t seed, int dim) {
    *d = (dice){.random = {seed}, .dim = dim};
    d->size = dice_one_in(d, 3) ? 8 : dim == 2 ? 60 : 20;
    d->centre = dice_offset(d, (double[]){0, 0, 1e3, 1e6, 9e8}[dice_below(d, 5)]);
    for (int i = 0; i < DICE_SHAPES; i++) {
        shape value = value_shape(d);
        d->shapes[i] = i == 0                   ? shape_create(&value, dim)
                       : i < DICE_CONVEX_SHAPES ? random_hull(d)
                       : i % 3 == 0             ? random_compound(d)
                       : i % 3 == 1 && dim == 3 ? random_heightfield(d)
                                                : random_mesh(d);
    }
}

void dice_clear(dice *d) {
    for (int i = 0; i < DICE_SHAPES; i++)
        shape_release(d->shapes[i]);
}

void dice_shape(dice *d, model_body *b) {
    b->value = value_shape(d);
    b->spec.shape = dice_one_in(d, 10) ? d->shapes[dice_below(d, DICE_SHAPES)] : NULL;
}

model_body dice_body(dice *d, uint64_t id) {
    model_body b = {.present = true, .spec = {.id = id, .owner = dice_below(d, 6), .layers = dice_below(d, 8)}};
    b.spec.pose = (pose){dice_position(d), dice_rotation(d), dice_one_in(d, 4) ? number(d, 0.1, 3, false) : 1};
    if (dice_one_in(d, 200))
        b.spec.pose.scale = 1e-30;
    if (dice_one_in(d, 20))
        b.spec.one_way = dice_offset(d, 1), b.spec.one_way_margin = 0.25;
    b.spec.material = dice_material(d);
    b.spec.label = dice_label(d);
    dice_shape(d, &b);
    return b;
}

query dice_query(dice *d, uint32_t bodies, query_storage *storage) {
    *storage =
        (query_storage){.ignore = {1 + dice_below(d, bodies), bodies + 1}, .ignore_owner = {0, dice_below(d, 6)}};
    storage->options = (query_options){.mode = (query_mode)dice_below(d, 3),
                                       .limit = dice_one_in(d, 2) ? UINT32_MAX : dice_below(d, 5),
                                       .inside = !dice_one_in(d, 4),
                                       .graze = !dice_one_in(d, 4),
                                       .ignore = {storage->ignore, dice_below(d, 3)},
                                       .ignore_owner = {storage->ignore_owner, dice_below(d, 3)}};
    shape value = value_shape(d);
    frame f = {0};
    frame_init(&f, &(pose){.rotation = dice_rotation(d), .scale = 1}, d->dim);
    shape_place(dice_one_in(d, 8) ? d->shapes[dice_below(d, DICE_CONVEX_SHAPES)] : &value, &f, &storage->shape);
    vec from = dice_position(d);
    return (query){.path = {from, vec_add(from, dice_offset(d, dice_one_in(d, 2) ? 4 : 2 * d->size))},
                   .shape = &storage->shape,
                   .options = &storage->options,
                   .ignore = dice_below(d, bodies),
                   .ignore_owner = dice_one_in(d, 4) ? dice_below(d, 6) : 0,
                   .within = dice_one_in(d, 8) ? 1e9 : number(d, 0, 6, dice_one_in(d, 2)),
                   .mask = dice_one_in(d, 2) ? UINT32_MAX : dice_below(d, 8)};
}
