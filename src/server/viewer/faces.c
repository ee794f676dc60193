#include "server/viewer/faces.h"

#include <stdlib.h>

#include "engine/geom/hull.h"
#include "server/viewer/packet.h"

// Every corner is tried against every plane.
enum { MOST_CORNERS = 1024 };

typedef struct {
    double angle;
    uint32_t index;
} face_corner;

static int compare_angles(const void *left, const void *right) {
    const face_corner *a = left, *b = right;
    return (a->angle > b->angle) - (a->angle < b->angle);
}

static void put_index(buffer *out, uint32_t index) {
    buffer_append(out, &index, sizeof index);
}

static void write_face(const hull *h, vec normal, buffer *out) {
    double offset = vec_dot(normal, hull_support(h, normal));
    face_corner corners[MOST_CORNERS];
    double slack = 1e-9 * greater(vec_reach(h->extent.low), vec_reach(h->extent.high));
    uint32_t count = 0;
    vec sum = {0};
    for (uint32_t i = 0; i < h->point_count; i++) {
        if (vec_dot(normal, hull_point(h, i)) < offset - slack)
            continue;
        corners[count++].index = i;
        sum = vec_add(sum, hull_point(h, i));
    }
    if (count < 3)
        return;
    vec centre = vec_scale(sum, 1.0 / count), along = vec_sub(hull_point(h, corners[0].index), centre);
    for (uint32_t i = 0; i < count; i++) {
        vec spoke = vec_sub(hull_point(h, corners[i].index), centre);
        corners[i].angle = atan2(vec_dot(spoke, vec_cross(normal, along)), vec_dot(spoke, along));
    }
    qsort(corners, count, sizeof *corners, compare_angles);
    put_index(out, count);
    for (uint32_t i = 0; i < count; i++)
        put_index(out, corners[i].index);
}

static void write_small_hull(const hull *h, int dim, buffer *out) {
    size_t block = block_open(out);
    for (size_t i = 0; i < h->point_count; i++)
        for (int axis = 0; axis < dim; axis++)
            buffer_append(out, &(float){(float)hull_point(h, i).axis[axis]}, sizeof(float));
    block_close(out, block);
    block = block_open(out);
    if (dim == 2)
        write_face(h, vec_of(0, 0, 1), out);
    for (size_t i = 0; dim == 3 && i < h->plane_count; i++)
        write_face(h, hull_normal(h, i), out);
    block_close(out, block);
}

void write_faces(const hull *h, int dim, buffer *out) {
    if (h->point_count <= MOST_CORNERS) {
        write_small_hull(h, dim, out);
        return;
    }
    vec sample[MOST_CORNERS];
    for (size_t i = 0; i < MOST_CORNERS; i++)
        sample[i] = hull_point(h, i * h->point_count / MOST_CORNERS);
    hull *smaller = hull_create(sample, MOST_CORNERS, dim);
    if (smaller)
        write_small_hull(smaller, dim, out);
    else
        out->failed = true;
    hull_destroy(smaller);
}
