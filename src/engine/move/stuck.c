// A mover that cannot be pushed free may still go wherever it gets no deeper.
#include "engine/move/mover.h"

// Bodies of at least half the mover's size that do not overlap each other cannot reach into its box in greater numbers
// than 4 along each axis. More than that are a crowd on one spot.
#define CROWD 64
// Of so many bodies that all overlap the mover and are not tiles, two are next to certain to overlap each other.
#define HUDDLE_SAMPLE 8
// In the mover's half widths: tiles that were laid to overlap a little, so as to hide their seams, do so by less.
#define HUDDLE_DEPTH 0.25
// In tolerances: how far ahead a stuck mover looks to see whether it is getting deeper.
#define LOOK_AHEAD 4

// Whether a body is like the mover, between half and twice its size, and reaches into its box where it began.
static bool is_peer(const mover *m, const body *b) {
    static const convex_kind kinds[] = {[SHAPE_BOX] = CONVEX_BOX,
                                        [SHAPE_SPHERE] = CONVEX_SPHERE,
                                        [SHAPE_CAPSULE] = CONVEX_CAPSULE,
                                        [SHAPE_HULL] = CONVEX_HULL};
    shape storage;
    const shape *s = body_shape(b, &storage);
    if (!shape_is_convex(s) || kinds[s->type] != m->shape.kind || b->layers & (m->request->touch | m->request->cross))
        return false;
    box32 extent = body_extent(b, m->dim);
    float4 own = float4_from(vec_sub(m->extent.high, m->extent.low).axis), size = extent.high - extent.low;
    float4 depth = float4_min(extent.high - float4_from(vec_sub(m->start_box.low, b->position).axis),
                              float4_from(vec_sub(m->start_box.high, b->position).axis) - extent.low);
    unsigned axes = (1u << m->dim) - 1;
    return (int4_bits((2 * size >= own) & (size <= 2 * own) & (depth > (float)m->tolerance)) & axes) == axes;
}

// Moves the bodies with the lowest ids to the front.
static void pick_lowest(const body **bodies, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const body *next = bodies[i];
        size_t at = i < CROWD_HITS ? i : CROWD_HITS - 1;
        if (at < i && bodies[at]->id < next->id)
            continue;
        bodies[i] = bodies[at];
        for (; at > 0 && bodies[at - 1]->id > next->id; at--)
            bodies[at] = bodies[at - 1];
        bodies[at] = next;
    }
}

void thin_out_crowd(mover *m, gathering *g) {
    if (m->crowd == CROWD_UNKNOWN && g->body_count <= CROWD)
        m->crowd = CROWD_NONE;
    if (m->crowd == CROWD_NONE)
        return;
    size_t others = 0;
    for (size_t i = 0; i < g->body_count; i++) {
        const body *b = g->bodies[i];
        if (!is_peer(m, b)) {
            g->bodies[i] = g->bodies[others];
            g->bodies[others++] = b;
        }
    }
    size_t peers = g->body_count - others;
    if (m->crowd == CROWD_IGNORED) {
        g->body_count = others;
    } else if (peers > CROWD) {
        m->crowd = CROWD_SAMPLED;
        pick_lowest(g->bodies + others, peers);
        g->body_count = others + CROWD_HITS;
        for (size_t i = 0; i < CROWD_HITS; i++)
            m->crowd_sample[i] = g->bodies[others + i]->id;
    } else {
        m->crowd = CROWD_NONE;
    }
}

// Both lists are in order of body.
bool leave_crowd(mover *m) {
    size_t next = 0, earlier_hits = m->hit_count;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        obstacle *o = &m->scratch->obstacles[i];
        while (next < CROWD_HITS - 1 && m->crowd_sample[next] < o->piece->body)
            next++;
        if (m->crowd_sample[next] != o->piece->body)
            continue;
        contact c;
        if (overlaps_obstacle(m, o, m->position, m->tolerance, &c)) {
            move_contact met = contact_with(o, &c);
            report(m, &met);
        }
        rule_out(m, o);
    }
    if (m->hit_count > earlier_hits) {
        m->crowd = CROWD_IGNORED;
        return true;
    }
    // Only their boxes reach the mover's. It stands beside the crowd, which is a wall like any other.
    m->crowd = CROWD_NONE;
    gather_obstacles(m);
    return false;
}

static bool is_like_mover(const mover *m, const convex *c) {
    if (c->kind != m->shape.kind)
        return false;
    bounds box = convex_quick_bounds(c, m->dim);
    vec own = vec_sub(m->extent.high, m->extent.low), size = vec_sub(box.high, box.low);
    for (int a = 0; a < m->dim; a++)
        if (2 * size.axis[a] < own.axis[a] || size.axis[a] > 2 * own.axis[a])
            return false;
    return true;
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
        if (!is_solid(o) || !is_like_mover(m, peer) || !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        double its_sole = -furthest_along(peer, vec_negate(m->up), m->dim);
        if (fabs(its_sole - height_of(m, m->position) - m->sole) < height / 4)
            return true;
    }
    return false;
}

// The pin whose face the piece is flush with, or NULL.
static const pin *pin_of(const mover *m, const obstacle *o) {
    const convex *c = &o->piece->convex;
    for (const pin *p = m->pins; c->radius == 0 && p < m->pins + m->pin_count; p++)
        if (fabs(furthest_along(c, p->no_deeper.normal, m->dim) - p->face) <= m->tolerance)
            return p;
    return NULL;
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
    vec centre = vec_add(m->position, vec_lerp(m->extent.low, m->extent.high, 0.5));
    c->normal = vec_dot(front, vec_sub(centre, corner[0])) < 0 ? vec_negate(front) : front;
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
            if (edge_on == worst_edge_on ? c.depth > worst.depth : worst_edge_on) {
                deepest = o;
                worst = c;
                worst_edge_on = edge_on;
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
