// The mover against one gathered piece. Each measurement leaves a separating plane, which rules out most later tests.
#include "engine/move/mover.h"

// Pair tests between two looks at the clock: a few tens of microseconds.
#define WORK_PER_CHECK 128
// So many corners of hulls take about as long as one more test.
#define CORNERS_PER_TEST 16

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

bool may_meet(const mover *m, const obstacle *o, const segment *path, double depth) {
    if (lesser(vec_dot(o->clear.normal, path->from), vec_dot(o->clear.normal, path->to)) >= o->clear.offset - depth)
        return false;
    vec inset = vec_of(depth, depth, depth);
    return path_meets_box(path, vec_add(o->box.low, inset), vec_sub(o->box.high, inset), m->dim);
}

bool charge_test(mover *m, const obstacle *o) {
    const query_budget *b = m->budget;
    m->work += 1 + (convex_weight(&m->shape) + convex_weight(&o->piece->convex)) / CORNERS_PER_TEST;
    if (m->work >= WORK_PER_CHECK) {
        m->work = 0;
        if (m->status == QUERY_DONE && b->expired && b->expired(b->context))
            m->status = QUERY_EXPIRED;
    }
    return m->status == QUERY_DONE;
}

static const round_pair *pair_of(const mover *m, obstacle *o) {
    if (!o->prepared)
        round_pair_init(&o->pair, &m->shape, &o->piece->convex, m->tolerance, m->dim);
    o->prepared = true;
    return &o->pair;
}

static bool is_worth_testing(mover *m, obstacle *o, const segment *path, double depth) {
    if (!may_meet(m, o, path, depth))
        return false;
    const round_pair *pair = pair_of(m, o);
    return !(pair->kind == PAIR_TRIANGLE && round_pair_clears_plane(pair, path, depth)) && charge_test(m, o);
}

static void keep_plane(obstacle *o, vec position, double gap, vec normal) {
    o->clear = (halfspace){normal, vec_dot(normal, position) - gap};
}

double measure_obstacle(mover *m, obstacle *o, vec position, contact *out) {
    const round_pair *pair = pair_of(m, o);
    double gap = pair->kind == PAIR_OTHER ? NAN : round_pair_gap(pair, position, out);
    if (isnan(gap))
        gap = separation_convex(&m->shape, position, &o->piece->convex, m->dim, out);
    keep_plane(o, position, gap, out->normal);
    return gap;
}

bool overlaps_obstacle(mover *m, obstacle *o, vec position, double depth, contact *out) {
    return is_worth_testing(m, o, &(segment){position, position}, depth) &&
           measure_obstacle(m, o, position, out) < -depth;
}

bool sweep_obstacle(mover *m, obstacle *o, const segment *path, double limit, contact *out) {
    if (!is_worth_testing(m, o, path, m->slop))
        return false;
    contact start;
    double gap = o->pair.kind == PAIR_OTHER ? NAN : round_pair_gap(&o->pair, path->from, &start);
    if (!isnan(gap)) {
        keep_plane(o, path->from, gap, start.normal);
        verdict v = round_pair_sweep(&o->pair, path, &start, gap, m->slop, limit, out);
        if (v != SWEEP_UNSURE)
            return v == SWEEP_HIT && out->t <= limit;
    }
    return sweep_convex(&m->shape, path, &o->piece->convex, m->slop, limit, m->dim, out) && out->t <= limit;
}

double way_out(mover *m, obstacle *o, vec position, vec direction, double limit, contact *out) {
    if (!sweep_obstacle(m, o, &(segment){vec_step(position, direction, limit), position}, 1, out))
        return 0;
    return out->inside ? INFINITY : limit * (1 - out->t);
}
