#include "tools/demo/demo.h"

#include "engine/base/random.h"
#include "tools/demo/scene.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { WALKER_BODY = 1, TRAIL_BODY = 2, RUNNER_BODY = 10, TICK_RATE = 64, LAST_TICK = 32, LAG_MILLISECONDS = 150 };

static const double RUNNER_SPEED = 4.5; // Heights a second.
static const double SEEN_TICK = LAST_TICK - LAG_MILLISECONDS / 1000.0 * TICK_RATE;

typedef struct {
    scene scene;
    palette colors;
    int width;
} tour;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void print_label(const tour *t, const char *label) {
    printf(t->colors == PALETTE_NONE ? "%-9s" : "\x1b[1m%-9s\x1b[0m", label);
}

static void print_vector(const scene *s, collided_vec v) {
    const double numbers[] = {v.x, v.y, v.z};
    for (int i = 0; i < (s->dim == 2 ? 2 : 3); i++)
        printf("%s%g", i ? ", " : "(", round(numbers[i] * 100) / 100 + 0.0);
    putchar(')');
}

// Upright, with its origin on the ground and its foot a little above it.
static collided_shape walker_shape(const scene *s) {
    double low = s->dim == 3 ? 0.35 : -0.25, high = s->dim == 3 ? 0.8 : 0.25;
    return (collided_shape){.type = COLLIDED_CAPSULE,
                            .a = {0, low * s->height, 0},
                            .b = {0, high * s->height, 0},
                            .radius = 0.22 * s->height};
}

// Sweeps a capsule every way from the stage, and leaves it where its longest way ends. *stop has no body if all are
// free.
static bool sweep_walker(scene *s, collided_hit *stop) {
    enum { HEADINGS = 32 };
    collided_shape shape = walker_shape(s);
    collided_batch_clear(s->batch);
    vec goals[HEADINGS + 1];
    for (int i = 0; i <= HEADINGS; i++) {
        vec heading = i < HEADINGS ? scene_heading(s, (double)i / HEADINGS) : vec_of(0, -1, 0);
        goals[i] = vec_step(s->stage, heading, scene_size(s));
        collided_batch_sweep(
            s->batch, &(collided_sweep){.shape = &shape, .from = to_client(s->stage), .to = to_client(goals[i])});
    }
    if (!collided_batch_run(s->batch, &s->error))
        return false;
    vec end = s->stage;
    for (size_t i = 0; i <= HEADINGS; i++) {
        const collided_result *swept = collided_batch_result(s->batch, i);
        if (swept->hit_count && swept->hits->t >= stop->t) {
            *stop = *swept->hits;
            end = vec_lerp(s->stage, goals[i], stop->t);
        }
    }
    collided_shape trail = {.type = COLLIDED_CAPSULE,
                            .a = to_client(scene_raise(s, s->stage, 0.2)),
                            .b = to_client(scene_raise(s, end, 0.2)),
                            .radius = 0.05 * s->height};
    collided_batch_clear(s->batch);
    collided_batch_put(
        s->batch, &(collided_put){.body = WALKER_BODY, .shape = &shape, .position = to_client(end), .owner = WALKER});
    collided_batch_put(s->batch, &(collided_put){.body = TRAIL_BODY, .shape = &trail, .owner = WALKER});
    return collided_batch_run(s->batch, &s->error);
}

static bool show_level(tour *t) {
    scene *s = &t->scene;
    picture whole = {.width = t->width};
    camera view = scene_overview(s, &whole);
    collided_hit stop = {0};
    size_t rays = 0;
    bool drawn = sweep_walker(s, &stop) && scene_draw(s, &view, &whole, &rays);
    if (drawn) {
        putchar('\n');
        pictures_print(&whole, 1, t->colors);
        putchar('\n');
        print_label(t, "Picture");
        printf("%zu rays for sight and light, in 2 round trips\n", rays);
        print_label(t, "Sweep");
        printf("a capsule (%s) from ", t->colors == PALETTE_NONE ? "@" : "blue");
        print_vector(s, to_client(s->stage));
        if (stop.body) {
            printf(" meets body %" PRIu64 " at ", stop.body);
            print_vector(s, stop.point);
        }
        puts(stop.body ? "" : " meets nothing");
    }
    free(whole.pixels);
    return drawn;
}

// The runner crosses the line of fire, and is on it at the tick that the shooter sees.
static vec runner_place(const scene *s, double tick) {
    return vec_add(s->stage, vec_scale(s->side, (tick - SEEN_TICK) / TICK_RATE * RUNNER_SPEED * s->height));
}

static bool record_run(scene *s) {
    // Head, trunk, legs and arms: the ends of each, as forward and up, and its radius.
    static const double limbs[][5] = {{0.05, 0.9, 0.05, 0.9, 0.09},  {0.03, 0.7, 0, 0.5, 0.11},
                                      {0, 0.45, 0.2, 0.05, 0.055},   {0, 0.45, -0.25, 0.12, 0.055},
                                      {0.03, 0.72, 0.27, 0.6, 0.04}, {0.03, 0.72, -0.22, 0.55, 0.04}};
    size_t limb_count = s->dim == 3 ? sizeof limbs / sizeof *limbs : 1;
    collided_batch_clear(s->batch);
    collided_batch_remove(s->batch, WALKER_BODY);
    collided_batch_remove(s->batch, TRAIL_BODY);
    for (int tick = 1; tick <= LAST_TICK; tick++) {
        for (size_t i = 0; i < limb_count; i++) {
            const double *limb = limbs[i];
            collided_shape shape = {.type = COLLIDED_CAPSULE,
                                    .a = to_client(scene_raise(s, vec_scale(s->side, limb[0] * s->height), limb[1])),
                                    .b = to_client(scene_raise(s, vec_scale(s->side, limb[2] * s->height), limb[3])),
                                    .radius = (s->dim == 3 ? limb[4] : 0.3) * s->height};
            collided_batch_put(s->batch, &(collided_put){.body = RUNNER_BODY + i,
                                                         .shape = &shape,
                                                         .position = to_client(runner_place(s, tick)),
                                                         .owner = RUNNER});
        }
        collided_batch_commit(s->batch, tick);
    }
    return collided_batch_run(s->batch, &s->error);
}

// In 3D, a crosshair; in 2D, the shot's path from the left.
static void mark_shot(const scene *s, picture *panel, double length) {
    int x = panel->width / 2, y = panel->height / 2;
    pixel mark = {{1, 1, 0.4}, s->dim == 3 ? 'X' : '-'};
    for (int i = 0; s->dim == 2 && i < panel->width && i < length; i++)
        panel->pixels[y * panel->width + i] = mark;
    for (int i = -2; s->dim == 3 && i <= 2; i++)
        panel->pixels[y * panel->width + x + i] = panel->pixels[(y + i) * panel->width + x] = mark;
}

static bool show_rewind(tour *t) {
    scene *s = &t->scene;
    const collided_time times[2] = {{0}, {.tick = SEEN_TICK}};
    picture panels[2] = {{.width = t->width / 2 - 1, .height = 2 * (t->width / 9)}};
    panels[1] = panels[0];
    vec aim = scene_raise(s, s->stage, 0.6), eye = vec_sub(aim, vec_scale(s->ahead, 2 * s->height));
    double step = s->dim == 3 ? 1.5 * s->height / panels->height : 4 * s->height / panels->width;
    camera view = {.center = aim,
                   .right = vec_scale(s->dim == 3 ? s->side : s->ahead, step),
                   .down = vec_scale(s->dim == 3 ? vec_of(0, -1, 0) : s->side, step),
                   .eye = &eye};

    char captions[2][64];
    bool shown = record_run(s);
    for (int i = 0; shown && i < 2; i++) {
        view.at = times[i];
        shown = scene_draw(s, &view, &panels[i], &(size_t){0});
        collided_batch_clear(s->batch);
        vec beyond = vec_add(aim, vec_sub(aim, eye));
        collided_batch_ray(s->batch, &(collided_ray){.from = to_client(eye), .to = to_client(beyond), .at = times[i]});
        shown = shown && collided_batch_run(s->batch, &s->error);
        if (shown) {
            const collided_result *shot = collided_batch_result(s->batch, 0);
            bool hit = shot->hit_count && shot->hits->owner == RUNNER;
            mark_shot(s, &panels[i], (shot->hit_count ? shot->hits->t : 1) * panels->width);
            snprintf(captions[i], sizeof captions[i], "%s tick %g: %s", i ? "rewound to" : "now, at",
                     i ? shot->at : LAST_TICK, hit ? "HIT" : "MISS");
        }
    }
    if (shown) {
        print_label(t, "Rewind");
        printf("a player with %d ms of lag fires at a runner\n\n", LAG_MILLISECONDS);
        pictures_print(panels, 2, t->colors);
        printf("%-*s  %s\n\n", panels->width, captions[0], captions[1]);
    }
    free(panels[0].pixels);
    free(panels[1].pixels);
    return shown;
}

static vec random_point(const scene *s, rng *dice) {
    return vec_of(rng_between(dice, s->low.x, s->high.x), rng_between(dice, s->low.y, s->high.y),
                  rng_between(dice, s->low.z, s->high.z));
}

// Whole round trips, with the client's packing and unpacking, one batch at a time.
static bool show_rate(tour *t, bool sweeps, const char *simd) {
    enum { BATCH = 1024 };
    scene *s = &t->scene;
    collided_shape shape = walker_shape(s);
    rng dice = {1};
    collided_batch_clear(s->batch);
    for (int i = 0; i < BATCH; i++) {
        vec start = random_point(s, &dice), way = vec_sub(random_point(s, &dice), start);
        collided_vec from = to_client(start), to = to_client(vec_add(start, sweeps ? vec_scale(way, 0.1) : way));
        if (sweeps)
            collided_batch_sweep(
                s->batch, &(collided_sweep){.shape = &shape, .from = from, .to = to, .fields = COLLIDED_FIELD_T});
        else
            collided_batch_ray(s->batch, &(collided_ray){.from = from, .to = to, .fields = COLLIDED_FIELD_T});
    }
    double began = seconds_now(), elapsed = 0, batches = 0, hits = 0;
    while (elapsed < 0.25) {
        if (!collided_batch_run(s->batch, &s->error))
            return false;
        batches++;
        elapsed = seconds_now() - began;
    }
    for (size_t i = 0; i < BATCH; i++)
        hits += (double)collided_batch_result(s->batch, i)->hit_count;
    print_label(t, sweeps ? "Sweeps" : "Rays");
    printf("%.3g million a second over TCP on %s: %d in a round trip of %.0f us, %.0f%% hit\n",
           batches * BATCH / elapsed / 1e6, simd, BATCH, elapsed / batches * 1e6, hits * 100 / BATCH);
    return true;
}

static bool give_tour(tour *t, collided_client *client, const char *address, const flag_list *level) {
    scene *s = &t->scene;
    remote_reply hello = {0};
    char version[32], simd[32];
    bool greeted = remote_call(client, "hello", NULL, &hello, &s->error);
    object_text(object_get(hello.result, "version"), version, sizeof version);
    object_text(object_get(hello.result, "simd"), simd, sizeof simd);
    collided_request_free(hello.request);
    if (!greeted || !scene_load(s, client, address, level) || !scene_find_stage(s))
        return false;

    print_label(t, "Server");
    printf("collided %s on %s, instruction set %s\n", version, address, simd);
    print_label(t, "Level");
    printf("%s: %dD, %" PRIu64 " %s", level->count ? level->items[0] : "a generated arena", s->dim, s->bodies,
           s->bodies == 1 ? "body" : "bodies");
    if (s->dim == 3)
        printf(", %" PRIu64 " triangles", s->triangles);
    putchar('\n');
    return show_level(t) && show_rewind(t) && show_rate(t, false, simd) && show_rate(t, true, simd);
}

bool demo_run(const char *address, const flag_list *level, const char *colors, collided_error *error) {
    tour t = {.colors = palette_choose(colors), .width = terminal_width()};
    collided_client *client = remote_connect(&(remote_flags){.server = address}, error);
    if (!client)
        return false;
    bool given = give_tour(&t, client, address, level);
    *error = t.scene.error;
    scene_free(&t.scene);
    collided_close(client);
    return given;
}
