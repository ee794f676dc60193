// A batch in the making. Each op added is a row; neighbouring rows that differ only in keys which can be columns
// form a group, and a group is one op on the wire.
#pragma once

#include "client.h"
#include "schema.h"

#define BIT(key) (1u << (key))

typedef struct {
    op_kind kind;
    uint32_t needed;   // Keys whose absence means something, so that all rows have them or none.
    uint32_t optional; // Keys that some row sets; the others hold the default.
    uint32_t fields;
    collided_shape_type primitive; // A box, sphere or capsule in the rows; else COLLIDED_NAMED.
    bool alone;
    size_t shared_at, shared_size; // The keys common to all rows, as a packed open_map; for a raw op, all of it.
    size_t first, count;
} group;

struct collided_batch {
    collided_world *world;
    packer rows, groups, shared; // Arrays of row and group, and the groups' common keys.
    bool writes;
    collided_error mistake; // The first that was made in adding, if it has a code.

    collided_request *request;
    size_t sent_count;
    bool decoded;
    packer results, hits, errors; // Arrays of collided_result, collided_hit and collided_error.
};

// The bytes of one value in a column.
static inline size_t form_width(value_form form, int dim) {
    static const size_t widths[] = {
        [FORM_ID] = 8, [FORM_UINT32] = 4, [FORM_UINT16] = 2, [FORM_FLAG] = 1, [FORM_RESPONSE] = 1, [FORM_NUMBER] = 8};
    if (form == FORM_ROTATION)
        return dim == 2 ? 8 : 32;
    return form == FORM_VECTOR ? 8 * (size_t)dim : widths[form];
}

// As memcpy, without a call for the common widths.
static inline void copy_value(void *to, const void *from, size_t width) {
    if (width == 8)
        memcpy(to, from, 8);
    else if (width == 16)
        memcpy(to, from, 16);
    else if (width == 24)
        memcpy(to, from, 24);
    else if (width == 1)
        memcpy(to, from, 1);
    else
        memcpy(to, from, width);
}

static inline size_t batch_op_count(const collided_batch *batch) {
    return batch->rows.size / sizeof(row);
}

static inline size_t batch_group_count(const collided_batch *batch) {
    return batch->groups.size / sizeof(group);
}

static inline group *batch_group(const collided_batch *batch, size_t index) {
    return (group *)batch->groups.data + index;
}

static inline const row *batch_row(const collided_batch *batch, size_t index) {
    return (const row *)batch->rows.data + index;
}

// Gives the numbers that the protocol takes. False if they are the default.
bool collided_rotation_numbers(const collided_rotation *rotation, int dim, double numbers[4]);
// What is wrong if only the other dimension's members are set, else NULL.
const char *collided_rotation_problem(const collided_rotation *rotation, int dim);
void collided_pack_vector(packer *out, collided_vec vector, int dim);
// NULL, or what is wrong with the shape.
const char *collided_pack_shape(packer *out, const collided_shape *shape, int dim);
void collided_pack_ops(packer *out, const collided_batch *batch);
bool collided_decode_results(collided_batch *batch, const msgpack_object *results, collided_error *error);
