#include "engine/wire/describe.h"

#include "engine/wire/shapes.h"

static void pack_key(buffer *out, wire_key key) {
    pack_text(out, key_names[key]);
}

static void pack_vector_key(buffer *out, wire_key key, vec v, int dim) {
    pack_key(out, key);
    pack_vector(out, v, dim);
}

static void pack_number_key(buffer *out, wire_key key, double number) {
    pack_key(out, key);
    pack_number(out, number);
}

static void pack_whole_key(buffer *out, wire_key key, uint64_t whole) {
    pack_key(out, key);
    pack_whole(out, whole);
}

static void pack_rotation_key(buffer *out, wire_key key, rotation r, int dim) {
    pack_key(out, key);
    pack_rotation(out, r, dim);
}

// How many bytes a mesh's or heightfield's `materials` take; 0 if it has none.
static size_t materials_size(const shape *s) {
    if (s->type == SHAPE_MESH && s->mesh.materials)
        return s->mesh.facet_count * sizeof(uint16_t);
    if (s->type == SHAPE_HEIGHTFIELD && s->heightfield.materials)
        return heightfield_cell_count(&s->heightfield) * sizeof(uint16_t);
    return 0;
}

// A bin holds only float32, so numbers that need more go as a list.
static void pack_coordinates(buffer *out, const float *rounded, const double *precise, size_t count) {
    if (!precise) {
        pack_bin(out, rounded, count * sizeof *rounded);
        return;
    }
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_number(out, precise[i]);
}

static void pack_mesh(buffer *out, const mesh_data *mesh, size_t dim) {
    pack_key(out, KEY_VERTICES);
    pack_coordinates(out, mesh->vertices, mesh->precise, mesh->vertex_count * dim);
    pack_key(out, KEY_INDICES);
    pack_bin(out, mesh->indices, mesh->facet_count * dim * sizeof(uint32_t));
}

static uint32_t count_holes(const shape *s) {
    uint32_t holes = 0;
    for (uint32_t cell = 0, cells = (uint32_t)heightfield_cell_count(&s->heightfield); cell < cells; cell++)
        holes += shape_has_hole(s, cell);
    return holes;
}

static void pack_heightfield(buffer *out, const shape *s) {
    const heightfield_data *field = &s->heightfield;
    pack_whole_key(out, KEY_ROWS, field->rows);
    pack_whole_key(out, KEY_COLUMNS, field->columns);
    pack_key(out, KEY_HEIGHTS);
    pack_coordinates(out, field->heights, field->precise, (size_t)field->rows * field->columns);
    pack_vector_key(out, KEY_CELL, vec_of(field->cell_x, field->cell_z, 0), 2);
}

static void pack_holes(buffer *out, const shape *s, uint32_t holes, bool holes_as_bin) {
    uint32_t cells = (uint32_t)heightfield_cell_count(&s->heightfield);
    pack_key(out, KEY_HOLES);
    if (holes_as_bin)
        msgpack_pack_bin(PACKER(out), holes * sizeof(uint32_t));
    else
        pack_array(out, holes);
    for (uint32_t cell = 0; holes && cell < cells; cell++) {
        if (shape_has_hole(s, cell) && holes_as_bin)
            buffer_append(out, &cell, sizeof cell);
        else if (shape_has_hole(s, cell))
            pack_whole(out, cell);
    }
}

static void pack_compound(buffer *out, const compound_data *compound, int dim) {
    pack_key(out, KEY_PARTS);
    pack_array(out, compound->count);
    for (const compound_part *part = compound->parts; part < compound->parts + compound->count; part++) {
        pack_map(out, 3u + part->has_material);
        pack_key(out, KEY_SHAPE);
        pack_shape(out, part->shape, dim);
        pack_vector_key(out, KEY_POSITION, part->position, dim);
        pack_rotation_key(out, KEY_ROTATION, part->rotation, dim);
        if (part->has_material)
            pack_whole_key(out, KEY_MATERIAL, part->material);
    }
}

static void spell_out(buffer *out, const shape *s, int dim, bool densely) {
    static const size_t keys[] = {[SHAPE_BOX] = 2,  [SHAPE_SPHERE] = 2,      [SHAPE_CAPSULE] = 4, [SHAPE_HULL] = 2,
                                  [SHAPE_MESH] = 3, [SHAPE_HEIGHTFIELD] = 5, [SHAPE_COMPOUND] = 2};
    size_t materials = materials_size(s);
    uint32_t holes = s->type == SHAPE_HEIGHTFIELD ? count_holes(s) : 0;
    bool lists_holes = s->type == SHAPE_HEIGHTFIELD && (holes || !densely);
    pack_map(out, keys[s->type] + lists_holes + (materials > 0));
    pack_key(out, KEY_TYPE);
    pack_string(out, shape_type_name(s->type));
    switch (s->type) {
    case SHAPE_BOX:
        pack_vector_key(out, KEY_HALF, s->half, dim);
        break;
    case SHAPE_SPHERE:
        pack_number_key(out, KEY_RADIUS, s->radius);
        break;
    case SHAPE_CAPSULE:
        pack_vector_key(out, KEY_A, s->a, dim);
        pack_vector_key(out, KEY_B, s->b, dim);
        pack_number_key(out, KEY_RADIUS, s->radius);
        break;
    case SHAPE_HULL:
        pack_key(out, KEY_POINTS);
        pack_array(out, s->hull.count);
        for (size_t i = 0; i < s->hull.count; i++)
            pack_vector(out, s->hull.points[i], dim);
        break;
    case SHAPE_MESH:
        pack_mesh(out, &s->mesh, (size_t)dim);
        break;
    case SHAPE_HEIGHTFIELD:
        pack_heightfield(out, s);
        if (lists_holes)
            pack_holes(out, s, holes, densely);
        break;
    case SHAPE_COMPOUND:
        pack_compound(out, &s->compound, dim);
        break;
    }
    if (materials) {
        pack_key(out, KEY_MATERIALS);
        pack_bin(out, s->type == SHAPE_MESH ? s->mesh.materials : s->heightfield.materials, materials);
    }
}

void pack_shape(buffer *out, const shape *s, int dim) {
    spell_out(out, s, dim, false);
}

void pack_shape_densely(buffer *out, const shape *s, int dim) {
    spell_out(out, s, dim, true);
}

size_t shape_least_size(const shape *s, int dim) {
    size_t size = 0;
    if (s->type == SHAPE_HULL)
        size = s->hull.count * 9 * (size_t)dim;
    if (s->type == SHAPE_MESH)
        size =
            ((size_t)s->mesh.vertex_count * (s->mesh.precise ? 9 : 4) + (size_t)s->mesh.facet_count * 4) * (size_t)dim;
    if (s->type == SHAPE_HEIGHTFIELD)
        size = (size_t)s->heightfield.rows * s->heightfield.columns * (s->heightfield.precise ? 9 : 4);
    for (uint32_t i = 0; s->type == SHAPE_COMPOUND && i < s->compound.count; i++)
        size += 64 + shape_least_size(s->compound.parts[i].shape, dim);
    return size + materials_size(s);
}

void pack_body(buffer *out, const body_spec *body, const world *w, size_t extra_keys) {
    int dim = world_settings_of(w)->dim;
    const shape *s = body->shape;
    pack_map(out, 12 + extra_keys);
    pack_whole_key(out, KEY_BODY, body->id);
    pack_key(out, KEY_SHAPE);
    if (shape_goes_by_name(s, w))
        pack_text(out, (text){s->name, s->name_size});
    else
        pack_shape(out, s, dim);
    local_pose given = spec_given_pose(body);
    pack_vector_key(out, KEY_POSITION, given.position, dim);
    pack_rotation_key(out, KEY_ROTATION, given.rotation, dim);
    pack_number_key(out, KEY_SCALE, body->pose.scale);
    pack_whole_key(out, KEY_LAYERS, body->layers);
    pack_whole_key(out, KEY_OWNER, body->owner);
    pack_vector_key(out, KEY_ONE_WAY, body->one_way, dim);
    pack_number_key(out, KEY_ONE_WAY_MARGIN, body->one_way_margin);
    pack_whole_key(out, KEY_PARENT, body->parent);
    pack_whole_key(out, KEY_MATERIAL, body->material);
    pack_key(out, KEY_LABEL);
    pack_text(out, body->label.size ? body->label : text_of(""));
}
