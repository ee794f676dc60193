// From gathered pieces to obstacles: each gets its first separating planes, those that the mover cannot reach are
// dropped, and the rest are put in order of body and part, so that no answer depends on the trees.
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/move/mover.h"

// Up to this many pieces of a body are ordered by counting the lower ones, which has no branch to mispredict.
#define FEW_PIECES 128

move_response response_to(const move_request *r, uint32_t layers) {
    if (layers & r->touch)
        return RESPONSE_TOUCH;
    if (layers & r->cross)
        return RESPONSE_CROSS;
    return layers & r->bounce ? RESPONSE_BOUNCE : RESPONSE_SLIDE;
}

// The mover and the covered region, as the planes see them.
typedef struct {
    cull_shape shape;
    vec start; // Of the shape's segment, with the mover at the region's origin.
    vec4 run, margin;
    float4 slack;
} cull_view;

static void view_init(cull_view *v, const mover *m) {
    bool round = m->shape.radius > 0;
    vec none = vec_of(0, 0, 0), size = vec_sub(m->extent.high, m->extent.low),
        run = vec_sub(m->covered.to, m->covered.from);
    v->shape =
        (cull_shape){vec4_all(round ? round_axis(&m->shape) : none), vec4_all(round ? none : vec_scale(size, 0.5)),
                     float4_all((float)m->shape.radius), float4_all((float)(size.x + size.y + size.z))};
    v->start = vec_add(m->covered.from, round ? m->shape.corner[0] : vec_lerp(m->extent.low, m->extent.high, 0.5));
    v->run = vec4_all(run);
    v->margin = vec4_all(m->margin);
    // What the mover only touches is kept, for telling seams.
    v->slack = float4_all((float)(2 * m->tolerance + 3 * CULL_ERROR * (vec_reach(run) + vec_reach(m->margin))));
}

static int4 clears_region(const plane4 *p, const cull_view *v) {
    float4 nearest = float4_min(vec4_dot(p->normal, v->run), float4_all(0)) - vec4_dot(vec4_abs(p->normal), v->margin);
    return nearest - p->offset >= v->slack;
}

// Sets the planes of a solid: the side of its bounds that the mover is furthest from, and no other.
static void cull_solid(const mover *m, const piece *p, cull_block *block, size_t lane) {
    bounds box = grown_by_mover(m, &p->convex);
    vec below = vec_sub(box.low, m->covered.from), above = vec_sub(m->covered.from, box.high);
    vec gap = vec_max(below, above);
    int axis = gap.y > gap.x;
    axis = m->dim == 3 && gap.z > gap.axis[axis] ? 2 : axis;
    plane4_set(&block->face, lane, vec_along(axis, above.axis[axis] > below.axis[axis] ? 1 : -1), -gap.axis[axis]);
    plane4_set(&block->nearest, lane, vec_of(0, 0, 0), INFINITY);
}

// Sets the planes of some pieces of one body, and lists those within reach as rank << 32 | index. Gives their number.
static size_t find_reachable(const mover *m, const cull_view *v, const piece *pieces, size_t count, cull_block *blocks,
                             uint64_t *listed) {
    size_t kept = 0;
    for (size_t first = 0; first < count; first += 4) {
        cull_block *block = blocks + first / 4;
        size_t used = count - first < 4 ? count - first : 4;
        const piece *four = pieces + first;
        if (four->convex.kind == CONVEX_FACET) {
            const convex *facets[4] = {&four->convex, &four[used > 1].convex, &four[used > 2 ? 2 : 0].convex,
                                       &four[used - 1].convex};
            cull_facets(facets, &v->shape, v->start, m->dim, block);
        } else {
            *block = (cull_block){0};
            for (size_t lane = 0; lane < used; lane++)
                cull_solid(m, four + lane, block, lane);
        }
        unsigned clear = int4_bits(clears_region(&block->face, v) | clears_region(&block->nearest, v));
        for (size_t lane = 0; lane < used; lane++) {
            listed[kept] = (uint64_t)piece_rank(four + lane) << 32 | (first + lane);
            kept += !(clear >> lane & 1);
        }
    }
    return kept;
}

static int ascending(const void *left, const void *right) {
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

// `items` has room for twice the count, and their upper halves differ. Gives where they are in order.
static const uint64_t *sorted(uint64_t *items, size_t count) {
    if (count > FEW_PIECES)
        qsort(items, count, sizeof *items, ascending);
    if (count > FEW_PIECES || count < 2)
        return items;
    int32_t ranks[FEW_PIECES + 3];
    for (size_t i = 0; i < count; i++)
        ranks[i] = (int32_t)(items[i] >> 32);
    ranks[count] = ranks[count + 1] = ranks[count + 2] = INT32_MAX;
    for (size_t i = 0; i < count; i++) {
        int4 lower = {0};
        for (size_t j = 0; j < count; j += 4)
            lower -= (int4)float4_load(ranks + j) < ranks[i];
        items[count + (size_t)(lower[0] + lower[1] + lower[2] + lower[3])] = items[i];
    }
    return items + count;
}

static void adopt_body(mover *m, const cull_view *v, const piece *pieces, size_t count) {
    move_scratch *s = m->scratch;
    // Past the room for the obstacles' own planes.
    cull_block *planes = s->planes + s->near.piece_count / 4 + 1;
    size_t kept = find_reachable(m, v, pieces, count, planes, s->order);
    const uint64_t *order = sorted(s->order, kept);
    move_response response = response_to(m->request, pieces->layers);
    bool one_way = response != RESPONSE_CROSS && vec_reach(pieces->one_way) > 0;
    for (size_t i = 0; i < kept; i++) {
        size_t from = (uint32_t)order[i], to = m->obstacle_count++;
        plane4_copy(&s->planes[to / 4].face, to % 4, &planes[from / 4].face, from % 4);
        plane4_copy(&s->planes[to / 4].nearest, to % 4, &planes[from / 4].nearest, from % 4);
        obstacle *o = s->obstacles + to;
        o->piece = pieces + from;
        o->response = response;
        o->one_way = one_way ? ONE_WAY_UNTESTED : ONE_WAY_NO;
        o->crossed = o->prepared = o->measured = false;
    }
    m->any_one_way |= one_way;
    m->any_cross |= response == RESPONSE_CROSS;
}

static bool make_room(move_scratch *s, size_t count) {
    size_t blocks = 2 * (count / 4 + 1);
    if (count <= s->obstacle_capacity && blocks <= s->plane_capacity && 2 * count <= s->order_capacity)
        return true;
    if (!memory_reserve(&s->obstacles, &s->obstacle_capacity, count, sizeof *s->obstacles) ||
        !memory_reserve(&s->order, &s->order_capacity, 2 * count, sizeof *s->order) ||
        !memory_reserve_aligned(&s->planes, &s->plane_capacity, blocks, sizeof *s->planes))
        return false;
    // The lanes past the last obstacle are computed with too, and should not hold numbers that are slow to multiply.
    memset(s->planes, 0, s->plane_capacity * sizeof *s->planes);
    return true;
}

void adopt_pieces(mover *m) {
    const piece *pieces = m->scratch->near.pieces;
    size_t count = m->scratch->near.piece_count;
    m->obstacle_count = 0;
    m->any_cross = m->any_one_way = false;
    if (m->status != QUERY_DONE || count == 0)
        return;
    if (!make_room(m->scratch, count)) {
        m->status = QUERY_NO_MEMORY;
        return;
    }
    cull_view v;
    view_init(&v, m);
    for (size_t first = 0, end = 0; first < count; first = end) {
        assert(first == 0 || pieces[first - 1].body < pieces[first].body);
        end = pieces[count - 1].body == pieces[first].body ? count : first + 1;
        while (end < count && pieces[end].body == pieces[first].body)
            end++;
        adopt_body(m, &v, pieces + first, end - first);
    }
}
