// Tells other players from the level, for a mover that starts overlapped. Nothing marks a body as a player, so each
// question here is a guess from its shape, and leans to the side on which a wrong answer does less harm.
#include "engine/move/mover.h"

// Of so many bodies that all overlap the mover and are not tiles, two are next to certain to overlap each other.
#define HUDDLE_SAMPLE 8
// In the mover's half widths: tiles that were laid to overlap a little, so as to hide their seams, do so by less.
#define HUDDLE_DEPTH 0.25
// In the mover's heights: how near another character's soles are to its own, if both stand on one level.
#define SAME_LEVEL 0.25

bool has_size_of_mover(const mover *m, const convex *c) {
    bounds box = convex_quick_bounds(c, m->dim);
    vec own = vec_sub(m->extent.high, m->extent.low), size = vec_sub(box.high, box.low);
    for (int a = 0; a < m->dim; a++)
        if (2 * size.axis[a] < own.axis[a] || size.axis[a] > 2 * own.axis[a])
            return false;
    return true;
}

static bool is_like_mover(const mover *m, const convex *c) {
    bool is_floor = m->sunk > 0 && furthest_along(c, m->up, m->dim) <= floor_top(m) + m->tolerance;
    return c->kind == m->shape.kind && !is_floor && has_size_of_mover(m, c);
}

bool may_be_player(const mover *m, const piece *p) {
    return p->convex.kind != CONVEX_FACET && p->layers & m->layers && has_size_of_mover(m, &p->convex);
}

// Above the mover's own.
static double height_of_soles(const mover *m, const convex *c) {
    return -furthest_along(c, vec_negate(m->up), m->dim) - height_of(m, m->position) - m->sole;
}

bool is_twin(const mover *m, const piece *p) {
    return is_like_mover(m, &p->convex) && height_of_soles(m, &p->convex) <= short_lift(m);
}

bool is_in_twin(mover *m) {
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact c;
        if (is_solid(o) && is_twin(m, o->piece) && overlaps_obstacle(m, o, m->position, m->slop, &c))
            return true;
    }
    return false;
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
    if (!m->upright || height_of(m, push) <= short_lift(m))
        return false;
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        const piece *peer = o->piece;
        contact c;
        if (!is_solid(o) || !is_like_mover(m, &peer->convex) || !overlaps_obstacle(m, o, m->position, m->slop, &c))
            continue;
        if (fabs(height_of_soles(m, &peer->convex)) < SAME_LEVEL * height)
            return true;
    }
    return false;
}
