// What a character adds to a mover: telling ground from wall, finding what it stands on, and climbing ledges.
#include "engine/move/mover.h"

// In tolerances: how far above the ground still stands on it, and how far past its reach a look down must go for a
// steep contact to count as a hit.
#define STANDING_GAP 2
#define OVERSHOOT 128

// A contact that faces up by less than this carries nothing.
#define LEAST_SUPPORT 0.01

// How far a character may be shifted to get past a riser that leans, as a share of its girth.
#define LEAN 0.25

static double height_of(const mover *m, vec point) {
    return vec_dot(point, m->up);
}

// A rounded foot meets the rim of a ledge with a steep normal, as it meets a steep slope. To tell them apart, a small
// ball is let down just behind the contact: on a slope it lands on something steep, above the contact.
static bool is_ledge(mover *m, vec position, const contact *c, vec *top) {
    double behind = mover_feeler(m), radius = behind / 4;
    vec outward = vec_across(c->normal, m->up);
    double steepness = vec_length(outward) / height_of(m, c->normal);
    vec end = vec_step(vec_step(c->point, vec_unit(outward), -behind), m->up, radius);
    double height = lesser(2 * behind * (steepness + 1), mover_girth(m));
    segment drop = {vec_step(end, m->up, height), end};
    cover(m, &(segment){vec_step(position, m->up, height), position});
    convex ball;
    convex_sphere(&ball, radius, &(frame){.scale = 1});

    contact first = {.t = 1, .normal = m->up};
    for (size_t i = 0; i < m->obstacle_count; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        contact landing;
        if (o->response != RESPONSE_CROSS && spend(m, o) &&
            sweep_convex(&ball, &drop, &o->piece->convex, radius / 8, first.t, m->dim, &landing) &&
            landing.t < first.t && !(landing.inside && o->one_way))
            first = landing;
    }
    *top = first.normal;
    return !first.inside && height_of(m, first.normal) >= m->least_rise;
}

surface_kind classify(mover *m, vec position, const contact *c, vec *top) {
    *top = c->normal;
    if (!m->upright)
        return SURFACE_WALL;
    double rise = height_of(m, c->normal);
    if (rise >= m->least_rise)
        return SURFACE_GROUND;
    // Between two stairs the foot hangs below the lower one, hence twice the height.
    double above_sole = height_of(m, vec_sub(c->point, position)) - m->sole;
    double highest = 2 * greater(m->request->step, m->request->snap);
    if (rise < LEAST_SUPPORT || above_sole <= 4 * m->tolerance || above_sole > highest)
        return SURFACE_WALL;
    return is_ledge(m, position, c, top) ? SURFACE_EDGE : SURFACE_WALL;
}

footing find_footing(mover *m, vec position, double reach) {
    footing f = {.rest = vec_step(position, m->up, -reach)};
    reach += STANDING_GAP * m->tolerance;
    double length = reach + OVERSHOOT * m->tolerance;
    blockage below;
    f.found = cast(m, position, vec_step(position, m->up, -length), &below) && below.t * length <= reach;
    for (int i = 0; f.found && i < below.count; i++) {
        const meeting *met = &below.meetings[i];
        vec top;
        surface_kind kind = classify(m, below.position, &met->contact, &top);
        bool flatter = height_of(m, met->contact.normal) > height_of(m, f.meeting.contact.normal);
        if (i == 0 || (kind != SURFACE_WALL && (flatter || !f.walkable)))
            f = (footing){true, kind != SURFACE_WALL, below.position, top, *met, kind};
    }
    m->footing = f;
    return f;
}

bool stands_at(mover *m, vec position, footing *out) {
    const footing *last = &m->footing;
    bool known = last->found && vec_reach(vec_sub(last->rest, position)) <= m->tolerance / 128;
    *out = known ? *last : find_footing(m, position, 0);
    return out->walkable;
}

footing find_snap(mover *m) {
    footing f = find_footing(m, m->position, m->request->snap);
    if (!f.found || f.walkable)
        return f;
    // The foot has caught on something steep, such as a riser that leans. Try just clear of it.
    vec outward = vec_unit(vec_across(f.meeting.contact.normal, m->up));
    vec beside = vec_step(f.rest, outward, mover_girth(m) * LEAN);
    double left = m->request->snap - height_of(m, vec_sub(m->position, f.rest));
    blockage wall;
    return cast(m, f.rest, beside, &wall) ? f : find_footing(m, beside, greater(left, 0));
}

// Carries a raised mover along a level motion, sliding on what stands beside the stairs. Gives the share used.
static double stride_on(mover *m, vec *position, vec level) {
    surfaces walls = {.count = 0};
    vec rest = level;
    double left = 1;
    for (int turn = 0; turn < 3; turn++) {
        vec to = vec_add(*position, rest);
        blockage ahead;
        if (!cast(m, *position, to, &ahead)) {
            *position = to;
            return 1;
        }
        *position = ahead.position;
        left *= 1 - ahead.t;
        // Something further on may be the next stair, which is for the next step to find out.
        vec outward = vec_across(ahead.meetings[0].contact.normal, m->up);
        if (ahead.t * vec_length(rest) > m->tolerance || ahead.meetings[0].response != RESPONSE_SLIDE ||
            vec_reach(outward) < LEAST_SUPPORT)
            break;
        surfaces_add(&walls, vec_unit(outward), SURFACE_WALL);
        int holding;
        rest = deflect(vec_scale(level, left), &walls, &holding);
    }
    return 1 - left;
}

// Most walls are too high, and one look ahead from the top of the step shows it.
static bool is_too_high(mover *m, vec outward) {
    vec raised = vec_step(m->position, m->up, m->request->step);
    double ahead = 4 * m->tolerance;
    blockage wall;
    return cast(m, raised, vec_step(raised, outward, -ahead), &wall) && wall.t * ahead <= m->tolerance &&
           vec_dot(wall.meetings[0].contact.normal, outward) > 1 - 1e-6;
}

typedef struct {
    vec raised, outward;
    double rise, highest; // How far the mover was raised, and the highest ledge that it may land on.
} climb;

// Strides on from the raised position and looks down. Gives the share of the motion used: 0 if the wall still blocks.
static double come_down(mover *m, const climb *c, vec level, footing *landing) {
    vec over = c->raised;
    double used = stride_on(m, &over, level);
    if (vec_dot(vec_sub(over, c->raised), c->outward) > -m->tolerance)
        return 0;
    *landing = find_footing(m, over, c->rise);
    return used;
}

// With nothing below, it has cleared a rail.
static bool is_good_landing(const mover *m, const climb *c, const footing *landing) {
    return !landing->found || (landing->walkable && height_of(m, landing->meeting.contact.point) <= c->highest);
}

double step_up(mover *m, vec wall_normal, vec level, double stride, footing *landing) {
    vec outward = vec_across(wall_normal, m->up), start = m->position;
    if (vec_reach(outward) < LEAST_SUPPORT || vec_dot(outward, level) >= 0)
        return 0;
    outward = vec_unit(outward);
    if (is_too_high(m, outward))
        return 0;
    footing floor = find_footing(m, start, m->request->step);
    if (!floor.walkable)
        return 0;

    // A ledge is measured from the ground and not from the foot, so that neither a hop nor a round foot adds to it.
    double highest = height_of(m, floor.meeting.contact.point) + m->request->step + m->tolerance;
    double rise = highest - height_of(m, start) - m->sole;
    if (rise <= 0)
        return 0;
    vec raised = vec_step(start, m->up, rise);
    blockage ceiling;
    if (cast(m, start, raised, &ceiling)) {
        raised = ceiling.position;
        rise *= ceiling.t;
    }
    climb c = {raised, outward, rise, highest};
    double length = vec_length(level), share = lesser(1, stride / length);
    for (int attempt = 0; attempt < 4; attempt++) {
        double used = share * come_down(m, &c, vec_scale(level, share), landing);
        if (used == 0)
            return 0;
        if (is_good_landing(m, &c, landing))
            return used;
        bool too_far = height_of(m, landing->meeting.contact.point) > highest;
        // Too short a stride comes down on a riser that leans, and would for ever: go a little further than asked.
        double least = mover_girth(m) * LEAN;
        if (attempt == 0 && !landing->walkable && length < least &&
            come_down(m, &c, vec_scale(level, least / length), landing) > 0 && is_good_landing(m, &c, landing))
            return 1;
        // Too long a one comes down on the stair after this.
        if (!too_far && used * length <= least)
            return 0;
        share = used / 2;
    }
    return 0;
}
