#include "tools/import/upload.h"

#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/split.h"

#include <stdio.h>

// ENVELOPE_BYTES covers all of a message but a shape's arrays. BATCH_BYTES keeps the progress bar moving.
enum { ENVELOPE_BYTES = 768 + LEVEL_MAX_LABEL_BYTES, LEAST_ROOM = 256, BATCH_BYTES = 1 << 20 };

static void pack_hull(packer *out, const level_shape *shape, size_t index, size_t dim) {
    size_t first = index ? shape->ends[index - 1] : 0;
    open_map map = pack_open_map(out);
    pack_text(pack_key(&map, "type"), "hull");
    pack_array(pack_key(&map, "points"), shape->ends[index] - first);
    for (size_t i = first; i < shape->ends[index]; i++)
        pack_numbers(out, shape->points[i].axis, dim);
}

static void pack_shape(packer *out, const level_shape *shape, size_t dim) {
    static const char *const types[] = {"box", "circle", "capsule", "compound", "mesh", "heightfield"};
    if (shape->hull_count == 1) {
        pack_hull(out, shape, 0, dim);
        return;
    }
    open_map map = pack_open_map(out);
    pack_text(pack_key(&map, "type"), types[shape->form]);
    switch (shape->form) {
    case FORM_BOX:
        pack_numbers(pack_key(&map, "half"), shape->half.axis, dim);
        break;
    case FORM_CAPSULE:
        pack_numbers(pack_key(&map, "a"), shape->a.axis, dim);
        pack_numbers(pack_key(&map, "b"), shape->b.axis, dim);
        __attribute__((fallthrough));
    case FORM_CIRCLE:
        pack_number(pack_key(&map, "radius"), shape->radius);
        break;
    case FORM_HULLS:
        pack_array(pack_key(&map, "parts"), shape->hull_count);
        for (size_t i = 0; i < shape->hull_count; i++) {
            open_map part = pack_open_map(out);
            pack_hull(pack_key(&part, "shape"), shape, i, dim);
        }
        break;
    case FORM_MESH:
        pack_bin(pack_key(&map, "vertices"), shape->vertices, shape->vertex_count * dim * sizeof(float));
        pack_bin(pack_key(&map, "indices"), shape->indices, shape->index_count * sizeof(uint32_t));
        if (shape->materials)
            pack_bin(pack_key(&map, "materials"), shape->materials, shape->index_count / 3 * sizeof(uint16_t));
        break;
    case FORM_HEIGHTFIELD:
        pack_uint(pack_key(&map, "rows"), shape->rows);
        pack_uint(pack_key(&map, "columns"), shape->columns);
        pack_numbers(pack_key(&map, "cell"), shape->cell, 2);
        pack_bin(pack_key(&map, "heights"), shape->heights, shape->rows * shape->columns * sizeof(float));
        break;
    }
}

// Boxes and round shapes cost no more than a reference to them.
static bool is_shared(const level_shape *shape) {
    return shape->uses > 1 && (shape->form == FORM_HULLS || shape->form == FORM_MESH);
}

static void pack_shape_name(packer *out, size_t index) {
    char name[32];
    (void)snprintf(name, sizeof name, "level/%zu", index + 1);
    pack_text(out, name);
}

static void pack_define(packer *out, const level *l, size_t index) {
    open_map map = pack_open_map(out);
    pack_text(pack_key(&map, "op"), "define");
    pack_shape_name(pack_key(&map, "name"), index);
    pack_shape(pack_key(&map, "shape"), &l->shapes[index], (size_t)l->dim);
}

// Tells tools such as the viewer that a map's y runs down the screen: a segment, used by no body, that points up.
static void pack_up_direction(packer *out) {
    open_map map = pack_open_map(out);
    pack_text(pack_key(&map, "op"), "define");
    pack_text(pack_key(&map, "name"), "level/up");
    pack_shape(pack_key(&map, "shape"), &(level_shape){.form = FORM_CAPSULE, .b = vec_of(0, -1, 0)}, 2);
}

static void pack_put(packer *out, const level *l, size_t index) {
    const level_body *body = &l->bodies[index];
    const double *q = body->quaternion;
    open_map map = pack_open_map(out);
    pack_text(pack_key(&map, "op"), "put");
    pack_uint(pack_key(&map, "body"), LEVEL_FIRST_BODY + index);
    if (is_shared(&l->shapes[body->shape]))
        pack_shape_name(pack_key(&map, "shape"), body->shape);
    else
        pack_shape(pack_key(&map, "shape"), &l->shapes[body->shape], (size_t)l->dim);
    pack_numbers(pack_key(&map, "position"), body->position.axis, (size_t)l->dim);
    if (body->angle != 0)
        pack_number(pack_key(&map, "rotation"), body->angle);
    else if (q[0] != 0 || q[1] != 0 || q[2] != 0)
        pack_numbers(pack_key(&map, "rotation"), q, 4);
    if (body->scale != 0 && body->scale != 1)
        pack_number(pack_key(&map, "scale"), body->scale);
    if (body->layers != 1)
        pack_uint(pack_key(&map, "layers"), body->layers);
    if (body->material)
        pack_uint(pack_key(&map, "material"), body->material);
    char *label = level_label(&body->source);
    if (*label)
        pack_text(pack_key(&map, "label"), label);
    free(label);
    if (body->one_way) // Up, in the body's own frame.
        pack_numbers(pack_key(&map, "one_way"), (double[]){0 - sin(body->angle), -cos(body->angle)}, 2);
}

typedef struct {
    level *level;
    op_sink *sink;
    packer ops, next;
    size_t *bodies; // For each op, the body that it is for.
    size_t count, capacity, most_bytes;
    collided_error *error;
} sender;

static bool flush(sender *s) {
    if (s->count > 0 && !s->sink->send(s->sink, &s->ops, s->count, s->error)) {
        collided_error cause = *s->error;
        if (cause.op < 0 || (size_t)cause.op >= s->count)
            return false;
        const level_source *source = &s->level->bodies[s->bodies[cause.op]].source;
        const char *name = source->name ? source->name : source->layer;
        return remote_error(s->error, cause.code, "%s: the %s refused the body of \"%s\": %s", s->level->path,
                            s->sink->name, name ? name : "", cause.message);
    }
    pack_reset(&s->ops);
    s->count = 0;
    return true;
}

static bool queue_next(sender *s, size_t body) {
    if ((s->ops.size + s->next.size > s->most_bytes || s->count == s->sink->rows) && !flush(s))
        return false;
    if (s->next.failed)
        heap_exhausted();
    pack_bytes(&s->ops, s->next.data, s->next.size);
    pack_reset(&s->next);
    HEAP_RESERVE(s->bodies, s->capacity, s->count + 1);
    s->bodies[s->count++] = body;
    return true;
}

// Roughly the work that a body's shape makes, for the progress bar.
static size_t weight_of(const level_shape *shape) {
    return 16 + (shape->index_count + shape->rows * shape->columns) / shape->uses;
}

void sink_take_limits(op_sink *sink, const msgpack_object *hello) {
    const msgpack_object *limits = object_get(hello, "limits");
    sink->message_bytes = object_uint(object_get(limits, "message_bytes"));
    sink->values = object_uint(object_get(limits, "values"));
    sink->rows = object_uint(object_get(limits, "rows"));
}

bool level_upload(level *l, op_sink *sink, collided_error *error) {
    if (sink->message_bytes < ENVELOPE_BYTES + LEAST_ROOM)
        return remote_error(error, "too_large", "the server's limit of %zu bytes a message is too small to import with",
                            sink->message_bytes);
    size_t room = sink->message_bytes - ENVELOPE_BYTES, total = 0, done = 0;
    if (!level_split(l, room))
        return remote_error(error, "too_large", "%s", l->error);
    sender s = {.level = l, .sink = sink, .error = error, .most_bytes = room < BATCH_BYTES ? room : BATCH_BYTES};
    // A value takes a byte at least.
    s.most_bytes = sink->values < s.most_bytes ? sink->values : s.most_bytes;
    for (size_t i = 0; i < l->body_count; i++)
        total += weight_of(&l->shapes[l->bodies[i].shape]);
    bool *defined = heap_zeroed(l->shape_count, sizeof *defined), sent = true;
    if (l->dim == 2) {
        pack_up_direction(&s.next);
        sent = queue_next(&s, 0);
    }
    for (size_t i = 0; sent && i < l->body_count; i++) {
        size_t shape = l->bodies[i].shape;
        if (is_shared(&l->shapes[shape]) && !defined[shape]) {
            pack_define(&s.next, l, shape);
            defined[shape] = sent = queue_next(&s, i);
        }
        pack_put(&s.next, l, i);
        sent = sent && queue_next(&s, i);
        progress_show("sending", done, total);
        done += weight_of(&l->shapes[shape]);
    }
    sent = sent && flush(&s);
    free(defined);
    free(s.bodies);
    pack_free(&s.ops);
    pack_free(&s.next);
    return sent;
}
