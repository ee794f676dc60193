// A sphere or capsule swept against a hull, in the hull's frame. The hull's planes, moved out by the shape, rule out
// most misses and find a touch on a face. At an edge or corner they tell the general routine where to start.
#include "engine/geom/closed.h"
#include "engine/geom/hull.h"

// How far a point is in front of the plane that it is most in front of, leaving out those that face along `normal`.
static double beyond_rim(const hull *h, double scale, vec point, vec normal, size_t *which) {
    ranking worst = ranking_start();
    for (size_t i = 0; 2 * i < h->plane_count; i++) {
        const plane_lanes *p = &h->planes[i];
        lane_mask same = lanes_dot(&p->normal, normal) > 1 - 1e-15;
        ranking_add(&worst, lanes_select(same, lanes_of(-INFINITY), -plane_depths(p, scale, point)));
    }
    *which = ranking_place(&worst);
    return ranking_value(&worst);
}

verdict sweep_round_hull(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                         head_start *lead, contact *out) {
    const hull *h = target->hull;
    const frame *f = &target->frame;
    if (h->plane_count == 0)
        return SWEEP_UNSURE;
    vec arm = vec_scale(round_axis(shape), 0.5);
    vec start = frame_unturn(f, vec_add(vec_sub(path->from, f->position), vec_add(shape->corner[0], arm)));
    vec motion = frame_unturn(f, vec_sub(path->to, path->from));
    arm = frame_unturn(f, arm);

    plane_clip clip = plane_clip_start();
    lanes shallowest = lanes_of(INFINITY);
    for (size_t i = 0; 2 * i < h->plane_count; i++) {
        const plane_lanes *p = &h->planes[i];
        lanes depth = plane_depths(p, f->scale, start) + (lanes_abs(lanes_dot(&p->normal, arm)) + shape->radius);
        lanes outward = lanes_dot(&p->normal, motion);
        plane_clip_add(&clip, depth, outward);
        shallowest = lanes_min(shallowest, lanes_max(depth, depth - outward));
    }
    double t = ranking_value(&clip.enter);
    if (t > lesser(limit, -ranking_value(&clip.exit)) || lanes_least(shallowest) <= tolerance)
        return SWEEP_MISS;
    if (t <= 0)
        return SWEEP_UNSURE;

    size_t rim;
    vec normal = hull_normal(h, ranking_place(&clip.enter)), offset = vec_scale(normal, shape->radius);
    vec end = vec_step(vec_step(start, motion, t), arm, -copysign(1, vec_dot(arm, normal)));
    vec point = vec_sub(end, offset);
    if (beyond_rim(h, f->scale, point, normal, &rim) > 0) {
        *lead = (head_start){t, vec_add(normal, hull_normal(h, rim))};
        return SWEEP_UNSURE;
    }
    *out = (contact){.t = t, .point = vec_add(f->position, frame_turn(f, point)), .normal = frame_turn(f, normal)};
    return judge_touch(offset, motion, t, shape->radius, tolerance);
}
