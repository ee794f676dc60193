// One query, move or push that ran, copied out of its batch, and what was found out about it afterwards.
#pragma once

#include "engine/batch/observer.h"
#include "server/viewer/catalog.h"

// After the query kinds.
enum { SAMPLE_MOVE = QUERY_NEAREST + 1, SAMPLE_PUSH, SAMPLE_KINDS };
enum { SAMPLE_HITS = 8, SAMPLE_IGNORED = 32, MOST_FINDINGS = 32 };

// What a push did to a body.
enum { RESPONSE_PUSHED = RESPONSE_BOUNCE + 1, RESPONSE_CARRIED, RESPONSE_STUCK };

typedef struct {
    uint64_t body;
    double t;
    vec point, normal, where;
    uint32_t part;
    uint16_t material;
    int response; // A move_response, or one of those above.
    bool inside;
} sample_hit;

// The first few of a longer list.
typedef struct {
    size_t count;
    uint64_t ids[SAMPLE_IGNORED];
} ignored_ids;

typedef struct {
    int kind;
    unsigned group;            // The sampler's, as are the next three.
    uint64_t writes, revision; // The observer's count when it ran, and the world's revision before its batch.
    double tick;               // The latest then; NaN if there was none.
    double asked;              // `at` before it was clamped; NaN if it had none.
    uint64_t from_body, to_body;
    uint64_t missing; // One of those two that did not exist, so that the query did not run.
    // Their pointers are not kept: sample_row puts them back.
    query row;
    query_options options;
    convex form;
    const shape *hull; // Holds a reference for `form`.
    uint64_t mover;
    vec end;
    bool stuck, resized, resize_refused;
    size_t hit_count;
    sample_hit hits[SAMPLE_HITS];
    ignored_ids ignore, ignore_owner;
} sample;

// Copies row `index`. Release the sample's `hull` afterwards.
void sample_query(sample *s, const world *w, const observed_queries *queries, size_t index);
void sample_move(sample *s, const world *w, const move_request *request, const move_result *result);
void sample_push(sample *s, const world *w, const push_request *request, const push_result *result);
// The row as it ran. It points into the sample.
query sample_row(sample *s);

static inline size_t sample_kept_hits(const sample *s) {
    return s->hit_count < SAMPLE_HITS ? s->hit_count : SAMPLE_HITS;
}

// Whether it is a ray or a sweep.
static inline bool sample_travels(const sample *s) {
    return s->kind == QUERY_RAY || s->kind == QUERY_SWEEP;
}

// Whether it gave all the hits that it was asked for, and so looked no further.
static inline bool sample_was_satisfied(const sample *s) {
    return s->hit_count >= (s->options.mode == MODE_ALL ? s->options.limit : 1);
}

// How far along its path it looked.
static inline double sample_reach(const sample *s) {
    bool stopped = sample_travels(s) && s->hit_count && s->hit_count <= SAMPLE_HITS && sample_was_satisfied(s);
    return stopped ? s->hits[s->hit_count - 1].t : 1;
}

// NaN if nothing was committed yet.
static inline double latest_tick(const world *w) {
    int64_t tick;
    return world_latest_tick(w, &tick) ? (double)tick : NAN;
}

// In the order of page/packet.js.
typedef enum {
    REASON_HIT,
    REASON_IGNORE,
    REASON_IGNORE_OWNER,
    REASON_MASK,
    REASON_NO_LAYERS,
    REASON_SIGHT,
    REASON_INSIDE,
    REASON_GRAZE,
    REASON_BEHIND,
    REASON_NEAR,
    REASON_CHANGED
} finding_reason;

// Nothing says which body a query was meant for. A body's interest is the sum of these signs that it is a target,
// and 0 for scenery.
enum {
    INTEREST_LIVELY = 1, // It moves, or is a sphere or capsule as most characters are.
    INTEREST_OWNED = 2
};

// A body that a query hit, or why it did not.
typedef struct {
    uint64_t body;
    finding_reason reason;
    int interest;
    bool starts_in;   // Of a ray or sweep.
    uint64_t blocker; // For REASON_SIGHT.
    double gap;
    double t, at;              // The share of the query's way, and the time then; NaN for the present.
    vec point, normal;         // On the body, and from it towards the query.
    vec where;                 // The query's position at that moment.
    body_record record, since; // As the query saw it, and as it is now.
} finding;

typedef struct {
    bool exact;    // The world was still as the query had seen it.
    bool complete; // Nothing was left out for lack of time or room.
    size_t count;
    finding findings[MOST_FINDINGS];
} explanation;

void sample_write(const sample *s, const explanation *e, int dim, buffer *out);
