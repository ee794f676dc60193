// Written by proto/generate from proto/schema.yaml. Do not edit.
#pragma once

#include "collided.h"

typedef enum {
    OP_RAY,
    OP_SWEEP,
    OP_OVERLAP,
    OP_NEAREST,
    OP_DEFINE,
    OP_UNDEFINE,
    OP_PUT,
    OP_SET,
    OP_REMOVE,
    OP_MOVE,
    OP_PUSH,
    OP_COMMIT,
    OP_GET,
    OP_SCAN,
    OP_SHAPES,
    OP_EXPORT,
    OP_RAW
} op_kind;

// The keys that can be columns, as bit numbers. Those from FIRST_SHAPE_KEY on belong to the op's shape.
typedef enum {
    KEY_FROM,
    KEY_TO,
    KEY_MASK,
    KEY_IGNORE,
    KEY_IGNORE_OWNER,
    KEY_AT,
    KEY_FROM_BODY,
    KEY_TO_BODY,
    KEY_ROTATION,
    KEY_UNTIL,
    KEY_POSITION,
    KEY_WITHIN,
    KEY_SIGHT,
    KEY_BODY,
    KEY_SCALE,
    KEY_LAYERS,
    KEY_OWNER,
    KEY_TELEPORT,
    KEY_PARENT,
    KEY_MATERIAL,
    KEY_BY,
    KEY_MOVERS,
    KEY_HALF,
    KEY_RADIUS,
    KEY_A,
    KEY_B,
    KEY_COUNT
} row_key;

enum { FIRST_SHAPE_KEY = 22, HIT_FIELD_COUNT = 19, ROW_FIELD_COUNT = 8, MISSING_KEY_COUNT = 3, RESPONSE_COUNT = 4 };
_Static_assert(KEY_COUNT <= 32 && HIT_FIELD_COUNT < 32, "each has a bit in a uint32_t");

typedef struct {
    uint32_t mask;
    uint32_t sight;
    uint32_t layers;
    uint32_t movers;
    uint8_t teleport;
    uint64_t ignore;
    uint64_t ignore_owner;
    uint64_t from_body;
    uint64_t to_body;
    uint64_t body;
    uint64_t owner;
    uint64_t parent;
    double within;
    double scale;
    double radius;
    double rotation[4];
    double at;
    double until;
    uint16_t material;
    collided_vec from;
    collided_vec to;
    collided_vec position;
    collided_vec by;
    collided_vec half;
    collided_vec a;
    collided_vec b;
} row;

typedef enum {
    FORM_ID,
    FORM_UINT32,
    FORM_UINT16,
    FORM_FLAG,
    FORM_RESPONSE,
    FORM_NUMBER,
    FORM_VECTOR,
    FORM_ROTATION
} value_form;

// A key and where its value lies in a struct.
typedef struct {
    const char *name;
    value_form form;
    size_t offset;
} member;

typedef struct {
    const char *name;
    bool writes;
    bool takes_count;
    uint32_t hit_fields, row_fields; // Those that its result has, as bits.
} op_form;

extern const op_form collided_op_forms[OP_RAW + 1]; // OP_RAW's is all zero.
// Of a row, a collided_hit and a collided_result. The second is in the order of the COLLIDED_FIELD_* bits.
extern const member collided_row_keys[KEY_COUNT], collided_hit_fields[HIT_FIELD_COUNT],
    collided_row_fields[ROW_FIELD_COUNT];
// The keys whose unknown bodies a result lists in `missing`, in the order in which it lists a row's.
extern const row_key collided_missing_keys[MISSING_KEY_COUNT];
extern const char *const collided_response_names[RESPONSE_COUNT];
