// Why something was refused: one of the protocol's codes and a message for a person.
#pragma once

#include <stdbool.h>

typedef enum {
    ERROR_NONE,
    ERROR_BAD_REQUEST,
    ERROR_UNKNOWN_METHOD,
    ERROR_UNAUTHORIZED,
    ERROR_NO_WORLD,
    ERROR_EXISTS,
    ERROR_NO_SHAPE,
    ERROR_NO_HISTORY,
    ERROR_STALE_TICK,
    ERROR_STALE_EPOCH,
    ERROR_STALE_REVISION,
    ERROR_TOO_LARGE,
    ERROR_TIMEOUT,
    ERROR_NO_MEMORY,
    ERROR_STORAGE,
    ERROR_MOVED,
    ERROR_UNAVAILABLE,
    ERROR_CODES
} error_code;

// While `code` is ERROR_NONE, nothing else in it is read.
typedef struct {
    error_code code;
    long op;           // The index of the failing op, or -1.
    long row;          // The row of that op, or -1.
    char message[512]; // UTF-8. Pass users' text through quote().
    char address[272]; // Where the world is, for ERROR_MOVED; else empty.
    // For ERROR_UNAVAILABLE: the request's write was sent to the database, so it may have applied, or may yet.
    bool may_have_applied;
} failure;

// As the protocol spells it.
const char *error_name(error_code code);

// Fills in the failure, with no op, row or address, as one that changed nothing. Returns false.
__attribute__((format(printf, 3, 4))) bool fail(failure *f, error_code code, const char *format, ...);
bool fail_no_memory(failure *f);
