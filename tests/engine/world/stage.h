// A world for one test, with short ways to fill it and to ask it.
#pragma once

#include "engine/world/dice.h"

#define TOLERANCE 1e-4

extern const query_options CLOSEST, ALL;
extern const shape POINT;

// So many seeds, or as many as COLLIDED_SEEDS asks for.
uint64_t stage_seeds(uint64_t usual);

world *stage_world(int dim, uint32_t history);
void stage_put(world *w, uint64_t id, const shape *s, pose where);
void stage_commit(world *w, int64_t tick);
// A shape that stands at the origin, as a query takes it.
convex stage_shape(const shape *s, rotation turn, int dim);
// A pose of scale 1 about the dice's centre. Half of them are turned.
pose stage_pose(dice *d);

enum { STAGE_HITS = 256 };

typedef struct {
    size_t count;
    hit hits[STAGE_HITS];
} answer;

// A mask of 0 stands for all layers, and no options for ALL.
answer stage_ask(const world *w, query_kind kind, query row);
// NULL if the body has no hit.
const hit *hit_on(const answer *f, uint64_t id);
