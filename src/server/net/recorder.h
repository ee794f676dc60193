// Writes the traffic to a file (recording/recording.h).
//
// Requests are copied to a queue, which a thread of its own writes out, so the disk never holds up a reply. If the
// queue overflows, the file reaches its cap or a write fails, the recording ends there and the server goes on: what
// came after a gap could not be replayed.
#pragma once

#include "server/service/service.h"

// Before the first request. The recording opens with the worlds that are there already. A file of that name is kept,
// as PATH.1 or the next free number.
bool recorder_start(service *s, const char *path, uint64_t most_bytes, failure *why);
// After the last request. Does nothing without a recorder.
void recorder_stop(service *s);
