#include "server/storage/decoder.h"

void replay_fail(replay *r, record_status status, const char *problem) {
    if (r->status != RECORD_OK)
        return;
    r->status = status;
    r->problem = problem;
}

bool reader_expect(record_reader *r, bool condition) {
    if (!condition)
        replay_fail(r->replay, RECORD_DAMAGED, "a record is malformed");
    return condition && reader_good(r);
}

bool reader_allocated(record_reader *r, bool condition) {
    if (!condition)
        replay_fail(r->replay, RECORD_NO_MEMORY, "there is not enough memory for it");
    return condition && reader_good(r);
}

bool reader_holds(record_reader *r, size_t count, size_t size) {
    size_t total;
    return reader_expect(r, !__builtin_mul_overflow(count, size, &total) && total <= (size_t)(r->end - r->at));
}

const void *take_array(record_reader *r, size_t count, size_t size) {
    if (!reader_holds(r, count, size))
        return NULL;
    r->at += count * size;
    return r->at - count * size;
}

uint64_t take_integer(record_reader *r, size_t size) {
    uint64_t value = 0;
    const void *bytes = take_array(r, 1, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

double take_number(record_reader *r) {
    uint64_t bits = TAKE(r, uint64_t);
    double value;
    memcpy(&value, &bits, sizeof value);
    return reader_expect(r, isfinite(value)) ? value : 0;
}

vec take_vector(record_reader *r) {
    vec v = {0};
    for (int i = 0; i < r->dim; i++)
        v.axis[i] = take_number(r);
    return v;
}

rotation take_rotation(record_reader *r) {
    rotation q;
    q.x = take_number(r);
    q.y = take_number(r);
    q.z = take_number(r);
    q.w = take_number(r);
    return q;
}

text take_text(record_reader *r) {
    uint32_t size = TAKE(r, uint32_t);
    const char *data = take_array(r, size, 1);
    return (text){data, data ? size : 0};
}
