// Spheres and capsules that have stopped at a triangle or an unturned box wait in a group, and are swept together.
// What the group leaves undecided, and every other pair, goes to examine.c.
#include "engine/world/search.h"

static const sweep_group_tests *tests_for(const search *s) {
#if defined(__x86_64__)
    if (s->world->settings.simd != SIMD_BASELINE)
        return s->world->settings.simd == SIMD_AVX512 ? &sweep_group_avx512 : &sweep_group_avx2;
#endif
    (void)s;
    return &sweep_group_baseline;
}

static inline bool is_round(const convex *c) {
    return c->kind == CONVEX_SPHERE || c->kind == CONVEX_CAPSULE;
}

static inline void offer(search *s, query_state *k, size_t row, facet_name facet, bool on_flat) {
    const sweep_group *g = &s->scratch->sweeps;
    k->needs_refining |= on_flat && !(k->row->options->omit & DETAIL_POINT);
    hits_offer(s, k,
               &(hit){.t = g->t[row],
                      .point = vec_column_get(&g->point, row),
                      .normal = vec_column_get(&g->normal, row),
                      .part = facet.part,
                      .second = facet.second,
                      .on_flat = on_flat});
}

static void test_triangles(search *s, query_state *const *states, const facet_name *facets, size_t count) {
    sweep_group *g = &s->scratch->sweeps;
    tests_for(s)->triangles(g, count, s->tolerance);
    for (size_t row = 0; row < count; row++) {
        query_state *k = states[row];
        if (g->outcome[row] & GROUP_HITS)
            offer(s, k, row, facets[row], g->outcome[row] != GROUP_HITS_FRONT || !k->frame_is_exact);
        else if (g->outcome[row] == GROUP_UNDECIDED)
            examine_part(s, k);
        search_resume(s, k);
    }
    s->work += count * WORK_OF_PAIR / 4;
}

void sweeps_test_triangles(search *s, walker_list list) {
    sweep_group *g = &s->scratch->sweeps;
    query_state *states[SWEEP_GROUP];
    facet_name facets[SWEEP_GROUP];
    size_t count = 0;
    for (size_t i = 0; i < list.count && search_may_go_on(s); i++) {
        query_state *k = states[count] = state_of(list.walkers[i]);
        vec corners[3];
        if (!is_round(k->row->shape) || (facets[count] = facet_at(k, 3, corners)).is_hole) {
            examine_part(s, k);
            search_resume(s, k);
            continue;
        }
        sweep_group_set(g, count, k->row->shape, &k->row->path, k->piece_limit);
#pragma GCC unroll 3
        for (int n = 0; n < 3; n++)
            vec_column_set(g->corner + n, count, frame_to_world(&k->frame, corners[n]));
        if (++count == SWEEP_GROUP) {
            test_triangles(s, states, facets, count);
            count = 0;
        }
    }
    test_triangles(s, states, facets, count);
}

static void test_boxes(search *s, query_state *const *states, const past_body *const *bodies, size_t count) {
    sweep_group *g = &s->scratch->sweeps;
    tests_for(s)->boxes(g, count, s->tolerance, s->dim);
    for (size_t row = 0; row < count; row++) {
        query_state *k = states[row];
        if (g->outcome[row] == GROUP_HITS)
            offer(s, k, row, (facet_name){0}, box_is_flat(k->body->half, s->dim));
        else if (g->outcome[row] == GROUP_UNDECIDED)
            examine_body(s, k, bodies[row]);
        search_resume(s, k);
    }
}

void sweeps_test_bodies(search *s, query_state *const *states, const past_body *bodies, size_t count) {
    sweep_group *g = &s->scratch->sweeps;
    query_state *grouped[SWEEP_GROUP];
    const past_body *boxes[SWEEP_GROUP];
    size_t box_count = 0;
    for (size_t i = 0; i < count; i++) {
        query_state *k = states[i];
        const body *b = k->body = bodies[i].state;
        if (b->form != FORM_BOX || !b->plain || bodies[i].next || !is_round(k->row->shape)) {
            if (search_may_go_on(s))
                examine_body(s, k, bodies + i);
            search_resume(s, k);
            continue;
        }
        grouped[box_count] = k;
        boxes[box_count] = bodies + i;
        sweep_group_set(g, box_count, k->row->shape, &k->row->path, k->piece_limit);
        vec_column_set(g->corner, box_count, b->position);
        vec_column_set(g->corner + 1, box_count, b->half);
        if (++box_count == SWEEP_GROUP) {
            test_boxes(s, grouped, boxes, box_count);
            box_count = 0;
        }
    }
    test_boxes(s, grouped, boxes, box_count);
}
