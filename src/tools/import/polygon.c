#include "tools/import/polygon.h"

#include "tools/import/heap.h"

// Twice the signed area of a triangle.
static double turn(vec a, vec b, vec c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static double twice_area(const vec *corners, size_t count) {
    double sum = 0;
    for (size_t i = 2; i < count; i++)
        sum += turn(corners[0], corners[i - 1], corners[i]);
    return sum;
}

// The corners not yet clipped.
typedef struct {
    const vec *corners;
    uint32_t *before, *after;
    double winding; // 1 or -1.
} ring;

static double turn_at(const ring *r, uint32_t i) {
    return r->winding * turn(r->corners[r->before[i]], r->corners[i], r->corners[r->after[i]]);
}

static bool is_ear(const ring *r, uint32_t i) {
    vec a = r->corners[r->before[i]], b = r->corners[i], c = r->corners[r->after[i]];
    double bend = turn_at(r, i);
    // A repeated corner, or the tip of a spike, goes at once: it would hide which way its neighbours turn.
    if (bend <= 0)
        return bend == 0 && vec_dot(vec_sub(b, a), vec_sub(c, b)) <= 0;
    for (uint32_t j = r->after[r->after[i]]; j != r->before[i]; j = r->after[j]) {
        vec p = r->corners[j];
        if (r->winding * turn(c, a, p) < 0 || r->winding * turn(a, b, p) < 0 || r->winding * turn(b, c, p) < 0)
            continue;
        if (!vec_equal(p, a) && !vec_equal(p, b) && !vec_equal(p, c))
            return false;
        // Where the outline touches itself, as at the cut to a hole, its edges must stay out of the ear.
        for (int side = 0; side < 2; side++) {
            vec q = r->corners[side ? r->after[j] : r->before[j]];
            if ((vec_equal(p, c) || r->winding * turn(a, b, q) > 0) &&
                (vec_equal(p, a) || r->winding * turn(b, c, q) > 0) &&
                (vec_equal(p, b) || r->winding * turn(c, a, q) > 0))
                return false;
        }
    }
    return true;
}

bool polygon_triangulate(const vec *corners, size_t count, uint32_t *triangles) {
    double area = twice_area(corners, count), outside = 0;
    uint32_t *links = heap_zeroed(2 * count, sizeof *links);
    ring r = {corners, links, links + count, area < 0 ? -1 : 1};
    for (size_t i = 0; i < count; i++) {
        r.before[i] = (uint32_t)((i + count - 1) % count);
        r.after[i] = (uint32_t)((i + 1) % count);
    }
    // Starting at the second corner cuts a convex face into a fan from the first, as editors draw it.
    uint32_t at = 1;
    bool searching = true;
    for (size_t left = count; left >= 3; left--) {
        size_t tried = 0;
        for (; searching && left > 3 && tried < left && !is_ear(&r, at); tried++)
            at = r.after[at];
        if (tried == left) {
            for (tried = 0; tried < left && turn_at(&r, at) != 0; tried++)
                at = r.after[at];
            searching = tried < left;
        }
        outside += greater(0, -turn_at(&r, at));
        *triangles++ = r.before[at];
        *triangles++ = at;
        *triangles++ = r.after[at];
        r.after[r.before[at]] = r.after[at];
        r.before[r.after[at]] = r.before[at];
        at = r.after[at];
    }
    free(links);
    return outside <= 1e-9 * fabs(area);
}

static bool opposite(double a, double b, double noise) {
    return (a > noise && b < -noise) || (a < -noise && b > noise);
}

static bool crosses_itself(const vec *corners, size_t count, double noise) {
    for (size_t i = 0; i < count; i++) {
        vec a = corners[i], b = corners[(i + 1) % count];
        for (size_t j = i + 2; j < count; j++) {
            vec c = corners[j], d = corners[(j + 1) % count];
            if (opposite(turn(a, b, c), turn(a, b, d), noise) && opposite(turn(c, d, a), turn(c, d, b), noise))
                return true;
        }
    }
    return false;
}

// One side of a triangle, linked to the sides before and after it in its part.
typedef struct {
    uint32_t start, before, after;
    bool gone;
} side;

// Removes each cut whose two ends stay convex without it (Hertel and Mehlhorn).
static void join_parts(const vec *corners, double winding, side *sides, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        side *s = &sides[i];
        for (uint32_t j = i + 1; j < count && !s->gone; j++) {
            side *t = &sides[j];
            if (t->gone || t->start != sides[s->after].start || s->start != sides[t->after].start)
                continue;
            double first =
                turn(corners[sides[s->before].start], corners[s->start], corners[sides[sides[t->after].after].start]);
            double second =
                turn(corners[sides[t->before].start], corners[t->start], corners[sides[sides[s->after].after].start]);
            if (winding * first < 0 || winding * second < 0)
                break;
            sides[s->before].after = t->after;
            sides[t->after].before = s->before;
            sides[t->before].after = s->after;
            sides[s->after].before = t->before;
            s->gone = t->gone = true;
        }
    }
}

static void collect_parts(const vec *corners, side *sides, uint32_t count, level_shape *out) {
    out->points = heap_zeroed(count, sizeof *out->points);
    out->ends = heap_zeroed(count / 3, sizeof *out->ends);
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (sides[i].gone)
            continue;
        for (uint32_t j = i; !sides[j].gone; j = sides[j].after) {
            out->points[used++] = corners[sides[j].start];
            sides[j].gone = true;
        }
        out->ends[out->hull_count++] = used;
    }
}

bool polygon_to_hulls(const vec *corners, size_t count, level_shape *out) {
    *out = (level_shape){.form = FORM_HULLS};
    if (count < 3)
        return true;
    double reach = 0;
    for (size_t i = 0; i < count; i++)
        reach = greater(reach, vec_reach(corners[i]));
    double noise = 1e-13 * reach * reach, winding = twice_area(corners, count) < 0 ? -1 : 1;
    if (crosses_itself(corners, count, noise))
        return false;
    uint32_t *triangles = heap_zeroed(3 * (count - 2), sizeof *triangles), side_count = 0;
    side *sides = heap_zeroed(3 * (count - 2), sizeof *sides);
    bool simple = true;
    polygon_triangulate(corners, count, triangles);
    for (const uint32_t *t = triangles; t < triangles + 3 * (count - 2); t += 3) {
        double area = winding * turn(corners[t[0]], corners[t[1]], corners[t[2]]);
        simple &= area >= -noise;
        if (area <= noise)
            continue;
        for (uint32_t k = 0; k < 3; k++)
            sides[side_count + k] = (side){t[k], side_count + (k + 2) % 3, side_count + (k + 1) % 3, false};
        side_count += 3;
    }
    if (simple && side_count > 0) {
        join_parts(corners, winding, sides, side_count);
        collect_parts(corners, sides, side_count, out);
    }
    free(sides);
    free(triangles);
    return simple;
}
