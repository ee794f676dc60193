// One world, in which a match is one game server's share of the players. Each tick they all move and ask who is near;
// some also cast an area spell, and some look for the nearest prop.
#include "tools/load/scenario.h"

enum { PLAYERS_A_SPELL = 8, PLAYERS_A_SEARCH = 4 };

static const double SIDE = 2048, RELIEF = 12, INTEREST = 40, SPELL = 6, SEARCH = 50;

static bounds generate(const load_plan *plan, collided_batch *batch, rng *dice) {
    generate_ground(batch, SIDE, 128, RELIEF);
    for (int64_t i = 0; i < plan->bodies; i++) {
        vec at = random_point(dice, (bounds){.high = vec_of(SIDE, 0, SIDE)});
        at.y = ground_height(at.x, at.z, RELIEF);
        double size = rng_between(dice, 0.5, 2);
        collided_shape tree = {.type = COLLIDED_CAPSULE, .b = {0, 4 * size, 0}, .radius = 0.3 * size};
        collided_shape hut = {.type = COLLIDED_BOX, .half = {2 * size, 2, size}};
        collided_batch_put(batch, &(collided_put){.body = (uint64_t)i + 2,
                                                  .shape = i < plan->bodies / 4 ? &hut : &tree,
                                                  .position = client_vec(at)});
    }
    return (bounds){.high = vec_of(SIDE, RELIEF + 8, SIDE)};
}

static vec locate(const match *m, size_t player, int64_t number) {
    return player_stroll(m, player, (double)number, &(double){0});
}

static size_t place(const match *m, size_t player, int64_t number, vec feet, actor out[BODIES_A_PLAYER_MAX]) {
    (void)number;
    static const collided_shape standing = {
        .type = COLLIDED_CAPSULE, .a = {0, 0.4, 0}, .b = {0, 1.4, 0}, .radius = 0.4};
    static const collided_shape from_above = {.type = COLLIDED_SPHERE, .radius = 0.4};
    uint64_t owner = player_owner(m, player);
    out[0] = (actor){.body = FIRST_PLAYER_BODY + owner,
                     .owner = owner,
                     .shape = m->level->dim == 3 ? &standing : &from_above,
                     .layers = LAYER_PLAYERS,
                     .position = feet};
    return 1;
}

// Returns where it is.
static collided_vec write_player(const match *m, tick *t, size_t player) {
    actor bodies[BODIES_A_PLAYER_MAX];
    place(m, player, t->number, locate(m, player, t->number), bodies);
    collided_vec position = client_vec(bodies->position);
    if (t->fresh)
        collided_batch_put(t->batch, &(collided_put){.body = bodies->body,
                                                     .shape = bodies->shape,
                                                     .position = position,
                                                     .scale = m->level->metre,
                                                     .layers = bodies->layers,
                                                     .owner = bodies->owner});
    else
        collided_batch_set(t->batch, &(collided_set){.body = bodies->body, .position = &position});
    return position;
}

static void look_around(match *m, tick *t, size_t player, double metres, uint32_t mask) {
    collided_shape ball = {.type = COLLIDED_SPHERE, .radius = metres * m->level->metre};
    tick_overlap(t, &(collided_overlap){.shape = &ball,
                                        .position = ((collided_vec *)m->players)[player],
                                        .filter = {.mask = mask, .ignore_owner = player_owner(m, player)},
                                        .fields = COLLIDED_FIELD_BODY});
}

static void write_tick(match *m, tick *t) {
    size_t players = (size_t)m->plan->players, turn = (size_t)t->number;
    collided_vec *positions = m->players;
    for (size_t i = 0; i < players; i++)
        positions[i] = write_player(m, t, i);
    for (size_t i = 0; i < players; i++)
        look_around(m, t, i, INTEREST, LAYER_PLAYERS);
    for (size_t i = turn % PLAYERS_A_SPELL; i < players; i += PLAYERS_A_SPELL)
        look_around(m, t, i, SPELL, ~LAYER_GROUND);
    for (size_t i = turn % PLAYERS_A_SEARCH; i < players; i += PLAYERS_A_SEARCH)
        tick_nearest(t, &(collided_nearest){.position = positions[i],
                                            .within = SEARCH * m->level->metre,
                                            .filter.mask = MASK_LEVEL & ~LAYER_GROUND,
                                            .fields = COLLIDED_FIELD_DISTANCE});
}

const scenario scenario_mmo = {.name = "mmo",
                               .one_world = true,
                               .matches = 32,
                               .players = 64,
                               .bodies = 20000,
                               .rate = 10,
                               .rows_a_player = 3,
                               .player_size = sizeof(collided_vec),
                               .generated_dim = 3,
                               .generate = generate,
                               .write_tick = write_tick,
                               .locate = locate,
                               .place = place};
