// The first thing to block a path. Where several pieces are met at once, some may be no more than the far side of a
// seam: the corner of the next tile is met together with the floor, and its normal would stop the mover dead.
#include <float.h>

#include "move/mover.h"

// The least cosine between a contact's normal and a one-way direction at which it blocks.
#define ONE_WAY_FACING 0.01

typedef struct {
    const obstacle *obstacle;
    contact contact;
} tie;

typedef struct {
    tie ties[MAX_TIES];
    int count;
    double first, window; // Fractions of the path.
} tie_set;

// Whether the mover, at this position, is on its way through a one-way piece that reaches the point.
static bool is_passing(mover *m, vec position, vec point) {
    segment here = {position, position};
    for (size_t i = 0; i < m->obstacle_count; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        contact c;
        vec nearest;
        if (o->one_way && may_meet(m, o, &here, m->tolerance) && spend(m) &&
            overlap_convex(&m->shape, position, &o->piece->convex, m->tolerance, m->dim, &c) &&
            nearest_convex(point, &o->piece->convex, m->dim, &nearest) <= m->tolerance)
            return true;
    }
    return false;
}

static bool blocks(mover *m, const obstacle *o, const segment *path, double limit, contact *out) {
    if (o->response == RESPONSE_CROSS || !sweep_obstacle(m, o, path, limit, out))
        return false;
    if (!o->one_way) // Rounding can leave the mover a hair too deep. That must not keep it from leaving.
        return !out->inside || vec_dot(out->normal, vec_sub(path->to, path->from)) < 0;
    double facing = vec_dot(out->normal, o->piece->one_way);
    if (out->inside || facing < ONE_WAY_FACING)
        return false;
    // A round mover half way through one tile of a platform meets the next one's corner from above.
    return facing > 1 - 1e-9 || !is_passing(m, vec_lerp(path->from, path->to, out->t), out->point);
}

// Of two bodies met in one plane, the one that does more than slide must not be hidden by the other.
static int urgency(const tie *t) {
    return t->obstacle->response == RESPONSE_TOUCH ? 2 : t->obstacle->response == RESPONSE_BOUNCE;
}

static void ties_add(tie_set *set, const tie *next) {
    set->first = lesser(set->first, next->contact.t);
    int kept = 0;
    for (int i = 0; i < set->count; i++)
        if (set->ties[i].contact.t <= set->first + set->window)
            set->ties[kept++] = set->ties[i];
    set->count = kept;
    for (tie *old = set->ties; old < set->ties + kept; old++) {
        if (vec_reach(vec_sub(old->contact.normal, next->contact.normal)) < 1e-9) {
            if (urgency(next) > urgency(old))
                *old = *next;
            return;
        }
    }
    if (kept < MAX_TIES)
        set->ties[set->count++] = *next;
}

// Whether sliding along `a` would leave `b` alone. If not, how it meets it.
static bool clears(mover *m, const tie *a, const tie *b, vec position, vec motion, contact *out) {
    segment slide = {position, vec_add(position, vec_across(motion, a->contact.normal))};
    return !sweep_obstacle(m, b->obstacle, &slide, 1, out);
}

// Corner against corner has several true normals. On the seam of a ramp a box may be given its own bottom's and its
// own side's, which together stop it. The one that counts shows when it slides along the other tie.
static void ties_correct(mover *m, tie_set *set, vec position, vec motion) {
    tie_set corrected = {.first = set->first, .window = set->window};
    for (int i = 0; i < set->count; i++) {
        tie next = set->ties[i];
        for (int j = 0; j < set->count; j++) {
            contact c;
            if (j != i && !clears(m, &set->ties[j], &set->ties[i], position, motion, &c) &&
                c.t * vec_length(motion) <= m->tolerance / 128 && vec_dot(c.normal, motion) < 0 &&
                vec_dot(c.normal, set->ties[i].contact.normal) < 0.9999)
                next.contact.normal = c.normal;
        }
        ties_add(&corrected, &next);
    }
    *set = corrected;
}

// Puts the most urgent first, and then the nearest: a face is nearer than the rim of its neighbour.
static void ties_sort(mover *m, tie_set *set, vec position) {
    double gaps[MAX_TIES];
    for (int i = 0; i < set->count; i++) {
        tie next = set->ties[i];
        contact c;
        double gap = separation_convex(&m->shape, position, &next.obstacle->piece->convex, m->dim, &c);
        int at = i;
        for (; at > 0; at--) {
            int ahead = urgency(&next) - urgency(&set->ties[at - 1]);
            if (ahead < 0 || (ahead == 0 && gap >= gaps[at - 1]))
                break;
            set->ties[at] = set->ties[at - 1];
            gaps[at] = gaps[at - 1];
        }
        set->ties[at] = next;
        gaps[at] = gap;
    }
}

// Whether another tie makes this one moot. Of two that clear each other, the earlier stands.
static bool is_seam(mover *m, const tie_set *set, int i, vec position, vec motion) {
    contact c;
    for (int j = 0; j < set->count; j++)
        if (j != i && clears(m, &set->ties[j], &set->ties[i], position, motion, &c) &&
            (j < i || !clears(m, &set->ties[i], &set->ties[j], position, motion, &c)))
            return true;
    return false;
}

// Against a face that is square to an axis, takes the rounding out: a mover of whole pixels rests on a whole pixel.
static vec position_at(const mover *m, const segment *path, const tie *met, double t) {
    if (t == 0)
        return path->from;
    vec position = vec_lerp(path->from, path->to, t);
    for (int a = 0; a < m->dim; a++) {
        double normal = met->contact.normal.axis[a];
        double face = normal > 0 ? met->obstacle->box.high.axis[a] : met->obstacle->box.low.axis[a];
        double rounding = 8 * DBL_EPSILON * (fabs(path->from.axis[a]) + fabs(path->to.axis[a]));
        if (fabs(normal) == 1 && fabs(position.axis[a] - face) <= lesser(rounding, m->tolerance / 16))
            position.axis[a] = face;
    }
    return position;
}

bool cast_within(mover *m, const segment *path, double window, blockage *out) {
    vec motion = vec_sub(path->to, path->from);
    double length = vec_length(motion);
    if (length == 0)
        return false;
    cover(m, path);
    tie_set set;
    set.count = 0;
    set.first = 1;
    set.window = window / length;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        tie next;
        next.obstacle = &m->scratch->obstacles[i];
        if (blocks(m, next.obstacle, path, lesser(1, set.first + set.window), &next.contact))
            ties_add(&set, &next);
    }
    if (set.count == 0)
        return false;

    out->t = set.first;
    out->position = position_at(m, path, &set.ties[0], set.first);
    vec rest = vec_sub(path->to, out->position);
    if (set.count > 1)
        ties_correct(m, &set, out->position, rest);
    if (set.count > 1)
        ties_sort(m, &set, out->position);
    out->count = 0;
    for (int i = 0; i < set.count; i++)
        if (!is_seam(m, &set, i, out->position, rest))
            out->meetings[out->count++] = meeting_with(set.ties[i].obstacle, &set.ties[i].contact);
    if (out->count == 0)
        out->meetings[out->count++] = meeting_with(set.ties[0].obstacle, &set.ties[0].contact);
    for (int i = 0; i < out->count; i++) {
        out->meetings[i].contact.inside = false;
        out->meetings[i].contact.depth = 0;
    }
    return true;
}

bool cast(mover *m, vec from, vec to, blockage *out) {
    return cast_within(m, &(segment){from, to}, m->tolerance / 128, out);
}
