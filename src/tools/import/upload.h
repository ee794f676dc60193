// A level as `define` and `put` ops, in as many batches as the server's limits call for.
#pragma once

#include "tools/import/level.h"
#include "tools/import/stage.h"

bool level_upload(level *l, stage *s, collided_error *error);
