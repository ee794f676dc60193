// A sweep with `until`, against a body that moves from one commit to the next.
//
// If the body only shifts, the sweep is exact in the body's frame. If it turns, or a capsule's ends move apart, time is
// cut into steps. A step holds the body still, bounds the error of that, and sweeps the shape grown by the bound. A
// miss rules the step out, and the next is longer. A hit is the earliest that the two can meet, so the next step starts
// there, and is shorter. Only a step whose error is well within the tolerance gives an answer.
#include "engine/base/memory.h"
#include "engine/geom/thin.h"
#include "engine/world/between.h"
#include "engine/world/refine.h"

// In tolerances: the error of a step that may give an answer. With the shape grown by as much, a hit overlaps by
// between a half and one tolerance.
#define FINE_ERROR 0.25
// No step has to be shorter than this share of the way, however small the tolerance.
#define LEAST_STEP 1e-7
// How much longer a step is after a miss, and at least how much shorter after a hit.
#define STEP_FACTOR 4

// Time runs from 0 to 1 over the part of the row's way that lies before the next commit.
typedef struct {
    search *search;
    const query *row;
    const body *before, *after;
    double next_commit;
    uint64_t *skipped; // With `inside: false`: the parts that the shape starts in.
    size_t skipped_count;
    segment path;
    double share;                   // Of the row's whole way.
    double first_fraction, span;    // Of the body's way between the commits.
    vec shift;                      // Of its position.
    double turn;                    // No less than its angular speed, in radians.
    vec drift;                      // A capsule's middle moves by this in the body's frame,
    double stretch;                 // and each end this much further.
    double shape_reach, body_reach; // Of what turning moves, from each one's origin.
    bool must_turn_along;           // See `step`.
} moving_sweep;

typedef struct {
    frame frame;
    const shape *form;
    shape storage;
} body_state;

// The body is held as it is when the step begins. Either the path is straight and the body's turning is the error; or
// the path turns along with the body, and the error is the path's curve and the turning of the shape.
typedef struct {
    segment path;
    double error;
    bool turns_along;
} step;

static void state_at(const moving_sweep *e, double time, body_state *out) {
    pose where;
    out->form =
        body_between(e->before, e->after, e->first_fraction + time * e->span, e->search->dim, &where, &out->storage);
    frame_init(&out->frame, &where, e->search->dim);
}

// A bound for the angular speed of rotation_between, from the chord between the two.
static double angular_speed(rotation a, rotation b, int dim) {
    if (dim == 2) {
        double chord = vec_length(vec_of(b.w - a.w, b.z - a.z, 0));
        return chord * (1 + chord * chord / 7);
    }
    double sign = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0 ? -1 : 1, w = a.w - sign * b.w;
    vec rest = vec_step(vec_of(a.x, a.y, a.z), vec_of(b.x, b.y, b.z), -sign);
    double square = vec_dot(rest, rest) + w * w;
    return 2 * sqrt(square / (1 - square / 4));
}

static double farthest_of(bounds b) {
    return vec_length(vec_max(vec_abs(b.low), vec_abs(b.high)));
}

static double core_reach(const convex *c, int dim) {
    convex core = *c;
    core.radius = 0;
    return farthest_of(convex_quick_bounds(&core, dim));
}

// Sets how the body turns and deforms. False if it does neither.
static bool measure_turning(moving_sweep *e) {
    int dim = e->search->dim;
    shape storage[2];
    const shape *first = body_shape(e->before, storage), *last = body_shape(e->after, storage + 1);
    double scale = e->before->scale;
    e->turn = first->type == SHAPE_SPHERE ? 0 : angular_speed(body_rotation(e->before), body_rotation(e->after), dim);
    e->turn *= e->span;
    if (first->type == SHAPE_CAPSULE) {
        last = last->type == SHAPE_CAPSULE ? last : first;
        vec a = vec_sub(last->a, first->a), b = vec_sub(last->b, first->b);
        e->drift = vec_scale(vec_add(a, b), e->span / 2);
        e->stretch = vec_length(vec_sub(a, b)) * scale * e->span / 2;
    }
    if (e->turn == 0 && e->stretch == 0)
        return false;
    if (first->type == SHAPE_CAPSULE)
        e->body_reach = scale * greater(greater(vec_length(first->a), vec_length(first->b)),
                                        greater(vec_length(last->a), vec_length(last->b)));
    else
        e->body_reach = scale * farthest_of(shape_bounds(first, &(frame){.scale = 1}, dim));
    e->shape_reach = core_reach(e->row->shape, dim);
    // Straight steps do not quite join in the body's frame, and a thin shape could slip through a surface in between.
    e->must_turn_along = !shape_is_convex(first) || convex_is_thin(e->row->shape, e->search->tolerance, dim);
    return true;
}

static step plan_step(const moving_sweep *e, const body_state *held, double time, double length) {
    vec from = vec_lerp(e->path.from, e->path.to, time), motion = vec_sub(vec_sub(e->path.to, e->path.from), e->shift);
    vec drift = frame_turn(&held->frame, vec_scale(e->drift, held->frame.scale));
    step straight = {{from, vec_step(from, vec_sub(motion, drift), length)}, e->stretch * length, false};
    if (e->turn == 0)
        return straight;
    // The path's second derivative in the body's frame has a centripetal term, a Coriolis term, and a third of the
    // first again because a quaternion's blend turns at an uneven speed. A curve strays from its chord by an eighth.
    vec start = vec_sub(from, held->frame.position), end = vec_step(start, motion, length);
    double angle = e->turn * length, distance = greater(vec_length(start), vec_length(end));
    double curve = angle * (angle * distance * 4 / 3 + 2 * vec_length(motion) * length) / 8;
    double turning_error = straight.error + curve + angle * e->shape_reach;
    straight.error += angle * e->body_reach;
    if (straight.error < turning_error && !e->must_turn_along)
        return straight;
    body_state then;
    state_at(e, time + length, &then);
    end = vec_step(frame_turn(&held->frame, frame_unturn(&then.frame, end)), drift, -length);
    return (step){{from, vec_add(held->frame.position, end)}, turning_error, true};
}

// A sweep against the body as it is held. The hit's `t` is a share of the step.
static bool sweep_held(const moving_sweep *e, const body_state *held, double time, const convex *swept,
                       const segment *path, bool inside, hit *out) {
    search *s = e->search;
    if (shape_is_convex(held->form)) {
        convex target;
        contact c;
        shape_place(held->form, &held->frame, &target);
        search_count_pair(s, swept, &target);
        if (!sweep_convex(swept, path, &target, s->tolerance, 1, s->dim, &c) || (c.inside && !inside))
            return false;
        *out = hit_of_contact(&c, &target, 0, false, s->dim);
        out->material = e->before->material;
        return true;
    }
    query_options options = {.mode = MODE_CLOSEST, .limit = 1, .inside = inside, .only = e->before->id};
    options.skipped_parts = (id_list){e->skipped, e->skipped_count};
    query row = {.path = *path, .shape = swept, .options = &options, .mask = UINT32_MAX, .rewound = true};
    row.at = lesser(row_at(e->row, time * e->share).at, nextafter(e->next_commit, e->row->at));
    query_answers answers;
    if (!nested_search(s, QUERY_SWEEP, &row, 1, &answers) || !answers.count[0])
        return false;
    *out = answers.hits[answers.first[0]];
    return true;
}

// Takes a hit from the body as it was held to the body as it is at the hit's time.
static void carry(const moving_sweep *e, const body_state *held, const step *st, double time, double length, hit *h) {
    double elapsed = h->t * length;
    vec drift = vec_scale(e->drift, elapsed * held->frame.scale);
    h->t = lesser(time + elapsed, 1);
    if (!st->turns_along) {
        h->point = vec_add(vec_step(h->point, e->shift, elapsed), frame_turn(&held->frame, drift));
        return;
    }
    body_state then;
    state_at(e, h->t, &then);
    vec local = vec_add(frame_unturn(&held->frame, vec_sub(h->point, held->frame.position)), drift);
    h->point = vec_add(then.frame.position, frame_turn(&then.frame, local));
    h->normal = frame_turn(&then.frame, frame_unturn(&held->frame, h->normal));
}

// Lists the parts that the shape starts in. Left in, they would keep every step short for as long as it is in them.
static bool skip_starting_parts(moving_sweep *e) {
    search *s = e->search;
    query_options options = {.only = e->before->id};
    query start = row_at(e->row, 0);
    start.options = &options;
    start.resumed = false;
    const piece *pieces;
    size_t count;
    if (!nested_gather(s, &start, 0, &pieces, &count))
        return false;
    if (!(e->skipped = memory_alloc((count + 1) * sizeof *e->skipped))) {
        s->status = QUERY_NO_MEMORY;
        return false;
    }
    contact c;
    for (const piece *p = pieces; p < pieces + count && search_may_go_on(s); p++) {
        search_count_pair(s, start.shape, &p->convex);
        if (overlap_convex(start.shape, start.path.from, &p->convex, (1 - FINE_ERROR) * s->tolerance, s->dim, &c))
            e->skipped[e->skipped_count++] = 2 * (uint64_t)p->part + p->second;
    }
    return true;
}

// `held` is the body at time 0. Looks no further than `limit`, which changes no hit before it.
static bool sweep_in_steps(moving_sweep *e, body_state *held, double limit, hit *out) {
    search *s = e->search;
    const convex *swept = e->row->shape;
    double fine = FINE_ERROR * s->tolerance;
    for (double time = 0, length = 1; time < 1 && time <= limit && search_may_go_on(s);) {
        length = lesser(length, 1 - time);
        step st = plan_step(e, held, time, length);
        bool is_fine = st.error <= fine || length <= LEAST_STEP;
        hit exact;
        convex grown = *swept;
        grown.radius += is_fine ? fine : st.error + 2 * fine;
        if (!sweep_held(e, held, time, &grown, &st.path, true, out)) {
            time = length == 1 - time ? 1 : time + length;
            length *= STEP_FACTOR;
        } else if (time == 0 && out->inside && is_fine && !e->skipped &&
                   sweep_held(e, held, 0, swept, &(segment){st.path.from, st.path.from}, true, &exact)) {
            // With no time gone by there is no error, so the shape was asked as it is, and it starts inside.
            *out = exact;
            if (e->row->options->inside)
                return true;
            if (shape_is_convex(held->form) || !skip_starting_parts(e))
                return false;
        } else if (is_fine) {
            out->inside = false;
            out->depth = 0;
            carry(e, held, &st, time, length, out);
            return true;
        } else {
            // The touch is likely within a few times the error from here.
            double travel = vec_length(vec_sub(st.path.to, st.path.from));
            time += out->t * length;
            length *= lesser(1.0 / STEP_FACTOR, STEP_FACTOR * (st.error + s->tolerance) / (travel + 1e-200));
            length = greater(length, LEAST_STEP);
        }
        state_at(e, time, held);
    }
    return false;
}

double next_commit_after(const world *w, double at) {
    return (double)history_moment(&w->history, at).commit->tick;
}

void examine_moving_body(search *s, query_state *k, const past_body *past) {
    const query *row = k->row;
    moving_sweep e = {.search = s, .row = row, .before = past->state, .after = past->next, .share = k->share};
    e.path = (segment){row->path.from, e.share < 1 ? vec_lerp(row->path.from, row->path.to, e.share) : row->path.to};
    e.next_commit = (double)k->moment.commit->tick;
    e.first_fraction = past->fraction;
    e.span = (1 - past->fraction) * lesser((row->until - row->at) / (e.next_commit - row->at), 1);
    e.shift = vec_scale(vec_sub(e.after->position, e.before->position), e.span);
    body_state held;
    state_at(&e, 0, &held);
    hit h;
    if (measure_turning(&e)) {
        bool found = sweep_in_steps(&e, &held, k->limit / e.share, &h);
        memory_free(e.skipped);
        if (!found)
            return;
    } else {
        step whole = plan_step(&e, &held, 0, 1);
        if (!sweep_held(&e, &held, 0, row->shape, &whole.path, row->options->inside, &h))
            return;
        carry(&e, &held, &whole, 0, 1, &h);
    }
    h.t *= e.share;
    h.body = e.before->id;
    h.owner = e.before->owner;
    hits_take(s, k, &h);
}
