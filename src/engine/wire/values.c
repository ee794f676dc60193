// Reads the values of a record's keys.
#include <inttypes.h>
#include <stdio.h>

#include "engine/wire/record.h"

quoted range_words(const decoder *d, number_range range) {
    quoted out = {"a finite number"};
    double most = d->max_coordinate;
    if (range == RANGE_POSITIVE)
        snprintf(out.string, sizeof out.string, "a number above 0 and at most %g", most);
    else if (range != RANGE_ANY)
        snprintf(out.string, sizeof out.string, "a number from %g to %g", range == RANGE_SIZE ? 0 : -most, most);
    return out;
}

bool read_flag(const record *r, wire_key key, bool fallback) {
    const msgpack_object *v = record_value(r, key);
    if (!v)
        return fallback;
    return v->type == MSGPACK_OBJECT_BOOLEAN ? v->via.boolean : record_expected(r, key, v, "true or false");
}

int64_t read_whole(const record *r, wire_key key, int64_t least, int64_t most, int64_t fallback) {
    const msgpack_object *v = record_value(r, key);
    int64_t whole;
    if (!v)
        return fallback;
    if (value_whole(v, least, most, &whole))
        return whole;
    record_expected(r, key, v, "a whole number from %" PRId64 " to %" PRId64, least, most);
    return fallback;
}

uint32_t read_bits(const record *r, wire_key key, uint32_t fallback) {
    return (uint32_t)read_whole(r, key, INT32_MIN, UINT32_MAX, fallback);
}

static bool take_number(const record *r, wire_key key, const msgpack_object *v, number_range range, double *out) {
    double number;
    if (!value_number(v, &number) || !number_in_range(r->decoder, number, range))
        return record_expected(r, key, v, "%s", range_words(r->decoder, range).string);
    *out = number;
    return true;
}

double read_number(const record *r, wire_key key, number_range range, double fallback) {
    if (r->present[key])
        take_number(r, key, r->values[key], range, &fallback);
    return fallback;
}

bool read_numbers(const record *r, wire_key key, const msgpack_object *v, int count, number_range range, double *out) {
    msgpack_object_array list;
    if (!value_list(v, &list))
        return record_expected(r, key, v, "a list of %d numbers", count);
    if (list.size && list.ptr[0].type == MSGPACK_OBJECT_ARRAY)
        return record_fail(r, key, "expected %d numbers, got a list of lists", count);
    if (list.size != (uint32_t)count)
        return record_fail(r, key, "expected %d numbers, got %" PRIu32, count, list.size);
    for (int i = 0; i < count; i++)
        if (!take_number(r, key, &list.ptr[i], range, &out[i]))
            return false;
    return true;
}

vec read_vector(const record *r, wire_key key, number_range range) {
    vec v = vec_of(0, 0, 0);
    if (r->present[key])
        read_numbers(r, key, r->values[key], r->decoder->dim, range, v.axis);
    return v;
}

vec read_direction(const record *r, wire_key key) {
    vec v = read_vector(r, key, RANGE_COORDINATE);
    if (r->present[key] && vec_dot(v, v) == 0)
        record_fail(r, key, "expected a direction, got a vector of length 0");
    return v;
}

double read_slope(const record *r, wire_key key, double fallback) {
    const double slack = 1e-4; // Lets a right angle that went through float32 pass.
    double radians = read_number(r, key, RANGE_ANY, fallback);
    if (radians < 0 || radians > M_PI / 2 + slack)
        record_expected(r, key, r->values[key], "radians from 0 to pi/2");
    return lesser(radians, M_PI / 2);
}

rotation read_rotation(const record *r, wire_key key) {
    if (!r->present[key])
        return ROTATION_NONE;
    if (r->decoder->dim == 2)
        return rotation_from_angle(read_number(r, key, RANGE_COORDINATE, 0));
    double q[4] = {0};
    rotation turn;
    const msgpack_object *v = r->values[key];
    if (v->type != MSGPACK_OBJECT_ARRAY || v->via.array.size != 4)
        record_expected(r, key, v, "a quaternion [x, y, z, w]");
    else if (read_numbers(r, key, v, 4, RANGE_COORDINATE, q) && rotation_from_quaternion(q[0], q[1], q[2], q[3], &turn))
        return turn;
    record_fail(r, key, "expected a quaternion [x, y, z, w], got one of length 0");
    return ROTATION_NONE;
}

text read_text(const record *r, wire_key key) {
    text value = {0};
    if (r->present[key] && !value_text(r->values[key], &value))
        record_expected(r, key, r->values[key], "a string");
    return value;
}

text read_utf8(const record *r, wire_key key, size_t least, size_t most) {
    text value = read_text(r, key);
    if (r->present[key] && (value.size < least || value.size > most || !text_is_utf8(value)))
        record_fail(r, key, "expected %zu to %zu bytes of UTF-8, got %zu bytes: %s", least, most, value.size,
                    quote(value).string);
    return value;
}

text read_name(const record *r, wire_key key) {
    return read_utf8(r, key, 1, MOST_NAME);
}

msgpack_object_array read_list(const record *r, wire_key key) {
    msgpack_object_array list = {0};
    if (r->present[key] && !value_list(r->values[key], &list))
        record_expected(r, key, r->values[key], "a list");
    return list;
}

int read_choice(const record *r, wire_key key, const msgpack_object *v, const text *names, int count) {
    text name;
    bool is_text = v && value_text(v, &name);
    int chosen = is_text ? find_name(name, names, count, 0) : -1;
    if (chosen < 0)
        record_fail(r, key, "expected one of %s, got %s", join_names(names, count).string,
                    (is_text ? quote(name) : value_describe(v)).string);
    return chosen;
}

int read_choice_key(const record *r, wire_key key, const text *names, int count, int fallback) {
    int chosen = r->present[key] ? read_choice(r, key, r->values[key], names, count) : -1;
    return chosen < 0 ? fallback : chosen;
}
