// Asks a query again without its filters, and names what kept each further body out of its answer.
#include "server/viewer/analysis.h"

// The most bodies to look at along the way.
enum { MOST_CROSSED = 256 };

static const query_options UNFILTERED = {.mode = MODE_ALL, .limit = MOST_CROSSED, .inside = true, .graze = true};

static query without_filters(query row) {
    row.options = &UNFILTERED;
    row.ignore = row.ignore_owner = row.sight = 0;
    row.mask = UINT32_MAX;
    return row;
}

static bool names(id_list list, uint64_t single, uint64_t id) {
    for (size_t i = 0; i < list.count; i++)
        if (list.ids[i] == id)
            return id != 0;
    return id && id == single;
}

// A body that is ignored by name is left out on purpose, whatever else would have hidden it.
static finding_reason reason_for(const sample *s, const query *row, const hit *h, uint32_t layers) {
    if (names(row->options->ignore, row->ignore, h->body))
        return REASON_IGNORE;
    if (names(row->options->ignore_owner, row->ignore_owner, h->owner))
        return REASON_IGNORE_OWNER;
    if (!(layers & row->mask))
        return layers ? REASON_MASK : REASON_NO_LAYERS;
    if (h->inside && !row->options->inside)
        return REASON_INSIDE;
    if (s->kind == QUERY_RAY && !row->options->graze && h->t < sample_reach(s))
        return REASON_GRAZE;
    return sample_was_satisfied(s) ? REASON_BEHIND : REASON_CHANGED;
}

static bool lists_are_whole(const sample *s) {
    return s->ignore.count <= SAMPLE_IGNORED && s->ignore_owner.count <= SAMPLE_IGNORED;
}

// Under the lock. The first body that stands between a `nearest` with `sight` and the hit, or 0.
static uint64_t find_blocker(analysis *a, const world *w, const query *row, const hit *h) {
    query_options options = *row->options;
    options.mode = MODE_ALL;
    options.limit = 2;
    options.inside = true;
    options.graze = false;
    query ray = *row;
    ray.path.to = h->point;
    ray.options = &options;
    ray.mask = row->sight;
    ray.sight = 0;
    query_answers answers;
    if (world_query(w, QUERY_RAY, &ray, 1, &(query_budget){MOST_PIECES, analysis_must_yield, a}, a->explainer->scratch,
                    &answers) != QUERY_DONE) {
        a->out->complete = false;
        return 0;
    }
    for (uint32_t i = 0; i < answers.count[0]; i++)
        if (answers.hits[answers.first[0] + i].body != h->body)
            return answers.hits[answers.first[0] + i].body;
    return 0;
}

// Under the lock. `h` is a hit of the query without its filters.
static void judge(analysis *a, const world *w, const query *row, const hit *h) {
    const sample *s = a->sample;
    double t = sample_travels(s) ? h->t : 0;
    body_record body = catalog_read(a->explainer->shapes, w, h->body, analysis_time(a, w, t));
    finding f = {.body = h->body,
                 .reason = reason_for(s, row, h, body.layers),
                 .interest = analysis_interest(a, h->body, h->owner, record_is_round(&body)),
                 .starts_in = h->inside && sample_travels(s),
                 .t = t,
                 .where = vec_lerp(row->path.from, row->path.to, t)};
    f.point = s->kind == QUERY_OVERLAP ? f.where : h->point;
    bool filtered = f.reason <= REASON_NO_LAYERS;
    if (!filtered && row->sight && (f.blocker = find_blocker(a, w, row, h)))
        f.reason = REASON_SIGHT;
    // A filter matters only up to where the query stopped. Any other cause is sure only if the sample is whole.
    if (filtered ? t <= sample_reach(s) : lists_are_whole(s) && s->hit_count <= SAMPLE_HITS)
        analysis_add(a, &f);
}

// Under the lock. Runs the query without its filters in `searched`, and judges the hits by what they are in `w`.
static bool judge_all(analysis *a, const world *w, const world *searched) {
    query row = analysis_row(a, w), open = without_filters(row);
    query_answers answers;
    if (searched != w)
        open.rewound = open.lasts = false;
    if (world_query(searched, (query_kind)a->sample->kind, &open, 1,
                    &(query_budget){MOST_PIECES, analysis_must_yield, a}, a->explainer->scratch,
                    &answers) != QUERY_DONE)
        return false;
    // Judging may use the scratch memory again.
    hit hits[MOST_CROSSED];
    uint32_t count = answers.count[0];
    for (uint32_t i = 0; i < count; i++)
        hits[i] = answers.hits[answers.first[0] + i];
    for (uint32_t i = 0; i < count; i++)
        if (!analysis_finding_of(a, hits[i].body))
            judge(a, w, &row, &hits[i]);
    return true;
}

static bool may_meet(const analysis *a, const body_spec *spec) {
    const query *row = &a->sample->row;
    frame placed;
    frame_init(&placed, &spec->pose, a->dim);
    bounds body = shape_bounds(spec->shape, &placed, a->dim), form = convex_bounds(&a->sample->form, a->dim);
    vec low = vec_add(vec_min(row->path.from, row->path.to), form.low);
    vec high = vec_add(vec_max(row->path.from, row->path.to), form.high);
    for (int i = 0; i < a->dim; i++)
        if (body.low.axis[i] > high.axis[i] + row->within || body.high.axis[i] < low.axis[i] - row->within)
            return false;
    return true;
}

// Under the lock. No mask finds a body with `layers: 0`, so those near the query are copied into a world of their own,
// with a layer.
static bool judge_unlayered(analysis *a, const world *w) {
    const buffer *list = &a->explainer->mirror->unlayered;
    const uint64_t *ids = (const void *)list->data;
    if (!list->size)
        return true;
    world *copies = world_create(world_settings_of(w));
    if (!copies)
        return false;
    double at = analysis_time(a, w, 0);
    bool copied = true;
    for (size_t i = 0; copied && i < list->size / sizeof *ids; i++) {
        body_view view;
        const body_spec *spec = &view.spec;
        bool exists = isnan(at) ? world_get(w, ids[i], &view) : world_get_at(w, ids[i], at, &view);
        if (exists && !spec->layers && may_meet(a, spec))
            copied = world_put(
                copies,
                &(body_spec){.id = ids[i], .owner = spec->owner, .shape = spec->shape, .pose = spec->pose, .layers = 1},
                false);
        copied = copied && !analysis_must_yield(a);
    }
    copied = copied && world_settle(copies);
    (copied ? world_keep : world_undo)(copies);
    bool judged = copied && judge_all(a, w, copies);
    world_destroy(copies);
    return judged;
}

void find_hidden(analysis *a) {
    const world *w = analysis_lock(a);
    bool judged = judge_all(a, w, w);
    analysis_unlock(a);
    w = analysis_lock(a);
    judged &= judge_unlayered(a, w);
    analysis_unlock(a);
    a->out->complete &= judged && lists_are_whole(a->sample);
}
