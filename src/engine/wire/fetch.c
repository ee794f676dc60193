// Copies rows of checked columns into structs.
#include "engine/wire/column.h"
#include "engine/wire/load.h"

static inline void *nth(void *out, size_t row, size_t step) {
    return (char *)out + row * step;
}

void fetch_numbers(const column *c, row_span span, double *out) {
    static const double zero;
    column from = c->data ? *c : SAME_FOR_ALL(zero);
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
    // A plain op's vector is kept whole.
    if (span.count == 1 && c->data && !c->stride) {
        memcpy(out, c->data, sizeof *out);
        return;
    }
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
    column from = c->data ? *c : SAME_FOR_ALL(zero);
    const char *at = from.data + span.first * from.stride;
    for (size_t i = 0; i < span.count; i++, at += from.stride)
        *(uint64_t *)nth(out, i, span.step) = load_whole(at, from.width);
}

static inline void copy_values(const column *c, row_span span, void *out, size_t size) {
    static const uint64_t zero;
    column from = c->data ? *c : SAME_FOR_ALL(zero);
    const char *at = from.data + span.first * from.stride;
    for (size_t i = 0; i < span.count; i++, at += from.stride)
        memcpy(nth(out, i, span.step), at, size);
}

void fetch_bits(const column *c, row_span span, uint32_t *out) {
    copy_values(c, span, out, sizeof *out);
}

void fetch_uint16s(const column *c, row_span span, uint16_t *out) {
    copy_values(c, span, out, sizeof *out);
}

void fetch_flags(const column *c, row_span span, uint8_t *out) {
    for (size_t i = 0; i < span.count; i++)
        out[i] = c->data && c->data[(span.first + i) * c->stride] != 0;
}
