#include "engine/world/refine.h"

// The ray stops a tolerance short of the hit's point. So it meets neither that body, whose nearest point this is, nor
// a floor that the point lies on.
static query ray_to(const search *s, const query *row, const hit *h, const query_options *options) {
    query ray = *row;
    ray.options = options;
    ray.mask = h->distance > s->tolerance ? row->sight : 0;
    ray.path.to = ray.mask ? vec_lerp(h->point, row->path.from, s->tolerance / h->distance) : row->path.from;
    return ray;
}

// Keeps the hits that can be seen, up to the row's limit.
static void keep_visible(search *s, const query *row, hit_list *hits) {
    query_options options = *row->options;
    options.mode = MODE_ANY;
    options.inside = true;
    options.graze = false;
    options.seams_block = true;
    options.omit = DETAIL_ALL;
    query rays[QUERY_ROWS];
    size_t kept = 0;
    for (size_t first = 0, count; first < hits->count && kept < row->options->limit; first += count) {
        count = hits->count - first < QUERY_ROWS ? hits->count - first : QUERY_ROWS;
        for (size_t i = 0; i < count; i++)
            rays[i] = ray_to(s, row, hits->hits + first + i, &options);
        query_answers blocked;
        if (!nested_query(s, QUERY_RAY, rays, count, &blocked))
            return;
        for (size_t i = 0; i < count; i++)
            if (!blocked.count[i])
                hits->hits[kept++] = hits->hits[first + i];
    }
    hits->count = kept;
}

void drop_hidden_hits(search *s, const query *row, hit_list *hits) {
    // Each search asks for so many times more than the last, so that all of them cost little more than the last.
    enum { GROWTH = 8 };
    for (uint32_t asked = row->options->limit;;) {
        bool more = hits->count >= asked;
        keep_visible(s, row, hits);
        if (!more || hits->count >= row->options->limit)
            return;
        asked = asked < UINT32_MAX / GROWTH ? asked * GROWTH : UINT32_MAX;
        if (!search_again(s, row, asked, hits))
            return;
    }
}
