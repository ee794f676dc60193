// The result of `status`.
#pragma once

#include <stdint.h>

#include "engine/base/buffer.h"

typedef struct {
    bool ready;
    double uptime, batch_p50, batch_p99; // Seconds.
    uint64_t connections, worlds, bodies, memory_bytes, disk_commits;
    const uint64_t *requests, *rows, *errors; // By method, op_kind and error_code.
} status_report;

void pack_status(buffer *out, const status_report *status);
