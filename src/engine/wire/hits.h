// Hits to MessagePack, as maps or as columns. A layout says which fields a kind of hit has and where they lie.
#pragma once

#include "engine/move/move.h"
#include "engine/wire/pack.h"
#include "engine/wire/record.h"

typedef enum { FIELD_ID, FIELD_INDEX, FIELD_UINT16, FIELD_FLAG, FIELD_RESPONSE, FIELD_NUMBER, FIELD_VECTOR } field_type;

#define MOST_FIELDS 12

typedef struct {
    int count;
    size_t hit_size;
    text names[MOST_FIELDS];
    struct {
        field_type type;
        size_t offset;
    } fields[MOST_FIELDS];
} hit_layout;

// Bit i stands for a layout's field i.
typedef uint32_t field_set;

// From the schema: of an op's hits, and of what each of its rows has beside them.
extern const hit_layout hit_layouts[OP_KINDS], row_layouts[OP_KINDS];
extern const text response_names[];

static inline field_set all_fields(const hit_layout *layout) {
    return (1u << layout->count) - 1;
}

// The fields that a list names. An absent key gives all.
field_set read_fields(const record *r, wire_key key, const hit_layout *layout);
// Those of the set that lie at this offset in the layout's struct: one, or none.
static inline field_set field_at(const hit_layout *layout, field_set fields, size_t offset) {
    field_set found = 0;
    for (int i = 0; i < layout->count; i++)
        found |= (field_set)(layout->fields[i].offset == offset) << i;
    return found & fields;
}

// The fields that one op asks for.
typedef struct {
    const hit_layout *layout;
    field_set fields;
    int dim;
} hit_format;

static inline size_t hit_field_count(const hit_format *format) {
    return (size_t)__builtin_popcount(format->fields);
}

// The keys and values of one hit, for a map that the caller has started.
void pack_fields(buffer *out, const hit_format *format, const void *one);
// A list of maps. It gives up, and returns false, once the buffer holds more than `most_size`.
bool pack_hits(buffer *out, const hit_format *format, const void *hits, size_t count, size_t most_size);

// Bytes that one hit takes in all its columns together.
size_t hit_row_size(const hit_format *format);

// Where in a buffer each field's column starts.
typedef struct {
    size_t start[MOST_FIELDS];
} hit_columns;

// A key and a blank bin for each field.
void pack_hit_columns(buffer *out, const hit_format *format, size_t rows, hit_columns *columns);
// Stores hits in the rows from `first` on. Threads may fill different rows at once.
void fill_hit_columns(char *base, const hit_format *format, const hit_columns *columns, size_t first,
                      const void *const *hits, size_t count);

// Where the number of hits is not known beforehand, they wait in a spill, in any order, until it is. These come
// `skip` hits after the first hit of query `row`.
void spill_hits(buffer *spill, const hit_format *format, uint32_t row, uint32_t skip, const void *const *hits,
                size_t count);
// `offsets` is where in the buffer the finished offsets column starts.
void unspill_hits(char *base, const hit_format *format, const hit_columns *columns, size_t offsets,
                  const buffer *spill);
