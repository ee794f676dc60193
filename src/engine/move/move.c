#include "engine/move/move.h"

#include "engine/base/memory.h"
#include "engine/move/mover.h"

// In radians. A slope that was built at exactly `max_slope` is walkable, though its corners were rounded to float32.
#define SLOPE_ALLOWANCE 0.001
// The tolerance is at least this many times the rounding of the mover's position. Otherwise every contact would be an
// overlap.
#define LEAST_TOLERANCE 256
// A position counts as at least this large there, so that the rule also holds next to the origin.
#define LEAST_POSITION 1e-3
// Scratch arrays up to this long are kept between ops. Ordinary moves need far fewer elements.
#define KEPT_ELEMENTS 4096

move_scratch *move_scratch_create(void) {
    return memory_zeroed(1, sizeof(move_scratch));
}

static void trim(move_scratch *s, size_t most) {
    gathering_trim(&s->near, most);
    gathering_trim(&s->aside, most);
    memory_trim(&s->obstacles, &s->obstacle_capacity, most);
    memory_trim(&s->planes, &s->plane_capacity, most);
    memory_trim(&s->order, &s->order_capacity, most);
    memory_trim(&s->contacts, &s->contact_capacity, most);
    memory_trim(&s->hits, &s->hit_capacity, most);
    memory_trim(&s->balls, &s->ball_capacity, most);
    memory_trim(&s->profile, &s->profile_capacity, most);
}

void move_scratch_destroy(move_scratch *scratch) {
    if (!scratch)
        return;
    trim(scratch, 0);
    query_scratch_destroy(scratch->rays);
    memory_free(scratch);
}

void move_scratch_trim(move_scratch *scratch) {
    trim(scratch, KEPT_ELEMENTS);
    if (scratch->rays)
        query_scratch_trim(scratch->rays);
}

static bool overlaps_solid(mover *m) {
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->tolerance);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact c;
        if (is_solid(o) && overlaps_obstacle(m, o, m->position, m->tolerance, &c))
            return true;
    }
    return false;
}

// Gives the mover a shape, and gathers what is near its path.
static void take_shape(mover *m, const shape *s, pose where) {
    outline_release(m);
    m->gathered = false;
    m->crowd = CROWD_UNKNOWN;
    if (m->status == QUERY_DONE && !outline_mover(m, s, where))
        m->status = QUERY_NO_MEMORY;
    m->start_box = (bounds){vec_add(m->position, m->extent.low), vec_add(m->position, m->extent.high)};
    cover(m, &(segment){m->position, vec_add(m->position, m->motion)});
}

static void run(mover *m, const body_spec *spec, move_result *out) {
    pose where = spec->pose;
    if (m->request->rotation)
        where.rotation = *m->request->rotation;
    // A trigger that the change of shape leaves or enters is left or entered by this move.
    bool crosses_by_resizing =
        m->request->shape && m->request->cross && !shape_equal(m->request->shape, spec->shape, m->dim);
    if (crosses_by_resizing) {
        take_shape(m, spec->shape, where);
        report_overlaps(m, true);
    }
    size_t began_in = m->hit_count;
    if (m->request->shape) {
        assert(shape_is_convex(m->request->shape));
        take_shape(m, m->request->shape, where);
        out->resized = !overlaps_solid(m);
    }
    if (!out->resized)
        take_shape(m, spec->shape, where);
    if (m->status != QUERY_DONE)
        return;
    if (m->any_cross)
        report_overlaps(m, true);
    for (size_t i = began_in; crosses_by_resizing && i < m->hit_count; i++) {
        m->scratch->hits[i].inside = false;
        m->scratch->hits[i].depth = 0;
    }
    escape(m);
    travel(m, out);
    if (m->request->cross)
        mark_ends_inside(m);
    assert(m->slop < m->tolerance && isfinite(vec_reach(m->position)) && (m->dim == 3 || m->position.z == 0));
}

// The rows of an op share their slope, so its cosine is kept.
static double least_rise_for(move_scratch *s, double max_slope) {
    double steepest = lesser(max_slope + SLOPE_ALLOWANCE, M_PI_2 - SLOPE_ALLOWANCE);
    if (s->steepest != steepest)
        s->least_rise = rotation_from_angle(s->steepest = steepest).w;
    return s->least_rise;
}

query_status move_body(const world *w, const move_request *request, const query_budget *budget, move_scratch *scratch,
                       move_result *out) {
    *out = (move_result){.state = MOVER_MISSING};
    body_view view;
    if (!world_get(w, request->body, &view))
        return QUERY_DONE;
    out->state = shape_is_convex(view.spec.shape) ? MOVER_MOVED : MOVER_NOT_CONVEX;
    if (out->state != MOVER_MOVED)
        return QUERY_DONE;

    const world_settings *settings = world_settings_of(w);
    mover m = {.world = w,
               .request = request,
               .budget = budget,
               .scratch = scratch,
               .dim = settings->dim,
               .owner = view.spec.owner,
               .layers = view.spec.layers,
               .position = request->start ? *request->start : view.spec.pose.position,
               .upright = vec_reach(request->up) > 0};
    m.motion = request->relative ? request->goal : vec_sub(request->goal, m.position);
    m.tolerance =
        greater(settings->tolerance, LEAST_TOLERANCE * DBL_EPSILON * greater(vec_reach(m.position), LEAST_POSITION));
    if (m.upright) {
        m.support = m.up = vec_unit(request->up);
        m.least_rise = least_rise_for(scratch, request->max_slope);
    }
    run(&m, &view.spec, out);
    outline_release(&m);
    out->stuck = m.stuck;
    out->position = m.position;
    out->hits = scratch->hits;
    out->hit_count = m.hit_count;
    return m.status;
}
