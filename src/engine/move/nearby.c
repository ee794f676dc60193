// The pieces around the mover. One walk of the world's trees serves a whole move, unless it strays far from its line.
#include "engine/move/mover.h"

// In half widths: the most that is gathered beside a path and above or below it. A mover that goes further gathers
// again, which is cheaper than taking all that a long move or a great `snap` might reach.
#define MOST_STRAY 2
#define MOST_LOOK 4
// In tolerances: room for the short casts that feel for a wall, and for those that feel for the ground.
#define WALL_ROOM 8
#define GROUND_ROOM 160

static bool is_ignored(const mover *m, const body *b) {
    const move_request *r = m->request;
    if (b->id == r->body || b->id == r->ignore || id_list_has(r->ignore_list, b->id) ||
        (r->only.count && !id_list_has(r->only, b->id)))
        return true;
    if (b->owner &&
        (b->owner == m->owner || b->owner == r->ignore_owner || id_list_has(r->ignore_owner_list, b->owner)))
        return true;
    return b->linked && world_in_subtree(m->world, b->id, r->body);
}

void gather_near(mover *m, const swept_box *region, gathering *g) {
    const move_request *r = m->request;
    g->piece_count = 0;
    if (m->status == QUERY_DONE)
        m->status = gather_bodies(m->world, region, r->mask | r->touch | r->cross | r->bounce, m->budget, g);
    if (m->status != QUERY_DONE)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < g->body_count; i++)
        if (!is_ignored(m, g->bodies[i]))
            g->bodies[kept++] = g->bodies[i];
    g->body_count = kept;
    thin_out_crowd(m, g);
    if (m->status == QUERY_DONE)
        m->status = gather_pieces(m->world, region, m->budget, g);
}

void gather_obstacles(mover *m) {
    vec around = vec_add(m->margin, vec_of(m->tolerance, m->tolerance, m->tolerance));
    swept_box region = {m->covered, {vec_sub(m->extent.low, around), vec_add(m->extent.high, around)}};
    gather_near(m, &region, &m->scratch->near);
    adopt_pieces(m);
    if (m->any_cross)
        mark_crossed(m);
}

// A slide keeps within the ball that has the motion as its diameter, and a character looks up and down from there.
static void centre_region(mover *m, const segment *path) {
    double length = vec_length(vec_sub(path->to, path->from));
    double stray = lesser(length / 2, MOST_STRAY * m->half_width) + WALL_ROOM * m->tolerance;
    vec middle = vec_lerp(path->from, path->to, 0.5);
    m->covered = length / 2 <= MOST_STRAY * m->half_width ? (segment){middle, middle} : *path;
    m->margin = vec_of(stray, stray, m->dim == 3 ? stray : 0);
    if (!m->upright)
        return;
    double look = lesser(greater(greater(m->request->snap, m->request->step), length), MOST_LOOK * m->half_width);
    m->margin = vec_step(m->margin, vec_abs(m->up), look + GROUND_ROOM * m->tolerance);
}

static bool is_covered(const mover *m, vec position) {
    return path_meets_box(&m->covered, vec_sub(position, m->margin), vec_add(position, m->margin), m->dim);
}

void cover(mover *m, const segment *path) {
    if (m->status != QUERY_DONE) {
        m->obstacle_count = 0;
        return;
    }
    vec away = vec_max(vec_abs(vec_sub(path->from, m->covered.from)), vec_abs(vec_sub(path->to, m->covered.from)));
    vec past = vec_sub(away, m->margin);
    if (m->gathered &&
        (greater(past.x, greater(past.y, past.z)) <= 0 || (is_covered(m, path->from) && is_covered(m, path->to))))
        return;
    // A mover that strays a little is likely to come back, and to stray a little more. So the region grows.
    if (m->gathered && vec_reach(away) <= MOST_LOOK * m->half_width)
        m->margin = vec_max(m->margin, vec_scale(away, 1.25));
    else
        centre_region(m, path);
    m->gathered = true;
    gather_obstacles(m);
}
