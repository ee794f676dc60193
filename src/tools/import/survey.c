#include "tools/import/survey.h"

#include "tools/import/affine.h"
#include "tools/import/heap.h"

#include <glib.h>
#include <jansson.h>

typedef struct {
    const world_file *archive;
    json_t *named;      // Where in the archive each name was defined.
    GHashTable *frames; // By id: where each body puts its children. Its scale does not apply to them.
    survey found;
    bool has_extent;
} surveyor;

static vec vector_of(const msgpack_object *list) {
    return vec_of(object_number(object_at(list, 0)), object_number(object_at(list, 1)),
                  object_number(object_at(list, 2)));
}

// Of a body or a compound's part, without its scale.
static affine placement_of(const msgpack_object *map, int dim) {
    const msgpack_object *turn = object_get(map, "rotation");
    double half_angle = object_number(turn) / 2;
    vec axis = dim == 2 ? vec_of(0, 0, sin(half_angle)) : vector_of(turn);
    double w = dim == 2 ? cos(half_angle) : object_number(object_at(turn, 3));
    affine placed = affine_quaternion((double[]){axis.x, axis.y, axis.z, w});
    placed.origin = vector_of(object_get(map, "position"));
    return placed;
}

static void add_ball(surveyor *s, const affine *place, vec centre, double radius) {
    vec at = affine_point(place, centre);
    radius *= vec_length(place->axis[0]);
    vec reach = vec_of(radius, radius, radius);
    bounds ball = {vec_sub(at, reach), vec_add(at, reach)};
    s->found.extent = s->has_extent ? bounds_union(s->found.extent, ball) : ball;
    s->has_extent = true;
}

// A list of numbers, or a bin of 32-bit ones.
static size_t count_of(const msgpack_object *numbers) {
    return numbers && numbers->type == MSGPACK_OBJECT_BIN ? numbers->via.bin.size / 4 : object_count(numbers);
}

static double float_at(const msgpack_object *numbers, size_t index) {
    if (numbers->type != MSGPACK_OBJECT_BIN)
        return object_number(object_at(numbers, index));
    float value;
    memcpy(&value, numbers->via.bin.ptr + index * sizeof value, sizeof value);
    return value;
}

static void add_mesh(surveyor *s, const msgpack_object *mesh, const affine *place) {
    const msgpack_object *vertices = object_get(mesh, "vertices");
    size_t dim = (size_t)s->archive->dim;
    for (size_t i = 0; i + dim <= count_of(vertices); i += dim) {
        double z = dim == 3 ? float_at(vertices, i + 2) : 0;
        add_ball(s, place, vec_of(float_at(vertices, i), float_at(vertices, i + 1), z), 0);
    }
    s->found.triangles += dim == 3 ? count_of(object_get(mesh, "indices")) / 3 : 0;
}

static void add_heightfield(surveyor *s, const msgpack_object *field, const affine *place) {
    const msgpack_object *heights = object_get(field, "heights");
    size_t columns = object_uint(object_get(field, "columns")), rows = columns ? count_of(heights) / columns : 0;
    vec cell = vector_of(object_get(field, "cell"));
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < columns; c++)
            add_ball(s, place, vec_of((double)c * cell.x, float_at(heights, r * columns + c), (double)r * cell.y), 0);
    if (rows)
        s->found.triangles += 2 * ((rows - 1) * (columns - 1) - count_of(object_get(field, "holes")));
}

static void add_piece(surveyor *s, const msgpack_object *shape, const affine *place) {
    const msgpack_object *type = object_get(shape, "type"), *points = object_get(shape, "points");
    double radius = object_number(object_get(shape, "radius"));
    if (object_is(type, "box")) {
        vec half = vector_of(object_get(shape, "half"));
        for (int i = 0; i < 8; i++)
            add_ball(s, place, vec_of(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z), 0);
    } else if (object_is(type, "mesh")) {
        add_mesh(s, shape, place);
    } else if (object_is(type, "heightfield")) {
        add_heightfield(s, shape, place);
    } else if (points) {
        for (size_t i = 0; i < object_count(points); i++)
            add_ball(s, place, vector_of(object_at(points, i)), 0);
    } else { // A sphere is a capsule without ends.
        add_ball(s, place, vector_of(object_get(shape, "a")), radius);
        add_ball(s, place, vector_of(object_get(shape, "b")), radius);
    }
}

static json_t *definition_of(const surveyor *s, const msgpack_object *name) {
    return name && name->type == MSGPACK_OBJECT_STR ? json_object_getn(s->named, name->via.str.ptr, name->via.str.size)
                                                    : NULL;
}

// A shape or its name. A compound's parts are convex, so they have no parts themselves.
static void add_shape(surveyor *s, const msgpack_object *shape, const affine *place, bool is_part) {
    msgpack_unpacked definition;
    msgpack_unpacked_init(&definition);
    if (definition_of(s, shape)) {
        const char *at = s->archive->ops + json_integer_value(definition_of(s, shape));
        shape = collided_file_next(&at, s->archive->end, &definition) ? object_get(&definition.data, "shape") : NULL;
    }
    const msgpack_object *parts = is_part ? NULL : object_get(shape, "parts");
    for (size_t i = 0; i < object_count(parts); i++) {
        affine inner = affine_compose(*place, placement_of(object_at(parts, i), s->archive->dim));
        add_shape(s, object_get(object_at(parts, i), "shape"), &inner, true);
    }
    if (!parts)
        add_piece(s, shape, place);
    msgpack_unpacked_destroy(&definition);
}

// A file has each parent before its children.
static void add_body(surveyor *s, const msgpack_object *put) {
    uint64_t id = object_uint(object_get(put, "body")), parent = object_uint(object_get(put, "parent"));
    const affine *outer = g_hash_table_lookup(s->frames, &parent);
    affine frame = placement_of(put, s->archive->dim);
    frame = outer ? affine_compose(*outer, frame) : frame;
    g_hash_table_insert(s->frames, heap_copy(&id, sizeof id), heap_copy(&frame, sizeof frame));
    double size = object_get(put, "scale") ? object_number(object_get(put, "scale")) : 1;
    affine place = affine_compose(frame, affine_scaling(size, size, size));
    add_shape(s, object_get(put, "shape"), &place, false);
    s->found.bodies++;
}

// A `define` or an `undefine`. A name that is defined as another stands for that one's definition.
static void note_name(surveyor *s, const msgpack_object *op, const msgpack_object_str *name, ptrdiff_t offset) {
    const json_t *other = definition_of(s, object_get(op, "shape"));
    if (object_is(object_get(op, "op"), "undefine"))
        json_object_deln(s->named, name->ptr, name->size);
    else
        json_object_setn_new_nocheck(s->named, name->ptr, name->size,
                                     json_integer(other ? json_integer_value(other) : offset));
}

survey survey_archive(const world_file *a) {
    surveyor s = {
        .archive = a, .named = json_object(), .frames = g_hash_table_new_full(g_int64_hash, g_int64_equal, free, free)};
    msgpack_unpacked op;
    msgpack_unpacked_init(&op);
    for (const char *at = a->ops, *start = at; collided_file_next(&at, a->end, &op); start = at) {
        const msgpack_object *name = object_get(&op.data, "name");
        if (name && name->type == MSGPACK_OBJECT_STR)
            note_name(&s, &op.data, &name->via.str, start - a->ops);
        else
            add_body(&s, &op.data);
    }
    s.found.shapes = json_object_size(s.named);
    msgpack_unpacked_destroy(&op);
    g_hash_table_destroy(s.frames);
    json_decref(s.named);
    return s.found;
}
