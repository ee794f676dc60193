#include "server/viewer/analysis.h"

#include "common/system/clock.h"

// Findings of one reason and interest.
enum { MOST_ALIKE = 3 };

// How long a batch may be kept waiting.
#define LONGEST_WAIT (CLOCK_MILLISECOND / 20)

const world *analysis_lock(analysis *a) {
    world_entry *entry = a->explainer->entry;
    lock_take(&entry->lock, LOCK_TO_READ);
    a->locked_at = clock_now();
    // A rewound query saw commits, which never change, but do not stay for ever.
    const query *row = &a->sample->row;
    double at = row->at;
    if (row->rewound)
        a->out->exact &= world_clamp_time(entry->world, &at) && at == row->at;
    else
        a->out->exact &= a->explainer->mirror->sampler->observer.writes == a->sample->writes;
    return entry->world;
}

void analysis_unlock(analysis *a) {
    lock_release(&a->explainer->entry->lock);
}

bool analysis_must_yield(void *context) {
    analysis *a = context;
    return clock_now() - a->locked_at > LONGEST_WAIT && lock_has_waiters(&a->explainer->entry->lock);
}

query analysis_row(analysis *a, const world *w) {
    query row = sample_row(a->sample);
    row.rewound = row.rewound && world_clamp_time(w, &row.at);
    row.lasts = row.lasts && row.rewound && world_clamp_time(w, &row.until) && row.until > row.at;
    return row;
}

double analysis_time(analysis *a, const world *w, double t) {
    const sample *s = a->sample;
    double at = s->row.lasts ? s->row.at + (s->row.until - s->row.at) * t : s->row.at;
    return s->row.rewound && world_clamp_time(w, &at) ? at : NAN;
}

int analysis_interest(const analysis *a, uint64_t body, uint64_t owner, bool round) {
    const mirror *m = a->explainer->mirror;
    // In a game that uses owners, a capsule without one is a pillar.
    bool lively = (round && (owner || !m->saw_owner)) || mirror_saw_move(m, body);
    return (owner ? INTEREST_OWNED : 0) + (lively ? INTEREST_LIVELY : 0);
}

finding *analysis_finding_of(const analysis *a, uint64_t body) {
    for (finding *f = a->out->findings; f < a->out->findings + a->out->count; f++)
        if (f->body == body)
            return f;
    return NULL;
}

// If no more findings of this reason and interest fit, the one with the widest gap; else NULL.
static finding *worst_alike(const analysis *a, finding_reason reason, int interest) {
    finding *worst = NULL;
    int count = 0;
    for (finding *f = a->out->findings; f < a->out->findings + a->out->count; f++) {
        if (f->reason != reason || f->interest != interest)
            continue;
        count++;
        worst = !worst || f->gap > worst->gap ? f : worst;
    }
    // Nobody asks about the walls behind a wall.
    int most = reason == REASON_HIT ? SAMPLE_HITS : reason == REASON_BEHIND && !interest ? 1 : MOST_ALIKE;
    return count >= most ? worst : NULL;
}

double analysis_gap_to_beat(const analysis *a, int interest) {
    const finding *worst = worst_alike(a, REASON_NEAR, interest);
    return worst ? worst->gap : INFINITY;
}

void analysis_add(analysis *a, const finding *f) {
    finding *rival = analysis_finding_of(a, f->body);
    rival = rival ? rival : worst_alike(a, f->reason, f->interest);
    if (rival) {
        if (rival->reason == REASON_NEAR && f->reason == REASON_NEAR && f->gap < rival->gap)
            *rival = *f;
    } else if (a->out->count < MOST_FINDINGS) {
        a->out->findings[a->out->count++] = *f;
    } else {
        a->out->complete = false;
    }
}

static void add_hits(analysis *a) {
    const sample *s = a->sample;
    for (const sample_hit *h = s->hits; h < s->hits + sample_kept_hits(s); h++)
        analysis_add(a, &(finding){.body = h->body,
                                   .starts_in = h->inside && sample_travels(s),
                                   .t = sample_travels(s) ? h->t : 0,
                                   .point = h->point,
                                   .where = h->where});
}

// Reads the findings' bodies, and drops those that have gone.
static void read_bodies(analysis *a) {
    explanation *e = a->out;
    catalog *shapes = a->explainer->shapes;
    const world *w = analysis_lock(a);
    size_t kept = 0;
    for (size_t i = 0; i < e->count; i++) {
        finding f = e->findings[i];
        f.at = analysis_time(a, w, f.t);
        f.record = catalog_read(shapes, w, f.body, f.at);
        f.since = isnan(a->sample->asked) ? (body_record){.type = RECORD_ABSENT} : catalog_read(shapes, w, f.body, NAN);
        if (f.reason == REASON_HIT)
            f.interest = analysis_interest(a, f.body, (uint64_t)f.record.owner, record_is_round(&f.record));
        if (f.record.type != RECORD_ABSENT)
            e->findings[kept++] = f;
    }
    e->count = kept;
    analysis_unlock(a);
}

void explain(const explainer *x, sample *s, explanation *out) {
    analysis a = {x, s, out, x->entry->info.dim, 0};
    out->exact = out->complete = true;
    out->count = 0;
    if (s->kind >= SAMPLE_MOVE || s->missing)
        return;
    add_hits(&a);
    find_hidden(&a);
    bool all_known = s->hit_count <= SAMPLE_HITS && out->complete;
    if (all_known && (sample_travels(s) || !sample_was_satisfied(s)))
        find_near(&a);
    read_bodies(&a);
}
