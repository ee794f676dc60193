#include "engine/wire/hits.h"

field_set read_fields(const record *r, wire_key key, const hit_layout *layout) {
    if (!r->present[key])
        return all_fields(layout);
    field_set fields = 0;
    msgpack_object_array names = read_list(r, key);
    int field = -1;
    for (uint32_t i = 0; i < names.size; i++) {
        text name;
        field = value_text(&names.ptr[i], &name) ? find_name(name, layout->names, layout->count, field + 1) : -1;
        if (field < 0) {
            read_choice(r, key, &names.ptr[i], layout->names, layout->count);
            break;
        }
        fields |= 1u << field;
    }
    return fields;
}

// Takes the lowest field out of a set.
static inline int next_field(field_set *fields) {
    int field = __builtin_ctz(*fields);
    *fields &= *fields - 1;
    return field;
}

static void pack_field(buffer *out, field_type type, const void *value, int dim) {
    switch (type) {
    case FIELD_ID:
        pack_whole(out, *(const uint64_t *)value);
        break;
    case FIELD_INDEX:
        pack_whole(out, *(const uint32_t *)value);
        break;
    case FIELD_UINT16:
        pack_whole(out, *(const uint16_t *)value);
        break;
    case FIELD_FLAG:
        pack_flag(out, *(const bool *)value);
        break;
    case FIELD_RESPONSE:
        pack_text(out, response_names[*(const move_response *)value]);
        break;
    case FIELD_NUMBER:
        pack_number(out, *(const double *)value);
        break;
    case FIELD_VECTOR:
        pack_vector(out, *(const vec *)value, dim);
        break;
    }
}

void pack_fields(buffer *out, const hit_format *format, const void *one) {
    const hit_layout *layout = format->layout;
    for (field_set left = format->fields; left;) {
        int field = next_field(&left);
        pack_text(out, layout->names[field]);
        pack_field(out, layout->fields[field].type, (const char *)one + layout->fields[field].offset, format->dim);
    }
}

bool pack_hits(buffer *out, const hit_format *format, const void *hits, size_t count, size_t most_size) {
    pack_array(out, count);
    for (size_t i = 0; i < count && out->size <= most_size && !out->failed; i++) {
        pack_map(out, hit_field_count(format));
        pack_fields(out, format, (const char *)hits + i * format->layout->hit_size);
    }
    return out->size <= most_size;
}

static size_t field_size(const hit_format *format, int field) {
    static const size_t sizes[] = {[FIELD_ID] = 8,   [FIELD_INDEX] = 4,    [FIELD_UINT16] = 2,
                                   [FIELD_FLAG] = 1, [FIELD_RESPONSE] = 1, [FIELD_NUMBER] = 8};
    field_type type = format->layout->fields[field].type;
    return type == FIELD_VECTOR ? 8 * (size_t)format->dim : sizes[type];
}

size_t hit_row_size(const hit_format *format) {
    size_t size = 0;
    for (field_set left = format->fields; left;)
        size += field_size(format, next_field(&left));
    return size;
}

void pack_hit_columns(buffer *out, const hit_format *format, size_t rows, hit_columns *columns) {
    for (field_set left = format->fields; left;) {
        int field = next_field(&left);
        pack_text(out, format->layout->names[field]);
        columns->start[field] = pack_blank_bin(out, rows * field_size(format, field));
    }
}

static inline void gather(char *to, const void *const *hits, size_t count, size_t offset, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, (const char *)hits[i] + offset, size);
}

// Each size has a loop of its own. A response's value is its first byte.
static void gather_field(char *to, const hit_format *format, int field, const void *const *hits, size_t count) {
    size_t offset = format->layout->fields[field].offset, size = field_size(format, field);
    if (size == 8)
        gather(to, hits, count, offset, 8);
    else if (size == 24)
        gather(to, hits, count, offset, 24);
    else if (size == 16)
        gather(to, hits, count, offset, 16);
    else if (size == 4)
        gather(to, hits, count, offset, 4);
    else if (size == 2)
        gather(to, hits, count, offset, 2);
    else
        gather(to, hits, count, offset, 1);
}

void fill_hit_columns(char *base, const hit_format *format, const hit_columns *columns, size_t first,
                      const void *const *hits, size_t count) {
    for (field_set left = format->fields; left;) {
        int field = next_field(&left);
        gather_field(base + columns->start[field] + first * field_size(format, field), format, field, hits, count);
    }
}

// Followed by a short column for each field.
typedef struct {
    uint32_t row, skip, count;
} spill_block;

void spill_hits(buffer *spill, const hit_format *format, uint32_t row, uint32_t skip, const void *const *hits,
                size_t count) {
    spill_block block = {row, skip, (uint32_t)count};
    char *to = count && format->fields ? buffer_extend(spill, sizeof block + count * hit_row_size(format)) : NULL;
    if (!to)
        return;
    memcpy(to, &block, sizeof block);
    to += sizeof block;
    for (field_set left = format->fields; left;) {
        int field = next_field(&left);
        gather_field(to, format, field, hits, count);
        to += count * field_size(format, field);
    }
}

void unspill_hits(char *base, const hit_format *format, const hit_columns *columns, size_t offsets,
                  const buffer *spill) {
    for (size_t at = 0; at < spill->size;) {
        spill_block block;
        uint32_t first;
        memcpy(&block, spill->data + at, sizeof block);
        memcpy(&first, base + offsets + block.row * sizeof first, sizeof first);
        at += sizeof block;
        for (field_set left = format->fields; left;) {
            int field = next_field(&left);
            size_t size = field_size(format, field);
            memcpy(base + columns->start[field] + (first + block.skip) * size, spill->data + at, block.count * size);
            at += block.count * size;
        }
    }
}
