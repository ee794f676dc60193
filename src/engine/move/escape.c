// The start of a move: out of what the mover overlaps, by the shortest push that passes through nothing.
//
// A crowd is left out first. A push comes from the planes of the overlaps, or else from a search along the seams, and
// is refused if it ends on another player's head. A character among other players may be lifted out of the floor alone.
// A mover that is still overlapped is stuck.
#include "engine/move/mover.h"

// Depths, in tolerances. A query may call anything over a half an overlap, so the slop starts just above that.
#define LEAST_SLOP 0.6
// A mover that is deeper than this is pushed out. It leaves room for the slop under the tolerance.
#define OVERLAPPED 0.95
// The slop stays this far above the mover's depth, which is four times the rounding of its position.
#define SLOP_MARGIN (1.0 / 64)

// In tolerances: a cast may not notice a motion that ends less than this far past the slop.
#define CAST_MARGIN (1.0 / 16)

// The longest push, in depths of the deepest overlap. It frees a mover from a corner as sharp as 29 degrees. A longer
// one would throw it out from under whatever crushes it.
#define LONGEST_PUSH 4
// Three planes hold a push in a corner. The rest are for curved surfaces, which each plane only approximates.
#define MAX_PLANES 12
// Both ways along the world's three axes, and along those of two turned pieces.
#define MAX_DIRECTIONS 18

// Whether the push that is being sought need not leave a piece that the mover is in.
static bool may_stay_in(const mover *m, const obstacle *o) {
    return m->among_twins && is_twin(m, o->piece);
}

// Measures the pieces at the mover's position and sets the slop. Gives the depth of its worst overlap, or 0.
static double measure_start(mover *m) {
    cover(m, &(segment){m->position, m->position});
    double overlap = 0, sunk = 0;
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->tolerance / 2);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact c;
        // What is shallower than half the tolerance has no bearing on the slop.
        if (o->response == RESPONSE_CROSS || !overlaps_obstacle(m, o, m->position, m->tolerance / 2, &c))
            continue;
        if (c.depth <= OVERLAPPED * m->tolerance)
            sunk = greater(sunk, c.depth);
        else if (!o->one_way && !may_stay_in(m, o))
            overlap = greater(overlap, c.depth);
    }
    m->slop = greater(LEAST_SLOP, sunk / m->tolerance + SLOP_MARGIN) * m->tolerance;
    assert(m->slop < m->tolerance);
    return overlap;
}

vec without_creep(const mover *m, vec motion) {
    if (m->slop <= LEAST_SLOP * m->tolerance)
        return motion;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        if (!o->measured || o->response == RESPONSE_CROSS || !vec_equal(o->measured_at, m->position))
            continue;
        double depth = -o->gap, inward = -vec_dot(o->nearest.normal, motion);
        if (depth > m->tolerance / 2 && depth < m->slop && inward > 0 &&
            depth + inward < m->slop + CAST_MARGIN * m->tolerance)
            motion = vec_step(motion, o->nearest.normal, inward);
    }
    return motion;
}

// Whether the mover's centre is in a solid that could be a tile.
static bool is_buried(const mover *m) {
    vec nearest;
    for (const obstacle *o = m->scratch->obstacles; o < m->scratch->obstacles + m->obstacle_count; o++)
        if (is_solid(o) && o->piece->convex.radius == 0 && !may_stay_in(m, o) &&
            nearest_convex(centre_of(m), &o->piece->convex, m->dim, &nearest) <= m->tolerance)
            return true;
    return false;
}

// Whether a push that ends clear of a piece that it began in has gone through it, rather than back out.
static bool goes_through(const mover *m, const obstacle *o, const contact *start, const contact *end, vec push) {
    // A push that is square to the shortest way out may cross a facet, if that way is over a seam of its mesh.
    if (vec_dot(start->normal, push) > LEAST_SUPPORT * vec_length(push))
        return false;
    // The normals are over 120 degrees apart, so it ends at the piece's far side.
    if (vec_dot(start->normal, push) < 0 && vec_dot(start->normal, end->normal) < -0.5)
        return true;
    vec centre = centre_of(m);
    segment way = {centre, vec_add(centre, push)};
    const convex *c = &o->piece->convex;
    ray_hit crossing;
    if (c->kind == CONVEX_FACET)
        return ray_facet(&way, c->corner, 0, 1, m->dim, &crossing);
    // The same goes for the seam of two tiles, unless the mover is buried and has to get through them.
    return c->radius == 0 && ray_convex(&way, c, &(ray_rules){m->tolerance, .graze = true}, 1, m->dim, &crossing) &&
           crossing.exit < 1 && !is_buried(m);
}

// How badly a push fares with one piece: 0 if it is fine, else a depth, and the pushes that would do better.
static double fault_with(mover *m, obstacle *o, const segment *path, halfspace *better) {
    contact start, end;
    bool met = is_solid(o) ? sweep_obstacle(m, o, path, 1, &start) : blocks(m, o, path, 1, &start);
    if (!met || (start.inside && may_stay_in(m, o)))
        return 0;
    vec push = vec_sub(path->to, path->from);
    *better = (halfspace){start.normal, start.inside ? start.depth : vec_dot(start.normal, push) * start.t};
    if (!start.inside)
        return greater(better->offset - vec_dot(start.normal, push), m->slop);
    double depth = -measure_obstacle(m, o, path->to, &end);
    if (goes_through(m, o, &start, &end, push))
        return better->offset - vec_dot(start.normal, push);
    if (depth <= m->tolerance / 2)
        return 0;
    *better = (halfspace){end.normal, vec_dot(end.normal, push) + depth};
    return depth;
}

// False if the push frees the mover. Only the worst fault counts, since mending it often mends the others: the tile
// that a mover has barely entered would push it sideways, and the one under it pushes it up, out of both.
static bool find_fault(mover *m, vec push, halfspace *better) {
    segment path = {m->position, vec_add(m->position, push)};
    cover(m, &path);
    double worst = 0;
    candidates near;
    candidates_start(&near, m, &path, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        halfspace candidate;
        double fault = fault_with(m, o, &path, &candidate);
        if (fault > worst) {
            worst = fault;
            *better = candidate;
        }
    }
    return worst > 0;
}

// Adds a plane for each fault, and takes the shortest push that all of them allow. Gives the number of planes that it
// took, or -1 if that leads nowhere within `limit`.
static int push_by_planes(mover *m, double limit, vec *push) {
    halfspace planes[MAX_PLANES + 1];
    *push = vec_of(0, 0, 0);
    int count = 0;
    while (find_fault(m, *push, &planes[count]))
        if (++count > MAX_PLANES || nearest_within(vec_of(0, 0, 0), planes, count, push) < 0 ||
            vec_length(*push) > limit)
            return -1;
    return count;
}

static bool is_in(mover *m, obstacle *o) {
    contact c;
    return is_solid(o) && overlaps_obstacle(m, o, m->position, m->slop, &c) && !may_stay_in(m, o);
}

static int add_direction(vec *directions, int count, vec direction) {
    if (count + 2 > MAX_DIRECTIONS || vec_reach(direction) == 0)
        return count;
    direction = vec_unit(direction);
    for (int i = 0; i < count; i++)
        if (vec_dot(directions[i], direction) > 1 - ROUNDING)
            return count;
    directions[count] = direction;
    directions[count + 1] = vec_negate(direction);
    return count + 2;
}

// The ways in which seams are likely to run: the world's axes, and those of the pieces that the mover is in.
// Round pieces make no seams.
static int list_directions(mover *m, vec *directions) {
    bool any_flat = false;
    int count = m->upright ? add_direction(directions, 0, m->up) : 0;
    for (int a = 0; a < m->dim; a++)
        count = add_direction(directions, count, vec_along(a, 1));
    cover(m, &(segment){m->position, m->position});
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
    for (obstacle *o; count < MAX_DIRECTIONS && (o = candidates_next(&near, m));) {
        const convex *c = &o->piece->convex;
        if (!is_in(m, o))
            continue;
        any_flat |= c->radius == 0;
        if (c->kind == CONVEX_FACET) {
            count = add_direction(directions, count, facet_front(c, m->dim));
        } else if ((c->kind == CONVEX_BOX || c->kind == CONVEX_HULL) && c->frame.turned) {
            for (int a = 0; a < m->dim; a++)
                count = add_direction(directions, count, c->frame.axes.axis[a]);
        }
    }
    return any_flat ? count : 0;
}

// Deep in a seam, each piece's own way out leads into the other. This looks for a straight way out of all of them.
static bool push_along_seams(mover *m, double limit, vec *push) {
    vec directions[MAX_DIRECTIONS];
    int count = list_directions(m, directions);
    // Other movers make no seams either. But tiles that were put twice look like them, so a short lift is still tried.
    if (count > 0 && m->shape.radius == 0 && !m->among_twins && is_in_huddle(m)) {
        if (!m->upright)
            return false;
        count = add_direction(directions, 0, m->up);
        limit = lesser(limit, short_lift(m));
    }
    bool found = false;
    for (int d = 0; d < count; d++) {
        cover(m, &(segment){m->position, m->position});
        double distance = 0;
        candidates near;
        candidates_start(&near, m, &(segment){m->position, m->position}, m->slop);
        for (obstacle *o; distance < limit && (o = candidates_next(&near, m));) {
            contact c;
            if (is_in(m, o))
                distance = greater(distance, way_out(m, o, m->position, directions[d], limit, &c));
        }
        halfspace unused;
        if (distance < limit - m->tolerance && !find_fault(m, vec_scale(directions[d], distance), &unused)) {
            *push = vec_scale(directions[d], distance);
            limit = distance;
            found = true;
        }
    }
    return found;
}

static bool find_push(mover *m, double depth, vec *push) {
    m->slop = OVERLAPPED * m->tolerance;
    double limit = LONGEST_PUSH * (depth + m->tolerance);
    int planes = push_by_planes(m, limit, push);
    if (planes < 0 && !push_along_seams(m, limit, push))
        return false;
    if (planes > 1)
        push_along_seams(m, vec_length(*push), push);
    assert(vec_length(*push) <= limit);
    return !is_lift_onto_peer(m, *push);
}

// Takes a character up out of the floor, and leaves it in its twins for a later move.
static bool find_lift_among_twins(mover *m, vec *push) {
    if (m->sunk == 0 || !is_in_twin(m))
        return false;
    m->among_twins = true;
    double depth = measure_start(m);
    bool found = depth > 0 && find_push(m, depth, push) && heads_along(*push, m->up);
    m->among_twins = false;
    m->slop = OVERLAPPED * m->tolerance;
    return found;
}

static void push_out(mover *m, double depth) {
    m->stuck = true; // Until a push frees it. Sweeps then expect to start overlapped.
    m->slop = OVERLAPPED * m->tolerance;
    report_overlaps(m, false);
    m->sunk = m->upright ? depth_in_floor(m) : 0;
    vec push, lift;
    bool freed = find_push(m, depth, &push);
    // Players on one spot may be unable to leave each other, which must not keep them in the floor. And the way out of
    // both the floor and a player who stands on it may be down through the one, or up onto the other.
    bool is_modest = freed && !heads_along(vec_negate(push), m->up) && height_of(m, push) <= short_lift(m);
    bool lifted = !is_modest && find_lift_among_twins(m, &lift);
    if (lifted || freed) {
        advance(m, vec_add(m->position, lifted ? lift : push));
        m->sunk = 0;
    }
    m->stuck = measure_start(m) > 0 && (lifted || !freed);
}

void escape(mover *m) {
    bool in_crowd = m->crowd == CROWD_SAMPLED && leave_crowd(m);
    double depth = measure_start(m);
    if (depth > 0)
        push_out(m, depth);
    if (m->stuck)
        find_pins(m);
    m->stuck |= in_crowd;
    if (m->any_one_way && lift_onto_one_way(m))
        measure_start(m);
}
