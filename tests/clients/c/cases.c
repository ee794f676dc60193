// The cases that all clients run. Ops that have a struct go through it, and the others are added raw.
#include "common/json/json.h"
#include "fixture.h"

#include <math.h>
#include <stdio.h>

TestSuite(cases, .init = start_server, .fini = stop_server, .timeout = 120);

typedef const msgpack_object *value;

static int dim;

static bool is_among(const char *name, const char *spaced_names) {
    char word[40];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(spaced_names, word);
}

static uint64_t whole(value map, const char *key) {
    return object_uint(object_get(map, key));
}

static double number(value map, const char *key) {
    return object_number(object_get(map, key));
}

static collided_vec vector(value map, const char *key) {
    value list = object_get(map, key);
    return (collided_vec){object_number(object_at(list, 0)), object_number(object_at(list, 1)),
                          object_number(object_at(list, 2))};
}

// The result lasts until the next call.
static const collided_shape *shape_of(value given) {
    static const char *const types[] = {"", "box", "sphere", "capsule", "hull", "mesh"};
    static collided_shape shape;
    static char name[64];
    static double vertices[64];
    static uint32_t indices[64];
    static uint16_t materials[64];
    shape = (collided_shape){.name = object_text(given, name, sizeof name),
                             .half = vector(given, "half"),
                             .a = vector(given, "a"),
                             .b = vector(given, "b"),
                             .radius = number(given, "radius"),
                             .precise_vertices = vertices,
                             .vertex_count = object_count(object_get(given, "vertices")) / dim,
                             .indices = indices,
                             .index_count = object_count(object_get(given, "indices")),
                             .materials = materials,
                             .material_count = object_count(object_get(given, "materials"))};
    for (int type = COLLIDED_BOX; type <= COLLIDED_MESH; type++)
        if (object_is(object_get(given, "type"), types[type]))
            shape.type = type;
    for (size_t i = 0; i < 64; i++) {
        vertices[i] = object_number(object_at(object_get(given, "vertices"), i));
        indices[i] = object_uint(object_at(object_get(given, "indices"), i));
        materials[i] = object_uint(object_at(object_get(given, "materials"), i));
    }
    return given ? &shape : NULL;
}

static uint32_t fields_of(value op) {
    static const char *const names[] = {"body", "owner", "part", "t", "point", "normal", "inside", "back"};
    uint32_t fields = 0;
    for (size_t i = 0; i < object_count(object_get(op, "fields")); i++)
        for (size_t bit = 0; bit < sizeof names / sizeof *names; bit++)
            fields |= (uint32_t)object_is(object_at(object_get(op, "fields"), i), names[bit]) << bit;
    return fields;
}

static void add_raw(value op) {
    packer packed = {0};
    pack_map(&packed, op->via.map.size);
    for (msgpack_object_kv *pair = op->via.map.ptr; pair < op->via.map.ptr + op->via.map.size; pair++) {
        size_t length = object_count(&pair->val);
        msgpack_pack_object(MSGPACK(&packed), pair->key);
        bool is_id = object_is(&pair->key, "body");
        if (!object_get(op, "count") || object_is(&pair->key, "fields") || length <= (is_id ? 0 : (size_t)dim)) {
            msgpack_pack_object(MSGPACK(&packed), pair->val);
            continue;
        }
        msgpack_pack_bin(MSGPACK(&packed), length * 8);
        for (size_t i = 0; i < length; i++) {
            double item = object_number(object_at(&pair->val, i));
            pack_bytes(&packed, is_id ? (char *)&(uint64_t){item} : (char *)&item, 8);
        }
    }
    collided_batch_raw(batch, packed.data, packed.size);
    pack_free(&packed);
}

static void add_op(value op) {
    char name[64];
    uint64_t body = whole(op, "body"), ignored[8];
    for (size_t i = 0; i < 8; i++)
        ignored[i] = object_uint(object_at(object_get(op, "ignore"), i));
    collided_filter filter = {whole(op, "mask"), whole(op, "ignore"), whole(op, "ignore_owner"), ignored,
                              object_count(object_get(op, "ignore"))};
    collided_time at = {object_get(op, "at"), number(op, "at")};
    collided_mode mode = object_is(object_get(op, "mode"), "all") ? COLLIDED_ALL : COLLIDED_CLOSEST;
    collided_vec from = vector(op, "from"), to = vector(op, "to"), position = vector(op, "position");
    const collided_shape *shape = shape_of(object_get(op, "shape"));
    uint64_t from_body = whole(op, "from_body"), to_body = whole(op, "to_body"), parent = whole(op, "parent");
    uint16_t material = whole(op, "material");
    const char *label = object_get(op, "label") ? object_text(object_get(op, "label"), name, sizeof name) : NULL;

    value kind = object_get(op, "count") ? NULL : object_get(op, "op");
    if (object_is(kind, "define"))
        collided_batch_define(batch, object_text(object_get(op, "name"), name, sizeof name), shape);
    else if (object_is(kind, "put"))
        collided_batch_put(batch, &(collided_put){body, shape, position, .layers = whole(op, "layers"),
                                                  .owner = whole(op, "owner"), .parent = parent, .material = material,
                                                  .label = label});
    else if (object_is(kind, "set"))
        collided_batch_set(batch,
                           &(collided_set){body, shape, object_get(op, "position") ? &position : NULL,
                                           .parent = object_get(op, "parent") ? &parent : NULL,
                                           .material = object_get(op, "material") ? &material : NULL, .label = label});
    else if (object_is(kind, "remove"))
        collided_batch_remove(batch, body);
    else if (object_is(kind, "commit"))
        collided_batch_commit(batch, (int64_t)number(op, "tick"));
    else if (object_is(kind, "move"))
        collided_batch_move(batch, &(collided_move){body, object_get(op, "to") ? &to : NULL, vector(op, "by"), filter,
                                                    .cross = whole(op, "cross"), .shape = shape});
    else if (object_is(kind, "push"))
        collided_batch_push(batch, &(collided_push){body, &position, .movers = whole(op, "movers"), vector(op, "up"),
                                                    .dry = object_bool(object_get(op, "dry"))});
    else if (object_is(kind, "ray"))
        collided_batch_ray(batch, &(collided_ray){from, to, mode, .filter = filter, .at = at, .fields = fields_of(op),
                                                  .from_body = from_body, .to_body = to_body});
    else if (object_is(kind, "sweep"))
        collided_batch_sweep(batch, &(collided_sweep){shape, from, to, .mode = mode, .filter = filter, .at = at,
                                                      .until = {.tick = number(op, "until")}});
    else if (object_is(kind, "overlap"))
        collided_batch_overlap(
            batch, &(collided_overlap){shape, position, .filter = filter, .at = at, .from_body = from_body});
    else if (object_is(kind, "nearest"))
        collided_batch_nearest(batch, &(collided_nearest){position, number(op, "within"), filter, at,
                                                          .from_body = from_body, .sight = whole(op, "sight")});
    else
        add_raw(op);
}

static void pack_vector(packer *out, collided_vec v) {
    pack_numbers(out, (double[]){v.x, v.y, v.z}, dim);
}

static void pack_hit(packer *out, const collided_hit *hit) {
    open_map map = pack_open_map(out);
    pack_uint(pack_key(&map, "body"), hit->body);
    pack_uint(pack_key(&map, "owner"), hit->owner);
    pack_uint(pack_key(&map, "part"), hit->part);
    pack_text(pack_key(&map, "response"), (const char *[]){"slide", "touch", "cross", "bounce"}[hit->response]);
    pack_number(pack_key(&map, "t"), hit->t);
    pack_number(pack_key(&map, "exit"), hit->exit);
    pack_number(pack_key(&map, "depth"), hit->depth);
    pack_number(pack_key(&map, "distance"), hit->distance);
    pack_vector(pack_key(&map, "point"), hit->point);
    pack_vector(pack_key(&map, "normal"), hit->normal);
    pack_vector(pack_key(&map, "exit_normal"), hit->exit_normal);
    pack_vector(pack_key(&map, "where"), hit->where);
    pack_bool(pack_key(&map, "inside"), hit->inside);
    pack_bool(pack_key(&map, "back"), hit->back);
    pack_bool(pack_key(&map, "ends_inside"), hit->ends_inside);
    pack_vector(pack_key(&map, "position"), hit->position);
    pack_bool(pack_key(&map, "carried"), hit->carried);
    pack_bool(pack_key(&map, "stuck"), hit->stuck);
    pack_uint(pack_key(&map, "material"), hit->material);
}

// As the protocol would write it. A result tells only that a body is missing, so its id comes from what is expected.
static void pack_result(packer *out, const collided_result *result, value expected) {
    if (result->raw) {
        msgpack_pack_object(MSGPACK(out), *result->raw);
        return;
    }
    open_map map = pack_open_map(out);
    pack_array(pack_key(&map, "hits"), result->hit_count);
    for (size_t i = 0; i < result->hit_count; i++)
        pack_hit(out, &result->hits[i]);
    pack_array(pack_key(&map, "missing"), result->missing);
    if (result->missing)
        pack_uint(out, object_uint(object_at(object_get(expected, "missing"), 0)));
    pack_number(pack_key(&map, "at"), result->at);
    pack_number(pack_key(&map, "until"), result->until);
    pack_vector(pack_key(&map, "position"), result->position);
    pack_bool(pack_key(&map, "stuck"), result->stuck);
    pack_bool(pack_key(&map, "resized"), result->resized);
    if (result->error) {
        open_map failure = pack_open_map(pack_key(&map, "error"));
        pack_text(pack_key(&failure, "code"), result->error->code);
    }
}

static bool column_matches(value expected, msgpack_object_bin column, const char *key) {
    size_t width = is_among(key, " offsets part ") ? 4 : is_among(key, " material materials ") ? 2 : 8;
    bool same = column.size == object_count(expected) * width;
    for (size_t i = 0; same && i < object_count(expected); i++) {
        union {
            uint64_t whole;
            double number;
        } item = {0};
        memcpy(&item, column.ptr + i * width, width);
        double actual =
            is_among(key, " offsets part body owner material materials ") ? (double)item.whole : item.number;
        same = fabs(actual - object_number(object_at(expected, i))) <= 1e-6;
    }
    return same;
}

static bool matches(value expected, value actual, const char *key) {
    if (!actual)
        return false;
    if (actual->type == MSGPACK_OBJECT_BIN)
        return column_matches(expected, actual->via.bin, key);
    if (expected->type == MSGPACK_OBJECT_STR || expected->type == MSGPACK_OBJECT_BOOLEAN)
        return msgpack_object_equal(*expected, *actual);
    bool same =
        object_count(expected) == object_count(actual) && fabs(object_number(expected) - object_number(actual)) <= 1e-6;
    for (size_t i = 0; same && i < object_count(expected); i++)
        same = matches(object_at(expected, i), object_at(actual, i), key);
    for (size_t i = 0; same && expected->type == MSGPACK_OBJECT_MAP && i < expected->via.map.size; i++) {
        char name[32];
        object_text(&expected->via.map.ptr[i].key, name, sizeof name);
        same = matches(&expected->via.map.ptr[i].val, object_get(actual, name), name);
    }
    return same;
}

static void run_batch(value step, const char *name) {
    value ops = object_get(step, "ops"), refusal = object_get(step, "error");
    collided_batch_clear(batch);
    for (size_t i = 0; i < object_count(ops); i++)
        add_op(object_at(ops, i));
    bool ran = collided_batch_run(batch, &error);
    cr_assert_eq(ran, !refusal, "%s: %s", name, error.message);
    if (refusal)
        cr_expect(object_is(object_get(refusal, "code"), error.code) && error.op == (int64_t)whole(refusal, "op"),
                  "%s: %s in op %d: %s", name, error.code, (int)error.op, error.message);

    for (size_t i = 0; ran && i < object_count(ops); i++) {
        packer packed = {0};
        msgpack_unpacked actual = {0};
        pack_result(&packed, collided_batch_result(batch, i), object_at(object_get(step, "results"), i));
        msgpack_unpack_next(&actual, packed.data, packed.size, NULL);
        char *text = json_from_msgpack(&actual.data);
        cr_expect(matches(object_at(object_get(step, "results"), i), &actual.data, ""), "%s, op %zu: %s", name, i,
                  text);
        free(text);
        msgpack_unpacked_destroy(&actual);
        pack_free(&packed);
    }
}

static void run_cases(const char *address) {
    static char text[1 << 18];
    char problem[JSON_ERROR_MAX], name[128];
    FILE *file = fopen("../cases.json", "r");
    cr_assert(file);
    packer packed = {0};
    cr_assert(json_to_msgpack(text, fread(text, 1, sizeof text, file), MSGPACK(&packed), problem), "%s", problem);
    fclose(file);
    msgpack_unpacked cases = {0};
    msgpack_unpack_next(&cases, packed.data, packed.size, NULL);
    cr_assert_gt(object_count(&cases.data), 0);

    for (size_t i = 0; i < object_count(&cases.data); i++) {
        value one = object_at(&cases.data, i), settings = object_get(one, "world");
        dim = (int)whole(settings, "dim");
        enter(address, 0, (collided_world_options){.dim = dim, .history = whole(settings, "history")});
        for (size_t j = 0; j < object_count(object_get(one, "batches")); j++)
            run_batch(object_at(object_get(one, "batches"), j),
                      object_text(object_get(one, "name"), name, sizeof name));
        leave();
    }
    msgpack_unpacked_destroy(&cases);
    pack_free(&packed);
}

Test(cases, the_common_cases_pass_on_a_server) {
    run_cases(server.address);
}

Test(cases, the_common_cases_pass_on_a_local_engine) {
    run_cases("local:");
}
