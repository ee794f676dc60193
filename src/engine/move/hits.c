// The list of hits, and the bodies that a mover crosses on its way.
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/move/mover.h"

static void report_at(mover *m, const move_contact *met, vec where) {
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
                                             .material = met->material,
                                             .response = met->response,
                                             .where = where,
                                             .point = c->point,
                                             .normal = c->normal,
                                             .depth = c->depth,
                                             .inside = c->inside};
    }
}

void report(mover *m, const move_contact *met) {
    report_at(m, met, m->position);
}

// The first of a body's obstacles, if it has any.
static size_t first_obstacle_of(const mover *m, uint64_t id) {
    const obstacle *obstacles = m->scratch->obstacles;
    size_t low = 0, high = m->obstacle_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (obstacles[middle].piece->body < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void mark_body(mover *m, uint64_t id) {
    obstacle *obstacles = m->scratch->obstacles;
    for (size_t i = first_obstacle_of(m, id); i < m->obstacle_count && obstacles[i].piece->body == id; i++)
        obstacles[i].crossed = true;
}

static bool is_in_body(mover *m, uint64_t id) {
    obstacle *obstacles = m->scratch->obstacles;
    contact c;
    for (size_t i = first_obstacle_of(m, id); i < m->obstacle_count && obstacles[i].piece->body == id; i++)
        if (overlaps_obstacle(m, &obstacles[i], m->position, m->tolerance, &c))
            return true;
    return false;
}

void mark_ends_inside(mover *m) {
    cover(m, &(segment){m->position, m->position});
    for (move_hit *h = m->scratch->hits; h && h < m->scratch->hits + m->hit_count; h++)
        h->ends_inside = h->response == RESPONSE_CROSS && is_in_body(m, h->body);
}

void mark_crossed(mover *m) {
    for (size_t i = 0; i < m->hit_count; i++)
        if (m->scratch->hits[i].response == RESPONSE_CROSS)
            mark_body(m, m->scratch->hits[i].body);
}

// Keeps one contact a body, its first or deepest, in the scratch list. Pieces come in order of body.
static void collect(mover *m, size_t *count, const obstacle *o, const contact *c) {
    move_scratch *s = m->scratch;
    if (*count > 0 && s->contacts[*count - 1].body == o->piece->body) {
        move_contact *last = &s->contacts[*count - 1];
        if (c->t < last->contact.t || c->depth > last->contact.depth)
            *last = contact_with(o, c);
    } else if (memory_reserve(&s->contacts, &s->contact_capacity, *count + 1, sizeof *s->contacts)) {
        s->contacts[(*count)++] = contact_with(o, c);
    } else {
        m->status = QUERY_NO_MEMORY;
    }
}

void report_overlaps(mover *m, bool crossing) {
    cover(m, &(segment){m->position, m->position});
    double depth = crossing ? m->tolerance : m->slop;
    size_t count = 0;
    candidates near;
    candidates_start(&near, m, &(segment){m->position, m->position}, depth);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact c;
        if ((o->response == RESPONSE_CROSS) == crossing && !o->one_way && !o->crossed &&
            overlaps_obstacle(m, o, m->position, depth, &c)) {
            c.t = 0;
            collect(m, &count, o, &c);
        }
    }
    for (size_t i = 0; i < count; i++)
        report(m, &m->scratch->contacts[i]);
    if (crossing)
        mark_crossed(m);
}

static int by_time_and_body(const void *left, const void *right) {
    const move_contact *a = left, *b = right;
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
    if (!m->any_cross)
        return;
    size_t count = 0;
    candidates near;
    candidates_start(&near, m, &path, m->tolerance);
    for (obstacle *o; (o = candidates_next(&near, m));) {
        contact c;
        if (o->response == RESPONSE_CROSS && !o->crossed && charge_test(m, o->piece) &&
            sweep_convex(&m->shape, &path, &o->piece->convex, m->tolerance, 1, m->dim, &c))
            collect(m, &count, o, &c);
    }
    move_contact *contacts = m->scratch->contacts;
    if (count > 1)
        qsort(contacts, count, sizeof *contacts, by_time_and_body);
    for (size_t i = 0; i < count; i++) {
        report_at(m, &contacts[i], vec_lerp(path.from, to, contacts[i].contact.t));
        mark_body(m, contacts[i].body);
    }
}
