#include "engine/move/deflect.h"

#include <string.h>

// Relative to the vectors involved, what is taken for rounding: float64's, grown by solving for nearly parallel planes.
#define NOISE 1e-11
// Two normals that differ by less are the same, and a shorter vector has no direction: well above their rounding.
#define SAME_NORMAL 1e-9
// A wall that overhangs by less than this slope is upright, and a smaller share of a motion is no climb. It allows for
// corners that were rounded to float32.
#define LEAST_SLANT 1e-6
// Ground lengthens a level motion by no more than this, which a slope of 60 degrees does.
#define MAX_STRETCH 2.0

typedef struct {
    vec wanted;
    const halfspace *spaces;
    int count;
    vec best;
    double best_distance;
    int holding;
} search;

static double shortfall(const halfspace *h, vec x) {
    return h->offset - vec_dot(h->normal, x);
}

static void consider(search *s, vec x, int holding) {
    double noise = NOISE * (vec_reach(s->wanted) + vec_reach(x));
    for (int i = 0; i < s->count; i++)
        if (shortfall(&s->spaces[i], x) > noise)
            return;
    double distance = vec_length(vec_sub(x, s->wanted));
    if (s->holding < 0 || distance < s->best_distance) {
        s->best = x;
        s->best_distance = distance;
        s->holding = holding;
    }
}

// Tries the line in which planes i and j meet, and its ends on the later planes.
static void consider_crease(search *s, int i, int j) {
    const halfspace *a = &s->spaces[i], *b = &s->spaces[j];
    vec along = vec_cross(a->normal, b->normal);
    double sine = vec_length(along);
    if (sine < NOISE)
        return;
    along = vec_scale(along, 1 / sine);
    vec base = vec_scale(a->normal, a->offset);
    base = vec_step(base, vec_cross(along, a->normal), shortfall(b, base) / sine);
    consider(s, vec_step(base, along, vec_dot(s->wanted, along)), 2);
    for (int k = j + 1; k < s->count; k++) {
        double rate = vec_dot(s->spaces[k].normal, along);
        if (fabs(rate) > NOISE)
            consider(s, vec_step(base, along, shortfall(&s->spaces[k], base) / rate), 3);
    }
}

int nearest_within(vec wanted, const halfspace *spaces, int count, vec *out) {
    search s = {.wanted = wanted, .spaces = spaces, .count = count, .holding = -1};
    consider(&s, wanted, 0);
    // A point that one plane alone holds is the nearest, so the search can end there.
    for (int i = 0; i < count && s.holding < 0; i++) {
        double lack = shortfall(&spaces[i], wanted);
        if (lack > 0)
            consider(&s, vec_step(wanted, spaces[i].normal, lack), 1);
    }
    if (s.holding < 0)
        for (int i = 0; i < count; i++)
            for (int j = i + 1; j < count; j++)
                consider_crease(&s, i, j);
    *out = s.best;
    return s.holding;
}

void surfaces_add(surfaces *touched, vec normal, surface_kind kind) {
    int i = 0;
    while (i < touched->count && vec_reach(vec_sub(touched->normal[i], normal)) > SAME_NORMAL)
        i++;
    if (i == MAX_SURFACES) {
        i--;
        memmove(touched->normal, touched->normal + 1, (size_t)i * sizeof *touched->normal);
        memmove(touched->kind, touched->kind + 1, (size_t)i * sizeof *touched->kind);
    } else if (i == touched->count) {
        touched->count++;
    }
    touched->normal[i] = normal;
    touched->kind[i] = kind;
}

// Planes through the origin, so that standing still is always allowed.
typedef struct {
    halfspace sides[2 * MAX_SURFACES];
    int count;
} cone;

// The normal may have any length. One that is next to zero forbids nothing.
static void cone_add(cone *c, vec normal) {
    double length = vec_length(normal);
    if (length > SAME_NORMAL)
        c->sides[c->count++] = (halfspace){vec_scale(normal, 1 / length), 0};
}

static vec cone_nearest(const cone *c, vec motion) {
    vec nearest;
    return nearest_within(motion, c->sides, c->count, &nearest) < 0 ? vec_of(0, 0, 0) : nearest;
}

vec deflect(vec motion, const surfaces *touched, int *holding) {
    halfspace sides[MAX_SURFACES];
    for (int i = 0; i < touched->count; i++)
        sides[i] = (halfspace){touched->normal[i], 0};
    vec nearest;
    *holding = nearest_within(motion, sides, touched->count, &nearest);
    return *holding < 0 ? vec_of(0, 0, 0) : nearest;
}

// The motion if no ground were there. A steep slope stands upright for the level part, so that walking into it neither
// climbs it nor holds the mover up.
static vec deflect_airborne(vec motion, const surfaces *touched, vec up) {
    cone upright, walls;
    upright.count = walls.count = 0;
    for (int i = 0; i < touched->count; i++) {
        vec normal = touched->normal[i];
        if (touched->kind[i] != SURFACE_GROUND && vec_dot(normal, up) > -LEAST_SLANT)
            cone_add(&upright, vec_across(normal, up));
        if (touched->kind[i] == SURFACE_WALL)
            cone_add(&walls, normal);
    }
    if (upright.count + walls.count == 0)
        return motion;
    double rise = vec_dot(motion, up);
    vec result = cone_nearest(&walls, vec_step(cone_nearest(&upright, vec_across(motion, up)), up, rise));
    return vec_dot(result, up) > greater(rise, 0) + LEAST_SLANT * vec_reach(motion) ? vec_of(0, 0, 0) : result;
}

// The nearest level motion that enters nothing when it is carried along surface g. Seen from above, every other
// surface is then a wall along the line in which it meets g.
static vec course_on(int g, vec level, const surfaces *touched, vec up) {
    vec ground = touched->normal[g];
    cone walls;
    walls.count = 0;
    for (int i = 0; i < touched->count; i++) {
        vec normal = touched->normal[i];
        if (i != g)
            cone_add(&walls, vec_step(normal, ground, -vec_dot(normal, up) / vec_dot(ground, up)));
        if (touched->kind[i] == SURFACE_RISER)
            cone_add(&walls, vec_across(normal, up));
    }
    return cone_nearest(&walls, level);
}

vec deflect_upright(vec motion, const surfaces *touched, vec up) {
    vec airborne = deflect_airborne(motion, touched, up);
    bool lands = false;
    for (int i = 0; i < touched->count; i++)
        lands |= touched->kind[i] != SURFACE_WALL && vec_dot(airborne, touched->normal[i]) < -NOISE * vec_reach(motion);
    if (!lands)
        return airborne;

    vec level = vec_across(motion, up), best = vec_of(0, 0, 0);
    double longest = 0;
    for (int g = 0; g < touched->count; g++) {
        if (touched->kind[g] == SURFACE_WALL)
            continue;
        vec course = course_on(g, level, touched, up);
        double length = vec_length(course);
        if (length <= longest)
            continue;
        longest = length;
        double rise = -vec_dot(course, touched->normal[g]) / vec_dot(touched->normal[g], up);
        best = vec_step(course, up, rise);
        if (rise > length)
            best = vec_scale(best, lesser(1, MAX_STRETCH * length / vec_length(best)));
    }
    return best;
}
