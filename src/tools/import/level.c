#include "tools/import/level.h"

#include "tools/import/heap.h"
#include "tools/import/text.h"

#include <stdio.h>
#include <string.h>

enum { MOST_WARNINGS = 50 };

static const bounds nowhere = {{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};

void level_init(level *l, const char *path, level_rules *rules) {
    json_set_alloc_funcs(heap_alloc, free);
    *l = (level){.path = path, .rules = rules, .dim = 3, .extent = nowhere};
    l->warnings = json_array();
    l->texts = json_array();
    l->names = json_object();
    l->material_numbers = json_object();
    HEAP_RESERVE(l->materials, l->material_capacity, 1);
    l->materials[l->material_count++] = (level_material){0};
}

level_shape level_hull(const vec *points, uint32_t count) {
    return (level_shape){.form = FORM_HULLS,
                         .points = heap_copy(points, count * sizeof *points),
                         .ends = heap_copy(&count, sizeof count),
                         .hull_count = 1};
}

void level_shape_free(level_shape *shape) {
    free(shape->points);
    free(shape->ends);
    free(shape->vertices);
    free(shape->indices);
    free(shape->materials);
    free(shape->heights);
}

void level_free(level *l) {
    for (size_t i = 0; i < l->shape_count; i++)
        level_shape_free(&l->shapes[i]);
    free(l->shapes);
    free(l->bodies);
    free(l->materials);
    free(l->error);
    json_decref(l->material_numbers);
    json_decref(l->warnings);
    json_decref(l->texts);
    json_decref(l->names);
}

bool level_fail(level *l, const char *format, ...) {
    if (l->failed)
        return false;
    va_list arguments;
    va_start(arguments, format);
    l->error = text_line(format, arguments);
    va_end(arguments);
    l->failed = true;
    return false;
}

void level_warn(level *l, const char *format, ...) {
    size_t count = json_array_size(l->warnings);
    if (count == MOST_WARNINGS)
        json_array_append_new(l->warnings, json_string("further warnings are left out"));
    if (count >= MOST_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line = text_line(format, arguments);
    va_end(arguments);
    json_array_append_new(l->warnings, json_string(line));
    free(line);
}

const char *level_keep(level *l, const char *text) {
    if (!text || !*text)
        return NULL;
    char *valid = text_utf8(text);
    json_t *kept = json_string(valid);
    free(valid);
    json_array_append_new(l->texts, kept);
    return json_string_value(kept);
}

static bounds bounds_with(bounds b, vec point) {
    return bounds_union(b, (bounds){point, point});
}

vec level_body_point(const level *l, const level_body *body, vec point) {
    if (body->scale != 0)
        point = vec_scale(point, body->scale);
    if (l->dim == 3) {
        vec axis = vec_of(body->quaternion[0], body->quaternion[1], body->quaternion[2]);
        vec twice = vec_scale(vec_cross(axis, point), 2);
        point = vec_add(vec_step(point, twice, body->quaternion[3]), vec_cross(axis, twice));
    } else if (body->angle != 0) {
        double c = cos(body->angle), s = sin(body->angle);
        point = vec_of(c * point.x - s * point.y, s * point.x + c * point.y, 0);
    }
    return vec_add(point, body->position);
}

static bounds placed_box(const level *l, const level_body *body, bounds box) {
    bounds all = nowhere;
    for (int i = 0; i < 8; i++) {
        vec corner =
            vec_of((i & 1 ? box.high : box.low).x, (i & 2 ? box.high : box.low).y, (i & 4 ? box.high : box.low).z);
        all = bounds_with(all, level_body_point(l, body, corner));
    }
    return all;
}

static bounds placed_shape(const level *l, const level_body *body, const level_shape *shape) {
    bounds all = nowhere;
    switch (shape->form) {
    case FORM_BOX:
        return placed_box(l, body, (bounds){vec_scale(shape->half, -1), shape->half});
    case FORM_CIRCLE:
    case FORM_CAPSULE: {
        double radius = shape->radius * (body->scale != 0 ? body->scale : 1);
        vec margin = vec_of(radius, radius, l->dim == 3 ? radius : 0);
        all = bounds_with(all, level_body_point(l, body, shape->a));
        all = bounds_with(all, level_body_point(l, body, shape->b));
        return (bounds){vec_sub(all.low, margin), vec_add(all.high, margin)};
    }
    case FORM_HULLS:
        for (size_t i = 0; i < shape->ends[shape->hull_count - 1]; i++)
            all = bounds_with(all, level_body_point(l, body, shape->points[i]));
        return all;
    case FORM_MESH:
        for (size_t i = 0; i < shape->vertex_count; i++) {
            const float *v = shape->vertices + i * (size_t)l->dim;
            all = bounds_with(all, level_body_point(l, body, vec_of(v[0], v[1], l->dim == 3 ? v[2] : 0)));
        }
        return all;
    case FORM_HEIGHTFIELD:
        for (size_t i = 0; i < shape->rows * shape->columns; i++)
            all = bounds_with(all, vec_of(0, shape->heights[i], 0));
        all.high.x = (double)(shape->columns - 1) * shape->cell[0];
        all.high.z = (double)(shape->rows - 1) * shape->cell[1];
        return placed_box(l, body, all);
    }
    return all;
}

size_t level_add_shape(level *l, level_shape shape) {
    for (size_t i = 0; shape.materials && i < shape.index_count / 3; i++)
        l->materials[shape.materials[i]].used = true;
    shape.extent = placed_shape(l, &(level_body){0}, &shape);
    HEAP_RESERVE(l->shapes, l->shape_capacity, l->shape_count + 1);
    l->shapes[l->shape_count] = shape;
    return l->shape_count++;
}

static bool in_range(bounds b) {
    for (int i = 0; i < 3; i++)
        if (!(fabs(b.low.axis[i]) <= LEVEL_MAX_COORDINATE && fabs(b.high.axis[i]) <= LEVEL_MAX_COORDINATE))
            return false;
    return true;
}

bool level_has_room(level *l, size_t bodies) {
    return l->body_count + bodies <= LEVEL_MAX_BODIES ||
           level_fail(l, "%s: makes more than the limit of %d bodies", l->path, LEVEL_MAX_BODIES);
}

bool level_add_body(level *l, level_body body) {
    if (!level_has_room(l, 1))
        return false;
    level_shape *shape = &l->shapes[body.shape];
    // Most copies of a mesh lie well inside the level, and their vertices need not be looked at.
    bounds grown = bounds_union(l->extent, placed_box(l, &body, shape->extent));
    if (!vec_equal(grown.low, l->extent.low) || !vec_equal(grown.high, l->extent.high))
        grown = bounds_union(l->extent, placed_shape(l, &body, shape));
    if (!in_range(grown)) {
        const char *name = body.source.name ? body.source.name : body.source.layer;
        return level_fail(l, "%s: \"%s\" reaches past the limit of %g for a coordinate", l->path, name ? name : "",
                          LEVEL_MAX_COORDINATE);
    }
    l->extent = grown;
    shape->uses++;
    l->materials[body.material].used = true;
    HEAP_RESERVE(l->bodies, l->body_capacity, l->body_count + 1);
    l->bodies[l->body_count++] = body;
    return true;
}
