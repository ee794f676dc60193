// Gets a level into the demo's server.
#include "common/json/json.h"
#include "engine/base/random.h"
#include "tools/demo/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// Half a minute of the match: time to pause the viewer and try rays of one's own.
enum { HISTORY_TICKS = 2048 };

static void add(scene *s, const collided_shape *shape, vec position, double turn) {
    collided_batch_put(s->batch, &(collided_put){.body = FIRST_LEVEL_BODY + s->bodies++,
                                                 .shape = shape,
                                                 .position = to_client(position),
                                                 .rotation = {.y = sin(turn / 2), .w = cos(turn / 2)}});
}

static void add_box(scene *s, vec half, vec foot, double turn) {
    add(s, &(collided_shape){.type = COLLIDED_BOX, .half = to_client(half)}, vec_add(foot, vec_of(0, half.y, 0)), turn);
}

// The ground is a mesh: flat, but for a hill in one corner.
static void add_ground(scene *s) {
    enum { CELLS = 40, SIDE = CELLS + 1 };
    float vertices[SIDE * SIDE][3];
    uint32_t indices[CELLS * CELLS][6];
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t row = i / SIDE, column = i % SIDE;
        double x = column * 0.7 - 14, z = row * 0.7 - 14, reach = fmin(hypot(x + 9, z - 8.5) / 5, 1);
        memcpy(vertices[i], (float[3]){(float)x, (float)(1.2 + 1.2 * cos(M_PI * reach)), (float)z}, sizeof *vertices);
        if (row < CELLS && column < CELLS)
            memcpy(indices[row * CELLS + column], (uint32_t[6]){i, i + SIDE, i + 1, i + 1, i + SIDE, i + SIDE + 1},
                   sizeof *indices);
    }
    collided_shape mesh = {.type = COLLIDED_MESH,
                           .vertices = (float *)vertices,
                           .vertex_count = SIDE * SIDE,
                           .indices = (uint32_t *)indices,
                           .index_count = CELLS * CELLS * 6};
    add(s, &mesh, vec_of(0, 0, 0), 0);
    s->triangles = CELLS * CELLS * 2;
}

static bool build_arena(scene *s) {
    s->low = vec_of(-14, 0, -14);
    s->high = vec_of(14, 5, 14);
    add_ground(s);
    add_box(s, vec_of(14, 1.5, 0.4), vec_of(0, 0, -13.6), 0);
    add_box(s, vec_of(0.4, 1.5, 14), vec_of(-13.6, 0, 0), 0);
    add_box(s, vec_of(14, 0.4, 0.4), vec_of(0, 0, 13.6), 0);
    add_box(s, vec_of(0.4, 0.4, 14), vec_of(13.6, 0, 0), 0);

    add_box(s, vec_of(3, 1.25, 3), vec_of(-10, 0, -10), 0);
    add(s, &(collided_shape){.type = COLLIDED_SPHERE, .radius = 2.2}, vec_of(-10, 2.6, -10), 0);
    for (int step = 0; step < 4; step++)
        add_box(s, vec_of(2, 1 - 0.25 * step, 0.5), vec_of(-10, 0, -6.5 + step), 0);
    static const collided_vec ramp[] = {{0, 0, -2}, {0, 0, 2}, {0, 2.5, -2}, {0, 2.5, 2}, {7, 0, -2}, {7, 0, 2}};
    add(s, &(collided_shape){.type = COLLIDED_HULL, .points = ramp, .point_count = 6}, vec_of(-7, 0, -10), 0);

    for (int i = 0; i < 3; i++)
        add(s, &(collided_shape){.type = COLLIDED_CAPSULE, .b = {0, 4, 0}, .radius = 0.8}, vec_of(4 + 3.5 * i, 0, -9),
            0);
    rng dice = {7};
    for (int i = 0; i < 5; i++) {
        double half = rng_between(&dice, 0.7, 1.2);
        add_box(s, vec_of(half, half, half),
                vec_scale(scene_heading(s, 0.07 * i - 0.03), rng_between(&dice, 9.5, 11.5)),
                rng_between(&dice, 0, M_PI));
    }
    return collided_batch_run(s->batch, &s->error);
}

// Runs `collided import --json`, which reports its own errors, and collects what it prints.
static bool run_importer(const char *address, const flag_list *level, packer *report, collided_error *error) {
    const char *path = level->items[0];
    const char *command[FLAG_LIST_MAX + 9] = {"collided", "import"};
    const char *ours[] = {"--server", address, "--world", "level", "--json", "--", path};
    memcpy(command + 2, level->items + 1, (level->count - 1) * sizeof *command);
    memcpy(command + 1 + level->count, ours, sizeof ours);
    char program[PATH_MAX], chunk[4096];
    int output[2], status = -1;
    if (!own_program(program) || pipe2(output, O_CLOEXEC) != 0)
        return remote_error(error, "", "cannot run the importer: %s", strerror(errno));

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    unsetenv("COLLIDED_TOKEN_FILE");
    int problem = posix_spawn(&child, program, &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(output[1]);
    for (ssize_t size; (size = read(output[0], chunk, sizeof chunk)) > 0;)
        pack_bytes(report, chunk, (size_t)size);
    close(output[0]);
    if (problem)
        return remote_error(error, "", "cannot run the importer: %s", strerror(problem));
    waitpid(child, &status, 0);
    return status == 0 || remote_error(error, "", "%s was not loaded", path);
}

static vec vector_of(const msgpack_object *list) {
    return vec_of(object_number(object_at(list, 0)), object_number(object_at(list, 1)),
                  object_number(object_at(list, 2)));
}

static bool import_level(scene *s, const char *address, const flag_list *level) {
    packer text = {0}, packed = {0};
    char problem[JSON_ERROR_MAX];
    msgpack_unpacked report;
    msgpack_unpacked_init(&report);
    bool loaded = run_importer(address, level, &text, &s->error);
    if (loaded && json_to_msgpack(text.data, text.size, MSGPACK(&packed), problem))
        msgpack_unpack_next(&report, packed.data, packed.size, NULL);

    const msgpack_object *corners = object_get(&report.data, "bounds"),
                         *warnings = object_get(&report.data, "warnings");
    s->bodies = object_uint(object_get(&report.data, "bodies"));
    s->triangles = object_uint(object_get(&report.data, "triangles"));
    s->low = vector_of(object_at(corners, 0));
    s->high = vector_of(object_at(corners, 1));
    for (size_t i = 0; i < object_count(warnings); i++)
        command_fail("demo", "warning: %s", object_text(object_at(warnings, i), problem, sizeof problem));
    msgpack_unpacked_destroy(&report);
    pack_free(&text);
    pack_free(&packed);
    return loaded &&
           (scene_size(s) > 0 || remote_error(&s->error, "", "%s has nothing to collide with", level->items[0]));
}

bool scene_load(scene *s, collided_client *client, const char *address, const flag_list *level) {
    bool imported = level->count > 0;
    if (imported && !import_level(s, address, level))
        return false;
    collided_world_options options = {
        .dim = imported ? 0 : 3, .from = imported ? "level" : NULL, .history = HISTORY_TICKS};
    collided_info info;
    s->world = collided_world_create(client, "demo", &options, &s->error);
    if (!s->world || !collided_world_info(s->world, &info, &s->error))
        return false;
    s->dim = info.dim;
    s->batch = collided_batch_new(s->world);
    if (!s->batch)
        return remote_error(&s->error, "", "out of memory");
    return imported || build_arena(s);
}

void scene_free(scene *s) {
    collided_batch_free(s->batch);
    collided_world_free(s->world);
}
