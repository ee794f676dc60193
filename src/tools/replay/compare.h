// Holds a reply against the recorded one, bit for bit, but for what the protocol leaves open.
#pragma once

#include "tools/replay/exchange.h"

enum { DIFFERENCE_MAX = 512 };

// `result` is NULL if the request was refused with the error `code`. `revisions_behind` is how many more the recorded
// world had. False, with where and how, if they differ.
bool reply_matches(const recorded_exchange *recorded, const msgpack_object *result, const char *code,
                   int64_t revisions_behind, char difference[DIFFERENCE_MAX]);
