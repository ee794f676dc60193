// Each tick: every character runs, jumps or falls by a `move`, and probes for a ledge with a ray. As in Tiled, y is
// down.
#include "tools/load/scenario.h"

enum { ROWS = 32, LEAST_COLUMNS = 16, TILES_A_COLUMN = 8 };

// In metres and seconds. A tile is a metre.
static const double RUN = 6, JUMP = 14, GRAVITY = 30, FASTEST_FALL = 25, JUMPS_A_SECOND = 1.5;

typedef struct {
    vec position;        // By the latest reply.
    double facing, fall; // 1 or -1; the speed downwards.
    bool grounded;
    int64_t spawned_tick; // Replies to earlier ticks tell of its former life.
} character;

static void put_tile(collided_batch *batch, uint64_t *count, int64_t column, int64_t row, bool one_way) {
    static const collided_shape tile = {.type = COLLIDED_BOX, .half = {0.5, 0.5, 0}};
    collided_batch_put(batch, &(collided_put){.body = ++*count,
                                              .shape = &tile,
                                              .position = {(double)column + 0.5, (double)row + 0.5, 0},
                                              .one_way = {0, one_way ? -1 : 0, 0}});
}

// Walls, a floor with steps, and platforms, of which one in four can be jumped through.
static bounds generate(const load_plan *plan, collided_batch *batch, rng *dice) {
    int64_t columns = plan->bodies / TILES_A_COLUMN > LEAST_COLUMNS ? plan->bodies / TILES_A_COLUMN : LEAST_COLUMNS;
    uint64_t count = 0;
    for (int64_t column = 0, depth = 2; column < columns; column++) {
        depth = rng_below(dice, 6) ? depth : 1 + rng_below(dice, 3);
        bool wall = column == 0 || column == columns - 1;
        for (int64_t row = wall ? 0 : ROWS - depth; row < ROWS; row++)
            put_tile(batch, &count, column, row, false);
    }
    for (int64_t row = 3; row < ROWS - 4; row += 2) {
        for (int64_t column = 1 + rng_below(dice, 8); column + 8 < columns; column += 3 + rng_below(dice, 7)) {
            bool one_way = rng_below(dice, 4) == 0;
            for (int64_t end = column + 3 + rng_below(dice, 5); column < end; column++)
                put_tile(batch, &count, column, row, one_way);
        }
    }
    return (bounds){.high = vec_of((double)columns, ROWS, 0)};
}

static bool has_left(const level_outline *level, vec position) {
    return position.y > level->box.high.y || position.x < level->box.low.x || position.x > level->box.high.x;
}

static void spawn(match *m, tick *t, size_t player, const collided_shape *shape) {
    character *c = (character *)m->players + player;
    *c = (character){.position = m->level->spots[rng_below(&m->dice, (uint32_t)m->level->spot_count)],
                     .facing = player % 2 ? 1 : -1,
                     .spawned_tick = t->number};
    collided_batch_put(t->batch, &(collided_put){.body = FIRST_PLAYER_BODY + player,
                                                 .shape = shape,
                                                 .position = client_vec(c->position),
                                                 .layers = LAYER_PLAYERS});
}

static void write_tick(match *m, tick *t) {
    size_t players = (size_t)m->plan->players;
    character *all = m->players;
    double metre = m->level->metre, step = 1 / m->plan->rate;
    collided_shape shape = {.type = COLLIDED_BOX, .half = {0.35 * metre, 0.45 * metre, 0}};
    for (size_t i = 0; i < players; i++)
        if (t->fresh || has_left(m->level, all[i].position))
            spawn(m, t, i, &shape);
    for (size_t i = 0; i < players; i++) {
        vec ahead = vec_add(all[i].position, vec_of(all[i].facing * metre, 0, 0));
        tick_ray(t, &(collided_ray){.from = client_vec(ahead),
                                    .to = {ahead.x, ahead.y + 3 * metre, 0},
                                    .filter.mask = MASK_LEVEL,
                                    .fields = COLLIDED_FIELD_T});
    }
    for (size_t i = 0; i < players; i++) {
        character *c = &all[i];
        bool jumps = c->grounded && rng_between(&m->dice, 0, 1) < JUMPS_A_SECOND * step;
        c->fall = jumps ? -JUMP : fmin((c->grounded ? 0 : c->fall) + GRAVITY * step, FASTEST_FALL);
        c->grounded &= !jumps;
        tick_move(t,
                  &(collided_move){.body = FIRST_PLAYER_BODY + i,
                                   .by = {c->facing * RUN * step * metre, c->fall * step * metre, 0},
                                   .filter.mask = MASK_LEVEL,
                                   .up = {0, -1, 0},
                                   .fields = COLLIDED_FIELD_NORMAL},
                  &shape);
    }
}

static void read_tick(match *m, tick *t) {
    size_t players = (size_t)m->plan->players;
    for (size_t i = 0; i < players; i++) {
        character *c = (character *)m->players + i;
        size_t op = t->last_op + 1 - players + i;
        const collided_result *moved = collided_batch_result(t->batch, op);
        bool stale = t->number < c->spawned_tick || moved->missing;
        if (t->asked.kind == ASK_MOVE && t->asked.op == op) {
            t->asked.path = (segment){c->position, vec_add(c->position, t->asked.path.to)};
            t->asked.kind = stale ? ASK_NOTHING : ASK_MOVE;
        }
        if (stale)
            continue;
        c->position = plain_vec(moved->position);
        c->grounded = moved->grounded;
        for (const collided_hit *hit = moved->hits; hit < moved->hits + moved->hit_count; hit++) {
            if (fabs(hit->normal.x) > 0.8)
                c->facing = hit->normal.x > 0 ? 1 : -1;
            if (hit->normal.y > 0.8)
                c->fall = 0;
        }
    }
}

const scenario scenario_platformer = {.name = "platformer",
                                      .dim = 2,
                                      .matches = 8,
                                      .players = 32,
                                      .bodies = 2000,
                                      .rate = 60,
                                      .rows_a_player = 2,
                                      .player_size = sizeof(character),
                                      .generated_dim = 2,
                                      .generate = generate,
                                      .write_tick = write_tick,
                                      .read_tick = read_tick};
