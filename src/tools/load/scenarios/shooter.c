// A whole tick in one batch: lifts push, players move and their hitboxes follow, the tick is committed, and then come
// shots, lines of sight, projectiles and blasts, which start from the players' heads.
#include "tools/load/scenario.h"

// The players' capsules, which only move. Queries are after their hitboxes, on LAYER_PLAYERS.
#define LAYER_MOVERS 0x20000000u
#define MASK_SOLID (MASK_LEVEL & ~LAYER_MOVERS)

enum { HISTORY = 64, SIGHT_LINES = 4, PLAYERS_A_SHOT = 4, PLAYERS_A_PROJECTILE = 4, PLAYERS_A_BLAST = 64 };
enum { PLAYERS_A_LIFT = 8, SURFACES_A_SHOT = 4 };

// In metres and seconds.
static const double RANGE = 200, BLAST = 8, GRAVITY = 20, FASTEST_FALL = 50, JUMP = 6, JUMPS_A_SECOND = 0.2,
                    STEP = 0.35;
static const double PROJECTILE_SPEED = 60, LIFT_RISE = 1.5, LIFT_PERIOD = 6, CROUCH_PERIOD = 8;

static const collided_shape head = {.type = COLLIDED_SPHERE, .radius = 0.13};
static const collided_shape torso = {.type = COLLIDED_BOX, .half = {0.22, 0.32, 0.13}};
static const collided_shape arm = {.type = COLLIDED_CAPSULE, .b = {0, -0.55, 0.15}, .radius = 0.06};
static const collided_shape leg = {.type = COLLIDED_CAPSULE, .b = {0, -0.75, 0}, .radius = 0.09};
static const collided_shape deck = {.type = COLLIDED_BOX, .half = {2, 0.1, 2}};

static const struct {
    const collided_shape *shape;
    double sideways, height, swing;
} hitboxes[] = {{&head, 0, 1.67, 0},     {&torso, 0, 1.2, 0},       {&arm, -0.3, 1.45, 0.1},
                {&arm, 0.3, 1.45, -0.1}, {&leg, -0.12, 0.85, -0.2}, {&leg, 0.12, 0.85, 0.2}};

// A player's bodies are its hitboxes and these two.
enum { HEAD = 0, HITBOXES = sizeof hitboxes / sizeof *hitboxes, CAPSULE = HITBOXES, LIFT };
_Static_assert((int)LIFT < (int)BODIES_A_PLAYER_MAX, "each body has an id of its own");

typedef struct {
    vec feet;               // As of the last tick that was read.
    vec trail[HISTORY + 1]; // The same at each tick of the history, by its number.
    double rising;
    bool grounded, crouched, fallen;
    int64_t spawned_tick;
} soldier;

static soldier *soldier_of(const match *m, size_t player) {
    return (soldier *)m->players + player;
}

static uint64_t body_of(const match *m, size_t player, size_t part) {
    return FIRST_PLAYER_BODY + player_owner(m, player) * BODIES_A_PLAYER_MAX + part;
}

static vec home_of(const match *m, size_t player) {
    return m->level->spots[mix64((uint64_t)m->plan->seed ^ mix64(player_owner(m, player))) % m->level->spot_count];
}

// From 0 to 1 and round again, out of step with the other players.
static double phase_of(const match *m, size_t player, int64_t number, double period) {
    return fmod((double)number / m->plan->rate / period + 0.37 * (double)player_owner(m, player), 1);
}

static bool wants_to_crouch(const match *m, size_t player, int64_t number) {
    return phase_of(m, player, number, CROUCH_PERIOD) < 0.2;
}

static collided_shape capsule_of(const match *m, bool crouched) {
    double metre = m->level->metre;
    return (collided_shape){
        .type = COLLIDED_CAPSULE, .a.y = 0.4 * metre, .b.y = (crouched ? 0.8 : 1.4) * metre, .radius = 0.4 * metre};
}

static collided_rotation facing_of(const match *m, size_t player, int64_t number) {
    double heading;
    player_stroll(m, player, (double)number, &heading);
    return turned_about_y(heading);
}

// In the frame of the player's capsule.
static vec hitbox_offset(const match *m, size_t player, int64_t number, size_t part) {
    double stride = 4 * fabs(phase_of(m, player, number, 1) - 0.5) - 1;
    return vec_scale(vec_of(hitboxes[part].sideways, hitboxes[part].height, hitboxes[part].swing * stride),
                     m->level->metre);
}

// It is on the way of the player that it is numbered after, and comes down flush with the ground.
static vec lift_position(const match *m, size_t player, int64_t number) {
    double height = LIFT_RISE * fmax(-cos(2 * M_PI * phase_of(m, player, number, LIFT_PERIOD)), 0) - deck.half.y;
    return vec_add(home_of(m, player), vec_of(0, height * m->level->metre, 0));
}

static vec locate(const match *m, size_t player, int64_t number) {
    return soldier_of(m, player)->trail[number % (HISTORY + 1)];
}

static size_t place(const match *m, size_t player, int64_t number, vec feet, actor out[BODIES_A_PLAYER_MAX]) {
    collided_rotation turn = facing_of(m, player, number);
    double cosine = turn.w * turn.w - turn.y * turn.y, sine = 2 * turn.w * turn.y;
    for (size_t i = 0; i < HITBOXES; i++) {
        vec own = hitbox_offset(m, player, number, i);
        vec offset = vec_of(own.x * cosine + own.z * sine, own.y, own.z * cosine - own.x * sine);
        out[i] = (actor){body_of(m, player, i), player_owner(m, player), LAYER_PLAYERS,
                         hitboxes[i].shape,     vec_add(feet, offset),   turn};
    }
    if (player % PLAYERS_A_LIFT)
        return HITBOXES;
    out[HITBOXES] = (actor){.body = body_of(m, player, LIFT),
                            .layers = LAYER_GROUND,
                            .shape = &deck,
                            .position = lift_position(m, player, number)};
    return HITBOXES + 1;
}

static void spawn(match *m, tick *t, size_t player) {
    soldier *s = soldier_of(m, player);
    s->feet = vec_add(home_of(m, player), vec_of(0, STEP * m->level->metre, 0));
    s->spawned_tick = t->number;
    s->rising = 0;
    s->grounded = s->crouched = s->fallen = false;
    collided_shape capsule = capsule_of(m, false);
    uint64_t owner = player_owner(m, player), parent = body_of(m, player, CAPSULE);
    collided_batch_put(t->batch, &(collided_put){.body = parent,
                                                 .shape = &capsule,
                                                 .position = client_vec(s->feet),
                                                 .layers = LAYER_MOVERS,
                                                 .owner = owner,
                                                 .teleport = true});
    for (size_t i = 0; t->fresh && i < HITBOXES; i++)
        collided_batch_put(t->batch, &(collided_put){.body = body_of(m, player, i),
                                                     .shape = hitboxes[i].shape,
                                                     .position = client_vec(hitbox_offset(m, player, t->number, i)),
                                                     .scale = m->level->metre,
                                                     .layers = LAYER_PLAYERS,
                                                     .owner = owner,
                                                     .parent = parent});
    if (t->fresh && player % PLAYERS_A_LIFT == 0)
        collided_batch_put(t->batch, &(collided_put){.body = body_of(m, player, LIFT),
                                                     .shape = &deck,
                                                     .position = client_vec(lift_position(m, player, t->number)),
                                                     .scale = m->level->metre,
                                                     .layers = LAYER_GROUND});
}

// Turns the players, and swings their limbs.
static void pose_players(const match *m, tick *t) {
    for (size_t player = 0; player < (size_t)m->plan->players; player++) {
        collided_rotation turn = facing_of(m, player, t->number);
        collided_batch_set(t->batch, &(collided_set){.body = body_of(m, player, CAPSULE), .rotation = &turn});
    }
    for (size_t player = 0; player < (size_t)m->plan->players; player++) {
        for (size_t i = 0; i < HITBOXES; i++) {
            collided_vec offset = client_vec(hitbox_offset(m, player, t->number, i));
            if (hitboxes[i].swing != 0)
                collided_batch_set(t->batch, &(collided_set){.body = body_of(m, player, i), .position = &offset});
        }
    }
}

static void push_lift(const match *m, tick *t, size_t player) {
    collided_vec position = client_vec(lift_position(m, player, t->number));
    collided_batch_push(t->batch, &(collided_push){.body = body_of(m, player, LIFT),
                                                   .position = &position,
                                                   .movers = LAYER_MOVERS,
                                                   .up = {0, 1, 0},
                                                   .filter.mask = MASK_SOLID,
                                                   .fields = COLLIDED_FIELD_BODY | COLLIDED_FIELD_POSITION});
}

// It runs in circles, as far as the level lets it.
static void move_player(match *m, tick *t, size_t player) {
    soldier *s = soldier_of(m, player);
    double metre = m->level->metre, seconds = 1 / m->plan->rate, now = (double)t->number;
    bool jumps = s->grounded && rng_between(&m->dice, 0, 1) < JUMPS_A_SECOND * seconds;
    s->rising = jumps ? JUMP : fmax((s->grounded && s->rising < 0 ? 0 : s->rising) - GRAVITY * seconds, -FASTEST_FALL);
    s->grounded &= !jumps;
    vec by = vec_sub(player_stroll(m, player, now + 1, &(double){0}), player_stroll(m, player, now, &(double){0}));
    bool crouches = wants_to_crouch(m, player, t->number);
    collided_shape wanted = capsule_of(m, crouches);
    tick_move(t,
              &(collided_move){.body = body_of(m, player, CAPSULE),
                               .by = {by.x, s->rising * seconds * metre, by.z},
                               .shape = crouches == s->crouched ? NULL : &wanted,
                               .filter.mask = MASK_SOLID,
                               .up = {0, 1, 0},
                               .step = STEP * metre,
                               .snap = STEP * metre,
                               .fields = COLLIDED_FIELD_NORMAL},
              &wanted);
}

static size_t other_player(match *m, size_t player) {
    return (player + 1 + rng_below(&m->dice, (uint32_t)m->plan->players - 1)) % (size_t)m->plan->players;
}

// From a player's head to about the chest of another.
static vec aim_of(match *m, size_t player) {
    vec between = vec_sub(soldier_of(m, other_player(m, player))->feet, soldier_of(m, player)->feet);
    return vec_step(between, vec_add(vec_of(0, -1, 0), random_direction(&m->dice, 3)), 0.4 * m->level->metre);
}

// It is rewound by 20 to 200 ms, and reports the surfaces that it may pierce.
static void shoot(match *m, tick *t, size_t player) {
    double behind = fmin(m->plan->rate * rng_between(&m->dice, 0.02, 0.2), HISTORY);
    tick_ray(t, &(collided_ray){.from_body = body_of(m, player, HEAD),
                                .to_body = body_of(m, player, HEAD),
                                .to = client_vec(vec_scale(vec_unit(aim_of(m, player)), RANGE * m->level->metre)),
                                .mode = COLLIDED_ALL,
                                .limit = SURFACES_A_SHOT,
                                .filter = {.mask = ~LAYER_MOVERS, .ignore_owner = player_owner(m, player)},
                                .at = {true, fmax((double)t->number - behind, 0)},
                                .fields = COLLIDED_FIELD_BODY | COLLIDED_FIELD_OWNER | COLLIDED_FIELD_T |
                                          COLLIDED_FIELD_MATERIAL});
}

// The last tick of its flight, in which it passes a player.
static void fly_projectile(match *m, tick *t, size_t target) {
    double metre = m->level->metre;
    vec passes = vec_scale(vec_add(vec_of(0, -1, 0), random_direction(&m->dice, 3)), 0.5 * metre);
    vec half_way = vec_scale(random_direction(&m->dice, 3), PROJECTILE_SPEED / m->plan->rate / 2 * metre);
    tick_sweep(t, &(collided_sweep){.shape = &(collided_shape){.type = COLLIDED_SPHERE, .radius = 0.08 * metre},
                                    .from_body = body_of(m, target, HEAD),
                                    .from = client_vec(vec_sub(passes, half_way)),
                                    .to_body = body_of(m, target, HEAD),
                                    .to = client_vec(vec_add(passes, half_way)),
                                    .filter.mask = ~LAYER_MOVERS,
                                    .at = {true, fmax((double)t->number - 1, 0)},
                                    .until = {true, (double)t->number},
                                    .fields = COLLIDED_FIELD_T | COLLIDED_FIELD_NORMAL});
}

static void blast(match *m, tick *t, size_t target) {
    vec offset = vec_scale(random_direction(&m->dice, 3), BLAST / 2 * m->level->metre);
    tick_nearest(t, &(collided_nearest){.from_body = body_of(m, target, HEAD),
                                        .position = {offset.x, 0, offset.z},
                                        .within = BLAST * m->level->metre,
                                        .limit = KEPT_HITS,
                                        .filter.mask = LAYER_PLAYERS,
                                        .sight = MASK_SOLID,
                                        .fields = COLLIDED_FIELD_BODY | COLLIDED_FIELD_DISTANCE});
}

static void write_tick(match *m, tick *t) {
    size_t players = (size_t)m->plan->players, turn = (size_t)t->number;
    for (size_t i = 0; i < players; i++)
        if (t->fresh || soldier_of(m, i)->fallen)
            spawn(m, t, i);
    pose_players(m, t);
    for (size_t i = 0; i < players; i += PLAYERS_A_LIFT)
        push_lift(m, t, i);
    for (size_t i = 0; i < players; i++)
        move_player(m, t, i);
    t->first_move = t->last_op + 1 - players;
    collided_batch_commit(t->batch, t->number);

    for (size_t i = turn % PLAYERS_A_SHOT; i < players; i += PLAYERS_A_SHOT)
        shoot(m, t, i);
    for (size_t i = 0; i < players * SIGHT_LINES; i++)
        tick_ray(t, &(collided_ray){.from_body = body_of(m, i / SIGHT_LINES, HEAD),
                                    .to_body = body_of(m, other_player(m, i / SIGHT_LINES), HEAD),
                                    .mode = COLLIDED_ANY,
                                    .filter.mask = MASK_SOLID,
                                    .fields = COLLIDED_FIELD_BODY});
    for (size_t i = turn % PLAYERS_A_PROJECTILE; i < players; i += PLAYERS_A_PROJECTILE)
        fly_projectile(m, t, i);
    for (size_t i = turn % PLAYERS_A_BLAST; i < players; i += PLAYERS_A_BLAST)
        blast(m, t, i);
}

// Where the last tick, and then this one's lifts, left a player.
static vec start_of_move(const match *m, const tick *t, size_t player) {
    vec start = soldier_of(m, player)->feet;
    size_t lifts = ((size_t)m->plan->players + PLAYERS_A_LIFT - 1) / PLAYERS_A_LIFT;
    for (size_t op = t->first_move - lifts; op < t->first_move; op++) {
        const collided_result *pushed = collided_batch_result(t->batch, op);
        for (size_t i = 0; i < pushed->hit_count; i++)
            if (pushed->hits[i].body == body_of(m, player, CAPSULE))
                start = plain_vec(pushed->hits[i].position);
    }
    return start;
}

static void read_tick(match *m, tick *t) {
    question *asked = &t->asked;
    for (size_t i = 0; i < (size_t)m->plan->players; i++) {
        soldier *s = soldier_of(m, i);
        const collided_result *moved = collided_batch_result(t->batch, t->first_move + i);
        bool chosen = asked->kind == ASK_MOVE && asked->op == t->first_move + i;
        s->trail[t->number % (HISTORY + 1)] = plain_vec(moved->position);
        // The check does not follow a player from one life to the next.
        if (asked->at.rewind ? asked->at.tick < (double)s->spawned_tick : chosen && t->number < s->spawned_tick)
            asked->kind = ASK_NOTHING;
        if (t->number < s->spawned_tick)
            continue;
        if (moved->resized)
            s->crouched = wants_to_crouch(m, i, t->number);
        if (chosen) {
            vec start = start_of_move(m, t, i);
            asked->path = (segment){start, vec_add(start, asked->path.to)};
            asked->shape = capsule_of(m, s->crouched);
        }
        s->feet = plain_vec(moved->position);
        s->grounded = moved->grounded;
        s->fallen = moved->missing || s->feet.y < m->level->box.low.y - m->level->metre;
    }
}

const scenario scenario_shooter = {.name = "shooter",
                                   .dim = 3,
                                   .history = HISTORY,
                                   .matches = 8,
                                   .players = 16,
                                   .bodies = 500,
                                   .rate = 60,
                                   .rows_a_player = HITBOXES + SIGHT_LINES + 1,
                                   .player_size = sizeof(soldier),
                                   .generated_dim = 3,
                                   .generate = generate_battlefield,
                                   .write_tick = write_tick,
                                   .read_tick = read_tick,
                                   .locate = locate,
                                   .place = place};
