// Nothing but closest rays, or capsule sweeps, from random places in random directions through one still world.
#include "tools/load/scenario.h"

static const double ROOM_A_BOX = 6, RAY_LENGTH = 50, SWEEP_LENGTH = 10;

static bounds generate(const load_plan *plan, collided_batch *batch, rng *dice) {
    double side = ROOM_A_BOX * cbrt((double)plan->bodies);
    bounds box = {.high = vec_of(side, side, side)};
    for (int64_t i = 0; i < plan->bodies; i++) {
        vec half = random_point(dice, (bounds){vec_of(0.25, 0.25, 0.25), vec_of(1.5, 1.5, 1.5)});
        collided_batch_put(batch,
                           &(collided_put){.body = (uint64_t)i + 1,
                                           .shape = &(collided_shape){.type = COLLIDED_BOX, .half = client_vec(half)},
                                           .position = client_vec(random_point(dice, box))});
    }
    return box;
}

static segment random_path(match *m, double metres) {
    vec from = random_point(&m->dice, m->level->box);
    return (segment){from, vec_step(from, random_direction(&m->dice, m->level->dim), metres * m->level->metre)};
}

static void write_rays(match *m, tick *t) {
    for (int64_t i = 0; i < m->plan->queries; i++) {
        segment path = random_path(m, RAY_LENGTH);
        tick_ray(t,
                 &(collided_ray){.from = client_vec(path.from), .to = client_vec(path.to), .fields = COLLIDED_FIELD_T});
    }
}

static void write_sweeps(match *m, tick *t) {
    double metre = m->level->metre;
    collided_shape capsule = {
        .type = COLLIDED_CAPSULE, .a = {0, -0.5 * metre, 0}, .b = {0, 0.5 * metre, 0}, .radius = 0.4 * metre};
    for (int64_t i = 0; i < m->plan->queries; i++) {
        segment path = random_path(m, SWEEP_LENGTH);
        tick_sweep(t, &(collided_sweep){.shape = &capsule,
                                        .from = client_vec(path.from),
                                        .to = client_vec(path.to),
                                        .fields = COLLIDED_FIELD_T | COLLIDED_FIELD_NORMAL});
    }
}

#define RAW_SCENARIO                                                                                                   \
    .one_world = true, .matches = 4, .bodies = 50000, .rate = 60, .generated_dim = 3, .generate = generate

const scenario scenario_rays = {.name = "rays", .queries = 1024, .write_tick = write_rays, RAW_SCENARIO};
const scenario scenario_sweeps = {.name = "sweeps", .queries = 256, .write_tick = write_sweeps, RAW_SCENARIO};
