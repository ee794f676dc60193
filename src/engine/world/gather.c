#include "engine/world/gather.h"

#include <assert.h>

#include "engine/base/memory.h"
#include "engine/geom/pair.h"
#include "engine/world/sort.h"
#include "engine/world/state.h"

// Leaves between two questions to the budget: a few tens of microseconds.
#define LEAVES_PER_CHECK 256
// A walk has this many children on their way from memory while it works on another. Waiting for them one at a time
// was a fifth of a character's move. A power of two.
#define IN_FLIGHT 8

// A probe with each of its numbers in every lane.
typedef struct {
    float4 scale[3], enter[3], leave[3];
    bool backwards[3];
    bool still; // The box does not move. `enter` and `leave` are then its low and high sides, and the rest is not set.
} wide_probe;

typedef float lane_planes[3][2][TREE_WIDTH]; // By axis: low, high.

typedef struct {
    gathering *out;
    const query_budget *budget;
    query_status status;
    int dim;
    size_t leaves;
    wide_probe probe;
    // The body whose parts are being walked.
    const body *body;
    const shape *shape;
    frame frame;
    bool frame_is_exact; // It is the world's own.
    bool rounded;        // The tree holds the corners only roughly.
    vec one_way;
} gatherer;

static void aim(gatherer *g, vec from, vec to, bounds extent) {
    float4 centre = float4_from(from.axis);
    box32 box = box32_nearest(extent);
    float4 magnitude = float4_abs(centre) + float4_max(float4_abs(box.low), float4_abs(box.high));
    g->probe.still = vec_equal(from, to) && probe_in_range(magnitude);
    if (g->probe.still) {
        float4 pad = probe_padding(magnitude), low = centre + (box.low - pad), high = centre + (box.high + pad);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            g->probe.enter[axis] = float4_all(low[axis]);
            g->probe.leave[axis] = float4_all(high[axis]);
        }
        return;
    }
    probe p = probe_path(centre, float4_from(vec_sub(to, from).axis), box);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        g->probe.scale[axis] = float4_all(p.scale[axis]);
        g->probe.enter[axis] = float4_all(p.enter[axis]);
        g->probe.leave[axis] = float4_all(p.leave[axis]);
        g->probe.backwards[axis] = probe_goes_backwards(&p, axis);
    }
}

// One bit for each of eight boxes that the probe may meet.
ALWAYS_INLINE unsigned boxes_met(const wide_probe *p, const lane_planes planes) {
    unsigned met = 0;
    if (p->still) {
#pragma GCC unroll 2
        for (int lane = 0; lane < TREE_WIDTH; lane += 4) {
            int4 overlaps = {-1, -1, -1, -1};
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++)
                overlaps &= (float4_load(planes[axis][0] + lane) <= p->leave[axis]) &
                            (float4_load(planes[axis][1] + lane) >= p->enter[axis]);
            met |= int4_bits(overlaps) << lane;
        }
        return met;
    }
#pragma GCC unroll 2
    for (int lane = 0; lane < TREE_WIDTH; lane += 4) {
        float4 least = float4_all(0), most = float4_all(probe_key(PROBE_PATH, 1));
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            bool backwards = p->backwards[axis];
            least = float4_max(float4_load(planes[axis][backwards] + lane) * p->scale[axis] + p->enter[axis], least);
            most = float4_min(float4_load(planes[axis][!backwards] + lane) * p->scale[axis] + p->leave[axis], most);
        }
        met |= int4_bits(least <= most) << lane;
    }
    return met;
}

static bool may_go_on(gatherer *g) {
    const query_budget *b = g->budget;
    if (++g->leaves % LEAVES_PER_CHECK == 0 && g->status == QUERY_DONE && b->expired && b->expired(b->context))
        g->status = QUERY_EXPIRED;
    return g->status == QUERY_DONE;
}

typedef void leaf_visitor(gatherer *g, const void *context, uint32_t child);

ALWAYS_INLINE void prefetch_child(const tree_node *nodes, uint32_t child) {
    child_kind kind = child_kind_of(child);
    if (kind > CHILD_PACKET)
        return;
    const char *start =
        (const char *)nodes + (size_t)child_number(child) * (kind == CHILD_NODE ? sizeof(tree_node) : PACKET_UNIT);
#pragma GCC unroll 5
    for (size_t line = 0; line < sizeof(tree_packet); line += 64)
        __builtin_prefetch(start + (line < sizeof(tree_node) || kind == CHILD_PACKET ? line : 0));
}

// Children go from the stack through a short queue. While the stack is high they go one at a time, which is a
// depth-first walk, so that the tree's depth bounds the stack.
ALWAYS_INLINE void walk_tree(gatherer *g, const tree_node *nodes, uint32_t mask, leaf_visitor *visit,
                             const void *context) {
    enum { HIGH = IN_FLIGHT * TREE_WIDTH };
    uint32_t stack[2 * HIGH + (TREE_MAX_DEPTH + 1) * TREE_WIDTH], queue[IN_FLIGHT];
    size_t top = 0, queued = 0, taken = 0;
    queue[queued++] = child_of(CHILD_NODE, 0);
    while (taken < queued || top > 0) {
        for (size_t most = taken + (top < HIGH ? IN_FLIGHT : 1); top > 0 && queued < most; queued++)
            prefetch_child(nodes, queue[queued % IN_FLIGHT] = stack[--top]);
        uint32_t child = queue[taken++ % IN_FLIGHT];
        if (child_kind_of(child) != CHILD_NODE) {
            if (!may_go_on(g))
                return;
            visit(g, context, child);
            continue;
        }
        const tree_node *node = nodes + child;
        int4 wanted = {(int32_t)mask, (int32_t)mask, (int32_t)mask, (int32_t)mask};
        unsigned matching = int4_bits(((int4)float4_load(node->layers) & wanted) != 0) |
                            int4_bits(((int4)float4_load(node->layers + 4) & wanted) != 0) << 4;
        for (unsigned met = matching ? matching & boxes_met(&g->probe, node->planes) : 0; met; met &= met - 1) {
            assert(top < sizeof stack / sizeof *stack);
            stack[top++] = node->child[__builtin_ctz(met)];
        }
    }
}

typedef struct {
    const tier *top, *holder;
    uint32_t mask;
} tier_view;

static inline void visit_body(gatherer *g, const void *context, uint32_t child) {
    const tier_view *view = context;
    const body *b = view->holder->bodies + child_number(child);
    gathering *out = g->out;
    if (!b->id || !(b->layers & view->mask) || tier_hides(view->top, view->holder, b->id))
        return;
    // The second half is for sorting.
    size_t needed = 2 * (out->body_count + 1);
    if (needed <= out->body_capacity || memory_reserve(&out->bodies, &out->body_capacity, needed, sizeof(const body *)))
        out->bodies[out->body_count++] = b;
    else
        g->status = QUERY_NO_MEMORY;
}

static void start(gatherer *g, const world *w, const query_budget *budget, gathering *out) {
    g->out = out;
    g->budget = budget;
    g->status = QUERY_DONE;
    g->dim = w->settings.dim;
    g->leaves = 0;
}

query_status gather_bodies(const world *w, const swept_box *region, uint32_t mask, const query_budget *budget,
                           gathering *out) {
    gatherer g;
    start(&g, w, budget, out);
    out->body_count = 0;
    aim(&g, region->path.from, region->path.to, region->extent);
    for (const tier *t = w->top; t; t = t->below)
        for (body_home home = HOME_STILL; home <= HOME_LIVE; home++)
            if (t->trees[home].count)
                walk_tree(&g, t->trees[home].nodes, mask, visit_body, &(tier_view){w->top, t, mask});
    return g.status;
}

// The next piece of the body at hand, with all but its `convex` set. NULL on failure.
ALWAYS_INLINE piece *add_piece(gatherer *g, uint32_t part, bool second) {
    gathering *out = g->out;
    if (out->piece_count >= g->budget->max_hits)
        g->status = QUERY_TOO_MANY_HITS;
    else if (out->piece_count == out->piece_capacity &&
             !memory_reserve(&out->pieces, &out->piece_capacity, out->piece_count + 1, sizeof(piece)))
        g->status = QUERY_NO_MEMORY;
    if (g->status != QUERY_DONE)
        return NULL;
    const body *b = g->body;
    piece *p = out->pieces + out->piece_count++;
    p->body = b->id;
    p->owner = b->owner;
    p->parent = b->extras ? b->extras->links.parent : 0;
    p->part = part;
    p->layers = b->layers;
    p->material = shape_is_convex(g->shape) ? b->material : shape_material(g->shape, part, b->material);
    p->second = second;
    p->one_way = g->one_way;
    p->one_way_margin = b->extras ? b->extras->one_way_margin : 0;
    return p;
}

ALWAYS_INLINE void add_facet(gatherer *g, facet_name name, vec corners[3]) {
    piece *p = name.is_hole ? NULL : add_piece(g, name.part, name.second);
    if (!p)
        return;
    if (g->rounded)
        shape_facet(g->shape, name.part, name.second, g->dim, corners);
    p->convex.kind = CONVEX_FACET;
    p->convex.radius = 0;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        p->convex.corner[i] = g->frame_is_exact ? corners[i] : frame_to_world(&g->frame, corners[i]);
    // Far from the origin, rounding can flatten a small facet.
    if (!g->frame_is_exact && facet_is_degenerate(p->convex.corner, g->dim))
        g->out->piece_count--;
}

static void visit_packet(gatherer *g, const tree_node *root, uint32_t place) {
    const tree_packet *packet = packet_of_item(root, place * TREE_WIDTH);
    lane_planes planes;
#pragma GCC unroll 6
    for (int i = 0; i < 6; i++) {
        int axis = i / 2, lane = i % 2 * 4;
        float4 a = float4_load(packet->corners[0][axis] + lane), b = float4_load(packet->corners[1][axis] + lane);
        float4 c = float4_load(packet->corners[2][axis] + lane);
        float4 low = float4_min(float4_min(a, b), c), high = float4_max(float4_max(a, b), c);
        memcpy(planes[axis][0] + lane, &low, sizeof low);
        memcpy(planes[axis][1] + lane, &high, sizeof high);
    }
    for (unsigned met = boxes_met(&g->probe, planes); met; met &= met - 1) {
        vec corners[3];
        facet_name name = mesh_facet(root, place * TREE_WIDTH + (uint32_t)__builtin_ctz(met), corners);
        if (name.part != PACKET_NO_PART)
            add_facet(g, name, corners);
    }
}

// Sets a lane's box to a square of cells, between two heights.
static void set_cells(lane_planes planes, uint32_t lane, const height_grid *grid, grid_place first, uint32_t side,
                      float low, float high) {
    planes[0][0][lane] = (float)first.column * grid->cell_x;
    planes[0][1][lane] = (float)(first.column + side) * grid->cell_x;
    planes[1][0][lane] = low;
    planes[1][1][lane] = high;
    planes[2][0][lane] = (float)first.row * grid->cell_z;
    planes[2][1][lane] = (float)(first.row + side) * grid->cell_z;
}

static void visit_tile(gatherer *g, const height_grid *grid, uint32_t number) {
    const grid_tile *tile = grid->tiles + number;
    grid_place first = grid_tile_start(grid, number);
    lane_planes planes;
    for (uint32_t patch = 0; patch < TREE_WIDTH; patch++)
        set_cells(planes, patch, grid, grid_patch_start(grid, first, patch), PATCH_SIDE, tile->low[patch],
                  tile->high[patch]);
    for (unsigned patches = boxes_met(&g->probe, planes); patches; patches &= patches - 1) {
        uint32_t patch = (uint32_t)__builtin_ctz(patches);
        unsigned on_field = 0;
        for (uint32_t lane = 0; lane < TREE_WIDTH; lane++) {
            grid_place cell = grid_triangle_cell(grid, first, patch * TREE_WIDTH + lane);
            set_cells(planes, lane, grid, cell, 1, tile->low[patch], tile->high[patch]);
            on_field |= (unsigned)(cell.row + 1 < grid->rows && cell.column + 1 < grid->columns) << lane;
        }
        for (unsigned met = on_field & boxes_met(&g->probe, planes); met; met &= met - 1) {
            vec corners[3];
            facet_name name =
                heightfield_facet(g->shape, first, patch * TREE_WIDTH + (uint32_t)__builtin_ctz(met), corners);
            add_facet(g, name, corners);
        }
    }
}

static inline void visit_part(gatherer *g, const void *context, uint32_t child) {
    const packed_tree *parts = context;
    uint32_t number = child_number(child);
    if (child_kind_of(child) == CHILD_PACKET) {
        visit_packet(g, parts->nodes, number);
    } else if (child_kind_of(child) == CHILD_TILE) {
        visit_tile(g, parts->grid, number);
    } else {
        piece *p = add_piece(g, number, false);
        if (p)
            part_place(g->shape->compound.parts + number, &g->frame, g->dim, &p->convex);
    }
}

// Bounds in a frame, about its origin, that hold these in the world.
static bounds local_extent(const frame *f, bounds extent) {
    vec centre = frame_unturn(f, vec_lerp(extent.low, extent.high, 0.5));
    vec half = vec_scale(vec_sub(extent.high, extent.low), 0.5);
    if (f->turned)
        half = vec_of(vec_dot(vec_abs(f->axes.axis[0]), half), vec_dot(vec_abs(f->axes.axis[1]), half),
                      vec_dot(vec_abs(f->axes.axis[2]), half));
    return (bounds){vec_scale(vec_sub(centre, half), 1 / f->scale), vec_scale(vec_add(centre, half), 1 / f->scale)};
}

static void add_parts(gatherer *g, const swept_box *region) {
    const frame *f = &g->frame;
    const segment *path = &region->path;
    g->frame_is_exact = f->scale == 1 && !f->turned && vec_reach(f->position) == 0;
    g->rounded = g->shape->index->slack > 0;
    if (g->frame_is_exact && !g->rounded) {
        aim(g, path->from, path->to, region->extent);
    } else {
        // Pieces are tested in the world, so their rounding there counts here.
        double rounding = 1e-13 * (vec_reach(path->from) + vec_reach(path->to) + vec_reach(f->position));
        rounding += g->shape->index->slack * f->scale;
        aim(g, frame_to_local(f, path->from), frame_to_local(f, path->to),
            local_extent(f, bounds_grown(region->extent, rounding)));
    }
    const packed_tree *parts = &g->shape->index->tree;
    walk_tree(g, parts->nodes, UINT32_MAX, visit_part, parts);
}

static inline bool body_before(const void *first, const void *second, int unused) {
    (void)unused;
    const body *a = first, *b = second;
    return a->id < b->id;
}

query_status gather_pieces(const world *w, const swept_box *region, const query_budget *budget, gathering *out) {
    gatherer g;
    start(&g, w, budget, out);
    out->piece_count = 0;
    const void **sorted =
        out->body_count ? sort_pointers((const void **)out->bodies, out->body_count, body_before, 0) : NULL;
    for (size_t i = 0; i < out->body_count && may_go_on(&g); i++) {
        const body *b = g.body = sorted[i];
        shape storage;
        pose where = body_pose(b);
        g.shape = body_shape(b, &storage);
        frame_init(&g.frame, &where, g.dim);
        g.one_way = b->extras ? frame_turn(&g.frame, vec_unit(b->extras->one_way)) : vec_of(0, 0, 0);
        if (!shape_is_convex(g.shape)) {
            add_parts(&g, region);
            continue;
        }
        piece *p = add_piece(&g, 0, false);
        if (p)
            shape_place(g.shape, &g.frame, &p->convex);
    }
    return g.status;
}

void gathering_trim(gathering *g, size_t most) {
    memory_trim(&g->bodies, &g->body_capacity, most);
    memory_trim(&g->pieces, &g->piece_capacity, most);
    g->body_count = g->piece_count = 0;
}
