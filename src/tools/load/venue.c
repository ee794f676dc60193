#include "tools/load/venue.h"

#include "tools/load/channels.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SPOTS = 4096, SPOT_ROUNDS = 4 };

// Sending a level is not what is being timed.
static const double LEAST_TIMEOUT = 60;

// The importer reports its own errors.
static bool import_level(const load_plan *plan, size_t copy, const char *name, collided_error *error) {
    const remote_flags *remote = &plan->target.remote;
    char program[PATH_MAX], *addresses = remote_rotate(remote, copy);
    const char *command[12] = {"collided", "import", "--server", addresses, "--world", name}, **next = command + 6;
    if (remote->token_file) {
        *next++ = "--token-file";
        *next++ = remote->token_file;
    } else {
        unsetenv("COLLIDED_TOKEN_FILE");
    }
    *next++ = "--";
    *next = plan->level;

    pid_t child = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int status = -1, problem = addresses && own_program(program)
                                   ? posix_spawn(&child, program, &actions, NULL, (char *const *)command, environ)
                                   : errno;
    posix_spawn_file_actions_destroy(&actions);
    if (child > 0 && !problem)
        waitpid(child, &status, 0);
    free(addresses);
    if (problem)
        return remote_error(error, "", "cannot run the importer: %s", strerror(problem));
    return status == 0 || remote_error(error, "", "%s was not loaded", plan->level);
}

static bool generate_level(venue *v, collided_error *error) {
    collided_batch *batch = collided_batch_new(v->world);
    if (!batch)
        return remote_error(error, "", "out of memory");
    v->outline.dim = v->plan->scenario->generated_dim;
    v->outline.metre = 1;
    v->outline.box = v->plan->scenario->generate(v->plan, batch, &(rng){(uint64_t)v->plan->seed});
    bool sent = collided_batch_run(batch, error);
    collided_batch_free(batch);
    return sent;
}

static void disconnect(venue *v) {
    collided_world_free(v->world);
    collided_close(v->client);
    v->world = NULL;
    v->client = NULL;
}

static bool add_copy(venue *v, collided_error *error) {
    const load_plan *plan = v->plan;
    remote_flags patient = plan->target.remote;
    patient.timeout = fmax(patient.timeout, LEAST_TIMEOUT);
    disconnect(v);
    if (!(v->client = remote_connect_nth(&patient, v->copies, error)))
        return false;
    char name[WORLD_NAME_MAX];
    target_world_name(&plan->target, "level", v->copies, name);
    if (plan->level && !import_level(plan, v->copies++, name, error))
        return false;
    v->copies += !plan->level;
    // An imported world gets these settings by becoming a copy of itself.
    collided_world_options options = {.dim = plan->level ? 0 : plan->scenario->generated_dim,
                                      .from = plan->level ? name : NULL,
                                      .replace = plan->level,
                                      .durable = plan->target.durable,
                                      .ttl = plan->seconds + LEFTOVER_TTL};
    v->world = collided_world_create(v->client, name, &options, error);
    return v->world && (plan->level || generate_level(v, error));
}

// A 3D level of a plausible size is taken to be in metres. Others, and 2D ones, are measured by their own extent.
static bool measure_level(venue *v, collided_error *error) {
    const scenario *game = v->plan->scenario;
    level_outline *level = &v->outline;
    level->dim = v->replica.dim;
    level->box = v->replica.box;
    if (game->dim && game->dim != level->dim)
        return remote_error(error, "", "%s needs a %dD level, but %s is %dD", game->name, game->dim, v->plan->level,
                            level->dim);
    vec size = vec_sub(level->box.high, level->box.low);
    double span = vec_reach(size);
    if (span == 0)
        return remote_error(error, "", "%s has nothing to collide with", v->plan->level);
    if (level->dim == 2)
        level->metre = fmax(fmin(size.x, size.y), span / 16) / 32;
    else
        level->metre = span >= 16 && span <= 4096 ? 1 : span / 128;
    return true;
}

// In 3D a spot is where a ray comes down on level ground; in 2D, where a circle fits.
static bool find_spots(venue *v, collided_batch *batch, rng *dice, collided_error *error) {
    level_outline *level = &v->outline;
    size_t first = level->spot_count;
    collided_shape room = {.type = COLLIDED_SPHERE, .radius = 0.6 * level->metre};
    collided_batch_clear(batch);
    for (size_t i = first; i < SPOTS; i++) {
        vec at = level->spots[i] = random_point(dice, level->box);
        if (level->dim == 2)
            collided_batch_overlap(batch, &(collided_overlap){.shape = &room, .position = client_vec(at), .limit = 1});
        else
            collided_batch_ray(batch, &(collided_ray){.from = {at.x, at.y + level->metre, at.z},
                                                      .to = {at.x, level->box.low.y - level->metre, at.z}});
    }
    if (!collided_batch_run(batch, error))
        return false;
    for (size_t i = first; i < SPOTS; i++) {
        const collided_result *found = collided_batch_result(batch, i - first);
        if (level->dim == 2 && !found->hit_count && !found->error)
            level->spots[level->spot_count++] = level->spots[i];
        else if (level->dim == 3 && found->hit_count && found->hits->normal.y > 0.7)
            level->spots[level->spot_count++] = plain_vec(found->hits->point);
    }
    return true;
}

static bool survey(venue *v, collided_error *error) {
    collided_batch *batch = collided_batch_new(v->world);
    v->outline.spots = calloc(SPOTS, sizeof(vec));
    bool sound = (batch && v->outline.spots) || remote_error(error, "", "out of memory");
    rng dice = {mix64((uint64_t)v->plan->seed)};
    for (int round = 0; sound && batch && v->outline.spots && round < SPOT_ROUNDS; round++)
        sound = find_spots(v, batch, &dice, error);
    collided_batch_free(batch);
    return sound && (v->outline.spot_count ||
                     remote_error(error, "", "the level has no place for a player; in 3D, y must be up"));
}

bool venue_open(venue *v, const load_plan *plan, collided_error *error) {
    *v = (venue){.plan = plan};
    size_t copies = remote_address_count(&plan->target.remote);
    do {
        if (!add_copy(v, error))
            return false;
    } while (v->copies < copies && !load_interruption());
    if ((plan->level || plan->verify) && !replica_read(&v->replica, v->world, error))
        return false;
    return (!plan->level || measure_level(v, error)) && (!plan->players || survey(v, error));
}

void venue_close(venue *v) {
    replica_free(&v->replica);
    disconnect(v);
    free(v->outline.spots);
    target_drop_worlds(&v->plan->target, "level", v->copies);
}
