// Changes a stream of messages value by value. Changing bytes nearly always breaks a message's form, and so seldom
// gets as far as the geometry.
#include <math.h>
#include <msgpack.h>

#include "fuzz/fuzz.h"
#include "support/calls.h"

enum { MOST_MESSAGES = 32, MOST_VALUES = 4096 };

typedef struct {
    msgpack_object *value;
    msgpack_object_str key; // Of the nearest map around it.
} place;

typedef struct {
    uint64_t state;
    msgpack_zone zone;
    place places[MOST_VALUES];
    size_t count;
} mutation;

static size_t below(mutation *m, size_t bound) {
    m->state = m->state * 6364136223846793005u + 1442695040888963407u;
    return (m->state >> 33) % bound;
}

static void collect(mutation *m, msgpack_object *v, msgpack_object_str key) {
    if (m->count < MOST_VALUES)
        m->places[m->count++] = (place){v, key};
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_ARRAY && i < v->via.array.size; i++)
        collect(m, &v->via.array.ptr[i], key);
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_MAP && i < v->via.map.size; i++) {
        msgpack_object_kv *pair = &v->via.map.ptr[i];
        collect(m, &pair->val, pair->key.type == MSGPACK_OBJECT_STR ? pair->key.via.str : key);
    }
}

static double other_number(mutation *m, double x) {
    static const double edges[] = {0,     0.5,   1,      2,      1e-4,   5e-5, 1e-9, 1e-16,      1e-30,
                                   1e-45, 1e-80, 1e-160, 1e-300, 5e-324, 1e4,  1e9,  0x1p53 - 1, 1e300};
    double edge = edges[below(m, sizeof edges / sizeof *edges)] * (below(m, 4) ? 1 : -1);
    const double choices[] = {edge, edge, x * edge, x + edge, round(x), -x, nextafter(x, edge)};
    return choices[below(m, sizeof choices / sizeof *choices)];
}

static bool is_float(const msgpack_object *v) {
    return v->type == MSGPACK_OBJECT_FLOAT32 || v->type == MSGPACK_OBJECT_FLOAT64;
}

// Shrinks, grows or rounds all of a shape or a vector alike, which makes things tiny, huge, flat or flush.
static void rescale(msgpack_object *v, double factor) {
    if (is_float(v))
        v->via.f64 = factor == 1 ? round(v->via.f64) : v->via.f64 * factor;
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_ARRAY && i < v->via.array.size; i++)
        rescale(&v->via.array.ptr[i], factor);
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_MAP && i < v->via.map.size; i++)
        rescale(&v->via.map.ptr[i].val, factor);
}

static void change_column(mutation *m, msgpack_object_bin *bin) {
    char *copy = msgpack_zone_malloc(&m->zone, bin->size);
    memcpy(copy, bin->ptr, bin->size);
    double wide = other_number(m, 1);
    float narrow = (float)wide;
    size_t width = below(m, 2) ? sizeof wide : sizeof narrow;
    memcpy(copy + below(m, bin->size / width) * width, width == sizeof wide ? (void *)&wide : (void *)&narrow, width);
    bin->ptr = copy;
}

// Repeats an element somewhere, or leaves the last one out.
static void change_list(mutation *m, msgpack_object_array *list) {
    msgpack_object *longer = msgpack_zone_malloc(&m->zone, (list->size + 1) * sizeof *longer);
    size_t at = below(m, list->size + 1);
    memcpy(longer, list->ptr, at * sizeof *longer);
    memcpy(longer + at + 1, list->ptr + at, (list->size - at) * sizeof *longer);
    longer[at] = list->ptr[below(m, list->size)];
    *list = (msgpack_object_array){below(m, 2) ? list->size + 1 : list->size - 1, longer};
}

// A value that came later under the same key. An earlier one might contain this one.
static void borrow(mutation *m, size_t index) {
    const place *to = &m->places[index];
    for (int tries = 0; tries < 64; tries++) {
        const place *from = &m->places[index + below(m, m->count - index)];
        if (from->key.size == to->key.size && !memcmp(from->key.ptr, to->key.ptr, to->key.size) &&
            from->value->type == to->value->type) {
            *to->value = *from->value;
            return;
        }
    }
}

static void change(mutation *m) {
    size_t index = below(m, m->count);
    msgpack_object *v = m->places[index].value;
    if (below(m, 5) == 0 || v->type == MSGPACK_OBJECT_STR)
        borrow(m, index);
    else if (is_float(v))
        *v = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = other_number(m, v->via.f64)}};
    else if (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        v->via.u64 = below(m, 4) ? below(m, 32) : ((uint64_t)1 << below(m, 64)) - below(m, 2);
    else if (v->type == MSGPACK_OBJECT_BOOLEAN)
        v->via.boolean = !v->via.boolean;
    else if (v->type == MSGPACK_OBJECT_BIN && v->via.bin.size >= sizeof(double))
        change_column(m, &v->via.bin);
    else if (v->type == MSGPACK_OBJECT_ARRAY && v->via.array.size && below(m, 3) == 0)
        change_list(m, &v->via.array);
    else
        rescale(v, below(m, 3) ? fabs(other_number(m, 1)) : 1);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static mutation m;
    m.state = seed;
    m.count = 0;
    if (below(&m, 4) == 0 || !msgpack_zone_init(&m.zone, 1 << 16))
        return LLVMFuzzerMutate(data, size, room);
    msgpack_object messages[MOST_MESSAGES];
    size_t count = 0;
    text rest = {(const char *)data, size}, message;
    for (; count < MOST_MESSAGES && next_message(&rest, &message); count++) {
        REQUIRE(msgpack_unpack(message.data, message.size, NULL, &m.zone, &messages[count]) == MSGPACK_UNPACK_SUCCESS);
        collect(&m, &messages[count], (msgpack_object_str){0, ""});
    }
    for (size_t changes = m.count ? 1 + below(&m, 4) : 0; changes > 0; changes--)
        change(&m);

    msgpack_sbuffer out = {0};
    msgpack_packer packer = {&out, msgpack_sbuffer_write};
    for (size_t i = 0; i < count; i++)
        msgpack_pack_object(&packer, messages[i]);
    bool fits = out.size > 0 && out.size <= room;
    if (fits)
        memcpy(data, out.data, out.size);
    size_t new_size = fits ? out.size : LLVMFuzzerMutate(data, size, room);
    msgpack_sbuffer_destroy(&out);
    msgpack_zone_destroy(&m.zone);
    return new_size;
}
