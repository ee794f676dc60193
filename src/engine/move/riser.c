// A riser is a short steep stretch with walkable ground at its foot and on its top: the face of a bevelled kerb, or the
// edge of a stair under a round foot. It carries a character as ground does, so that a move may end part way up.
//
// A contact's normal cannot tell a riser from a cliff. So a small ball feels out the profile of the surface, in the
// upright plane through the contact. The answer depends on the surface alone, not on the mover's pace or on how the
// surface is cut into pieces.
#include "engine/move/profile.h"

// The ball's radius in half widths of the mover, 1.6 mm for a person: far below any tread, and above the cracks of a
// mesh. It is at least 2 tolerances.
#define BALL_SIZE (1.0 / 256)
// In the ball's radii: how far from the contact it is first let down, so as to be clear of an edge.
#define CLEAR_OF_EDGE 4
// A riser is followed for at most so many times its height, seen from above. That is a slope of 14 degrees.
#define LONGEST_RUN 4
// Three samples bracket the top, and nine halvings narrow a run of a mover's width down to the ball.
#define MAX_SAMPLES 12
// The foot is looked for at this share of the mover's half width, or further out of the distance so far. For a person
// that is 10 cm, which is less than any tread.
#define FOOT_SPACING 0.25
// Slopes that differ by less than this share, at most half a degree, are those of one face.
#define SAME_SLOPE (1.0 / 64)

// How far a sample is from the contact's tangent, along its normal. Negative behind it.
static double off_tangent(const profile *p, const sample *s) {
    return (s->height + s->distance * p->steepness) / sqrt(1 + p->steepness * p->steepness);
}

// The distance at which a sample's ground meets the contact's tangent, if that is between the two. Otherwise NAN.
static double corner_distance(const profile *p, const sample *ground) {
    double distance = (ground->height + ground->distance * ground->slope) / (ground->slope - p->steepness);
    double slack = p->ball.radius;
    bool between = distance >= lesser(ground->distance, 0) - slack && distance <= greater(ground->distance, 0) + slack;
    return between ? distance : NAN;
}

// The height at which a sample's ground meets the riser.
static double corner_height(const profile *p, const sample *ground) {
    double distance = corner_distance(p, ground);
    return isnan(distance) ? ground->height : -distance * p->steepness;
}

static bool is_on_tangent(const profile *p, const sample *s) {
    return s->found && fabs(off_tangent(p, s)) <= p->ball.radius / 4 &&
           fabs(s->slope - p->steepness) <= SAME_SLOPE * p->steepness;
}

// Ground that passes under the contact is the floor behind the face, and not its top.
static bool is_top(const profile *p, const sample *s) {
    return s->walkable && greater(s->height + s->distance * s->slope, s->height) >= -p->ball.radius / 4;
}

// Lets the ball down from the height `above`, up to `room` inward of the contact, in search of the nearest top.
static bool search_top(const profile *p, double above, double room, sample *top) {
    double radius = p->ball.radius, edge = CLEAR_OF_EDGE * radius;
    // The top starts between a place that is still on the face and one that is past it.
    double on_face = 0, past = INFINITY, inward = lesser(edge, room);
    bool found = false, crest = false;
    for (int i = 0; i < MAX_SAMPLES; i++) {
        sample s = let_down(p, -inward, above, -edge);
        if (is_top(p, &s)) {
            *top = s;
            found = true;
            // It may be the stair after this one. It is not, if the face runs right up to it.
            double corner = -corner_distance(p, &s);
            past = corner < inward ? corner : inward;
            if (past - on_face < 2 * edge)
                break;
            inward = corner < inward ? past - edge : (on_face + past) / 2;
            continue;
        }
        // A steep face off the tangent may be the next riser, unless a crest is known to lie beyond it.
        bool rising = s.found && !s.walkable && s.slope > 0;
        if (rising && (i == 0 || crest || is_on_tangent(p, &s))) {
            on_face = inward;
        } else {
            past = inward;
            crest = !rising;
        }
        // A crest may be sharp, but a tread has some width.
        if (on_face >= room || past - on_face < (crest && !found ? radius / 2 : 2 * edge))
            break;
        inward = past == INFINITY ? room : (on_face + past) / 2;
    }
    return found;
}

// Looks for walkable ground up to `limit` above the contact, and up to `run` inward of it.
static bool find_top(const profile *p, double limit, double run, sample *top) {
    double edge = CLEAR_OF_EDGE * p->ball.radius, above = limit + 2 * p->ball.radius;
    // Most steep faces go on higher than that, and are met again at once.
    double to_face = lesser(above / p->steepness + edge, run);
    sample ahead;
    double room = -feel_level(p, above, edge, -to_face, &ahead);
    if (is_on_tangent(p, &ahead))
        return false;
    if (search_top(p, above, room, top))
        return true;
    if (ahead.found || room >= run)
        return false;
    // The face may bend over, and go on at a gentler slope that is still too steep.
    room = -feel_level(p, above, -room, -run, &ahead);
    *top = let_down(p, -room, above, -edge);
    return is_top(p, top);
}

// Whether there is walkable ground no lower than `lowest`, up to `run` outward of the contact. Looking in several
// places finds a narrow tread, and also the ground beyond a gap or a gutter.
static bool has_foot(const profile *p, double lowest, double run) {
    double edge = CLEAR_OF_EDGE * p->ball.radius;
    // A mover that is tiny beside its step does not look more often for that.
    double distance = 0, nearest = greater(p->mover->half_width, run / 16);
    for (;;) {
        // Ground that falls away from the riser is lower here than at its foot.
        sample foot = let_down(p, edge + distance, edge, lowest - edge - distance);
        if (foot.walkable && greater(corner_height(p, &foot), foot.height) >= lowest)
            return true;
        if (distance >= run)
            return false;
        distance = lesser(run, distance + FOOT_SPACING * greater(distance, nearest));
    }
}

bool find_riser(mover *m, vec position, const contact *c, double limit, surface *out) {
    double radius = greater(BALL_SIZE * m->half_width, 2 * m->tolerance);
    profile p;
    profile_init(&p, m, c, radius);
    if (is_steep_up_to(&p, limit + 2 * radius))
        return false;
    if (m->shape.radius == 0) {
        // A straight edge may touch at its very end, against a wall beside the riser. The ball needs room.
        vec centre = vec_add(position, vec_lerp(m->extent.low, m->extent.high, 0.5));
        double to_centre = vec_dot(vec_sub(centre, c->point), p.sideways);
        p.origin = vec_step(p.origin, p.sideways, clamped(to_centre, -2 * radius, 2 * radius));
    }
    // The gentlest slope that is too steep to walk takes this far to rise by the limit.
    double run = limit * lesser(m->least_rise / sqrt(1 - m->least_rise * m->least_rise), LONGEST_RUN);
    double out_to = greater(run, m->half_width), edge = CLEAR_OF_EDGE * radius;
    profile_gather(&p, run + edge, out_to + edge, limit + edge, limit + out_to + 2 * edge);
    sample top;
    // More than the mover's own height above the contact there may be a ceiling, so it first looks below that.
    double low = lesser(limit, m->crown - m->sole - edge), reach = run + edge;
    if (!(low > 0 && find_top(&p, low, reach, &top)) && !(low < limit && find_top(&p, limit, reach, &top)))
        return false;
    double edge_height = greater(corner_height(&p, &top), 0);
    if (!has_foot(&p, edge_height - limit - m->tolerance, out_to))
        return false;
    *out = (surface){SURFACE_RISER, top.normal, height_of(m, c->point) + edge_height};
    return true;
}
