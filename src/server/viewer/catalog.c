#include "server/viewer/catalog.h"

#include "engine/base/memory.h"
#include "engine/geom/hull.h"
#include "server/viewer/faces.h"
#include "server/viewer/packet.h"

_Static_assert(sizeof(body_record) == 32 * 4, "page/records.js reads 32 words, and records are compared as bytes");

void catalog_free(catalog *c) {
    for (size_t i = 0; i < c->keys.count; i++)
        shape_release(c->shapes[i]);
    memory_free(c->shapes);
    id_map_clear(&c->keys);
    buffer_free(&c->labels);
    id_map_clear(&c->label_keys);
}

static size_t size_of(const shape *s) {
    switch (s->type) {
    case SHAPE_HULL:
        return s->hull.count * 100;
    case SHAPE_MESH:
        return (size_t)s->mesh.facet_count * 60;
    case SHAPE_HEIGHTFIELD:
        return (size_t)s->heightfield.rows * s->heightfield.columns * 10;
    case SHAPE_COMPOUND:
        return (size_t)s->compound.count * 200;
    default:
        return 0;
    }
}

static uint32_t key_of(catalog *c, const shape *s) {
    if (s->type <= SHAPE_CAPSULE && (!s->name || !atomic_load(&s->references)))
        return 0;
    uint32_t key = id_map_get(&c->keys, (uintptr_t)s);
    if (key != ID_ABSENT)
        return key;
    key = (uint32_t)c->keys.count + 1;
    if (!memory_reserve(&c->shapes, &c->capacity, key, sizeof *c->shapes) || !id_map_reserve(&c->keys, 1)) {
        c->failed = true;
        return 0;
    }
    id_map_put(&c->keys, (uintptr_t)s, key);
    c->shapes[key - 1] = shape_retain(s);
    c->bytes += sizeof *s + size_of(s);
    return key;
}

static text label_at(const catalog *c, uint32_t key) {
    double size;
    memcpy(&size, c->labels.data + key - sizeof size, sizeof size);
    return (text){c->labels.data + key, (size_t)size};
}

static uint32_t key_of_label(catalog *c, text label) {
    if (!label.size)
        return 0;
    uint64_t hash = c->label_keys.seed;
    for (size_t i = 0; i < label.size; i++)
        hash = mix64(hash + (unsigned char)label.data[i] + 1);
    // A map's keys are never 0. Labels with the same hash take the next odd numbers.
    hash |= 1;
    for (uint32_t key; (key = id_map_get(&c->label_keys, hash)) != ID_ABSENT; hash += 2)
        if (text_equal(label_at(c, key), label))
            return key;
    size_t key = c->labels.size + sizeof(double);
    put_block(&c->labels, label.data, label.size);
    if (c->labels.failed || key >= ID_ABSENT || !id_map_reserve(&c->label_keys, 1)) {
        c->failed = true;
        return 0;
    }
    id_map_put(&c->label_keys, hash, (uint32_t)key);
    c->bytes += sizeof(id_entry) + label.size;
    return (uint32_t)key;
}

static void narrow(float *out, vec v) {
    for (int i = 0; i < 3; i++)
        out[i] = (float)v.axis[i];
}

static void set_rotation(body_record *r, rotation q) {
    narrow(r->rotation, vec_of(q.x, q.y, q.z));
    r->rotation[3] = (float)q.w;
}

// A hull that is a point or a segment has no faces, and is shown as the capsule that it equals.
static void set_thin_hull(body_record *r, const hull *h) {
    if (h->plane_count)
        return;
    r->type = SHAPE_CAPSULE;
    narrow(r->a, hull_point(h, 0));
    narrow(r->b, hull_point(h, h->point_count - 1));
}

static body_record record_of(catalog *c, const shape *s, pose p) {
    body_record r = {.position = p.position, .scale = (float)p.scale, .shape = key_of(c, s), .type = s->type};
    if (c->dim == 2 && rotation_turns(p.rotation))
        p.rotation = (rotation){0, 0, sin(p.rotation.x / 2), cos(p.rotation.x / 2)};
    set_rotation(&r, p.rotation);
    if (s->type == SHAPE_BOX)
        narrow(r.a, s->half);
    if (s->type == SHAPE_SPHERE || s->type == SHAPE_CAPSULE)
        r.radius = (float)s->radius;
    if (s->type == SHAPE_CAPSULE) {
        narrow(r.a, s->a);
        narrow(r.b, s->b);
    }
    if (s->type == SHAPE_HULL)
        set_thin_hull(&r, s->hull.built);
    return r;
}

body_record catalog_read(catalog *c, const world *w, uint64_t id, double at) {
    body_view view;
    if (!(isnan(at) ? world_get(w, id, &view) : world_get_at(w, id, at, &view)))
        return (body_record){.id = (double)id, .type = RECORD_ABSENT};
    body_record r = record_of(c, view.spec.shape, view.spec.pose);
    r.id = (double)id;
    r.owner = (double)view.spec.owner;
    r.parent = (double)view.spec.parent;
    r.label = key_of_label(c, view.spec.label);
    r.material = view.spec.material;
    r.layers = view.spec.layers;
    narrow(r.one_way, view.spec.one_way);
    return r;
}

// Each row is the quaternion times one of its own components; the largest is the best conditioned.
static rotation quaternion_of(const basis *b) {
    vec x = b->axis[0], y = b->axis[1], z = vec_cross(x, y);
    double rows[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y},
                         {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                         {z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                         {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = rows[i][i] > rows[best][best] ? i : best;
    rotation q = ROTATION_NONE;
    rotation_from_quaternion(rows[best][0], rows[best][1], rows[best][2], rows[best][3], &q);
    return q;
}

body_record record_of_convex(const convex *form) {
    body_record r = {.rotation[3] = 1, .scale = 1, .radius = (float)form->radius};
    if (form->kind == CONVEX_SPHERE || form->kind == CONVEX_CAPSULE) {
        r.type = form->kind == CONVEX_SPHERE ? SHAPE_SPHERE : SHAPE_CAPSULE;
        narrow(r.a, form->corner[0]);
        narrow(r.b, form->corner[form->kind == CONVEX_CAPSULE]);
        return r;
    }
    if (form->frame.turned)
        set_rotation(&r, quaternion_of(&form->frame.axes));
    if (form->kind == CONVEX_BOX) {
        r.type = SHAPE_BOX;
        narrow(r.a, form->half);
    } else {
        r.type = SHAPE_HULL;
        r.scale = (float)form->frame.scale;
        set_thin_hull(&r, form->hull);
    }
    return r;
}

static void write_heightfield(const shape *s, buffer *out) {
    const heightfield_data *field = &s->heightfield;
    put_block(out, field->heights, (size_t)field->rows * field->columns * sizeof(float));
    size_t holes = block_open(out);
    for (uint32_t cell = 0; cell < (field->rows - 1) * (field->columns - 1); cell++)
        if (shape_has_hole(s, cell))
            buffer_append(out, &cell, sizeof cell);
    block_close(out, holes);
}

// Its type and name, then blocks of vertices, indices and parts, then a heightfield's grid.
static void write_shape(catalog *c, const shape *s, buffer *out) {
    put_number(out, s->type);
    put_block(out, s->name, s->name ? s->name_size : 0);
    if (s->type == SHAPE_HULL) {
        write_faces(s->hull.built, c->dim, out);
    } else if (s->type == SHAPE_HEIGHTFIELD) {
        write_heightfield(s, out);
    } else {
        mesh_data mesh = s->type == SHAPE_MESH ? s->mesh : (mesh_data){0};
        put_block(out, mesh.vertices, (size_t)mesh.vertex_count * (size_t)c->dim * sizeof *mesh.vertices);
        put_block(out, mesh.indices, (size_t)mesh.facet_count * (size_t)c->dim * sizeof *mesh.indices);
    }
    size_t parts = block_open(out);
    for (uint32_t i = 0; s->type == SHAPE_COMPOUND && i < s->compound.count; i++) {
        const compound_part *part = &s->compound.parts[i];
        body_record r = record_of(c, part->shape, (pose){part->position, part->rotation, 1});
        buffer_append(out, &r, sizeof r);
    }
    block_close(out, parts);
    if (s->type == SHAPE_HEIGHTFIELD) {
        const heightfield_data *field = &s->heightfield;
        buffer_append(out, (double[]){field->rows, field->columns, field->cell_x, field->cell_z}, 4 * sizeof(double));
    }
}

void catalog_write(catalog *c, size_t label_offset, size_t first, buffer *out) {
    bool has_more = label_offset < c->labels.size;
    put_number(out, (double)label_offset);
    put_block(out, has_more ? c->labels.data + label_offset : NULL, has_more ? c->labels.size - label_offset : 0);
    put_number(out, (double)first);
    // Writing a compound may add its parts' shapes, so the list runs to the packet's end and has no count.
    for (size_t key = first; key <= c->keys.count; key++)
        write_shape(c, c->shapes[key - 1], out);
    out->failed |= c->failed;
}

void write_hull(const hull *h, int dim, buffer *out) {
    put_number(out, SHAPE_HULL);
    put_block(out, NULL, 0);
    write_faces(h, dim, out);
    put_block(out, NULL, 0);
}
