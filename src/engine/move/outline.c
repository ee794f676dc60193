// The mover's own shape. One without thickness is given a little: else it could slip into the seam of two flush
// solids, and on a mesh nothing would tell which side it rests on.
#include "engine/base/memory.h"
#include "engine/geom/hull.h"
#include "engine/move/mover.h"

// The least half thickness, in tolerances. It is more than the mover may sink, so its middle stays on its own side.
#define THINNEST 1.5

// Finds, one after another, the directions in which the points reach furthest.
static bool is_flat(const hull_data *h, double thickness, int dim) {
    vec axes[3];
    for (int found = 0; found < dim; found++) {
        vec furthest = vec_of(0, 0, 0);
        for (size_t i = 0; i < h->count; i++) {
            vec offset = vec_sub(h->points[i], h->points[0]);
            for (int a = 0; a < found; a++)
                offset = vec_across(offset, axes[a]);
            if (vec_dot(offset, offset) > vec_dot(furthest, furthest))
                furthest = offset;
        }
        if (vec_length(furthest) < thickness)
            return true;
        axes[found] = vec_unit(furthest);
    }
    return false;
}

// The hull at its scale, with a small box around each point. NULL if memory ran out.
static hull *thicken(const hull_data *h, double scale, double half, int dim) {
    size_t corners = (size_t)1 << dim, count = h->count * corners;
    vec *points = memory_zeroed(count, sizeof *points);
    if (!points)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        points[i] = vec_scale(h->points[i / corners], scale);
        for (int a = 0; a < dim; a++)
            points[i].axis[a] += i >> a & 1 ? half : -half;
    }
    hull *thick = hull_create(points, count, dim);
    memory_free(points);
    return thick;
}

double furthest_along(const convex *c, vec direction, int dim) {
    if (c->kind == CONVEX_BOX || c->kind == CONVEX_HULL) {
        vec local = frame_unturn(&c->frame, direction);
        double reach = c->kind == CONVEX_BOX ? vec_dot(vec_abs(local), c->half)
                                             : vec_dot(hull_support(c->hull, local), local) * c->frame.scale;
        return vec_dot(c->frame.position, direction) + reach;
    }
    double furthest = -INFINITY;
    for (int i = 0; i < convex_corner_count(c, dim); i++)
        furthest = greater(furthest, vec_dot(c->corner[i], direction));
    return furthest + c->radius;
}

bool outline_mover(mover *m, const shape *s, pose where) {
    pose at_origin = where;
    at_origin.position = vec_of(0, 0, 0);
    frame f;
    frame_init(&f, &at_origin, m->dim);
    convex *c = &m->shape;
    shape_place(s, &f, c);

    double thinnest = THINNEST * m->tolerance;
    if (c->kind == CONVEX_BOX) {
        for (int a = 0; a < m->dim; a++)
            c->half.axis[a] = greater(c->half.axis[a], thinnest);
    } else if (c->kind != CONVEX_HULL) {
        c->radius = greater(c->radius, thinnest);
    } else if (is_flat(&s->hull, 2 * thinnest / f.scale, m->dim)) {
        m->thickened = thicken(&s->hull, f.scale, thinnest, m->dim);
        if (!m->thickened)
            return false;
        c->hull = m->thickened;
        c->frame.scale = 1;
    }
    m->extent = convex_bounds(c, m->dim);
    vec size = vec_sub(m->extent.high, m->extent.low);
    m->half_width = lesser(lesser(size.x, size.y), m->dim == 3 ? size.z : size.x) / 2;
    if (m->upright) {
        m->sole = -furthest_along(c, vec_negate(m->up), m->dim);
        m->crown = furthest_along(c, m->up, m->dim);
    }
    return true;
}

void outline_release(mover *m) {
    if (m->thickened)
        hull_destroy(m->thickened);
    m->thickened = NULL;
}
