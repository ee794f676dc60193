// Thin shapes in the seams between flush solids: see geom/thin.h.
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/geom/thin.h"
#include "engine/world/refine.h"

// In tolerances: pieces within this of the shape may stand in its way out.
#define NEAR 3

// A piece that the shape comes near on its way.
typedef struct {
    const piece *piece;
    double from, to; // When it is near.
    bool entry_known, enters, reported;
    contact entry;
} neighbour;

typedef struct {
    search *search;
    const query *row;
    neighbour *neighbours, **touched;
    const convex **touched_pieces;
    size_t count, touched_count;
    vec way_out;
    hit_list *hits;
} seam_search;

// Far from the origin, a shift by a very small tolerance would be lost in rounding.
static double tolerance_at(const search *s, vec position) {
    return greater(s->tolerance, 1e-14 * vec_reach(position));
}

static void add_hit(const seam_search *p, const piece *on, const contact *c) {
    hit h = {.body = on->body, .owner = on->owner, .part = on->part, .material = on->material};
    h.t = c->t;
    h.depth = c->depth;
    h.normal = c->normal;
    if (p->search->kind == QUERY_SWEEP) {
        h.point = c->point;
        h.inside = c->inside;
    }
    hits_merge(p->search, p->hits, &h);
}

// Lists the pieces that the shape touches at `t`, and tells whether they bury it. Those that it overlaps in the
// ordinary way are left out: they are hits already, and would make anything that it touches within them one too.
static bool is_buried_at(seam_search *p, double t, neighbour *first, size_t count) {
    search *s = p->search;
    vec position = vec_lerp(p->row->path.from, p->row->path.to, t);
    double tolerance = tolerance_at(s, position);
    contact c;
    p->touched_count = 0;
    if (count < 2)
        return false;
    s->work += count / 8;
    for (neighbour *n = first; n < first + count; n++) {
        if (t < n->from || t > n->to)
            continue;
        search_count_pair(s, p->row->shape, &n->piece->convex);
        if (overlap_convex(p->row->shape, position, &n->piece->convex, 2 * tolerance, s->dim, &c))
            continue;
        p->touched_pieces[p->touched_count] = &n->piece->convex;
        p->touched[p->touched_count++] = n;
    }
    return is_buried(p->row->shape, position, p->touched_pieces, p->touched_count, tolerance, s->dim, &p->way_out);
}

// For a shape that is buried where it starts.
static void add_inside_hits(seam_search *p) {
    const search *s = p->search;
    for (size_t i = 0; i < p->touched_count; i++) {
        neighbour *n = p->touched[i];
        contact c;
        n->reported = true;
        double gap = separation_convex(p->row->shape, p->row->path.from, &n->piece->convex, s->dim, &c);
        c.inside = true;
        if (gap <= s->tolerance && n->piece->convex.kind != CONVEX_FACET &&
            (s->kind == QUERY_OVERLAP || p->row->options->inside))
            add_hit(p, n->piece, &c);
    }
}

// Finds where the shape came into the seam beside a solid, which it is in at `t`. That is where the same sweep hits
// the solid if it is shifted a little way into it.
static void find_entry(const seam_search *p, neighbour *n, double t) {
    const search *s = p->search;
    const segment *path = &p->row->path;
    vec position = vec_lerp(path->from, path->to, t), motion = vec_sub(path->to, path->from), shift;
    contact *c = &n->entry;
    n->entry_known = true;
    n->enters = n->piece->convex.kind != CONVEX_FACET &&
                shift_into(p->row->shape, position, &n->piece->convex, tolerance_at(s, position), s->dim, &shift) &&
                sweep_convex(p->row->shape, &(segment){vec_add(path->from, shift), vec_add(path->to, shift)},
                             &n->piece->convex, s->tolerance, 1, s->dim, c) &&
                !c->inside;
    if (!n->enters)
        return;
    double shifted = c->t;
    c->t = clamped(shifted + vec_dot(c->normal, shift) / lesser(vec_dot(c->normal, motion), -1e-200), n->from, t);
    nearest_convex(vec_step(vec_sub(c->point, shift), motion, c->t - shifted), &n->piece->convex, s->dim, &c->point);
}

// The latest entry before `end` among the pieces that the shape touches, or -1.
static double last_entry_before(const seam_search *p, double end) {
    double last = -1;
    for (size_t i = 0; i < p->touched_count; i++)
        if (p->touched[i]->enters && p->touched[i]->entry.t < end)
            last = greater(last, p->touched[i]->entry.t);
    return last;
}

// Whether the shape is buried at `t` even without the pieces that it entered from `end` on.
static bool is_buried_without_later(seam_search *p, double t, double end) {
    const search *s = p->search;
    vec position = vec_lerp(p->row->path.from, p->row->path.to, t);
    size_t count = 0;
    for (size_t i = 0; i < p->touched_count; i++)
        if (!p->touched[i]->enters || p->touched[i]->entry.t < end)
            p->touched_pieces[count++] = &p->touched[i]->piece->convex;
    return is_buried(p->row->shape, position, p->touched_pieces, count, tolerance_at(s, position), s->dim, &p->way_out);
}

// For a shape that sank into a seam that it was lying on, too slowly for a shifted sweep to start outside. The solid
// that it came near last is taken to stop it there.
static void enter_newest(const seam_search *p) {
    const segment *path = &p->row->path;
    neighbour *newest = NULL;
    for (size_t i = 0; i < p->touched_count; i++) {
        neighbour *n = p->touched[i];
        if (n->reported)
            return;
        if (n->piece->convex.kind != CONVEX_FACET && (!newest || n->from > newest->from))
            newest = n;
    }
    if (!newest)
        return;
    contact nearest;
    separation_convex(p->row->shape, vec_lerp(path->from, path->to, newest->from), &newest->piece->convex,
                      p->search->dim, &nearest);
    newest->entry =
        (contact){.t = newest->from, .point = nearest.point, .normal = vec_unit(vec_sub(path->from, path->to))};
    newest->enters = true;
}

// The solids that closed the seam are the hits, and so are those that came after. A floor that the shape was already
// sliding on is not.
static void add_entry_hits(seam_search *p, double t) {
    double window = NEAR * p->search->tolerance / vec_length(vec_sub(p->row->path.to, p->row->path.from));
    for (size_t i = 0; i < p->touched_count; i++)
        if (!p->touched[i]->entry_known)
            find_entry(p, p->touched[i], t);
    double closed = last_entry_before(p, INFINITY), earlier;
    if (closed < 0)
        enter_newest(p);
    while ((earlier = last_entry_before(p, closed - window)) >= 0 && search_may_go_on(p->search) &&
           is_buried_without_later(p, t, closed - window))
        closed = earlier;
    for (size_t i = 0; i < p->touched_count; i++) {
        neighbour *n = p->touched[i];
        if (n->enters && !n->reported && n->entry.t >= closed - window) {
            n->reported = true;
            add_hit(p, n->piece, &n->entry);
        }
    }
}

// Gathers the pieces near the row's path. False if there are too few to bury anything.
static bool gather_neighbours(seam_search *p, const query *row) {
    search *s = p->search;
    const piece *pieces;
    size_t count;
    if (!nested_gather(s, row, NEAR * tolerance_at(s, row->path.from), &pieces, &count) || count < 2)
        return false;
    p->neighbours = memory_alloc(count * (sizeof(neighbour) + 2 * sizeof(void *)));
    if (!p->neighbours) {
        s->status = QUERY_NO_MEMORY;
        return false;
    }
    p->touched = (neighbour **)(p->neighbours + count);
    p->touched_pieces = (const convex **)(p->touched + count);
    for (p->count = 0; p->count < count; p->count++)
        p->neighbours[p->count] = (neighbour){.piece = pieces + p->count};
    return true;
}

// Keeps the neighbours that the shape does come near, with the times.
static void time_neighbours(seam_search *p) {
    search *s = p->search;
    const segment *path = &p->row->path, *back = &(segment){path->to, path->from};
    double tolerance = tolerance_at(s, path->from);
    convex grown = *p->row->shape;
    grown.radius += NEAR * tolerance;
    size_t kept = 0;
    for (const neighbour *n = p->neighbours; n < p->neighbours + p->count && search_may_go_on(s); n++) {
        const convex *target = &n->piece->convex;
        contact first, last;
        search_count_pair(s, &grown, target);
        if (sweep_convex(&grown, path, target, tolerance, 1, s->dim, &first) &&
            sweep_convex(&grown, back, target, tolerance, 1, s->dim, &last))
            p->neighbours[kept++] = (neighbour){.piece = n->piece, .from = first.t, .to = 1 - last.t};
    }
    p->count = kept;
}

static int compare_arrivals(const void *first, const void *second) {
    const neighbour *a = first, *b = second;
    return a->from != b->from ? (a->from < b->from ? -1 : 1) : (a->piece > b->piece) - (a->piece < b->piece);
}

// The neighbours that are near just after some time. Those before have gone, and those after are still to come.
typedef struct {
    neighbour *first, *end;
} near_range;

// Moves the range on to `t`, and returns the next time at which it changes, up to `limit`.
static double advance_range(const seam_search *p, near_range *near, double t, double limit) {
    const neighbour *last = p->neighbours + p->count;
    while (near->end < last && near->end->from <= t)
        near->end++;
    double next = near->end < last ? lesser(limit, near->end->from) : limit;
    for (neighbour *n = near->first; n < near->end; n++) {
        if (n->to > t) {
            next = lesser(next, n->to);
            continue;
        }
        neighbour gone = *n;
        *n = *near->first;
        *near->first++ = gone;
    }
    return next;
}

void add_seam_sweep_hits(search *s, const query *row, double limit, hit_list *hits) {
    seam_search p = {.search = s, .row = row, .hits = hits};
    query reached = *row;
    reached.path.to = vec_lerp(row->path.from, row->path.to, limit);
    if (!gather_neighbours(&p, &reached))
        return;
    time_neighbours(&p);
    if (is_buried_at(&p, 0, p.neighbours, p.count))
        add_inside_hits(&p);
    // Between two times at which a piece comes or goes, the same ones are near, and the depth in each is concave. So
    // it is at least half its greatest in the middle.
    qsort(p.neighbours, p.count, sizeof *p.neighbours, compare_arrivals);
    near_range near = {p.neighbours, p.neighbours};
    for (double t = 0; t < limit && p.count > 1 && search_may_go_on(s);) {
        double next = advance_range(&p, &near, t, limit);
        size_t count = (size_t)(near.end - near.first);
        if (is_buried_at(&p, (t + next) / 2, near.first, count))
            add_entry_hits(&p, (t + next) / 2);
        else if (next == limit && is_buried_at(&p, limit, near.first, count))
            add_entry_hits(&p, limit);
        t = next;
    }
    memory_free(p.neighbours);
}

void add_seam_overlap_hits(search *s, const query *row, hit_list *hits) {
    query still = *row;
    still.path.to = row->path.from;
    seam_search p = {.search = s, .row = &still, .hits = hits};
    if (!gather_neighbours(&p, &still))
        return;
    time_neighbours(&p);
    // One body at a time: a point between two bodies touches both, and is in neither.
    for (neighbour *first = p.neighbours, *end; first < p.neighbours + p.count && search_may_go_on(s); first = end) {
        for (end = first; end < p.neighbours + p.count && end->piece->body == first->piece->body;)
            end++;
        if (first->piece->convex.kind != CONVEX_FACET && is_buried_at(&p, 0, first, (size_t)(end - first)))
            add_inside_hits(&p);
    }
    memory_free(p.neighbours);
}
