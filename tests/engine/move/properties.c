// What holds for every move, on seeded random scenes.
#include "engine/move/scene.h"

TestSuite(properties, .timeout = 280);

// Reaches no further than twice `size` from its position.
static void put_random(scene *s, rng *r, uint64_t id, vec position, double size) {
    vec points[8];
    for (int i = 0; i < 8; i++)
        points[i] = random_vec(s, r, size);
    double radius = size * rng_between(r, 0.2, 1);
    const shape shapes[] = {
        {.type = SHAPE_BOX, .half = vec_abs(points[0])},
        {.type = SHAPE_SPHERE, .radius = radius},
        {.type = SHAPE_CAPSULE, .radius = radius, .a = vec_scale(points[0], 0.5), .b = vec_scale(points[1], 0.5)},
        {.type = SHAPE_HULL, .hull = {points, 8, NULL}},
    };
    const shape *chosen = &shapes[rng_below(r, 4)];
    put(s, (body_spec){.id = id, .pose = {position, random_rotation(s, r), 1}}, *chosen);
}

static void put_loose_facets(scene *s, rng *r) {
    float vertices[90];
    uint32_t indices[30];
    vec centre = {{0}};
    for (int i = 0; i < 10 * s->dim; i++) {
        centre = i % s->dim ? centre : random_vec(s, r, 5);
        vec corner = vec_add(centre, random_vec(s, r, 2));
        for (int a = 0; a < s->dim; a++)
            vertices[i * s->dim + a] = (float)corner.axis[a];
        indices[i] = i;
    }
    put(s, (body_spec){0}, (shape){.type = SHAPE_MESH, .mesh = {vertices, indices, 10 * s->dim, 10}});
}

static move_request random_request(scene *s, rng *r, double reach) {
    vec by = random_vec(s, r, reach);
    move_request request = rng_below(r, 2) ? request_by(s, by) : request_walk(s, by, 0.3, 0.3);
    request.bounce = rng_below(r, 5) == 0;
    return request;
}

static void clutter(scene *s, rng *r) {
    for (int i = 0; i < (s->dim == 2 ? 12 : 60); i++)
        put_random(s, r, 0, random_vec(s, r, 5), 1.5);
    put_loose_facets(s, r);
    for (int drop = 0; drop < 10; drop++) {
        put_random(s, r, MOVER, random_vec(s, r, 5), 0.6);
        bool free = !is_overlapped(s);
        for (int i = 0; i < 12; i++) {
            vec before = position_of(s);
            double depth = free ? 0 : deepest_overlap(s);
            move_request request = random_request(s, r, pow(10, rng_between(r, -2, 0.7)));
            move_result result = run(s, request);
            require(s, result.stuck ? !free && deepest_overlap(s) < depth + 5 * TOLERANCE : !is_overlapped(s));
            // A slope at most doubles a motion. Each stride may step, and the last may snap.
            double length = vec_length(request.goal), steps = request.step * result.hit_count + request.snap;
            double explained = (request.step > 0 ? 2 * length + steps : length) + 4 * depth + 8 * TOLERANCE;
            require(s, vec_length(vec_sub(result.position, before)) <= explained);
            free = !result.stuck;
        }
    }
}

Test(properties, never_gets_deeper_or_further_than_it_should) {
    for_seeds(80, clutter);
}

// A cube from -4 to 4, of flush tiles without thickness to speak of, or of a mesh.
static void put_room(scene *s, pose where, bool mesh) {
    frame f = {0};
    frame_init(&f, &where, s->dim);
    for (int side = 0; !mesh && side < 2 * s->dim; side++) {
        for (int tile = 0; tile < 2 * (s->dim - 1); tile++) {
            vec centre = {{0}}, half = vec_of(2, 2, 2);
            for (int a = 0; a < s->dim; a++)
                centre.axis[(side / 2 + a) % s->dim] = a == 0 ? 8 * (side % 2) - 4 : tile >> (a - 1) & 1 ? 2 : -2;
            half.axis[side / 2] = 0.001;
            put(s, (body_spec){.pose = {frame_to_world(&f, centre), where.rotation, 1}},
                (shape){.type = SHAPE_BOX, .half = half});
        }
    }
    if (mesh)
        put_block(s, vec_of(-4, -4, -4), vec_of(4, 4, 4), MADE_OF_MESH, false, (body_spec){.pose = where});
}

static void room(scene *s, rng *r) {
    pose where = {random_vec(s, r, rng_below(r, 2) ? 1e5 : 0), random_rotation(s, r), 1};
    put_room(s, where, rng_below(r, 2));
    frame f = {0};
    frame_init(&f, &where, s->dim);
    vec ends[] = {{{-0.3, 0, 0}}, {{0.3, 0, 0}}};
    const shape thin[] = {{.type = SHAPE_SPHERE},
                          {.type = SHAPE_BOX, .half = ends[1]},
                          {.type = SHAPE_CAPSULE, .a = ends[0], .b = ends[1]},
                          {.type = SHAPE_HULL, .hull = {ends, 2, NULL}}};
    for (int kind = 0; kind < 10; kind++) {
        if (kind < 4)
            put(s, (body_spec){.id = MOVER, .pose.position = where.position}, thin[kind]);
        else
            put_random(s, r, MOVER, where.position, 0.6);
        for (int i = 0; i < 20; i++) {
            move_request request = random_request(s, r, pow(10, rng_between(r, -1, 8)));
            if (i == 0) // Straight at the seam.
                request.goal = frame_turn(&f, vec_of(100, 0, 0));
            move_result result = run(s, request);
            // A hull need not hold its own position, so measure from a little outside.
            require(s, !result.stuck && vec_reach(frame_to_local(&f, result.position)) < (kind < 4 ? 4 : 4.6));
            require(s, !is_overlapped(s));
        }
    }
}

Test(properties, never_passes_a_wall_at_any_speed) {
    for_seeds(60, room);
}

// A pit with its lowest point at the origin, and walls from gentle to nearly upright.
static void put_pit(scene *s, rng *r) {
    uint32_t sides = s->dim == 2 ? 2 : 3 + rng_below(r, 4), indices[18];
    float vertices[21] = {0};
    double steepness = pow(10, rng_between(r, -1, 1));
    for (uint32_t i = 0; i < sides; i++) {
        double angle = 2 * M_PI * (i + (s->dim == 3 ? rng_between(r, 0, 0.4) : 0)) / sides;
        vec rim = vec_of(40 * cos(angle), 40 * steepness * rng_between(r, 0.7, 1), 40 * sin(angle));
        const uint32_t corners[] = {0, i + 1, (i + 1) % sides + 1};
        for (int a = 0; a < s->dim; a++) {
            vertices[(i + 1) * s->dim + a] = (float)rim.axis[a];
            indices[i * s->dim + a] = corners[a];
        }
    }
    put(s, (body_spec){0}, (shape){.type = SHAPE_MESH, .mesh = {vertices, indices, sides + 1, sides}});
    put_random(s, r, MOVER, vec_of(0.3, 4 + 6 * steepness, 0.2), 0.6);
}

static void comes_to_rest(scene *s, move_request request) {
    int still = 0;
    for (int i = 0; i < 5000 && still < 25; i++) {
        vec before = position_of(s);
        still = vec_reach(vec_sub(run(s, request).position, before)) < 1e-9 ? still + 1 : 0;
    }
    require(s, still == 25);
    require(s, !is_overlapped(s));
}

static void corner(scene *s, rng *r) {
    vec gravity = vec_of(0, -rng_between(r, 0.5, 4), 0);
    if (rng_below(r, 2)) {
        put_pit(s, r);
    } else {
        put_room(s, (pose){.rotation = ROTATION_NONE, .scale = 1}, rng_below(r, 2));
        for (int i = 0; i < 6; i++)
            put_random(s, r, 0, vec_add(vec_of(3, -3, 3), random_vec(s, r, 1)), 1.5);
        put_random(s, r, MOVER, vec_of(-2, 2, -2), 0.6);
        gravity = vec_add(gravity, vec_abs(random_vec(s, r, 0.3)));
        gravity.x += 0.2;
        gravity.z += 0.2;
    }
    comes_to_rest(s, rng_below(r, 2) ? request_by(s, gravity) : request_walk(s, gravity, 0.3, 0.3));
}

Test(properties, comes_to_rest_in_any_corner) {
    for_seeds(300, corner);
}

// The trees differ with the order of writes, and so do the far pieces that a move happens to gather.
static void any_order(scene *s, rng *r) {
    scene reversed = scene_open(s->dim);
    uint64_t seed = rng_next(r);
    for (uint64_t i = 0; i < 2 * 80; i++) {
        uint64_t id = i < 80 ? i + 1 : 160 - i;
        rng own = {seed + id};
        put_random(i < 80 ? s : &reversed, &own, id, random_vec(s, &own, s->dim == 2 ? 12 : 5), 1.5);
    }
    put_random(s, &(rng){seed}, MOVER, vec_of(0, 0, 0), 0.6);
    put_random(&reversed, &(rng){seed}, MOVER, vec_of(0, 0, 0), 0.6);
    for (int i = 0; i < 100; i++) {
        move_request request = random_request(s, r, 1);
        move_result a = run(s, request), b = run(&reversed, request);
        require(s, vec_equal(a.position, b.position) && a.hit_count == b.hit_count && a.ground == b.ground);
    }
    scene_close(&reversed);
}

Test(properties, does_not_depend_on_the_order_of_writes) {
    for_seeds(20, any_order);
}

Test(properties, motions_below_the_tolerance_do_not_add_up_to_an_overlap) {
    for (int tenths = 1; tenths <= 1000; tenths *= 10) {
        scene s = scene_open(2);
        put_box(&s, vec_of(-9, -1, 0), vec_of(9, 0, 0));
        put_figure(&s, FIGURE_CAPSULE, vec_of(0, 0, 0));
        comes_to_rest(&s, request_by(&s, vec_of(0, -TOLERANCE / tenths, 0)));
        scene_close(&s);
    }
}
