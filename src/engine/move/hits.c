// The list of hits, and the bodies that a mover crosses on its way.
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/move/mover.h"

static void report_at(mover *m, const meeting *met, vec where) {
    move_scratch *s = m->scratch;
    if (m->status != QUERY_DONE)
        return;
    if (m->hit_count >= m->budget->max_hits) {
        m->status = QUERY_TOO_MANY_HITS;
    } else if (!memory_reserve(&s->hits, &s->hit_capacity, m->hit_count + 1, sizeof *s->hits)) {
        m->status = QUERY_NO_MEMORY;
    } else {
        const contact *c = &met->contact;
        s->hits[m->hit_count++] = (move_hit){.body = met->body,
                                             .owner = met->owner,
                                             .part = met->part,
                                             .response = met->response,
                                             .where = where,
                                             .point = c->point,
                                             .normal = c->normal,
                                             .depth = c->depth,
                                             .inside = c->inside};
    }
}

void report(mover *m, const meeting *met) {
    report_at(m, met, m->position);
}

static void mark_body(mover *m, uint64_t body) {
    obstacle *obstacles = m->scratch->obstacles;
    size_t low = 0, high = m->obstacle_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (obstacles[middle].piece->body < body)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < m->obstacle_count && obstacles[low].piece->body == body; low++)
        obstacles[low].crossed = true;
}

void mark_crossed(mover *m) {
    for (size_t i = 0; i < m->hit_count; i++)
        if (m->scratch->hits[i].response == RESPONSE_CROSS)
            mark_body(m, m->scratch->hits[i].body);
}

// Keeps one meeting a body, its first or deepest, in the scratch list. Pieces come in order of body.
static void collect(mover *m, size_t *count, const obstacle *o, const contact *c) {
    move_scratch *s = m->scratch;
    if (*count > 0 && s->meetings[*count - 1].body == o->piece->body) {
        meeting *last = &s->meetings[*count - 1];
        if (c->t < last->contact.t || c->depth > last->contact.depth)
            *last = meeting_with(o, c);
    } else if (memory_reserve(&s->meetings, &s->meeting_capacity, *count + 1, sizeof *s->meetings)) {
        s->meetings[(*count)++] = meeting_with(o, c);
    } else {
        m->status = QUERY_NO_MEMORY;
    }
}

void report_overlaps(mover *m, bool crossing) {
    segment here = {m->position, m->position};
    cover(m, &here);
    double depth = crossing ? m->tolerance : m->slop;
    size_t count = 0;
    for (size_t i = 0; i < m->obstacle_count; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        contact c;
        if ((o->response == RESPONSE_CROSS) == crossing && !o->one_way && may_meet(m, o, &here, depth) && spend(m, o) &&
            overlap_convex(&m->shape, m->position, &o->piece->convex, depth, m->dim, &c)) {
            c.t = 0;
            c.inside = true;
            collect(m, &count, o, &c);
        }
    }
    for (size_t i = 0; i < count; i++)
        report(m, &m->scratch->meetings[i]);
    if (crossing)
        mark_crossed(m);
}

static int by_time_and_body(const void *left, const void *right) {
    const meeting *a = left, *b = right;
    if (a->contact.t != b->contact.t)
        return a->contact.t < b->contact.t ? -1 : 1;
    return (a->body > b->body) - (a->body < b->body);
}

void advance(mover *m, vec to) {
    segment path = {m->position, to};
    m->position = to;
    if (!m->request->cross || vec_equal(path.from, to))
        return;
    cover(m, &path);
    size_t count = 0;
    for (size_t i = 0; m->any_cross && i < m->obstacle_count; i++) {
        const obstacle *o = &m->scratch->obstacles[i];
        contact c;
        if (o->response == RESPONSE_CROSS && !o->crossed && may_meet(m, o, &path, m->tolerance) && spend(m, o) &&
            sweep_convex(&m->shape, &path, &o->piece->convex, m->tolerance, 1, m->dim, &c))
            collect(m, &count, o, &c);
    }
    meeting *meetings = m->scratch->meetings;
    if (count > 1)
        qsort(meetings, count, sizeof *meetings, by_time_and_body);
    for (size_t i = 0; i < count; i++) {
        report_at(m, &meetings[i], vec_lerp(path.from, to, meetings[i].contact.t));
        mark_body(m, meetings[i].body);
    }
}
