// The text is parsed as a stream, since a tree of it would take up to 80 times its size. MessagePack gives a
// container's size before its values, so there are two passes: one counts, and one packs.
#include "common/json/json.h"

#include "common/json/base64.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

// Below what msgpack-c can unpack.
enum { DEPTH_MAX = 30 };
// In place of a map's size: it is {"$bin": ...}.
#define BIN UINT32_MAX

static const char no_memory[] = "out of memory", too_deep[] = "nested too deeply";
static const char not_base64[] = "$bin: expected a base64 string";

typedef struct {
    uint32_t *sizes; // Of each container, in the order in which they open.
    size_t count, capacity;
    const char *problem;

    // While counting: the containers that are open.
    struct {
        size_t index;
        bool has_bin_key;
    } open[DEPTH_MAX];
    size_t depth;

    // While packing.
    msgpack_packer *out;
    bool in_bin;
} reader;

// yajl's callbacks return whether to go on.
static int go_on(reader *r, const char *problem) {
    r->problem = problem;
    return !problem;
}

// Counting

static int count_value(void *context) {
    reader *r = context;
    if (r->depth)
        r->sizes[r->open[r->depth - 1].index]++;
    return true;
}

static int count_flag(void *context, int value) {
    (void)value;
    return count_value(context);
}

static int count_number(void *context, const char *digits, size_t size) {
    (void)digits, (void)size;
    return count_value(context);
}

static int count_string(void *context, const unsigned char *text, size_t size) {
    (void)text, (void)size;
    return count_value(context);
}

static int count_key(void *context, const unsigned char *key, size_t size) {
    reader *r = context;
    r->open[r->depth - 1].has_bin_key = size == 4 && memcmp(key, "$bin", 4) == 0;
    return true;
}

static int count_open(void *context) {
    reader *r = context;
    if (r->depth == DEPTH_MAX)
        return go_on(r, too_deep);
    if (r->count == r->capacity) {
        uint32_t *grown = reallocarray(r->sizes, r->capacity = 2 * r->count + 16, sizeof *grown);
        if (!grown)
            return go_on(r, no_memory);
        r->sizes = grown;
    }
    count_value(r);
    r->open[r->depth].index = r->count;
    r->open[r->depth++].has_bin_key = false;
    r->sizes[r->count++] = 0;
    return true;
}

static int count_close(void *context) {
    reader *r = context;
    uint32_t *size = &r->sizes[r->open[--r->depth].index];
    if (*size == 1 && r->open[r->depth].has_bin_key)
        *size = BIN;
    return true;
}

// Packing

// Returns NULL, or what went wrong.
static const char *pack_base64(const char *text, size_t length, msgpack_packer *out) {
    size_t size;
    char *bytes = base64_decode(text, length, &size);
    if (!bytes)
        return errno == ENOMEM ? no_memory : not_base64;
    int status = msgpack_pack_bin_with_body(out, bytes, size);
    free(bytes);
    return status ? no_memory : NULL;
}

// `status` is msgpack-c's, for a value that is not a string.
static int packed(reader *r, int status) {
    return go_on(r, r->in_bin ? not_base64 : status ? no_memory : NULL);
}

static int pack_null(void *context) {
    reader *r = context;
    return packed(r, msgpack_pack_nil(r->out));
}

static int pack_flag(void *context, int value) {
    reader *r = context;
    return packed(r, value ? msgpack_pack_true(r->out) : msgpack_pack_false(r->out));
}

static int pack_integer(void *context, long long value) {
    reader *r = context;
    return packed(r, msgpack_pack_long_long(r->out, value));
}

static int pack_real(void *context, double value) {
    reader *r = context;
    return packed(r, msgpack_pack_double(r->out, value));
}

static int pack_key(void *context, const unsigned char *text, size_t size) {
    reader *r = context;
    return r->in_bin || packed(r, msgpack_pack_str_with_body(r->out, text, size));
}

static int pack_string(void *context, const unsigned char *text, size_t size) {
    reader *r = context;
    if (!r->in_bin)
        return pack_key(r, text, size);
    r->in_bin = false;
    return go_on(r, pack_base64((const char *)text, size, r->out));
}

static int pack_map(void *context) {
    reader *r = context;
    uint32_t size = r->sizes[r->count++];
    int fine = packed(r, size == BIN ? 0 : msgpack_pack_map(r->out, size));
    r->in_bin = size == BIN;
    return fine;
}

static int pack_array(void *context) {
    reader *r = context;
    return packed(r, msgpack_pack_array(r->out, r->sizes[r->count++]));
}

static void describe_mistake(yajl_handle parser, const char *text, size_t at, char error[JSON_ERROR_MAX]) {
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i + 1 < at; i++) {
        line += text[i] == '\n';
        line_start = text[i] == '\n' ? i + 1 : line_start;
    }
    char *cause = (char *)yajl_get_error(parser, false, NULL, 0);
    snprintf(error, JSON_ERROR_MAX, "line %zu, column %zu: %.*s", line, at - line_start, (int)strcspn(cause, "\n"),
             cause);
    yajl_free_error(parser, (unsigned char *)cause);
}

static bool parse(const char *text, size_t size, const yajl_callbacks *callbacks, reader *r,
                  char error[JSON_ERROR_MAX]) {
    yajl_handle parser = yajl_alloc(callbacks, NULL, r);
    bool fine = yajl_parse(parser, (const unsigned char *)text, size) == yajl_status_ok;
    size_t at = fine ? size : yajl_get_bytes_consumed(parser);
    fine = fine && yajl_complete_parse(parser) == yajl_status_ok;
    if (r->problem)
        snprintf(error, JSON_ERROR_MAX, "%s", r->problem);
    else if (!fine)
        describe_mistake(parser, text, at, error);
    yajl_free(parser);
    return fine;
}

bool json_to_msgpack(const char *text, size_t size, msgpack_packer *out, char error[JSON_ERROR_MAX]) {
    static const yajl_callbacks counting = {count_value,  count_flag,   NULL,       NULL,
                                            count_number, count_string, count_open, count_key,
                                            count_close,  count_open,   count_close};
    static const yajl_callbacks packing = {pack_null, pack_flag, pack_integer, pack_real,  NULL, pack_string,
                                           pack_map,  pack_key,  NULL,         pack_array, NULL};
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        snprintf(error, JSON_ERROR_MAX, "expected UTF-8, got UTF-16");
        return false;
    }
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        size -= 3;
    }
    reader r = {.out = out};
    bool counted = parse(text, size, &counting, &r, error);
    r.count = 0;
    bool done = counted && parse(text, size, &packing, &r, error);
    free(r.sizes);
    return done;
}

bool json_is_too_deep(const char error[JSON_ERROR_MAX]) {
    return strcmp(error, too_deep) == 0;
}
