#include "engine/wire/column.h"

#include <float.h>

static inline double load_number(const char *at, uint32_t width) {
    if (width == sizeof(float)) {
        float narrow;
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    double wide;
    memcpy(&wide, at, sizeof wide);
    return wide;
}

static inline uint64_t load_whole(const char *at, uint32_t width) {
    if (width == sizeof(uint32_t)) {
        uint32_t narrow;
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    uint64_t wide;
    memcpy(&wide, at, sizeof wide);
    return wide;
}

// Reading

typedef struct {
    uint32_t narrow, wide;
    const char *words;
} column_type;

static const column_type floats = {4, 8, "float32 or float64"}, times = {8, 8, "float64"},
                         ids = {4, 8, "uint32 or uint64"}, bits = {4, 4, "uint32"}, flags = {1, 1, "uint8"};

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

column read_vector_column(const record *r, wire_key key, long rows, number_range range) {
    if (!r->present[key])
        return (column){0};
    if (record_has_column(r, key, rows))
        return take_numbers(r, key, rows, r->decoder->dim, &floats, range);
    vec v = read_vector(r, key, range);
    return constant(r, &v, sizeof v, sizeof(double));
}

static bool load_quaternion(const char *at, uint32_t width, rotation *out) {
    return rotation_from_quaternion(load_number(at, width), load_number(at + width, width),
                                    load_number(at + 2 * width, width), load_number(at + 3 * width, width), out);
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
    column c = take_bin(r, key, rows, 1, &ids);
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

column read_flag_column(const record *r, wire_key key, long rows) {
    if (record_has_column(r, key, rows))
        return take_bin(r, key, rows, 1, &flags);
    return read_flag(r, key, false) ? (column){"\1", 0, 1} : (column){0};
}

// Fetching

static inline void *nth(void *out, size_t row, size_t step) {
    return (char *)out + row * step;
}

void fetch_numbers(const column *c, row_span span, double fallback, double *out) {
    column from = c->data ? *c : (column){(const char *)&fallback, 0, sizeof fallback};
    const char *at = from.data + span.first * from.stride;
    for (size_t i = 0; i < span.count; i++, at += from.stride)
        *(double *)nth(out, i, span.step) = load_number(at, from.width);
}

// Inlined with constants for the last two, so that each form has a loop of its own.
static inline void copy_vectors(const char *at, size_t stride, row_span span, vec *out, uint32_t width, int dim) {
    for (size_t i = 0; i < span.count; i++, at += stride)
        *(vec *)nth(out, i, span.step) = vec_of(load_number(at, width), load_number(at + width, width),
                                                dim == 3 ? load_number(at + 2 * width, width) : 0);
}

void fetch_vectors(const column *c, row_span span, int dim, vec *out) {
    static const vec zero;
    const char *at = c->data ? c->data + span.first * c->stride : (const char *)&zero;
    if (c->width == sizeof(float) && dim == 3)
        copy_vectors(at, c->stride, span, out, sizeof(float), 3);
    else if (c->width == sizeof(float))
        copy_vectors(at, c->stride, span, out, sizeof(float), 2);
    else if (dim == 3)
        copy_vectors(at, c->stride, span, out, sizeof(double), 3);
    else
        copy_vectors(at, c->stride, span, out, sizeof(double), 2);
}

void fetch_rotations(const column *c, row_span span, int dim, rotation *out) {
    rotation same = ROTATION_NONE;
    if (c->data && !c->stride)
        memcpy(&same, c->data, sizeof same);
    for (size_t i = 0; i < span.count; i++) {
        rotation *turn = nth(out, i, span.step);
        if (!c->data || !c->stride)
            *turn = same;
        else if (dim == 2)
            *turn = rotation_from_angle(load_number(c->data + (span.first + i) * c->stride, c->width));
        else
            load_quaternion(c->data + (span.first + i) * c->stride, c->width, turn);
    }
}

void fetch_ids(const column *c, row_span span, uint64_t *out) {
    static const uint64_t zero;
    column from = c->data ? *c : (column){(const char *)&zero, 0, sizeof zero};
    const char *at = from.data + span.first * from.stride;
    for (size_t i = 0; i < span.count; i++, at += from.stride)
        *(uint64_t *)nth(out, i, span.step) = load_whole(at, from.width);
}

void fetch_bits(const column *c, row_span span, uint32_t fallback, uint32_t *out) {
    column from = c->data ? *c : (column){(const char *)&fallback, 0, sizeof fallback};
    const char *at = from.data + span.first * from.stride;
    for (size_t i = 0; i < span.count; i++, at += from.stride)
        memcpy(nth(out, i, span.step), at, sizeof *out);
}

void fetch_flags(const column *c, row_span span, uint8_t *out) {
    for (size_t i = 0; i < span.count; i++)
        out[i] = c->data && c->data[(span.first + i) * c->stride] != 0;
}
