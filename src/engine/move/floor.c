// The floor that a character starts sunk in. It is found first, so that no tile of it is taken for another player.
#include "engine/move/mover.h"

// So many like pieces side by side are tiles. Players who are pushed apart from one point make a row of three at most.
#define LEAST_ROW 5
// As a share of its width: how far a tile may lie from its place in a row.
#define ROW_ERROR 0.02

static vec middle_of(const convex *c, int dim) {
    bounds box = convex_quick_bounds(c, dim);
    return vec_lerp(box.low, box.high, 0.5);
}

static bool has_piece_at(const mover *m, const gathering *g, convex_kind kind, vec place, double error) {
    for (const piece *p = g->pieces; p < g->pieces + g->piece_count; p++)
        if (p->convex.kind == kind && vec_reach(vec_sub(middle_of(&p->convex, m->dim), place)) <= error)
            return true;
    return false;
}

// Whether a box or hull is one of a level row.
static bool is_tile(mover *m, const convex *c) {
    vec middle = middle_of(c, m->dim);
    for (int a = 0; a < m->dim; a++) {
        vec along = frame_turn(&c->frame, vec_along(a, 1));
        if (fabs(height_of(m, along)) > LEAST_SUPPORT)
            continue;
        double width = furthest_along(c, along, m->dim) + furthest_along(c, vec_negate(along), m->dim);
        vec reach = vec_scale(along, (LEAST_ROW - 1) * width);
        gathering *g = &m->scratch->aside;
        gather_near(m, &(swept_box){.path = {vec_sub(middle, reach), vec_add(middle, reach)}}, g);
        int row = 1;
        for (int side = -1; side <= 1; side += 2)
            for (int i = 1; row < LEAST_ROW &&
                            has_piece_at(m, g, c->kind, vec_step(middle, along, side * i * width), ROW_ERROR * width);
                 i++)
                row++;
        if (row == LEAST_ROW)
            return true;
    }
    return false;
}

// A course of a wall is a row of tiles too, but the mover's centre is beside it.
static bool is_over(const mover *m, const convex *c) {
    vec centre = centre_of(m), nearest;
    vec within = vec_step(centre, m->up, height_of(m, vec_sub(middle_of(c, m->dim), centre)));
    return nearest_convex(within, c, m->dim, &nearest) <= m->tolerance;
}

// Whether the top of a piece is a floor, whichever way out of it is the shortest.
static bool is_floor(mover *m, const convex *c) {
    if (c->kind != CONVEX_FACET)
        return is_over(m, c) && is_tile(m, c);
    // A sheet above its centre is a ceiling.
    return furthest_along(c, m->up, m->dim) <= height_of(m, centre_of(m)) &&
           fabs(height_of(m, vec_unit(facet_front(c, m->dim)))) >= m->least_rise;
}

double depth_in_floor(mover *m) {
    double soles = height_of(m, m->position) + m->sole, deepest = 0;
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        const convex *c = &o->piece->convex;
        if (!is_solid(o) || c->radius > 0)
            continue;
        // A player on its level reaches as high as its head, and so may a slope.
        double to_top = furthest_along(c, m->up, m->dim) - soles;
        bool is_low = to_top < m->crown - m->sole - m->tolerance;
        bool is_no_player = c->kind != m->shape.kind || !has_size_of_mover(m, c);
        contact met;
        if (to_top <= deepest || !(is_low || is_no_player) || !overlaps_obstacle(m, o, m->position, m->slop, &met))
            continue;
        double rise = height_of(m, met.normal);
        if (is_no_player && rise >= m->least_rise)
            deepest = greater(deepest, lesser(to_top, met.depth / rise));
        else if (is_low && is_floor(m, c))
            deepest = to_top;
    }
    return deepest;
}
