// The shooter's generated level.
#include "tools/load/scenario.h"

enum { STONE, WOOD };

static const double SIDE = 128, RELIEF = 2;

// A lumpy ball, as a mesh of 256 triangles.
static void define_rock(collided_batch *batch, rng *dice) {
    enum { RINGS = 9, AROUND = 16 };
    float vertices[RINGS * AROUND][3];
    uint32_t indices[(RINGS - 1) * AROUND][6];
    for (uint32_t i = 0; i < RINGS * AROUND; i++) {
        uint32_t ring = i / AROUND, next = ring * AROUND + (i + 1) % AROUND;
        double up = M_PI * ring / (RINGS - 1), round = 2 * M_PI * (i % AROUND) / AROUND;
        double reach = sin(up) * rng_between(dice, 0.85, 1.15);
        memcpy(vertices[i], (float[]){(float)(reach * cos(round)), (float)cos(up), (float)(reach * sin(round))},
               sizeof *vertices);
        if (ring + 1 < RINGS)
            memcpy(indices[i], (uint32_t[]){i, next, i + AROUND, next, next + AROUND, i + AROUND}, sizeof *indices);
    }
    collided_batch_define(batch, "rock",
                          &(collided_shape){.type = COLLIDED_MESH,
                                            .vertices = (float *)vertices,
                                            .vertex_count = RINGS * AROUND,
                                            .indices = (uint32_t *)indices,
                                            .index_count = (RINGS - 1) * AROUND * 6});
}

bounds generate_battlefield(const load_plan *plan, collided_batch *batch, rng *dice) {
    generate_ground(batch, SIDE, 128, RELIEF);
    define_rock(batch, dice);
    for (int64_t i = 0; i < plan->bodies; i++) {
        vec at = random_point(dice, (bounds){.high = vec_of(SIDE, 0, SIDE)});
        at.y = ground_height(at.x, at.z, RELIEF) + 0.4;
        vec half = random_point(dice, (bounds){vec_of(0.3, 0.4, 0.2), vec_of(1.5, 1.5, 0.6)});
        collided_shape shape = i < plan->bodies / 5 ? (collided_shape){.name = "rock"}
                                                    : (collided_shape){.type = COLLIDED_BOX, .half = client_vec(half)};
        collided_batch_put(batch, &(collided_put){.body = (uint64_t)i + 2,
                                                  .shape = &shape,
                                                  .position = client_vec(at),
                                                  .rotation = turned_about_y(rng_between(dice, 0, M_PI)),
                                                  .material = shape.name ? STONE : WOOD});
    }
    return (bounds){.high = vec_of(SIDE, RELIEF + 2, SIDE)};
}
