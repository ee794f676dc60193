// Many bodies on one spot, as when players spawn together. Testing each against all the others would make a tick grow
// with the square of their number, so a mover that starts in such a crowd passes freely through it.
#include "engine/base/memory.h"
#include "engine/move/mover.h"

// As a share of the mover's size: two peers whose middles are this close on every axis stand on one spot. Tiles of half
// its size are 0.5 apart, or a little less if they were laid to overlap.
#define SAME_SPOT 0.375f

// A peer is like the mover, between half and twice its size, and reaches into its box where it began.
// `middle` is measured from that box's low corner.
static bool is_peer(const mover *m, const body *b, float4 *middle) {
    static const convex_kind kinds[] = {[SHAPE_BOX] = CONVEX_BOX,
                                        [SHAPE_SPHERE] = CONVEX_SPHERE,
                                        [SHAPE_CAPSULE] = CONVEX_CAPSULE,
                                        [SHAPE_HULL] = CONVEX_HULL};
    shape storage;
    const shape *s = body_shape(b, &storage);
    if (!shape_is_convex(s) || kinds[s->type] != m->shape.kind || b->layers & (m->request->touch | m->request->cross))
        return false;
    box32 extent = body_extent(b, m->dim);
    float4 own = float4_from(vec_sub(m->extent.high, m->extent.low).axis), size = extent.high - extent.low;
    float4 corner = float4_from(vec_sub(m->start_box.low, b->position).axis);
    float4 depth = float4_min(extent.high - corner, corner + own - extent.low);
    *middle = (extent.low + extent.high) * 0.5f - corner;
    unsigned axes = (1u << m->dim) - 1;
    return (int4_bits((2 * size >= own) & (size <= 2 * own) & (depth > (float)m->tolerance)) & axes) == axes;
}

// Moves the bodies with the lowest ids to the front.
static void pick_lowest(const body **bodies, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const body *next = bodies[i];
        size_t at = i < CROWD_HITS ? i : CROWD_HITS - 1;
        if (at < i && bodies[at]->id < next->id)
            continue;
        bodies[i] = bodies[at];
        for (; at > 0 && bodies[at - 1]->id > next->id; at--)
            bodies[at] = bodies[at - 1];
        bodies[at] = next;
    }
}

// Whether a peer stands on the spot of another. In a crowd one of the next few does.
static bool shares_spot(const mover *m, const float4 *middles, size_t count, size_t which) {
    float4 near = float4_from(vec_sub(m->extent.high, m->extent.low).axis) * SAME_SPOT;
    unsigned axes = (1u << m->dim) - 1;
    for (size_t i = which + 1; i < which + count; i++)
        if ((int4_bits(float4_abs(middles[i < count ? i : i - count] - middles[which]) < near) & axes) == axes)
            return true;
    return false;
}

// Lists the peers that are no part of a crowd, such as the tiles of a wall beside it. False if the rest are too few.
static bool find_loners(const mover *m, const body **peers, const float4 *middles, size_t count) {
    move_scratch *s = m->scratch;
    s->loner_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (shares_spot(m, middles, count, i))
            continue;
        if (s->loner_count == MAX_LONERS)
            return false;
        s->loners[s->loner_count++] = peers[i];
    }
    return count - s->loner_count > CROWD_HITS;
}

static bool is_loner(const mover *m, const body *b) {
    for (size_t i = 0; i < m->scratch->loner_count; i++)
        if (m->scratch->loners[i] == b)
            return true;
    return false;
}

static void swap_bodies(gathering *g, size_t i, size_t j) {
    const body *b = g->bodies[i];
    g->bodies[i] = g->bodies[j];
    g->bodies[j] = b;
}

// The first gathering of a move holds every peer, and settles who is in the crowd.
void thin_out_crowd(mover *m, gathering *g) {
    if (m->crowd == CROWD_UNKNOWN && g->body_count <= CROWD_HITS)
        m->crowd = CROWD_NONE;
    if (m->crowd == CROWD_NONE)
        return;
    move_scratch *s = m->scratch;
    if (!memory_reserve_aligned(&s->middles, &s->middle_capacity, g->body_count, sizeof *s->middles)) {
        m->status = QUERY_NO_MEMORY;
        return;
    }
    size_t others = g->body_count;
    for (size_t i = others; i-- > 0;)
        if (is_peer(m, g->bodies[i], &s->middles[others - 1]))
            swap_bodies(g, i, --others);
    if (m->crowd == CROWD_UNKNOWN) {
        size_t peers = g->body_count - others;
        bool crowded = peers > CROWD_HITS && find_loners(m, g->bodies + others, s->middles + others, peers);
        m->crowd = crowded ? CROWD_SAMPLED : CROWD_NONE;
    }
    if (m->crowd == CROWD_NONE)
        return;
    for (size_t i = others; s->loner_count && i < g->body_count; i++)
        if (is_loner(m, g->bodies[i]))
            swap_bodies(g, i, others++);
    size_t members = g->body_count - others, sampled = members < CROWD_HITS ? members : CROWD_HITS;
    g->body_count = others;
    if (m->crowd == CROWD_IGNORED)
        return;
    pick_lowest(g->bodies + others, members);
    for (size_t i = 0; i < sampled; i++)
        m->crowd_sample[i] = g->bodies[g->body_count++]->id;
}

// Both lists are in order of body.
bool leave_crowd(mover *m) {
    size_t next = 0, earlier_hits = m->hit_count;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        obstacle *o = &m->scratch->obstacles[i];
        while (next < CROWD_HITS - 1 && m->crowd_sample[next] < o->piece->body)
            next++;
        if (m->crowd_sample[next] != o->piece->body)
            continue;
        contact c;
        if (overlaps_obstacle(m, o, m->position, m->tolerance, &c)) {
            move_contact met = contact_with(o, &c);
            report(m, &met);
        }
        rule_out(m, o);
    }
    if (m->hit_count > earlier_hits) {
        m->crowd = CROWD_IGNORED;
        return true;
    }
    // Only their boxes reach the mover's. It stands beside the crowd, which is a wall like any other.
    m->crowd = CROWD_NONE;
    gather_obstacles(m);
    return false;
}
