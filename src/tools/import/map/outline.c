#include "tools/import/map/outline.h"

#include "tools/import/heap.h"
#include "tools/import/polygon.h"

// How far, in pixels, the polygon that stands for a curve may fall inside it.
static const double curve_error = 0.05;
enum { MOST_QUARTER_STEPS = 64 };

static bool is_square(const affine *frame) {
    vec x = frame->axis[0], y = frame->axis[1];
    return fabs(vec_dot(x, y)) <= 1e-12 * vec_length(x) * vec_length(y);
}

static bool keeps_circles(const affine *frame) {
    double x = vec_length(frame->axis[0]), y = vec_length(frame->axis[1]);
    return is_square(frame) && fabs(x - y) <= 1e-12 * x;
}

bool outline_of_rectangle(level *l, vec size, affine frame, level_body *body) {
    vec x = vec_scale(frame.axis[0], size.x / 2), y = vec_scale(frame.axis[1], size.y / 2);
    vec diagonal = vec_add(x, y);
    if (vec_reach(diagonal) == 0)
        return false;
    level_shape shape = {.form = FORM_BOX, .half = vec_abs(diagonal)};
    body->position = vec_add(frame.origin, diagonal);
    if (vec_reach(x) == 0 || vec_reach(y) == 0) {
        shape = (level_shape){.form = FORM_CAPSULE, .a = vec_scale(diagonal, -1), .b = diagonal};
    } else if (!is_square(&frame)) {
        shape = level_hull((vec[]){diagonal, vec_sub(x, y), vec_scale(diagonal, -1), vec_sub(y, x)}, 4);
    } else if (x.x != 0 && x.y != 0) {
        shape.half = vec_of(vec_length(x), vec_length(y), 0);
        body->angle = atan2(x.y, x.x);
    }
    body->shape = level_add_shape(l, shape);
    return true;
}

// An ellipse with these radii, swept from -reach to reach: a capsule, or with no reach the ellipse itself.
static level_shape round_shape(vec radii, vec reach, const affine *frame) {
    if (radii.x == radii.y && keeps_circles(frame)) {
        vec end = affine_direction(frame, reach);
        return (level_shape){.form = vec_reach(reach) == 0 ? FORM_CIRCLE : FORM_CAPSULE,
                             .a = vec_scale(end, -1),
                             .b = end,
                             .radius = radii.x * vec_length(frame->axis[0])};
    }
    double largest = hypot(radii.x * vec_length(frame->axis[0]), radii.y * vec_length(frame->axis[1]));
    double wanted = ceil(M_PI / 2 / sqrt(8 * curve_error / largest));
    uint32_t steps = (uint32_t)lesser(greater(wanted, 4), MOST_QUARTER_STEPS), count = 0;
    vec points[4 * (MOST_QUARTER_STEPS + 1)];
    for (uint32_t i = 0; i <= steps; i++) {
        double x = radii.x * sin(M_PI / 2 * (steps - i) / steps), y = radii.y * sin(M_PI / 2 * i / steps);
        x += reach.x;
        y += reach.y;
        for (int quarter = 0; quarter < 4; quarter++)
            points[count++] = affine_direction(frame, vec_of(quarter & 1 ? -x : x, quarter & 2 ? -y : y, 0));
    }
    return level_hull(points, count);
}

static level_shape chain_of(const vec *points, size_t count, bool closed) {
    level_shape shape = {.form = FORM_MESH, .vertex_count = count, .index_count = 2 * (count - !closed)};
    shape.vertices = heap_zeroed(2 * count, sizeof *shape.vertices);
    shape.indices = heap_zeroed(shape.index_count, sizeof *shape.indices);
    for (size_t i = 0; i < 2 * count; i++)
        shape.vertices[i] = (float)points[i / 2].axis[i % 2];
    for (size_t i = 0; i < shape.index_count; i++)
        shape.indices[i] = (uint32_t)((i + 1) / 2 % count);
    return shape;
}

static bool outline_of_points(element object, const char *key, bool closed, affine frame, level_body *body) {
    size_t count = element_count(object, key);
    if (count > LEVEL_MAX_CORNERS)
        return element_fail(object, "its %s has %zu points, and the limit is %d", key, count, LEVEL_MAX_CORNERS);
    vec *points = heap_zeroed(count, sizeof *points);
    bool extended = false;
    for (size_t i = 0; i < count; i++) {
        const json_t *point = element_item(object, key, i, "point").json;
        for (int k = 0; k < 2; k++) {
            const json_t *value = json_object_get(point, k ? "y" : "x");
            double *number = &points[i].axis[k];
            *number = json_number_value(value);
            if (!(json_is_number(value) || (json_is_string(value) && text_number(json_string_value(value), number))) ||
                fabs(*number) > LEVEL_MAX_COORDINATE)
                element_fail(object, "point %zu of its %s is not two numbers within %g", i + 1, key,
                             LEVEL_MAX_COORDINATE);
        }
        points[i] = affine_direction(&frame, points[i]);
        extended |= !vec_equal(points[i], points[0]);
    }
    level_shape shape = {0};
    if (!object.level->failed && closed && !polygon_to_hulls(points, count, &shape))
        element_fail(object, "its polygon crosses itself, so what is inside is unclear");
    bool made = extended && !object.level->failed;
    if (made) {
        body->position = frame.origin;
        body->shape = level_add_shape(object.level, shape.hull_count ? shape : chain_of(points, count, closed));
    } else {
        level_shape_free(&shape);
    }
    free(points);
    return made;
}

bool outline_of_object(element object, affine frame, level_body *body) {
    if (json_object_get(object.json, "polygon"))
        return outline_of_points(object, "polygon", true, frame, body);
    if (json_object_get(object.json, "polyline"))
        return outline_of_points(object, "polyline", false, frame, body);
    if (element_flag(object, "point") || json_object_get(object.json, "text"))
        return false;
    vec size = vec_of(element_number(object, "width", 0), element_number(object, "height", 0), 0);
    bool capsule = element_flag(object, "capsule");
    if (!(capsule || element_flag(object, "ellipse")) || size.x == 0 || size.y == 0)
        return outline_of_rectangle(object.level, size, frame, body);
    vec half = vec_abs(vec_scale(size, 0.5)), radii = half;
    if (capsule)
        radii.x = radii.y = lesser(half.x, half.y);
    body->position = affine_point(&frame, vec_scale(size, 0.5));
    body->shape = level_add_shape(object.level, round_shape(radii, vec_sub(half, radii), &frame));
    return true;
}
