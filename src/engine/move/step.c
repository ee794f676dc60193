// Climbing a ledge: up, forward and down again. The step is taken only if it comes down on something that carries.
#include "engine/move/mover.h"

// In tolerances: a look this far into a wall is sure to be a hit, whatever the slop.
#define INTO_WALL 4
// A stride may slide along a wall on each side before it goes on.
#define MAX_TURNS 3
// A stride that comes down too high is halved. This many tries end at a sixteenth of the mover's width.
#define MAX_TRIES 4
// A sill is seldom made of more layers of pieces than this.
#define MAX_LAYERS 8
// A motion that leaves the ground at a smaller angle than this follows it. It allows for a normal kept in float32.
#define ALONG_GROUND 1e-3

typedef struct {
    vec outward;    // Level, and away from the ledge.
    double highest; // The greatest height of ground that the mover may come down on.
} ledge;

// Carries a raised mover along a level motion, sliding on what stands beside the stairs. Gives the share used.
static double stride_on(mover *m, vec *position, vec level) {
    surfaces walls;
    walls.count = 0;
    vec rest = level;
    double left = 1;
    for (int turn = 0; turn < MAX_TURNS; turn++) {
        vec to = vec_add(*position, rest);
        cast_result ahead;
        if (!cast(m, *position, to, &ahead)) {
            *position = to;
            return 1;
        }
        *position = ahead.position;
        left *= 1 - ahead.t;
        // Something further on may be the next stair, which is for the next step to find out.
        vec outward = vec_across(ahead.contacts[0].contact.normal, m->up);
        if (ahead.t * vec_length(rest) > m->tolerance || ahead.contacts[0].response != RESPONSE_SLIDE ||
            vec_reach(outward) < LEAST_SUPPORT)
            break;
        surfaces_add(&walls, vec_unit(outward), SURFACE_WALL);
        int holding;
        rest = deflect(vec_scale(level, left), &walls, &holding);
    }
    return 1 - left;
}

// Most upright faces are walls. The contact itself shows that, or else one look ahead from the top of the step.
static bool is_too_high(mover *m, const contact *c, vec outward) {
    double base = height_of(m, m->position), step = m->request->step;
    // A round or pointed foot can hang below the ground that it stands on, by about its half width.
    if (height_of(m, c->point) > base + m->sole + step + m->half_width + m->tolerance)
        return true;
    vec raised = vec_step(m->position, m->up, step);
    segment look = {raised, vec_step(raised, outward, -INTO_WALL * m->tolerance)};
    cover(m, &look);
    candidates near;
    candidates_start(&near, m, &look, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact above;
        // What is above the mover's head may be a lintel that a lower step passes under.
        if (blocks(m, o, &look, 1.0 / INTO_WALL, &above) && vec_dot(above.normal, outward) > SAME_FACE &&
            height_of(m, above.point) < base + m->crown - m->tolerance)
            return true;
    }
    return false;
}

// The least rise at which the mover overlaps nothing over a position. Infinite if that is more than `most`.
static double least_free_rise(mover *m, vec position, double most) {
    cover(m, &(segment){position, vec_step(position, m->up, most)});
    double rise = 0;
    for (int layer = 0; layer < MAX_LAYERS && rise <= most; layer++) {
        vec raised = vec_step(position, m->up, rise);
        double more = 0;
        candidates near;
        candidates_start(&near, m, &(segment){raised, raised}, m->slop);
        for (obstacle *o; more < INFINITY && (o = candidates_next(&near, m));) {
            contact c;
            if (is_solid(o) && overlaps_obstacle(m, o, raised, m->slop, &c))
                more = greater(more, way_out(m, o, raised, m->up, most - rise, &c));
        }
        if (more == 0)
            return rise;
        rise += more;
    }
    return INFINITY;
}

// Strides on from `rise` above the mover and looks down. Gives the share of the motion used: 0 if it is still blocked.
static double cross_at(mover *m, const ledge *l, double rise, vec level, footing *landing) {
    vec raised = vec_step(m->position, m->up, rise), over = raised;
    double used = stride_on(m, &over, level);
    if (vec_dot(vec_sub(over, raised), l->outward) > -m->tolerance)
        return 0;
    *landing = find_footing_below(m, over, rise, l->highest);
    return used;
}

// Crosses at the full rise, or under a lintel at no more than it takes.
static double cross_ledge(mover *m, const ledge *l, double rise, vec level, footing *landing) {
    double used = cross_at(m, l, rise, level, landing);
    if (used > 0)
        return used;
    // Straight in, since the motion itself may lead into the door's jamb.
    double least = least_free_rise(m, vec_step(m->position, l->outward, vec_dot(level, l->outward)), rise);
    if (least == INFINITY)
        least = least_free_rise(m, vec_step(m->position, l->outward, -INTO_WALL * m->tolerance), rise);
    return least < rise ? cross_at(m, l, least, level, landing) : 0;
}

double step_up(mover *m, const contact *c, const surface *blocker, vec level, double stride, footing *landing) {
    assert(blocker->kind != SURFACE_GROUND && m->request->step > 0);
    vec outward = vec_across(c->normal, m->up), start = m->position;
    if (vec_reach(outward) < LEAST_SUPPORT || vec_dot(outward, level) >= 0)
        return 0;
    outward = vec_unit(outward);
    // A face that leans back has been measured already, and is a wall only if it is no riser.
    if (blocker->kind == SURFACE_WALL && (height_of(m, c->normal) >= LEAST_SUPPORT || is_too_high(m, c, outward)))
        return 0;
    // A step in the course of a jump would add to its height.
    footing floor = find_footing(m, start, m->request->step);
    if (!floor.walkable || (heads_along(m->motion, m->up) &&
                            vec_dot(m->motion, floor.surface.normal) > ALONG_GROUND * vec_length(m->motion)))
        return 0;

    // A ledge is measured from the ground and not from the foot, so that neither a hop nor a round foot adds to it.
    ledge l = {outward, height_of(m, floor.met.contact.point) + m->request->step};
    l.highest = (blocker->kind == SURFACE_RISER ? greater(l.highest, blocker->top) : l.highest) + m->tolerance;
    double rise = l.highest - height_of(m, start) - m->sole;
    cast_result ceiling;
    if (rise > 0 && cast(m, start, vec_step(start, m->up, rise), &ceiling))
        rise *= ceiling.t;
    double share = lesser(1, stride / vec_length(level));
    for (int tries = 0; rise > 0 && tries < MAX_TRIES; tries++) {
        share *= cross_ledge(m, &l, rise, vec_scale(level, share), landing);
        // With nothing below, it has cleared a rail.
        if (share == 0 || !landing->found ||
            (landing->walkable && height_of(m, landing->met.contact.point) <= l.highest))
            return share;
        share /= 2;
    }
    return 0;
}
