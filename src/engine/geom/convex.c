#include "engine/geom/convex.h"

#include "engine/geom/hull.h"

enum { MOST_QUICK_CORNERS = 256 };

static bounds box_bounds(const convex *box) {
    vec reach = box->half;
    if (box->frame.turned) {
        const vec *axis = box->frame.axes.axis;
        basis spread = {{vec_abs(axis[0]), vec_abs(axis[1]), vec_abs(axis[2])}};
        reach = basis_apply(&spread, box->half);
    }
    return (bounds){vec_sub(box->frame.position, reach), vec_add(box->frame.position, reach)};
}

static bounds hull_bounds(const hull *h, const frame *f) {
    if (!f->turned)
        return frame_bounds(f, h->extent);
    vec first = frame_to_world(f, hull_point(h, 0));
    bounds all = {first, first};
    for (size_t i = 1; i < h->point_count; i++) {
        vec point = frame_to_world(f, hull_point(h, i));
        all = bounds_union(all, (bounds){point, point});
    }
    return all;
}

bounds convex_bounds(const convex *c, int dim) {
    if (c->kind == CONVEX_BOX)
        return box_bounds(c);
    if (c->kind == CONVEX_HULL)
        return hull_bounds(c->hull, &c->frame);
    vec low = c->corner[0], high = low, margin = vec_of(c->radius, c->radius, dim == 3 ? c->radius : 0);
    for (int i = 1; i < convex_corner_count(c, dim); i++) {
        low = vec_min(low, c->corner[i]);
        high = vec_max(high, c->corner[i]);
    }
    return (bounds){vec_sub(low, margin), vec_add(high, margin)};
}

bounds convex_quick_bounds(const convex *c, int dim) {
    return convex_weight(c) > MOST_QUICK_CORNERS ? frame_bounds(&c->frame, c->hull->extent) : convex_bounds(c, dim);
}

size_t hull_corner_count(const hull *h) {
    return h->point_count;
}
