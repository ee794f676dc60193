// Rays that have stopped at a triangle, an unturned box, a sphere or a capsule wait in a group, and are tested
// together. What the group leaves undecided, and every other shape, goes to examine.c.
#include "engine/world/between.h"
#include "engine/world/search.h"

static const ray_group_tests *tests_for(const search *s) {
#if defined(__x86_64__)
    if (s->world->settings.simd != SIMD_BASELINE)
        return s->world->settings.simd == SIMD_AVX512 ? &ray_group_avx512 : &ray_group_avx2;
#endif
    (void)s;
    return &ray_group_baseline;
}

static inline void set_path(ray_group *g, size_t row, const segment *path) {
    vec_column_set(&g->from, row, path->from);
    vec_column_set(&g->to, row, path->to);
}

void rays_aim(search *s, size_t count) {
    for (query_state *k = s->scratch->states, *end = k + count; k < end; k++) {
        const segment *path = &k->row->path;
        k->probe = probe_ray(float4_from(path->from.axis), motion_of(path->from, path->to), 0);
    }
}

// As examine_body, for a body that is_plain_composite and has no slack.
static inline void descend(query_state *k, const body *b, double tolerance) {
    const segment *path = &k->row->path;
    vec shift = k->frame.position = b->position;
    k->frame.scale = 1;
    k->frame.turned = false;
    k->local_tolerance = tolerance;
    search_descend(k, b->shape);
    if (vec_reach(shift) == 0) {
        k->local = *path;
        facet_probe_set_ray(&k->walker.facet_probe, float4_from(path->from.axis), motion_of(path->from, path->to));
        return;
    }
    segment local = k->local = (segment){vec_sub(path->from, shift), vec_sub(path->to, shift)};
    float4 from = float4_from(local.from.axis), by = motion_of(local.from, local.to);
    // The world's coordinates are within the shift of these, whose own rounding the probe's padding has room for.
    float slack = (float)(FRAME_ERROR * 2 * vec_reach(shift));
    k->walker.probe = probe_ray(from, by, slack);
    facet_probe_set_ray(&k->walker.facet_probe, from, by);
}

// Offers a row's hit, on a facet in the frame of the current body or else on the body itself. Most are the nearest so
// far of a ray that wants one, and are written straight to its answer.
ALWAYS_INLINE void offer(search *s, query_state *k, const ray_group *g, size_t row, uint32_t part, bool second,
                         bool on_facet) {
    hit other, *h = k->wanted == 1 && g->t[row] < k->limit ? s->scratch->answers.hits + k->walker.number : &other;
    vec point = vec_column_get(&g->point, row), normal = vec_column_get(&g->normal, row);
    // Member by member, since gcc would first clear the whole with a slow string instruction.
    h->t = g->t[row];
    h->exit = g->exit[row];
    h->point = on_facet ? frame_to_world(&k->frame, point) : point;
    h->normal = on_facet ? frame_turn(&k->frame, normal) : normal;
    h->exit_normal = on_facet ? frame_turn(&k->frame, vec_of(0, 0, 0)) : vec_column_get(&g->exit_normal, row);
    h->part = part;
    h->back = on_facet && g->outcome[row] == RAY_HITS_BACK;
    h->second = second;
    h->inside = h->on_rim = h->on_seam = h->on_flat = false;
    if (h == &other) {
        hits_offer(s, k, h);
    } else {
        hits_note_back(s, k, h);
        hit_name_body(h, k);
        hits_note_best(s, k, h->t);
    }
}

static void test_triangles(search *s, walker *const *walkers, size_t count) {
    ray_group *g = &s->scratch->triangles;
    facet_name facets[RAY_GROUP];
    for (size_t row = 0; row < count; row++) {
        const query_state *k = state_of(walkers[row]);
        vec corners[3];
        facets[row] = facet_at(k, 3, corners);
        set_path(g, row, &k->local);
        for (int i = 0; i < 3; i++)
            vec_column_set(g->corner + i, row, corners[i]);
        g->tolerance[row] = k->local_tolerance;
    }
    tests_for(s)->triangles(g, count);
    for (size_t row = 0; row < count; row++) {
        query_state *k = state_of(walkers[row]);
        if (g->outcome[row] & RAY_HITS && !facets[row].is_hole)
            offer(s, k, g, row, facets[row].part, facets[row].second, true);
        else if (g->outcome[row] == RAY_UNDECIDED)
            examine_part(s, k);
        search_resume(s, k);
    }
}

void rays_test_triangles(search *s, walker_list list) {
    for (size_t first = 0; first < list.count; first += RAY_GROUP)
        test_triangles(s, list.walkers + first, list.count - first < RAY_GROUP ? list.count - first : RAY_GROUP);
    s->work += list.count;
}

static void test_solids(search *s, solid_group *solids, ray_group_test *test) {
    const ray_group *g = &solids->rays;
    size_t count = solids->count;
    solids->count = 0;
    test(&solids->rays, count);
    for (size_t row = 0; row < count; row++) {
        query_state *k = solids->states[row];
        if (g->outcome[row] == RAY_HITS)
            offer(s, k, g, row, 0, false, false);
        else if (g->outcome[row] == RAY_UNDECIDED)
            examine_body(s, k, solids->bodies[row]);
        search_resume(s, k);
    }
}

static inline size_t join(solid_group *solids, query_state *k, const past_body *past, vec first, vec second) {
    size_t row = solids->count++;
    solids->states[row] = k;
    solids->bodies[row] = past;
    set_path(&solids->rays, row, &k->row->path);
    vec_column_set(solids->rays.corner, row, first);
    vec_column_set(solids->rays.corner + 1, row, second);
    return row;
}

static inline void join_boxes(search *s, query_state *k, const past_body *past) {
    solid_group *boxes = &s->scratch->boxes;
    vec half = past->state->half;
    // In 2D the box is given a thickness, so that the ray is always between its planes along z.
    half.z = s->dim == 2 ? 1 : half.z;
    if (join(boxes, k, past, past->state->position, half) == RAY_GROUP - 1)
        test_solids(s, boxes, tests_for(s)->boxes);
}

static inline void join_capsules(search *s, query_state *k, const past_body *past) {
    solid_group *capsules = &s->scratch->capsules;
    pose where;
    shape storage;
    frame f;
    convex c;
    const shape *form = body_between(past->state, past->next, past->fraction, s->dim, &where, &storage);
    frame_init(&f, &where, s->dim);
    if (form->type == SHAPE_SPHERE)
        convex_sphere(&c, form->radius, &f);
    else
        convex_capsule(&c, form->a, form->b, form->radius, &f);
    size_t row = join(capsules, k, past, c.corner[0], c.corner[c.kind == CONVEX_CAPSULE]);
    capsules->rays.radius[row] = c.radius;
    if (row == RAY_GROUP - 1)
        test_solids(s, capsules, tests_for(s)->capsules);
}

void rays_test_bodies(search *s, query_state *const *states, const past_body *bodies, size_t count) {
    query_scratch *scratch = s->scratch;
    double tolerance = s->tolerance;
    for (size_t i = 0; i < count; i++) {
        query_state *k = states[i];
        const body *b = k->body = bodies[i].state;
        if (b->form == FORM_BOX && b->plain && bodies[i].fraction == 0) {
            join_boxes(s, k, bodies + i);
        } else if (is_plain_composite(bodies + i) && b->shape->index->slack == 0) {
            descend(k, b, tolerance);
            search_resume(s, k);
        } else if (b->form == FORM_ON_HEAP ? b->shape->type == SHAPE_CAPSULE : b->form != FORM_BOX) {
            join_capsules(s, k, bodies + i);
        } else if (search_may_go_on(s)) {
            examine_body(s, k, bodies + i);
            search_resume(s, k);
        }
    }
    if (scratch->boxes.count)
        test_solids(s, &scratch->boxes, tests_for(s)->boxes);
    if (scratch->capsules.count)
        test_solids(s, &scratch->capsules, tests_for(s)->capsules);
}
