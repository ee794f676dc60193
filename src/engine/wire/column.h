// A key's value for each row of an op: a bin in the message, or one value that holds for all. A plain op is an op of
// one row. Reading a key checks every row, so that fetching rows cannot fail.
#pragma once

#include "engine/wire/record.h"
#include "engine/world/query.h"

typedef struct {
    const char *data; // Not aligned. NULL if the key is absent.
    uint32_t stride;  // Bytes from one row to the next; 0 if one value holds for all.
    uint32_t width;   // Bytes in one number.
} column;

// The column of a number that outlives it.
#define SAME_FOR_ALL(value) ((column){(const char *)&(value), 0, sizeof(value)})

// For `rows`: the op has no `count`, so it may hold no bins.
#define NO_COLUMNS (-1L)

// Whether the key holds a bin.
bool record_has_column(const record *r, wire_key key, long rows);

column read_number_column(const record *r, wire_key key, long rows, number_range range);
column read_vector_column(const record *r, wire_key key, long rows, number_range range);
column read_rotation_column(const record *r, wire_key key, long rows);
// float64 only.
column read_time_column(const record *r, wire_key key, long rows);
// From `least`, which is 0 or 1, to MOST_WHOLE.
column read_id_column(const record *r, wire_key key, long rows, int64_t least);
column read_bits_column(const record *r, wire_key key, long rows);
column read_uint16_column(const record *r, wire_key key, long rows);
column read_flag_column(const record *r, wire_key key, long rows);

// One id or a list of them, as an ascending list without 0 or repeats.
id_list read_id_list(const record *r, wire_key key, int64_t least);

// An id for each row, or else a list for all.
typedef struct {
    column each;
    id_list all;
} ignore_keys;

ignore_keys read_ignored_column(const record *r, wire_key key, long rows);

// A run of rows, and how far apart their values are to be stored, so that they can go straight into structs.
typedef struct {
    size_t first, count, step;
} row_span;

// An absent key gives zeros, or no rotation.
void fetch_numbers(const column *c, row_span span, double *out);
void fetch_vectors(const column *c, row_span span, int dim, vec *out);
void fetch_rotations(const column *c, row_span span, int dim, rotation *out);
void fetch_ids(const column *c, row_span span, uint64_t *out);
void fetch_bits(const column *c, row_span span, uint32_t *out);
void fetch_uint16s(const column *c, row_span span, uint16_t *out);
// 0 or 1, side by side whatever the step.
void fetch_flags(const column *c, row_span span, uint8_t *out);
