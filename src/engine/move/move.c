#include "engine/move/move.h"

#include <float.h>

#include "engine/base/memory.h"
#include "engine/move/mover.h"

#define MAX_RESPONSES 16
// A character climbs in strides of its own girth, or in this many if the move is longer.
#define STRIDES 64
#define MAX_STRIDES (8 * STRIDES)
#define SLOPE_ALLOWANCE 0.001
#define SLIDING_SLOP 0.9 // In tolerances.
#define LIP 32           // Likewise.
#define KEPT_ELEMENTS 4096

// The motion still to be made.
typedef struct {
    vec start, goal; // The start is after any push-out.
    size_t hits_at_start;
    vec wish;   // The whole motion, as of the last bounce.
    vec intent; // What is left of it, before the touched surfaces have their say.
    vec rest;   // And after.
    surfaces touched;
    vec touched_at;
    double stride;
    double nudge; // See respond.
    int responses, strides;
    bool stopped, bounced;
} journey;

move_scratch *move_scratch_create(void) {
    move_scratch *scratch = memory_zeroed(1, sizeof *scratch);
    if (scratch && !(scratch->query = query_scratch_create())) {
        memory_free(scratch);
        return NULL;
    }
    return scratch;
}

void move_scratch_destroy(move_scratch *scratch) {
    if (!scratch)
        return;
    query_scratch_destroy(scratch->query);
    memory_free(scratch->obstacles);
    memory_free(scratch->meetings);
    memory_free(scratch->hits);
    memory_free(scratch);
}

void move_scratch_trim(move_scratch *scratch) {
    query_scratch_trim(scratch->query);
    memory_trim(&scratch->obstacles, &scratch->obstacle_capacity, KEPT_ELEMENTS);
    memory_trim(&scratch->meetings, &scratch->meeting_capacity, KEPT_ELEMENTS);
    memory_trim(&scratch->hits, &scratch->hit_capacity, KEPT_ELEMENTS);
}

// Forgets the surfaces that the mover has left behind. A surface may go on as another piece, so this feels for each.
static void refresh_touched(mover *m, journey *j) {
    double gone = vec_reach(vec_sub(m->position, j->touched_at));
    if (gone > m->tolerance) {
        surfaces before = j->touched;
        j->touched.count = 0;
        for (int i = 0; i < before.count; i++) {
            blockage b;
            if (cast(m, m->position, vec_step(m->position, before.normal[i], -2 * m->tolerance), &b) &&
                vec_dot(b.meetings[0].contact.normal, before.normal[i]) > 0.9999)
                surfaces_add(&j->touched, before.normal[i], before.kind[i]);
        }
        // As in bump.lua, what a surface took from the motion does not come back. A character's gravity does, and
        // so does what was taken by a surface that ended at once, which was only the lip of a seam.
        if (j->touched.count < before.count && !m->upright && gone > LIP * m->tolerance)
            j->intent = j->rest;
    }
    j->touched_at = m->position;
}

// Sets the rest of the motion from the surfaces touched.
static void steer(const mover *m, journey *j) {
    if (m->upright) {
        j->rest = deflect_upright(j->intent, &j->touched, m->up);
    } else {
        // Momentum alone would carry a mover across the bottom of a valley and up the other side, to and fro for ever.
        // So where the intent is wedged, it decides; and no slide goes against the wish.
        int holding;
        vec wedged = deflect(j->intent, &j->touched, &holding);
        j->rest = holding > 1 || j->touched.count == 1 ? wedged : deflect(j->rest, &j->touched, &holding);
        if (vec_dot(j->rest, j->wish) <= 0)
            j->rest = vec_of(0, 0, 0);
    }
    if (vec_reach(j->rest) < lesser(m->tolerance / 32, 1e-3 * vec_reach(j->wish)))
        j->rest = vec_of(0, 0, 0);
}

static void spend_share(journey *j, double share) {
    j->intent = vec_scale(j->intent, 1 - share);
    j->rest = vec_scale(j->rest, 1 - share);
}

// Reports the ground that a step or a drop has put the mover on, unless that is the last thing reported.
static void land(mover *m, journey *j, const footing *f) {
    if (!f->found)
        return;
    const move_hit *last = m->hit_count ? &m->scratch->hits[m->hit_count - 1] : NULL;
    if (!last || last->body != f->meeting.body || vec_dot(last->normal, m->up) < m->least_rise)
        report(m, &f->meeting);
    j->stopped |= f->meeting.response == RESPONSE_TOUCH;
}

// Takes up the journey again after a step or a stride.
static void resume(mover *m, journey *j, const footing *f) {
    refresh_touched(m, j);
    if (f->found && f->kind == SURFACE_GROUND && f->meeting.response == RESPONSE_SLIDE)
        surfaces_add(&j->touched, f->meeting.contact.normal, SURFACE_GROUND);
    steer(m, j);
    j->stopped |= ++j->strides >= MAX_STRIDES;
}

static bool try_step(mover *m, journey *j, vec normal) {
    footing landing;
    double share = step_up(m, normal, vec_across(j->intent, m->up), j->stride, &landing);
    if (share == 0)
        return false;
    advance(m, landing.rest);
    spend_share(j, share);
    land(m, j, &landing);
    resume(m, j, &landing);
    return true;
}

static void respond(mover *m, journey *j, const meeting *met) {
    vec normal = met->contact.normal, top;
    double entry = -vec_dot(j->rest, normal);
    if (met->response == RESPONSE_SLIDE) {
        surface_kind kind = classify(m, m->position, &met->contact, &top);
        if (m->upright && m->request->step > 0 && kind != SURFACE_GROUND && try_step(m, j, normal))
            return;
        refresh_touched(m, j);
        surfaces_add(&j->touched, normal, kind);
        m->support = m->upright ? m->up : normal;
        // The mover may lie a little sunk in this surface, and the next piece of it may stand a little proud.
        m->slop = greater(m->slop, SLIDING_SLOP * m->tolerance);
        steer(m, j);
    } else if (met->response == RESPONSE_BOUNCE) {
        j->rest = j->intent = j->wish = vec_step(j->rest, normal, 2 * greater(entry, 0));
        j->touched.count = 0;
        j->bounced = true;
    }
    // Over a long way, rounding in a normal lets a slide sink into the very surface that it follows.
    if (entry <= 1e-9 * vec_reach(j->rest)) {
        j->nudge = greater(4 * j->nudge, m->tolerance);
        j->rest = vec_step(j->rest, normal, j->nudge);
    }
    report(m, met);
    j->stopped = met->response == RESPONSE_TOUCH || ++j->responses >= MAX_RESPONSES;
}

// Where a motion ends. On an axis along which nothing has hindered it, that is the goal to the last bit.
static vec aim(const mover *m, const journey *j, vec motion) {
    vec end = vec_add(m->position, motion);
    for (int a = 0; a < m->dim; a++) {
        double rounding = 8 * DBL_EPSILON * (fabs(end.axis[a]) + fabs(j->wish.axis[a]));
        if (motion.axis[a] != 0 && fabs(end.axis[a] - j->goal.axis[a]) <= lesser(rounding, m->tolerance / 16))
            end.axis[a] = j->goal.axis[a];
    }
    return end;
}

// Goes straight on, up to the next thing that changes the motion.
static void run_leg(mover *m, journey *j) {
    // Ground that lifts a character would throw it off the crest, so it climbs a stride at a time and comes down again.
    double lift = m->upright ? vec_dot(j->rest, m->up) - greater(vec_dot(j->intent, m->up), 0) : 0;
    bool climbing = lift > m->tolerance;
    double share = climbing ? lesser(1, j->stride / vec_length(vec_across(j->rest, m->up))) : 1;
    vec end = aim(m, j, vec_scale(j->rest, share));
    blockage ahead;
    bool blocked = cast(m, m->position, end, &ahead);
    if (blocked) {
        end = ahead.position;
        share *= ahead.t;
    }
    advance(m, end);
    spend_share(j, share);

    if (climbing && share > 0) {
        footing below = find_footing(m, end, lift * share);
        bool drops = vec_reach(vec_sub(below.rest, end)) > m->tolerance;
        if (drops && !(blocked && ahead.meetings[0].response != RESPONSE_SLIDE)) {
            advance(m, below.rest);
            land(m, j, &below);
            blocked = false;
        }
        if (!blocked && share < 1)
            resume(m, j, &below);
    }
    if (blocked)
        respond(m, j, &ahead.meetings[0]);
}

static bool was_stopped_by_touch(const mover *m) {
    for (size_t i = 0; i < m->hit_count; i++)
        if (m->scratch->hits[i].response == RESPONSE_TOUCH)
            return true;
    return false;
}

// On rough ground a character can step onto a rock, slip off its side and slide back, move after move. One that stood
// firm, and has only lost ground by walking, stays where it was.
static void hold_ground(mover *m, const journey *j) {
    vec start = j->start, level = vec_across(j->wish, m->up);
    footing ground;
    if (vec_dot(vec_sub(m->position, start), level) >= 0 || !stands_at(m, start, &ground))
        return;
    m->position = start;
    while (m->hit_count > j->hits_at_start && !vec_equal(m->scratch->hits[m->hit_count - 1].where, start))
        m->hit_count--;
}

// Snaps a character down if it should be, and tells what it stands on.
static void finish_upright(mover *m, journey *j, move_result *out) {
    bool rising = vec_dot(j->wish, m->up) > 1e-9 * vec_reach(j->wish);
    bool walking = !rising && !j->bounced && !was_stopped_by_touch(m);
    if (walking)
        hold_ground(m, j);
    footing ground, before;
    if (!stands_at(m, m->position, &ground) && walking && m->request->snap > 0 && stands_at(m, j->start, &before)) {
        ground = find_snap(m);
        if (ground.walkable) {
            advance(m, ground.rest);
            land(m, j, &ground);
        }
    }
    if (ground.walkable) {
        out->grounded = true;
        out->ground = ground.meeting.body;
        out->ground_normal = ground.normal;
    }
}

static void travel(mover *m, move_result *out) {
    const move_request *r = m->request;
    vec motion = r->relative ? r->goal : vec_sub(r->goal, m->position);
    cover(m, &(segment){m->position, vec_add(m->position, motion)});
    if (m->any_cross)
        report_overlaps(m, true);
    out->stuck = !escape(m, motion);
    if (out->stuck)
        return;

    vec start = m->position;
    journey j = {.start = start,
                 .goal = r->relative ? vec_add(start, motion) : r->goal,
                 .hits_at_start = m->hit_count,
                 .touched_at = start};
    j.wish = r->relative ? motion : vec_sub(j.goal, start);
    j.rest = j.intent = without_creep(m, j.wish);
    j.stride = greater(mover_girth(m), vec_length(j.wish) / STRIDES);
    j.stopped = was_stopped_by_touch(m);
    while (!j.stopped && vec_reach(j.rest) > 0 && m->status == QUERY_DONE)
        run_leg(m, &j);
    if (m->upright)
        finish_upright(m, &j, out);
}

query_status move_body(const world *w, const move_request *request, const query_budget *budget, move_scratch *scratch,
                       move_result *out) {
    *out = (move_result){.state = MOVER_MISSING};
    body_view body;
    if (!world_get(w, request->body, &body))
        return QUERY_DONE;
    out->state = shape_is_convex(body.spec.shape) ? MOVER_MOVED : MOVER_NOT_CONVEX;
    if (out->state != MOVER_MOVED)
        return QUERY_DONE;

    const world_settings *settings = world_settings_of(w);
    mover m = {.world = w,
               .request = request,
               .budget = budget,
               .scratch = scratch,
               .dim = settings->dim,
               .owner = body.spec.owner,
               .position = request->start ? *request->start : body.spec.pose.position,
               .upright = vec_reach(request->up) > 0};
    // A tolerance finer than the coordinates can tell would make every contact an overlap.
    m.tolerance = greater(settings->tolerance, 256 * DBL_EPSILON * greater(vec_reach(m.position), 1e-3));
    if (m.upright) {
        m.support = m.up = vec_unit(request->up);
        double steepest = lesser(request->max_slope + SLOPE_ALLOWANCE, M_PI_2 - SLOPE_ALLOWANCE);
        m.least_rise = rotation_from_angle(steepest).w;
    }
    if (!outline_mover(&m, &body.spec))
        return QUERY_NO_MEMORY;
    travel(&m, out);
    if (m.thickened)
        hull_destroy(m.thickened);
    out->position = m.position;
    out->hits = scratch->hits;
    out->hit_count = m.hit_count;
    return m.status;
}
