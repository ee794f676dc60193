// The first thing to block a path.
#include "engine/move/ties.h"

bool blocks(mover *m, obstacle *o, const segment *path, double limit, contact *out) {
    if (o->response == RESPONSE_CROSS)
        return false;
    if (m->stuck && !o->one_way)
        return blocks_stuck(m, o, path, limit, out);
    if (!sweep_obstacle(m, o, path, limit, out))
        return false;
    if (o->one_way)
        return one_way_blocks(m, o, vec_lerp(path->from, path->to, out->t), out);
    // Rounding can leave the mover slightly too deep. That must not keep it from leaving.
    return !out->inside || vec_dot(out->normal, vec_sub(path->to, path->from)) < 0;
}

// Against a face that is square to an axis, takes the rounding out: a mover of whole pixels rests on a whole pixel.
static vec position_at(const mover *m, const segment *path, const tie_set *set) {
    if (set->first == 0)
        return path->from;
    vec position = vec_lerp(path->from, path->to, set->first);
    for (const tie *met = set->ties; met < set->ties + set->count; met++) {
        int a = vec_major_axis(met->contact.normal);
        double normal = met->contact.normal.axis[a];
        if (fabs(normal) != 1)
            continue;
        bounds box = grown_by_mover(m, &met->obstacle->piece->convex);
        double face = normal > 0 ? box.high.axis[a] : box.low.axis[a];
        if (differ_by_rounding(m, position.axis[a], face, fabs(path->from.axis[a]) + fabs(path->to.axis[a])))
            position.axis[a] = face;
    }
    return position;
}

bool cast(mover *m, vec from, vec to, cast_result *out) {
    const segment *path = &(segment){from, to};
    cover(m, path);
    double length = m->obstacle_count ? vec_length(vec_sub(to, from)) : 0;
    if (length == 0)
        return false;
    tie_set set;
    set.count = 0;
    set.first = 1;
    set.window = m->tolerance / length;
    candidates near;
    candidates_start(&near, m, path, m->slop);
    for (tie next; (next.obstacle = candidates_next(&near, m));) {
        if (!blocks(m, next.obstacle, path, lesser(1, set.first + set.window), &next.contact))
            continue;
        bool sooner = next.contact.t < set.first - set.window;
        ties_add(&set, &next);
        if (sooner && (near.possible || near.next < m->obstacle_count))
            candidates_shorten(&near, m, path, set.first + set.window);
    }
    if (set.count == 0)
        return false;

    out->t = set.first;
    out->position = position_at(m, path, &set);
    ties_resolve(m, &set, out->position, vec_sub(to, out->position));
    assert(set.count > 0 && set.first >= 0 && set.first <= 1);
    out->count = set.count;
    for (int i = 0; i < set.count; i++) {
        out->contacts[i] = contact_with(set.ties[i].obstacle, &set.ties[i].contact);
        out->contacts[i].contact.inside = false;
        out->contacts[i].contact.depth = 0;
    }
    return true;
}
