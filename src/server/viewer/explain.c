#include "server/viewer/explain.h"

#include "common/system/clock.h"
#include "engine/geom/pair.h"

enum { MOST_CROSSED = 24, MOST_PIECES = 2048, MOST_NEAR = 3, MOST_ROUNDS = 14 };

// How long a batch may be kept waiting.
#define COURTESY (CLOCK_MILLISECOND / 20)

typedef struct {
    const examiner *examiner;
    sample *sample;
    explanation *out;
    int dim;
    int64_t locked_at;
} inquiry;

static const world *hold(inquiry *q) {
    world_entry *entry = q->examiner->entry;
    lock_take(&entry->lock, LOCK_TO_READ);
    q->locked_at = clock_now();
    // A rewound query saw commits, which never change, but do not stay for ever.
    query *row = &q->sample->row;
    double at = row->at;
    if (row->rewound)
        q->out->exact &= world_clamp_time(entry->world, &at) && at == row->at;
    else
        q->out->exact &= q->examiner->observer->writes == q->sample->writes;
    return entry->world;
}

static void let_go(inquiry *q) {
    lock_release(&q->examiner->entry->lock);
}

// The sample's row, at the nearest time that the world still has.
static query current_row(inquiry *q, const world *w) {
    query row = sample_row(q->sample);
    row.rewound = row.rewound && world_clamp_time(w, &row.at);
    return row;
}

static body_record read_body(inquiry *q, const world *w, uint64_t id) {
    query row = current_row(q, w);
    return catalog_read(q->examiner->shapes, w, id, row.rewound ? row.at : NAN);
}

static bool overstayed(void *context) {
    inquiry *q = context;
    return clock_now() - q->locked_at > COURTESY && lock_has_waiters(&q->examiner->entry->lock);
}

static bool is_found(const explanation *e, uint64_t body) {
    for (size_t i = 0; i < e->count; i++)
        if (e->findings[i].body == body)
            return true;
    return false;
}

static void add_finding(explanation *e, const finding *f) {
    if (e->count < MOST_FINDINGS && !is_found(e, f->body))
        e->findings[e->count++] = *f;
}

static bool names(id_list list, uint64_t single, uint64_t id) {
    for (size_t i = 0; i < list.count; i++)
        if (list.ids[i] == id)
            return id != 0;
    return id && id == single;
}

// Whether it gave all the hits that it was asked for, and so looked no further.
static bool was_satisfied(const sample *s) {
    return s->hit_count >= (s->options.mode == MODE_ALL ? s->options.limit : 1);
}

// How far along its path it looked.
static double reach_of(const sample *s) {
    bool travels = s->kind == QUERY_RAY || s->kind == QUERY_SWEEP;
    return travels && s->hit_count && s->hit_count <= SAMPLE_HITS && was_satisfied(s) ? s->hits[s->hit_count - 1].t : 1;
}

static finding_reason reason_for(const sample *s, const query *row, const hit *h, uint32_t layers) {
    if (!(layers & row->mask))
        return REASON_MASK;
    if (names(row->options->ignore, row->ignore, h->body))
        return REASON_IGNORE;
    if (names(row->options->ignore_owner, row->ignore_owner, h->owner))
        return REASON_IGNORE_OWNER;
    if (h->inside && !row->options->inside)
        return REASON_INSIDE;
    if (s->kind == QUERY_RAY && !row->options->graze && h->t < reach_of(s))
        return REASON_GRAZE;
    return was_satisfied(s) ? REASON_BEHIND : REASON_CHANGED;
}

// The bodies in its way that it did not report.
static void find_hidden(inquiry *q) {
    const sample *s = q->sample;
    const world *w = hold(q);
    query row = current_row(q, w);
    query_options lenient = {.mode = MODE_ALL, .limit = MOST_CROSSED, .inside = true, .graze = true};
    query open = row;
    open.options = &lenient;
    open.ignore = open.ignore_owner = open.sight = 0;
    open.mask = UINT32_MAX;
    query_answers answers;
    bool done = world_query(w, (query_kind)s->kind, &open, 1, &(query_budget){MOST_PIECES, overstayed, q},
                            q->examiner->scratch, &answers) == QUERY_DONE;
    bool lists_whole = s->ignore.count <= SAMPLE_IGNORED && s->ignore_owner.count <= SAMPLE_IGNORED, behind = false;
    q->out->complete &= done && lists_whole;
    for (uint32_t i = 0; done && i < answers.count[0] && q->out->count + MOST_NEAR + 1 < MOST_FINDINGS; i++) {
        const hit *h = &answers.hits[answers.first[0] + i];
        if (is_found(q->out, h->body))
            continue;
        finding f = {.body = h->body, .reason = reason_for(s, &row, h, read_body(q, w, h->body).layers)};
        bool filtered = f.reason <= REASON_IGNORE_OWNER, beyond = s->kind <= QUERY_SWEEP && h->t > reach_of(s);
        // With part of a list missing, or of the hits, only a filter is a sure cause.
        if (filtered ? beyond : !lists_whole || s->hit_count > SAMPLE_HITS || (f.reason == REASON_BEHIND && behind))
            continue;
        behind |= f.reason == REASON_BEHIND;
        f.own = filtered && h->inside;
        f.where = vec_lerp(row.path.from, row.path.to, h->t);
        f.point = s->kind == QUERY_OVERLAP ? f.where : h->point;
        add_finding(q->out, &f);
    }
    let_go(q);
}

// The closest that the shape comes to the target along the path, if that is below `bound`.
static bool closest_approach(const convex *form, segment path, const convex *target, double bound, int dim,
                             finding *out) {
    contact c;
    bounds extent = convex_bounds(form, dim);
    double size = vec_length(vec_max(vec_abs(extent.low), vec_abs(extent.high)));
    convex line = {.kind = CONVEX_CAPSULE, .corner[1] = vec_sub(path.to, path.from)};
    out->gap = separation_convex(&line, path.from, target, dim, &c);
    if (out->gap - size >= bound)
        return false;
    out->where = vec_step(c.point, c.normal, out->gap);
    if (size > 0) {
        // The gap is a convex function of the way gone, so a ternary search finds its least.
        double low = 0, high = vec_equal(path.from, path.to) ? 0 : 1;
        while (high - low > 1e-6) {
            double left = low + (high - low) * 0.49, right = low + (high - low) * 0.51;
            if (separation_convex(form, vec_lerp(path.from, path.to, left), target, dim, &c) <=
                separation_convex(form, vec_lerp(path.from, path.to, right), target, dim, &c))
                high = right;
            else
                low = left;
        }
        out->where = vec_lerp(path.from, path.to, (low + high) / 2);
        out->gap = separation_convex(form, out->where, target, dim, &c);
    }
    out->point = c.point;
    out->normal = c.normal;
    return out->gap < bound;
}

// The nearest few bodies, nearest first, and the nearest that has an owner, since a player matters more than a floor.
typedef struct {
    size_t count;
    finding nearest[MOST_NEAR + 1], owned;
} shortlist;

static void consider(shortlist *list, const finding *f, bool owned) {
    if (owned && (!list->owned.body || f->gap < list->owned.gap))
        list->owned = *f;
    size_t at = list->count;
    for (; at > 0 && f->gap < list->nearest[at - 1].gap; at--)
        list->nearest[at] = list->nearest[at - 1];
    list->nearest[at] = *f;
    list->count += list->count < MOST_NEAR;
}

static shortlist measure(inquiry *q, segment path, const piece *pieces, size_t count, double margin) {
    shortlist list = {0};
    for (size_t i = 0; i < count;) {
        const piece *first = &pieces[i];
        bool open = first->owner || list.count < MOST_NEAR;
        finding best = {.gap = open ? margin : list.nearest[MOST_NEAR - 1].gap};
        for (bool known = is_found(q->out, first->body); i < count && pieces[i].body == first->body; i++) {
            finding f = {.body = first->body, .reason = REASON_NEAR};
            if (!known && closest_approach(&q->sample->form, path, &pieces[i].convex, best.gap, q->dim, &f))
                best = f;
        }
        if (best.body)
            consider(&list, &best, first->owner != 0);
    }
    return list;
}

// The pieces outlive the lock: they lie in the scratch memory, and the catalog takes hold of their hulls.
static query_status gather(inquiry *q, segment path, double margin, const piece **pieces, size_t *count) {
    const world *w = hold(q);
    query row = current_row(q, w);
    row.path = path;
    query_status status =
        world_gather(w, &row, margin, &(query_budget){MOST_PIECES, overstayed, q}, q->examiner->scratch, pieces, count);
    for (size_t i = 0; status == QUERY_DONE && i < *count; i++)
        if ((*pieces)[i].convex.kind == CONVEX_HULL)
            read_body(q, w, (*pieces)[i].body);
    let_go(q);
    return q->examiner->shapes->failed ? QUERY_NO_MEMORY : status;
}

// Looks ever further from the path until it finds a few bodies, and closer in again if it finds too much.
static void find_near(inquiry *q) {
    const sample *s = q->sample;
    segment path = {s->row.path.from, vec_lerp(s->row.path.from, s->row.path.to, reach_of(s))};
    bounds extent = convex_bounds(&s->form, q->dim);
    double span =
        vec_length(vec_sub(path.to, path.from)) + vec_length(vec_sub(extent.high, extent.low)) + s->row.within;
    double margin = greater(span / 64, 100 * q->examiner->entry->info.tolerance), enough = 0, too_much = INFINITY;
    shortlist list = {0};
    query_status status = QUERY_DONE;
    // After a hit, only a close thing is of interest.
    for (int round = 0; round < (s->hit_count ? 2 : MOST_ROUNDS) && status <= QUERY_TOO_MANY_HITS; round++) {
        const piece *pieces;
        size_t count;
        status = gather(q, path, s->row.within + margin, &pieces, &count);
        if (status == QUERY_DONE)
            list = measure(q, path, pieces, count, s->row.within + margin);
        *(status == QUERY_DONE ? &enough : &too_much) = margin;
        if (list.count >= 2 || (list.count && (margin > span / 8 || status != QUERY_DONE)))
            break;
        margin = isinf(too_much) ? margin * 4 : enough + (too_much - enough) / 4;
    }
    q->out->complete &= list.count || s->hit_count || (status == QUERY_DONE && isinf(too_much));
    list.nearest[list.count] = list.owned;
    for (size_t i = 0; i < list.count + (list.owned.body != 0); i++) {
        list.nearest[i].gap -= s->row.within;
        add_finding(q->out, &list.nearest[i]);
    }
}

// Reads the findings' bodies, and drops those that have gone.
static void describe_bodies(inquiry *q) {
    explanation *e = q->out;
    const world *w = hold(q);
    size_t kept = 0;
    for (size_t i = 0; i < e->count; i++) {
        finding f = e->findings[i];
        f.record = read_body(q, w, f.body);
        f.since = q->sample->row.rewound ? catalog_read(q->examiner->shapes, w, f.body, NAN)
                                         : (body_record){.type = RECORD_ABSENT};
        if (f.record.type != RECORD_ABSENT)
            e->findings[kept++] = f;
    }
    e->count = kept;
    let_go(q);
}

void explain(const examiner *x, sample *s, explanation *out) {
    inquiry q = {x, s, out, x->entry->info.dim, 0};
    out->exact = out->complete = true;
    out->count = 0;
    if (s->kind == SAMPLE_MOVE)
        return;
    for (size_t i = 0; i < sample_kept_hits(s); i++)
        add_finding(out, &(finding){.body = s->hits[i].body, .point = s->hits[i].point, .where = s->hits[i].where});
    find_hidden(&q);
    bool all_known = s->hit_count <= SAMPLE_HITS && out->complete;
    if (all_known && (s->kind <= QUERY_SWEEP || !was_satisfied(s)))
        find_near(&q);
    describe_bodies(&q);
}
