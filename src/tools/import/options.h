// The command line of `collided import`.
#pragma once

#include "tools/import/formats.h"
#include "tools/import/stage.h"

typedef struct {
    const char *path, *output;
    stage_target target;
    remote_flags remote;
    bool json, dry_run, not_durable, triggers_given;
    level_rules rules; // The caller frees them.
} import_options;

// Exits after --help, or after a mistake.
void options_parse(import_options *options, int argc, char **argv);
// A flag that was given but means nothing for this family of formats, or NULL.
const char *options_misplaced(const import_options *options, format_family family);
