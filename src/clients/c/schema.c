// Written by proto/generate from proto/schema.yaml. Do not edit.
#include "schema.h"

const row_key collided_missing_keys[MISSING_KEY_COUNT] = {KEY_BODY, KEY_FROM_BODY, KEY_TO_BODY};
const char *const collided_response_names[RESPONSE_COUNT] = {"slide", "touch", "cross", "bounce"};

const op_form collided_op_forms[OP_RAW + 1] = {
    [OP_RAY] = {"ray", false, true, 0x43ff, 0x1},
    [OP_SWEEP] = {"sweep", false, true, 0x447f, 0x81},
    [OP_OVERLAP] = {"overlap", false, true, 0x4427, 0x1},
    [OP_NEAREST] = {"nearest", false, true, 0x4817, 0x1},
    [OP_DEFINE] = {"define", true, false, 0x0, 0x0},
    [OP_UNDEFINE] = {"undefine", true, false, 0x0, 0x0},
    [OP_PUT] = {"put", true, true, 0x0, 0x0},
    [OP_SET] = {"set", true, true, 0x0, 0x0},
    [OP_REMOVE] = {"remove", true, true, 0x0, 0x0},
    [OP_MOVE] = {"move", true, true, 0xf477, 0x7e},
    [OP_PUSH] = {"push", true, true, 0x70003, 0x0},
    [OP_COMMIT] = {"commit", true, false, 0x0, 0x0},
    [OP_GET] = {"get", false, false, 0x0, 0x0},
    [OP_SCAN] = {"scan", false, false, 0x0, 0x0},
    [OP_SHAPES] = {"shapes", false, false, 0x0, 0x0},
    [OP_EXPORT] = {"export", false, false, 0x0, 0x0},
};

const member collided_row_keys[KEY_COUNT] = {
    {"from", FORM_VECTOR, offsetof(row, from)},
    {"to", FORM_VECTOR, offsetof(row, to)},
    {"mask", FORM_UINT32, offsetof(row, mask)},
    {"ignore", FORM_ID, offsetof(row, ignore)},
    {"ignore_owner", FORM_ID, offsetof(row, ignore_owner)},
    {"at", FORM_NUMBER, offsetof(row, at)},
    {"from_body", FORM_ID, offsetof(row, from_body)},
    {"to_body", FORM_ID, offsetof(row, to_body)},
    {"rotation", FORM_ROTATION, offsetof(row, rotation)},
    {"until", FORM_NUMBER, offsetof(row, until)},
    {"position", FORM_VECTOR, offsetof(row, position)},
    {"within", FORM_NUMBER, offsetof(row, within)},
    {"sight", FORM_UINT32, offsetof(row, sight)},
    {"body", FORM_ID, offsetof(row, body)},
    {"scale", FORM_NUMBER, offsetof(row, scale)},
    {"layers", FORM_UINT32, offsetof(row, layers)},
    {"owner", FORM_ID, offsetof(row, owner)},
    {"teleport", FORM_FLAG, offsetof(row, teleport)},
    {"parent", FORM_ID, offsetof(row, parent)},
    {"material", FORM_UINT16, offsetof(row, material)},
    {"by", FORM_VECTOR, offsetof(row, by)},
    {"movers", FORM_UINT32, offsetof(row, movers)},
    {"half", FORM_VECTOR, offsetof(row, half)},
    {"radius", FORM_NUMBER, offsetof(row, radius)},
    {"a", FORM_VECTOR, offsetof(row, a)},
    {"b", FORM_VECTOR, offsetof(row, b)},
};

const member collided_hit_fields[HIT_FIELD_COUNT] = {
    {"body", FORM_ID, offsetof(collided_hit, body)},
    {"owner", FORM_ID, offsetof(collided_hit, owner)},
    {"part", FORM_UINT32, offsetof(collided_hit, part)},
    {"t", FORM_NUMBER, offsetof(collided_hit, t)},
    {"point", FORM_VECTOR, offsetof(collided_hit, point)},
    {"normal", FORM_VECTOR, offsetof(collided_hit, normal)},
    {"inside", FORM_FLAG, offsetof(collided_hit, inside)},
    {"back", FORM_FLAG, offsetof(collided_hit, back)},
    {"exit", FORM_NUMBER, offsetof(collided_hit, exit)},
    {"exit_normal", FORM_VECTOR, offsetof(collided_hit, exit_normal)},
    {"depth", FORM_NUMBER, offsetof(collided_hit, depth)},
    {"distance", FORM_NUMBER, offsetof(collided_hit, distance)},
    {"response", FORM_RESPONSE, offsetof(collided_hit, response)},
    {"where", FORM_VECTOR, offsetof(collided_hit, where)},
    {"material", FORM_UINT16, offsetof(collided_hit, material)},
    {"ends_inside", FORM_FLAG, offsetof(collided_hit, ends_inside)},
    {"carried", FORM_FLAG, offsetof(collided_hit, carried)},
    {"position", FORM_VECTOR, offsetof(collided_hit, position)},
    {"stuck", FORM_FLAG, offsetof(collided_hit, stuck)},
};

const member collided_row_fields[ROW_FIELD_COUNT] = {
    {"at", FORM_NUMBER, offsetof(collided_result, at)},
    {"position", FORM_VECTOR, offsetof(collided_result, position)},
    {"grounded", FORM_FLAG, offsetof(collided_result, grounded)},
    {"ground", FORM_ID, offsetof(collided_result, ground)},
    {"ground_normal", FORM_VECTOR, offsetof(collided_result, ground_normal)},
    {"stuck", FORM_FLAG, offsetof(collided_result, stuck)},
    {"resized", FORM_FLAG, offsetof(collided_result, resized)},
    {"until", FORM_NUMBER, offsetof(collided_result, until)},
};
