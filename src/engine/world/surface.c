#include "engine/geom/exact.h"
#include "engine/world/refine.h"

// A body that a row has hit, as it was then.
typedef struct {
    body_view view;
    frame frame;
} hit_body;

static bool find_body(const search *s, const query *row, const hit *h, hit_body *out) {
    bool found = row->rewound ? world_get_at(s->world, h->body, row_at(row, h->t).at, &out->view)
                              : world_get(s->world, h->body, &out->view);
    if (found)
        frame_init(&out->frame, &out->view.spec.pose, s->dim);
    return found;
}

// Has the exact sign of the point's height over the facet's front.
static double side_of(const vec *corners, vec point, int dim) {
    return dim == 2 ? signed_area(corners[1], corners[0], point, 2)
                    : signed_volume(corners[0], corners[1], corners[2], point);
}

// A ray that starts exactly on a facet counts as in front of it. So a point that is to be behind must be strictly so,
// in the frame in which the next ray will be tested.
void lift_point(const search *s, const query *row, hit *h) {
    hit_body b;
    if (!find_body(s, row, h, &b))
        return;
    const shape *form = b.view.spec.shape;
    double reach = greater(vec_reach(row->path.from), greater(vec_reach(h->point), vec_reach(b.frame.position)));
    if (form->type != SHAPE_MESH && form->type != SHAPE_HEIGHTFIELD) {
        reach = greater(reach, bounds_reach(shape_bounds(form, &b.frame, s->dim)));
        h->point = vec_step(h->point, h->normal, POINT_ROUNDING * reach);
        return;
    }
    vec corners[3], lifted;
    shape_facet(form, h->part, h->second, s->dim, corners);
    vec first = vec_sub(corners[1], corners[0]), second = vec_sub(corners[2], corners[0]);
    vec front = vec_unit(s->dim == 2 ? vec_right(first) : vec_cross(first, second));
    double facing = h->back ? -1 : vec_dot(frame_turn(&b.frame, front), h->normal);
    // From the front, the tolerance already lets a ray leave.
    if (facing > 1 - 1e-9)
        return;
    reach = greater(reach, b.frame.scale * greater(vec_reach(first), vec_reach(second)));
    double step = POINT_ROUNDING * reach;
    do {
        lifted = vec_step(h->point, h->normal, step);
        step *= 2;
    } while (facing < 1e-9 - 1 && step < s->tolerance / 2 && step > 0 &&
             side_of(corners, frame_to_local(&b.frame, lifted), s->dim) >= 0);
    h->point = lifted;
}

// Whether a ray runs along the facet `top` where it meets the facet `slope`, which falls away behind `top`.
static bool runs_along_top(const segment *path, double t, const vec *top, const vec *slope, double tolerance, int dim) {
    if (side_of(top, path->from, dim) != 0 || side_of(top, path->to, dim) != 0)
        return false;
    for (int i = 0; i < dim; i++)
        if (side_of(top, slope[i], dim) > 0)
            return false;
    convex facet;
    vec nearest;
    convex_facet(&facet, top, &(frame){.scale = 1}, dim);
    return nearest_convex(vec_lerp(path->from, path->to, t), &facet, dim, &nearest) <= tolerance;
}

// Looks at the other facets at the edge or corner of a back hit. If the ray meets one from the front, the hit becomes
// that one's. False if the ray only runs along one and off its edge, and so there is no hit.
static bool resolve_rim(search *s, const query *row, hit *h) {
    static const convex point = {.kind = CONVEX_SPHERE};
    query here = row_at(row, h->t);
    here.shape = &point;
    const piece *pieces;
    size_t count;
    hit_body b;
    if (!find_body(s, row, h, &b) || !nested_gather(s, &here, s->tolerance, &pieces, &count))
        return true;
    segment local = {frame_to_local(&b.frame, row->path.from), frame_to_local(&b.frame, row->path.to)};
    double tolerance = s->tolerance / b.frame.scale;
    vec own[3], other[3];
    shape_facet(b.view.spec.shape, h->part, h->second, s->dim, own);
    bool stands = true;
    for (const piece *p = pieces; p < pieces + count; p++) {
        if (p->body != h->body)
            continue;
        shape_facet(b.view.spec.shape, p->part, p->second, s->dim, other);
        ray_hit r;
        if (ray_facet(&local, other, tolerance, 1, s->dim, &r) && r.on_rim && !r.back && r.t == h->t) {
            h->normal = frame_turn(&b.frame, r.normal);
            h->part = p->part;
            h->second = p->second;
            h->material = p->material;
            h->back = false;
            return true;
        }
        stands = stands && !runs_along_top(&local, h->t, other, own, tolerance, s->dim);
    }
    return stands;
}

// Returns whether it dropped any.
static bool resolve_rims(search *s, const query *row, hit_list *hits) {
    size_t count = hits->count;
    hits->count = 0;
    for (hit *h = hits->hits; h < hits->hits + count; h++)
        if (!h->back || !h->on_rim || resolve_rim(s, row, h))
            hits->hits[hits->count++] = *h;
    return hits->count < count;
}

void drop_ridge_exits(search *s, const query *row, uint32_t wanted, hit_list *hits) {
    bool cut_short = hits->count >= wanted;
    if (resolve_rims(s, row, hits) && cut_short && search_again(s, row, UINT32_MAX, hits))
        resolve_rims(s, row, hits);
}
