#include "engine/move/move.h"

#include <float.h>

#include "engine/base/memory.h"
#include "engine/move/mover.h"

// In radians. A slope that was built at exactly `max_slope` is walkable, though its corners were rounded to float32.
#define SLOPE_ALLOWANCE 0.001
// The tolerance is at least this many times the rounding of the mover's position. Otherwise every contact would be an
// overlap.
#define LEAST_TOLERANCE 256
// Scratch arrays up to this long are kept between ops. Ordinary moves need far fewer elements.
#define KEPT_ELEMENTS 4096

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
    query_scratch_destroy(scratch->rays);
    memory_free(scratch->obstacles);
    memory_free(scratch->contacts);
    memory_free(scratch->hits);
    memory_free(scratch);
}

void move_scratch_trim(move_scratch *scratch) {
    query_scratch_trim(scratch->query);
    if (scratch->rays)
        query_scratch_trim(scratch->rays);
    memory_trim(&scratch->obstacles, &scratch->obstacle_capacity, KEPT_ELEMENTS);
    memory_trim(&scratch->contacts, &scratch->contact_capacity, KEPT_ELEMENTS);
    memory_trim(&scratch->hits, &scratch->hit_capacity, KEPT_ELEMENTS);
}

static bool overlaps_solid(mover *m) {
    for (size_t i = 0; i < m->obstacle_count; i++) {
        obstacle *o = &m->scratch->obstacles[i];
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
    if (m->status == QUERY_DONE && !outline_mover(m, s, where))
        m->status = QUERY_NO_MEMORY;
    cover(m, &(segment){m->position, vec_add(m->position, m->motion)});
}

static void run(mover *m, const body_spec *spec, move_result *out) {
    pose where = spec->pose;
    if (m->request->rotation)
        where.rotation = *m->request->rotation;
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
    escape(m);
    travel(m, out);
    if (m->request->cross)
        mark_ends_inside(m);
    assert(m->slop < m->tolerance && isfinite(vec_reach(m->position)) && (m->dim == 3 || m->position.z == 0));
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
    m.motion = request->relative ? request->goal : vec_sub(request->goal, m.position);
    m.tolerance = greater(settings->tolerance, LEAST_TOLERANCE * DBL_EPSILON * greater(vec_reach(m.position), 1e-3));
    if (m.upright) {
        m.support = m.up = vec_unit(request->up);
        double steepest = lesser(request->max_slope + SLOPE_ALLOWANCE, M_PI_2 - SLOPE_ALLOWANCE);
        m.least_rise = rotation_from_angle(steepest).w;
    }
    run(&m, &body.spec, out);
    outline_release(&m);
    out->stuck = m.stuck;
    out->position = m.position;
    out->hits = scratch->hits;
    out->hit_count = m.hit_count;
    return m.status;
}
