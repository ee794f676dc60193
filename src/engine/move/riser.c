// A riser is a short steep stretch with walkable ground at its foot and on its top: the face of a bevelled kerb, or the
// edge of a stair under a round foot. It carries a character as ground does, so that a move may end part way up.
//
// A contact's normal cannot tell a riser from a cliff. So a small ball feels out the profile of the surface, in the
// upright plane through the contact. The answer depends on the surface alone, not on the mover's pace or on how the
// surface is cut into pieces.
#include "engine/move/mover.h"

// The ball's radius in half widths of the mover, 1.6 mm for a person: far below any tread, and above the cracks of a
// mesh. It is at least 2 tolerances.
#define BALL_SIZE (1.0 / 256)
// In the ball's radii: how far from the contact it is first let down, so as to be clear of an edge.
#define CLEAR_OF_EDGE 4
// A riser is followed for at most so many times its height, seen from above. That is a slope of 14 degrees.
#define LONGEST_RUN 4
// Halving the search this often narrows a run of a mover's width down to the ball.
#define MAX_HALVINGS 9

// The plane through the contact. A place in it is a distance outward, away from the surface, and a height.
typedef struct {
    mover *mover;
    vec position, origin, outward;
    double steepness; // The slope of the contact's tangent.
    convex ball;
} profile;

typedef struct {
    bool found, walkable;
    double distance, height; // Of the point touched.
    double slope;            // How much the surface rises inward.
    vec normal;
} sample;

static vec place_at(const profile *p, double distance, double height) {
    return vec_step(vec_step(p->origin, p->outward, distance), p->mover->up, height);
}

// The nearest position of the mover whose box holds the ball.
static vec position_holding(const profile *p, vec centre) {
    const mover *m = p->mover;
    vec radius = vec_of(p->ball.radius, p->ball.radius, m->dim == 3 ? p->ball.radius : 0);
    vec least = vec_sub(vec_add(centre, radius), m->extent.high),
        most = vec_sub(vec_sub(centre, radius), m->extent.low);
    return vec_min(vec_max(p->position, least), most);
}

// Sends the ball along a path, and gives the share of it that is free.
static double feel(const profile *p, vec from, vec to, sample *out) {
    mover *m = p->mover;
    segment path = {from, to};
    cover(m, &(segment){position_holding(p, from), position_holding(p, to)});
    // An obstacle's box is grown by the mover's extent. This trades that for the ball's.
    vec radius = vec_of(p->ball.radius, p->ball.radius, p->ball.radius);
    vec low = vec_sub(m->extent.high, radius), high = vec_add(m->extent.low, radius);
    contact first = {.t = 1}, c;
    *out = (sample){0};
    for (size_t i = 0; i < m->obstacle_count; i++) {
        obstacle *o = &m->scratch->obstacles[i];
        if (o->response == RESPONSE_CROSS ||
            !path_meets_box(&path, vec_add(o->box.low, low), vec_add(o->box.high, high), m->dim) ||
            !charge_test(m, o) ||
            !sweep_convex(&p->ball, &path, &o->piece->convex, p->ball.radius / 8, first.t, m->dim, &c))
            continue;
        if (c.t < first.t && (!o->one_way || (!c.inside && is_one_way_top(m, o)))) {
            first = c;
            out->found = true;
        }
    }
    if (out->found) {
        vec offset = vec_sub(first.point, p->origin);
        double rise = height_of(m, first.normal);
        *out = (sample){.found = true,
                        .walkable = !first.inside && rise >= m->least_rise,
                        .distance = vec_dot(offset, p->outward),
                        .height = height_of(m, offset),
                        .slope = vec_dot(first.normal, p->outward) / greater(rise, LEAST_SUPPORT),
                        .normal = first.normal};
    }
    return first.t;
}

static sample let_down(const profile *p, double distance, double from, double to) {
    sample s;
    feel(p, place_at(p, distance, from), place_at(p, distance, to), &s);
    return s;
}

// How far a sample is from the contact's tangent, along its normal. Negative behind it.
static double off_tangent(const profile *p, const sample *s) {
    return (s->height + s->distance * p->steepness) / sqrt(1 + p->steepness * p->steepness);
}

// The height at which a sample's ground meets the riser, if that is between the two. Otherwise the sample's own.
static double meeting_height(const profile *p, const sample *ground) {
    double distance = (ground->height + ground->distance * ground->slope) / (ground->slope - p->steepness);
    double slack = p->ball.radius;
    bool between = distance >= lesser(ground->distance, 0) - slack && distance <= greater(ground->distance, 0) + slack;
    return between ? -distance * p->steepness : ground->height;
}

// Looks for walkable ground up to `limit` above the contact, and up to `run` inward of it.
static bool find_top(const profile *p, double limit, double run, sample *top) {
    const mover *m = p->mover;
    double radius = p->ball.radius, edge = CLEAR_OF_EDGE * radius, above = limit + 2 * radius;
    // Above the mover's own head there may be a ceiling.
    if (height_of(m, vec_sub(p->origin, p->position)) + above > m->crown)
        above *= feel(p, place_at(p, edge, 0), place_at(p, edge, above), top);
    // Most steep faces go on higher than that, and are met again at once. Looking no further saves a gathering.
    double to_face = lesser(above / p->steepness + edge, run);
    double free = (edge + to_face) * feel(p, place_at(p, edge, above), place_at(p, -to_face, above), top) - edge;
    if (top->found && !top->walkable && fabs(off_tangent(p, top)) <= radius / 4 &&
        fabs(top->slope - p->steepness) <= p->steepness / 64)
        return false;
    bool open = !top->found;

    // The top lies between a place that is still on the way up and one that is past it.
    double on_face = 0, past = INFINITY, inward = lesser(edge, free);
    for (int i = 0; i < 3 + MAX_HALVINGS; i++) {
        *top = let_down(p, -inward, above, -edge);
        if (top->walkable)
            return true;
        bool rising = top->found && top->slope > 0;
        if (rising && open && inward >= free) {
            // The face bends over, and is still steep.
            free += (run - free) * feel(p, place_at(p, -free, above), place_at(p, -run, above), &(sample){0});
            open = false;
        }
        // Well behind the tangent, a steep face is the next riser, unless there is room left to look further.
        if (rising && (off_tangent(p, top) > -radius || (past == INFINITY && inward < free)))
            on_face = inward;
        else
            past = inward;
        if (on_face >= free || past - on_face < radius / 2)
            return false;
        inward = past == INFINITY ? free : (on_face + past) / 2;
    }
    return false;
}

// Whether there is walkable ground no lower than `lowest`, up to `run` outward of the contact. Looking in several
// places finds a narrow tread, and also the ground beyond a gap or a gutter.
static bool has_foot(const profile *p, double lowest, double run) {
    double edge = CLEAR_OF_EDGE * p->ball.radius;
    const double distances[] = {0, run / 4, run / 2, run};
    for (size_t i = 0; i < sizeof distances / sizeof *distances; i++) {
        // Ground that falls away from the riser is lower here than at its foot.
        sample foot = let_down(p, edge + distances[i], edge, lowest - edge - distances[i]);
        if (foot.walkable && greater(meeting_height(p, &foot), foot.height) >= lowest)
            return true;
    }
    return false;
}

bool find_riser(mover *m, vec position, const contact *c, double limit, surface *out) {
    vec across = vec_across(c->normal, m->up);
    double rise = height_of(m, c->normal), radius = greater(BALL_SIZE * m->half_width, 2 * m->tolerance);
    assert(rise >= LEAST_SUPPORT && rise < m->least_rise);
    profile p = {m, position, c->point, vec_unit(across), vec_length(across) / rise, {0}};
    convex_sphere(&p.ball, radius, &(frame){.scale = 1});
    if (m->shape.radius == 0) {
        // A straight edge may touch at its very end, against a wall beside the riser. The ball needs room.
        vec sideways = vec_cross(p.outward, m->up),
            centre = vec_add(position, vec_lerp(m->extent.low, m->extent.high, 0.5));
        double to_centre = vec_dot(vec_sub(centre, c->point), sideways);
        p.origin = vec_step(p.origin, sideways, clamped(to_centre, -2 * radius, 2 * radius));
    }
    // The gentlest slope that is too steep to walk takes this far to rise by the limit.
    double run = limit * lesser(m->least_rise / sqrt(1 - m->least_rise * m->least_rise), LONGEST_RUN);
    sample top;
    if (!find_top(&p, limit, run + CLEAR_OF_EDGE * radius, &top))
        return false;
    double edge_height = greater(meeting_height(&p, &top), 0);
    if (!has_foot(&p, edge_height - limit - m->tolerance, greater(run, m->half_width)))
        return false;
    *out = (surface){SURFACE_RISER, top.normal, height_of(m, c->point) + edge_height};
    return true;
}
