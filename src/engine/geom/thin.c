#include "engine/geom/thin.h"

#include "engine/geom/minkowski.h"

// In tolerances. With these, a shape half a tolerance under a surface is free, and one at two tolerances is not.
#define SHIFT 1.5
#define CLEARANCE 0.25

// A groove's way out lies between the normals of its sides. So many pieces are paired up in search of it.
enum { MOST_GROOVE_SIDES = 6 };

static bool hull_is_thin(const hull *h, double scale, double tolerance) {
    vec sum = vec_of(0, 0, 0);
    for (size_t i = 0; i < h->point_count; i++)
        sum = vec_add(sum, hull_point(h, i));
    vec middle = vec_scale(sum, scale / (double)h->point_count);
    lanes least = lanes_of(h->plane_count ? INFINITY : 0);
    for (size_t i = 0; 2 * i < h->plane_count; i++)
        least = lanes_min(least, plane_depths(&h->planes[i], scale, middle));
    return lanes_least(least) <= 4 * tolerance;
}

bool convex_is_thin(const convex *shape, double tolerance, int dim) {
    if (shape->kind == CONVEX_HULL)
        return hull_is_thin(shape->hull, shape->frame.scale, tolerance);
    if (shape->kind == CONVEX_BOX)
        return lesser(lesser(shape->half.x, shape->half.y), dim == 3 ? shape->half.z : INFINITY) <= 2 * tolerance;
    return shape->radius <= 2 * tolerance;
}

typedef struct {
    const convex *shape;
    vec position;
    const convex *const *pieces;
    size_t count;
    double tolerance;
    int dim;
} enclosure;

static bool is_free_towards(const enclosure *e, vec direction) {
    segment shift = {e->position, vec_step(e->position, direction, SHIFT * e->tolerance)};
    for (size_t i = 0; i < e->count; i++) {
        const convex *piece = e->pieces[i];
        contact c;
        difference d;
        double gap = separation_convex(e->shape, shift.to, piece, e->dim, &c);
        // Where the shape is thick, it may go on touching: a plank fits a slot of its own length.
        difference_init(&d, e->shape, piece, e->dim);
        double half_width = difference_shape_width(&d, difference_unturn(&d, c.normal)) / 2 - piece->radius;
        if (gap + lesser(half_width, 2 * e->tolerance) < CLEARANCE * e->tolerance)
            return false;
        if (convex_is_flat(piece, e->dim) && sweep_convex(e->shape, &shift, piece, e->tolerance, 1, e->dim, &c))
            return false;
    }
    return true;
}

// Tries the directions to the neighbours in a square or cubic grid, which is turned as the first piece is.
static bool find_way_on_grid(const enclosure *e, vec *direction) {
    const convex *first = e->pieces[0];
    for (int i = 0; i < (e->dim == 2 ? 9 : 27); i++) {
        const int x = i % 3 - 1, y = i / 3 % 3 - 1, z = e->dim == 2 ? 0 : i / 9 - 1;
        *direction = vec_unit(vec_of(x, y, z));
        if (convex_corner_count(first, e->dim) == 0)
            *direction = frame_turn(&first->frame, *direction);
        if (is_free_towards(e, *direction))
            return true;
    }
    return false;
}

static bool find_way_in_groove(const enclosure *e, vec *direction) {
    contact sides[MOST_GROOVE_SIDES];
    for (size_t i = 0; i < e->count && i < MOST_GROOVE_SIDES; i++) {
        separation_convex(e->shape, e->position, e->pieces[i], e->dim, sides + i);
        for (size_t k = 0; k <= i; k++) {
            *direction = vec_unit(vec_add(sides[i].normal, sides[k].normal));
            if (is_free_towards(e, *direction))
                return true;
        }
    }
    return false;
}

bool is_buried(const convex *shape, vec position, const convex *const *pieces, size_t count, double tolerance, int dim,
               vec *way_out) {
    enclosure e = {shape, position, pieces, count, tolerance, dim};
    vec direction;
    if (count < 2 || is_free_towards(&e, *way_out))
        return false;
    if (!find_way_in_groove(&e, &direction) && !find_way_on_grid(&e, &direction))
        return true;
    *way_out = direction;
    return false;
}

bool shift_into(const convex *shape, vec position, const convex *solid, double tolerance, int dim, vec *shift) {
    // At an edge or corner, each round gets behind one more face. A sharp one takes a few more.
    enum { ROUNDS = 8 };
    *shift = vec_of(0, 0, 0);
    for (int round = 0; round < ROUNDS; round++) {
        contact c;
        double gap = separation_convex(shape, vec_add(position, *shift), solid, dim, &c);
        if (gap < -2 * tolerance)
            return true;
        *shift = vec_step(*shift, c.normal, -(gap + 3 * tolerance));
    }
    return false;
}
