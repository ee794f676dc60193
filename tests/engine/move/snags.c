// Ground that should never hold a mover up, however it is cut into pieces.
#include "engine/move/scene.h"

#define SIDE 25

TestSuite(snags, .timeout = 280);

// Half of all moves are whole eighths, which land sides and corners exactly on seams.
static vec random_stroll(scene *s, rng *r, vec from, bool on_grid) {
    double reach = rng_below(r, 2) ? 0.15 : 1;
    vec by = vec_of(rng_between(r, -reach, reach), -rng_between(r, 0, reach), rng_between(r, -reach, reach));
    for (int a = 0; a < 3; a++) {
        by.axis[a] = on_grid ? round(by.axis[a] * 8) / 8 : by.axis[a];
        if (a != 1 && fabs(from.axis[a] + by.axis[a]) > 3)
            by.axis[a] *= -1;
    }
    return flatten(s, by);
}

static void put_terrain(scene *s, rng *r, pose where, double roughness) {
    float heights[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        heights[i] = (float)(roughness * rng_below(r, 5) / 4);
    frame f = {0};
    frame_init(&f, &where, 3);
    where.position = frame_to_world(&f, vec_of(-6, 0, -6));
    put(s, (body_spec){.pose = where},
        (shape){.type = SHAPE_HEIGHTFIELD, .heightfield = {SIDE, SIDE, heights, 0.5, 0.5, NULL, 0}});
}

static void put_walker(scene *s, figure f, vec foot) {
    put_figure(s, f, foot);
    if (f == FIGURE_BOX)
        put(s, (body_spec){.id = MOVER, .pose.position = position_of(s)},
            (shape){.type = SHAPE_BOX, .half = {{0.25, 0.9, 0.375}}});
}

static void gentle_terrain(scene *s, rng *r) {
    if (s->dim == 2)
        return;
    put_terrain(s, r, (pose){.rotation = ROTATION_NONE, .scale = 1}, 0.25);
    for (figure f = 0; f < FIGURE_COUNT; f++) {
        bool on_grid = rng_below(r, 2);
        put_walker(s, f, vec_of(0, 1, 0));
        run(s, request_walk(s, vec_of(0, -2, 0), 0, 0));
        for (int i = 0; i < 100; i++) {
            vec from = position_of(s), by = random_stroll(s, r, from, on_grid);
            move_result result = run(s, request_walk(s, by, 0.3 * (i % 2), 0.3));
            vec lost = vec_sub(vec_add(from, by), result.position);
            require(s, result.grounded && (result.hit_count >= 16 || hypot(lost.x, lost.z) < 1e-3));
        }
    }
}

Test(snags, a_character_keeps_its_course_over_gentle_terrain) {
    for_seeds(12, gentle_terrain);
}

// Flush tiles, or ones whose tops differ by less than half the tolerance.
static void put_paving(scene *s, rng *r, const frame *f, rotation turn, double unevenness) {
    for (int x = -5; x < 5; x++) {
        for (int z = -5; z < (s->dim == 3 ? 5 : -4); z++) {
            vec centre = flatten(s, vec_of(x + 0.5, rng_between(r, 0, unevenness) - 0.5, z + 0.5));
            put(s, (body_spec){.pose = {frame_to_world(f, centre), turn, 1}},
                (shape){.type = SHAPE_BOX, .half = {{0.5, 0.5, 0.5}}});
        }
    }
}

static void flat_floor(scene *s, rng *r) {
    pose where = {.rotation = random_rotation(s, r), .scale = 1};
    frame f = {0};
    frame_init(&f, &where, s->dim);
    bool terrain = s->dim == 3 && rng_below(r, 2), uneven = !terrain && rng_below(r, 2);
    if (terrain)
        put_terrain(s, r, where, 0);
    else
        put_paving(s, r, &f, where.rotation, uneven * 0.4 * TOLERANCE);
    for (figure kind = 0; kind < FIGURE_COUNT; kind++) {
        bool on_grid = rng_below(r, 2);
        put_walker(s, kind, vec_of(0, 0, 0));
        place(s, frame_to_world(&f, vec_of(0, 2, 0)));
        run(s, request_by(s, frame_turn(&f, vec_of(0, -3, 0))));
        for (int i = 0; i < 60; i++) {
            vec from = frame_to_local(&f, position_of(s)), by = random_stroll(s, r, from, on_grid);
            vec to = frame_to_local(&f, run(s, request_by(s, frame_turn(&f, by))).position);
            // It may be turned a little by a corner that stands proud, or that meets a flat side within the tolerance.
            bool turnable = uneven || kind == FIGURE_BOX || kind == FIGURE_HULL;
            double allowed = 1e-3 + turnable * 0.05 * vec_length(by);
            require(s, vec_reach(vec_sub(to, vec_add(from, vec_of(by.x, 0, by.z)))) < allowed);
        }
    }
}

Test(snags, a_slide_crosses_the_seams_of_a_floor_at_any_angle) {
    for_seeds(40, flat_floor);
}

// The top of a tile from x = 0 to `far`, and before it the side that hangs under the seam at x = 0.
static void put_mesh_tile(scene *s, float far) {
    const float flat[] = {0, -1, 0, 0, far, 0}, deep[] = {0, -1, 0, 0, 0, -9, 0, 0, 9, far, 0, 0};
    static const uint32_t segments[] = {0, 1, 1, 2}, triangles[] = {0, 1, 2, 1, 2, 3};
    mesh_data mesh = s->dim == 2 ? (mesh_data){flat, segments, 3, 2} : (mesh_data){deep, triangles, 4, 2};
    put(s, (body_spec){0}, (shape){.type = SHAPE_MESH, .mesh = mesh});
}

static void beside_a_buried_side(scene *s, rng *r) {
    put_mesh_tile(s, -9);
    put_mesh_tile(s, 9);
    for (int i = 0; i < 200; i++) {
        vec foot = vec_of(rng_between(r, -0.01, 0.01), -0.4 * TOLERANCE * rng_below(r, 2), 0);
        put_figure(s, i % 2 ? FIGURE_BALL : FIGURE_CAPSULE, foot);
        vec from = position_of(s), by = vec_of(rng_between(r, -3, 3), -rng_between(r, 0, 2), 0);
        assert_near(run(s, request_by(s, by)).position, vec_add(from, vec_of(by.x, 0, 0)), 2 * TOLERANCE);
    }
}

Test(snags, the_side_of_a_mesh_tile_does_not_lift_a_round_mover_off_the_floor) {
    for_seeds(4, beside_a_buried_side);
}
