// Groups of rows, and shapes, as MessagePack.
#include "batch.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Columns are copied as they lie in memory, which must be little-endian."
#endif

static const char *const shape_names[] = {NULL, "box", "sphere", "capsule", "hull", "mesh", "heightfield", "compound"};

const char *collided_rotation_problem(const collided_rotation *rotation, int dim) {
    bool has_axis = rotation->x != 0 || rotation->y != 0 || rotation->z != 0, has_angle = rotation->angle != 0;
    if (dim == 2)
        return has_axis && !has_angle ? ".rotation: expected .angle in a 2D world, got a quaternion" : NULL;
    return has_angle && !has_axis ? ".rotation: expected a quaternion in a 3D world, got .angle" : NULL;
}

bool collided_rotation_numbers(const collided_rotation *rotation, int dim, double numbers[4]) {
    if (dim == 2) {
        numbers[0] = rotation->angle;
        return rotation->angle != 0;
    }
    bool turned = rotation->x != 0 || rotation->y != 0 || rotation->z != 0 || rotation->w != 0;
    memcpy(numbers, (double[4]){rotation->x, rotation->y, rotation->z, turned ? rotation->w : 1}, 4 * sizeof *numbers);
    return turned;
}

void collided_pack_vector(packer *out, collided_vec vector, int dim) {
    pack_numbers(out, (double[3]){vector.x, vector.y, vector.z}, dim == 2 ? 2 : 3);
}

static void pack_value(packer *out, value_form form, const void *value, int dim) {
    if (form == FORM_ID)
        pack_uint(out, *(const uint64_t *)value);
    else if (form == FORM_UINT32)
        pack_uint(out, *(const uint32_t *)value);
    else if (form == FORM_UINT16)
        pack_uint(out, *(const uint16_t *)value);
    else if (form == FORM_FLAG)
        pack_bool(out, *(const uint8_t *)value);
    else if (form == FORM_VECTOR)
        collided_pack_vector(out, *(const collided_vec *)value, dim);
    else if (form == FORM_ROTATION && dim == 3)
        pack_numbers(out, value, 4);
    else
        pack_number(out, *(const double *)value);
}

static void pack_coordinates(packer *out, const float *floats, const double *precise, size_t count) {
    if (precise)
        pack_numbers(out, precise, count);
    else
        pack_bin(out, floats, count * sizeof *floats);
}

static void pack_heightfield(const open_map *map, const collided_shape *shape) {
    pack_uint(pack_key(map, "rows"), shape->rows);
    pack_uint(pack_key(map, "columns"), shape->columns);
    pack_coordinates(pack_key(map, "heights"), shape->heights, shape->precise_heights,
                     (size_t)shape->rows * shape->columns);
    pack_numbers(pack_key(map, "cell"), shape->cell, 2);
    if (shape->hole_count)
        pack_array(pack_key(map, "holes"), shape->hole_count);
    for (size_t i = 0; i < shape->hole_count; i++)
        pack_uint(map->out, shape->holes[i]);
}

static const char *pack_parts(packer *out, const collided_shape *compound, int dim) {
    pack_array(out, compound->part_count);
    for (size_t i = 0; i < compound->part_count; i++) {
        const collided_part *part = &compound->parts[i];
        if (!part->shape || part->shape->type == COLLIDED_COMPOUND)
            return ".shape.parts: expected a convex shape in each";
        open_map map = pack_open_map(out);
        double rotation[4];
        if (collided_rotation_numbers(&part->rotation, dim, rotation))
            pack_value(pack_key(&map, "rotation"), FORM_ROTATION, rotation, dim);
        collided_pack_vector(pack_key(&map, "position"), part->position, dim);
        if (part->material)
            pack_uint(pack_key(&map, "material"), *part->material);
        const char *problem = collided_pack_shape(pack_key(&map, "shape"), part->shape, dim);
        if (!problem)
            problem = collided_rotation_problem(&part->rotation, dim);
        if (problem)
            return problem;
    }
    return NULL;
}

const char *collided_pack_shape(packer *out, const collided_shape *shape, int dim) {
    if ((shape->type == COLLIDED_NAMED && !shape->name) || (unsigned)shape->type > COLLIDED_COMPOUND)
        return ".shape: expected a type or a name";
    if (shape->type == COLLIDED_NAMED) {
        pack_text(out, shape->name);
        return NULL;
    }
    open_map map = pack_open_map(out);
    pack_text(pack_key(&map, "type"), shape_names[shape->type]);
    if (shape->material_count)
        pack_bin(pack_key(&map, "materials"), shape->materials, shape->material_count * sizeof(uint16_t));
    switch (shape->type) {
    case COLLIDED_BOX:
        collided_pack_vector(pack_key(&map, "half"), shape->half, dim);
        return NULL;
    case COLLIDED_CAPSULE:
        collided_pack_vector(pack_key(&map, "a"), shape->a, dim);
        collided_pack_vector(pack_key(&map, "b"), shape->b, dim);
        // fall through
    case COLLIDED_SPHERE:
        pack_number(pack_key(&map, "radius"), shape->radius);
        return NULL;
    case COLLIDED_HULL:
        pack_array(pack_key(&map, "points"), shape->point_count);
        for (size_t i = 0; i < shape->point_count; i++)
            collided_pack_vector(out, shape->points[i], dim);
        return NULL;
    case COLLIDED_MESH:
        pack_coordinates(pack_key(&map, "vertices"), shape->vertices, shape->precise_vertices,
                         shape->vertex_count * (size_t)dim);
        pack_bin(pack_key(&map, "indices"), shape->indices, shape->index_count * sizeof(uint32_t));
        return NULL;
    case COLLIDED_HEIGHTFIELD:
        pack_heightfield(&map, shape);
        return NULL;
    default:
        return pack_parts(pack_key(&map, "parts"), shape, dim);
    }
}

// One value if all rows agree, else a column.
static void pack_column(packer *out, const member *key, const row *rows, size_t count, int dim) {
    size_t width = form_width(key->form, dim), same = 1;
    const char *first = (const char *)rows + key->offset;
    while (same < count && memcmp(first, first + same * sizeof(row), width) == 0)
        same++;
    if (same == count) {
        pack_value(out, key->form, first, dim);
        return;
    }
    out->failed |= count * width > UINT32_MAX;
    msgpack_pack_bin(MSGPACK(out), count * width);
    char *column = pack_space(out, count * width);
    for (size_t i = 0; column && i < count; i++)
        copy_value(column + i * width, first + i * sizeof(row), width);
}

static void pack_group(packer *out, const collided_batch *batch, const group *op) {
    open_map map = {out, out->size};
    pack_bytes(out, batch->shared.data + op->shared_at, op->shared_size);
    if (op->kind == OP_RAW)
        return;
    pack_text(pack_key(&map, "op"), collided_op_forms[op->kind].name);
    if (op->count > 1)
        pack_uint(pack_key(&map, "count"), op->count);
    if (op->fields)
        pack_array(pack_key(&map, "fields"), (size_t)__builtin_popcount(op->fields));
    for (int field = 0; field < HIT_FIELD_COUNT; field++)
        if (op->fields & BIT(field))
            pack_text(out, collided_hit_fields[field].name);

    for (int key = 0; key < KEY_COUNT; key++) {
        if (key == FIRST_SHAPE_KEY && op->primitive != COLLIDED_NAMED) {
            map = pack_open_map(pack_key(&map, "shape"));
            pack_text(pack_key(&map, "type"), shape_names[op->primitive]);
        }
        if ((op->needed | op->optional) & BIT(key))
            pack_column(pack_key(&map, collided_row_keys[key].name), &collided_row_keys[key],
                        batch_row(batch, op->first), op->count, batch->world->dim);
    }
}

void collided_pack_ops(packer *out, const collided_batch *batch) {
    pack_array(out, batch_group_count(batch));
    for (size_t i = 0; i < batch_group_count(batch); i++)
        pack_group(out, batch, batch_group(batch, i));
}
