#include "engine/wire/like_ops.h"

#include <assert.h>

// A set of a map's entries has a bit for each. Keys that hold nil can make a map longer than that.
enum { MOST_ENTRIES = 32 };

static bool same_object(const msgpack_object *a, const msgpack_object *b);

// Most are strings, which take no call.
static inline bool same_value(const msgpack_object *a, const msgpack_object *b) {
    if (a->type != MSGPACK_OBJECT_STR || b->type != MSGPACK_OBJECT_STR)
        return same_object(a, b);
    return text_equal((text){a->via.str.ptr, a->via.str.size}, (text){b->via.str.ptr, b->via.str.size});
}

static bool same_values(const msgpack_object *a, const msgpack_object *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!same_value(&a[i], &b[i]))
            return false;
    return true;
}

// Numbers are the same by their bits, so 0 and -0 differ.
static bool same_object(const msgpack_object *a, const msgpack_object *b) {
    text x, y;
    if (a->type != b->type)
        return false;
    switch (a->type) {
    case MSGPACK_OBJECT_ARRAY:
        return a->via.array.size == b->via.array.size &&
               same_values(a->via.array.ptr, b->via.array.ptr, a->via.array.size);
    case MSGPACK_OBJECT_MAP:
        return a->via.map.size == b->via.map.size &&
               same_values((const msgpack_object *)a->via.map.ptr, (const msgpack_object *)b->via.map.ptr,
                           2 * (size_t)a->via.map.size);
    case MSGPACK_OBJECT_STR:
    case MSGPACK_OBJECT_BIN:
        return value_text(a, &x) && value_text(b, &y) && text_equal(x, y);
    case MSGPACK_OBJECT_BOOLEAN:
        return a->via.boolean == b->via.boolean;
    case MSGPACK_OBJECT_NIL:
    case MSGPACK_OBJECT_EXT:
        return value_is_absent(a) && value_is_absent(b);
    default:
        return a->via.u64 == b->via.u64;
    }
}

// The numbers in each row if the key is to become a column, and else 0.
static size_t numbers_per_row(const record *r, wire_key key) {
    const msgpack_object *v = record_value(r, key);
    if (!v || column_kinds[key] == COLUMN_NONE || column_kinds[key] == COLUMN_FLAG)
        return 0;
    if (v->type != MSGPACK_OBJECT_ARRAY)
        return v->type != MSGPACK_OBJECT_MAP;
    return column_kinds[key] == COLUMN_VECTOR || column_kinds[key] == COLUMN_ROTATION ? v->via.array.size : 0;
}

static size_t entry_of(const record *r, wire_key key, const msgpack_object *map) {
    return (size_t)((const char *)r->values[key] - (const char *)map->via.map.ptr) / sizeof(msgpack_object_kv);
}

static inline bool is_like(const msgpack_object *first, const msgpack_object *map, uint32_t varying) {
    if (map->type != MSGPACK_OBJECT_MAP || map->via.map.size != first->via.map.size)
        return false;
    const msgpack_object_kv *a = first->via.map.ptr, *b = map->via.map.ptr, *end = a + first->via.map.size;
    for (; a < end; a++, b++, varying >>= 1)
        if (!same_value(&a->key, &b->key) || (!(varying & 1) && !same_value(&a->val, &b->val)))
            return false;
    return true;
}

size_t like_ops_count(const record *r, const op_form *form, const msgpack_object *maps, size_t most) {
    assert(most > 0 && maps->type == MSGPACK_OBJECT_MAP);
    if (most == 1 || maps->via.map.size > MOST_ENTRIES || !is_like(maps, maps + 1, UINT32_MAX))
        return 1;
    uint32_t varying = 0;
    for (const wire_key *key = form->keys.keys; key < form->keys.keys + form->keys.count; key++)
        if (numbers_per_row(r, *key))
            varying |= 1u << entry_of(r, *key, maps);
    size_t count = 1;
    while (count < most && is_like(maps, maps + count, varying))
        count++;
    return count;
}

// These copy one entry's values. Their ranges are checked when the column is read.

static inline bool copy_lists(const msgpack_object *maps, size_t rows, size_t entry, size_t size, double *to) {
    for (const msgpack_object *map = maps; map < maps + rows; map++) {
        const msgpack_object *v = &map->via.map.ptr[entry].val;
        if (v->type != MSGPACK_OBJECT_ARRAY || v->via.array.size != size)
            return false;
        for (const msgpack_object *number = v->via.array.ptr; number < v->via.array.ptr + size; number++, to++) {
            if (number->type == MSGPACK_OBJECT_FLOAT64)
                *to = number->via.f64;
            else if (!value_number(number, to))
                return false;
        }
    }
    return true;
}

static bool copy_numbers(const msgpack_object *maps, size_t rows, size_t entry, double *to) {
    for (size_t row = 0; row < rows; row++)
        if (!value_number(&maps[row].via.map.ptr[entry].val, &to[row]))
            return false;
    return true;
}

typedef struct {
    size_t width; // 0 for floats.
    int64_t least, most;
} whole_kind;

static const whole_kind whole_kinds[COLUMN_KINDS] = {[COLUMN_ID] = {sizeof(uint64_t), 0, MOST_WHOLE},
                                                     [COLUMN_BITS] = {sizeof(uint32_t), INT32_MIN, UINT32_MAX},
                                                     [COLUMN_UINT16] = {sizeof(uint16_t), 0, UINT16_MAX}};

// Columns are little-endian, so a narrow number is the first bytes of a wide one.
static bool copy_wholes(const msgpack_object *maps, size_t rows, size_t entry, const whole_kind *kind, char *to) {
    for (size_t row = 0; row < rows; row++) {
        int64_t whole;
        if (!value_whole(&maps[row].via.map.ptr[entry].val, kind->least, kind->most, &whole))
            return false;
        memcpy(to + row * kind->width, &whole, kind->width);
    }
    return true;
}

static bool transpose_key(record *r, wire_key key, const msgpack_object *maps, size_t rows) {
    const whole_kind *whole = &whole_kinds[column_kinds[key]];
    size_t entry = entry_of(r, key, maps), numbers = numbers_per_row(r, key);
    size_t size = rows * numbers * (whole->width ? whole->width : sizeof(double));
    bool listed = r->values[key]->type == MSGPACK_OBJECT_ARRAY;
    msgpack_object *bin = decoder_alloc(r->decoder, 1, sizeof *bin);
    void *data = decoder_alloc(r->decoder, 1, size);
    if (!bin || !data)
        return false;
    *bin = (msgpack_object){MSGPACK_OBJECT_BIN, {.bin = {(uint32_t)size, data}}};
    r->values[key] = bin;
    if (whole->width)
        return copy_wholes(maps, rows, entry, whole, data);
    if (!listed)
        return copy_numbers(maps, rows, entry, data);
    return numbers == 3 ? copy_lists(maps, rows, entry, 3, data) : copy_lists(maps, rows, entry, numbers, data);
}

bool like_ops_transpose(record *r, const op_form *form, const msgpack_object *maps, size_t rows) {
    for (const wire_key *key = form->keys.keys; key < form->keys.keys + form->keys.count; key++)
        if (numbers_per_row(r, *key) && !transpose_key(r, *key, maps, rows))
            return false;
    return true;
}
