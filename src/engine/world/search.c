#include "engine/world/search.h"

#include "engine/base/memory.h"
#include "engine/world/refine.h"

enum {
    // Cache lines that cover a small hull.
    HULL_LINES = 8,
    // Looking at so many bodies costs about as much as one row's walk.
    BODIES_A_WALK = 32,
    // Fewer sweeps than this are quicker one by one.
    LEAST_SWEEP_GROUP = 3,
    // What a scratch keeps when it is trimmed.
    USUAL_ROW_HITS = 64,
    USUAL_HITS = 8192,
};

query_scratch *query_scratch_create(void) {
    query_scratch *scratch = memory_aligned(sizeof *scratch);
    if (!scratch)
        return NULL;
    // Most of it is stacks, which are left untouched so that they take no memory until they are used.
    for (uint32_t i = 0; i < QUERY_ROWS; i++) {
        scratch->states[i].list = (hit_list){0};
        scratch->states[i].walker.number = i;
    }
    scratch->triangles = (ray_group){0};
    scratch->sweeps = (sweep_group){0};
    scratch->boxes = scratch->capsules = (solid_group){0};
    scratch->answers = scratch->found = scratch->later = (hit_list){0};
    scratch->nested = NULL;
    scratch->order = NULL;
    scratch->pieces = NULL;
    scratch->order_capacity = scratch->piece_capacity = 0;
    scratch->grown = false;
    return scratch;
}

static void shrink(query_scratch *scratch, size_t row_hits, size_t hits) {
    for (size_t i = 0; i < QUERY_ROWS; i++) {
        hit_list *list = &scratch->states[i].list;
        memory_trim(&list->hits, &list->capacity, row_hits);
    }
    memory_trim(&scratch->answers.hits, &scratch->answers.capacity, hits);
    memory_trim(&scratch->found.hits, &scratch->found.capacity, hits);
    memory_trim(&scratch->later.hits, &scratch->later.capacity, hits);
    memory_trim(&scratch->order, &scratch->order_capacity, hits);
    memory_trim(&scratch->pieces, &scratch->piece_capacity, hits);
    scratch->grown = false;
}

void query_scratch_trim(query_scratch *scratch) {
    for (; scratch; scratch = scratch->nested)
        if (scratch->grown)
            shrink(scratch, USUAL_ROW_HITS, USUAL_HITS);
}

void query_scratch_destroy(query_scratch *scratch) {
    for (query_scratch *nested; scratch; scratch = nested) {
        nested = scratch->nested;
        shrink(scratch, 0, 0);
        memory_free(scratch);
    }
}

static inline bool passes_filters(const query *row, const body *b) {
    const query_options *options = row->options;
    if (!(b->layers & row->mask) || b->id == row->ignore ||
        (options->ignore.count && id_list_has(options->ignore, b->id)))
        return false;
    if (options->only)
        return b->id == options->only;
    if (!row->ignore_owner && !options->ignore_owner.count)
        return true;
    return !b->owner || !(b->owner == row->ignore_owner || id_list_has(options->ignore_owner, b->owner));
}

// A pass takes the rows through one tree, or each through its own commit's.
typedef struct {
    enum { PASS_PRESENT, PASS_COMMIT, PASS_RETIRED } kind;
    const tier *tier;
    const tree_node *nodes;
    uint32_t level; // The slot of the tree's only body, if that has a tree of its own. Else NO_SLOT.
    // A row need not walk the tree if its mask has none of these layers, or if it asks for a time before this phase.
    uint32_t layers;
    uint64_t earliest;
} pass;

// Players move every tick, so the live tree seldom has anything for a rewound row. Finding that out takes a look at
// each body, which pays if there are no more than BODIES_A_WALK of them for each such row.
static uint64_t earliest_phase(const tier *t, body_home home, size_t rewound_rows) {
    const tree *own = t->trees + home;
    if (home != HOME_LIVE || own->count > rewound_rows * BODIES_A_WALK)
        return 0;
    uint64_t earliest = UINT64_MAX;
    for (const tree_node *n = own->nodes; n < own->nodes + own->node_count; n++)
        for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
            if (child_is_item(n->child[lane]) && t->states[child_number(n->child[lane])].since < earliest)
                earliest = t->states[child_number(n->child[lane])].since;
    return earliest;
}

// Many a world's still tree holds just the level's mesh, and walking to that would tell nothing.
static pass present_pass(const tier *t, body_home home, size_t rewound_rows) {
    const tree *own = t->trees + home;
    uint32_t only = NO_SLOT;
    if (own->count == 1 && own->node_count == 1)
        tree_items(own, &only);
    bool composite = only != NO_SLOT && t->bodies[only].id && t->bodies[only].shape && t->bodies[only].shape->index;
    return (pass){PASS_PRESENT,
                  t,
                  own->nodes,
                  composite ? only : NO_SLOT,
                  node_layers(own->nodes),
                  earliest_phase(t, home, rewound_rows)};
}

// The layers of the retired are spans of time.
static inline uint32_t mask_in(const search *s, const pass *p, const query_state *k) {
    return p->kind == PASS_RETIRED ? retired_mask(&s->world->history.retired, k->moment.phase) : k->row->mask;
}

// Puts a walker back in the pass's tree, as it sets off or returns from a body's parts.
static inline void enter_pass(const search *s, const pass *p, query_state *k) {
    walker *w = &k->walker;
    k->composite = NULL;
    k->piece_limit = k->limit;
    w->probe = k->probe;
    w->clip = probe_key(s->probe_kind, k->limit);
    w->mask = mask_in(s, p, k);
    w->nodes = p->kind == PASS_COMMIT ? k->moment.commit->tree.nodes : p->nodes;
}

// Whether a rewound row tests a body that has been as it is now since this phase. A sweep that lasts tests it once, for
// all of its remaining way, in the first stretch between commits that has it.
static inline bool is_to_be_tested(const query_state *k, uint64_t since) {
    return since <= k->moment.phase && !(k->row->resumed && since + 2 <= k->moment.phase);
}

static inline past_body body_met(const search *s, const pass *p, const query_state *k) {
    uint32_t item = walker_item(&k->walker);
    if (p->kind == PASS_COMMIT)
        return moment_body(&k->moment, item);
    if (p->kind == PASS_RETIRED) {
        const retiree *r = s->world->history.retired.items[item].retiree;
        const body *state = r->since <= k->moment.phase && k->moment.phase <= r->until ? &r->body : NULL;
        return (past_body){state, k->row->lasts ? state : NULL, 0};
    }
    const body *b = p->tier->bodies + item;
    bool absent = (k->row->rewound && !is_to_be_tested(k, p->tier->states[item].since)) ||
                  tier_hides(s->world->top, p->tier, b->id);
    return (past_body){.state = absent ? NULL : b};
}

// Always inlined, or gcc takes it for a function without effect and drops the call.
static inline __attribute__((always_inline)) void fetch_change(const query_state *k) {
    if (k->composite)
        return;
    uint32_t item = walker_item(&k->walker);
    __builtin_prefetch(k->moment.commit->after + item);
    __builtin_prefetch(&k->moment.commit->after[item].rotation);
    __builtin_prefetch(k->moment.commit->changes + item);
}

// A hull is two pointers away from its body. Following them for all walkers at once overlaps the waits.
static inline __attribute__((always_inline)) void fetch_hulls(const pass *p, walker **items, size_t count) {
    const shape *shapes[WALK_MAX_WALKERS];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const shape *s = state_of(items[i])->composite ? NULL : p->tier->bodies[walker_item(items[i])].shape;
        if (s) {
            __builtin_prefetch(shapes[found++] = s);
            __builtin_prefetch(&s->hull.built);
        }
    }
    for (size_t i = 0; i < found; i++)
        for (size_t line = 0; shapes[i]->type == SHAPE_HULL && line < HULL_LINES; line++)
            __builtin_prefetch((const char *)shapes[i]->hull.built + 64 * line);
}

// Filters the bodies that these rows have stopped at, and tests those that count. A compound's parts are items too.
static void visit_items(search *s, const pass *given, walker_list items) {
    // A copy stays in registers, whatever the loop stores.
    const pass own = *given, *p = &own;
    query_state *states[QUERY_ROWS];
    past_body bodies[QUERY_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < items.count; i++) {
        query_state *k = states[count] = state_of(items.walkers[i]);
        if (!k->composite) {
            bodies[count] = body_met(s, p, k);
            if (bodies[count].state && passes_filters(k->row, bodies[count].state)) {
                count++;
                continue;
            }
        } else if (search_may_go_on(s)) {
            examine_part(s, k);
        }
        search_resume(s, k);
    }
    s->work += items.count;
    if (s->kind == QUERY_RAY) {
        rays_test_bodies(s, states, bodies, count);
        return;
    }
    if (s->kind == QUERY_SWEEP && count >= LEAST_SWEEP_GROUP) {
        sweeps_test_bodies(s, states, bodies, count);
        return;
    }
    for (size_t i = 0; i < count && search_may_go_on(s); i++) {
        examine_body(s, states[i], bodies + i);
        search_resume(s, states[i]);
    }
}

static void visit_facets(search *s, walker_list facets) {
    if (s->kind == QUERY_RAY && s->dim == 3) {
        rays_test_triangles(s, facets);
        return;
    }
    if (s->kind == QUERY_SWEEP && s->dim == 3 && facets.count >= LEAST_SWEEP_GROUP) {
        sweeps_test_triangles(s, facets);
        return;
    }
    for (size_t i = 0; i < facets.count && search_may_go_on(s); i++, s->work++) {
        examine_part(s, state_of(facets.walkers[i]));
        search_resume(s, state_of(facets.walkers[i]));
    }
}

static void visit_stopped(search *s, const pass *p) {
    walk *w = &s->scratch->walk;
    walker_list items = walk_stopped_at(w, CHILD_ITEM), facets = walk_stopped_at(w, CHILD_FACET);
    walker_list returned = walk_stopped_at(w, CHILD_RETURN);
    for (size_t i = 0; p->kind == PASS_COMMIT && i < items.count; i++)
        fetch_change(state_of(items.walkers[i]));
    if (s->met_hull && p->kind == PASS_PRESENT)
        fetch_hulls(p, items.walkers, items.count);
    for (size_t i = 0; i < returned.count; i++) {
        enter_pass(s, p, state_of(returned.walkers[i]));
        walk_resume(w, returned.walkers[i]);
    }
    if (facets.count)
        visit_facets(s, facets);
    if (items.count)
        visit_items(s, p, items);
}

static inline bool joins_pass(const search *s, const pass *p, const query_state *k) {
    if (k->finished || (p->kind != PASS_PRESENT && !k->row->rewound) || !(mask_in(s, p, k) & p->layers))
        return false;
    if (p->level != NO_SLOT && k->row->resumed)
        return is_to_be_tested(k, p->tier->states[p->level].since);
    return !k->row->rewound || k->moment.phase >= p->earliest;
}

static void run_pass(search *s, size_t row_count, pass p) {
    walk *w = &s->scratch->walk;
    if (s->status != QUERY_DONE)
        return;
    w->items = p.kind == PASS_PRESENT && p.level == NO_SLOT ? p.tier->bodies : NULL;
    w->item_size = sizeof(body);
    walker *at_level[QUERY_ROWS];
    size_t count = 0;
    for (query_state *k = s->scratch->states, *end = k + row_count; k < end; k++) {
        if (!joins_pass(s, &p, k))
            continue;
        enter_pass(s, &p, k);
        if (p.level != NO_SLOT)
            walker_begin_at(at_level[count++] = &k->walker, p.level);
        else if (k->walker.nodes)
            walker_begin(w, &k->walker, k->walker.nodes);
    }
    if (count)
        visit_items(s, &p, (walker_list){at_level, count});
    while (search_may_go_on(s) && walk_advance(w))
        visit_stopped(s, &p);
}

static void run(search *s, const query *rows, size_t count, double margin) {
    const world *w = s->world;
    size_t rewound = 0;
    for (size_t i = 0; i < count; i++) {
        query_state *k = s->scratch->states + i;
        const query *row = k->row = rows + i;
        k->limit = s->kind == QUERY_NEAREST ? row->within : 1;
        k->passed_solid = false;
        k->needs_refining = row->lasts;
        k->wanted = row->options->mode == MODE_ALL ? row->options->limit : row->options->limit > 0;
        k->finished = !k->wanted && s->kind != QUERY_GATHER;
        k->list.count = s->scratch->count[i] = 0;
        if (s->kind != QUERY_RAY)
            aim_row(s, k, margin);
        if (row->rewound) {
            k->moment = history_moment(&w->history, row->at);
            k->share = share_before((double)k->moment.commit->tick, row);
            rewound++;
        }
    }
    if (s->kind == QUERY_RAY)
        rays_aim(s, count);
    walk_start(&s->scratch->walk, s->probe_kind, s->dim, w->settings.simd);
    // Still bodies come first, since walls cut most rays short.
    for (body_home home = HOME_STILL; home <= HOME_LIVE; home++)
        for (const tier *t = w->top; t; t = t->below)
            if (t->trees[home].count)
                run_pass(s, count, present_pass(t, home, rewound));
    if (rewound)
        run_pass(s, count, (pass){.kind = PASS_COMMIT, .level = NO_SLOT, .layers = UINT32_MAX});
    if (rewound && w->history.retired.first) {
        const tree_node *nodes = w->history.retired.tree.nodes;
        run_pass(s, count,
                 (pass){.kind = PASS_RETIRED, .nodes = nodes, .level = NO_SLOT, .layers = node_layers(nodes)});
    }
}

static search search_in(const world *w, query_kind kind, const query_budget *budget, query_scratch *scratch) {
    return (search){.world = w,
                    .scratch = scratch,
                    .budget = budget,
                    .kind = kind,
                    .probe_kind = kind == QUERY_NEAREST ? PROBE_DISTANCE
                                  : kind == QUERY_RAY   ? PROBE_RAY
                                                        : PROBE_PATH,
                    .dim = w->settings.dim,
                    .tolerance = w->settings.tolerance};
}

static query_status answer(const world *w, query_kind kind, const query *rows, size_t count, const query_budget *budget,
                           query_scratch *scratch, bool refined, query_answers *out) {
    if (!memory_reserve(&scratch->answers.hits, &scratch->answers.capacity, QUERY_ROWS, sizeof(hit)))
        return QUERY_NO_MEMORY;
    search s = search_in(w, kind, budget, scratch);
    run(&s, rows, count, 0);
    if (s.status == QUERY_DONE && refined)
        refine_rows(&s, count);
    if (s.status == QUERY_DONE)
        hits_finish(&s, count, out);
    return s.status;
}

query_status world_query(const world *w, query_kind kind, const query *rows, size_t count, const query_budget *budget,
                         query_scratch *scratch, query_answers *out) {
    return answer(w, kind, rows, count, budget, scratch, true, out);
}

query_status world_search(const world *w, query_kind kind, const query *rows, size_t count, const query_budget *budget,
                          query_scratch *scratch, query_answers *out) {
    return answer(w, kind, rows, count, budget, scratch, false, out);
}

query_status world_gather(const world *w, const query *row, double margin, const query_budget *budget,
                          query_scratch *scratch, const piece **pieces, size_t *count) {
    search s = search_in(w, QUERY_GATHER, budget, scratch);
    scratch->piece_count = 0;
    run(&s, row, 1, margin);
    if (s.status == QUERY_DONE)
        *pieces = pieces_finish(&s);
    *count = scratch->piece_count;
    return s.status;
}
