// Written by proto/generate from proto/schema.yaml. Do not edit.
#pragma once

#include "engine/base/text.h"

// Every key that a request may hold.
typedef enum {
    KEY_OP,
    KEY_COUNT,
    KEY_TYPE,
    KEY_FROM,
    KEY_TO,
    KEY_MODE,
    KEY_INSIDE,
    KEY_GRAZE,
    KEY_MASK,
    KEY_IGNORE,
    KEY_IGNORE_OWNER,
    KEY_AT,
    KEY_LIMIT,
    KEY_FIELDS,
    KEY_FROM_BODY,
    KEY_TO_BODY,
    KEY_SHAPE,
    KEY_ROTATION,
    KEY_UNTIL,
    KEY_POSITION,
    KEY_WITHIN,
    KEY_SIGHT,
    KEY_NAME,
    KEY_BODY,
    KEY_SCALE,
    KEY_LAYERS,
    KEY_OWNER,
    KEY_ONE_WAY,
    KEY_ONE_WAY_MARGIN,
    KEY_TELEPORT,
    KEY_PARENT,
    KEY_MATERIAL,
    KEY_LABEL,
    KEY_BY,
    KEY_TOUCH,
    KEY_CROSS,
    KEY_BOUNCE,
    KEY_UP,
    KEY_MAX_SLOPE,
    KEY_STEP,
    KEY_SNAP,
    KEY_DRY,
    KEY_MOVERS,
    KEY_TICK,
    KEY_AFTER,
    KEY_CURSOR,
    KEY_HALF,
    KEY_RADIUS,
    KEY_A,
    KEY_B,
    KEY_POINTS,
    KEY_VERTICES,
    KEY_INDICES,
    KEY_MATERIALS,
    KEY_ROWS,
    KEY_COLUMNS,
    KEY_HEIGHTS,
    KEY_CELL,
    KEY_HOLES,
    KEY_PARTS,
    KEY_TOKEN,
    KEY_WORLD,
    KEY_DIM,
    KEY_TOLERANCE,
    KEY_HISTORY,
    KEY_DURABLE,
    KEY_TTL,
    KEY_REUSE,
    KEY_REPLACE,
    KEY_OPS,
    KEY_EPOCH,
    KEY_REVISION,
    KEY_NONE
} wire_key;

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
    OP_KINDS
} op_kind;

// METHOD_OTHER is one that is unknown or not readable.
typedef enum {
    METHOD_HELLO,
    METHOD_CREATE,
    METHOD_INFO,
    METHOD_LIST,
    METHOD_DROP,
    METHOD_BATCH,
    METHOD_STATUS,
    METHOD_OTHER,
    METHODS
} method;

// What a column holds. COLUMN_NONE is for a key that no op takes as a column.
typedef enum {
    COLUMN_NONE,
    COLUMN_VECTOR,
    COLUMN_BITS,
    COLUMN_ID,
    COLUMN_TIME,
    COLUMN_ROTATION,
    COLUMN_NUMBER,
    COLUMN_FLAG,
    COLUMN_UINT16,
    COLUMN_KINDS
} column_kind;

// The keys that a map may have. The first `required` of them are required.
typedef struct {
    int count, required;
    const wire_key *keys;
    const text *names;
} key_list;

typedef struct {
    key_list keys;
    bool writes; // It may change the world.
    bool grows;  // It adds bodies or shapes.
} op_form;

// The names of shape types: by shape_type, and then the second names that some have.
enum { SHAPE_NAMES = 8 };

typedef struct {
    int type; // A shape_type.
    key_list keys;
} shape_form;

extern const text key_names[KEY_NONE], op_names[OP_KINDS], method_names[METHODS], shape_names[SHAPE_NAMES];
extern const column_kind column_kinds[KEY_NONE];
extern const op_form op_forms[OP_KINDS];
extern const shape_form shape_forms[SHAPE_NAMES];
extern const key_list method_keys[METHOD_OTHER], part_keys;
