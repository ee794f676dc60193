// One passenger's way through a push.
//
// The platform's motion is cut into steps that turn it only a little; one that does not turn takes a single step. In a
// step, the platform first shifts by the motion of its point at the passenger, and then turns about that point.
//
// The shift is swept exactly, leg by leg. Each surface that the passenger touches limits its velocity to a halfspace:
// it may not enter a wall, and must keep ahead of the platform. It takes the allowed velocity that is nearest to the
// one it wants, and if there is none, it is crushed. The turn can sink it into the platform by less than its own
// thickness, and it is then moved out.
#include <assert.h>

#include "engine/move/deflect.h"
#include "engine/push/pusher.h"

// In radians. A chord this long is within 0.13% of the radius from its arc.
#define MOST_STEP_TURN 0.1
// Bounds the work for a passenger of almost no thickness, which would need ever smaller steps.
#define MOST_STEPS 256
// A contact is trusted while the passenger slips along the platform by its own half width, or for this share of a
// step if that is further. After that the surface may have ended, and is looked for again.
#define LEAST_SHARE (1.0 / 64)
// Room for every one of those shares to find a few surfaces again.
#define MOST_LEGS 512
// Three surfaces hold a point. The rest are for the facets of a curved wall.
#define MOST_LIMITS 12
// A passenger is squeezed out of a wedge at up to this many times the platform's speed, so out of one that is wider
// than about 15 degrees. A narrower one would shoot it across the level, and crushes it instead.
#define MOST_SQUEEZE 4
// The cosine of the widest angle between the platform's motion and its surface's normal at which it takes a body
// straight along: 60 degrees. Past that it only grazes the body, and nudges it aside.
#define GRIP 0.5
// How often a passenger may be moved out of one part of the platform and into another.
#define MOST_SEPARATIONS 8
// In tolerances: a motion this small is rounding.
#define NEGLIGIBLE 1e-3

// The velocities that the touched surfaces allow, as motions over a whole step.
typedef struct {
    halfspace spaces[MOST_LIMITS];
    bool of_platform[MOST_LIMITS];
    int count;
} limits;

typedef struct {
    pusher *pusher;
    passenger *who;
    carrier platform;
    double half_width;
    bool stacked; // It stands on another passenger.
    bool riding;  // It is being carried. A rider that is left behind stops being one.
    bool gripped; // It is being pushed straight along.
} trip;

static bool goes_on(const trip *t) {
    return !t->who->hit.stuck && t->pusher->status == QUERY_DONE;
}

static bool matters(const trip *t, vec motion, double tolerances) {
    return vec_reach(motion) > tolerances * t->pusher->tolerance;
}

static void add_limit(trip *t, limits *l, halfspace space, bool of_platform, vec velocity) {
    if (l->count == MOST_LIMITS) {
        t->who->hit.stuck = true;
        return;
    }
    // A surface that the velocity already keeps off was met only through rounding in its normal: steer clear of it.
    double clearance = vec_dot(space.normal, velocity);
    if (clearance >= space.offset - NEGLIGIBLE * t->pusher->tolerance)
        space.offset = clearance + t->pusher->tolerance * (1 << l->count);
    l->spaces[l->count] = space;
    l->of_platform[l->count++] = of_platform;
}

static void forget_limits(limits *l, bool of_platform) {
    int kept = 0;
    for (int i = 0; i < l->count; i++) {
        l->spaces[kept] = l->spaces[i];
        l->of_platform[kept] = l->of_platform[i];
        kept += l->of_platform[i] != of_platform;
    }
    l->count = kept;
}

static bool touches_platform(const limits *l) {
    for (int i = 0; i < l->count; i++)
        if (l->of_platform[i])
            return true;
    return false;
}

// `speed` is that of what drives the passenger. False if it is crushed.
static bool choose_velocity(trip *t, const limits *l, vec wanted, double speed, vec *out) {
    t->who->hit.stuck |= nearest_within(wanted, l->spaces, l->count, out) < 0 ||
                         vec_length(*out) > MOST_SQUEEZE * (speed + t->pusher->tolerance);
    return goes_on(t);
}

// Moves the passenger as far as the walls let it.
static cast_report go(trip *t, vec motion) {
    cast_report wall = {CAST_CLEAR, motion, .share = 1};
    if (vec_reach(motion) > 0)
        wall = cast_at_walls(t->pusher, t->who, motion);
    t->who->hit.position = vec_add(t->who->hit.position, wall.motion);
    t->who->hit.stuck |= wall.outcome == CAST_TRAPPED;
    uint64_t bystander = wall.outcome == CAST_CLEAR ? 0 : mover_of(t->pusher, wall.body);
    if (bystander)
        t->who->bystander = bystander;
    return wall;
}

// Raises a pushed passenger to the height of a ledge that has blocked it, if it could walk up there by the `rest` of
// its motion.
static bool climb(trip *t, vec wall_normal, vec rest) {
    pusher *p = t->pusher;
    if (p->request->step == 0 || t->riding ||
        fabs(vec_dot(wall_normal, p->up)) >= rotation_from_angle(p->request->max_slope).w)
        return false;
    vec level = vec_step(rest, p->up, -vec_dot(rest, p->up));
    double stride = lesser(vec_length(level), t->half_width);
    double rise = rise_by_walking(p, t->who, vec_scale(vec_unit(level), stride));
    return rise > p->tolerance && go(t, vec_scale(p->up, rise)).outcome == CAST_CLEAR;
}

// Gets the passenger so far along `way_out`, sliding on walls if it must. It stops early on top of a ledge.
static void give_way(trip *t, vec way_out) {
    double depth = vec_length(way_out);
    limits l = {{{vec_unit(way_out), depth}}, .count = 1};
    for (vec motion; choose_velocity(t, &l, vec_of(0, 0, 0), depth, &motion);) {
        cast_report wall = go(t, motion);
        if (wall.outcome != CAST_BLOCKED)
            return;
        l.spaces[0].offset -= vec_dot(l.spaces[0].normal, wall.motion);
        if (climb(t, wall.normal, vec_sub(motion, wall.motion)))
            return;
        add_limit(t, &l, (halfspace){wall.normal, 0}, false, motion);
    }
}

// Ends any overlap with a carrier.
static void separate(trip *t, const carrier *c) {
    for (int tries = 0; goes_on(t); tries++) {
        cast_report here = cast_at_carrier(t->pusher, c, t->who, t->who->hit.position, vec_of(0, 0, 0));
        if (here.outcome == CAST_CLEAR)
            return;
        if (here.outcome == CAST_TRAPPED || tries == MOST_SEPARATIONS)
            t->who->hit.stuck = true;
        else
            give_way(t, here.motion);
    }
}

// The platform shifts by `shift`, and a rider wants to go by `ride`.
static void run_shift(trip *t, vec shift, vec ride) {
    pusher *p = t->pusher;
    limits l = {.count = 0};
    double left = 1, speed = greater(vec_length(shift), vec_length(ride));
    t->gripped = false;
    for (int legs = 0; left > 0; legs++) {
        t->who->hit.stuck |= legs == MOST_LEGS;
        vec velocity, wanted = t->riding ? ride : t->gripped ? shift : vec_of(0, 0, 0);
        if (!choose_velocity(t, &l, wanted, speed, &velocity))
            return;
        vec slip = vec_sub(velocity, shift);
        bool on_ground = t->riding && !t->stacked, slips = matters(t, slip, NEGLIGIBLE);
        double share = left;
        if (slips && (on_ground || touches_platform(&l)))
            share = lesser(left, greater(LEAST_SHARE, t->half_width / vec_length(slip)));

        cast_report met = {CAST_CLEAR, .share = 1};
        if (slips)
            met = cast_at_carrier(p, &t->platform, t->who, t->who->hit.position, vec_scale(slip, share));
        share *= met.share;
        cast_report wall = go(t, vec_scale(velocity, share));
        share *= wall.share;
        t->platform.now.position = vec_step(t->platform.now.position, shift, share);
        left -= share;

        if (matters(t, wall.motion, 1))
            forget_limits(&l, false);
        if (matters(t, vec_scale(slip, share), 1)) {
            forget_limits(&l, true);
            t->gripped = false;
            t->riding &= !on_ground || stands_on(p, &t->platform, t->who, &(bool){0});
        }
        if (wall.outcome == CAST_BLOCKED && climb(t, wall.normal, vec_scale(velocity, left))) {
            l.count = 0;
            separate(t, &t->platform);
        } else if (wall.outcome == CAST_BLOCKED) {
            add_limit(t, &l, (halfspace){wall.normal, 0}, false, velocity);
        } else if (wall.outcome != CAST_CLEAR || met.outcome >= CAST_OVERLAPPED) {
            separate(t, &t->platform);
        } else if (met.outcome == CAST_BLOCKED) {
            double approach = vec_dot(met.normal, shift);
            add_limit(t, &l, (halfspace){met.normal, approach}, true, velocity);
            t->gripped |= approach >= GRIP * vec_length(shift);
        }
    }
}

// After a turn: the motion to where the passenger would touch the platform if it came from `reach` away along
// `outward`. Only with `cling` can that be towards the platform.
static vec reseating(trip *t, vec outward, double reach, bool cling) {
    vec lift = vec_scale(outward, reach);
    cast_report met = cast_at_carrier(t->pusher, &t->platform, t->who, vec_add(t->who->hit.position, lift),
                                      vec_scale(lift, cling ? -2 : -1));
    return met.outcome == CAST_BLOCKED ? vec_add(lift, met.motion) : vec_of(0, 0, 0);
}

static pose pose_at(const pusher *p, int step, int steps) {
    if (step == steps)
        return p->goal;
    const pose *start = &p->platform.stored;
    double share = (double)step / steps;
    return (pose){vec_lerp(start->position, p->goal.position, share),
                  rotation_between(start->rotation, p->goal.rotation, share, p->dim), 1};
}

static vec middle_of(const passenger *who) {
    return vec_add(who->hit.position, who->centre);
}

vec point_under(const pusher *p, const passenger *who) {
    return vec_step(middle_of(who), p->up, -vec_dot(vec_abs(p->up), who->half));
}

static double half_width_of(const pusher *p, const passenger *who) {
    double least = lesser(who->half.x, who->half.y);
    return greater(p->dim == 3 ? lesser(least, who->half.z) : least, p->tolerance);
}

// Enough that a step's turn sinks the passenger by at most its half width: half of that through its own size, and half
// through the way that it may have gone from the point that the platform turns about.
static int count_steps(const pusher *p, const passenger *who) {
    if (p->turn == 0)
        return 1;
    const pose *start = &p->platform.stored;
    double travel = vec_length(vec_sub(p->goal.position, start->position));
    double arm = vec_length(vec_sub(middle_of(who), start->position)) + travel;
    double rate = p->turn / (half_width_of(p, who) / 2);
    double steps = greater(rate * vec_length(who->half), sqrt(rate * (travel + p->turn * arm)));
    return (int)ceil(clamped(greater(steps, p->turn / MOST_STEP_TURN), 1, MOST_STEPS));
}

// The shift that brings a body which stands still to the right place relative to the platform.
static vec shift_past(const pusher *p, const pose *from, const pose *to, const passenger *who) {
    return vec_negate(point_motion(to, from, middle_of(who), p->dim));
}

// How far a step's turn about the passenger can move the platform's surface next to it.
static double turn_reach(const pusher *p, const passenger *who, int steps, vec shift) {
    return p->turn / steps * (2 * vec_length(who->half) + vec_length(shift)) + 2 * p->tolerance;
}

// How far the platform's turn has sunk a body into a one-way part of it, which no overlap shows.
static vec one_way_sinking(trip *t, int steps, vec shift) {
    if (!t->pusher->any_one_way || vec_reach(shift) == 0)
        return vec_of(0, 0, 0);
    return reseating(t, vec_unit(shift), turn_reach(t->pusher, t->who, steps, shift), false);
}

static void finish_turn(trip *t, const pose *before, int steps, vec shift) {
    pusher *p = t->pusher;
    bool on_ground = t->riding && !t->stacked;
    vec correction = vec_of(0, 0, 0), top = vec_scale(p->up, vec_length(t->who->half));
    const pose *after = &t->platform.now;
    vec tilt = point_motion(&(pose){.rotation = before->rotation}, &(pose){.rotation = after->rotation}, top, p->dim);
    bool tilted = on_ground && matters(t, tilt, NEGLIGIBLE);
    if (tilted)
        correction = reseating(t, p->up, turn_reach(p, t->who, steps, shift), true);
    else if (!on_ground)
        correction = one_way_sinking(t, steps, shift);
    if (tilted && vec_dot(correction, p->up) < 0)
        go(t, correction);
    else if (matters(t, correction, NEGLIGIBLE))
        give_way(t, correction);
    separate(t, &t->platform);
    if (tilted)
        t->riding = stands_on(p, &t->platform, t->who, &(bool){0});
}

bool is_in_the_way(pusher *p, passenger *who) {
    trip t = {.pusher = p, .who = who, .platform = p->platform};
    int steps = count_steps(p, who);
    for (int step = 1; step <= steps && p->status == QUERY_DONE; step++) {
        pose next = pose_at(p, step, steps);
        vec shift = shift_past(p, &t.platform.now, &next, who);
        cast_outcome outcome = cast_at_carrier(p, &t.platform, who, who->start, vec_negate(shift)).outcome;
        who->overlapped = step == 1 && outcome >= CAST_OVERLAPPED;
        if (outcome != CAST_CLEAR)
            return true;
        t.platform.now = next;
        if (p->turn > 0 && matters(&t, one_way_sinking(&t, steps, shift), NEGLIGIBLE))
            return true;
    }
    return p->turn > 0 && cast_at_carrier(p, &t.platform, who, who->start, vec_of(0, 0, 0)).outcome != CAST_CLEAR;
}

// A passenger that could not keep up with the one under it must not end inside it.
static void clear_support(trip *t, const passenger *support) {
    const passenger *who = t->who;
    vec lag = vec_sub(vec_sub(support->hit.position, support->start), vec_sub(who->hit.position, who->start));
    if (!matters(t, lag, NEGLIGIBLE))
        return;
    carrier under = as_carrier(support, support->hit.position);
    separate(t, &under);
    separate(t, &t->platform);
}

void make_trip(pusher *p, passenger *who, const passenger *support) {
    assert(!support || (who->hit.carried && support->hit.carried));
    trip t = {p, who, p->platform, half_width_of(p, who), .stacked = support, .riding = who->hit.carried};
    const pose *start = &p->platform.stored;
    int steps = count_steps(p, who);
    // One on a stack follows the arc of the stack's foot, and makes up evenly for what the one under it fell short.
    vec anchor = who->anchor, shortfall = vec_of(0, 0, 0);
    if (support)
        shortfall =
            vec_sub(vec_sub(support->hit.position, support->start), point_motion(start, &p->goal, anchor, p->dim));
    if (who->overlapped)
        separate(&t, &t.platform);
    for (int step = 1; step <= steps && goes_on(&t); step++) {
        pose before = t.platform.now, next = pose_at(p, step, steps);
        vec shift = t.riding    ? point_motion(&before, &next, point_under(p, who), p->dim)
                    : t.gripped ? point_motion(&before, &next, middle_of(who), p->dim)
                                : shift_past(p, &before, &next, who);
        vec ride = shift;
        if (support) {
            ride = point_motion(&before, &next, anchor, p->dim);
            anchor = vec_add(anchor, ride);
            ride = vec_step(ride, shortfall, 1.0 / steps);
        }
        run_shift(&t, shift, ride);
        t.platform.now = next;
        if (p->turn > 0 && goes_on(&t))
            finish_turn(&t, &before, steps, shift);
    }
    if (support && goes_on(&t))
        clear_support(&t, support);
}

void make_shoved_trip(pusher *p, passenger *who, const passenger *shover) {
    trip t = {p, who, as_carrier(shover, shover->start), .half_width = half_width_of(p, who)};
    run_shift(&t, vec_sub(shover->hit.position, shover->start), vec_of(0, 0, 0));
    carrier platform = p->platform;
    platform.now = p->goal;
    separate(&t, &platform);
}
