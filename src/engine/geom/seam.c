#include "engine/geom/seam.h"

// Each trial scans both cores, and the tip of a finely cut cone has any number of faces.
enum { MOST_TRIALS = 64 };

typedef struct {
    const difference *pair;
    vec position, motion;
    double tolerance;
    vec touched, normal; // The normal of the touch, and the best so far.
    double closing;      // The speed towards the best face.
    int trials;
    bool ambiguous; // A face has another normal than the touch.
    vec *faces;     // If not NULL, takes all of them.
    int face_count;
} search;

static inline void consider(search *s, vec normal) {
    double closing = -vec_dot(normal, s->motion);
    // A lower bound of the shape's depth behind the face, from its radius and the tilt between the two normals.
    double least = s->pair->radius * (1 - vec_dot(normal, s->touched));
    bool differs = vec_dot(normal, s->touched) < SAME_FACE;
    bool matters = closing < s->closing || s->faces || (differs && !s->ambiguous);
    if (least > 2 * s->tolerance || closing <= 0 || !matters || ++s->trials > MOST_TRIALS ||
        difference_depth_along(s->pair, s->position, normal) > s->tolerance)
        return;
    s->ambiguous |= differs;
    if (s->faces && s->face_count < MOST_SEAM_FACES)
        s->faces[s->face_count++] = vec_add(vec_of(0, 0, 0), difference_turn(s->pair, normal));
    if (closing < s->closing) {
        s->normal = normal;
        s->closing = closing;
    }
}

static inline void consider_both_sides(search *s, vec normal) {
    consider(s, vec_scale(normal, -copysign(1, vec_dot(normal, s->motion))));
}

// `point` is where the core is touched. `sign` is -1 for the shape, whose faces look the other way.
static void consider_faces(search *s, const core *c, vec point, double sign) {
    vec normal;
    if (c->hull && c->hull->plane_count > 0) {
        vec local = frame_unturn(&c->frame, vec_sub(point, c->frame.position));
        for (size_t i = 0; 2 * i < c->hull->plane_count; i++) {
            lanes depth = plane_depths(&c->hull->planes[i], c->frame.scale, local);
            if (lanes_least(depth) > 3 * s->tolerance)
                continue;
            for (size_t lane = 0; lane < 2; lane++)
                if (depth[lane] <= 3 * s->tolerance)
                    consider(s, vec_scale(frame_turn(&c->frame, hull_normal(c->hull, 2 * i + lane)), sign));
        }
    } else if (!c->hull && c->corner_count == 0) {
        for (int i = 0; i < s->pair->dim; i++)
            consider_both_sides(s, c->frame.turned ? c->frame.axes.axis[i] : vec_along(i, 1));
    } else if (core_flat_normal(c, s->pair->dim, &normal)) {
        consider_both_sides(s, normal);
    }
}

static search search_faces(const difference *d, vec position, vec motion, double tolerance, const touch *found,
                           vec *faces) {
    // A face whose normal differs from the contact's only by rounding is preferred, as it is more exact.
    double closing = -vec_dot(found->normal, motion) + 1e-9 * vec_reach(motion);
    search s = {d, position, motion, tolerance, found->normal, found->normal, closing, .faces = faces};
    consider_faces(&s, &d->target, found->point, 1);
    consider_faces(&s, &d->shape, vec_sub(vec_step(found->point, found->normal, found->distance), position), -1);
    return s;
}

bool smooth_seam(const difference *d, vec position, vec motion, double tolerance, touch *found) {
    search s = search_faces(d, position, motion, tolerance, found, NULL);
    found->normal = s.normal;
    return s.ambiguous;
}

int seam_faces(const convex *shape, vec position, vec motion, const convex *target, const contact *met,
               double tolerance, int dim, vec faces[MOST_SEAM_FACES]) {
    difference d;
    difference_init(&d, shape, target, dim);
    touch found = {.distance = d.radius, .normal = difference_unturn(&d, met->normal)};
    found.point = vec_step(difference_local(&d, met->point), found.normal, -d.target_radius);
    return search_faces(&d, difference_local(&d, position), difference_unturn(&d, motion), tolerance, &found, faces)
        .face_count;
}
