// The live line on standard error. A terminal has it redrawn in place; a log gets some twenty lines a run.
#pragma once

#include "tools/load/tally.h"

typedef struct {
    tally *figures;
    const char *unit;
    bool terminal, silent;
    int64_t shown, period;
    uint64_t queries; // When it was last shown.
} progress_line;

// `seconds` is how long the run should take, or 0. With `terminal_only`, a log gets nothing.
progress_line progress_start(tally *figures, const char *unit, double seconds, bool terminal_only);
// Call it often.
void progress_update(progress_line *line);
void progress_end(const progress_line *line);
