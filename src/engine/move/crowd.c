// Many bodies on one spot, as when players spawn together. Testing each against all the others would make a tick grow
// with the square of their number, so a mover that starts in such a crowd passes freely through it.
#include "engine/base/memory.h"
#include "engine/move/mover.h"

// Two bodies are sunk in each other if the balls inside them still meet at this share of their size. Tiles that were
// laid to overlap a little do not.
#define SUNK 0.75f
// A body is in a crowd if it is sunk in so many others of its sort. A tile that was put a few times is not, and nor is
// a door that crushes a crowd.
#define LEAST_COMPANY 6
// Bodies of a sort have the same layers, and widths that differ by less than this share.
#define SAME_WIDTH 0.1f
// In its own radii: a ball that is centred this near to the mover's middle stands on the same point.
#define SAME_POINT 0.1f
// No level has more bodies than this sunk in each other within one player's reach.
#define LARGEST_HEAP 64

// A peer is like the mover, between half and twice its size, and reaches into its box where it began.
static bool is_peer(const mover *m, const body *b) {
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

// A ball that lies inside a convex shape, in the shape's own frame.
static double inner_ball(const shape *s, int dim, vec *centre) {
    if (s->type == SHAPE_HULL)
        return hull_inner_ball(s->hull.built, centre);
    *centre = s->type == SHAPE_CAPSULE ? vec_lerp(s->a, s->b, 0.5) : vec_of(0, 0, 0);
    return s->type == SHAPE_BOX ? lesser(lesser(s->half.x, s->half.y), dim == 3 ? s->half.z : INFINITY) : s->radius;
}

// Each ball is its centre, measured from the mover's middle, and its radius.
static void place_balls(const mover *m, const body **peers, size_t count, float4 *balls) {
    vec middle = vec_lerp(m->start_box.low, m->start_box.high, 0.5), centre = vec_of(0, 0, 0);
    double radius = 0;
    for (size_t i = 0; i < count; i++) {
        const body *b = peers[i];
        shape storage;
        if (i == 0 || !b->shape || b->shape != peers[i - 1]->shape)
            radius = inner_ball(body_shape(b, &storage), m->dim, &centre);
        vec offset = centre;
        if (!b->plain && vec_reach(centre) > 0) {
            frame f;
            frame_init(&f, &(pose){.rotation = body_rotation(b), .scale = b->scale}, m->dim);
            offset = frame_to_world(&f, centre);
        }
        vec at = vec_add(vec_sub(b->position, middle), offset);
        balls[i] = (float4){(float)at.x, (float)at.y, (float)at.z, (float)(radius * b->scale) * SUNK};
    }
}

static bool holds_middle(float4 ball) {
    return float4_sum3(ball * ball) < ball[3] * ball[3];
}

static bool balls_meet(float4 a, float4 b) {
    return float4_sum3((a - b) * (a - b)) < (a[3] + b[3]) * (a[3] + b[3]);
}

// In a crowd, the next few peers will do.
static bool has_company(const body **peers, const float4 *balls, size_t count, size_t which) {
    float4 own = balls[which];
    int company = 0;
    for (size_t next = which + 1; next < which + count && company < LEAST_COMPANY; next++) {
        size_t i = next < count ? next : next - count;
        company += balls_meet(own, balls[i]) && peers[i]->layers == peers[which]->layers &&
                   fabsf(own[3] - balls[i][3]) < SAME_WIDTH * own[3];
    }
    return company == LEAST_COMPANY;
}

// Balls that hold the mover's middle all meet there. That settles a crowd of one sort on one point in one pass.
static bool is_first_sort_at_middle(const body **peers, const float4 *balls, size_t i) {
    return holds_middle(balls[i]) && balls[i][3] == balls[0][3] && peers[i]->layers == peers[0]->layers;
}

static bool is_on_point(float4 ball) {
    return float4_sum3(ball * ball) < SAME_POINT * SAME_POINT * ball[3] * ball[3];
}

// Lists the peers that are no part of a crowd, such as the tiles under it. False if the rest make none.
static bool find_loners(mover *m, const body **peers, size_t count) {
    move_scratch *s = m->scratch;
    if (!memory_reserve_aligned(&s->balls, &s->ball_capacity, count, sizeof *s->balls)) {
        m->status = QUERY_NO_MEMORY;
        return false;
    }
    place_balls(m, peers, count, s->balls);
    // Once that many are on the point, the other counts can only save time or confirm the crowd.
    size_t on_point = 0, at_middle = 0, around_mover = 0;
    for (size_t i = 0; i < count && on_point <= LARGEST_HEAP; i++) {
        on_point += is_on_point(s->balls[i]);
        at_middle += is_first_sort_at_middle(peers, s->balls, i);
        around_mover += balls_meet((float4){0, 0, 0, (float)m->half_width * SUNK}, s->balls[i]);
    }
    s->loner_count = 0;
    for (size_t i = 0; i < count; i++) {
        // So many on one point are a crowd whatever their sorts.
        if ((on_point > LARGEST_HEAP && is_on_point(s->balls[i])) ||
            (at_middle > LEAST_COMPANY && is_first_sort_at_middle(peers, s->balls, i)) ||
            has_company(peers, s->balls, count, i))
            continue;
        if (s->loner_count == MAX_LONERS)
            return false;
        s->loners[s->loner_count++] = peers[i];
    }
    // A lone player on a heap of crates is in no crowd.
    size_t members = count - s->loner_count;
    return members > LARGEST_HEAP || (members > CROWD_HITS && around_mover >= LEAST_COMPANY);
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
    size_t others = 0;
    for (size_t i = 0; i < g->body_count; i++)
        if (!is_peer(m, g->bodies[i]))
            swap_bodies(g, i, others++);
    if (m->crowd == CROWD_UNKNOWN) {
        size_t peers = g->body_count - others;
        m->crowd = peers > CROWD_HITS && find_loners(m, g->bodies + others, peers) ? CROWD_SAMPLED : CROWD_NONE;
    }
    if (m->crowd == CROWD_NONE)
        return;
    for (size_t i = others; m->scratch->loner_count && i < g->body_count; i++)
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
