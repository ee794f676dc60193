// A mover that cannot be pushed free may still go wherever it gets no deeper.
#include "engine/move/mover.h"

// Bodies of at least half the mover's size that do not overlap each other cannot reach into its box in greater numbers
// than 4 along each axis. More than that are a crowd on one spot.
#define CROWD 64
// So many of a crowd are listed as hits. All of them would make a reply grow with the square of the crowd.
#define CROWD_HITS 16
// In tolerances: how far ahead a stuck mover looks to see whether it is getting deeper.
#define LOOK_AHEAD 4

// Whether an obstacle is a body like the mover, between half and twice its size, that reaches into its box.
static bool is_peer_at(const mover *m, const obstacle *o, vec position) {
    if (o->piece->convex.kind != m->shape.kind || !is_solid(o) || o->response == RESPONSE_TOUCH)
        return false;
    bool peer = true;
    for (int a = 0; a < m->dim; a++) {
        double own = m->extent.high.axis[a] - m->extent.low.axis[a], low = o->box.low.axis[a],
               high = o->box.high.axis[a];
        double size = high - low - own, depth = lesser(position.axis[a] - low, high - position.axis[a]);
        peer &= (2 * size >= own) & (size <= 2 * own) & (depth > m->tolerance);
    }
    return peer;
}

void leave_out_crowd(mover *m) {
    obstacle *obstacles = m->scratch->obstacles;
    size_t kept = 0;
    for (size_t i = 0; i < m->obstacle_count; i++)
        if (!is_peer_at(m, &obstacles[i], m->crowd_position))
            obstacles[kept++] = obstacles[i];
    m->obstacle_count = kept;
}

bool find_crowd(mover *m) {
    obstacle *obstacles = m->scratch->obstacles;
    size_t peers = 0, reported = 0;
    for (size_t i = 0; m->obstacle_count > CROWD && i < m->obstacle_count && peers <= CROWD; i++)
        peers += is_peer_at(m, &obstacles[i], m->position);
    for (size_t i = 0; peers > CROWD && i < m->obstacle_count && reported < CROWD_HITS; i++) {
        contact c;
        if (is_peer_at(m, &obstacles[i], m->position) &&
            overlaps_obstacle(m, &obstacles[i], m->position, m->tolerance, &c)) {
            move_contact met = contact_with(&obstacles[i], &c);
            report(m, &met);
            reported++;
        }
    }
    if (reported == 0)
        return false;
    m->in_crowd = true;
    m->crowd_position = m->position;
    leave_out_crowd(m);
    return true;
}

// The pin whose face the piece is flush with, or NULL.
static const pin *pin_of(const mover *m, const obstacle *o) {
    const convex *c = &o->piece->convex;
    for (const pin *p = m->pins; c->radius == 0 && p < m->pins + m->pin_count; p++)
        if (fabs(furthest_along(c, p->no_deeper.normal, m->dim) - p->face) <= m->tolerance)
            return p;
    return NULL;
}

// The deepest overlap comes first: a tile that the mover has barely entered is then flush with the one that it is
// under, and does not pin it sideways.
void find_pins(mover *m) {
    cover(m, &(segment){m->position, m->position});
    while (m->pin_count < MAX_PINS) {
        const obstacle *deepest = NULL;
        contact worst = {0}, c;
        for (size_t i = 0; i < m->obstacle_count; i++) {
            obstacle *o = &m->scratch->obstacles[i];
            if (is_solid(o) && o->piece->convex.radius == 0 && overlaps_obstacle(m, o, m->position, m->slop, &c) &&
                c.depth > worst.depth && !pin_of(m, o)) {
                deepest = o;
                worst = c;
            }
        }
        if (!deepest)
            return;
        m->pins[m->pin_count++] = (pin){{worst.normal, vec_dot(worst.normal, m->position)},
                                        furthest_along(&deepest->piece->convex, worst.normal, m->dim)};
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
