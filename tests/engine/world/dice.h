// Random bodies and queries. Half of all numbers are on a grid, so that faces are flush and hits tie.
#pragma once

#include "engine/base/random.h"
#include "engine/world/model.h"

enum { DICE_SHAPES = 12, DICE_CONVEX_SHAPES = 4 };

typedef struct {
    rng random;
    int dim;
    vec centre;
    double size;
    const shape *shapes[DICE_SHAPES]; // On the heap; the convex ones first.
} dice;

void dice_init(dice *d, uint64_t seed, int dim);
void dice_clear(dice *d);

static inline uint32_t dice_below(dice *d, uint32_t bound) {
    return rng_below(&d->random, bound);
}

static inline bool dice_one_in(dice *d, uint32_t n) {
    return dice_below(d, n) == 0;
}

vec dice_offset(dice *d, double reach);
vec dice_position(dice *d);
rotation dice_rotation(dice *d);
uint16_t dice_material(dice *d);
text dice_label(dice *d);
// Sets `spec.shape`, or `value`.
void dice_shape(dice *d, model_body *b);
model_body dice_body(dice *d, uint64_t id);

typedef struct {
    query_options options;
    uint64_t ignore[2], ignore_owner[2];
    convex shape;
} query_storage;

query dice_query(dice *d, uint32_t bodies, query_storage *storage);
