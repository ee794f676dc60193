#include "engine/wire/column.h"

#include <float.h>
#include <stdlib.h>

#include "engine/wire/load.h"

typedef struct {
    uint32_t narrow, wide;
    const char *words;
} column_type;

static const column_type floats = {4, 8, "float32 or float64"}, times = {8, 8, "float64"},
                         wholes = {4, 8, "uint32 or uint64"}, bits = {4, 4, "uint32"}, halves = {2, 2, "uint16"},
                         flags = {1, 1, "uint8"};

bool record_has_column(const record *r, wire_key key, long rows) {
    if (!r->present[key])
        return false;
    msgpack_object_type type = r->values[key]->type;
    return type == MSGPACK_OBJECT_BIN || (type == MSGPACK_OBJECT_STR && rows != NO_COLUMNS);
}

static column take_bin(const record *r, wire_key key, long rows, int components, const column_type *type) {
    text bin = read_text(r, key);
    if (rows == NO_COLUMNS) {
        record_fail(r, key, "a bin is a column, which needs an op with a count");
        return (column){0};
    }
    size_t numbers = (size_t)rows * (size_t)components;
    uint32_t width = bin.size == numbers * type->narrow ? type->narrow : type->wide;
    if (bin.size != numbers * width) {
        record_fail(r, key, "expected a column of %ld x %d %s, got %zu bytes", rows, components, type->words, bin.size);
        return (column){0};
    }
    return (column){bin.data ? bin.data : "", width * (uint32_t)components, width};
}

static column fail_row(const record *r, wire_key key, size_t row, const char *expected, double got) {
    if (decoder_ok(r->decoder)) {
        record_fail(r, key, "expected %s, got %.16g in row %zu", expected, got, row);
        r->decoder->failure->row = (long)row;
    }
    return (column){0};
}

static column constant(const record *r, const void *value, size_t size, uint32_t width) {
    char *kept = decoder_alloc(r->decoder, 1, size);
    if (kept)
        memcpy(kept, value, size);
    return (column){kept, 0, width};
}

// A quick test without branches, which compilers vectorise. It may say no to numbers at the very ends of the range.
// Floats of one sign are ordered as their bits are, and a float64's high half decides all but those ends.
static bool plainly_in_range(const decoder *d, const column *c, size_t count, number_range range) {
    double most = range == RANGE_ANY ? FLT_MAX : lesser(d->max_coordinate, FLT_MAX);
    float narrow_most = (float)most;
    uint32_t keep = range == RANGE_SIZE || range == RANGE_POSITIVE ? UINT32_MAX : INT32_MAX;
    uint32_t least = range == RANGE_POSITIVE, outside = 0;
    if (c->width == sizeof(float)) {
        uint32_t end = (uint32_t)load_whole((const char *)&narrow_most, 4);
        for (size_t i = 0; i < count; i++)
            outside |= ((uint32_t)load_whole(c->data + 4 * i, 4) & keep) - least >= end - least;
    } else {
        uint32_t end = (uint32_t)load_whole((const char *)&most + 4, 4);
        for (size_t i = 0; i < count; i++)
            outside |= ((uint32_t)load_whole(c->data + 8 * i + 4, 4) & keep) - least >= end - least;
    }
    return !outside;
}

static column take_numbers(const record *r, wire_key key, long rows, int components, const column_type *type,
                           number_range range) {
    column c = take_bin(r, key, rows, components, type);
    size_t count = c.data ? (size_t)rows * (size_t)components : 0;
    if (plainly_in_range(r->decoder, &c, count, range))
        return c;
    for (size_t i = 0; i < count; i++) {
        double number = load_number(c.data + i * c.width, c.width);
        if (!number_in_range(r->decoder, number, range))
            return fail_row(r, key, i / (size_t)components, range_words(r->decoder, range).string, number);
    }
    return c;
}

static column read_scalars(const record *r, wire_key key, long rows, const column_type *type, number_range range) {
    if (!r->present[key])
        return (column){0};
    if (record_has_column(r, key, rows))
        return take_numbers(r, key, rows, 1, type, range);
    double number = read_number(r, key, range, 0);
    return constant(r, &number, sizeof number, sizeof number);
}

column read_number_column(const record *r, wire_key key, long rows, number_range range) {
    return read_scalars(r, key, rows, &floats, range);
}

column read_time_column(const record *r, wire_key key, long rows) {
    return read_scalars(r, key, rows, &times, RANGE_ANY);
}

// Vectors are most of a plain op, and nearly all are good. For a bad one, read_vector names the mistake.
static inline bool take_good_vector(const decoder *d, const msgpack_object *list, number_range range, vec *out) {
    if (list->type != MSGPACK_OBJECT_ARRAY || list->via.array.size != (uint32_t)d->dim)
        return false;
    out->z = 0;
    for (int i = 0; i < d->dim; i++)
        if (!value_number(&list->via.array.ptr[i], &out->axis[i]) || !number_in_range(d, out->axis[i], range))
            return false;
    return true;
}

column read_vector_column(const record *r, wire_key key, long rows, number_range range) {
    if (!r->present[key])
        return (column){0};
    if (record_has_column(r, key, rows))
        return take_numbers(r, key, rows, r->decoder->dim, &floats, range);
    vec *v = decoder_alloc(r->decoder, 1, sizeof *v);
    if (v && !take_good_vector(r->decoder, r->values[key], range, v))
        *v = read_vector(r, key, range);
    return (column){(const char *)v, 0, sizeof(double)};
}

// One value for all rows is kept as a finished rotation.
column read_rotation_column(const record *r, wire_key key, long rows) {
    rotation turn;
    if (!r->present[key])
        return (column){0};
    if (!record_has_column(r, key, rows)) {
        turn = read_rotation(r, key);
        return constant(r, &turn, sizeof turn, sizeof(double));
    }
    bool quaternions = r->decoder->dim == 3;
    column c = take_numbers(r, key, rows, quaternions ? 4 : 1, &floats, RANGE_COORDINATE);
    for (long row = 0; quaternions && c.data && row < rows; row++) {
        const char *at = c.data + row * c.stride;
        bool plainly_fine = fabs(load_number(at + 3 * c.width, c.width)) > 1e-9;
        if (!plainly_fine && !load_quaternion(at, c.width, &turn))
            return fail_row(r, key, (size_t)row, "a quaternion with a length above 0", 0);
    }
    return c;
}

static bool ids_in_range(const column *c, size_t count, uint64_t least) {
    uint32_t outside = 0;
    if (c->width == sizeof(uint32_t))
        for (size_t i = 0; i < count; i++)
            outside |= (uint32_t)load_whole(c->data + 4 * i, 4) < (uint32_t)least;
    else
        for (size_t i = 0; i < count; i++)
            outside |= load_whole(c->data + 8 * i, 8) - least > MOST_WHOLE - least;
    return !outside;
}

column read_id_column(const record *r, wire_key key, long rows, int64_t least) {
    if (!r->present[key])
        return (column){0};
    if (!record_has_column(r, key, rows)) {
        int64_t id = read_whole(r, key, least, MOST_WHOLE, 0);
        return constant(r, &id, sizeof id, sizeof id);
    }
    column c = take_bin(r, key, rows, 1, &wholes);
    if (!c.data || ids_in_range(&c, (size_t)rows, (uint64_t)least))
        return c;
    size_t row = 0;
    for (; ids_in_range(&c, 1, (uint64_t)least); row++)
        c.data += c.stride;
    return fail_row(r, key, row, least ? "an id from 1 to 2^53 - 1" : "an id from 0 to 2^53 - 1",
                    (double)load_whole(c.data, c.width));
}

column read_bits_column(const record *r, wire_key key, long rows) {
    if (!r->present[key])
        return (column){0};
    if (record_has_column(r, key, rows))
        return take_bin(r, key, rows, 1, &bits);
    uint32_t value = read_bits(r, key, 0);
    return constant(r, &value, sizeof value, sizeof value);
}

column read_uint16_column(const record *r, wire_key key, long rows) {
    if (!r->present[key])
        return (column){0};
    if (record_has_column(r, key, rows))
        return take_bin(r, key, rows, 1, &halves);
    uint16_t value = (uint16_t)read_whole(r, key, 0, UINT16_MAX, 0);
    return constant(r, &value, sizeof value, sizeof value);
}

column read_flag_column(const record *r, wire_key key, long rows) {
    if (record_has_column(r, key, rows))
        return take_bin(r, key, rows, 1, &flags);
    return read_flag(r, key, false) ? (column){"\1", 0, 1} : (column){0};
}

static int compare_ids(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

id_list read_id_list(const record *r, wire_key key, int64_t least) {
    msgpack_object_array list;
    if (!value_list(r->values[key], &list))
        list = (msgpack_object_array){1, (msgpack_object *)r->values[key]};
    uint64_t *ids = decoder_alloc(r->decoder, list.size, sizeof *ids);
    if (!ids)
        return (id_list){0};
    for (uint32_t i = 0; i < list.size; i++) {
        int64_t id;
        if (!value_whole(&list.ptr[i], least, MOST_WHOLE, &id)) {
            record_expected(r, key, &list.ptr[i], "whole numbers from %d to 2^53 - 1", (int)least);
            return (id_list){0};
        }
        ids[i] = (uint64_t)id;
    }
    qsort(ids, list.size, sizeof *ids, compare_ids);
    size_t count = 0;
    for (uint32_t i = 0; i < list.size; i++)
        if (ids[i] != (count ? ids[count - 1] : 0))
            ids[count++] = ids[i];
    return (id_list){ids, count};
}

ignore_keys read_ignored_column(const record *r, wire_key key, long rows) {
    msgpack_object_array list;
    if (!r->present[key] || !value_list(r->values[key], &list))
        return (ignore_keys){.each = read_id_column(r, key, rows, 0)};
    if (list.size && rows != NO_COLUMNS)
        record_fail(r, key, "with a count, expected one id or a column, got a list");
    return (ignore_keys){.all = read_id_list(r, key, 0)};
}
