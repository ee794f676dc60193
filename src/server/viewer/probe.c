#include "server/viewer/probe.h"

#include "common/system/clock.h"

// A batch may get in between the probe and its explanation, but seldom this many times running.
enum { MOST_ATTEMPTS = 3 };

static vec flattened(vec v, int dim) {
    return vec_of(v.x, v.y, dim == 3 ? v.z : 0);
}

static convex form_of(const probe_request *p, int dim) {
    frame origin = {.scale = 1};
    vec axis = flattened(p->axis, dim);
    convex form = {0};
    if (p->shape == PROBE_BOX)
        convex_box(&form, flattened(vec_of(p->size, p->size, p->size), dim), &origin);
    else if (p->shape == PROBE_CAPSULE)
        convex_capsule(&form, vec_scale(axis, -1), axis, p->size, &origin);
    else
        convex_sphere(&form, p->size, &origin);
    return form;
}

static bool past_deadline(void *deadline) {
    return clock_now() > *(int64_t *)deadline;
}

static bool run(watch *w, const probe_request *p, double seconds, sample *out) {
    world_entry *entry = w->explainer.entry;
    int dim = w->shapes.dim;
    convex form = form_of(p, dim);
    query_options options = {.mode = MODE_CLOSEST, .limit = UINT32_MAX, .inside = true, .graze = true};
    query row = {.path = {flattened(p->path.from, dim), flattened(p->path.to, dim)},
                 .shape = &form,
                 .options = &options,
                 .at = p->at,
                 .mask = p->mask};
    observed_queries asked = {p->shape == PROBE_RAY ? QUERY_RAY : QUERY_SWEEP, .rows = &row, .asked = &p->at};
    lock_take(&entry->lock, LOCK_TO_READ);
    int64_t deadline = clock_now() + clock_span(seconds);
    row.rewound = !isnan(p->at) && world_clamp_time(entry->world, &row.at);
    bool done = world_query(entry->world, asked.kind, &row, 1, &(query_budget){SIZE_MAX, past_deadline, &deadline},
                            w->explainer.scratch, &asked.answers) == QUERY_DONE;
    if (done) {
        sample_query(out, entry->world, &asked, 0);
        sampler_date(&w->sampler, entry->world, out);
    }
    lock_release(&entry->lock);
    return done;
}

bool probe_write(watch *w, const probe_request *request, double seconds, buffer *out) {
    sample probe;
    explanation found;
    int attempts = 0;
    do {
        if (!run(w, request, seconds, &probe))
            return false;
        explain(&w->explainer, &probe, &found);
    } while (++attempts < MOST_ATTEMPTS && !(found.exact && found.complete));
    sample_write(&probe, &found, w->shapes.dim, out);
    return true;
}
