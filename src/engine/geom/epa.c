// The expanding polytope: grows a polytope inside the difference, always at the face that is nearest to the point.
// That face's distance is a lower bound of the depth, and the difference's reach along its normal an upper one. The
// answer is the best upper bound, so it is a true way out even if the polytope runs out of room.
#include "engine/geom/gjk.h"

enum { MOST_CORNERS = 256, MOST_FACES = 2 * MOST_CORNERS };

typedef struct {
    vec normal;
    double distance;
    int corner[3]; // Two in 2D.
    int across[3]; // In 3D: the face beyond the edge from corner i to the next.
    bool gone;
} face;

typedef struct {
    int dim, corner_count, face_count;
    vec corner[MOST_CORNERS]; // Relative to the point.
    face faces[MOST_FACES];
} polytope;

static bool set_face(polytope *p, int index, int a, int b, int c) {
    face *f = &p->faces[index];
    vec normal = p->dim == 2 ? vec_right(vec_sub(p->corner[b], p->corner[a]))
                             : triangle_normal(p->corner[a], p->corner[b], p->corner[c]);
    *f = (face){.normal = vec_unit(normal), .corner = {a, b, c}};
    f->distance = vec_dot(f->normal, p->corner[a]);
    return vec_reach(normal) > 0;
}

// A unit direction square to the corners so far.
static vec unexplored(const polytope *p, const difference *d) {
    vec normal;
    if (p->corner_count == 3)
        return vec_unit(triangle_normal(p->corner[0], p->corner[1], p->corner[2]));
    if (p->corner_count == 1)
        return core_flat_normal(&d->target, p->dim, &normal) ? normal : vec_of(1, 0, 0);
    vec edge = vec_sub(p->corner[1], p->corner[0]);
    if (p->dim == 2)
        return vec_unit(vec_right(edge));
    return vec_unit(vec_cross(edge, vec_along((vec_major_axis(edge) + 1) % 3, 1)));
}

// Fills the simplex up to a triangle or tetrahedron. False, with a normal, if the difference has no thickness.
static bool fill(polytope *p, const difference *d, vec point, double rounding, vec *normal) {
    for (int setbacks = 0; p->corner_count <= p->dim;) {
        vec direction = unexplored(p, d), front;
        if (vec_reach(direction) == 0) {
            // With rounding, the search may find the corner that is dropped here a second time.
            if (++setbacks > 2 * p->dim) {
                *normal = vec_of(1, 0, 0);
                return false;
            }
            p->corner_count--;
            continue;
        }
        vec ahead = vec_sub(difference_support(d, direction).at, point);
        vec behind = vec_sub(difference_support(d, vec_negate(direction)).at, point);
        double rise = vec_dot(vec_sub(ahead, p->corner[0]), direction);
        double fall = vec_dot(vec_sub(p->corner[0], behind), direction);
        if (greater(rise, fall) <= 4 * rounding) {
            bool backwards = core_flat_normal(&d->target, p->dim, &front) && vec_dot(front, direction) < 0;
            *normal = backwards ? vec_negate(direction) : direction;
            return false;
        }
        p->corner[p->corner_count++] = rise >= fall ? ahead : behind;
    }
    return true;
}

static void first_faces(polytope *p) {
    static const int corners[4][3] = {{0, 1, 2}, {1, 0, 3}, {2, 1, 3}, {0, 2, 3}};
    static const int across[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    vec *c = p->corner, normal = triangle_normal(c[0], c[1], c[2]);
    if (p->dim == 2 ? normal.z < 0 : vec_dot(normal, vec_sub(c[3], c[0])) > 0) {
        vec first = c[0];
        c[0] = c[1];
        c[1] = first;
    }
    p->face_count = p->dim + 1;
    for (int i = 0; i < p->face_count; i++) {
        if (p->dim == 2) {
            set_face(p, i, i, (i + 1) % 3, 0);
            continue;
        }
        set_face(p, i, corners[i][0], corners[i][1], corners[i][2]);
        for (int k = 0; k < 3; k++)
            p->faces[i].across[k] = across[i][k];
    }
}

static bool sees(const polytope *p, const face *f, int apex, double rounding) {
    return vec_dot(f->normal, p->corner[apex]) - f->distance > rounding / 4;
}

// The first corners may lie inside the difference, so even in 2D an apex can see more than one face.
static bool expand_polygon(polytope *p, int nearest, int apex, double rounding) {
    int ends[2] = {p->faces[nearest].corner[0], p->faces[nearest].corner[1]};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < p->face_count; i++) {
            face *f = &p->faces[i];
            if (i != nearest && !f->gone && f->corner[!side] == ends[side] && sees(p, f, apex, rounding)) {
                f->gone = true;
                ends[side] = f->corner[side];
                i = -1;
            }
        }
    }
    return set_face(p, nearest, ends[0], apex, 0) && set_face(p, p->face_count++, apex, ends[1], 0);
}

typedef struct {
    int from, to, kept;
} rim_edge;

// Replaces the faces that the apex sees with a cone. False if rounding has made their rim anything but one loop.
static bool expand_polyhedron(polytope *p, int nearest, int apex, double rounding) {
    int seen[MOST_FACES], fan[MOST_CORNERS], seen_count = 1, rim_count = 0;
    rim_edge rim[MOST_CORNERS];
    for (int i = 0; i < p->corner_count; i++)
        fan[i] = -1;
    seen[0] = nearest;
    p->faces[nearest].gone = true;
    for (int i = 0; i < seen_count; i++) {
        const face *f = &p->faces[seen[i]];
        for (int k = 0; k < 3; k++) {
            face *beyond = &p->faces[f->across[k]];
            if (beyond->gone)
                continue;
            if (sees(p, beyond, apex, rounding)) {
                beyond->gone = true;
                seen[seen_count++] = f->across[k];
                continue;
            }
            if (fan[f->corner[k]] >= 0)
                return false;
            fan[f->corner[k]] = 0;
            rim[rim_count++] = (rim_edge){f->corner[k], f->corner[(k + 1) % 3], f->across[k]};
        }
    }
    if (rim_count < 3 || p->face_count + rim_count - seen_count > MOST_FACES)
        return false;
    for (int i = 0; i < rim_count; i++) {
        int index = fan[rim[i].from] = i < seen_count ? seen[i] : p->face_count++;
        if (!set_face(p, index, rim[i].from, rim[i].to, apex))
            return false;
        p->faces[index].across[0] = rim[i].kept;
        for (int k = 0; k < 3; k++)
            if (p->faces[rim[i].kept].corner[k] == rim[i].to)
                p->faces[rim[i].kept].across[k] = index;
    }
    for (int i = 0; i < rim_count; i++) {
        p->faces[fan[rim[i].from]].across[1] = fan[rim[i].to];
        p->faces[fan[rim[i].to]].across[2] = fan[rim[i].from];
    }
    return true;
}

static int nearest_face(const polytope *p) {
    int nearest = 0;
    double least = INFINITY;
    for (int i = 0; i < p->face_count; i++) {
        if (!p->faces[i].gone && p->faces[i].distance < least && vec_reach(p->faces[i].normal) > 0) {
            least = p->faces[i].distance;
            nearest = i;
        }
    }
    return nearest;
}

double epa_depth(const difference *d, vec point, const simplex *s, double threshold, vec *normal) {
    polytope p;
    p.dim = d->dim == 2 ? 2 : 3;
    p.corner_count = s->count;
    for (int i = 0; i < s->count; i++)
        p.corner[i] = vec_sub(s->corner[i].at, point);
    double rounding = difference_rounding(d, point), depth = INFINITY;
    if (!fill(&p, d, point, rounding, normal))
        return 0;
    first_faces(&p);
    for (;;) {
        int nearest = nearest_face(&p);
        const face *f = &p.faces[nearest];
        if (f->distance > threshold) {
            *normal = f->normal;
            return f->distance;
        }
        vec next = vec_sub(difference_support(d, f->normal).at, point);
        double reach = vec_dot(next, f->normal);
        bool settled = reach - f->distance <= rounding;
        if (reach < depth || (settled && reach <= depth + rounding)) {
            depth = reach;
            *normal = f->normal;
        }
        if (settled || depth <= threshold || p.corner_count == MOST_CORNERS)
            return depth;
        int apex = p.corner_count++;
        p.corner[apex] = next;
        if (!(p.dim == 2 ? expand_polygon(&p, nearest, apex, rounding)
                         : expand_polyhedron(&p, nearest, apex, rounding)))
            return depth;
    }
}
