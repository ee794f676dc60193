// What the steps of explaining one query share.
#pragma once

#include "server/viewer/explain.h"

// The most hits or pieces that one look into the world may find.
enum { MOST_PIECES = 2048 };

typedef struct {
    const explainer *explainer;
    sample *sample;
    explanation *out;
    int dim;
    int64_t locked_at;
} analysis;

// Takes the read lock, and notes if the world is no longer as the query saw it.
const world *analysis_lock(analysis *a);
void analysis_unlock(analysis *a);
// For a query_budget: whether a batch has been kept waiting for long enough.
bool analysis_must_yield(void *analysis);

// Under the lock: the sample's row, at the nearest time that the world still has.
query analysis_row(analysis *a, const world *w);
// Under the lock: the time at which the query saw the world, a share `t` along its way. NaN for the present.
double analysis_time(analysis *a, const world *w, double t);

// A finding's `interest`, for a body that the query met.
int analysis_interest(const analysis *a, uint64_t body, uint64_t owner, bool round);
// NULL if the body has none.
finding *analysis_finding_of(const analysis *a, uint64_t body);
// The gap that a near miss must be below to be kept.
double analysis_gap_to_beat(const analysis *a, int interest);
// Keeps a few findings of each reason and interest, so that crates never crowd out a player: of near misses the
// nearest, and of the others the first.
void analysis_add(analysis *a, const finding *f);

// The steps. Each adds findings.

// The bodies in the query's way that it did not report.
void find_hidden(analysis *a);
// The bodies that it passed close by.
void find_near(analysis *a);
