// A flag table, written out for people, for man(1) and for shells.
#pragma once

#include "common/flags/flags.h"

enum { VARIABLE_NAME_MAX = 96 };

// False if the flag has no environment variable.
bool flag_variable(const command_line *command, const flag *option, char name[VARIABLE_NAME_MAX]);

void help_print(const command_line *command);
// One subsection of the manual page.
void help_print_man(const command_line *command);
// A line per flag, separated by tabs: --name (or - for an operand), its values (the choices, "file", "directory",
// "value" or "none") and its help.
void help_print_completion(const command_line *command);
