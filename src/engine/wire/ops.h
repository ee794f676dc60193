// A batch's ops, from MessagePack to checked structs. They point into the message and the decoder's arena. What
// depends on the world's contents, such as named shapes and ticks, is left for whoever runs them.
#pragma once

#include "engine/move/move.h"
#include "engine/wire/hits.h"
#include "engine/wire/shapes.h"

typedef enum {
    // In the order of query_kind.
    OP_RAY,
    OP_SWEEP,
    OP_OVERLAP,
    OP_NEAREST,
    OP_SET,
    OP_PUT,
    OP_MOVE,
    OP_COMMIT,
    OP_REMOVE,
    OP_DEFINE,
    OP_UNDEFINE,
    OP_GET,
    OP_SCAN,
    OP_SHAPES,
    OP_KINDS
} op_kind;

extern const text op_names[OP_KINDS];
extern const struct op_traits { bool writes; } op_traits[OP_KINDS];

// Whom a query or move sees, and what it tells of them.
typedef struct {
    column mask, ignore, ignore_owner;
    field_set fields;
} op_filter;

typedef struct {
    op_filter filter;
    query_options options;
    column from, to, rotation, within, at; // `from` also stands for `position`.
} query_op;

// put, set and remove.
typedef struct {
    column body, position, rotation, scale, layers, owner, teleport;
    vec one_way;
    double one_way_margin;
} body_op;

typedef struct {
    op_filter filter;
    column body, goal;
    move_request *request; // What the rows have in common.
    bool dry;
} move_op;

// The other ops.
typedef struct {
    text name;      // define, undefine; `after` in shapes.
    id_list bodies; // get
    uint64_t after; // scan
    size_t limit;   // scan, shapes
    int64_t tick;   // commit
    double at;      // get, if `rewound`
    bool rewound;
} simple_op;

typedef struct op {
    struct op *next;
    op_kind kind;
    bool columns; // It has a `count`.
    uint32_t index, rows;
    shape_source *shape;
    union {
        query_op query;
        body_op body;
        move_op move;
        simple_op simple;
    };
} op;

typedef struct {
    op *first;
    size_t count, rows, rows_of_kind[OP_KINDS];
    shape_source *to_build; // Those that need building, through `next`.
    bool writes;
    bool grows; // It adds bodies or shapes.
} op_list;

static inline bool op_is_query(const op *o) {
    return o->kind <= OP_NEAREST;
}

bool op_writes(const op *o);

// Reads the `ops` of a batch's params. Whatever comes of it, call ops_release afterwards.
bool read_ops(const record *params, size_t max_rows, op_list *out);
void ops_release(op_list *ops);
