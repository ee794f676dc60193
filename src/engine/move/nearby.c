// The pieces around the mover. One walk of the world's trees serves a whole move, unless it strays far from its line.
#include "engine/base/memory.h"
#include "engine/move/mover.h"

// Pair tests between two looks at the clock.
#define WORK_PER_CHECK 128
// So many corners of hulls count as one test more.
#define CORNERS_PER_TEST 16

// Whether some point of the path lies in the box.
static bool path_meets_box(const segment *path, vec low, vec high, int dim) {
    double enter = 0, leave = 1;
    for (int a = 0; a < dim; a++) {
        double from = path->from.axis[a], to = path->to.axis[a];
        if (greater(from, to) < low.axis[a] || lesser(from, to) > high.axis[a])
            return false;
        if (lesser(from, to) < low.axis[a] || greater(from, to) > high.axis[a]) {
            double first = (low.axis[a] - from) / (to - from), second = (high.axis[a] - from) / (to - from);
            enter = greater(enter, lesser(first, second));
            leave = lesser(leave, greater(first, second));
        }
    }
    return enter <= leave;
}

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

static void adopt(mover *m, const piece *pieces, size_t count) {
    const move_request *r = m->request;
    for (const piece *p = pieces; p < pieces + count; p++) {
        if (p->body == r->ignore || (p->owner && p->owner == r->ignore_owner))
            continue;
        obstacle *o = &m->scratch->obstacles[m->obstacle_count++];
        bounds box = convex_quick_bounds(&p->convex, m->dim);
        *o = (obstacle){.piece = p,
                        .box = {vec_sub(box.low, m->extent.high), vec_sub(box.high, m->extent.low)},
                        .clear.offset = INFINITY,
                        .response = response_to(r, p->layers)};
        o->one_way = o->response != RESPONSE_CROSS && vec_reach(p->one_way) > 0;
        m->any_one_way |= o->one_way;
        m->any_cross |= o->response == RESPONSE_CROSS;
    }
    if (m->any_cross)
        mark_crossed(m);
}

// A slide ends no further from the line than the motion is long, and a character looks down from there.
static vec margin_for(const mover *m, const segment *path) {
    double stray = lesser(vec_length(vec_sub(path->to, path->from)), 2 * mover_girth(m)) + 4 * m->tolerance;
    vec margin = vec_of(stray, stray, m->dim == 3 ? stray : 0);
    if (!m->upright)
        return margin;
    double look = lesser(greater(m->request->snap, m->request->step), 4 * mover_girth(m)) + 160 * m->tolerance;
    return vec_step(margin, vec_abs(m->up), look);
}

void cover(mover *m, const segment *path) {
    if (m->status != QUERY_DONE) {
        m->obstacle_count = 0;
        return;
    }
    if (m->gathered && is_covered(m, path->from) && is_covered(m, path->to))
        return;
    m->gathered = true;
    m->covered = *path;
    m->margin = margin_for(m, path);
    m->obstacle_count = 0;
    m->any_cross = m->any_one_way = false;

    const move_request *r = m->request;
    convex region;
    frame centre = {.position = vec_lerp(m->extent.low, m->extent.high, 0.5), .scale = 1};
    convex_box(&region, vec_step(m->margin, vec_sub(m->extent.high, m->extent.low), 0.5), &centre);
    query_options options = {
        .mode = MODE_ALL, .limit = UINT32_MAX, .ignore = r->ignore_list, .ignore_owner = r->ignore_owner_list};
    query row = {.path = *path,
                 .shape = &region,
                 .options = &options,
                 .ignore = r->body,
                 .ignore_owner = m->owner,
                 .mask = r->mask | r->touch | r->cross | r->bounce};
    const piece *pieces;
    size_t count;
    move_scratch *s = m->scratch;
    double beyond = m->upright ? 2 * mover_feeler(m) : m->tolerance;
    m->status = world_gather(m->world, &row, beyond, m->budget, s->query, &pieces, &count);
    if (m->status != QUERY_DONE || count == 0)
        return;
    if (memory_reserve(&s->obstacles, &s->obstacle_capacity, count, sizeof *s->obstacles))
        adopt(m, pieces, count);
    else
        m->status = QUERY_NO_MEMORY;
}

bool may_meet(const mover *m, const obstacle *o, const segment *path, double depth) {
    if (lesser(vec_dot(o->clear.normal, path->from), vec_dot(o->clear.normal, path->to)) >= o->clear.offset - depth)
        return false;
    vec inset = vec_of(depth, depth, depth);
    return path_meets_box(path, vec_add(o->box.low, inset), vec_sub(o->box.high, inset), m->dim);
}

bool spend(mover *m, const obstacle *o) {
    const query_budget *b = m->budget;
    m->work += 1 + (convex_weight(&m->shape) + convex_weight(&o->piece->convex)) / CORNERS_PER_TEST;
    if (m->work >= WORK_PER_CHECK) {
        m->work = 0;
        if (m->status == QUERY_DONE && b->expired && b->expired(b->context))
            m->status = QUERY_EXPIRED;
    }
    return m->status == QUERY_DONE;
}

bool sweep_obstacle(mover *m, const obstacle *o, const segment *path, double limit, contact *out) {
    return may_meet(m, o, path, m->slop) && spend(m, o) &&
           sweep_convex(&m->shape, path, &o->piece->convex, m->slop, limit, m->dim, out) && out->t <= limit;
}
