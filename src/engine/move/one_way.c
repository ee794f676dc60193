// Bodies that block from one side only.
#include "engine/move/mover.h"

// The least cosine between a contact's normal and a one-way direction at which it blocks: 3 degrees off edge-on. Within
// about 1 degree, a solid's edge gets the normal of its side, and a mesh's does not.
#define ONE_WAY_FACING 0.05

// How many times the piece's mesh is left, less how many times it is entered, on a line from a point to beyond it.
static int count_exits(mover *m, const piece *p, vec point, vec direction, double length) {
    move_scratch *s = m->scratch;
    if (!s->rays && !(s->rays = query_scratch_create()))
        m->status = QUERY_NO_MEMORY;
    query ray = {.path = {point, vec_step(point, direction, length)},
                 .options = &(query_options){.mode = MODE_ALL, .limit = UINT32_MAX, .graze = true},
                 .mask = p->layers};
    query_answers answers;
    if (m->status == QUERY_DONE)
        m->status = world_query(m->world, QUERY_RAY, &ray, 1, m->budget, s->rays, &answers);
    int exits = 0;
    for (uint32_t i = 0; m->status == QUERY_DONE && i < answers.count[0]; i++) {
        const hit *h = &answers.hits[answers.first[0] + i];
        if (h->body == p->body)
            exits += h->back ? 1 : -1;
    }
    return exits;
}

// Whether a facet's mesh encloses the space on one side of it: 1 for its front, -1 for its back. In a closed mesh of
// either winding, every line from there crosses out once more than in. In a stack of open sheets, lines disagree.
static bool encloses(mover *m, const piece *p, vec front, int side) {
    body_view view;
    if (!world_get(m->world, p->body, &view) || view.spec.shape->type != SHAPE_MESH)
        return false;
    frame f;
    frame_init(&f, &view.spec.pose, m->dim);
    bounds whole = shape_bounds(view.spec.shape, &f, m->dim);
    double length = 2 * vec_length(vec_sub(whole.high, whole.low));

    // Odd shares, so that the lines do not run through the edges and corners of a regular mesh.
    const vec *corner = p->convex.corner;
    vec point = vec_lerp(corner[0], corner[1], 0.4142);
    point = vec_lerp(point, m->dim == 3 ? corner[2] : point, 0.3183);
    vec away = vec_scale(front, side), along = vec_unit(vec_sub(point, corner[0]));
    point = vec_step(point, away, 2 * m->tolerance);
    return count_exits(m, p, point, away, length) == -side && count_exits(m, p, point, along, length) == -side;
}

bool is_underside(mover *m, const piece *p) {
    if (p->convex.kind != CONVEX_FACET)
        return false;
    vec front = vec_unit(facet_front(&p->convex, m->dim));
    // A facet that is edge-on counts too, if either side is enclosed: the top has the same rim.
    double facing = vec_dot(front, p->one_way);
    return (facing > -ONE_WAY_FACING && encloses(m, p, front, 1)) ||
           (facing < ONE_WAY_FACING && encloses(m, p, front, -1));
}

static bool is_one_way_top(mover *m, obstacle *o) {
    assert(o->one_way != ONE_WAY_NO);
    if (o->one_way == ONE_WAY_UNTESTED)
        o->one_way = is_underside(m, o->piece) ? ONE_WAY_UNDERSIDE : ONE_WAY_TOP;
    return o->one_way == ONE_WAY_TOP;
}

// Whether the mover, at this position, is on its way through a one-way piece that reaches the point.
static bool is_passing(mover *m, vec position, vec point) {
    candidates near;
    candidates_start(&near, m, &(segment){position, position}, m->tolerance);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact c;
        vec nearest;
        if (o->one_way && overlaps_obstacle(m, o, position, m->tolerance, &c) &&
            nearest_convex(point, &o->piece->convex, m->dim, &nearest) <= m->tolerance)
            return true;
    }
    return false;
}

bool one_way_blocks(mover *m, obstacle *o, vec position, const contact *c) {
    double facing = vec_dot(c->normal, o->piece->one_way);
    if (c->inside || facing < ONE_WAY_FACING || !is_one_way_top(m, o))
        return false;
    // A round mover half way through one tile of a platform meets the next one's corner from above.
    return facing > 1 - ROUNDING || !is_passing(m, position, c->point);
}

bool lift_onto_one_way(mover *m) {
    move_contact highest = {0};
    vec lift = vec_of(0, 0, 0);
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        vec side = o->piece->one_way;
        contact c;
        if (!o->one_way || heads_along(m->motion, side) || !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        double distance = way_out(m, o, m->position, side, o->piece->one_way_margin + m->tolerance, &c);
        if (distance > highest.contact.depth && distance < INFINITY &&
            one_way_blocks(m, o, vec_step(m->position, side, distance), &c)) {
            c.inside = true;
            c.depth = distance;
            highest = contact_with(o, &c);
            lift = vec_scale(side, distance);
        }
    }
    cast_result ceiling;
    if (!highest.body || cast(m, m->position, vec_add(m->position, lift), &ceiling))
        return false;
    report(m, &highest);
    advance(m, vec_add(m->position, lift));
    return true;
}
