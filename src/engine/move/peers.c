// Tells other players from the level, for a mover that starts overlapped. Nothing marks a body as a player, so each
// question here is a guess from its shape, and leans to the side on which a wrong answer does less harm.
#include "engine/move/mover.h"

// Of so many bodies that all overlap the mover and are not tiles, two are next to certain to overlap each other.
#define HUDDLE_SAMPLE 8
// In the mover's half widths: tiles that were laid to overlap a little, so as to hide their seams, do so by less.
#define HUDDLE_DEPTH 0.25
// In the mover's heights: how near another character's soles are to its own, if both stand on one level.
#define SAME_LEVEL 0.25
// Two measures of one model differ by less than this share, whatever its pose.
#define SAME_MEASURE 0.1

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

bool may_be_player(const mover *m, const piece *p) {
    return p->convex.kind != CONVEX_FACET && p->layers & m->layers && has_size_of_mover(m, &p->convex);
}

// Of a ball inside a box or hull, so that turning it changes nothing.
static double inner_radius(const convex *c, int dim) {
    if (c->kind == CONVEX_HULL)
        return hull_inner_ball(c->hull, &(vec){0}) * c->frame.scale;
    return lesser(lesser(c->half.x, c->half.y), dim == 3 ? c->half.z : INFINITY);
}

static bool is_same_measure(double own, double other) {
    return fabs(own - other) < SAME_MEASURE * own;
}

// Above the mover's own.
static double height_of_soles(const mover *m, const convex *c) {
    return -furthest_along(c, vec_negate(m->up), m->dim) - height_of(m, m->position) - m->sole;
}

// One of another team has other layers, and one that crouches is lower. No tile is round, so any width will do then.
bool is_twin(const mover *m, const piece *p) {
    const convex *c = &p->convex;
    double height = m->crown - m->sole;
    if (!is_like_mover(m, c) || height_of_soles(m, c) > SHORT_LIFT * height)
        return false;
    if (c->radius > 0)
        return true;
    double its_height = furthest_along(c, m->up, m->dim) + furthest_along(c, vec_negate(m->up), m->dim);
    return is_same_measure(inner_radius(&m->shape, m->dim), inner_radius(c, m->dim)) &&
           (p->layers == m->layers || is_same_measure(height, its_height));
}

bool is_in_floor_and_twin(mover *m) {
    double highest_floor = height_of(m, m->position) + m->sole + SHORT_LIFT * (m->crown - m->sole);
    bool in_floor = false, in_twin = false;
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; !(in_floor && in_twin) && (o = candidates_next(&near, m));) {
        contact c;
        bool twin = is_twin(m, o->piece);
        if ((twin ? in_twin : in_floor) || !is_solid(o) || !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        in_twin |= twin;
        // The shortest way out of a tile may be sideways, so its height counts too.
        in_floor |= !twin && (height_of(m, c.normal) >= m->least_rise ||
                              furthest_along(&o->piece->convex, m->up, m->dim) <= highest_floor);
    }
    return in_floor && in_twin;
}

bool is_in_huddle(mover *m) {
    assert(m->shape.kind == CONVEX_BOX || m->shape.kind == CONVEX_HULL);
    const piece *peers[HUDDLE_SAMPLE];
    int count = 0;
    cover(m, &(segment){m->position, m->position});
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
    if (!m->upright || height_of(m, push) <= SHORT_LIFT * height)
        return false;
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        const piece *peer = o->piece;
        contact c;
        if (!is_solid(o) || !is_like_mover(m, &peer->convex) || !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        // A body of another build and other layers is a tile that it is buried in, unless both rest on one floor.
        double allowance = peer->layers & m->layers || is_twin(m, peer) ? SAME_LEVEL * height : 2 * m->tolerance;
        if (fabs(height_of_soles(m, &peer->convex)) < allowance)
            return true;
    }
    return false;
}
