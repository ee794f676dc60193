#include "engine/geom/gjk.h"

#include "engine/geom/round.h"

// Far more iterations than any pair needs. Only a search that rounding has stalled reaches it.
enum { MOST_STEPS = 200, MOST_STALLS = 3 };

// The feature of a simplex that is nearest to a point.
typedef struct {
    vec offset; // From the feature to the point.
    double square;
    double weight[4];
} feature;

// Offsets are built square to their feature, not by subtracting a nearest point: beside a long edge or a huge face
// that subtraction would leave a direction made of rounding.
static inline void nearest_on_edge(const simplex *s, int i, int j, vec point, feature *best) {
    vec edge = vec_sub(s->corner[j].at, s->corner[i].at), offset = vec_sub(point, s->corner[i].at);
    double along = vec_dot(offset, edge), square = vec_dot(edge, edge), share = 0;
    if (along >= square) {
        share = 1;
        offset = vec_sub(point, s->corner[j].at);
    } else if (along > 0) {
        double inverse = 1 / square;
        share = along * inverse;
        offset = vec_scale(vec_cross(vec_cross(edge, offset), edge), inverse);
    }
    if (vec_dot(offset, offset) < best->square) {
        *best = (feature){offset, vec_dot(offset, offset), {0}};
        best->weight[i] = 1 - share;
        best->weight[j] = share;
    }
}

static void nearest_on_triangle(const simplex *s, int i, int j, int k, vec point, feature *best) {
    vec a = s->corner[i].at, b = s->corner[j].at, c = s->corner[k].at, normal = triangle_normal(a, b, c);
    vec from_a = vec_sub(point, a);
    double area_a = vec_dot(vec_cross(vec_sub(c, b), vec_sub(point, b)), normal);
    double area_b = vec_dot(vec_cross(vec_sub(a, c), vec_sub(point, c)), normal);
    double area_c = vec_dot(vec_cross(vec_sub(b, a), from_a), normal);
    if (area_a > 0 && area_b > 0 && area_c > 0) {
        vec offset = vec_scale(normal, vec_dot(from_a, normal) / vec_dot(normal, normal));
        if (vec_dot(offset, offset) <= best->square) {
            double inverse = 1 / (area_a + area_b + area_c);
            *best = (feature){offset, vec_dot(offset, offset), {0}};
            best->weight[i] = area_a * inverse;
            best->weight[j] = area_b * inverse;
            best->weight[k] = area_c * inverse;
        }
        return;
    }
    if (area_a <= 0)
        nearest_on_edge(s, j, k, point, best);
    if (area_b <= 0)
        nearest_on_edge(s, i, k, point, best);
    if (area_c <= 0)
        nearest_on_edge(s, i, j, point, best);
}

static void nearest_on_tetrahedron(const simplex *s, vec point, feature *best) {
    double share[4], sum = 0;
    bool inside = true;
    for (int i = 0; i < 4; i++) {
        int j = (i + 1) % 4, k = (i + 2) % 4, l = (i + 3) % 4;
        vec base = s->corner[j].at, normal = triangle_normal(base, s->corner[k].at, s->corner[l].at);
        double height = vec_dot(vec_sub(s->corner[i].at, base), normal);
        share[i] = height != 0 ? vec_dot(vec_sub(point, base), normal) / height : 0;
        sum += share[i];
        if (share[i] <= 0) {
            inside = false;
            nearest_on_triangle(s, j, k, l, point, best);
        }
    }
    if (inside)
        *best = (feature){vec_of(0, 0, 0), 0, {share[0] / sum, share[1] / sum, share[2] / sum, share[3] / sum}};
}

// Drops the corners that the nearest feature does not need, and returns the offset from it.
static vec simplex_reduce(simplex *s, vec point) {
    feature best = {vec_sub(point, s->corner[0].at), INFINITY, {1}};
    if (s->count == 2)
        nearest_on_edge(s, 0, 1, point, &best);
    else if (s->count == 3)
        nearest_on_triangle(s, 0, 1, 2, point, &best);
    else if (s->count == 4)
        nearest_on_tetrahedron(s, point, &best);
    int kept = 0;
    for (int i = 0; i < s->count; i++) {
        s->corner[kept] = s->corner[i];
        s->weight[kept] = best.weight[i];
        kept += best.weight[i] != 0;
    }
    s->count = kept;
    return best.offset;
}

static bool simplex_holds(const simplex *s, vec at) {
    for (int i = 0; i < s->count; i++)
        if (vec_equal(s->corner[i].at, at))
            return true;
    return false;
}

static vec simplex_on_target(const simplex *s) {
    vec first = s->corner[0].on_target, point = first;
    for (int i = 1; i < s->count; i++)
        point = vec_step(point, vec_sub(s->corner[i].on_target, first), s->weight[i]);
    return point;
}

// Stepping from plane to plane only nears a rounded edge or corner. This solves for the touch on the one that the
// simplex holds, and keeps it if no other part of the difference is in the way.
static bool jump_to_round(const difference *d, vec point, vec motion, double reach, simplex *s, touch *out) {
    vec base = s->corner[0].at, edge = vec_sub(s->corner[s->count - 1].at, base);
    entry in;
    if (!enter_capsule(vec_sub(point, base), motion, edge, reach, &in) || in.t < 0)
        return false;
    simplex there = *s;
    point = vec_step(point, motion, in.t);
    vec offset = simplex_reduce(&there, point);
    double distance = vec_length(offset), rounding = difference_rounding(d, point);
    if (fabs(distance - reach) > 4 * rounding)
        return false;
    vec normal = vec_divide(offset, distance);
    if (distance - vec_dot(vec_sub(point, difference_support(d, normal).at), normal) > rounding)
        return false;
    *s = there;
    *out = (touch){in.t, distance, normal, simplex_on_target(s)};
    return true;
}

// The point only ever advances to a plane that has the whole difference behind it, so it cannot pass the first touch.
cast_result gjk_cast(const difference *d, vec start, vec motion, double reach, double limit, simplex *s, touch *out) {
    vec point = start, normal = vec_of(0, 0, 0), last_plane = normal;
    double t = 0, distance = 0, least = INFINITY;
    bool advanced = false;

    for (int step = 0, stalls = 0;; step++) {
        vec offset = simplex_reduce(s, point);
        double rounding = difference_rounding(d, point);
        distance = vec_length(offset);
        if (distance <= rounding) {
            distance = 0;
            break;
        }
        normal = vec_divide(offset, distance);
        vertex next = difference_support(d, offset);
        double clear = vec_dot(vec_sub(point, next.at), normal);
        stalls += distance >= least;
        least = lesser(least, distance);
        bool settled = distance - clear <= rounding || stalls > MOST_STALLS || simplex_holds(s, next.at);
        double gap = (settled ? distance : clear) - reach;
        if (step == MOST_STEPS || (settled && gap <= rounding + 1e-14 * lesser(reach, distance)))
            break;
        if (gap > rounding) {
            // From far away it stops short, or the rounding of one long step could carry it through something thin.
            gap -= vec_reach(point) > 16 * (d->size + reach) ? rounding : 0;
            double closing = -vec_dot(normal, motion), before = t;
            if (closing <= 0 || (t += gap / closing) > limit)
                return CAST_MISS;
            if (settled && s->count < 3 && reach > 1e6 * rounding && jump_to_round(d, point, motion, reach, s, out)) {
                out->t += before;
                return out->t <= limit ? CAST_HIT : CAST_MISS;
            }
            point = vec_step(point, motion, gap / closing);
            advanced = true;
            last_plane = normal;
            least = INFINITY;
            stalls = 0;
        }
        if (!settled)
            s->corner[s->count++] = next;
    }
    // Very near the Minkowski difference, the direction of an offset is mostly rounding error.
    bool faint = advanced && distance <= 1e6 * difference_rounding(d, point);
    *out = (touch){t, distance, faint ? last_plane : normal, simplex_on_target(s)};
    return advanced ? CAST_HIT : CAST_WITHIN;
}

void gjk_separation(const difference *d, vec point, touch *out) {
    simplex s;
    vec normal;
    gjk_distance(d, point, &s, out);
    if (out->distance > 16 * difference_rounding(d, point))
        return;
    double depth = epa_depth(d, point, &s, NAN, &normal);
    if (depth > 0)
        gjk_distance(d, vec_step(point, normal, depth), &s, out);
    out->distance = 0 - depth;
    out->normal = normal;
}
