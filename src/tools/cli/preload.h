// serve --load NAME=FILE: worlds that are made from export files before the server takes its first request.
#pragma once

#include "common/flags/flags.h"
#include "server/service/service.h"

// Exits, as flags_reject does, unless each is NAME=FILE and no name comes twice.
void preload_check(const command_line *command, const flag_list *loads);
// The worlds are not durable. A durable world that has one of the names already is left as it is.
bool preload_worlds(service *s, const flag_list *loads, failure *why);
