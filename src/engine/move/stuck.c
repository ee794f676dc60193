// A mover that cannot be pushed free may still go wherever it gets no deeper.
#include "engine/move/mover.h"

// In the mover's half widths: pieces of one surface, such as planks, may lie this far apart.
#define WIDEST_JOINT 0.5
// In a character's heights: an underside that is nearer to its soles belongs to something that stands beside it.
#define LOWEST_CEILING 0.2
// In tolerances: how far ahead a stuck mover looks to see whether it is getting deeper.
#define LOOK_AHEAD 4

// The pin whose face the piece is flush with, or NULL.
static const pin *pin_of(const mover *m, const obstacle *o) {
    const convex *c = &o->piece->convex;
    for (const pin *p = m->pins; c->radius == 0 && p < m->pins + m->pin_count; p++)
        if (o->piece->layers & p->layers &&
            fabs(furthest_along(c, p->no_deeper.normal, m->dim) - p->face) <= m->tolerance)
            return p;
    return NULL;
}

// A character follows any ceiling. But a face that it is half way through may be a seam that it is buried in, and
// what is flush with another player's side may be the tile that both stand on, or the end of a wall.
static bool makes_pin(const mover *m, const piece *p, vec normal) {
    double face = furthest_along(&p->convex, normal, m->dim);
    if (m->upright && height_of(m, normal) < -M_SQRT1_2) {
        double clear = furthest_along(&m->shape, normal, m->dim) + vec_dot(m->position, normal) - face;
        if (clear > LOWEST_CEILING * (m->crown - m->sole))
            return true;
    }
    return !may_be_player(m, p) && vec_dot(centre_of(m), normal) > face + m->tolerance;
}

// The shortest way out of a facet may be sideways, over an edge that is only a seam of its mesh. That edge is no face.
// If so, this turns the contact to the facet's own plane, on the side of the mover's centre.
static bool turn_to_face(const mover *m, const convex *target, contact *c) {
    if (target->kind != CONVEX_FACET)
        return false;
    vec front = vec_unit(facet_front(target, m->dim));
    if (fabs(vec_dot(front, c->normal)) >= LEAST_SUPPORT)
        return false;
    c->normal = vec_dot(front, vec_sub(centre_of(m), target->corner[0])) < 0 ? vec_negate(front) : front;
    return true;
}

// The floor comes first, and then the deepest overlap: a tile that the mover has barely entered is then flush with the
// one that it is under, and does not pin it sideways. Facets that are met edge-on come last, since they may be the
// sides of such tiles.
void find_pins(mover *m) {
    if (m->sunk > 0)
        m->pins[m->pin_count++] = (pin){{m->up, height_of(m, m->position)},
                                        floor_top(m),
                                        UINT32_MAX,
                                        .only_holds = floor_top(m) > height_of(m, centre_of(m)) + m->tolerance};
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
                                        deepest->piece->layers,
                                        .only_holds = false};
    }
}

// Whether a piece goes on from one of the pin's that the mover is sunk in at this position. The side of a floor tile
// may be flush with that of a press above it, but the two are not one surface.
static bool continues_pin(mover *m, const pin *p, const obstacle *next, vec position) {
    bounds box = convex_quick_bounds(&next->piece->convex, m->dim);
    candidates near;
    candidates_start(&near, m, &(segment){position, position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        if (o == next || !is_solid(o) || pin_of(m, o) != p)
            continue;
        bounds other = convex_quick_bounds(&o->piece->convex, m->dim);
        vec gap = vec_max(vec_sub(box.low, other.high), vec_sub(other.low, box.high));
        contact c;
        if (greater(greater(gap.x, gap.y), gap.z) <= WIDEST_JOINT * m->half_width &&
            overlaps_obstacle(m, o, position, m->slop, &c))
            return true;
    }
    return false;
}

bool blocks_stuck(mover *m, obstacle *o, const segment *path, double limit, contact *out) {
    if (!sweep_obstacle(m, o, path, limit, out))
        return false;
    vec backwards = vec_sub(path->from, path->to);
    // Pieces that are flush with a face that the mover is sunk in are one surface, which it may follow.
    const pin *p = pin_of(m, o);
    if (p && vec_dot(p->no_deeper.normal, path->from) >= p->no_deeper.offset - m->slop &&
        (out->inside || (!p->only_holds && continues_pin(m, p, o, vec_lerp(path->from, path->to, out->t))))) {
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
