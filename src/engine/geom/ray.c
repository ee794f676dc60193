// Rays against solids. Each kind finds the span of the line that lies in it, and one function applies the rules.
#include "engine/geom/exact.h"
#include "engine/geom/hull.h"
#include "engine/geom/pair.h"
#include "engine/geom/round.h"

typedef struct {
    double enter, exit; // Of the endless line, so either may be outside [0, 1].
    bool skims;         // It keeps to the surface.
    bool leaves;        // It starts within the tolerance of a face that it leads out of. Read only where enter < 0.
} span;

// False if the rules make a miss of it. Otherwise fills in all of the hit but its point and normals.
ALWAYS_INLINE bool accept(span s, const ray_rules *rules, double limit, ray_hit *out) {
    if (!(s.enter <= s.exit && s.enter <= lesser(limit, 1) && s.exit > 0))
        return false;
    bool inside = s.enter < 0;
    if (inside && (s.leaves || !rules->inside))
        return false;
    if (!rules->graze && (s.skims || s.enter == s.exit || s.enter == 1))
        return false;
    *out = (ray_hit){.t = s.enter > 0 ? s.enter : 0, .exit = lesser(s.exit, 1), .inside = inside};
    return true;
}

ALWAYS_INLINE bool leaves_box(const vec *from, const vec *motion, const bounds *box, double tolerance, int dim) {
    bool leaves = false;
    for (int i = 0; i < dim; i++)
        leaves |= (motion->axis[i] > 0 && box->high.axis[i] - from->axis[i] <= tolerance) ||
                  (motion->axis[i] < 0 && from->axis[i] - box->low.axis[i] <= tolerance);
    return leaves;
}

// Liang-Barsky. It divides, where a reciprocal would be quicker, so that a ray that ends on a face has t = 1 exactly.
ALWAYS_INLINE bool clip_box(const vec *from, const vec *motion, const bounds *box, const ray_rules *rules, double limit,
                            int dim, ray_hit *out) {
    span s = {-INFINITY, INFINITY, false, false};
    double enter[3], exit[3];
    for (int i = 0; i < dim; i++) {
        double low = box->low.axis[i] - from->axis[i], high = box->high.axis[i] - from->axis[i];
        if (__builtin_expect(motion->axis[i] == 0, 0)) {
            if (low > 0 || high < 0)
                return false;
            s.skims |= low == 0 || high == 0;
            enter[i] = -INFINITY;
            exit[i] = INFINITY;
            continue;
        }
        low /= motion->axis[i];
        high /= motion->axis[i];
        enter[i] = lesser(low, high);
        exit[i] = greater(low, high);
        s.enter = greater(s.enter, enter[i]);
        s.exit = lesser(s.exit, exit[i]);
    }
    s.leaves = s.enter < 0 && leaves_box(from, motion, box, rules->tolerance, dim);
    if (!accept(s, rules, limit, out))
        return false;
    out->point = vec_step(*from, *motion, out->t);
    // The lowest axis wins a tie. Arithmetic, since the processor cannot predict which face it is.
    int in = (enter[0] != s.enter) * (1 + (dim == 3 && enter[1] != s.enter));
    int away = (exit[0] != s.exit) * (1 + (dim == 3 && exit[1] != s.exit));
    if (!out->inside) {
        const vec *sides[2] = {&box->low, &box->high};
        out->normal.axis[in] = copysign(1, -motion->axis[in]);
        out->point.axis[in] = sides[motion->axis[in] < 0]->axis[in];
    }
    if (s.exit < 1)
        out->exit_normal.axis[away] = copysign(1, motion->axis[away]);
    return true;
}

bool ray_box(const segment *path, const bounds *box, const ray_rules *rules, double limit, int dim, ray_hit *out) {
    vec motion = vec_sub(path->to, path->from);
    return dim == 2 ? clip_box(&path->from, &motion, box, rules, limit, 2, out)
                    : clip_box(&path->from, &motion, box, rules, limit, 3, out);
}

// A ray with both ends this near a face's plane lies in it. Turning rounds differently for each of two flush solids,
// and a ray along their seam could else pass outside both.
static double plane_rounding(const segment *path, const frame *f) {
    return POINT_ROUNDING * vec_reach(vec_max(vec_abs(f->position), vec_max(vec_abs(path->from), vec_abs(path->to))));
}

static bool ray_placed_box(const segment *path, const convex *box, const ray_rules *rules, double limit, int dim,
                           ray_hit *out) {
    const frame *f = &box->frame;
    if (!f->turned) {
        bounds planes = {vec_sub(f->position, box->half), vec_add(f->position, box->half)};
        return ray_box(path, &planes, rules, limit, dim, out);
    }
    vec from = basis_unapply(&f->axes, vec_sub(path->from, f->position));
    vec motion = basis_unapply(&f->axes, vec_sub(path->to, path->from));
    bounds local = {vec_negate(box->half), box->half};
    double rounding = plane_rounding(path, f);
    for (int i = 0; i < dim; i++) {
        if (fabs(motion.axis[i]) <= 2 * rounding && fabs(fabs(from.axis[i]) - box->half.axis[i]) <= rounding) {
            from.axis[i] = copysign(box->half.axis[i], from.axis[i]);
            motion.axis[i] = 0;
        }
    }
    if (!(dim == 2 ? clip_box(&from, &motion, &local, rules, limit, 2, out)
                   : clip_box(&from, &motion, &local, rules, limit, 3, out)))
        return false;
    out->point = vec_lerp(path->from, path->to, out->t);
    out->normal = vec_add(vec_of(0, 0, 0), basis_apply(&f->axes, out->normal));
    out->exit_normal = vec_add(vec_of(0, 0, 0), basis_apply(&f->axes, out->exit_normal));
    return true;
}

// In 2D a segment is a wall that rays cross. The sides of its ends are exact, so that none slips through a chain.
static bool ray_wall(const segment *path, vec a, vec b, const ray_rules *rules, double limit, ray_hit *out) {
    double side_a = signed_area(path->from, path->to, a, 2), side_b = signed_area(path->from, path->to, b, 2);
    if ((side_a > 0 && side_b > 0) || (side_a < 0 && side_b < 0))
        return false;
    vec motion = vec_sub(path->to, path->from), normal;
    span s = {.skims = true};
    if (side_a == 0 && side_b == 0) {
        double square = vec_dot(motion, motion);
        double at_a = vec_dot(vec_sub(a, path->from), motion) / square;
        double at_b = vec_dot(vec_sub(b, path->from), motion) / square;
        s.enter = lesser(at_a, at_b);
        s.exit = greater(at_a, at_b);
        s.leaves = s.exit * sqrt(square) <= rules->tolerance;
        normal = vec_negate(motion);
    } else {
        double before = signed_area(a, b, path->from, 2), after = signed_area(a, b, path->to, 2);
        s.enter = s.exit = before / (before - after);
        normal = vec_right(before < 0 ? vec_sub(b, a) : vec_sub(a, b));
    }
    if (!accept(s, rules, limit, out))
        return false;
    normal = vec_unit(normal);
    out->point = vec_step(path->from, motion, out->t);
    if (!out->inside)
        out->normal = normal;
    if (s.exit < 1)
        out->exit_normal = vec_negate(normal);
    return true;
}

// A capsule of radius 0 has no offset to take a normal from.
static vec round_normal(vec offset, vec otherwise) {
    return vec_unit(vec_reach(offset) > 0 ? offset : otherwise);
}

// Where the line enters a capsule, and where its reverse does. `along` is the start's place on the axis, and `inverse`
// is 1 over the axis's square.
static inline bool cross_capsule(vec start, vec motion, vec axis, double along, double inverse, double radius,
                                 entry ends[2]) {
    double speed = vec_dot(motion, axis) * inverse, place[2] = {-copysign(2, speed), copysign(2, speed)};
    vec across = vec_step(motion, axis, -speed);
    if (vec_dot(across, across) > 1e-30 * vec_dot(motion, motion)) {
        if (!cross_ball(vec_step(start, axis, -along), across, radius, ends))
            return false;
        place[0] = along + speed * ends[0].t;
        place[1] = along + speed * ends[1].t;
    }
    for (int i = 0; i < 2; i++) {
        entry cap[2];
        if (fabs(place[i] - 0.5) <= 0.5)
            continue;
        if (cross_ball(vec_step(start, axis, -(place[i] > 0)), motion, radius, cap))
            ends[i] = cap[i];
        else if (i == 0)
            return false;
        else
            ends[1] = ends[0];
    }
    return true;
}

static bool ray_capsule(const segment *path, vec a, vec b, double radius, const ray_rules *rules, double limit, int dim,
                        ray_hit *out) {
    vec start = vec_sub(path->from, a), motion = vec_sub(path->to, path->from), axis = vec_sub(b, a);
    bool moves = vec_dot(motion, motion) > 1e-250;
    if (radius == 0 && dim == 2 && moves)
        return ray_wall(path, a, b, rules, limit, out);
    double square = vec_dot(axis, axis), inverse = square > 1e-200 ? 1 / square : 0;
    double along = vec_dot(start, axis) * inverse;
    entry ends[2] = {{.t = -INFINITY}, {.t = INFINITY}};
    if (moves && !cross_capsule(start, motion, axis, along, inverse, radius, ends))
        return false;
    span s = {greater(ends[0].t, 0), greater(ends[0].t, ends[1].t), false, false};

    // Which side of the surface the ray starts on is decided there, not by the rounding of the roots.
    vec offset = vec_step(start, axis, -clamped(along, 0, 1));
    double excess = vec_dot(offset, offset) - radius * radius, outward = vec_dot(offset, motion);
    if (excess > 0 && outward >= 0)
        return false;
    if (excess <= 0) {
        s.enter = excess == 0 && outward < 0 ? 0 : -INFINITY;
        s.exit = greater(s.exit, 1e-300);
        s.leaves = outward > 0 && radius - vec_length(offset) <= rules->tolerance;
    }
    if (!rules->graze) {
        vec middle = offset_from_segment(vec_step(start, motion, (greater(s.enter, 0) + lesser(s.exit, 1)) / 2), axis);
        s.skims = vec_dot(middle, middle) >= radius * radius;
    }
    if (!accept(s, rules, limit, out))
        return false;
    out->point = vec_step(path->from, motion, out->t);
    if (!out->inside)
        out->normal = round_normal(ends[0].offset, vec_negate(motion));
    if (s.exit < 1)
        out->exit_normal = round_normal(ends[1].offset, motion);
    return true;
}

// The whole span, with its two flags and with heed to planes that the ray lies in. Few rays need this.
static span examine_planes(const hull *h, double scale, vec from, vec motion, double tolerance, double rounding,
                           plane_clip *clip) {
    lane_mask skims = {0, 0}, leaves = {0, 0};
    *clip = plane_clip_start();
    for (size_t i = 0; 2 * i < h->plane_count; i++) {
        lanes depth = plane_depths(&h->planes[i], scale, from), outward = lanes_dot(&h->planes[i].normal, motion);
        lane_mask lies_in = (lanes_abs(outward) <= 2 * rounding) & (lanes_abs(depth) <= rounding);
        outward = lanes_select(lies_in, lanes_of(0), outward);
        plane_clip_add(clip, lanes_select(lies_in, lanes_of(0), depth), outward);
        skims |= lies_in;
        leaves |= (outward > 0) & (depth <= tolerance);
    }
    return (span){ranking_value(&clip->enter), -ranking_value(&clip->exit), h->flat || skims[0] || skims[1],
                  leaves[0] || leaves[1]};
}

static bool ray_hull(const segment *path, const hull *h, const frame *f, const ray_rules *rules, double limit, int dim,
                     ray_hit *out) {
    if (h->plane_count == 0)
        return ray_capsule(path, frame_to_world(f, hull_point(h, 0)), frame_to_world(f, hull_point(h, 1)), 0, rules,
                           limit, dim, out);
    vec from = frame_unturn(f, vec_sub(path->from, f->position));
    vec motion = frame_unturn(f, vec_sub(path->to, path->from));
    plane_clip clip = plane_clip_start();
    lanes slowest = lanes_of(INFINITY);
    for (size_t i = 0; 2 * i < h->plane_count; i++) {
        lanes outward = lanes_dot(&h->planes[i].normal, motion);
        plane_clip_add(&clip, plane_depths(&h->planes[i], f->scale, from), outward);
        slowest = lanes_min(slowest, lanes_abs(outward));
    }
    span s = {ranking_value(&clip.enter), -ranking_value(&clip.exit), h->flat, false};
    double rounding = plane_rounding(path, f);
    if (s.enter < 0 || lanes_least(slowest) <= 2 * rounding)
        s = examine_planes(h, f->scale, from, motion, rules->tolerance, rounding, &clip);
    if (!accept(s, rules, limit, out))
        return false;
    out->point = vec_lerp(path->from, path->to, out->t);
    if (!out->inside)
        out->normal = frame_turn(f, hull_normal(h, ranking_place(&clip.enter)));
    if (s.exit < 1)
        out->exit_normal = frame_turn(f, hull_normal(h, ranking_place(&clip.exit)));
    return true;
}

static bool ray_solid(const segment *path, const convex *solid, const ray_rules *rules, double limit, int dim,
                      ray_hit *out) {
    if (solid->kind == CONVEX_BOX)
        return ray_placed_box(path, solid, rules, limit, dim, out);
    if (solid->kind == CONVEX_HULL)
        return ray_hull(path, solid->hull, &solid->frame, rules, limit, dim, out);
    return ray_capsule(path, solid->corner[0], solid->corner[solid->kind == CONVEX_CAPSULE], solid->radius, rules,
                       limit, dim, out);
}

// A ray that leaves from a point on an edge or corner may, by rounding, start outside one face and behind another.
static bool only_clips_at_start(const segment *path, const convex *solid, const ray_rules *rules, double exit) {
    double way = exit * vec_reach(vec_sub(path->to, path->from));
    return way <= rules->tolerance && exit < 1 &&
           way <= 16 * POINT_ROUNDING * greater(vec_reach(path->from), vec_reach(solid->frame.position));
}

bool ray_convex(const segment *path, const convex *solid, const ray_rules *rules, double limit, int dim, ray_hit *out) {
    if (!ray_solid(path, solid, rules, limit, dim, out))
        return false;
    // On an unturned box, points are exact.
    if (solid->kind == CONVEX_BOX && !solid->frame.turned)
        return true;
    if (!convex_is_flat(solid, dim))
        return solid->radius > 0 || !only_clips_at_start(path, solid, rules, out->exit);
    // A flat solid has no inside for a rounded point to be in. The point is kept on the ray's side of it, or a ray
    // that leaves from there could cross it again.
    bounds b = convex_quick_bounds(solid, dim);
    double reach = greater(vec_reach(path->from), greater(vec_reach(b.low), vec_reach(b.high)));
    out->point = vec_step(out->point, out->normal, POINT_ROUNDING * reach);
    return true;
}
