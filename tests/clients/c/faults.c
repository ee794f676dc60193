// Lost connections, silence, several addresses and worlds that move.
#include "clients/c/client.h"
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

TestSuite(faults, .init = start_server, .fini = stop_server, .timeout = 120);

static const collided_world_options flat = {.dim = 2};
static const collided_shape ball = {.type = COLLIDED_SPHERE, .radius = 1};

static void put_ball(collided_batch *to, double x) {
    collided_batch_clear(to);
    collided_batch_put(to, &(collided_put){.body = 1, .shape = &ball, .position = {x, 0}});
}

static uint64_t revision(void) {
    collided_info info;
    MUST(collided_world_info(world, &info, &error));
    return info.revision;
}

// Only what is meant to time out gets a short timeout.
enum { PATIENCE = 60 };

static void swap_timeout(double before, double after) {
    cr_assert_eq(client->timeout, before);
    client->timeout = after;
}

static void expect_one_write(const char *script, const char *outcome) {
    enter(relay_start(script), 0, flat);
    put_ball(batch, 0);
    if (outcome)
        MUST_FAIL(collided_batch_run(batch, &error), outcome);
    else
        MUST(collided_batch_run(batch, &error));
    cr_expect(!outcome || error.may_have_applied);
    cr_expect_eq(revision(), 1);
}

Test(faults, a_write_that_never_arrived_is_sent_again) {
    expect_one_write("qq", NULL);
}

Test(faults, a_write_whose_reply_was_lost_is_not_applied_twice) {
    expect_one_write("r", "reply_lost");
}

Test(faults, a_first_copy_that_arrives_late_is_not_applied_too) {
    expect_one_write("d", NULL);
}

Test(faults, a_write_outlasts_an_unavailable_node) {
    expect_one_write("uuu", NULL);
}

Test(faults, a_write_outlasts_a_garbled_reply) {
    expect_one_write("g", NULL);
}

Test(faults, a_pipelined_write_is_never_sent_again) {
    enter(relay_start("r"), 0, flat);
    put_ball(batch, 0);
    MUST(collided_batch_send(batch, &error));
    MUST_FAIL(collided_batch_wait(batch, &error), "no_reply");
    cr_expect_eq(revision(), 1);
    cr_expect_eq(relay_batches(), 1);
}

// Another client's write, after which the revision that `world` knows is out of date.
static void write_from_elsewhere(void) {
    collided_client *other = collided_connect(server.address, NULL, &error);
    collided_world *same = collided_world_open(other, "test", &error);
    collided_batch *write = collided_batch_new(same);
    put_ball(write, 9);
    MUST(collided_batch_run(write, &error));
    collided_batch_free(write);
    collided_world_free(same);
    collided_close(other);
}

Test(faults, a_write_refused_for_certain_is_sent_again_beside_another_writer) {
    enter(relay_start("nffnnfu"), 0, flat);
    put_ball(batch, 0);
    for (int round = 0; round < 2; round++) { // First with the revision, then without.
        write_from_elsewhere();
        MUST(collided_batch_run(batch, &error));
    }
    MUST_FAIL(collided_batch_run(batch, &error), "unavailable");
    cr_expect(error.may_have_applied);
    cr_expect_eq(revision(), 4);
}

// Sends two commits at once, which the server takes only in order, and gives what came of each.
static void pipeline_two(const char *script, bool succeeded[2], collided_error errors[2]) {
    enter(relay_start(script), 0, flat);
    collided_batch *batches[2] = {batch, collided_batch_new(world)};
    for (int i = 0; i < 2; i++)
        collided_batch_commit(batches[i], i + 1);
    for (int i = 0; i < 2; i++)
        MUST(collided_batch_send(batches[i], &error));
    for (int i = 0; i < 2; i++)
        succeeded[i] = collided_batch_wait(batches[i], &errors[i]);
    collided_batch_free(batches[1]);
}

Test(faults, pipelined_writes_refused_for_certain_are_sent_again_in_order) {
    bool succeeded[2];
    collided_error errors[2];
    pipeline_two("nnnn", succeeded, errors);
    cr_expect(succeeded[0] && succeeded[1]);
    cr_expect_eq(revision(), 2);
}

Test(faults, a_refused_write_is_not_sent_again_once_a_later_one_has_applied) {
    bool succeeded[2];
    collided_error errors[2];
    pipeline_two("nf", succeeded, errors);
    cr_expect(!succeeded[0] && succeeded[1]);
    cr_expect_str_eq(errors[0].code, "unavailable");
    cr_expect_not(errors[0].may_have_applied);
    cr_expect_eq(relay_batches(), 2);
}

Test(faults, the_holder_is_remembered_while_no_other_node_can_name_it) {
    char refusing[32], addresses[160];
    int port = bind_port(false, refusing);
    snprintf(addresses, sizeof addresses, "%s,%s", relay_start("fqqq"), refusing);
    enter(addresses, 0, flat);
    put_ball(batch, 0);
    MUST(collided_batch_run(batch, &error));
    client->seed_count = 1; // From here on the holder is known only as after a `moved`.
    node *holder = client->nodes[0];
    client->nodes[0] = client->nodes[1];
    client->nodes[1] = holder;
    MUST(collided_batch_run(batch, &error));
    cr_expect_eq(revision(), 2);
    close(port);
}

Test(faults, a_node_that_is_gone_does_not_hide_why_another_refuses) {
    char refusing[32], addresses[160];
    int port = bind_port(false, refusing);
    snprintf(addresses, sizeof addresses, "%s,%s", relay_start("nnnnnnnnnnnnnnnn"), refusing);
    enter(addresses, PATIENCE, flat);
    put_ball(batch, 0);
    swap_timeout(PATIENCE, 1);
    cr_assert_not(collided_batch_run(batch, &error));
    swap_timeout(1, PATIENCE);
    if (strcmp(error.code, "no_reply") != 0) // The last try may be under way when time runs out.
        cr_expect_str_eq(error.code, "unavailable");
    cr_expect_eq(revision(), 0);
    close(port);
}

Test(faults, queries_are_sent_again) {
    enter(relay_start("frq"), 0, flat);
    put_ball(batch, 5);
    MUST(collided_batch_run(batch, &error));
    collided_batch_clear(batch);
    collided_batch_ray(batch, &(collided_ray){.to = {8, 0}});
    MUST(collided_batch_run(batch, &error));
    cr_expect_float_eq(collided_batch_result(batch, 0)->hits->t, 0.5, 1e-12);
}

Test(faults, two_writers_share_a_world) {
    enter(server.address, 0, flat);
    collided_world *other_world = collided_world_open(client, "test", &error);
    collided_batch *other = collided_batch_new(other_world);
    for (int i = 0; i < 10; i++) {
        put_ball(i % 3 ? batch : other, i);
        MUST(collided_batch_run(i % 3 ? batch : other, &error));
    }
    cr_expect_eq(revision(), 10);
    collided_batch_free(other);
    collided_world_free(other_world);
}

Test(faults, silence_ends_at_the_timeout_and_the_client_goes_on) {
    enter(relay_start("s"), PATIENCE, flat);
    put_ball(batch, 0);
    swap_timeout(PATIENCE, 1);
    double sent = collided_now();
    MUST(collided_batch_send(batch, &error));
    cr_expect(!collided_batch_ready(batch) || collided_now() >= sent + 1);
    MUST_FAIL(collided_batch_wait(batch, &error), "no_reply");
    swap_timeout(1, PATIENCE);
    MUST(collided_batch_run(batch, &error));
    cr_expect_eq(revision(), 1);
}

Test(faults, pipelined_batches_follow_a_moved_world_in_order) {
    enum { COUNT = 8 };
    enter(relay_start("mmmmmmmm"), 0, flat);
    collided_batch *batches[COUNT];
    for (int i = 0; i < COUNT; i++) {
        batches[i] = collided_batch_new(world);
        collided_batch_commit(batches[i], i + 1); // Refused unless the ticks rise.
        MUST(collided_batch_send(batches[i], &error));
        if (i == COUNT / 2)
            collided_batch_ready(batches[0]);
    }
    for (int i = COUNT - 1; i >= 0; i--) {
        MUST(collided_batch_wait(batches[i], &error));
        collided_batch_free(batches[i]);
    }
    int relayed = relay_batches();
    put_ball(batch, 0);
    MUST(collided_batch_run(batch, &error));
    cr_expect_eq(relay_batches(), relayed);
    cr_expect_eq(revision(), COUNT + 1);
}

Test(faults, addresses_that_refuse_or_stay_silent_are_passed_over) {
    char refusing[32], silent[32], addresses[160];
    int first = bind_port(false, refusing), second = bind_port(true, silent);
    MUST_FAIL(collided_connect(refusing, NULL, &error), "unreachable");
    cr_expect(strstr(error.message, refusing) && strstr(error.message, "refused"), "%s", error.message);
    MUST_FAIL(collided_connect(silent, &(collided_options){.timeout = 0.05}, &error), "unreachable");
    snprintf(addresses, sizeof addresses, "%s, %s,%s", refusing, silent, server.address);
    enter(addresses, 0, flat);
    cr_expect_eq(revision(), 0);
    close(first);
    close(second);
}

Test(faults, a_bad_address_is_refused) {
    const char *wrong[] = {"", ":7420", "127.0.0.1:", "127.0.0.1:70000", "127.0.0.1:x", "[::1", "a b", "tcp://a:1"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        MUST_FAIL(collided_connect(wrong[i], NULL, &error), "bad_request");
    char with_port_alone[160];
    snprintf(with_port_alone, sizeof with_port_alone, "%s,7420", server.address);
    MUST_FAIL(collided_connect(with_port_alone, NULL, &error), "bad_request");
}

Test(faults, a_handle_notices_that_its_world_is_gone) {
    local_server spare;
    char addresses[160];
    MUST(local_server_start_program(&spare, getenv("COLLIDED_PROGRAM"), NULL, &error));
    snprintf(addresses, sizeof addresses, "%s,%s", spare.address, server.address);
    enter(addresses, 0, flat);
    cr_assert(local_server_stop(&spare));

    put_ball(batch, 0);
    MUST_FAIL(collided_batch_run(batch, &error), "no_world");
    collided_world *successor = collided_world_create(client, "test", &flat, &error);
    MUST(successor);
    MUST_FAIL(collided_batch_run(batch, &error), "stale_epoch");
    MUST_FAIL(collided_world_drop(world, &error), "stale_epoch");
    MUST(collided_world_drop(successor, &error));
    collided_world_free(successor);
    MUST_FAIL(collided_world_open(client, "test", &error), "no_world");
}

Test(faults, replies_that_nobody_waits_for_are_dropped) {
    enter(server.address, 0, flat);
    for (int i = 0; i < 100; i++) {
        put_ball(batch, i);
        MUST(collided_batch_send(batch, &error));
    }
    cr_expect_eq(revision(), 100);
    MUST(collided_batch_send(batch, &error));
}
