// The local engine, and world files.
#include "fixture.h"

#include <stdio.h>

TestSuite(local, .init = start_server, .fini = stop_server, .timeout = 120);

enum { BODIES = 20000 }; // Over a mebibyte, so that a file takes several batches.

static const collided_shape ball = {.type = COLLIDED_SPHERE, .radius = 1};

static void fill_world(void) {
    collided_batch_define(batch, "ball", &ball);
    for (int i = 1; i <= BODIES; i++)
        collided_batch_put(batch, &(collided_put){.body = i, .shape = &ball, .position = {3.1 * i, 0.1}});
    MUST(collided_batch_run(batch, &error));
}

static void expect_filled(collided_world *loaded) {
    collided_batch *query = collided_batch_new(loaded);
    collided_batch_overlap(query, &(collided_overlap){.position = {3.1 * BODIES, 0}});
    collided_batch_put(query, &(collided_put){.body = 1, .shape = &(collided_shape){.name = "ball"}});
    MUST(collided_batch_run(query, &error));
    cr_expect_eq(collided_batch_result(query, 0)->hits->body, BODIES);
    collided_batch_free(query);
    collided_info info;
    MUST(collided_world_info(loaded, &info, &error));
    cr_expect(info.bodies == BODIES && info.history == 8 && info.tolerance == 0.5);
}

static size_t world_count(void) {
    collided_request *request = collided_request_send(client, "list", NULL, 0, &error);
    size_t count = object_count(object_get(collided_request_wait(request, &error), "worlds"));
    collided_request_free(request);
    return count;
}

Test(local, a_missing_library_says_how_to_get_it) {
    setenv("COLLIDED_ENGINE_LIBRARY", "/nowhere/libcollided-engine.so", true);
    MUST_FAIL(collided_connect("local:", NULL, &error), "no_engine");
    cr_expect(strstr(error.message, "/nowhere") && strstr(error.message, "COLLIDED_ENGINE_ONLY"), "%s", error.message);
}

Test(local, results_outlive_later_requests) {
    enter("local:", 0, (collided_world_options){.dim = 2});
    collided_batch *later = collided_batch_new(world);
    collided_batch_put(batch, &(collided_put){.body = 7, .shape = &ball});
    collided_batch_ray(batch, &(collided_ray){.from = {-2, 0}, .to = {2, 0}});
    collided_batch_remove(later, 7);
    MUST(collided_batch_send(batch, &error) && collided_batch_send(later, &error) && collided_batch_ready(batch));
    MUST(collided_batch_wait(batch, &error));
    cr_expect_eq(collided_batch_result(batch, 1)->hits->t, 0.25);
    collided_batch_free(later);
}

Test(local, a_world_file_goes_from_a_server_to_an_engine_and_back) {
    enter(server.address, 0, (collided_world_options){.dim = 2, .history = 8, .tolerance = 0.5});
    fill_world();
    const char *stops[] = {"local:", server.address};
    for (int i = 0; i < 2; i++) {
        size_t size;
        void *file = collided_world_export(world, &size, &error);
        MUST(file);
        leave();
        MUST(client = collided_connect(stops[i], NULL, &error));
        MUST(world =
                 collided_world_load(client, "test", file, size, &(collided_world_options){.replace = true}, &error));
        MUST_FAIL(collided_world_load(client, "test", file, size, NULL, &error), "exists");
        expect_filled(world);
        cr_expect_eq(world_count(), 1);
        free(file);
    }
}

Test(local, a_damaged_file_is_refused_wherever_it_is_cut_or_changed) {
    enter("local:", 0, (collided_world_options){.dim = 2});
    collided_batch_put(batch, &(collided_put){.body = 7, .shape = &ball});
    MUST(collided_batch_run(batch, &error));
    size_t size;
    char *file = collided_world_export(world, &size, &error);
    MUST(file);
    for (size_t i = 0; i < size; i++) {
        MUST_FAIL(collided_world_load(client, "cut", file, i, NULL, &error), "bad_request");
        file[i] ^= 1;
        MUST_FAIL(collided_world_load(client, "changed", file, size, NULL, &error), "bad_request");
        file[i] ^= 1;
    }
    cr_expect_eq(world_count(), 1);
    free(file);
}
