// The mover against one gathered piece. Each measurement leaves a separating plane, which rules out most later tests.
#include "engine/move/mover.h"

// Pair tests between two looks at the clock: a few tens of microseconds.
#define WORK_PER_CHECK 128
// So many corners of hulls take about as long as one more test.
#define CORNERS_PER_TEST 16
// In tolerances: four times the rounding of the mover's position, which move.c keeps under 1/256 of the tolerance.
#define POSITION_ROUNDING (1.0 / 64)
// As a share of its path: well above the error of a sweep in the time of a touch.
#define TOUCH_ERROR 1e-5
// Obstacles are looked at in groups of as many as `possible` has bits.
#define GROUP 32

bool path_meets_box(const segment *path, vec low, vec high, int dim) {
    double enter = 0, leave = 1;
    for (int a = 0; a < dim; a++) {
        double from = path->from.axis[a], to = path->to.axis[a];
        if (greater(from, to) < low.axis[a] || lesser(from, to) > high.axis[a])
            return false;
        if (lesser(from, to) < low.axis[a] || greater(from, to) > high.axis[a]) {
            double first = (low.axis[a] - from) / (to - from), second = (high.axis[a] - from) / (to - from);
            enter = greater(enter, lesser(first, second));
            leave = lesser(leave, greater(first, second));
        }
    }
    return enter <= leave;
}

void candidates_start(candidates *c, const mover *m, const segment *path, double depth) {
    vec from = vec_sub(path->from, m->covered.from), to = vec_sub(path->to, m->covered.from);
    c->from = vec4_all(from);
    c->to = vec4_all(to);
    double error = 3 * CULL_ERROR * vec_reach(vec_max(vec_abs(from), vec_abs(to))) + POSITION_ROUNDING * m->tolerance;
    c->least_clearance = float4_all((float)(error - depth));
    c->next = 0;
    c->possible = 0;
    c->shortened = false;
}

// One bit for each of four obstacles that a plane keeps this far from a path.
ALWAYS_INLINE unsigned block_clears(const cull_block *block, const vec4 *from, const vec4 *to, float4 clearance) {
    return int4_bits((plane4_clearance(&block->face, from, to) >= clearance) |
                     (plane4_clearance(&block->nearest, from, to) >= clearance));
}

bool candidates_refill(candidates *c, const mover *m) {
    while (!c->possible && c->next < m->obstacle_count) {
        size_t count = m->obstacle_count - c->next < GROUP ? m->obstacle_count - c->next : GROUP;
        const cull_block *block = m->scratch->planes + c->next / 4;
        uint32_t clear = 0;
        for (size_t lane = 0; lane < count; lane += 4, block++) {
            unsigned four = block_clears(block, &c->from, &c->to, c->least_clearance);
            if (c->shortened && four != 15)
                four |= block_clears(block, &c->from, &c->near_end, c->least_near_clearance);
            clear |= four << lane;
        }
        c->possible = ~clear & (uint32_t)(((uint64_t)1 << count) - 1);
        c->first = m->scratch->obstacles + c->next;
        c->next += count;
    }
    return c->possible;
}

void candidates_shorten(candidates *c, const mover *m, const segment *path, double share) {
    double allowance = m->tolerance + TOUCH_ERROR * vec_reach(vec_sub(path->to, path->from));
    c->shortened = true;
    c->near_end = vec4_all(vec_sub(vec_lerp(path->from, path->to, share), m->covered.from));
    c->least_near_clearance = c->least_clearance + (float)(m->slop + allowance);
    const cull_block *block = m->scratch->planes + (c->first - m->scratch->obstacles) / 4;
    for (unsigned lane = 0; lane < GROUP && c->possible >> lane; lane += 4, block++)
        if (c->possible >> lane & 15)
            c->possible &= ~(block_clears(block, &c->from, &c->near_end, c->least_near_clearance) << lane);
}

void rule_out(mover *m, const obstacle *o) {
    size_t index = (size_t)(o - m->scratch->obstacles);
    plane4_set(&m->scratch->planes[index / 4].face, index % 4, vec_of(0, 0, 0), -BOX32_FAR);
}

bounds grown_by_mover(const mover *m, const convex *c) {
    bounds box = convex_quick_bounds(c, m->dim);
    return (bounds){vec_sub(box.low, m->extent.high), vec_sub(box.high, m->extent.low)};
}

bool charge_test(mover *m, const piece *p) {
    const query_budget *b = m->budget;
    m->work += 1 + (convex_weight(&m->shape) + convex_weight(&p->convex)) / CORNERS_PER_TEST;
    if (m->work >= WORK_PER_CHECK) {
        m->work = 0;
        if (m->status == QUERY_DONE && b->expired && b->expired(b->context))
            m->status = QUERY_EXPIRED;
    }
    return m->status == QUERY_DONE;
}

static inline void prepare(const mover *m, obstacle *o) {
    if (o->prepared)
        return;
    o->prepared = true;
    round_pair_init(&o->pair, &m->shape, &o->piece->convex, m->tolerance, m->dim);
    if (o->pair.kind == PAIR_OTHER)
        o->box = grown_by_mover(m, &o->piece->convex);
}

// For a pair that is left to geom/pair.h, whose tests cost far more than one of boxes.
static bool is_worth_testing(const mover *m, const obstacle *o, const segment *path, double depth) {
    vec inset = vec_of(depth, depth, depth);
    return path_meets_box(path, vec_add(o->box.low, inset), vec_sub(o->box.high, inset), m->dim);
}

// Sets `gap` and `nearest`, and the plane that they give.
static void measure(mover *m, obstacle *o, vec position) {
    if (o->measured && vec_equal(o->measured_at, position))
        return;
    charge_test(m, o->piece);
    o->gap = o->pair.kind == PAIR_OTHER ? NAN : round_pair_gap(&o->pair, position, &o->nearest);
    if (isnan(o->gap))
        o->gap = separation_convex(&m->shape, position, &o->piece->convex, m->dim, &o->nearest);
    o->measured = true;
    o->measured_at = position;
    size_t index = (size_t)(o - m->scratch->obstacles);
    vec normal = o->nearest.normal;
    plane4_set(&m->scratch->planes[index / 4].nearest, index % 4, normal,
               vec_dot(normal, vec_sub(position, m->covered.from)) - o->gap);
}

double measure_obstacle(mover *m, obstacle *o, vec position, contact *out) {
    prepare(m, o);
    measure(m, o, position);
    *out = o->nearest;
    return o->gap;
}

bool overlaps_obstacle(mover *m, obstacle *o, vec position, double depth, contact *out) {
    prepare(m, o);
    if (m->status != QUERY_DONE ||
        (o->pair.kind == PAIR_OTHER && !is_worth_testing(m, o, &(segment){position, position}, depth)))
        return false;
    return measure_obstacle(m, o, position, out) < -depth;
}

bool sweep_obstacle(mover *m, obstacle *o, const segment *path, double limit, contact *out) {
    if (m->status != QUERY_DONE)
        return false;
    prepare(m, o);
    if (o->pair.kind != PAIR_OTHER) {
        measure(m, o, path->from);
        verdict v = round_pair_sweep(&o->pair, path, &o->nearest, o->gap, m->slop, limit, out);
        if (v != SWEEP_UNSURE)
            return v == SWEEP_HIT && out->t <= limit;
    } else if (!is_worth_testing(m, o, path, m->slop)) {
        return false;
    } else if (m->stuck && overlaps_obstacle(m, o, path->from, m->slop, out)) {
        // A sweep would find the same depth by the general routine, and again for each path from here.
        return true;
    }
    return charge_test(m, o->piece) && sweep_convex(&m->shape, path, &o->piece->convex, m->slop, limit, m->dim, out) &&
           out->t <= limit;
}

double way_out(mover *m, obstacle *o, vec position, vec direction, double limit, contact *out) {
    if (!sweep_obstacle(m, o, &(segment){vec_step(position, direction, limit), position}, 1, out))
        return 0;
    return out->inside ? INFINITY : limit * (1 - out->t);
}
