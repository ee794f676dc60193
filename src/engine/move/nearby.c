// The pieces around the mover. One walk of the world's trees serves a whole move, unless it strays far from its line.
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/move/mover.h"

// In half widths: the most that is gathered beside a path and above or below it. A mover that goes further gathers
// again, which is cheaper than taking all that a long move or a great `snap` might reach.
#define MOST_STRAY 2
#define MOST_LOOK 4
// In tolerances: room for the short casts that feel for a wall, and for those that feel for the ground.
#define WALL_ROOM 4
#define GROUND_ROOM 160

static bool is_covered(const mover *m, vec position) {
    return path_meets_box(&m->covered, vec_sub(position, m->margin), vec_add(position, m->margin), m->dim);
}

static move_response response_to(const move_request *r, uint32_t layers) {
    if (layers & r->touch)
        return RESPONSE_TOUCH;
    if (layers & r->cross)
        return RESPONSE_CROSS;
    return layers & r->bounce ? RESPONSE_BOUNCE : RESPONSE_SLIDE;
}

static int by_id(const void *left, const void *right) {
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

// What the gathering's own filters do not leave out.
static bool is_ignored(const mover *m, const piece *p) {
    const move_request *r = m->request;
    if (r->only.count && !bsearch(&p->body, r->only.ids, r->only.count, sizeof p->body, by_id))
        return true;
    return p->body == r->ignore || (p->owner && p->owner == r->ignore_owner) ||
           (p->parent && world_in_subtree(m->world, p->parent, r->body));
}

static void adopt(mover *m, const piece *pieces, size_t count) {
    for (const piece *p = pieces; p < pieces + count; p++) {
        assert(p == pieces || p[-1].body <= p->body);
        if (is_ignored(m, p))
            continue;
        obstacle *o = &m->scratch->obstacles[m->obstacle_count++];
        bounds box = convex_quick_bounds(&p->convex, m->dim);
        o->box = (bounds){vec_sub(box.low, m->extent.high), vec_sub(box.high, m->extent.low)};
        o->clear = (halfspace){.offset = INFINITY};
        o->piece = p;
        o->response = response_to(m->request, p->layers);
        o->one_way = o->response != RESPONSE_CROSS && vec_reach(p->one_way) > 0 ? ONE_WAY_UNTESTED : ONE_WAY_NO;
        o->crossed = o->prepared = false;
        m->any_one_way |= o->one_way != ONE_WAY_NO;
        m->any_cross |= o->response == RESPONSE_CROSS;
    }
    if (m->in_crowd)
        leave_out_crowd(m);
    if (m->any_cross)
        mark_crossed(m);
}

// A slide ends no further from the line than the motion is long, and a character looks up and down from there.
static vec margin_for(const mover *m, const segment *path) {
    double length = vec_length(vec_sub(path->to, path->from));
    double stray = lesser(length, MOST_STRAY * m->half_width) + WALL_ROOM * m->tolerance;
    vec margin = vec_of(stray, stray, m->dim == 3 ? stray : 0);
    if (!m->upright)
        return margin;
    double look = lesser(greater(m->request->snap, m->request->step), MOST_LOOK * m->half_width);
    return vec_step(margin, vec_abs(m->up), look + GROUND_ROOM * m->tolerance);
}

// Widens the region if the path is close to it, since the mover is likely to come back. Otherwise moves it.
static void choose_region(mover *m, const segment *path) {
    vec away = vec_max(vec_abs(vec_sub(path->from, m->covered.from)), vec_abs(vec_sub(path->to, m->covered.from)));
    if (m->gathered && vec_reach(away) <= MOST_LOOK * m->half_width) {
        // A quarter more, so that the next look in the same direction seldom gathers again.
        m->margin = vec_max(m->margin, vec_scale(away, 1.25));
    } else {
        m->covered = *path;
        m->margin = margin_for(m, path);
    }
    m->gathered = true;
}

static void gather(mover *m) {
    const move_request *r = m->request;
    convex region;
    frame centre = {.position = vec_lerp(m->extent.low, m->extent.high, 0.5), .scale = 1};
    convex_box(&region, vec_step(m->margin, vec_sub(m->extent.high, m->extent.low), 0.5), &centre);
    query_options options = {
        .mode = MODE_ALL, .limit = UINT32_MAX, .ignore = r->ignore_list, .ignore_owner = r->ignore_owner_list};
    query row = {.path = m->covered,
                 .shape = &region,
                 .options = &options,
                 .ignore = r->body,
                 .ignore_owner = m->owner,
                 .mask = r->mask | r->touch | r->cross | r->bounce};
    const piece *pieces;
    size_t count;
    move_scratch *s = m->scratch;
    m->obstacle_count = 0;
    m->any_cross = m->any_one_way = false;
    m->status = world_gather(m->world, &row, m->tolerance, m->budget, s->query, &pieces, &count);
    if (m->status != QUERY_DONE || count == 0)
        return;
    if (memory_reserve(&s->obstacles, &s->obstacle_capacity, count, sizeof *s->obstacles))
        adopt(m, pieces, count);
    else
        m->status = QUERY_NO_MEMORY;
}

void cover(mover *m, const segment *path) {
    if (m->status != QUERY_DONE) {
        m->obstacle_count = 0;
    } else if (!m->gathered || !is_covered(m, path->from) || !is_covered(m, path->to)) {
        choose_region(m, path);
        gather(m);
    }
}
