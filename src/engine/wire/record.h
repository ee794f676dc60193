// Reads the keys of one MessagePack map as checked values, allowing for the ways in which encoders differ.
//
// Failure is sticky: the first one stays in the decoder, with the path of its field, and a read that fails returns
// something harmless. So read a whole record, then ask decoder_ok.
#pragma once

#include <float.h>
#include <msgpack.h>

#include "engine/base/arena.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/geom/pose.h"
#include "engine/wire/schema.h"

// The largest id, tick or revision: what a float64 holds exactly.
#define MOST_WHOLE (((int64_t)1 << 53) - 1)
#define MOST_NAME 128

typedef struct {
    arena *memory;
    failure *failure; // Its code starts as ERROR_NONE.
    int dim;
    double max_coordinate;
    double tolerance; // The world's, as `dim` is.
} decoder;

typedef struct record {
    decoder *decoder;
    // Where it stands: under `key` in the parent, at `index` of that list unless it is -1. The top has no key.
    const struct record *parent;
    wire_key key;
    long index;
    bool present[KEY_NONE];
    const msgpack_object *values[KEY_NONE];
} record;

static inline bool decoder_ok(const decoder *d) {
    return d->failure->code == ERROR_NONE;
}

// NULL, and a failure, if memory ran out.
static inline void *decoder_alloc(decoder *d, size_t count, size_t size) {
    void *block = arena_alloc(d->memory, count * size);
    if (!block && decoder_ok(d))
        fail_no_memory(d->failure);
    return block;
}

// Single values. Each returns false for a value of another kind, and fails nothing.

// Nil, or the ext 0 that msgpackr sends for undefined.
static inline bool value_is_absent(const msgpack_object *v) {
    return v->type == MSGPACK_OBJECT_NIL || (v->type == MSGPACK_OBJECT_EXT && v->via.ext.type == 0);
}

static inline bool value_text(const msgpack_object *v, text *out) {
    if (v->type == MSGPACK_OBJECT_STR)
        *out = (text){v->via.str.ptr, v->via.str.size};
    else if (v->type == MSGPACK_OBJECT_BIN)
        *out = (text){v->via.bin.ptr, v->via.bin.size};
    else
        return false;
    return true;
}

// Finite.
static inline bool value_number(const msgpack_object *v, double *out) {
    if (v->type == MSGPACK_OBJECT_FLOAT64 || v->type == MSGPACK_OBJECT_FLOAT32)
        *out = v->via.f64;
    else if (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *out = (double)v->via.u64;
    else if (v->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *out = (double)v->via.i64;
    else
        return false;
    return isfinite(*out);
}

bool value_whole(const msgpack_object *v, int64_t least, int64_t most, int64_t *out);

// An empty map is an empty list too.
static inline bool value_list(const msgpack_object *v, msgpack_object_array *out) {
    *out = v->type == MSGPACK_OBJECT_ARRAY ? v->via.array : (msgpack_object_array){0};
    return v->type == MSGPACK_OBJECT_ARRAY || (v->type == MSGPACK_OBJECT_MAP && v->via.map.size == 0);
}

// Words for a message, such as "a list of 3". `v` may be NULL.
quoted value_describe(const msgpack_object *v);

// Names for a message, such as "closest, any, all".
typedef struct {
    char string[256];
} name_list;

name_list join_names(const text *names, int count);

// The index of a name among `names`, or -1. The search starts at `from`, and goes round: clients tend to send names in
// the order of the reference, so it is quickest to go on from the last one found.
static inline int find_name(text name, const text *names, int count, int from) {
    for (int i = from; i < count; i++)
        if (text_equal(name, names[i]))
            return i;
    for (int i = 0; i < from; i++)
        if (text_equal(name, names[i]))
            return i;
    return -1;
}

// Records

// Starts a record with no keys, so that failures can name its place.
void record_begin(record *r, decoder *d, const record *parent, wire_key key, long index);
// Looks at the one key that decides which others a map may have. Returns the index of its value among `names`,
// or -1 after a failure.
int record_variant(record *r, const msgpack_object *map, wire_key key, const text *names, int count);
// Takes in a map whose keys are among `allowed`, each at most once, with all that are required. NULL is an empty map.
bool record_fill(record *r, const msgpack_object *map, const key_list *allowed);

static inline const msgpack_object *record_value(const record *r, wire_key key) {
    return r->present[key] ? r->values[key] : NULL;
}

// Each fails with bad_request, after the path of the key (or of the record, for KEY_NONE), and returns false.
__attribute__((format(printf, 3, 4))) bool record_fail(const record *r, wire_key key, const char *format, ...);
// "expected ..., got ..."
__attribute__((format(printf, 4, 5))) bool record_expected(const record *r, wire_key key, const msgpack_object *got,
                                                           const char *format, ...);
bool record_require(const record *r, wire_key key);

typedef enum {
    RANGE_ANY,
    RANGE_COORDINATE, // Within the coordinate limit, of either sign.
    RANGE_SIZE,       // From 0 to that limit.
    RANGE_POSITIVE    // Above 0, up to that limit.
} number_range;

static inline bool number_in_range(const decoder *d, double number, number_range range) {
    return fabs(number) <= (range == RANGE_ANY ? DBL_MAX : d->max_coordinate) && (range != RANGE_SIZE || number >= 0) &&
           (range != RANGE_POSITIVE || number > 0);
}

// Such as "a number from 0 to 1e+09".
quoted range_words(const decoder *d, number_range range);

// An absent key gives the fallback, or else zeros.
bool read_flag(const record *r, wire_key key, bool fallback);
int64_t read_whole(const record *r, wire_key key, int64_t least, int64_t most, int64_t fallback);
uint32_t read_bits(const record *r, wire_key key, uint32_t fallback);
double read_number(const record *r, wire_key key, number_range range, double fallback);
vec read_vector(const record *r, wire_key key, number_range range);
// A vector that is not zero.
vec read_direction(const record *r, wire_key key);
// Radians from 0 to a right angle.
double read_slope(const record *r, wire_key key, double fallback);
rotation read_rotation(const record *r, wire_key key);
text read_text(const record *r, wire_key key);
// From `least` to `most` bytes of UTF-8.
text read_utf8(const record *r, wire_key key, size_t least, size_t most);
// 1 to MOST_NAME bytes of UTF-8.
text read_name(const record *r, wire_key key);
msgpack_object_array read_list(const record *r, wire_key key);
// The index of a value among `names`, or -1 after a failure.
int read_choice(const record *r, wire_key key, const msgpack_object *v, const text *names, int count);
// The same for the key's own value. After a failure it gives the fallback too.
int read_choice_key(const record *r, wire_key key, const text *names, int count, int fallback);
// A list of exactly `count` numbers: the key's value, or an element of it.
bool read_numbers(const record *r, wire_key key, const msgpack_object *v, int count, number_range range, double *out);
