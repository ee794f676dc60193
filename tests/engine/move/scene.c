#include "engine/move/scene.h"

#include <stdio.h>
#include <stdlib.h>

#define HALF_DEPTH 20
#define STRIPS 4

static const query_budget unlimited = {.max_hits = UINT32_MAX};

scene scene_open(int dim) {
    scene s = {.world = world_create(&(world_settings){.dim = dim, .tolerance = TOLERANCE}),
               .scratch = move_scratch_create(),
               .dim = dim,
               .site = {.rotation = ROTATION_NONE, .scale = 1}};
    if (!s.world || !s.scratch)
        abort();
    snprintf(s.name, sizeof s.name, "%dD", dim);
    return s;
}

void scene_close(scene *s) {
    world_destroy(s->world);
    move_scratch_destroy(s->scratch);
}

void choose_site(scene *s, rng *r) {
    s->site.position = random_vec(s, r, rng_below(r, 2) ? 1e4 : 1);
    if (s->dim == 3 && rng_below(r, 4))
        rotation_from_quaternion(0, rng_between(r, -1, 1), 0, rng_between(r, -1, 1), &s->site.rotation);
}

static frame site_frame(const scene *s) {
    frame f = {0};
    frame_init(&f, &s->site, s->dim);
    return f;
}

vec from_site(const scene *s, vec point) {
    return vec_add(s->site.position, along_site(s, point));
}

vec along_site(const scene *s, vec direction) {
    frame f = site_frame(s);
    return frame_turn(&f, flatten(s, direction));
}

vec to_site(const scene *s, vec point) {
    frame f = site_frame(s);
    return frame_to_local(&f, point);
}

vec flatten(const scene *s, vec v) {
    return vec_of(v.x, v.y, s->dim == 3 ? v.z : 0);
}

static void keep(scene *s, bool written) {
    if (!written || !world_settle(s->world))
        abort();
    world_keep(s->world);
}

uint64_t put(scene *s, body_spec spec, shape description) {
    spec.id = spec.id ? spec.id : ++s->last_id;
    spec.layers = spec.layers ? spec.layers : 1;
    spec.pose.position = spec.id == MOVER ? flatten(s, spec.pose.position) : from_site(s, spec.pose.position);
    spec.pose.scale = spec.pose.scale != 0 ? spec.pose.scale : 1;
    if (!rotation_turns(spec.pose.rotation))
        spec.pose.rotation = spec.id == MOVER ? ROTATION_NONE : s->site.rotation;
    if (description.type == SHAPE_BOX)
        description.half = flatten(s, description.half);
    spec.shape = shape_create(&description, s->dim);
    keep(s, spec.shape && world_put(s->world, &spec, false));
    shape_release(spec.shape);
    return spec.id;
}

uint64_t put_box_with(scene *s, vec low, vec high, body_spec spec) {
    spec.pose.position = vec_lerp(low, high, 0.5);
    return put(s, spec, (shape){.type = SHAPE_BOX, .half = vec_scale(vec_sub(high, low), 0.5)});
}

uint64_t put_box(scene *s, vec low, vec high) {
    return put_box_with(s, low, high, (body_spec){0});
}

double foot_height(figure f, vec position) {
    return position.y - (f == FIGURE_BALL ? 0.4 : 0.9);
}

void put_figure(scene *s, figure f, vec foot) {
    vec prism[12];
    for (int i = 0; i < 12; i++) {
        int side = i / 2;
        prism[i] = flatten(s, vec_of(0.4 * cos(side * M_PI / 3), i % 2 ? 0.9 : -0.9, 0.4 * sin(side * M_PI / 3)));
    }
    const shape shapes[FIGURE_COUNT] = {
        {.type = SHAPE_BOX, .half = {{0.4, 0.9, 0.4}}},
        {.type = SHAPE_CAPSULE, .radius = 0.4, .a = {{0, -0.5, 0}}, .b = {{0, 0.5, 0}}},
        {.type = SHAPE_SPHERE, .radius = 0.4},
        {.type = SHAPE_HULL, .hull = {prism, 12, NULL}},
    };
    foot.y -= foot_height(f, vec_of(0, 0, 0));
    put(s, (body_spec){.id = MOVER, .pose.position = from_site(s, foot)}, shapes[f]);
}

static double strip_edge(int strip) {
    return -HALF_DEPTH + 2.0 * HALF_DEPTH * strip / STRIPS;
}

static void put_solids(scene *s, const double (*points)[2], int count) {
    for (int i = 0; i + 1 < count; i++) {
        const double *a = points[i], *b = points[i + 1];
        for (int strip = 0; a[0] != b[0] && strip < (s->dim == 3 ? STRIPS : 1); strip++) {
            vec corners[8];
            for (int c = 0; c < 8; c++) {
                const double *end = c & 1 ? b : a;
                corners[c] = flatten(s, vec_of(end[0], c & 2 ? end[1] : -32, strip_edge(strip + c / 4)));
            }
            if (a[1] == b[1])
                put_box(s, corners[0], corners[7]);
            else
                put(s, (body_spec){0}, (shape){.type = SHAPE_HULL, .hull = {corners, 8, NULL}});
        }
    }
}

static void put_mesh(scene *s, const double (*points)[2], int count) {
    float vertices[64 * 3 * (STRIPS + 1)], *v = vertices;
    uint32_t indices[64 * 6 * STRIPS], *index = indices, across = s->dim == 3 ? STRIPS + 1 : 1;
    cr_assert_leq(count, 64);
    for (uint32_t i = 0; i < count * across; i++) {
        *v++ = (float)points[i / across][0];
        *v++ = (float)points[i / across][1];
        if (s->dim == 3)
            *v++ = (float)strip_edge((int)(i % across));
        if (i < across || (s->dim == 3 && i % across == 0))
            continue;
        const uint32_t corners[] = {i, i - across, i - 1, i - 1, i - across, i - across - 1};
        for (int c = 0; c < (s->dim == 3 ? 6 : 2); c++)
            *index++ = corners[c];
    }
    mesh_data mesh = {vertices, indices, count * across, (uint32_t)(index - indices) / s->dim};
    put(s, (body_spec){0}, (shape){.type = SHAPE_MESH, .mesh = mesh});
}

static void put_heightfield(scene *s, const double (*points)[2], int count) {
    uint32_t columns = (uint32_t)((points[count - 1][0] - points[0][0]) * 32) + 1;
    float *heights = calloc((size_t)columns * (STRIPS + 1), sizeof *heights);
    if (!heights)
        abort();
    for (uint32_t c = 0, i = 0; c < columns; c++) {
        double x = points[0][0] + c / 32.0;
        while (points[i + 1][0] < x)
            i++;
        const double *a = points[i], *b = points[i + 1];
        for (uint32_t row = 0; row <= STRIPS; row++)
            heights[row * columns + c] = (float)(a[1] + (b[1] - a[1]) * (x - a[0]) / (b[0] - a[0]));
    }
    heightfield_data field = {STRIPS + 1, columns, heights, 1.0 / 32, 2.0 * HALF_DEPTH / STRIPS, NULL, 0};
    put(s, (body_spec){.pose.position = {{points[0][0], 0, -HALF_DEPTH}}},
        (shape){.type = SHAPE_HEIGHTFIELD, .heightfield = field});
    free(heights);
}

void put_profile(scene *s, material made_of, const double (*points)[2], int count) {
    if (made_of == MADE_OF_SOLIDS)
        put_solids(s, points, count);
    else if (made_of == MADE_OF_MESH)
        put_mesh(s, points, count);
    else
        put_heightfield(s, points, count);
}

material random_material(const scene *s, rng *r) {
    return rng_below(r, s->dim == 3 ? MATERIAL_COUNT : MADE_OF_HEIGHTFIELD);
}

void put_block(scene *s, vec low, vec high, material made_of, bool inside_out, body_spec spec) {
    if (made_of == MADE_OF_SOLIDS) {
        put_box_with(s, low, high, spec);
        return;
    }
    static const uint32_t square[] = {0, 1, 1, 3, 3, 2, 2, 0};
    static const uint32_t cube[] = {0, 3, 1, 0, 2, 3, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                    2, 7, 3, 2, 6, 7, 0, 6, 2, 0, 4, 6, 1, 3, 7, 1, 7, 5};
    float corners[24];
    uint32_t indices[36], count = s->dim == 2 ? 8 : 36;
    for (int i = 0; i < 24; i++)
        corners[i] = (float)(i / s->dim >> i % s->dim & 1 ? high : low).axis[i % s->dim];
    for (uint32_t i = 0; i < count; i++)
        indices[i] = (s->dim == 2 ? square : cube)[inside_out ? count - 1 - i : i];
    put(s, spec, (shape){.type = SHAPE_MESH, .mesh = {corners, indices, 1 << s->dim, count / s->dim}});
}

void on_every_ground(const double (*points)[2], int count, void (*test)(scene *s, figure f, material made_of)) {
    static const char *const figures[] = {"box", "capsule", "ball", "hull"};
    static const char *const materials[] = {"solids", "a mesh", "a heightfield"};
    for (int dim = 2; dim <= 3; dim++) {
        for (material made_of = 0; made_of < (dim == 3 ? MATERIAL_COUNT : MADE_OF_HEIGHTFIELD); made_of++) {
            scene s = scene_open(dim);
            put_profile(&s, made_of, points, count);
            for (figure f = 0; f < FIGURE_COUNT; f++) {
                snprintf(s.name, sizeof s.name, "%dD %s on %s", dim, figures[f], materials[made_of]);
                test(&s, f, made_of);
            }
            scene_close(&s);
        }
    }
}

vec position_of(const scene *s) {
    body_view view;
    return world_get(s->world, MOVER, &view) ? view.spec.pose.position : vec_of(NAN, NAN, NAN);
}

void place(scene *s, vec position) {
    uint64_t id = MOVER, missing;
    size_t missing_count = 0;
    position = flatten(s, position);
    keep(s,
         world_set(s->world, &(body_changes){.count = 1, .id = &id, .position = &position}, &missing, &missing_count));
}

move_request request_by(const scene *s, vec by) {
    return (move_request){.body = MOVER, .goal = flatten(s, by), .relative = true, .mask = UINT32_MAX};
}

move_request request_walk(const scene *s, vec by, double step, double snap) {
    move_request request = request_by(s, by);
    request.up = UP;
    request.max_slope = M_PI / 4;
    request.step = step;
    request.snap = snap;
    return request;
}

move_result ask(scene *s, move_request request) {
    move_result result;
    require(s, move_body(s->world, &request, &unlimited, s->scratch, &result) == QUERY_DONE);
    return result;
}

move_result run(scene *s, move_request request) {
    move_result result = ask(s, request);
    place(s, result.position);
    return result;
}

move_result tick(scene *s, vec by, double step, double snap, double max_slope) {
    vec from = position_of(s);
    by = along_site(s, by);
    move_request request = request_walk(s, by, step, snap);
    request.max_slope = max_slope;
    move_result result = run(s, request);
    require(s, !result.stuck);
    // Only a fall is turned sideways, by a slope. A stride gains a step, and there is one for each stair.
    vec gone = vec_sub(result.position, from);
    double level = hypot(by.x, by.z), slopes = 2 * level + step * ceil(level / 0.2) + 4 * TOLERANCE;
    require(s, hypot(gone.x, gone.z) <= level + fabs(by.y) + 4 * TOLERANCE);
    require(s, gone.y <= greater(by.y, 0) + slopes && gone.y >= lesser(by.y, 0) - level - snap - 4 * TOLERANCE);
    return result;
}

bool is_overlapped(scene *s) {
    return deepest_overlap(s) > 0;
}

double deepest_overlap(scene *s) {
    body_view view;
    query_scratch *scratch = query_scratch_create();
    if (!scratch || !world_get(s->world, MOVER, &view))
        abort();
    frame f = {0};
    frame_init(&f, &(pose){.rotation = view.spec.pose.rotation, .scale = view.spec.pose.scale}, s->dim);
    convex outline;
    shape_place(view.spec.shape, &f, &outline);
    query row = {.path.from = view.spec.pose.position,
                 .shape = &outline,
                 .options = &(query_options){.mode = MODE_ALL, .limit = UINT32_MAX},
                 .ignore = MOVER,
                 .mask = UINT32_MAX};
    query_answers answers;
    require(s, world_query(s->world, QUERY_OVERLAP, &row, 1, &unlimited, scratch, &answers) == QUERY_DONE);
    double depth = 0;
    for (uint32_t i = 0; i < answers.count[0]; i++)
        depth = greater(depth, answers.hits[answers.first[0] + i].depth);
    query_scratch_destroy(scratch);
    return depth;
}

void for_seeds(int count, void (*test)(scene *s, rng *r)) {
    const char *scale = getenv("COLLIDED_TEST_SCALE");
    for (long seed = 0; seed < count * (scale ? strtol(scale, NULL, 10) : 1); seed++) {
        scene s = scene_open(2 + (int)(seed % 2));
        snprintf(s.name, sizeof s.name, "seed %ld", seed);
        test(&s, &(rng){(uint64_t)seed});
        scene_close(&s);
    }
}

vec random_vec(const scene *s, rng *r, double reach) {
    vec v = {{0}};
    for (int a = 0; a < s->dim; a++)
        v.axis[a] = rng_between(r, -reach, reach);
    return v;
}

rotation random_rotation(const scene *s, rng *r) {
    rotation turn = ROTATION_NONE;
    if (rng_below(r, 3) == 0)
        return turn;
    vec v = random_vec(s, r, 1);
    if (s->dim == 2)
        return rotation_from_angle(4 * v.x);
    rotation_from_quaternion(v.x, v.y, v.z, rng_between(r, -1, 1), &turn);
    return turn;
}
