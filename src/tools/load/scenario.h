// A scenario is a game in outline: the level that it is played on, and what a match sends each tick.
#pragma once

#include "engine/base/random.h"
#include "engine/geom/vec.h"
#include "tools/load/target.h"

// Players have a layer of their own, and so has the ground of a generated level.
#define LAYER_PLAYERS 0x80000000u
#define LAYER_GROUND 0x40000000u
#define MASK_LEVEL (~LAYER_PLAYERS)
// Above the ids that a level is likely to use.
#define FIRST_PLAYER_BODY ((uint64_t)1 << 48)

enum { BODIES_A_PLAYER_MAX = 8, KEPT_HITS = 32 };

typedef struct scenario scenario;

typedef struct {
    const scenario *scenario;
    load_target target;
    const char *level;
    int64_t matches, players, queries, bodies, connections, threads, seed;
    double rate, seconds, budget_ms;
    bool verify;
} load_plan;

// What scenarios know of the level.
typedef struct {
    int dim;
    bounds box;
    double metre; // In the level's units.
    vec *spots;   // Free places; in 3D, on the ground.
    size_t spot_count;
} level_outline;

typedef struct {
    const load_plan *plan;
    const level_outline *level;
    size_t number;
    rng dice;
    void *players; // The scenario's own state for each, zeroed at first.
} match;

// One of a player's bodies, or another that moves.
typedef struct {
    uint64_t body, owner;
    uint32_t layers;
    const collided_shape *shape; // A box, sphere or capsule, in metres.
    vec position;
    collided_rotation rotation;
} actor;

typedef enum { ASK_NOTHING, ASK_RAY, ASK_SWEEP, ASK_OVERLAP, ASK_NEAREST, ASK_MOVE } question_kind;

// A query or a move, kept to be checked.
typedef struct {
    question_kind kind;
    size_t op;
    segment path; // A move's runs from where the mover stood to its goal.
    uint64_t from_body, to_body;
    collided_shape shape;
    double within, snap;
    bool any;
    collided_filter filter;
    uint32_t sight;
    collided_time at, until; // No more than a tick apart.
} question;

typedef struct {
    collided_batch *batch;
    int64_t number;
    bool fresh; // The match's bodies are not in the world yet.
    size_t queries, last_op;
    size_t first_move; // For the scenario to find its results by.
    size_t chosen;     // Which query, counting from 1, becomes `asked`.
    question asked;
} tick;

struct scenario {
    const char *name;
    int dim;        // That a level must have, or 0 for either.
    bool one_world; // All matches share it.
    uint32_t history;
    int64_t matches, players, queries, bodies; // Defaults. 0 for what does not apply.
    double rate;
    size_t rows_a_player; // Roughly, in a tick.
    size_t player_size;

    int generated_dim;
    // Adds the bodies of a level in metres, and returns its bounds.
    bounds (*generate)(const load_plan *plan, collided_batch *batch, rng *dice);
    void (*write_tick)(match *m, tick *t);
    // Optional: takes in the results.
    void (*read_tick)(match *m, tick *t);
    // Optional, both or neither. Where a player was at a tick that has been read and is still in the history,
    vec (*locate)(const match *m, size_t player, int64_t number);
    // and where its bodies then were in the world. Returns how many there are.
    size_t (*place)(const match *m, size_t player, int64_t number, vec feet, actor out[BODIES_A_PLAYER_MAX]);
};

extern const scenario scenario_shooter, scenario_platformer, scenario_mmo, scenario_rays, scenario_sweeps;

// NULL if there is none of that name.
const scenario *scenario_named(const char *name);

// Scenarios add their queries through these, which count them and keep the chosen one.
void tick_ray(tick *t, const collided_ray *ray);
void tick_sweep(tick *t, const collided_sweep *sweep);
void tick_overlap(tick *t, const collided_overlap *overlap);
void tick_nearest(tick *t, const collided_nearest *nearest);
// Its path starts at the origin, until read_tick moves it to where the mover stood.
void tick_move(tick *t, const collided_move *move, const collided_shape *shape);

// Tells the players of all matches apart. Never 0.
static inline uint64_t player_owner(const match *m, size_t player) {
    return m->number * (uint64_t)m->plan->players + player + 1;
}

// Where a player is at any time, on a circle round a spot, and which way it faces.
vec player_stroll(const match *m, size_t player, double number, double *heading);
// The shooter's level: rolling ground with crates and rocks.
bounds generate_battlefield(const load_plan *plan, collided_batch *batch, rng *dice);
// Rolling ground, `side` metres square, with its corner at the origin.
void generate_ground(collided_batch *batch, double side, uint32_t cells, double relief);
double ground_height(double x, double z, double relief);
vec random_point(rng *dice, bounds box);
vec random_direction(rng *dice, int dim);

static inline collided_vec client_vec(vec v) {
    return (collided_vec){v.x, v.y, v.z};
}

static inline vec plain_vec(collided_vec v) {
    return vec_of(v.x, v.y, v.z);
}

static inline collided_rotation turned_about_y(double radians) {
    return (collided_rotation){.y = sin(radians / 2), .w = cos(radians / 2)};
}
