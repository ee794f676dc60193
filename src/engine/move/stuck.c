// A mover that cannot be pushed free may still go wherever it gets no deeper.
#include "engine/move/mover.h"

// Of so many bodies that all overlap the mover and are not tiles, two are next to certain to overlap each other.
#define HUDDLE_SAMPLE 8
// In the mover's half widths: tiles that were laid to overlap a little, so as to hide their seams, do so by less.
#define HUDDLE_DEPTH 0.25
// In the mover's heights: another character on its level has its soles this near to the mover's, and is no shorter by
// more than this.
#define SAME_LEVEL 0.25
// In tolerances: how far ahead a stuck mover looks to see whether it is getting deeper.
#define LOOK_AHEAD 4

// Between half and twice.
static bool has_size_of_mover(const mover *m, const convex *c) {
    bounds box = convex_quick_bounds(c, m->dim);
    vec own = vec_sub(m->extent.high, m->extent.low), size = vec_sub(box.high, box.low);
    for (int a = 0; a < m->dim; a++)
        if (2 * size.axis[a] < own.axis[a] || size.axis[a] > 2 * own.axis[a])
            return false;
    return true;
}

static bool is_like_mover(const mover *m, const convex *c) {
    return c->kind == m->shape.kind && has_size_of_mover(m, c);
}

bool is_in_huddle(mover *m) {
    assert(m->shape.kind == CONVEX_BOX || m->shape.kind == CONVEX_HULL);
    const piece *peers[HUDDLE_SAMPLE];
    int count = 0;
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; count < HUDDLE_SAMPLE && (o = candidates_next(&near, m));) {
        contact c;
        const piece *next = o->piece;
        if (!is_solid(o) || !is_like_mover(m, &next->convex) || !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        convex at_origin = next->convex;
        at_origin.frame.position = vec_of(0, 0, 0);
        for (int i = 0; i < count; i++)
            if (peers[i]->body != next->body && charge_test(m, peers[i]) &&
                overlap_convex(&at_origin, next->convex.frame.position, &peers[i]->convex, HUDDLE_DEPTH * m->half_width,
                               m->dim, &c))
                return true;
        peers[count++] = next;
    }
    return false;
}

// A tile that a character is buried in looks much the same. It is told apart by its layers, or by being lower.
bool is_lift_onto_peer(mover *m, vec push) {
    double height = m->crown - m->sole;
    if (!m->upright || height_of(m, push) < height / 2)
        return false;
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        const convex *peer = &o->piece->convex;
        contact c;
        if (!is_solid(o) || !(o->piece->layers & m->layers) || !is_like_mover(m, peer) ||
            !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        double its_sole = -furthest_along(peer, vec_negate(m->up), m->dim);
        double its_height = furthest_along(peer, m->up, m->dim) - its_sole;
        if (fabs(its_sole - height_of(m, m->position) - m->sole) < SAME_LEVEL * height &&
            its_height > (1 - SAME_LEVEL) * height)
            return true;
    }
    return false;
}

// The pin whose face the piece is flush with, or NULL.
static const pin *pin_of(const mover *m, const obstacle *o) {
    const convex *c = &o->piece->convex;
    for (const pin *p = m->pins; c->radius == 0 && p < m->pins + m->pin_count; p++)
        if (o->piece->layers & p->layers &&
            fabs(furthest_along(c, p->no_deeper.normal, m->dim) - p->face) <= m->tolerance)
            return p;
    return NULL;
}

// Another player is no surface to follow: what is flush with its side may be the tile that both stand on, or the end of
// a wall. So of the bodies that could be players, only one above a character's head makes a pin.
static bool makes_pin(const mover *m, const piece *p, vec normal) {
    bool may_be_player = p->convex.kind != CONVEX_FACET && p->layers & m->layers && has_size_of_mover(m, &p->convex);
    return !may_be_player || (m->upright && height_of(m, normal) < -M_SQRT1_2);
}

// The shortest way out of a facet may be sideways, over an edge that is only a seam of its mesh. That edge is no face.
// If so, this turns the contact to the facet's own plane, on the side of the mover's centre.
static bool turn_to_face(const mover *m, const convex *target, contact *c) {
    if (target->kind != CONVEX_FACET)
        return false;
    const vec *corner = target->corner;
    vec other = m->dim == 3 ? vec_sub(corner[2], corner[0]) : vec_of(0, 0, 1);
    vec front = vec_unit(vec_cross(vec_sub(corner[1], corner[0]), other));
    if (fabs(vec_dot(front, c->normal)) >= LEAST_SUPPORT)
        return false;
    c->normal = vec_dot(front, vec_sub(centre_of(m), corner[0])) < 0 ? vec_negate(front) : front;
    return true;
}

// The deepest overlap comes first: a tile that the mover has barely entered is then flush with the one that it is
// under, and does not pin it sideways. Facets that are met edge-on come last, since they may be the sides of such
// tiles.
void find_pins(mover *m) {
    cover(m, &(segment){m->position, m->position});
    while (m->pin_count < MAX_PINS) {
        const obstacle *deepest = NULL;
        contact worst = {0}, c;
        bool worst_edge_on = true;
        candidates near;
        candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
        for (obstacle *o; (o = candidates_next(&near, m));) {
            const convex *target = &o->piece->convex;
            if (!is_solid(o) || target->radius > 0 || !overlaps_obstacle(m, o, m->position, m->slop, &c) ||
                pin_of(m, o))
                continue;
            bool edge_on = turn_to_face(m, target, &c);
            if ((edge_on == worst_edge_on ? c.depth > worst.depth : worst_edge_on) &&
                makes_pin(m, o->piece, c.normal)) {
                deepest = o;
                worst = c;
                worst_edge_on = edge_on;
            }
        }
        if (!deepest)
            return;
        m->pins[m->pin_count++] = (pin){{worst.normal, vec_dot(worst.normal, m->position)},
                                        furthest_along(&deepest->piece->convex, worst.normal, m->dim),
                                        deepest->piece->layers};
    }
}

bool blocks_stuck(mover *m, obstacle *o, const segment *path, double limit, contact *out) {
    if (!sweep_obstacle(m, o, path, limit, out))
        return false;
    vec backwards = vec_sub(path->from, path->to);
    // Pieces that are flush with a face that the mover is sunk in are one surface, which it may follow.
    const pin *p = pin_of(m, o);
    if (p && vec_dot(p->no_deeper.normal, path->from) >= p->no_deeper.offset - m->slop) {
        out->normal = p->no_deeper.normal;
        return heads_along(backwards, out->normal);
    }
    if (!out->inside)
        return true;
    if (!heads_along(backwards, out->normal))
        return false;
    // Depth is a concave function of time, so once it falls it keeps falling. At its peak, as between two movers on
    // one point, the normal is arbitrary and every way leads out.
    contact ahead;
    measure_obstacle(m, o, vec_step(path->from, vec_unit(backwards), -LOOK_AHEAD * m->tolerance), &ahead);
    return heads_along(backwards, ahead.normal);
}
