// One query or move that ran, copied out of its batch, and what was found out about it afterwards.
#pragma once

#include "engine/batch/observer.h"
#include "server/viewer/catalog.h"

// After the query kinds.
enum { SAMPLE_MOVE = QUERY_NEAREST + 1, SAMPLE_KINDS };
enum { SAMPLE_HITS = 8, SAMPLE_IGNORED = 32, MOST_FINDINGS = 16 };

typedef struct {
    uint64_t body;
    double t;
    vec point, normal, where;
    uint32_t part;
    move_response response;
    bool inside;
} sample_hit;

// The first few of a longer list.
typedef struct {
    size_t count;
    uint64_t ids[SAMPLE_IGNORED];
} ignored_ids;

typedef struct {
    int kind;
    unsigned group;  // The sampler's.
    uint64_t writes; // The observer's count when it ran.
    double time;     // The latest tick then; NaN if there was none.
    double asked;    // `at` before it was clamped.
    // Their pointers are not kept: sample_row puts them back.
    query row;
    query_options options;
    convex form;
    const shape *hull; // Holds a reference for `form`.
    uint64_t mover;
    vec end;
    size_t hit_count;
    sample_hit hits[SAMPLE_HITS];
    ignored_ids ignore, ignore_owner;
} sample;

// Copies row `index`. Release the sample's `hull` afterwards.
void sample_query(sample *s, const world *w, const observed_queries *queries, size_t index);
void sample_move(sample *s, const world *w, const move_request *request, const move_result *result);
// The row as it ran. It points into the sample.
query sample_row(sample *s);

static inline size_t sample_kept_hits(const sample *s) {
    return s->hit_count < SAMPLE_HITS ? s->hit_count : SAMPLE_HITS;
}

// In the order of viewer/packet.js.
typedef enum {
    REASON_HIT,
    REASON_MASK,
    REASON_IGNORE,
    REASON_IGNORE_OWNER,
    REASON_INSIDE,
    REASON_GRAZE,
    REASON_BEHIND,
    REASON_NEAR,
    REASON_CHANGED
} finding_reason;

// A body that a query hit, or why it did not.
typedef struct {
    uint64_t body;
    finding_reason reason;
    bool own; // Filtered out, but the ray or sweep starts in it: most likely the shooter.
    double gap;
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
