#include "tools/import/stage.h"

#include "tools/import/heap.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>

enum { SCRATCH_SECONDS = 300 };

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number) {
    (void)number;
    interrupted = 1;
}

static open_map params_for(packer *params, const char *world) {
    open_map map = pack_open_map(params);
    pack_text(pack_key(&map, "world"), world);
    return map;
}

// Frees the params.
static bool call(stage *s, const char *method, packer *params, collided_error *error) {
    if (params->failed)
        heap_exhausted();
    bool done = interrupted ? remote_error(error, "", "interrupted; nothing was changed")
                            : remote_call(s->client, method, params, &s->reply, error);
    pack_free(params);
    return done;
}

static bool fail_exists(const stage *s, collided_error *error) {
    return remote_error(error, "exists", "the world \"%s\" exists; --replace replaces it", s->target.world);
}

static bool check_target(stage *s, collided_error *error) {
    stage_target *target = &s->target;
    packer params = {0};
    params_for(&params, target->world);
    if (!call(s, "info", &params, error))
        return strcmp(error->code, "no_world") == 0;
    if (!target->replace)
        return fail_exists(s, error);
    const msgpack_object *old = s->reply.result;
    target->durable |= object_bool(object_get(old, "durable"));
    if (target->history == 0)
        target->history = (int64_t)object_uint(object_get(old, "history"));
    if (target->tolerance == 0)
        target->tolerance = object_number(object_get(old, "tolerance"));
    return true;
}

static bool send_ops(op_sink *sink, const packer *ops, size_t count, collided_error *error) {
    stage *s = (stage *)sink;
    packer params = {.failed = ops->failed};
    open_map map = params_for(&params, s->name);
    pack_array(pack_key(&map, "ops"), count);
    pack_bytes(&params, ops->data, ops->size);
    return call(s, "batch", &params, error);
}

bool stage_open(stage *s, collided_client *client, stage_target target, collided_error *error) {
    *s = (stage){.sink = {.name = "server", .send = send_ops}, .client = client, .target = target};
    if (!remote_call(client, "hello", NULL, &s->reply, error))
        return false;
    sink_take_limits(&s->sink, s->reply.result);
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return remote_error(error, "", "cannot get random bytes: %s", strerror(errno));
    (void)snprintf(s->name, sizeof s->name, "import-%016" PRIx64, random);
    if (!check_target(s, error))
        return false;

    // A second signal ends the program at once.
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    packer params = {0};
    open_map map = params_for(&params, s->name);
    pack_int(pack_key(&map, "dim"), target.dim);
    pack_uint(pack_key(&map, "ttl"), SCRATCH_SECONDS);
    if (s->target.tolerance > 0)
        pack_number(pack_key(&map, "tolerance"), s->target.tolerance);
    s->created = call(s, "create", &params, error);
    return s->created;
}

bool stage_publish(stage *s, collided_error *error) {
    packer params = {0};
    open_map map = params_for(&params, s->target.world);
    pack_text(pack_key(&map, "from"), s->name);
    pack_bool(pack_key(&map, "replace"), s->target.replace);
    pack_bool(pack_key(&map, "durable"), s->target.durable);
    if (s->target.history > 0)
        pack_int(pack_key(&map, "history"), s->target.history);
    if (call(s, "create", &params, error))
        return true;
    return strcmp(error->code, "exists") == 0 && fail_exists(s, error);
}

void stage_close(stage *s) {
    if (s->created) {
        packer params = {0};
        collided_error left_to_the_ttl;
        params_for(&params, s->name);
        remote_call(s->client, "drop", &params, &s->reply, &left_to_the_ttl);
        pack_free(&params);
    }
    collided_request_free(s->reply.request);
}
