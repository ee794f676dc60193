// Measures how closely a query passed the bodies along its way.
//
// Targets are looked for first, far from the path and with the level's triangles left out, since those would use up
// the budget. Then everything is, close to the path.
#include "engine/geom/pair.h"
#include "server/viewer/analysis.h"

enum {
    // A margin grows fourfold in each round. These take it from a 32nd of the path to a half,
    TARGET_ROUNDS = 3,
    // from a 64th to a 16th, since after a hit only a close thing is of interest,
    ROUNDS_AFTER_HIT = 2,
    // and from a 64th to across any world.
    MOST_ROUNDS = 14,
    // A sweep with `until` is measured in this many stretches, with the bodies held still in each.
    STRETCHES = 16
};

// A target counts as shot at if the gap is within its own size, or within this share of its distance: 7 degrees.
#define AIM_ERROR 0.125
// As a share of the path: how exactly the closest approach is found.
#define FINEST_STEP 1e-6

// A part of the query's way, from `first` to `last` as shares of the whole.
typedef struct {
    double first, last;
} stretch;

static vec position_at(const analysis *a, double t) {
    return vec_lerp(a->sample->row.path.from, a->sample->row.path.to, t);
}

static double diagonal(bounds b) {
    return vec_length(vec_sub(b.high, b.low));
}

// Where a convex function is least.
static double minimise(double (*value)(void *context, double t), void *context, stretch range) {
    while (range.last - range.first > FINEST_STEP) {
        double width = range.last - range.first, left = range.first + width * 0.49, right = range.first + width * 0.51;
        if (value(context, left) <= value(context, right))
            range.last = right;
        else
            range.first = left;
    }
    return (range.first + range.last) / 2;
}

typedef struct {
    analysis *analysis;
    const convex *target;
    finding *out;
} still_target;

// Fills in the finding for the query's shape at `t`, and returns the gap.
static double measure_still(void *context, double t) {
    const still_target *m = context;
    contact c;
    finding *f = m->out;
    f->t = t;
    f->where = position_at(m->analysis, t);
    f->gap = separation_convex(&m->analysis->sample->form, f->where, m->target, m->analysis->dim, &c) -
             m->analysis->sample->row.within;
    f->point = c.point;
    f->normal = c.normal;
    return f->gap;
}

// The closest that the shape comes to the target along a stretch, if the gap there is below `bound`.
static bool closest_approach(analysis *a, stretch part, const convex *target, double bound, finding *out) {
    const sample *s = a->sample;
    contact c;
    bounds extent = convex_bounds(&s->form, a->dim);
    double size = vec_length(vec_max(vec_abs(extent.low), vec_abs(extent.high)));
    vec from = position_at(a, part.first), way = vec_sub(position_at(a, part.last), from);
    convex line = {.kind = CONVEX_CAPSULE, .corner[1] = way};
    out->gap = separation_convex(&line, from, target, a->dim, &c) - s->row.within;
    if (out->gap - size >= bound)
        return false;
    bool travels = vec_dot(way, way) > 0;
    still_target m = {a, target, out};
    if (size > 0 || !travels)
        return measure_still(&m, travels ? minimise(measure_still, &m, part) : part.first) < bound;
    out->where = vec_step(c.point, c.normal, out->gap);
    out->t = part.first + (part.last - part.first) * vec_dot(vec_sub(out->where, from), way) / vec_dot(way, way);
    out->point = c.point;
    out->normal = c.normal;
    return true;
}

// Whether the query may have been aimed at the piece. What is nearest at the start is beside or behind the shooter.
static bool is_in_aim(const analysis *a, const finding *f, const piece *p) {
    double distance = vec_length(vec_sub(f->where, a->sample->row.path.from));
    return sample_travels(a->sample) && f->t > 2 * FINEST_STEP &&
           f->gap <= greater(diagonal(convex_bounds(&p->convex, a->dim)), AIM_ERROR * distance);
}

typedef struct {
    const piece *pieces;
    size_t count;
} piece_list;

// The pieces outlive the lock: they lie in the scratch memory, and the catalog takes hold of their hulls.
static query_status gather(analysis *a, stretch part, double margin, query_options options, piece_list *out) {
    const world *w = analysis_lock(a);
    query asked = analysis_row(a, w);
    options.ignore_owner = asked.options->ignore_owner;
    double at = analysis_time(a, w, (part.first + part.last) / 2);
    query row = {.path = {position_at(a, part.first), position_at(a, part.last)},
                 .shape = asked.shape,
                 .options = &options,
                 .ignore = asked.ignore,
                 .ignore_owner = asked.ignore_owner,
                 .at = at,
                 .mask = asked.mask,
                 .rewound = !isnan(at)};
    query_status status =
        world_gather(w, &row, margin + asked.within, &(query_budget){MOST_PIECES, analysis_must_yield, a},
                     a->explainer->scratch, &out->pieces, &out->count);
    for (size_t i = 0; status == QUERY_DONE && i < out->count; i++)
        if (out->pieces[i].convex.kind == CONVEX_HULL)
            catalog_read(a->explainer->shapes, w, out->pieces[i].body, at);
    analysis_unlock(a);
    return a->explainer->shapes->failed ? QUERY_NO_MEMORY : status;
}

static bool is_ignored(const sample *s, uint64_t body) {
    for (size_t i = 0; i < s->ignore.count && i < SAMPLE_IGNORED; i++)
        if (s->ignore.ids[i] == body)
            return true;
    return false;
}

static void measure_piece(analysis *a, stretch part, const piece *p, double margin, bool only_targets) {
    bool round = p->convex.kind == CONVEX_SPHERE || p->convex.kind == CONVEX_CAPSULE;
    finding f = {.body = p->body, .reason = REASON_NEAR, .interest = analysis_interest(a, p->body, p->owner, round)};
    const finding *known = analysis_finding_of(a, p->body);
    if ((only_targets && !f.interest) || (known && known->reason != REASON_NEAR) || is_ignored(a->sample, p->body))
        return;
    double bound = lesser(margin, known ? known->gap : analysis_gap_to_beat(a, f.interest));
    if (!closest_approach(a, part, &p->convex, bound, &f))
        return;
    f.interest = is_in_aim(a, &f, p) ? f.interest : 0;
    if (f.interest || !only_targets)
        analysis_add(a, &f);
}

static query_status measure_within(analysis *a, double margin, bool only_targets) {
    const buffer *surfaces = &a->explainer->mirror->surfaces;
    query_options options = {0};
    if (only_targets)
        options.ignore = (id_list){(const void *)surfaces->data, surfaces->size / sizeof(uint64_t)};
    int count = a->sample->row.lasts ? STRETCHES : 1;
    double length = sample_reach(a->sample) / count;
    for (int i = 0; i < count; i++) {
        stretch part = {i * length, (i + 1) * length};
        piece_list found;
        query_status status = gather(a, part, margin, options, &found);
        if (status != QUERY_DONE)
            return status;
        for (size_t k = 0; k < found.count; k++)
            measure_piece(a, part, &found.pieces[k], margin, only_targets);
    }
    return QUERY_DONE;
}

static size_t count_near(const analysis *a, int least_interest) {
    size_t count = 0;
    for (const finding *f = a->out->findings; f < a->out->findings + a->out->count; f++)
        count += f->reason == REASON_NEAR && f->interest >= least_interest;
    return count;
}

static void find_targets(analysis *a, double span) {
    double margin = span / 32;
    for (int round = 0; round < TARGET_ROUNDS && !count_near(a, INTEREST_OWNED + INTEREST_LIVELY); round++) {
        query_status status = measure_within(a, margin, true);
        if (status != QUERY_DONE) {
            a->out->complete &= status == QUERY_TOO_MANY_HITS && round > 0;
            return;
        }
        margin *= 4;
    }
}

// Looks ever further from the path until it finds a few bodies, and closer in again if it finds too much.
static void find_anything(analysis *a, double span) {
    bool has_hit = a->sample->hit_count;
    double margin = greater(span / 64, 100 * a->explainer->entry->info.tolerance), enough = 0, too_much = INFINITY;
    query_status status = QUERY_DONE;
    for (int round = 0; round < (has_hit ? ROUNDS_AFTER_HIT : MOST_ROUNDS) && status <= QUERY_TOO_MANY_HITS; round++) {
        status = measure_within(a, margin, false);
        *(status == QUERY_DONE ? &enough : &too_much) = margin;
        size_t found = count_near(a, 0);
        if (enough > 0 && (found >= 2 || (found && (margin > span / 8 || status != QUERY_DONE))))
            break;
        margin = isinf(too_much) ? margin * 4 : enough + (too_much - enough) / 4;
    }
    a->out->complete &= count_near(a, 0) || has_hit || (status == QUERY_DONE && isinf(too_much));
}

typedef struct {
    analysis *analysis;
    double margin;
    finding nearest;
} moving_target;

// Fills in `nearest` for the query's shape and the body as they both are at `t`, and returns the gap.
static double measure_moving(void *context, double t) {
    moving_target *m = context;
    piece_list found;
    m->nearest.gap = INFINITY;
    if (gather(m->analysis, (stretch){t, t}, m->margin, (query_options){.only = m->nearest.body}, &found) !=
        QUERY_DONE) {
        m->analysis->out->complete = false;
        return INFINITY;
    }
    for (const piece *p = found.pieces; p < found.pieces + found.count; p++) {
        finding f = m->nearest;
        if (p->body == f.body && measure_still(&(still_target){m->analysis, &p->convex, &f}, t) < m->nearest.gap)
            m->nearest = f;
    }
    return m->nearest.gap;
}

// The gaps so far are to bodies that were held still. This finds the true ones, within a stretch of each.
static void follow_motion(analysis *a, double span) {
    double reach = sample_reach(a->sample), length = reach / STRETCHES;
    for (finding *f = a->out->findings; f < a->out->findings + a->out->count; f++) {
        if (f->reason != REASON_NEAR)
            continue;
        moving_target m = {a, 2 * fabs(f->gap) + span / 4, *f};
        stretch around = {greater(f->t - length, 0), lesser(f->t + length, reach)};
        if (isfinite(measure_moving(&m, minimise(measure_moving, &m, around))))
            *f = m.nearest;
    }
}

void find_near(analysis *a) {
    const sample *s = a->sample;
    double span = vec_length(vec_sub(position_at(a, sample_reach(s)), s->row.path.from)) +
                  diagonal(convex_bounds(&s->form, a->dim)) + s->row.within;
    if (sample_travels(s))
        find_targets(a, span);
    find_anything(a, span);
    if (s->row.lasts)
        follow_motion(a, span);
}
