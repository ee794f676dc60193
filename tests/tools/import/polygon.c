#include "tools/import/polygon.h"
#include "engine/base/random.h"

#include <criterion/criterion.h>

TestSuite(polygon, .timeout = 60);

static double turn(vec a, vec b, vec c) {
    return vec_cross(vec_sub(b, a), vec_sub(c, a)).z;
}

static bool inside_by_crossings(const vec *corners, size_t count, vec p) {
    bool inside = false;
    for (size_t i = 0; i < count; i++) {
        vec a = corners[i], b = corners[(i + 1) % count];
        if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (p.y - a.y) / (b.y - a.y) * (b.x - a.x))
            inside = !inside;
    }
    return inside;
}

static int hulls_holding(const level_shape *shape, vec p) {
    int holding = 0;
    for (size_t h = 0, first = 0; h < shape->hull_count; first = shape->ends[h++]) {
        size_t count = shape->ends[h] - first, left = 0;
        for (size_t i = 0; i < count; i++)
            left += turn(shape->points[first + i], shape->points[first + (i + 1) % count], p) > 0;
        holding += left == 0 || left == count;
    }
    return holding;
}

// Every point inside is in exactly one part, and no point outside is in any. Returns the number of parts.
static size_t check_cover(const vec *corners, size_t count, double size) {
    level_shape shape;
    cr_assert(polygon_to_hulls(corners, count, &shape));
    int wrong = 0;
    for (int row = 0; row < 24; row++) {
        for (int column = 0; column < 24; column++) {
            vec p = vec_scale(vec_of(column + M_1_PI, row + M_LN2, 0), size / 24);
            wrong += hulls_holding(&shape, p) != inside_by_crossings(corners, count, p);
        }
    }
    cr_assert_eq(wrong, 0);
    size_t parts = shape.hull_count;
    level_shape_free(&shape);
    return parts;
}

static bool segments_meet(vec a, vec b, vec c, vec d) {
    return turn(a, b, c) * turn(a, b, d) <= 0 && turn(c, d, a) * turn(c, d, b) <= 0;
}

// Reverses stretches of the outline until no two edges meet. A coarse grid gives many corners in a line.
static bool untangle(vec *corners, size_t count) {
    for (int round = 0; round < 50; round++) {
        bool simple = true;
        for (size_t i = 0; i < count; i++) {
            for (size_t j = i + 2; j < count - (i == 0); j++) {
                if (!segments_meet(corners[i], corners[i + 1], corners[j], corners[(j + 1) % count]))
                    continue;
                simple = false;
                for (size_t low = i + 1, high = j; low < high; low++, high--) {
                    vec swapped = corners[low];
                    corners[low] = corners[high];
                    corners[high] = swapped;
                }
            }
        }
        if (simple)
            return true;
    }
    return false;
}

Test(polygon, random_outlines_are_covered_exactly) {
    rng seed = {6};
    int checked = 0;
    for (int trial = 0; trial < 3000; trial++) {
        vec corners[24];
        size_t count = 4 + rng_below(&seed, 20), grid = trial % 2 ? 12 : 1000;
        for (size_t i = 0; i < count; i++)
            corners[i] = vec_of(rng_below(&seed, grid), rng_below(&seed, grid), 0);
        if (untangle(corners, count)) {
            check_cover(corners, count, grid);
            checked++;
        }
    }
    cr_assert_gt(checked, 1000);
}

Test(polygon, a_convex_outline_is_one_part) {
    vec corners[] = {vec_of(0, 0, 0), vec_of(2, 0, 0), vec_of(4, 0, 0), vec_of(4, 0, 0),
                     vec_of(5, 2, 0), vec_of(4, 4, 0), vec_of(0, 4, 0), vec_of(0, 0, 0)};
    cr_assert_eq(check_cover(corners, 8, 6), 1);
}

Test(polygon, a_hole_reached_by_a_cut_stays_open_from_any_first_corner) {
    vec ring[] = {vec_of(0, 0, 0), vec_of(9, 0, 0), vec_of(9, 9, 0), vec_of(0, 9, 0), vec_of(0, 0, 0),
                  vec_of(3, 3, 0), vec_of(3, 6, 0), vec_of(6, 6, 0), vec_of(6, 3, 0), vec_of(3, 3, 0)};
    for (int first = 0; first < 10; first++) {
        for (int step = 1; step < 10; step += 8) {
            vec corners[10];
            for (int i = 0; i < 10; i++)
                corners[i] = ring[(first + i * step) % 10];
            check_cover(corners, 10, 10);
        }
    }
}

Test(polygon, an_outline_that_crosses_itself_is_refused) {
    level_shape shape;
    cr_assert_not(
        polygon_to_hulls((vec[]){vec_of(0, 0, 0), vec_of(4, 4, 0), vec_of(4, 0, 0), vec_of(0, 4, 0)}, 4, &shape));
    cr_assert_not(polygon_to_hulls(
        (vec[]){vec_of(0, 3, 0), vec_of(10, 3, 0), vec_of(2, 9, 0), vec_of(5, 0, 0), vec_of(8, 9, 0)}, 5, &shape));
    cr_assert_not(polygon_to_hulls(
        (vec[]){vec_of(0, 0, 0), vec_of(2, 2, 0), vec_of(4, 4, 0), vec_of(4, 0, 0), vec_of(2, 2, 0), vec_of(0, 4, 0)},
        6, &shape));
}
