// Written by proto/generate from proto/schema.yaml. Do not edit.
//
// The checked keys of each op, with their defaults filled in. A key that the op does not have is zero.
#pragma once

#include "engine/wire/hits.h"
#include "engine/wire/shapes.h"

// ray, sweep, overlap, nearest
typedef struct {
    column from;
    column to;
    query_mode mode;
    column mask;
    ignore_keys ignore;
    ignore_keys ignore_owner;
    column at;
    int64_t limit;
    field_set fields;
    column from_body;
    column to_body;
    column rotation;
    column until;
    column within;
    column sight;
    bool inside;
    bool graze;
} query_keys;

// define
typedef struct {
    text name;
} define_keys;

// undefine
typedef struct {
    text name;
} undefine_keys;

// put, set, remove
typedef struct {
    column body;
    column position;
    column rotation;
    column scale;
    column layers;
    column owner;
    vec one_way;
    double one_way_margin;
    column teleport;
    column parent;
    column material;
    text label;
    bool has_one_way;
    bool has_one_way_margin;
} body_keys;

// move
typedef struct {
    column body;
    column to;
    column by;
    column mask;
    ignore_keys ignore;
    ignore_keys ignore_owner;
    uint32_t touch;
    uint32_t cross;
    uint32_t bounce;
    vec up;
    double max_slope;
    double step;
    double snap;
    field_set fields;
    bool has_up;
    bool dry;
} move_keys;

// push
typedef struct {
    column body;
    column position;
    column rotation;
    column movers;
    vec up;
    double max_slope;
    double step;
    column mask;
    ignore_keys ignore;
    field_set fields;
    bool has_up;
    bool dry;
} push_keys;

// commit
typedef struct {
    int64_t tick;
} commit_keys;

// get
typedef struct {
    id_list body;
    double at;
    bool has_at;
} get_keys;

// scan
typedef struct {
    int64_t after;
    int64_t limit;
} scan_keys;

// shapes
typedef struct {
    text after;
    int64_t limit;
} shapes_keys;

// export
typedef struct {
    text cursor;
} export_keys;

typedef union {
    query_keys query;
    define_keys define;
    undefine_keys undefine;
    body_keys body;
    move_keys move;
    push_keys push;
    commit_keys commit;
    get_keys get;
    scan_keys scan;
    shapes_keys shapes;
    export_keys export;
} op_keys;

// Each reads the keys of one kind of op into zeroed memory, and returns its `shape`, if it has one.
typedef shape_source *op_reader(const record *r, long rows, op_keys *out);
extern op_reader *const op_readers[OP_KINDS];
