// Telling ground from wall, and finding what a character stands on.
#include "engine/move/mover.h"

// In tolerances: a mover this far above the ground still stands on it. It is the most that counts as touching.
#define STANDING_GAP 2
// In tolerances: how far a look down goes past its reach. A contact is a hit only if the path would sink in by the
// slop, and on the steepest surface that carries, that takes 1 / LEAST_SUPPORT times as far.
#define OVERSHOOT 128
// In tolerances: positions this close differ only by rounding, and have the same ground.
#define SAME_PLACE (1.0 / 128)

surface classify(mover *m, vec position, const contact *c) {
    surface s = {SURFACE_WALL, c->normal, height_of(m, c->point)};
    if (!m->upright)
        return s;
    double rise = height_of(m, c->normal);
    if (rise >= m->least_rise) {
        s.kind = SURFACE_GROUND;
        return s;
    }
    // A riser that only `snap` spans carries a mover on its way down. It must not catch one that jumps at it.
    const move_request *r = m->request;
    double limit = heads_along(m->motion, vec_across(c->normal, m->up)) ? greater(r->step, r->snap) : r->step;
    // Between two stairs a round foot hangs below the lower one, hence twice the limit.
    double above_sole = s.top - height_of(m, position) - m->sole;
    if (limit > 0 && rise >= LEAST_SUPPORT && above_sole <= 2 * limit)
        find_riser(m, position, c, limit, &s);
    return s;
}

static bool is_all_above(const mover *m, const cast_result *met, double height) {
    for (int i = 0; i < met->count; i++)
        if (height_of(m, met->contacts[i].contact.point) <= height)
            return false;
    return true;
}

footing find_footing_below(mover *m, vec position, double reach, double highest) {
    assert(m->upright && reach >= 0);
    footing f = {.rest = vec_step(position, m->up, -reach)};
    reach += STANDING_GAP * m->tolerance;
    double length = reach + OVERSHOOT * m->tolerance;
    cast_result below;
    f.found = cast(m, position, vec_step(position, m->up, -length), &below) && below.t * length <= reach;
    if (f.found && highest < INFINITY && is_all_above(m, &below, highest))
        return f;
    // Of several contacts it stands on the flattest that carries.
    for (int i = 0; f.found && i < below.count; i++) {
        const move_contact *met = &below.contacts[i];
        if (f.walkable && height_of(m, met->contact.normal) <= height_of(m, f.met.contact.normal))
            continue;
        surface s = classify(m, below.position, &met->contact);
        if (i == 0 || s.kind != SURFACE_WALL)
            f = (footing){true, s.kind != SURFACE_WALL, below.position, *met, s};
    }
    m->footing = f;
    return f;
}

bool stands_at(mover *m, vec position, footing *out) {
    const footing *last = &m->footing;
    bool known = last->found && vec_reach(vec_sub(last->rest, position)) <= SAME_PLACE * m->tolerance;
    *out = known ? *last : find_footing(m, position, 0);
    return out->walkable;
}
