#include "tools/demo/match.h"

#include <signal.h>
#include <stdio.h>

#include "common/system/clock.h"
#include "engine/base/random.h"
#include "tools/demo/scene.h"

enum { PLAYERS = 10, TICK_RATE = 64, REMEMBERED_TICKS = 32, LEVEL_LAYER = 1, TICKS_A_SHOT = 9 };
// A player's bodies are numbered from ten times its owner.
enum { TRUNK, HEAD, ARM, RIFLE };
static const char *const PART_NAMES[] = {"trunk", "head", "arm", "rifle"};

// In a character's heights, and seconds.
static const double SPEED = 2.2, GRAVITY = 9, RADIUS = 0.2, CHEST = 0.58, RANGE = 22;

typedef struct {
    vec position, trail[REMEMBERED_TICKS];
    double heading, steering; // In turns, and turns a second.
    double fall;
    size_t move; // Its op in the batch.
} player;

typedef struct {
    scene scene;
    rng dice;
    int64_t tick;
    player players[PLAYERS];
} match;

static volatile sig_atomic_t stopped;

static void stop(int signal) {
    (void)signal;
    stopped = 1;
}

static uint64_t owner_of(int index) {
    return (uint64_t)index + 1;
}

static uint64_t team_layer(int index) {
    return index % 2 ? 4 : 2;
}

static void put_part(match *m, int index, int part, vec a, vec b, double radius) {
    collided_shape shape = {.type = vec_equal(a, b) ? COLLIDED_SPHERE : COLLIDED_CAPSULE,
                            .radius = radius * m->scene.height};
    vec position = m->players[index].position;
    if (shape.type == COLLIDED_SPHERE)
        position = vec_add(position, a);
    shape.a = to_client(a);
    shape.b = to_client(b);
    char label[32];
    snprintf(label, sizeof label, "player %d %s", index + 1, PART_NAMES[part]);
    collided_batch_put(m->scene.batch, &(collided_put){.body = owner_of(index) * 10 + (uint64_t)part,
                                                       .shape = &shape,
                                                       .position = to_client(position),
                                                       .layers = team_layer(index),
                                                       .owner = owner_of(index),
                                                       .label = label});
}

// A point on a player: so many heights ahead, to the side and up.
static vec on_player(const match *m, int index, double ahead, double side, double up) {
    const scene *s = &m->scene;
    double heading = m->players[index].heading;
    vec level = vec_step(vec_scale(scene_heading(s, heading), ahead), scene_heading(s, heading + 0.25), side);
    return scene_raise(s, vec_scale(level, s->height), up);
}

static void spawn(match *m, int index) {
    const scene *s = &m->scene;
    player *p = &m->players[index];
    p->heading = (double)index / PLAYERS;
    p->fall = 0;
    p->position = vec_add(s->stage, on_player(m, index, 1.6, 0, 0.1));
    put_part(m, index, TRUNK, on_player(m, index, 0, 0, RADIUS), on_player(m, index, 0, 0, CHEST), RADIUS);
}

static void pose_hitboxes(match *m, int index) {
    vec head = on_player(m, index, 0.02, 0, 0.89), hand = on_player(m, index, 0.24, 0.17, 0.5);
    put_part(m, index, HEAD, head, head, 0.12);
    put_part(m, index, ARM, on_player(m, index, 0, 0.21, 0.64), hand, 0.055);
    put_part(m, index, RIFLE, on_player(m, index, 0.1, 0.14, 0.56), on_player(m, index, 0.58, 0.1, 0.58), 0.03);
}

static void walk(match *m, int index) {
    scene *s = &m->scene;
    player *p = &m->players[index];
    if (!rng_below(&m->dice, TICK_RATE))
        p->steering = rng_between(&m->dice, -0.2, 0.2);
    p->heading += p->steering / TICK_RATE;
    p->fall += GRAVITY / TICK_RATE;
    p->move = collided_batch_move(
        s->batch, &(collided_move){.body = owner_of(index) * 10 + TRUNK,
                                   .by = to_client(on_player(m, index, SPEED / TICK_RATE, 0, -p->fall / TICK_RATE)),
                                   .filter.mask = LEVEL_LAYER,
                                   .up = {0, s->dim == 3, 0},
                                   .step = s->dim == 3 ? 0.25 * s->height : 0,
                                   .snap = s->dim == 3 ? 0.25 * s->height : 0});
}

// The shooter aims, none too well, at where it saw an enemy. Now and then it names a tick that is yet to come, or
// it leaves the enemy's layer out of the mask: the mistakes that the viewer is there to find.
static void shoot(match *m) {
    scene *s = &m->scene;
    int shooter = (int)rng_below(&m->dice, PLAYERS);
    int target = (shooter + 1 + 2 * (int)rng_below(&m->dice, PLAYERS / 2)) % PLAYERS;
    double lag = rng_between(&m->dice, 5, 18);
    double seen = greater((double)m->tick - lag, 1);
    vec aim = scene_raise(s, m->players[target].trail[(int64_t)seen % REMEMBERED_TICKS], CHEST);
    double at = rng_below(&m->dice, 14) ? seen : (double)m->tick + lag;
    vec from = scene_raise(s, m->players[shooter].position, CHEST);
    for (int axis = 0; axis < s->dim; axis++)
        aim.axis[axis] += rng_between(&m->dice, -0.4, 0.4) * s->height;
    vec way = vec_unit(vec_sub(aim, from));
    collided_filter filter = {.mask = LEVEL_LAYER | team_layer(rng_below(&m->dice, 10) ? target : shooter),
                              .ignore_owner = owner_of(shooter)};
    collided_vec to = to_client(vec_step(from, way, RANGE * s->height));
    collided_shape rocket = {.type = COLLIDED_SPHERE, .radius = 0.12 * s->height};
    if (rng_below(&m->dice, 5))
        collided_batch_ray(s->batch,
                           &(collided_ray){.from = to_client(from), .to = to, .filter = filter, .at.tick = at});
    else
        collided_batch_sweep(
            s->batch,
            &(collided_sweep){.shape = &rocket, .from = to_client(from), .to = to, .filter = filter, .at.tick = at});
}

static void follow_move(match *m, int index) {
    const scene *s = &m->scene;
    player *p = &m->players[index];
    const collided_result *moved = collided_batch_result(s->batch, p->move);
    vec step = vec_sub(from_client(moved->position), p->position);
    p->position = from_client(moved->position);
    if (moved->grounded)
        p->fall = 0;
    if (vec_dot(step, scene_heading(s, p->heading)) < 0.7 * SPEED * s->height / TICK_RATE)
        p->heading += copysign(1.5, p->steering) / TICK_RATE;
}

static bool is_lost(const scene *s, vec position) {
    vec inside = vec_min(vec_max(position, s->low), s->high);
    return vec_length(vec_sub(position, inside)) > 6 * s->height;
}

// One round trip: hitboxes go where the last moves ended, the tick is committed, shots are checked, players move on.
static bool play_tick(match *m) {
    scene *s = &m->scene;
    collided_batch_clear(s->batch);
    m->tick++;
    for (int i = 0; i < PLAYERS; i++) {
        if (m->tick == 1 || is_lost(s, m->players[i].position))
            spawn(m, i);
        pose_hitboxes(m, i);
        m->players[i].trail[m->tick % REMEMBERED_TICKS] = m->players[i].position;
    }
    collided_batch_commit(s->batch, m->tick);
    if (!rng_below(&m->dice, TICKS_A_SHOT))
        shoot(m);
    for (int i = 0; i < PLAYERS; i++)
        walk(m, i);
    if (!collided_batch_run(s->batch, &s->error))
        return false;
    for (int i = 0; i < PLAYERS; i++)
        follow_move(m, i);
    return true;
}

static bool play(match *m) {
    for (int64_t due = clock_now(); !stopped;) {
        // An interrupt from the terminal reaches the server too, which may go first.
        if (!play_tick(m))
            return stopped;
        due = (due < clock_now() - CLOCK_SECOND ? clock_now() : due) + CLOCK_SECOND / TICK_RATE;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / CLOCK_SECOND, due % CLOCK_SECOND},
                        NULL);
    }
    return true;
}

bool match_run(const char *address, const char *http_address, const flag_list *level, collided_error *error) {
    collided_client *client = remote_connect(&(remote_flags){.server = address}, error);
    if (!client)
        return false;
    match m = {.dice = {1}};
    bool played = scene_load(&m.scene, client, address, level) && scene_find_stage(&m.scene) && play_tick(&m);
    if (played) {
        signal(SIGINT, stop);
        signal(SIGTERM, stop);
        printf("A match is running on %s. Ctrl-C ends it. Watch it at\n\n    http://%s/\n\n", address, http_address);
        fflush(stdout);
        played = play(&m);
    }
    *error = m.scene.error;
    scene_free(&m.scene);
    collided_close(client);
    return played;
}
