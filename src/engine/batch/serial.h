// What `move` and `push` share. Their rows run one after another, since each meets the bodies where the rows before it
// have left them.
#pragma once

#include "engine/batch/run.h"

// What a row has to tell. Its fields lie as the op's row layout and hit layout say.
typedef struct {
    const void *fields;
    field_set absent; // Those that a plain result leaves out.
    const void *hits;
    size_t hit_count;
} row_answer;

// Runs one row on a settled world. Unless it returns RUN_ON, the row has changed nothing that lasts.
typedef run_status row_runner(batch *b, workspace *space, size_t row, void *context, row_answer *out);

// Runs the op's rows, and packs its result with these hit fields.
run_status run_serial_rows(batch *b, field_set fields, row_runner *run, void *context);

// For those rows.

query_budget row_budget(batch *b);
// What becomes of the batch when a row's work on a body ends with this status.
run_status row_status(batch *b, query_status status, uint64_t body);
// Refuses the batch, in the name of a key, if a body would end past the coordinate limit.
run_status check_row_end(batch *b, const char *key, uint64_t body, vec position);
run_status list_row_missing(batch *b, uint64_t body);
