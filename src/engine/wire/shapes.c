#include "engine/wire/shapes.h"

#include <inttypes.h>

const char *shape_type_name(shape_type type) {
    return shape_names[type].data;
}

// 32-bit values, which need not be aligned.
typedef struct {
    const void *data;
    uint32_t count;
} packed_list;

static bool take_packed(const record *r, wire_key key, const char *kind, packed_list *out) {
    text bin;
    if (!r->present[key] || !value_text(r->values[key], &bin))
        return false;
    *out = (packed_list){bin.data, (uint32_t)(bin.size / 4)};
    if (bin.size % 4)
        record_fail(r, key, "expected a bin of %s, got %zu bytes", kind, bin.size);
    return true;
}

// Coordinates as float32. If that moves one by more than half the tolerance, and so perhaps a corner by all of it,
// `precise` is set to the numbers as they were sent. Else it is NULL.
static packed_list read_floats(const record *r, wire_key key, const double **precise) {
    packed_list packed;
    *precise = NULL;
    if (take_packed(r, key, "float32", &packed)) {
        // A place in this list is no row of the op.
        if (decoder_ok(r->decoder) && !read_number_column(r, key, packed.count, RANGE_COORDINATE).data)
            r->decoder->failure->row = -1;
        return packed;
    }
    msgpack_object_array list = read_list(r, key);
    float *floats = decoder_alloc(r->decoder, list.size, sizeof *floats);
    bool moved = false;
    for (uint32_t i = 0; i < list.size && decoder_ok(r->decoder); i++) {
        double number;
        if (value_number(&list.ptr[i], &number) && number_in_range(r->decoder, number, RANGE_COORDINATE)) {
            floats[i] = (float)number;
            moved |= fabs(number - floats[i]) > r->decoder->tolerance / 2;
        } else {
            record_expected(r, key, &list.ptr[i], "%s at [%" PRIu32 "] of a flat list",
                            range_words(r->decoder, RANGE_COORDINATE).string, i);
        }
    }
    double *numbers = moved ? decoder_alloc(r->decoder, list.size, sizeof *numbers) : NULL;
    for (uint32_t i = 0; numbers && i < list.size; i++)
        value_number(&list.ptr[i], numbers + i);
    *precise = numbers;
    return (packed_list){floats, list.size};
}

// Each below `bound`, which is how many of `what` there are.
static packed_list read_indices(const record *r, wire_key key, uint32_t bound, const char *what) {
    packed_list packed;
    if (!take_packed(r, key, "uint32", &packed)) {
        msgpack_object_array list = read_list(r, key);
        uint32_t *indices = decoder_alloc(r->decoder, list.size, sizeof *indices);
        for (uint32_t i = 0; i < list.size && decoder_ok(r->decoder); i++) {
            int64_t index;
            if (value_whole(&list.ptr[i], 0, UINT32_MAX, &index))
                indices[i] = (uint32_t)index;
            else
                record_expected(r, key, &list.ptr[i], "a whole number from 0 at [%" PRIu32 "] of a flat list", i);
        }
        packed = (packed_list){indices, list.size};
    }
    for (size_t i = 0; i < packed.count && decoder_ok(r->decoder); i++) {
        uint32_t index;
        memcpy(&index, (const char *)packed.data + 4 * i, sizeof index);
        if (index >= bound)
            record_fail(r, key, "expected numbers below %" PRIu32 ", the count of %s, got %" PRIu32 " at [%zu]", bound,
                        what, index, i);
    }
    return packed;
}

// One for each of the shape's `parts`, which are `what`. NULL if the key is absent.
static const uint16_t *read_materials(const record *r, size_t parts, const char *what) {
    if (!r->present[KEY_MATERIALS] || !decoder_ok(r->decoder))
        return NULL;
    text bin;
    if (value_text(r->values[KEY_MATERIALS], &bin)) {
        if (bin.size != parts * sizeof(uint16_t))
            record_fail(r, KEY_MATERIALS, "expected a uint16 for each of the %zu %s, got %zu bytes", parts, what,
                        bin.size);
        return (const void *)bin.data;
    }
    msgpack_object_array list = read_list(r, KEY_MATERIALS);
    if (list.size != parts)
        record_fail(r, KEY_MATERIALS, "expected one for each of the %zu %s, got %" PRIu32, parts, what, list.size);
    uint16_t *materials = decoder_alloc(r->decoder, list.size, sizeof *materials);
    for (uint32_t i = 0; i < list.size && decoder_ok(r->decoder); i++) {
        int64_t material;
        if (value_whole(&list.ptr[i], 0, UINT16_MAX, &material))
            materials[i] = (uint16_t)material;
        else
            record_expected(r, KEY_MATERIALS, &list.ptr[i], "a whole number from 0 to 65535 at [%" PRIu32 "]", i);
    }
    return materials;
}

static void read_hull(const record *r, hull_data *out) {
    msgpack_object_array list = read_list(r, KEY_POINTS);
    if (!list.size)
        record_fail(r, KEY_POINTS, "expected one point or more, got none");
    vec *points = decoder_alloc(r->decoder, list.size, sizeof *points);
    record place;
    record_begin(&place, r->decoder, r, KEY_POINTS, 0);
    for (; place.index < (long)list.size && decoder_ok(r->decoder); place.index++) {
        vec *point = &points[place.index];
        point->z = 0;
        read_numbers(&place, KEY_NONE, &list.ptr[place.index], r->decoder->dim, RANGE_COORDINATE, point->axis);
    }
    *out = (hull_data){.points = points, .count = list.size};
}

static void read_mesh(const record *r, mesh_data *out) {
    uint32_t dim = (uint32_t)r->decoder->dim;
    const double *precise;
    packed_list vertices = read_floats(r, KEY_VERTICES, &precise);
    if (!vertices.count || vertices.count % dim)
        record_fail(r, KEY_VERTICES, "expected %" PRIu32 " numbers for each of one vertex or more, got %" PRIu32, dim,
                    vertices.count);
    packed_list indices = read_indices(r, KEY_INDICES, vertices.count / dim, "vertices");
    if (!indices.count || indices.count % dim)
        record_fail(r, KEY_INDICES, "expected %" PRIu32 " for each of one %s or more, got %" PRIu32, dim,
                    dim == 2 ? "segment" : "triangle", indices.count);
    const uint16_t *materials = read_materials(r, indices.count / dim, dim == 2 ? "segments" : "triangles");
    *out = (mesh_data){vertices.data, indices.data, vertices.count / dim, indices.count / dim, materials, precise};
}

static void read_heightfield(const record *r, heightfield_data *out) {
    if (r->decoder->dim != 3)
        record_fail(r, KEY_TYPE, "a heightfield needs a world with dim 3");
    uint32_t rows = (uint32_t)read_whole(r, KEY_ROWS, 2, INT32_MAX, 2);
    uint32_t columns = (uint32_t)read_whole(r, KEY_COLUMNS, 2, INT32_MAX, 2);
    const double *precise;
    packed_list heights = read_floats(r, KEY_HEIGHTS, &precise);
    if ((uint64_t)rows * columns != heights.count)
        record_fail(r, KEY_HEIGHTS, "expected %" PRIu32 " x %" PRIu32 " numbers, got %" PRIu32, rows, columns,
                    heights.count);
    double cell[2] = {0};
    read_numbers(r, KEY_CELL, r->values[KEY_CELL], 2, RANGE_POSITIVE, cell);
    double reach = greater(cell[0] * (columns - 1), cell[1] * (rows - 1));
    if (!number_in_range(r->decoder, reach, RANGE_COORDINATE))
        record_fail(r, KEY_CELL, "expected a field at most %g across, got %g", r->decoder->max_coordinate, reach);
    uint32_t cells = (rows - 1) * (columns - 1);
    packed_list holes = read_indices(r, KEY_HOLES, cells, "cells");
    const uint16_t *materials = read_materials(r, cells, "cells");
    *out =
        (heightfield_data){rows, columns, heights.data, cell[0], cell[1], holes.data, holes.count, materials, precise};
}

static void read_compound(const record *r, shape_source *s) {
    msgpack_object_array list = read_list(r, KEY_PARTS);
    if (!list.size)
        record_fail(r, KEY_PARTS, "expected one part or more, got none");
    compound_part *parts = decoder_alloc(r->decoder, list.size, sizeof *parts);
    s->parts = decoder_alloc(r->decoder, list.size, sizeof *s->parts);
    s->description.compound = (compound_data){parts, list.size};
    for (uint32_t i = 0; i < list.size && decoder_ok(r->decoder); i++) {
        record part;
        record_begin(&part, r->decoder, r, KEY_PARTS, i);
        if (!record_fill(&part, &list.ptr[i], &part_keys))
            return;
        s->parts[i] = read_shape(&part, KEY_SHAPE, NO_COLUMNS, true);
        s->borrows |= s->parts[i] && s->parts[i]->name.data;
        parts[i] = (compound_part){.position = read_vector(&part, KEY_POSITION, RANGE_COORDINATE),
                                   .rotation = read_rotation(&part, KEY_ROTATION)};
        parts[i].material = (uint16_t)read_whole(&part, KEY_MATERIAL, 0, UINT16_MAX, 0);
        parts[i].has_material = part.present[KEY_MATERIAL];
    }
}

static void read_primitive(const record *r, long rows, shape_source *s) {
    s->half = read_vector_column(r, KEY_HALF, rows, RANGE_SIZE);
    s->radius = read_number_column(r, KEY_RADIUS, rows, RANGE_SIZE);
    s->a = read_vector_column(r, KEY_A, rows, RANGE_COORDINATE);
    s->b = read_vector_column(r, KEY_B, rows, RANGE_COORDINATE);
    s->varies = s->half.stride || s->radius.stride || s->a.stride || s->b.stride;
    if (!s->varies)
        fetch_shapes(s, (row_span){0, 1, sizeof(shape)}, r->decoder->dim, &s->description);
}

static bool read_spelled_out(record *r, const msgpack_object *map, long rows, bool convex_only, shape_source *s) {
    int variant = record_variant(r, map, KEY_TYPE, shape_names, SHAPE_NAMES);
    if (variant < 0)
        return false;
    shape_type type = s->description.type = (shape_type)shape_forms[variant].type;
    if (convex_only && !shape_is_convex(&s->description))
        return record_fail(r, KEY_NONE, "expected a convex shape, got a %s", shape_type_name(type));
    if (!record_fill(r, map, &shape_forms[variant].keys))
        return false;

    if (type == SHAPE_HULL)
        read_hull(r, &s->description.hull);
    else if (type == SHAPE_MESH)
        read_mesh(r, &s->description.mesh);
    else if (type == SHAPE_HEIGHTFIELD)
        read_heightfield(r, &s->description.heightfield);
    else if (type == SHAPE_COMPOUND)
        read_compound(r, s);
    else
        read_primitive(r, rows, s);
    return decoder_ok(r->decoder);
}

shape_source *read_shape(const record *r, wire_key key, long rows, bool convex_only) {
    shape_source *s = r->present[key] ? decoder_alloc(r->decoder, 1, sizeof *s) : NULL;
    if (!s)
        return NULL;
    *s = (shape_source){0};
    if (value_text(r->values[key], &s->name)) {
        read_name(r, key);
    } else {
        record inner;
        record_begin(&inner, r->decoder, r, key, -1);
        read_spelled_out(&inner, r->values[key], rows, convex_only, s);
    }
    return decoder_ok(r->decoder) ? s : NULL;
}

size_t shape_source_cost(const shape_source *s) {
    const shape *description = &s->description;
    size_t cost = 0;
    switch (description->type) {
    case SHAPE_HULL:
        return 3000 * description->hull.count;
    case SHAPE_MESH:
        return 1000 * (size_t)description->mesh.facet_count + 10 * (size_t)description->mesh.vertex_count;
    case SHAPE_HEIGHTFIELD:
        return 50 * (size_t)description->heightfield.rows * description->heightfield.columns;
    case SHAPE_COMPOUND:
        for (uint32_t i = 0; i < description->compound.count; i++)
            cost += 1000 + shape_source_cost(s->parts[i]);
        return cost;
    default:
        return 0;
    }
}

static uint32_t part_count(const shape_source *s) {
    return s->parts ? s->description.compound.count : 0;
}

bool shape_source_build(shape_source *s, int dim, shape_builder *build, const stop_signal *stop) {
    if (interrupted(stop))
        return false;
    for (uint32_t i = 0; i < part_count(s); i++) {
        shape_source *part = s->parts[i];
        if (shape_source_needs_building(part) && !shape_source_build(part, dim, build, stop))
            return false;
        ((compound_part *)s->description.compound.parts)[i].shape = part->built ? part->built : &part->description;
    }
    s->built = build(&s->description, dim, stop);
    return s->built;
}

void shape_source_release(shape_source *s) {
    shape_release(s->built);
    s->built = NULL;
    for (uint32_t i = 0; i < part_count(s); i++)
        shape_source_release(s->parts[i]);
}

void fetch_shapes(const shape_source *s, row_span span, int dim, shape *out) {
    shape_type type = s->description.type;
    span.step = sizeof *out;
    for (size_t i = 0; i < span.count; i++)
        out[i] = (shape){.type = type};
    if (type == SHAPE_BOX) {
        fetch_vectors(&s->half, span, dim, &out->half);
        return;
    }
    fetch_numbers(&s->radius, span, &out->radius);
    if (type == SHAPE_CAPSULE) {
        fetch_vectors(&s->a, span, dim, &out->a);
        fetch_vectors(&s->b, span, dim, &out->b);
    }
}
