// Rays, sweeps, overlaps and nearest bodies, many rows at a time. Rows of one call share the tree walk, and may
// differ in everything but their kind.
#pragma once

#include "engine/world/world.h"

typedef enum { QUERY_RAY, QUERY_SWEEP, QUERY_OVERLAP, QUERY_NEAREST } query_kind;
typedef enum { MODE_CLOSEST, MODE_ANY, MODE_ALL } query_mode;

// Ascending.
typedef struct {
    const uint64_t *ids;
    size_t count;
} id_list;

static inline bool id_list_has(id_list list, uint64_t id) {
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list.ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list.count && list.ids[low] == id;
}

// Fields of a hit that can take work of their own. DETAIL_PART is `part`, `material` and `depth`.
enum { DETAIL_POINT = 1, DETAIL_NORMAL = 2, DETAIL_PART = 4, DETAIL_ALL = 7 };

// What the rows of one op have in common.
typedef struct {
    query_mode mode; // MODE_ALL for overlap and nearest.
    uint32_t limit;  // The most hits a row gives; UINT32_MAX for all.
    bool inside, graze;
    id_list ignore, ignore_owner; // Besides the row's own.
    uint8_t omit;                 // Details that nobody will read, and that may be left wrong.
    bool seams_block;             // For a ray in MODE_ANY that may not graze: the seam of flush solids still stops it.
    uint64_t only;                // If not 0, the one body to test.
    id_list skipped_parts; // Of that body, for a lone sweep: twice the part, plus 1 for a cell's second triangle.
} query_options;

typedef struct {
    segment path;        // Overlap and nearest: `from` is the position, and `to` is not read.
    const convex *shape; // Sweep and overlap: standing at the origin. A point is a sphere of radius 0.
    const query_options *options;
    uint64_t ignore, ignore_owner; // 0 for none.
    double within;                 // Nearest.
    double at;                     // If `rewound`: a time that has been through world_clamp_time.
    uint32_t mask;
    bool rewound;
    bool lasts;     // A rewound sweep that takes until `until`, while the bodies move.
    bool resumed;   // Set only within the engine: this is the rest of such a sweep, from a commit on.
    uint32_t sight; // Nearest: the layers that hide a body.
    double until;   // Above `at`, and clamped as that is.
} query;

// Fields that a kind of query does not have are 0.
typedef struct {
    uint64_t body, owner;
    union {
        double t, distance;
    };
    union {
        double exit, depth;
    };
    vec point, normal, exit_normal;
    uint32_t part;
    uint16_t material;
    bool inside, back;
    bool on_rim, second;   // For putting hits in order: on a facet's edge; on the second triangle of a cell.
    bool on_seam, on_flat; // For refining a sweep's: at the edge of a face; on a piece without thickness.
} hit;

// Bounds the work of a call.
typedef struct {
    size_t max_hits;
    // Asked every few tens of microseconds of work, whether to give up. May be NULL.
    bool (*expired)(void *context);
    void *context;
} query_budget;

typedef enum { QUERY_DONE, QUERY_TOO_MANY_HITS, QUERY_EXPIRED, QUERY_NO_MEMORY } query_status;

// One thread's working memory. It grows to fit, so that queries do not allocate once it is warm.
typedef struct query_scratch query_scratch;
query_scratch *query_scratch_create(void);
void query_scratch_destroy(query_scratch *scratch);
// Gives back what an unusually large answer made it take.
void query_scratch_trim(query_scratch *scratch);

// The most rows that one call takes.
#define QUERY_ROWS 128

// Row i's hits, in the protocol's order, are hits[first[i]] and the count[i] - 1 after it. Valid until the scratch
// memory is next used.
typedef struct {
    const hit *hits;
    const uint32_t *first, *count;
} query_answers;

// Unless it returns QUERY_DONE, no row has an answer.
query_status world_query(const world *w, query_kind kind, const query *rows, size_t count, const query_budget *budget,
                         query_scratch *scratch, query_answers *out);

// The same, but with each piece judged alone: without the rules of world/refine.h.
query_status world_search(const world *w, query_kind kind, const query *rows, size_t count, const query_budget *budget,
                          query_scratch *scratch, query_answers *out);

// A convex piece of a body: the body itself, a facet or a compound's part.
typedef struct {
    convex convex;
    uint64_t body, owner;
    uint64_t parent; // The body's, or 0.
    uint32_t part, layers;
    uint16_t material;
    bool second; // The second triangle of a heightfield's cell.
    vec one_way; // A unit vector in the world, or zero.
    double one_way_margin;
} piece;

// Every piece that passes the row's filters and that the row's shape, grown by `margin`, may touch along its path;
// some that it does not touch, too. In order of body and part, and valid until the scratch memory is next used.
// A heightfield's cell gives up to two pieces, the first triangle first. `max_hits` bounds their number.
query_status world_gather(const world *w, const query *row, double margin, const query_budget *budget,
                          query_scratch *scratch, const piece **pieces, size_t *count);
