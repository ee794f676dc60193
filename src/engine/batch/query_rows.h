// What rays, sweeps, overlaps and nearest bodies share in plain and column form: rows are fetched from an op's keys,
// and go to the world up to QUERY_ROWS at a time.
#pragma once

#include "engine/batch/run.h"

bool has_history(const batch *b);
// A point if the op has no shape. NULL after a failure.
const shape *query_shape(batch *b, const op *o);
// An observer is shown whole hits, whichever fields the op asks for.
void widen_for_observer(const batch *b, op *o);
// `same` is the op's query_shape. The rows point into `shapes`, which has room for as many.
void fetch_query_rows(const batch *b, const op *o, const shape *same, size_t first, size_t count, query *rows,
                      convex *shapes);
// The rows are of the kind of `b->op`. The answers last until the workspace is next used.
query_status ask_world(batch *b, workspace *space, const query *rows, size_t count, query_answers *out);
// Shows the observer some answered rows of `b->op`, from its row `first` on.
void observe_queries(batch *b, const shape *same, size_t first, const query *rows, size_t count, query_answers answers);

static inline hit_format query_format(const batch *b, const op *o) {
    return (hit_format){&hit_layouts[o->kind], o->keys.query.fields, b->dim};
}
