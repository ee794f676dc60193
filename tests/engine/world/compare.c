#include "engine/world/compare.h"

#include <string.h>

static bool same_bits(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static bool hits_equal(const hit *a, const hit *b) {
    return same_bits(a, b, offsetof(hit, on_rim));
}

static bool shapes_equal(const shape *a, const shape *b) {
    if (a->type != b->type)
        return false;
    if (a->type == SHAPE_BOX)
        return vec_equal(a->half, b->half);
    if (a->type == SHAPE_SPHERE)
        return a->radius == b->radius;
    return a->type == SHAPE_CAPSULE ? a->radius == b->radius && vec_equal(a->a, b->a) && vec_equal(a->b, b->b) : a == b;
}

static bool rotations_equal(rotation a, rotation b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

static bool body_agrees(bool found, const body_view *view, const model_body *b) {
    if (!found || !b->present)
        return found == b->present;
    const body_spec *got = &view->spec, *wanted = &b->spec;
    return got->id == wanted->id && got->owner == wanted->owner && got->layers == wanted->layers &&
           vec_equal(got->pose.position, wanted->pose.position) && got->pose.scale == wanted->pose.scale &&
           rotations_equal(got->pose.rotation, wanted->pose.rotation) && vec_equal(got->one_way, wanted->one_way) &&
           got->one_way_margin == wanted->one_way_margin && got->material == wanted->material &&
           got->parent == wanted->parent && text_equal(got->label, wanted->label) &&
           shapes_equal(got->shape, model_shape(b));
}

// A time near the kept commits, on a tick as often as not. False if none is kept.
static bool choose_time(const model *m, dice *d, double *at) {
    *at = (double)m->now.tick + 1 - rng_between(&d->random, 0, m->settings.history + 2);
    if (dice_one_in(d, 2))
        *at = round(*at);
    return model_clamp(m, at);
}

static const char *compare_scan(const world *w, const model *m, dice *d) {
    uint64_t ids[MODEL_BODIES], after = dice_below(d, 40);
    size_t limit = dice_below(d, MODEL_BODIES), at = 0, total = 0;
    bool more, wanted_more = false;
    size_t count = world_scan(w, after, ids, limit, &more);
    for (uint64_t id = 1; id <= MODEL_BODIES; id++) {
        total += m->now.bodies[id - 1].present;
        if (id <= after || !m->now.bodies[id - 1].present)
            continue;
        if (at == limit)
            wanted_more = true;
        else if (at == count || ids[at++] != id)
            return "scan's ids";
    }
    return at != count || more != wanted_more ? "scan's end" : total != world_body_count(w) ? "the count" : NULL;
}

const char *compare_bodies(const world *w, const model *m, dice *d) {
    double at, early = -1e6, expected_early = early;
    bool past = choose_time(m, d, &at);
    if (world_clamp_time(w, &early) != model_clamp(m, &expected_early) || early != expected_early)
        return "the oldest commit";
    for (uint64_t id = 1; id <= MODEL_BODIES; id++) {
        body_view view;
        if (!body_agrees(world_get(w, id, &view), &view, m->now.bodies + id - 1))
            return "a body";
        if (past) {
            model_body then = model_get(m, id, &at);
            if (!body_agrees(world_get_at(w, id, at, &view), &view, &then))
                return "a body in the past";
        }
    }
    return compare_scan(w, m, d);
}

static const char *compare_row(const query *row, const hit *got, size_t got_count, const hit *all, size_t count) {
    const query_options *options = row->options;
    size_t most = options->mode == MODE_ALL ? options->limit : options->limit > 0;
    if (got_count != (count < most ? count : most))
        return "the number of hits";
    for (size_t i = 0; options->mode != MODE_ANY && i < got_count; i++)
        if (!hits_equal(got + i, all + i))
            return "a hit";
    for (size_t i = 0; options->mode == MODE_ANY && got_count && i < count; i++)
        if (all[i].body == got->body)
            return NULL;
    return options->mode == MODE_ANY && got_count ? "the body that `any` found" : NULL;
}

// Whatever a sweep hits must be among the gathered pieces.
static const char *compare_gather(const world *w, const query *row, const hit *all, size_t count,
                                  query_scratch *scratch) {
    const piece *pieces;
    size_t piece_count;
    if (world_gather(w, row, 0, &(query_budget){.max_hits = SIZE_MAX}, scratch, &pieces, &piece_count) != QUERY_DONE)
        return "gathering's status";
    for (size_t i = 1; i < piece_count; i++)
        if (pieces[i - 1].body > pieces[i].body)
            return "the order of pieces";
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < piece_count && (pieces[at].body != all[i].body || pieces[at].part != all[i].part ||
                                    pieces[at].material != all[i].material))
            at++;
        if (at == piece_count)
            return "a gathered piece";
    }
    return NULL;
}

const char *compare_queries(const world *w, const model *m, dice *d, uint32_t bodies, query_scratch *scratch,
                            tally *agreed) {
    static hit all[MODEL_HITS];
    static query_storage storage[QUERY_ROWS];
    query rows[QUERY_ROWS];
    query_kind kind = dice_one_in(d, 2) ? QUERY_RAY : (query_kind)dice_below(d, 4);
    size_t count = kind == QUERY_RAY && dice_one_in(d, 20) ? QUERY_ROWS : 1 + dice_below(d, 6), all_count = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i] = dice_query(d, bodies, storage + i);
        rows[i].rewound = !dice_one_in(d, 3) && choose_time(m, d, &rows[i].at);
        if (kind == QUERY_OVERLAP || kind == QUERY_NEAREST)
            storage[i].options.mode = MODE_ALL;
    }
    query_answers got;
    if (world_search(w, kind, rows, count, &(query_budget){.max_hits = SIZE_MAX}, scratch, &got) != QUERY_DONE)
        return "the status";
    for (size_t i = 0; i < count; i++) {
        all_count = model_query(m, kind, rows + i, all);
        const char *difference = compare_row(rows + i, got.hits + got.first[i], got.count[i], all, all_count);
        if (difference)
            return difference;
        agreed->hits += got.count[i];
        for (size_t n = 0; storage[i].options.mode != MODE_ANY && n < got.count[i]; n++)
            for (size_t at = 0; at < offsetof(hit, on_rim); at++)
                agreed->digest = mix64(agreed->digest + ((const uint8_t *)(got.hits + got.first[i] + n))[at]);
    }
    return kind == QUERY_SWEEP ? compare_gather(w, rows + count - 1, all, all_count, scratch) : NULL;
}
