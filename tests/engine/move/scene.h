// A world with one mover in it. Up is +y, and in 2D every z is dropped, so that one test serves both dimensions.
#pragma once

#include <criterion/criterion.h>

#include "engine/base/random.h"
#include "engine/move/move.h"

#define MOVER 1000000
#define TOLERANCE 1e-4
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define UP vec_of(0, 1, 0)

typedef struct {
    world *world;
    move_scratch *scratch;
    int dim;
    uint64_t last_id;
    pose site;     // Where `put` sets down all but the mover. At first, the world's own frame.
    char name[96]; // For messages.
} scene;

// The movers of the character tests: each 0.8 wide and 1.8 high, but for the ball.
typedef enum { FIGURE_BOX, FIGURE_CAPSULE, FIGURE_BALL, FIGURE_HULL, FIGURE_COUNT } figure;
// What a profile is built of.
typedef enum { MADE_OF_SOLIDS, MADE_OF_MESH, MADE_OF_HEIGHTFIELD, MATERIAL_COUNT } material;

scene scene_open(int dim);
void scene_close(scene *s);
// Moves the site far from the origin half of the time, and in 3D mostly gives it a yaw.
void choose_site(scene *s, rng *r);
// Between the site's frame and the world's.
vec from_site(const scene *s, vec point);
vec along_site(const scene *s, vec direction);
vec to_site(const scene *s, vec point);
vec flatten(const scene *s, vec v);

// Fills in a missing id, layers, rotation and scale, and gives the id. The shape may be a mere description.
uint64_t put(scene *s, body_spec spec, shape description);
uint64_t put_box(scene *s, vec low, vec high);
uint64_t put_box_with(scene *s, vec low, vec high, body_spec spec);
// Puts the mover with its lowest point at `foot` in the site.
void put_figure(scene *s, figure f, vec foot);
double foot_height(figure f, vec position);
// Ground whose height over x follows the points, from z = -20 to 20, in strips that leave seams both ways. A
// heightfield samples it every 1/32, so its cliffs are very steep slopes.
void put_profile(scene *s, material made_of, const double (*points)[2], int count);

vec position_of(const scene *s);
void place(scene *s, vec position);
move_request request_by(const scene *s, vec by);
move_request request_walk(const scene *s, vec by, double step, double snap);
move_result ask(scene *s, move_request request);
// Moves and stores the result.
move_result run(scene *s, move_request request);
// One tick of a character that is free to start with, along the site's axes. It must end no further away than the
// motion, the step and the snap explain.
move_result tick(scene *s, vec by, double step, double snap, double max_slope);
// Whether an overlap query finds the mover in another body.
bool is_overlapped(scene *s);
// The greatest depth that it finds, or 0.
double deepest_overlap(scene *s);

material random_material(const scene *s, rng *r);
// A box in the site's frame, as a box, or as a closed mesh of either winding.
void put_block(scene *s, vec low, vec high, material made_of, bool inside_out, body_spec spec);

// Runs a test for every figure, on the profile in every material and dimension.
void on_every_ground(const double (*points)[2], int count, void (*test)(scene *s, figure f, material made_of));

// Runs a test in empty scenes, 2D and 3D by turns. COLLIDED_TEST_SCALE multiplies their number.
void for_seeds(int count, void (*test)(scene *s, rng *r));
vec random_vec(const scene *s, rng *r, double reach);
// One in three is none.
rotation random_rotation(const scene *s, rng *r);

#define assert_near(got, want, within)                                                                                 \
    do {                                                                                                               \
        vec got_ = (got), want_ = (want);                                                                              \
        cr_assert(vec_reach(vec_sub(got_, want_)) <= (within), "got %.12g %.12g %.12g, want %.12g %.12g %.12g",        \
                  got_.x, got_.y, got_.z, want_.x, want_.y, want_.z);                                                  \
    } while (0)

// Unlike cr_assert, costs nothing when it holds.
#define require(s, condition)                                                                                          \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            vec at_ = position_of(s);                                                                                  \
            cr_assert_fail("%s: %s, at %.17g %.17g %.17g", (s)->name, #condition, at_.x, at_.y, at_.z);                \
        }                                                                                                              \
    } while (0)
