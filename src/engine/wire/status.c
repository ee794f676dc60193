#include "engine/wire/status.h"

#include "engine/wire/methods.h"
#include "engine/wire/ops.h"

static buffer *pack_key(buffer *out, const char *key) {
    pack_string(out, key);
    return out;
}

static void pack_counts(buffer *out, const text *names, const uint64_t *values, size_t count) {
    pack_map(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_text(out, names[i]);
        pack_whole(out, values[i]);
    }
}

void pack_status(buffer *out, const status_report *status) {
    pack_map(out, 12);
    pack_string(pack_key(out, "version"), COLLIDED_VERSION);
    pack_flag(pack_key(out, "ready"), status->ready);
    pack_number(pack_key(out, "uptime"), status->uptime);
    pack_whole(pack_key(out, "connections"), status->connections);
    pack_whole(pack_key(out, "worlds"), status->worlds);
    pack_whole(pack_key(out, "bodies"), status->bodies);
    pack_whole(pack_key(out, "memory_bytes"), status->memory_bytes);
    pack_whole(pack_key(out, "disk_commits"), status->disk_commits);
    pack_counts(pack_key(out, "requests"), method_names, status->requests, METHODS);
    pack_counts(pack_key(out, "rows"), op_names, status->rows, OP_KINDS);
    pack_map(pack_key(out, "errors"), ERROR_CODES - ERROR_BAD_REQUEST);
    for (error_code code = ERROR_BAD_REQUEST; code < ERROR_CODES; code++)
        pack_whole(pack_key(out, error_name(code)), status->errors[code]);
    pack_map(pack_key(out, "batch_seconds"), 2);
    pack_number(pack_key(out, "p50"), status->batch_p50);
    pack_number(pack_key(out, "p99"), status->batch_p99);
}
