// What a server or an engine takes at most. `hello` lists them, and each is a flag of `serve`.
#pragma once

#include <stddef.h>

typedef struct {
    size_t message_bytes, reply_bytes, hello_bytes, values, depth, rows;
    double query_seconds, build_seconds, coordinate;
    size_t history, worlds, connections;
    double message_seconds;
    size_t memory_bytes; // 0 for no limit.
} protocol_limits;

#define PROTOCOL_LIMITS_DEFAULT                                                                                        \
    ((protocol_limits){.message_bytes = 64 << 20,                                                                      \
                       .reply_bytes = 64 << 20,                                                                        \
                       .hello_bytes = 4096,                                                                            \
                       .values = 1 << 21,                                                                              \
                       .depth = 16,                                                                                    \
                       .rows = 1 << 20,                                                                                \
                       .query_seconds = 1,                                                                             \
                       .build_seconds = 30,                                                                            \
                       .coordinate = 1e9,                                                                              \
                       .history = 4096,                                                                                \
                       .worlds = 100000,                                                                               \
                       .connections = 10000,                                                                           \
                       .message_seconds = 30})
