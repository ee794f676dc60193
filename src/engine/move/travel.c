// Spends a motion in straight legs, responding to what ends each.
#include "engine/move/mover.h"

// The protocol's limit on slides and bounces.
#define MAX_RESPONSES 16
// A character climbs in strides of its half width, so that it skips no stair. A longer move is cut into this many,
#define STRIDES 64
// and ends after this many steps and strides, which bounds its time: stairs can cut each stride short several times.
#define MAX_STRIDES (8 * STRIDES)
// In tolerances: the slop once the mover slides. It may lie slightly sunk in the surface, and the next piece of that
// may stick out by a rounding error.
#define SLIDING_SLOP 0.9
// In tolerances: a surface that ends within this distance was only the edge of an uneven seam.
#define SEAM_LENGTH 32
// What a slide leaves of a motion is dropped if it is under this many tolerances and this share of the whole. It may be
// no more than rounding, which would make a resting mover creep.
#define LEAST_SLIDE (1.0 / 32)
#define LEAST_SLIDE_SHARE 1e-3

// The motion still to be made.
typedef struct {
    vec start, goal; // The start is after any push-out.
    size_t hits_at_start;
    vec whole;     // The whole motion, as of the last bounce.
    vec remaining; // What is left of it,
    vec deflected; // and what the touched surfaces make of that.
    surfaces touched;
    vec touched_at;
    double stride;
    double nudge; // See respond.
    int responses, strides;
    bool stopped, bounced;
} progress;

// Forgets the surfaces that the mover has left behind. A surface may go on as another piece, so this feels for each.
static void refresh_touched(mover *m, progress *p) {
    double gone = vec_reach(vec_sub(m->position, p->touched_at));
    if (gone > m->tolerance) {
        surfaces before = p->touched;
        p->touched.count = 0;
        for (int i = 0; i < before.count; i++) {
            cast_result b;
            if (cast(m, m->position, vec_step(m->position, before.normal[i], -2 * m->tolerance), &b) &&
                vec_dot(b.contacts[0].contact.normal, before.normal[i]) > SAME_FACE)
                surfaces_add(&p->touched, before.normal[i], before.kind[i]);
        }
        // As in bump.lua, what a surface took from the motion does not come back. A character's gravity does, and
        // so does what was taken by a surface that ended at once, which was only a seam.
        if (p->touched.count < before.count && !m->upright && gone > SEAM_LENGTH * m->tolerance)
            p->remaining = p->deflected;
    }
    p->touched_at = m->position;
}

// Sets the rest of the motion from the surfaces touched.
static void steer(const mover *m, progress *p) {
    if (m->upright) {
        p->deflected = deflect_upright(p->remaining, &p->touched, m->up);
    } else {
        // Momentum alone would carry a mover across the bottom of a valley and up the other side, to and fro for ever.
        // So where the remaining motion is wedged, it decides; and no slide goes against the whole motion.
        int holding;
        vec wedged = deflect(p->remaining, &p->touched, &holding);
        p->deflected = holding > 1 || p->touched.count == 1 ? wedged : deflect(p->deflected, &p->touched, &holding);
        if (vec_dot(p->deflected, p->whole) <= 0)
            p->deflected = vec_of(0, 0, 0);
    }
    if (vec_reach(p->deflected) < lesser(LEAST_SLIDE * m->tolerance, LEAST_SLIDE_SHARE * vec_reach(p->whole)))
        p->deflected = vec_of(0, 0, 0);
}

static void spend_share(progress *p, double share) {
    assert(share >= 0 && share <= 1);
    p->remaining = vec_scale(p->remaining, 1 - share);
    p->deflected = vec_scale(p->deflected, 1 - share);
}

// Reports the ground that a step or a drop has put the mover on, unless that is the last thing reported.
static void land(mover *m, progress *p, const footing *f) {
    if (!f->found)
        return;
    const move_hit *last = m->hit_count ? &m->scratch->hits[m->hit_count - 1] : NULL;
    if (!last || last->body != f->met.body || vec_dot(last->normal, m->up) < m->least_rise)
        report(m, &f->met);
    p->stopped |= f->met.response == RESPONSE_TOUCH;
}

// Goes on after a step or a stride.
static void resume(mover *m, progress *p, const footing *f) {
    refresh_touched(m, p);
    if (f->found && f->surface.kind == SURFACE_GROUND && f->met.response == RESPONSE_SLIDE)
        surfaces_add(&p->touched, f->met.contact.normal, SURFACE_GROUND);
    steer(m, p);
    p->stopped |= ++p->strides >= MAX_STRIDES;
}

static bool try_step(mover *m, progress *p, const contact *c, const surface *blocker) {
    footing landing;
    double share = step_up(m, c, blocker, vec_across(p->remaining, m->up), p->stride, &landing);
    if (share == 0)
        return false;
    advance(m, landing.rest);
    spend_share(p, share);
    land(m, p, &landing);
    resume(m, p, &landing);
    return true;
}

static void respond(mover *m, progress *p, const move_contact *met) {
    vec normal = met->contact.normal;
    double inward = -vec_dot(p->deflected, normal);
    if (met->response == RESPONSE_SLIDE) {
        surface s = classify(m, m->position, &met->contact);
        if (m->upright && m->request->step > 0 && s.kind != SURFACE_GROUND && try_step(m, p, &met->contact, &s))
            return;
        refresh_touched(m, p);
        surfaces_add(&p->touched, normal, s.kind);
        m->support = m->upright ? m->up : normal;
        m->slop = greater(m->slop, SLIDING_SLOP * m->tolerance);
        steer(m, p);
    } else if (met->response == RESPONSE_BOUNCE) {
        p->deflected = p->remaining = p->whole = vec_step(p->deflected, normal, 2 * greater(inward, 0));
        p->touched.count = 0;
        p->bounced = true;
    }
    // Over a long way, rounding in a normal lets a slide sink into the very surface that it follows.
    if (inward <= ROUNDING * vec_reach(p->deflected)) {
        p->nudge = greater(4 * p->nudge, m->tolerance);
        p->deflected = vec_step(p->deflected, normal, p->nudge);
    }
    report(m, met);
    p->stopped = met->response == RESPONSE_TOUCH || ++p->responses >= MAX_RESPONSES;
}

// Where a motion ends. On an axis along which nothing has hindered it, that is the goal to the last bit.
static vec aim(const mover *m, const progress *p, vec motion) {
    vec end = vec_add(m->position, motion);
    for (int a = 0; a < m->dim; a++) {
        double magnitude = fabs(end.axis[a]) + fabs(p->whole.axis[a]);
        if (motion.axis[a] != 0 && differ_by_rounding(m, end.axis[a], p->goal.axis[a], magnitude))
            end.axis[a] = p->goal.axis[a];
    }
    return end;
}

// Goes straight on, up to the next thing that changes the motion.
static void run_leg(mover *m, progress *p) {
    // Ground that lifts a character would throw it off the crest, so it climbs a stride at a time and comes down again.
    double lift = m->upright ? vec_dot(p->deflected, m->up) - greater(vec_dot(p->remaining, m->up), 0) : 0;
    bool climbing = lift > m->tolerance;
    double share = climbing ? lesser(1, p->stride / vec_length(vec_across(p->deflected, m->up))) : 1;
    vec end = aim(m, p, vec_scale(p->deflected, share));
    cast_result ahead;
    bool blocked = cast(m, m->position, end, &ahead);
    if (blocked) {
        end = ahead.position;
        share *= ahead.t;
    }
    advance(m, end);
    spend_share(p, share);

    if (climbing && share > 0) {
        footing below = find_footing(m, end, lift * share);
        bool drops = vec_reach(vec_sub(below.rest, end)) > m->tolerance;
        if (drops && !(blocked && ahead.contacts[0].response != RESPONSE_SLIDE)) {
            advance(m, below.rest);
            land(m, p, &below);
            blocked = false;
        }
        if (!blocked && share < 1)
            resume(m, p, &below);
    }
    if (blocked)
        respond(m, p, &ahead.contacts[0]);
}

static bool was_stopped_by_touch(const mover *m) {
    for (size_t i = 0; i < m->hit_count; i++)
        if (m->scratch->hits[i].response == RESPONSE_TOUCH)
            return true;
    return false;
}

// On rough ground a character can step onto a rock, slip off its side and slide back, move after move. One that stood
// firm, and has only lost ground by walking, stays where it was.
static void hold_ground(mover *m, const progress *p) {
    vec start = p->start, level = vec_across(p->whole, m->up);
    footing ground;
    if (vec_dot(vec_sub(m->position, start), level) >= 0 || !stands_at(m, start, &ground))
        return;
    m->position = start;
    while (m->hit_count > p->hits_at_start && !vec_equal(m->scratch->hits[m->hit_count - 1].where, start))
        m->hit_count--;
}

// Snaps a character down if it should be, and tells what it stands on.
static void finish_upright(mover *m, progress *p, move_result *out) {
    bool rising = heads_along(p->whole, m->up);
    bool walking = !rising && !p->bounced && !was_stopped_by_touch(m);
    if (walking)
        hold_ground(m, p);
    footing ground, before;
    if (!stands_at(m, m->position, &ground) && walking && m->request->snap > 0 && stands_at(m, p->start, &before)) {
        ground = find_footing(m, m->position, m->request->snap);
        if (ground.walkable) {
            advance(m, ground.rest);
            land(m, p, &ground);
        }
    }
    if (ground.walkable) {
        out->grounded = true;
        out->ground = ground.met.body;
        out->ground_normal = ground.surface.normal;
    }
}

void travel(mover *m, move_result *out) {
    const move_request *r = m->request;
    vec start = m->position;
    progress p = {.start = start,
                  .goal = r->relative ? vec_add(start, r->goal) : r->goal,
                  .hits_at_start = m->hit_count,
                  .touched_at = start};
    p.whole = r->relative ? r->goal : vec_sub(p.goal, start);
    p.deflected = p.remaining = without_creep(m, p.whole);
    p.stride = greater(m->half_width, vec_length(p.whole) / STRIDES);
    p.stopped = was_stopped_by_touch(m);
    while (!p.stopped && vec_reach(p.deflected) > 0 && m->status == QUERY_DONE)
        run_leg(m, &p);
    assert(p.responses <= MAX_RESPONSES);
    if (m->upright)
        finish_upright(m, &p, out);
    assert(!out->grounded || height_of(m, out->ground_normal) >= m->least_rise);
}
