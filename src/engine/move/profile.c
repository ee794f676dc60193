#include "engine/move/profile.h"

#include "engine/base/memory.h"

// A wall seldom has more facets than this in one plane, between the contact and a step above it.
#define MAX_CUTS 16
// In its radii: how far the ball must sink into a piece to be stopped. It passes over the seams that stick out by less.
#define BALL_SLOP (1.0 / 8)

void profile_init(profile *p, mover *m, const contact *c, double ball_radius) {
    vec across = vec_across(c->normal, m->up);
    double rise = height_of(m, c->normal), length = vec_length(across);
    assert(rise >= LEAST_SUPPORT && rise < m->least_rise);
    p->mover = m;
    p->origin = c->point;
    p->outward = vec_unit(across);
    p->sideways = vec_cross(p->outward, m->up);
    p->steepness = length / rise;
    p->ball.kind = CONVEX_SPHERE;
    p->ball.radius = ball_radius;
    p->ball.corner[0] = vec_of(0, 0, 0);
    p->piece_count = 0;
}

// Where the plane cuts a facet. In each end, x is the distance and y the height.
typedef struct {
    vec low, high;
} cut;

static bool cut_facet(const profile *p, const convex *facet, cut *out) {
    const mover *m = p->mover;
    const vec *corner = facet->corner;
    vec ends[2] = {vec_sub(corner[0], p->origin), vec_sub(corner[1], p->origin)};
    if (m->dim == 3) {
        const vec offset[3] = {ends[0], ends[1], vec_sub(corner[2], p->origin)};
        const double side[3] = {vec_dot(offset[0], p->sideways), vec_dot(offset[1], p->sideways),
                                vec_dot(offset[2], p->sideways)};
        bool first = side[0] > 0, second = side[1] > 0, third = side[2] > 0;
        if (first == second && second == third)
            return false;
        int alone = first == second ? 2 : first == third;
        for (int end = 0; end < 2; end++) {
            int other = (alone + 1 + end) % 3;
            ends[end] = vec_lerp(offset[alone], offset[other], side[alone] / (side[alone] - side[other]));
        }
    }
    bool swap = height_of(m, ends[0]) > height_of(m, ends[1]);
    out->low = vec_of(vec_dot(ends[swap], p->outward), height_of(m, ends[swap]), 0);
    out->high = vec_of(vec_dot(ends[!swap], p->outward), height_of(m, ends[!swap]), 0);
    return true;
}

// A facet is at least as steep as any cut of it.
static bool is_steep(const profile *p, const cut *c) {
    vec along = vec_sub(c->high, c->low);
    double least_rise = p->mover->least_rise;
    return along.x * along.x < least_rise * least_rise * vec_dot(along, along);
}

bool is_steep_up_to(const profile *p, double height) {
    const mover *m = p->mover;
    cut cuts[MAX_CUTS];
    int count = 0;
    double slack = p->ball.radius / 4;
    for (size_t i = 0; i < m->obstacle_count && count < MAX_CUTS; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        cut *c = cuts + count;
        if (o->piece->convex.kind == CONVEX_FACET && is_solid(o) && cut_facet(p, &o->piece->convex, c))
            count += c->high.y > 0 && c->low.y < height && is_steep(p, c);
    }
    // Each cut that goes on from the place reached takes it higher.
    vec reached = vec_of(0, 0, 0);
    for (int i = 0; i < count && reached.y < height; i++) {
        const cut *c = cuts + i;
        if (c->high.y <= reached.y || c->low.y > reached.y + slack)
            continue;
        double share = greater(0, (reached.y - c->low.y) / (c->high.y - c->low.y));
        if (fabs(c->low.x + share * (c->high.x - c->low.x) - reached.x) <= slack) {
            reached = c->high;
            i = -1;
        }
    }
    return reached.y >= height;
}

static vec place_at(const profile *p, double distance, double height) {
    return vec_step(vec_step(p->origin, p->outward, distance), p->mover->up, height);
}

// The least and the greatest distance of a piece from the contact along a direction, grown by the ball.
ALWAYS_INLINE void span_along(const profile *p, const convex *c, vec direction, double *least, double *most) {
    int dim = p->mover->dim;
    double origin = vec_dot(p->origin, direction), reach = p->ball.radius + p->mover->tolerance, low, high;
    if (c->kind == CONVEX_FACET) {
        double first = vec_dot(c->corner[0], direction), second = vec_dot(c->corner[1], direction),
               last = vec_dot(c->corner[dim - 1], direction);
        low = lesser(first, lesser(second, last));
        high = greater(first, greater(second, last));
    } else {
        low = -furthest_along(c, vec_negate(direction), dim);
        high = furthest_along(c, direction, dim);
    }
    *least = low - origin - reach;
    *most = high - origin + reach;
}

void profile_gather(profile *p, double inward, double outward, double above, double below) {
    mover *m = p->mover;
    move_scratch *s = m->scratch;
    double radius = p->ball.radius + m->tolerance;
    vec top = vec_scale(m->up, above), bottom = vec_scale(m->up, -below);
    swept_box region = {{place_at(p, -inward, 0), place_at(p, outward, 0)},
                        bounds_grown((bounds){vec_min(top, bottom), vec_max(top, bottom)}, radius)};
    gather_near(m, &region, &s->aside);
    size_t count = s->aside.piece_count;
    if (m->status == QUERY_DONE && !memory_reserve(&s->profile, &s->profile_capacity, count, sizeof *s->profile))
        m->status = QUERY_NO_MEMORY;
    for (size_t i = 0; i < count && m->status == QUERY_DONE; i++) {
        const piece *next = s->aside.pieces + i;
        double left, right;
        span_along(p, &next->convex, p->sideways, &left, &right);
        if (left > 0 || right < 0 || response_to(m->request, next->layers) == RESPONSE_CROSS)
            continue;
        profile_piece *kept = s->profile + p->piece_count++;
        kept->piece = next;
        span_along(p, &next->convex, p->outward, &kept->least_distance, &kept->most_distance);
        span_along(p, &next->convex, m->up, &kept->least_height, &kept->most_height);
    }
}

// Pieces of one body come in no order, so a tie goes to the lower part.
static bool is_sooner(const contact *c, const piece *met, const contact *first, const piece *first_met) {
    return c->t < first->t ||
           (c->t == first->t && first_met && met->body == first_met->body && piece_rank(met) < piece_rank(first_met));
}

// Sends the ball between two places, whose x is the distance and y the height. Gives the share of the way that is free.
static double feel(const profile *p, vec from, vec to, sample *out) {
    mover *m = p->mover;
    segment path = {place_at(p, from.x, from.y), place_at(p, to.x, to.y)};
    vec low = vec_min(from, to), high = vec_max(from, to);
    contact first = {.t = 1}, c;
    const piece *first_met = NULL;
    for (size_t i = 0; i < p->piece_count; i++) {
        const profile_piece *near = m->scratch->profile + i;
        const piece *met = near->piece;
        if (high.x < near->least_distance || low.x > near->most_distance || high.y < near->least_height ||
            low.y > near->most_height)
            continue;
        if (charge_test(m, met) &&
            sweep_convex(&p->ball, &path, &met->convex, BALL_SLOP * p->ball.radius, first.t, m->dim, &c) &&
            is_sooner(&c, met, &first, first_met) &&
            (vec_reach(met->one_way) == 0 || (!c.inside && !is_underside(m, met)))) {
            first = c;
            first_met = met;
        }
    }
    vec offset = vec_sub(first.point, p->origin);
    double rise = height_of(m, first.normal);
    *out = (sample){.found = first_met,
                    .walkable = first_met && !first.inside && rise >= m->least_rise,
                    .distance = vec_dot(offset, p->outward),
                    .height = height_of(m, offset),
                    .slope = vec_dot(first.normal, p->outward) / greater(rise, LEAST_SUPPORT),
                    .normal = first.normal};
    return first.t;
}

double feel_level(const profile *p, double height, double from, double to, sample *out) {
    return from + (to - from) * feel(p, vec_of(from, height, 0), vec_of(to, height, 0), out);
}

sample let_down(const profile *p, double distance, double from, double to) {
    sample s;
    feel(p, vec_of(distance, from, 0), vec_of(distance, to, 0), &s);
    return s;
}
