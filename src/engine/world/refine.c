#include "engine/world/refine.h"

#include "engine/geom/thin.h"

// What a nested call may find is bounded by memory, not by the size of a reply.
static bool begin_nested(search *s, query_budget *budget) {
    query_scratch *scratch = s->scratch;
    *budget = (query_budget){UINT32_MAX / 2, s->budget->expired, s->budget->context};
    s->work += WORK_BETWEEN_CHECKS / 64;
    if (!scratch->nested && !(scratch->nested = query_scratch_create()))
        s->status = QUERY_NO_MEMORY;
    return search_may_go_on(s);
}

bool nested_search(search *s, query_kind kind, const query *rows, size_t count, query_answers *out) {
    query_budget budget;
    return begin_nested(s, &budget) &&
           (s->status = world_search(s->world, kind, rows, count, &budget, s->scratch->nested, out)) == QUERY_DONE;
}

bool nested_query(search *s, query_kind kind, const query *rows, size_t count, query_answers *out) {
    query_budget budget;
    return begin_nested(s, &budget) &&
           (s->status = world_query(s->world, kind, rows, count, &budget, s->scratch->nested, out)) == QUERY_DONE;
}

bool nested_gather(search *s, const query *row, double margin, const piece **pieces, size_t *count) {
    query_budget budget;
    return begin_nested(s, &budget) &&
           (s->status = world_gather(s->world, row, margin, &budget, s->scratch->nested, pieces, count)) == QUERY_DONE;
}

bool search_again(search *s, const query *row, uint32_t limit, hit_list *hits) {
    query_options options = *row->options;
    options.mode = MODE_ALL;
    options.limit = limit;
    query wider = *row;
    wider.options = &options;
    query_answers answers;
    hits->count = 0;
    if (!nested_search(s, s->kind, &wider, 1, &answers))
        return false;
    for (uint32_t i = 0; i < answers.count[0]; i++)
        hits_append(s, hits, answers.hits + answers.first[0] + i);
    return s->status == QUERY_DONE;
}

query row_at(const query *row, double t) {
    query still = *row;
    still.path.from = still.path.to = vec_lerp(row->path.from, row->path.to, t);
    // Rounding must not carry the time over to the next commit, where other bodies exist.
    if (row->lasts && t > 0)
        still.at = lesser(row->at + t * (row->until - row->at), nextafter(row->until, row->at));
    still.lasts = false;
    return still;
}

// The hits that the search has found for a row, in no order.
static hit_list found_by(const search *s, const query_state *k) {
    uint32_t number = k->walker.number;
    return k->wanted > 1 ? k->list : (hit_list){s->scratch->answers.hits + number, s->scratch->count[number], 1};
}

static bool has_any_answer(const search *s, const query_state *k) {
    return k->row->options->mode == MODE_ANY && found_by(s, k).count;
}

// How far a row with these hits, which are in order, still has to look.
static double open_until(uint32_t wanted, const hit_list *hits) {
    return hits->count >= wanted ? hits->hits[wanted - 1].t : 1;
}

static void refine_ray(search *s, query_state *k) {
    hit_list hits = found_by(s, k);
    bool any_back = false, any_on_rim = false;
    for (const hit *h = hits.hits; h < hits.hits + hits.count; h++) {
        any_back |= h->back;
        any_on_rim |= h->back && h->on_rim;
    }
    if (any_on_rim) {
        drop_ridge_exits(s, k->row, k->wanted, hits_reopen(s, k));
        hits = k->list;
    }
    for (size_t i = 0; any_back && i < hits.count && !(k->row->options->omit & DETAIL_POINT); i++)
        if (hits.hits[i].back)
            lift_point(s, k->row, hits.hits + i);
    if (k->passed_solid && !has_any_answer(s, k)) {
        query as_sweep = *k->row;
        as_sweep.shape = &(convex){.kind = CONVEX_SPHERE};
        add_seam_sweep_hits(s, &as_sweep, 1, hits_reopen(s, k));
    }
}

static void refine_contacts(search *s, const query *row, hit_list hits) {
    for (hit *h = hits.hits; h < hits.hits + hits.count && s->status == QUERY_DONE; h++) {
        // The point is lifted along the normal.
        if (h->on_seam && ~row->options->omit & (DETAIL_NORMAL | DETAIL_POINT))
            correct_seam_normal(s, row, h);
        if (h->on_flat && !h->inside && !(row->options->omit & DETAIL_POINT))
            lift_point(s, row, h);
    }
}

// Looks as far as the next commit, after which other bodies may exist.
static void add_buried_hits(search *s, const query *row, uint32_t wanted, hit_list *hits) {
    double share = row->lasts ? share_before(next_commit_after(s->world, row->at), row) : 1;
    add_seam_sweep_hits(s, row, lesser(open_until(wanted, hits), share), hits);
}

static void refine_sweep(search *s, query_state *k) {
    refine_contacts(s, k->row, found_by(s, k));
    if (k->passed_solid && !has_any_answer(s, k) && convex_is_thin(k->row->shape, s->tolerance, s->dim))
        add_buried_hits(s, k->row, k->wanted, hits_reopen(s, k));
}

// Takes the hits of the rest of a row, which began at `done` of its way. A body keeps its first hit.
static void take_later_hits(search *s, query_state *k, query *rest, double done, const hit *found, size_t count) {
    hit_list *later = &s->scratch->later;
    rest->resumed = false; // Refining needs the bodies that have rested too.
    for (later->count = 0; later->count < count && s->status == QUERY_DONE;)
        hits_append(s, later, found + later->count);
    refine_contacts(s, rest, *later);
    if (convex_is_thin(rest->shape, s->tolerance, s->dim))
        add_buried_hits(s, rest, k->wanted, later);
    for (hit *h = later->hits; h < later->hits + later->count && search_may_go_on(s); h++) {
        h->t = lesser(done + (1 - done) * h->t, 1);
        hits_merge(s, &k->list, h);
    }
}

// A search follows the bodies that change only as far as the next commit. This takes the sweeps that last beyond it
// through one stretch between commits after another, until no further hit could count.
static void continue_sweeps(search *s, query_state **going, size_t count) {
    query rests[QUERY_ROWS];
    double done[QUERY_ROWS];
    for (size_t i = 0; i < count; i++)
        rests[i] = *going[i]->row;
    while (s->status == QUERY_DONE) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            const query *row = going[i]->row;
            double tick = next_commit_after(s->world, rests[i].at);
            if (tick >= row->until)
                continue;
            done[kept] = share_before(tick, row);
            const hit_list *hits = hits_reopen(s, going[i]);
            if (row->options->mode == MODE_ANY ? hits->count > 0 : open_until(going[i]->wanted, hits) < done[kept])
                continue;
            rests[kept] = *row;
            rests[kept].at = tick;
            rests[kept].resumed = true;
            rests[kept].path.from = vec_lerp(row->path.from, row->path.to, done[kept]);
            going[kept++] = going[i];
        }
        query_answers answers;
        if (!(count = kept) || !nested_search(s, QUERY_SWEEP, rests, count, &answers))
            return;
        // Refining them uses the nested scratch memory again, so they are moved out of it.
        hit_list *found = &s->scratch->found;
        uint32_t ends[QUERY_ROWS];
        found->count = 0;
        for (size_t i = 0; i < count; i++) {
            for (uint32_t n = 0; n < answers.count[i]; n++)
                hits_append(s, found, answers.hits + answers.first[i] + n);
            ends[i] = (uint32_t)found->count;
        }
        for (size_t i = 0, first = 0; i < count && s->status == QUERY_DONE; first = ends[i++])
            take_later_hits(s, going[i], rests + i, done[i], found->hits + first, ends[i] - first);
    }
}

static void refine_sweeps(search *s, size_t row_count) {
    query_state *going[QUERY_ROWS];
    size_t count = 0;
    for (query_state *k = s->scratch->states; k < s->scratch->states + row_count && s->status == QUERY_DONE; k++) {
        if (!k->needs_refining || !k->wanted)
            continue;
        refine_sweep(s, k);
        if (k->row->lasts && k->share < 1)
            going[count++] = k;
    }
    if (count)
        continue_sweeps(s, going, count);
}

void refine_rows(search *s, size_t row_count) {
    query_state *states = s->scratch->states;
    if (s->kind == QUERY_SWEEP)
        refine_sweeps(s, row_count);
    for (size_t i = 0; s->rays_to_refine && i < row_count && s->status == QUERY_DONE; i++)
        if (states[i].wanted > 1 || states[i].passed_solid ||
            (s->scratch->count[i] && s->scratch->answers.hits[i].back))
            refine_ray(s, states + i);
    for (query_state *k = states; s->kind == QUERY_OVERLAP && k < states + row_count && s->status == QUERY_DONE; k++)
        if (k->passed_solid && convex_is_thin(k->row->shape, s->tolerance, s->dim))
            add_seam_overlap_hits(s, k->row, hits_reopen(s, k));
    for (query_state *k = states; s->kind == QUERY_NEAREST && k < states + row_count && s->status == QUERY_DONE; k++)
        if (k->row->sight)
            drop_hidden_hits(s, k->row, hits_reopen(s, k));
}
