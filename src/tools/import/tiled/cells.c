#include "tools/import/tiled/cells.h"

#include "tools/import/bytes.h"
#include "tools/import/heap.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static bool wrong_count(element chunk, size_t found, size_t count) {
    if (found > count)
        return element_fail(chunk, "its data holds more than its %zu cells", count);
    return element_fail(chunk, "its data holds %zu of its %zu cells", found, count);
}

static bool from_list(element chunk, const json_t *list, uint32_t *gids, size_t count) {
    if (json_array_size(list) != count)
        return wrong_count(chunk, json_array_size(list), count);
    for (size_t i = 0; i < count; i++) {
        const json_t *cell = json_array_get(list, i);
        double gid = json_number_value(cell);
        bool number = json_is_number(cell) || (json_is_string(cell) && text_number(json_string_value(cell), &gid));
        if (!number || gid < 0 || gid > UINT32_MAX || gid != floor(gid))
            return element_fail(chunk, "cell %zu is not a tile's number", i);
        gids[i] = (uint32_t)gid;
    }
    return true;
}

static bool from_csv(element chunk, const char *text, uint32_t *gids, size_t count) {
    size_t found = 0;
    for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t\n")) {
        char *end;
        unsigned long long gid = strtoull(text, &end, 10);
        if (*text < '0' || *text > '9' || gid > UINT32_MAX || !strchr(", \t\n", *end))
            return element_fail(chunk, "cell %zu is not a tile's number: \"%.12s\"", found, text);
        if (found == count)
            return wrong_count(chunk, count + 1, count);
        gids[found++] = (uint32_t)gid;
        text = end + strspn(end, " \t\n");
        text += *text == ',';
    }
    return found == count || wrong_count(chunk, found, count);
}

// These two return the size unpacked, which is above `room` if it does not fit, or SIZE_MAX for damaged data.
static size_t unpack_zlib(blob packed, void *out, size_t room) {
    z_stream stream = {
        .next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size, .next_out = out, .avail_out = (uInt)room};
    if (inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) // With either a zlib or a gzip header.
        heap_exhausted();
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (status == Z_STREAM_END)
        return stream.total_out;
    return status == Z_BUF_ERROR && stream.avail_in > 0 ? room + 4 : SIZE_MAX;
}

static size_t unpack_zstd(blob packed, void *out, size_t room) {
    size_t size = ZSTD_decompress(out, room, packed.data, packed.size);
    if (!ZSTD_isError(size))
        return size;
    return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? room + 4 : SIZE_MAX;
}

static bool from_base64(element chunk, const char *text, const char *compression, uint32_t *gids, size_t count) {
    blob packed;
    size_t room = 4 * count, size = SIZE_MAX;
    if (!text_base64(text, &packed)) {
        element_fail(chunk, "its data is not valid base64");
    } else if (strcmp(compression, "zlib") == 0 || strcmp(compression, "gzip") == 0) {
        size = unpack_zlib(packed, gids, room);
    } else if (strcmp(compression, "zstd") == 0) {
        size = unpack_zstd(packed, gids, room);
    } else if (*compression) {
        element_fail(chunk, "unknown compression \"%.40s\"", compression);
    } else {
        size = packed.size;
        memcpy(gids, packed.data, size < room ? size : room);
    }
    free(packed.data);
    if (size == SIZE_MAX)
        return element_fail(chunk, "its %s data is damaged", compression);
    if (size != room)
        return wrong_count(chunk, size < room ? size / 4 : count + 1, count);
    for (size_t i = 0; i < count; i++)
        gids[i] = (uint32_t)bytes_integer(&gids[i], 4, false);
    return true;
}

uint32_t *cells_decode(element layer, element chunk, size_t count) {
    const json_t *data = json_object_get(chunk.json, "data");
    const char *encoding = element_text(layer, "encoding"), *text = json_string_value(data);
    uint32_t *gids = heap_zeroed(count, sizeof *gids);
    bool read;
    if (!text)
        read = from_list(chunk, data, gids, count);
    else if (strcmp(encoding, "csv") == 0)
        read = from_csv(chunk, text, gids, count);
    else if (strcmp(encoding, "base64") == 0)
        read = from_base64(chunk, text, element_text(layer, "compression"), gids, count);
    else
        read = element_fail(layer, "unknown encoding \"%.40s\"", encoding);
    if (read)
        return gids;
    free(gids);
    return NULL;
}
