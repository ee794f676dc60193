// Each tick: move every hitbox, commit, fire rewound shots, test lines of sight, and fly grenades.
#include "tools/load/scenario.h"

enum { HISTORY = 64, SIGHT_LINES = 4, PLAYERS_A_SHOT = 4, PLAYERS_A_GRENADE = 4 };

static const double SIDE = 128, RELIEF = 2, EYE_HEIGHT = 1.65, RANGE = 200;

static const collided_shape head = {.type = COLLIDED_SPHERE, .radius = 0.13};
static const collided_shape torso = {.type = COLLIDED_BOX, .half = {0.22, 0.32, 0.13}};
static const collided_shape arm = {.type = COLLIDED_CAPSULE, .b = {0, -0.55, 0.15}, .radius = 0.06};
static const collided_shape leg = {.type = COLLIDED_CAPSULE, .b = {0, -0.75, 0}, .radius = 0.09};

static const struct {
    const collided_shape *shape;
    double sideways, height;
} hitboxes[] = {{&head, 0, 1.67},  {&torso, 0, 1.2},    {&arm, -0.3, 1.45},
                {&arm, 0.3, 1.45}, {&leg, -0.12, 0.85}, {&leg, 0.12, 0.85}};

enum { HITBOXES = sizeof hitboxes / sizeof *hitboxes };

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

static bounds generate(const load_plan *plan, collided_batch *batch, rng *dice) {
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
                                                  .rotation = turned_about_y(rng_between(dice, 0, M_PI))});
    }
    return (bounds){.high = vec_of(SIDE, RELIEF + 2, SIDE)};
}

static size_t place(const match *m, size_t player, int64_t number, actor out[BODIES_A_PLAYER_MAX]) {
    double heading;
    vec feet = player_stroll(m, player, (double)number, &heading);
    collided_rotation turn = turned_about_y(heading);
    vec side = vec_of(turn.w * turn.w - turn.y * turn.y, 0, -2 * turn.w * turn.y);
    uint64_t owner = player_owner(m, player);
    for (size_t i = 0; i < HITBOXES; i++) {
        vec offset = vec_step(vec_of(0, hitboxes[i].height, 0), side, hitboxes[i].sideways);
        out[i] = (actor){FIRST_PLAYER_BODY + owner * HITBOXES + i, owner, hitboxes[i].shape,
                         vec_step(feet, offset, m->level->metre), turn};
    }
    return HITBOXES;
}

static vec above_player(const match *m, size_t player, double number, double height) {
    return vec_add(player_stroll(m, player, number, &(double){0}), vec_of(0, height * m->level->metre, 0));
}

static size_t other_player(match *m, size_t player) {
    return (player + 1 + rng_below(&m->dice, (uint32_t)m->plan->players - 1)) % (size_t)m->plan->players;
}

// The shooter aims at where its victim was 20 to 200 ms ago, and not very well.
static void shoot(match *m, tick *t, size_t player, vec eye) {
    double behind = fmin(m->plan->rate * rng_between(&m->dice, 0.02, 0.2), HISTORY);
    double then = fmax((double)t->number - behind, 0), metre = m->level->metre;
    vec aim = vec_step(above_player(m, other_player(m, player), then, 1.2), random_direction(&m->dice, 3), 0.4 * metre);
    tick_ray(t, &(collided_ray){.from = client_vec(eye),
                                .to = client_vec(vec_step(eye, vec_unit(vec_sub(aim, eye)), RANGE * metre)),
                                .filter.ignore_owner = player_owner(m, player),
                                .at = {true, then},
                                .fields = COLLIDED_FIELD_OWNER | COLLIDED_FIELD_T | COLLIDED_FIELD_POINT});
}

static void fly_grenade(match *m, tick *t, vec thrower) {
    double metre = m->level->metre;
    vec from = vec_step(thrower, random_direction(&m->dice, 3), 1.5 * metre);
    tick_sweep(t, &(collided_sweep){.shape = &(collided_shape){.type = COLLIDED_SPHERE, .radius = 0.08 * metre},
                                    .from = client_vec(from),
                                    .to = client_vec(vec_step(from, random_direction(&m->dice, 3), metre)),
                                    .fields = COLLIDED_FIELD_T | COLLIDED_FIELD_NORMAL});
}

static void write_tick(match *m, tick *t) {
    size_t players = (size_t)m->plan->players, turn = (size_t)t->number;
    vec *eyes = m->players;
    for (size_t i = 0; i < players; i++)
        eyes[i] = above_player(m, i, (double)t->number, EYE_HEIGHT);
    tick_place_players(m, t);
    collided_batch_commit(t->batch, t->number);
    for (size_t i = turn % PLAYERS_A_SHOT; i < players; i += PLAYERS_A_SHOT)
        shoot(m, t, i, eyes[i]);
    for (size_t i = 0; i < players * SIGHT_LINES; i++)
        tick_ray(t, &(collided_ray){.from = client_vec(eyes[i / SIGHT_LINES]),
                                    .to = client_vec(eyes[other_player(m, i / SIGHT_LINES)]),
                                    .mode = COLLIDED_ANY,
                                    .filter.mask = MASK_LEVEL,
                                    .fields = COLLIDED_FIELD_BODY});
    for (size_t i = turn % PLAYERS_A_GRENADE; i < players; i += PLAYERS_A_GRENADE)
        fly_grenade(m, t, eyes[i]);
}

const scenario scenario_shooter = {.name = "shooter",
                                   .dim = 3,
                                   .history = HISTORY,
                                   .matches = 8,
                                   .players = 16,
                                   .bodies = 500,
                                   .rate = 60,
                                   .rows_a_player = HITBOXES + SIGHT_LINES + 1,
                                   .player_size = sizeof(vec),
                                   .generated_dim = 3,
                                   .generate = generate,
                                   .write_tick = write_tick,
                                   .place = place};
