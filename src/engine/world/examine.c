// From a box that a probe met to a hit. Everything that decides a hit is in float64 and compiled once, so an answer
// does not depend on the trees or on the instruction set.
#include "engine/geom/pair.h"
#include "engine/world/between.h"
#include "engine/world/search.h"

// How far off a sweep's first touch may be, with room to spare: of the shape's size, and of the distance covered.
#define SHAPE_ERROR 4e-6
#define SWEEP_ERROR 4e-9

static vec end_of(const search *s, const query *row) {
    return s->kind == QUERY_OVERLAP || s->kind == QUERY_NEAREST ? row->path.from : row->path.to;
}

static probe probe_along(vec from, vec to, box32 extent) {
    return probe_path(float4_from(from.axis), motion_of(from, to), extent);
}

void aim_row(const search *s, query_state *k, double margin) {
    const query *row = k->row;
    if (s->kind == QUERY_NEAREST) {
        k->probe = probe_distance(float4_from(row->path.from.axis), 0, 1);
    } else {
        if (k != s->scratch->states && k[-1].row->shape == row->shape) {
            k->core = k[-1].core;
            k->radius = k[-1].radius;
        } else {
            convex core = *row->shape;
            core.radius = 0;
            k->core = convex_quick_bounds(&core, s->dim);
            k->radius =
                row->shape->radius + margin + s->tolerance + SHAPE_ERROR * (bounds_reach(k->core) + row->shape->radius);
        }
        vec to = end_of(s, row);
        double radius = k->radius + SWEEP_ERROR * vec_reach(vec_sub(to, row->path.from));
        k->probe = probe_along(row->path.from, to, box32_nearest(bounds_grown(k->core, radius)));
    }
}

static ray_rules rules_of(const search *s, const query *row) {
    return (ray_rules){s->tolerance, row->options->inside, row->options->graze};
}

static void offer_ray(search *s, query_state *k, const ray_hit *r, uint32_t part, bool second) {
    hits_offer(s, k,
               &(hit){.t = r->t,
                      .exit = r->exit,
                      .point = r->point,
                      .normal = r->normal,
                      .exit_normal = r->exit_normal,
                      .part = part,
                      .inside = r->inside,
                      .back = r->back,
                      .on_rim = r->on_rim,
                      .second = second});
}

// Of a body's parts that a shape starts in, the deepest gives the hit. If nobody asks which that is, one is enough.
static void offer_overlap(search *s, query_state *k, hit *h) {
    // A little less, so that rounding in a quick bound cannot rule out a part that ties.
    double depth = h->depth - 1e-9 * (h->depth + vec_reach(k->row->path.from)) - s->tolerance;
    if (k->composite)
        k->least_depth = greater(k->least_depth, depth);
    hits_offer(s, k, h);
    if (k->composite && k->row->options->omit == DETAIL_ALL)
        walker_ascend(&k->walker);
}

static void test_sweep(search *s, query_state *k, const convex *target, uint32_t part, bool second) {
    const query *row = k->row;
    contact c;
    k->needs_refining = true;
    if (id_list_has(row->options->skipped_parts, 2 * (uint64_t)part + second))
        return;
    // Once it has started in one part of a body, only a deeper one can count, and an overlap is quicker to rule out.
    if (k->composite && k->least_depth > s->tolerance &&
        !overlap_convex(row->shape, row->path.from, target, k->least_depth, s->dim, &c))
        return;
    if (!sweep_convex(row->shape, &row->path, target, s->tolerance, k->piece_limit, s->dim, &c)) {
        k->passed_solid |= target->kind != CONVEX_FACET;
        return;
    }
    hit h = hit_of_contact(&c, target, part, second, s->dim);
    if (!c.inside)
        hits_offer(s, k, &h);
    else if (row->options->inside)
        offer_overlap(s, k, &h);
}

static void test_overlap(search *s, query_state *k, const convex *target, uint32_t part, bool second) {
    contact c;
    double least_depth = k->composite ? k->least_depth : s->tolerance;
    if (!overlap_convex(k->row->shape, k->row->path.from, target, least_depth, s->dim, &c)) {
        k->passed_solid |= k->composite && target->kind != CONVEX_FACET;
        return;
    }
    offer_overlap(s, k, &(hit){.depth = c.depth, .normal = c.normal, .part = part, .second = second});
}

static void test_ray(search *s, query_state *k, const convex *target, uint32_t part) {
    ray_rules rules = rules_of(s, k->row), grazing = {s->tolerance, true, true};
    ray_hit r;
    if (ray_convex(&k->row->path, target, &rules, k->piece_limit, s->dim, &r))
        offer_ray(s, k, &r, part, false);
    else if (k->row->options->seams_block && target->radius == 0 &&
             ray_convex(&k->row->path, target, &grazing, k->piece_limit, s->dim, &r))
        s->rays_to_refine = k->passed_solid = true;
}

static void test_piece(search *s, query_state *k, const convex *target, uint32_t part, bool second) {
    const query *row = k->row;
    s->work += WORK_OF_PAIR + convex_weight(target);
    if (s->kind == QUERY_SWEEP || s->kind == QUERY_OVERLAP)
        s->work += convex_weight(row->shape);
    if (s->kind == QUERY_RAY) {
        test_ray(s, k, target, part);
    } else if (s->kind == QUERY_SWEEP) {
        test_sweep(s, k, target, part, second);
    } else if (s->kind == QUERY_OVERLAP) {
        test_overlap(s, k, target, part, second);
    } else if (s->kind == QUERY_NEAREST) {
        vec point;
        double distance = nearest_convex(row->path.from, target, s->dim, &point);
        hits_offer(s, k, &(hit){.distance = distance, .point = point, .part = part, .second = second});
    } else {
        pieces_offer(s, k, target, part, second);
    }
}

// A ray meets a surface in the surface's own frame, where neighbours have the very same corners.
static void test_facet(search *s, query_state *k, const vec *corners, uint32_t part, bool second) {
    if (s->kind != QUERY_RAY) {
        convex target;
        convex_facet(&target, corners, &k->frame, s->dim);
        // Far from the origin, rounding can flatten a small facet.
        if (k->frame_is_exact || !facet_is_degenerate(target.corner, s->dim))
            test_piece(s, k, &target, part, second);
        return;
    }
    ray_hit r;
    if (!ray_facet(&k->local, corners, k->local_tolerance, k->piece_limit, s->dim, &r))
        return;
    r.point = frame_to_world(&k->frame, r.point);
    r.normal = frame_turn(&k->frame, r.normal);
    r.exit_normal = frame_turn(&k->frame, r.exit_normal);
    offer_ray(s, k, &r, part, second);
}

// Bounds in a frame, about its origin, that hold these in the world.
static bounds local_extent(const frame *f, bounds extent) {
    vec centre = frame_unturn(f, vec_lerp(extent.low, extent.high, 0.5));
    vec half = vec_scale(vec_sub(extent.high, extent.low), 0.5);
    if (f->turned)
        half = vec_of(vec_dot(vec_abs(f->axes.axis[0]), half), vec_dot(vec_abs(f->axes.axis[1]), half),
                      vec_dot(vec_abs(f->axes.axis[2]), half));
    return (bounds){vec_scale(vec_sub(centre, half), 1 / f->scale), vec_scale(vec_add(centre, half), 1 / f->scale)};
}

// Sets the walker's probes in the frame of the current body.
static void aim_locally(const search *s, query_state *k) {
    const frame *f = &k->frame;
    const segment *path = &k->row->path;
    // Parts are tested in the world, so their rounding there counts here.
    double length = vec_reach(vec_sub(end_of(s, k->row), path->from)), shrink = 1 / f->scale;
    double error_bound = FRAME_ERROR * (vec_reach(path->from) + length + vec_reach(f->position)) + k->slack * f->scale;
    float4 from = float4_from(k->local.from.axis), by = motion_of(k->local.from, k->local.to);
    if (s->kind == QUERY_NEAREST) {
        k->walker.probe = probe_distance(from, (float)(error_bound * shrink), (float)f->scale);
    } else if (s->kind == QUERY_RAY) {
        k->walker.probe = probe_ray(from, by, (float)(error_bound * shrink));
        facet_probe_set_ray(&k->walker.facet_probe, from, by);
        k->walker.facet_probe.error_bound += (float)k->slack;
    } else {
        bounds core = local_extent(f, k->core);
        double radius = (k->radius + error_bound + SWEEP_ERROR * length) * shrink;
        k->walker.probe = probe_path(from, by, box32_nearest(bounds_grown(core, radius)));
        k->walker.facet_probe = facet_probe_of(from, by, box32_nearest(core), (float)radius);
    }
}

static void descend(const search *s, query_state *k, const shape *composite) {
    const frame *f = &k->frame;
    const segment *path = &k->row->path;
    k->least_depth = s->tolerance;
    k->frame_is_exact = f->scale == 1 && !f->turned && vec_reach(f->position) == 0;
    search_descend(k, composite);
    if (s->probe_kind == PROBE_PATH && k->frame_is_exact && k->slack == 0) {
        vec to = end_of(s, k->row);
        double radius = k->radius + SWEEP_ERROR * vec_reach(vec_sub(to, path->from));
        k->walker.facet_probe = facet_probe_of(float4_from(path->from.axis), motion_of(path->from, to),
                                               box32_nearest(k->core), (float)radius);
        return;
    }
    k->local = (segment){frame_to_local(f, path->from), frame_to_local(f, end_of(s, k->row))};
    k->local_tolerance = s->tolerance / f->scale;
    aim_locally(s, k);
}

static __attribute__((noinline)) void examine_posed(search *s, query_state *k, const past_body *past) {
    pose where;
    shape storage;
    const shape *form = body_between(past->state, past->next, past->fraction, s->dim, &where, &storage);
    frame_init(&k->frame, &where, s->dim);
    if (!shape_is_convex(form)) {
        descend(s, k, form);
        return;
    }
    convex target;
    s->met_hull |= form->type == SHAPE_HULL;
    shape_place(form, &k->frame, &target);
    test_piece(s, k, &target, 0, false);
}

// Whether an overlap with a limit of 1 already has a hit on a body with a lower id.
static bool has_lower_body(const search *s, const query_state *k) {
    uint32_t number = k->walker.number;
    return s->scratch->count[number] && s->scratch->answers.hits[number].body < k->body->id;
}

static bool is_interpolated(const query_state *k, const past_body *past) {
    return past->next && past->next != past->state &&
           !k->moment.commit->changes[past->next - k->moment.commit->after].holds;
}

void examine_body(search *s, query_state *k, const past_body *past) {
    const body *b = k->body = past->state;
    if (s->kind == QUERY_OVERLAP && has_lower_body(s, k))
        return;
    if (k->row->lasts && is_interpolated(k, past)) {
        // It has no one place, so it has no pieces to gather.
        if (s->kind == QUERY_SWEEP)
            examine_moving_body(s, k, past);
    } else if (k->row->lasts && past->next && k->share < 1 && s->kind == QUERY_SWEEP) {
        // It stands still, but perhaps only until the next commit.
        k->passed_solid = true;
        examine_moving_body(s, k, &(past_body){b, b, 0});
    } else if (is_plain_composite(past)) {
        k->frame.position = b->position;
        k->frame.scale = 1;
        k->frame.turned = false;
        descend(s, k, b->shape);
    } else {
        examine_posed(s, k, past);
    }
}

void examine_part(search *s, query_state *k) {
    if (k->composite->type != SHAPE_COMPOUND) {
        vec corners[3];
        facet_name facet = facet_at(k, s->dim, corners);
        if (!facet.is_hole)
            test_facet(s, k, corners, facet.part, facet.second);
    } else {
        uint32_t item = walker_item(&k->walker);
        convex target;
        part_place(k->composite->compound.parts + item, &k->frame, s->dim, &target);
        test_piece(s, k, &target, item, false);
    }
}
