// A batch's ops, from MessagePack to checked structs. They point into the message and the decoder's arena. What
// depends on the world's contents, such as named shapes and ticks, is left for whoever runs them.
#pragma once

#include "engine/wire/op_keys.h"

typedef struct op {
    struct op *next;
    op_kind kind;
    bool columns; // It has a `count`.
    bool writes;
    // Like plain queries are joined: one stands for `rows` of them, from `index` on, and each has a result of its own.
    uint32_t index, rows;
    shape_source *shape;
    op_keys keys;
    query_options options; // Of a query: its keys, as the world takes them.
} op;

static inline bool op_is_query(op_kind kind) {
    return kind == OP_RAY || kind == OP_SWEEP || kind == OP_OVERLAP || kind == OP_NEAREST;
}

typedef struct {
    op *first;
    size_t count, rows, rows_of_kind[OP_KINDS];
    shape_source *to_build; // Those that need building, through `next`.
    bool writes;
    bool grows; // It adds bodies or shapes.
} op_list;

// Reads the `ops` of a batch's params. Whatever comes of it, call ops_release afterwards.
bool read_ops(const record *params, size_t max_rows, op_list *out);
void ops_release(op_list *ops);
