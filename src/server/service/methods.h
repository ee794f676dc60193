// The method table.
#pragma once

#include "server/service/request.h"

// Checks who may call the method and the form of its params, which land in `r->params`, and starts it.
step_outcome method_start(request *r);

// The first step of `batch`.
step_outcome batch_start(request *r);

// False, and a failure, for a client with the read-only token.
bool request_may_write(request *r);

// For a world that is not in the registry: fails, or goes back to `again` once a cluster has brought it here.
step_outcome request_missing_world(request *r, text name, step_outcome (*again)(request *r));
