#include "engine/base/memory.h"
#include "server/storage/decoder.h"

static const float *take_floats(record_reader *r, size_t count) {
    const uint8_t *bytes = take_array(r, count, sizeof(float));
    bool finite = true;
    for (size_t i = 0; bytes && i < count; i++) {
        float value;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        finite &= isfinite(value) != 0;
    }
    reader_expect(r, finite);
    return (const void *)bytes;
}

// The float64 numbers that these float32 ones are the rounding of.
static const double *take_precise(record_reader *r, const void *rounded, size_t count) {
    const uint8_t *bytes = take_array(r, count, sizeof(double));
    bool agree = true;
    for (size_t i = 0; bytes && rounded && i < count; i++) {
        double value;
        float nearest;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        memcpy(&nearest, (const char *)rounded + i * sizeof nearest, sizeof nearest);
        agree &= (float)value == nearest;
    }
    reader_expect(r, agree);
    return (const void *)bytes;
}

static const uint32_t *take_indices(record_reader *r, size_t count, uint64_t bound) {
    const uint8_t *bytes = take_array(r, count, sizeof(uint32_t));
    bool within = true;
    for (size_t i = 0; bytes && i < count; i++) {
        uint32_t value;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        within &= value < bound;
    }
    reader_expect(r, within);
    return (const void *)bytes;
}

static unsigned take_flags(record_reader *r) {
    return r->version > 1 ? TAKE(r, uint8_t) : 0;
}

const shape *take_reference(record_reader *r, shape *storage) {
    uint8_t form = TAKE(r, uint8_t);
    *storage = (shape){.type = SHAPE_SPHERE};
    if (form == REFERENCE_NUMBER) {
        const shape **shapes = (const shape **)r->shapes.data;
        uint32_t number = TAKE(r, uint32_t);
        return reader_expect(r, number < r->shapes.size / sizeof *shapes) ? shapes[number] : storage;
    }
    if (!reader_expect(r, form <= SHAPE_CAPSULE))
        return storage;
    storage->type = (shape_type)form;
    if (form == SHAPE_BOX)
        storage->half = take_vector(r);
    else
        storage->radius = take_number(r);
    if (form == SHAPE_CAPSULE) {
        storage->a = take_vector(r);
        storage->b = take_vector(r);
    }
    return storage;
}

// Each of the following gives a shape with a reference, or NULL after a failure.

static const shape *build(record_reader *r, const shape *description) {
    return reader_good(r) ? shape_intern(description, r->dim, NULL) : NULL;
}

static const shape *read_hull(record_reader *r) {
    uint32_t count = TAKE(r, uint32_t);
    bool plausible = reader_expect(r, count > 0) && reader_holds(r, count, 2 * sizeof(double));
    vec *points = plausible ? memory_zeroed(count, sizeof *points) : NULL;
    if (!points)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        points[i] = take_vector(r);
    const shape *s = build(r, &(shape){.type = SHAPE_HULL, .hull = {.points = points, .count = count}});
    memory_free(points);
    return s;
}

static const shape *read_mesh(record_reader *r) {
    unsigned flags = take_flags(r);
    mesh_data m = {0};
    m.vertex_count = TAKE(r, uint32_t);
    m.facet_count = TAKE(r, uint32_t);
    m.vertices = take_floats(r, (size_t)r->dim * m.vertex_count);
    m.indices = take_indices(r, (size_t)r->dim * m.facet_count, m.vertex_count);
    if (flags & HAS_MATERIALS)
        m.materials = take_array(r, m.facet_count, sizeof(uint16_t));
    if (flags & HAS_PRECISE)
        m.precise = take_precise(r, m.vertices, (size_t)r->dim * m.vertex_count);
    return build(r, &(shape){.type = SHAPE_MESH, .mesh = m});
}

static const shape *read_heightfield(record_reader *r) {
    unsigned flags = take_flags(r);
    heightfield_data h = {0};
    h.rows = TAKE(r, uint32_t);
    h.columns = TAKE(r, uint32_t);
    h.cell_x = take_number(r);
    h.cell_z = take_number(r);
    if (!reader_expect(r, r->dim == 3 && h.rows > 1 && h.columns > 1 && h.cell_x > 0 && h.cell_z > 0))
        return NULL;
    h.heights = take_floats(r, (size_t)h.rows * h.columns);
    h.hole_count = TAKE(r, uint32_t);
    h.holes = take_indices(r, h.hole_count, heightfield_cell_count(&h));
    if (flags & HAS_MATERIALS)
        h.materials = take_array(r, heightfield_cell_count(&h), sizeof(uint16_t));
    if (flags & HAS_PRECISE)
        h.precise = take_precise(r, h.heights, (size_t)h.rows * h.columns);
    return build(r, &(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = h});
}

static const shape *read_compound(record_reader *r) {
    uint32_t count = TAKE(r, uint32_t);
    if (!reader_holds(r, count, sizeof(rotation)))
        return NULL;
    compound_part *parts = memory_zeroed(count, sizeof *parts);
    shape *values = memory_zeroed(count, sizeof *values);
    for (uint32_t i = 0; parts && values && i < count; i++) {
        parts[i].shape = take_reference(r, &values[i]);
        parts[i].position = take_vector(r);
        parts[i].rotation = take_rotation(r);
        if ((parts[i].has_material = take_flags(r) & HAS_MATERIALS))
            parts[i].material = TAKE(r, uint16_t);
        reader_expect(r, shape_is_convex(parts[i].shape));
    }
    const shape *s = parts && values ? build(r, &(shape){.type = SHAPE_COMPOUND, .compound = {parts, count}}) : NULL;
    memory_free(parts);
    memory_free(values);
    return s;
}

static const shape *read_blob(record_reader *r) {
    return take_content(r, KIND_SHAPE).shape;
}

static const shape *read_primitive(record_reader *r) {
    shape storage;
    return reader_expect(r, take_reference(r, &storage) == &storage) ? shape_create(&storage, r->dim) : NULL;
}

static const shape *read_named(record_reader *r) {
    text name = take_text(r);
    const shape *s = r->world ? world_shape(r->world, name.data, name.size) : NULL;
    return reader_expect(r, s) ? shape_retain(s) : NULL;
}

static const shape *read_former_name(record_reader *r) {
    text name = take_text(r);
    shape storage;
    const shape *s = take_reference(r, &storage);
    return reader_expect(r, r->world) ? shape_named(s, name.data, name.size) : NULL;
}

bool decode_shape_item(record_reader *r, uint8_t tag) {
    static const shape *(*const readers[])(record_reader *) = {[ITEM_HULL] = read_hull,
                                                               [ITEM_MESH] = read_mesh,
                                                               [ITEM_HEIGHTFIELD] = read_heightfield,
                                                               [ITEM_COMPOUND] = read_compound,
                                                               [ITEM_NAMED] = read_named,
                                                               [ITEM_BLOB] = read_blob,
                                                               [ITEM_PRIMITIVE] = read_primitive,
                                                               [ITEM_FORMER_NAME] = read_former_name};
    if (tag >= sizeof readers / sizeof *readers || !readers[tag])
        return false;
    const shape *s = readers[tag](r);
    if (reader_allocated(r, s && buffer_reserve(&r->shapes, sizeof s)))
        buffer_append(&r->shapes, &s, sizeof s);
    else
        shape_release(s);
    return true;
}
