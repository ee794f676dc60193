// The start of a move: out of what the mover overlaps, and up onto the one-way bodies that it has sunk into.
#include "engine/move/mover.h"

// Depths, in tolerances.
#define LEAST_SLOP 0.6
#define OVERLAPPED 0.95
#define HEADROOM (1.0 / 64) // The slop stays this far above the mover's depth.

#define MAX_PLANES 12
#define MAX_DIRECTIONS 18

// Measures the pieces at the mover's position and sets the slop. Gives the depth of its worst overlap, or 0.
static double survey(mover *m) {
    segment here = {m->position, m->position};
    cover(m, &here);
    double overlap = 0, sunk = 0;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        obstacle *o = &m->scratch->obstacles[i];
        // What is shallower than this has no bearing on the slop.
        if (o->response == RESPONSE_CROSS || !may_meet(m, o, &here, m->tolerance / 2) || !spend(m, o))
            continue;
        contact c;
        double depth = -separation_convex(&m->shape, m->position, &o->piece->convex, m->dim, &c);
        o->clear = (halfspace){c.normal, vec_dot(c.normal, m->position) + depth};
        if (depth <= OVERLAPPED * m->tolerance)
            sunk = greater(sunk, depth);
        else if (!o->one_way)
            overlap = greater(overlap, depth);
    }
    m->slop = greater(LEAST_SLOP * m->tolerance, sunk + HEADROOM * m->tolerance);
    return overlap;
}

vec without_creep(const mover *m, vec motion) {
    if (m->slop <= LEAST_SLOP * m->tolerance)
        return motion;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        const halfspace *clear = &m->scratch->obstacles[i].clear;
        double depth = clear->offset - vec_dot(clear->normal, m->position), entry = -vec_dot(clear->normal, motion);
        if (depth > m->tolerance / 2 && depth < m->slop && entry > 0 && depth + entry < m->slop + m->tolerance / 16)
            motion = vec_step(motion, clear->normal, entry);
    }
    return motion;
}

// Whether a push that ends clear of a piece that it began in has gone through it, rather than back out.
static bool goes_through(const mover *m, const obstacle *o, const contact *start, const contact *end, vec push) {
    if (vec_dot(start->normal, push) >= 0)
        return false;
    if (vec_dot(start->normal, end->normal) < -0.5)
        return true;
    if (o->piece->convex.kind != CONVEX_FACET)
        return false;
    vec centre = vec_add(m->position, vec_lerp(m->extent.low, m->extent.high, 0.5));
    ray_hit crossing;
    return ray_facet(&(segment){centre, vec_add(centre, push)}, o->piece->convex.corner, 0, 1, m->dim, &crossing);
}

// How badly a push fares with one piece: 0 if it is fine, else a depth, and the pushes that would do better.
static double fault_with(mover *m, const obstacle *o, const segment *path, halfspace *better) {
    contact start, end;
    if (!is_solid(o) || !sweep_obstacle(m, o, path, 1, &start))
        return 0;
    vec push = vec_sub(path->to, path->from);
    *better = (halfspace){start.normal, start.inside ? start.depth : vec_dot(start.normal, push) * start.t};
    if (!start.inside)
        return greater(better->offset - vec_dot(start.normal, push), m->slop);
    double depth = -separation_convex(&m->shape, path->to, &o->piece->convex, m->dim, &end);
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
    for (size_t i = 0; i < m->obstacle_count; i++) {
        halfspace candidate;
        double fault = fault_with(m, &m->scratch->obstacles[i], &path, &candidate);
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

// How far the mover must go in a direction to be out of a piece that it is in. Infinite if `limit` is not enough.
static double way_out(mover *m, const obstacle *o, vec direction, double limit, contact *out) {
    segment back = {vec_step(m->position, direction, limit), m->position};
    if (!sweep_obstacle(m, o, &back, 1, out))
        return 0;
    return out->inside ? INFINITY : limit * (1 - out->t);
}

static bool is_in(mover *m, const obstacle *o) {
    contact c;
    return may_meet(m, o, &(segment){m->position, m->position}, m->slop) && spend(m, o) &&
           overlap_convex(&m->shape, m->position, &o->piece->convex, m->slop, m->dim, &c);
}

static int add_direction(vec *directions, int count, vec direction) {
    if (count + 2 > MAX_DIRECTIONS || vec_reach(direction) == 0)
        return count;
    direction = vec_unit(direction);
    for (int i = 0; i < count; i++)
        if (vec_dot(directions[i], direction) > 1 - 1e-9)
            return count;
    directions[count] = direction;
    directions[count + 1] = vec_negate(direction);
    return count + 2;
}

// The ways in which seams are likely to run: the world's axes, and those of the pieces that the mover is in.
static int list_directions(mover *m, vec *directions) {
    int count = m->upright ? add_direction(directions, 0, m->up) : 0;
    for (int a = 0; a < m->dim; a++)
        count = add_direction(directions, count, vec_along(a, 1));
    cover(m, &(segment){m->position, m->position});
    for (size_t i = 0; i < m->obstacle_count && count < MAX_DIRECTIONS; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        const convex *c = &o->piece->convex;
        if (!is_solid(o) || !is_in(m, o))
            continue;
        if (c->kind == CONVEX_FACET) {
            vec other = m->dim == 3 ? vec_sub(c->corner[2], c->corner[0]) : vec_of(0, 0, 1);
            count = add_direction(directions, count, vec_cross(vec_sub(c->corner[1], c->corner[0]), other));
        } else if ((c->kind == CONVEX_BOX || c->kind == CONVEX_HULL) && c->frame.turned) {
            for (int a = 0; a < m->dim; a++)
                count = add_direction(directions, count, c->frame.axes.axis[a]);
        }
    }
    return count;
}

// Deep in a seam, each piece's own way out leads into the other. This looks for a straight way out of all of them.
static bool push_along_seams(mover *m, double limit, vec *push) {
    vec directions[MAX_DIRECTIONS];
    int count = list_directions(m, directions);
    bool found = false;
    for (int d = 0; d < count; d++) {
        cover(m, &(segment){m->position, m->position});
        double distance = 0;
        for (size_t i = 0; i < m->obstacle_count && distance < limit; i++) {
            const obstacle *o = &m->scratch->obstacles[i];
            contact c;
            if (is_solid(o) && is_in(m, o))
                distance = greater(distance, way_out(m, o, directions[d], limit, &c));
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

static bool push_out(mover *m, double depth) {
    m->slop = OVERLAPPED * m->tolerance;
    report_overlaps(m, false);
    // Further than this is a leap to the far end of whatever crushes the mover.
    double limit = 2 * (depth + vec_length(vec_sub(m->extent.high, m->extent.low)));
    vec push;
    int planes = push_by_planes(m, limit, &push);
    if (planes < 0 && !push_along_seams(m, limit, &push))
        return false;
    if (planes > 1)
        push_along_seams(m, vec_length(push), &push);
    advance(m, vec_add(m->position, push));
    survey(m);
    return true;
}

static void lift_out(mover *m, vec motion) {
    meeting highest = {0};
    vec lift = vec_of(0, 0, 0);
    for (size_t i = 0; i < m->obstacle_count; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        vec side = o->piece->one_way;
        if (!o->one_way || vec_dot(motion, side) > 1e-9 * vec_reach(motion) || !is_in(m, o))
            continue;
        contact c;
        double distance = way_out(m, o, side, o->piece->one_way_margin + m->tolerance, &c);
        if (distance > highest.contact.depth && distance < INFINITY) {
            c.inside = true;
            c.depth = distance;
            highest = meeting_with(o, &c);
            lift = vec_scale(side, distance);
        }
    }
    blockage ceiling;
    if (!highest.body || cast(m, m->position, vec_add(m->position, lift), &ceiling))
        return;
    report(m, &highest);
    advance(m, vec_add(m->position, lift));
    survey(m);
}

bool escape(mover *m, vec motion) {
    double depth = survey(m);
    if (depth > 0 && !push_out(m, depth))
        return false;
    if (m->any_one_way)
        lift_out(m, motion);
    return true;
}
