#include "engine/push/scene.h"

const shape PERSON = {.type = SHAPE_CAPSULE, .radius = 0.4, .a = {{0, 0.4, 0}}, .b = {{0, 1.4, 0}}};

static const query_budget UNBOUNDED = {.max_hits = SIZE_MAX};

scene scene_open(int dim) {
    scene s = {world_create(&(world_settings){dim, TOLERANCE, 0, simd_best(), 1}), dim, query_scratch_create(),
               move_scratch_create()};
    s.pushes = push_scratch_create(s.queries, s.moves);
    return s;
}

void scene_close(scene *s) {
    world_destroy(s->world);
    push_scratch_destroy(s->pushes);
    query_scratch_destroy(s->queries);
    move_scratch_destroy(s->moves);
}

vec at(const scene *s, double x, double y, double z) {
    return vec_of(x, y, s->dim == 3 ? z : 0);
}

shape box(const scene *s, double x, double y, double z) {
    return (shape){.type = SHAPE_BOX, .half = at(s, x, y, z)};
}

rotation turn(const scene *s, vec axis, double angle) {
    if (s->dim == 2)
        return rotation_from_angle(angle);
    rotation r;
    axis = vec_scale(vec_unit(axis), sin(angle / 2));
    rotation_from_quaternion(axis.x, axis.y, axis.z, cos(angle / 2), &r);
    return r;
}

const shape *hollow_box(const scene *s, vec half) {
    static const uint32_t square[] = {0, 1, 1, 3, 3, 2, 2, 0};
    static const uint32_t cube[] = {0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                                    2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
    float corners[24];
    for (int i = 0; i < 1 << s->dim; i++)
        for (int a = 0; a < s->dim; a++)
            corners[i * s->dim + a] = i >> a & 1 ? half.axis[a] : -half.axis[a];
    mesh_data mesh = {corners, s->dim == 2 ? square : cube, 1 << s->dim, s->dim == 2 ? 4 : 12};
    return shape_create(&(shape){.type = SHAPE_MESH, .mesh = mesh}, s->dim);
}

static void keep(scene *s, bool written) {
    if (!written || !world_settle(s->world))
        cr_assert_fail("a write failed");
    world_keep(s->world);
}

void put_spec(scene *s, body_spec spec) {
    const rotation unset = {0};
    if (rotation_equal(spec.pose.rotation, unset))
        spec.pose.rotation = ROTATION_NONE;
    spec.local = (local_pose){spec.pose.position, spec.pose.rotation};
    spec.pose.scale = spec.pose.scale ? spec.pose.scale : 1;
    spec.layers = spec.layers ? spec.layers : spec.id >= RIDER ? MOVERS : LEVEL;
    keep(s, world_put(s->world, &spec, false));
}

void put(scene *s, uint64_t id, shape form, vec position) {
    put_spec(s, (body_spec){.id = id, .shape = &form, .pose.position = position});
}

static void set(scene *s, body_changes row) {
    uint64_t missing;
    keep(s, world_set(s->world, &row, &missing, &(size_t){0}));
}

void set_pose(scene *s, uint64_t id, vec position, rotation r) {
    set(s, (body_changes){1, &id, &position, &r});
}

body_spec spec_of(const scene *s, uint64_t id, body_view *view) {
    if (!world_get(s->world, id, view))
        cr_assert_fail("there is no body %d", (int)id);
    return view->spec;
}

push_request push_to(const vec *position, const rotation *r) {
    return (push_request){PLATFORM, position, r, MOVERS, UINT32_MAX, .up = {{0, 1, 0}}, .max_slope = M_PI / 4};
}

void push(scene *s, push_request request) {
    if (push_body(s->world, &request, &UNBOUNDED, s->pushes, &s->result) != QUERY_DONE || !s->result.found)
        cr_assert_fail("the push failed");
    set(s, (body_changes){1, &request.body, request.position, request.rotation});
    for (size_t i = 0; i < s->result.hit_count; i++)
        set(s, (body_changes){1, &s->result.hits[i].body, &s->result.hits[i].position});
}

const push_hit *hit_on(const scene *s, uint64_t id) {
    for (size_t i = 0; i < s->result.hit_count; i++)
        if (s->result.hits[i].body == id)
            return s->result.hits + i;
    return NULL;
}

double depth_in(scene *s, uint64_t id, uint64_t first, uint64_t last) {
    body_view view;
    body_spec spec = spec_of(s, id, &view);
    frame f;
    convex placed;
    frame_init(&f, &(pose){.rotation = spec.pose.rotation, .scale = spec.pose.scale}, s->dim);
    shape_place(spec.shape, &f, &placed);
    query row = {.path = {spec.pose.position, spec.pose.position},
                 .shape = &placed,
                 .options = &(query_options){MODE_ALL, UINT32_MAX, true, true},
                 .ignore = id,
                 .mask = UINT32_MAX};
    query_answers got;
    if (world_query(s->world, QUERY_OVERLAP, &row, 1, &UNBOUNDED, s->queries, &got) != QUERY_DONE)
        cr_assert_fail("the overlap failed");
    double depth = 0;
    for (const hit *h = got.hits + got.first[0]; h < got.hits + got.first[0] + got.count[0]; h++)
        if (h->body >= first && h->body <= last)
            depth = greater(depth, h->depth);
    return depth;
}
