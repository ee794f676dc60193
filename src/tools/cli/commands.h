// Each command gets its own name as argv[0], begins with flags_parse, and returns the exit code.
#pragma once

#define COMMAND(name, summary) int name##_main(int argc, char **argv);
#include "tools/cli/commands.def"
#undef COMMAND
