#include "engine/move/ties.h"

// In tolerances. A second look starts this far off the support, which is clear of the slop,
#define SECOND_LOOK_RISE 4
// and goes this far along it, which sinks into any face that turns up from the support by half a degree or more.
#define SECOND_LOOK_LENGTH 1024
// A hit is sooner than another only by this share of the tolerance, so that rounding does not choose between them.
#define SOONER (1.0 / 128)

// Of two bodies met in one plane, the one that does more than slide must not be hidden by the other.
static int urgency(const tie *t) {
    return t->obstacle->response == RESPONSE_TOUCH ? 2 : t->obstacle->response == RESPONSE_BOUNCE;
}

void ties_add(tie_set *set, const tie *next) {
    set->first = lesser(set->first, next->contact.t);
    int kept = 0;
    for (int i = 0; i < set->count; i++)
        if (set->ties[i].contact.t <= set->first + set->window)
            set->ties[kept++] = set->ties[i];
    set->count = kept;
    for (tie *old = set->ties; old < set->ties + kept; old++) {
        if (vec_reach(vec_sub(old->contact.normal, next->contact.normal)) < ROUNDING) {
            bool sooner = next->contact.t < old->contact.t - SOONER * set->window;
            if (urgency(next) > urgency(old) || (urgency(next) == urgency(old) && sooner))
                *old = *next;
            return;
        }
    }
    if (kept < MAX_TIES)
        set->ties[set->count++] = *next;
}

static bool is_touching(mover *m, obstacle *o, vec position) {
    contact c;
    return is_solid(o) && overlaps_obstacle(m, o, position, -m->tolerance, &c);
}

// Whether sliding along `a` would leave `b` alone, and the other pieces in its plane that it stands for.
static bool clears(mover *m, const tie *a, const tie *b, vec position, vec motion) {
    segment slide = {position, vec_add(position, vec_across(motion, a->contact.normal))};
    double length = vec_length(vec_sub(slide.to, position));
    contact c;
    if (length == 0)
        return true;
    if (sweep_obstacle(m, b->obstacle, &slide, 1, &c))
        return false;
    candidates near;
    candidates_start(&near, m, &slide, m->slop);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        if (is_touching(m, o, position) && sweep_obstacle(m, o, &slide, lesser(1, m->tolerance / length), &c) &&
            vec_dot(c.normal, b->contact.normal) > SAME_FACE)
            return false;
    }
    return true;
}

// The first hit of a short path on a tie's piece. If that is another face than before, a neighbour that the mover also
// touches may come sooner: the edge between two triangles of a steep slope is no ledge.
static bool sweep_again(mover *m, const tie *met, vec position, const segment *path, contact *out) {
    bool found = sweep_obstacle(m, met->obstacle, path, 1, out);
    if (found && vec_dot(out->normal, met->contact.normal) > SAME_FACE)
        return true;
    double lead = SOONER * m->tolerance / vec_length(vec_sub(path->to, path->from));
    candidates near;
    candidates_start(&near, m, path, m->slop);
    for (obstacle *o; !(found && out->t < lead) && (o = candidates_next(&near, m));) {
        contact c;
        if (is_touching(m, o, position) && sweep_obstacle(m, o, path, found ? out->t - lead : 1, &c)) {
            *out = c;
            found = true;
        }
    }
    return found;
}

// Corner against corner has many true normals: at the toe of a ramp, a box may be given its own side's. The one that
// counts for a mover that slides along `support` shows when it comes again from slightly further off that surface.
static bool second_look(mover *m, const tie *met, vec support, vec position, vec motion, vec *normal) {
    vec slide = vec_across(motion, support), first = met->contact.normal;
    if (vec_dot(first, support) > SAME_FACE || vec_dot(first, slide) > -ROUNDING * vec_reach(motion))
        return false;
    slide = vec_scale(vec_unit(slide), SECOND_LOOK_LENGTH * m->tolerance);
    vec raised = vec_step(position, support, SECOND_LOOK_RISE * m->tolerance);
    contact c;
    if (sweep_again(m, met, position, &(segment){raised, vec_add(raised, slide)}, &c)) {
        double depth = vec_dot(c.normal, vec_sub(vec_step(raised, slide, c.t), position));
        *normal = c.normal;
        return !c.inside && fabs(depth) <= m->slop && vec_dot(c.normal, motion) < 0 &&
               vec_dot(c.normal, first) < SAME_FACE;
    }
    // A character that meets a piece's top corner with its sole stands on it.
    *normal = support;
    return m->upright && vec_equal(support, m->up) && vec_dot(motion, support) < 0 &&
           vec_dot(first, slide) < -2 * m->tolerance &&
           vec_dot(vec_sub(met->contact.point, position), m->up) - m->sole <= m->slop &&
           !sweep_obstacle(m, met->obstacle, &(segment){position, vec_add(position, slide)}, 1, &c);
}

// Takes a second look at each tie: along the mover's support, or else along each of the others.
static void ties_correct(mover *m, tie_set *set, vec position, vec motion, bool by_others) {
    tie_set corrected;
    corrected.count = 0;
    corrected.first = set->first;
    corrected.window = set->window;
    for (int i = 0; i < set->count; i++) {
        tie next = set->ties[i];
        bool ground = m->upright && vec_dot(next.contact.normal, m->up) >= m->least_rise;
        for (int j = 0; j < (by_others ? set->count : 1) && !ground; j++) {
            vec normal, support = by_others ? set->ties[j].contact.normal : m->support;
            if (second_look(m, &next, support, position, motion, &normal)) {
                next.contact.normal = normal;
                break;
            }
        }
        ties_add(&corrected, &next);
    }
    *set = corrected;
}

// A tie may be the rim of a piece, and stand for a face in the same plane that is nearer. A round mover can tell the
// two apart, so it is measured to that plane.
static double gap_to(const mover *m, const tie *met, vec position) {
    const convex *s = &m->shape;
    if (s->radius == 0) {
        contact c;
        return separation_convex(s, position, &met->obstacle->piece->convex, m->dim, &c);
    }
    vec normal = met->contact.normal, last = s->corner[convex_corner_count(s, m->dim) - 1];
    double core = lesser(vec_dot(s->corner[0], normal), vec_dot(last, normal));
    return vec_dot(vec_sub(position, met->contact.point), normal) + core - s->radius;
}

// Puts the most urgent first, and then the nearest: a face is nearer than the rim of its neighbour.
static void ties_sort(mover *m, tie_set *set, vec position) {
    double gaps[MAX_TIES];
    for (int i = 0; i < set->count; i++) {
        tie next = set->ties[i];
        double gap = gap_to(m, &next, position);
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

// Whether sliding along another tie avoids this one. Of two that clear each other, the earlier stands.
static bool is_seam(mover *m, const tie_set *set, int i, vec position, vec motion) {
    for (int j = 0; j < set->count; j++)
        if (j != i && clears(m, &set->ties[j], &set->ties[i], position, motion) &&
            (j < i || !clears(m, &set->ties[i], &set->ties[j], position, motion)))
            return true;
    return false;
}

static void ties_drop_seams(mover *m, tie_set *set, vec position, vec motion) {
    if (set->count == 1)
        return;
    ties_sort(m, set, position);
    bool seam[MAX_TIES];
    for (int i = 0; i < set->count; i++)
        seam[i] = is_seam(m, set, i, position, motion);
    int kept = 0;
    for (int i = 0; i < set->count; i++)
        if (!seam[i])
            set->ties[kept++] = set->ties[i];
    set->count = kept > 0 ? kept : 1;
}

void ties_resolve(mover *m, tie_set *set, vec position, vec motion) {
    bool cornered = m->shape.kind == CONVEX_BOX || m->shape.kind == CONVEX_HULL;
    if (cornered && vec_reach(m->support) > 0)
        ties_correct(m, set, position, motion, false);
    ties_drop_seams(m, set, position, motion);
    if (cornered && set->count > 1) {
        ties_correct(m, set, position, motion, true);
        ties_drop_seams(m, set, position, motion);
    }
}
