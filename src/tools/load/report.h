// Tells how a run went: as text, as JSON, and as a page.
#pragma once

#include "clients/c/packing.h"
#include "tools/load/tally.h"

#include <stdio.h>

enum { CAPACITY_STEPS_MAX = 64, REPORT_ROWS_MAX = 10, REPORT_NOTES_MAX = TALLY_ERROR_KINDS + 8 };

typedef struct {
    int64_t matches, p99;
    uint64_t errors;
    bool passed, tester_behind;
} capacity_step;

typedef struct {
    int64_t matches;   // The most that passed.
    const char *limit; // Why no more did: budget, errors, tester, set_up, max_matches or interrupted.
    capacity_step steps[CAPACITY_STEPS_MAX];
    size_t count;
} capacity_search;

// Where to report, as the command line says.
typedef struct {
    bool json;
    const char *page_path;
} report_outputs;

// clang-format off
#define REPORT_FLAGS(outputs) \
    {"json", NULL, "Print the figures as JSON.", .on = &(outputs).json}, \
    {"report", "FILE", "Also write a self-contained HTML page with charts.", .text = &(outputs).page_path}
// clang-format on

typedef struct {
    const char *command;
    char title[TALLY_TEXT], setting[TALLY_TEXT]; // What ran; against what.
    packer settings;                             // The same as a map, for JSON.
    const tally *figures;
    bool replayed, checked, budgeted;
    char remarks[2][TALLY_TEXT];     // Further notes, where not empty.
    const capacity_search *capacity; // Or NULL.
} load_report;

// Tries the page's path, so that a wrong one is known before the run. It leaves no new file there.
bool report_prepare(const report_outputs *outputs, collided_error *error);
// Writes all that was asked for, and returns the exit code.
int report_deliver(const load_report *r, const report_outputs *outputs);

// What the three forms share.

typedef struct {
    char text[32];
} short_text;

short_text duration_text(int64_t nanoseconds);
// With commas.
short_text count_text(uint64_t count);
const char *capacity_step_verdict(const capacity_step *step);

typedef struct {
    struct {
        const char *label;
        short_text value;
    } rows[REPORT_ROWS_MAX];
    struct {
        bool bad;
        char text[TALLY_TEXT + 128];
    } notes[REPORT_NOTES_MAX];
    size_t row_count, note_count;
} report_summary;

enum { REPORT_PERCENTILES = 5 };
extern const struct report_percentile {
    const char *label, *key;
    double share;
} report_percentiles[REPORT_PERCENTILES];

void report_summarize(const load_report *r, report_summary *out);
bool report_write_json(const load_report *r, FILE *out);
void report_write_page(const load_report *r, const report_summary *summary, FILE *out);

static inline double queries_per_second(const tally *t) {
    return t->seconds > 0 ? (double)t->queries / t->seconds : 0;
}
