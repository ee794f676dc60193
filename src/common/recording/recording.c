#include "common/recording/recording.h"

#include <string.h>
#include <zlib.h>

// MessagePack's first bytes.
enum { ARRAY_OF_5 = 0x95, BIN_32 = 0xc6, UINT_32 = 0xce, UINT_64 = 0xcf };
enum { TIME_AT = 2, REQUEST_AT = TIME_AT + 9, WORD_BYTES = 5, OVERHEAD = REQUEST_AT + 3 * WORD_BYTES };

static char *put_number(char *out, int mark, uint64_t value) {
    *out++ = (char)mark;
    for (int shift = mark == UINT_64 ? 56 : 24; shift >= 0; shift -= 8)
        *out++ = (char)(value >> shift);
    return out;
}

static bool get_number(const char *bytes, int mark, uint64_t *value) {
    *value = 0;
    for (int i = 1; i <= (mark == UINT_64 ? 8 : 4); i++)
        *value = *value << 8 | (uint8_t)bytes[i];
    return (uint8_t)bytes[0] == mark;
}

static char *put_bin(char *out, const char *bytes, size_t size) {
    out = put_number(out, BIN_32, size);
    return size ? mempcpy(out, bytes, size) : out;
}

void recording_write_header(char out[RECORDING_HEADER_BYTES]) {
    memcpy(out, RECORDING_SIGNATURE, RECORDING_HEADER_BYTES);
    out[RECORDING_HEADER_BYTES - 1] = RECORDING_VERSION;
}

size_t recording_entry_size(const recording_entry *entry) {
    return OVERHEAD + entry->request_size + entry->reply_size;
}

void recording_write_entry(const recording_entry *entry, char *out) {
    out[0] = (char)ARRAY_OF_5;
    out[1] = (char)entry->kind;
    put_number(out + TIME_AT, UINT_64, (uint64_t)entry->time);
    put_bin(put_bin(out + REQUEST_AT, entry->request, entry->request_size), entry->reply, entry->reply_size);
}

void recording_seal_entry(char *bytes, size_t size) {
    put_number(bytes + size - WORD_BYTES, UINT_32, crc32_z(0, (const Bytef *)bytes, size - WORD_BYTES));
}

unsigned recording_version(const char *bytes, size_t size) {
    if (size < RECORDING_HEADER_BYTES || memcmp(bytes, RECORDING_SIGNATURE, RECORDING_HEADER_BYTES - 1) != 0)
        return 0;
    return (uint8_t)bytes[RECORDING_HEADER_BYTES - 1];
}

entry_state recording_read_entry(const char *bytes, size_t size, recording_entry *out) {
    uint64_t time, request_size, reply_size;
    if (size < OVERHEAD)
        return ENTRY_CUT;
    if ((uint8_t)bytes[0] != ARRAY_OF_5 || (uint8_t)bytes[1] > ENTRY_END ||
        !get_number(bytes + TIME_AT, UINT_64, &time) || time > INT64_MAX ||
        !get_number(bytes + REQUEST_AT, BIN_32, &request_size))
        return ENTRY_DAMAGED;
    if (request_size > size - OVERHEAD)
        return ENTRY_CUT;
    const char *request = bytes + REQUEST_AT + WORD_BYTES;
    if (!get_number(request + request_size, BIN_32, &reply_size))
        return ENTRY_DAMAGED;
    if (reply_size > size - OVERHEAD - request_size)
        return ENTRY_CUT;
    *out = (recording_entry){(entry_kind)bytes[1], (int64_t)time, request, request + request_size + WORD_BYTES,
                             request_size,         reply_size};
    return ENTRY_WHOLE;
}

bool recording_entry_is_sound(const char *bytes, size_t size) {
    uint64_t stored;
    return get_number(bytes + size - WORD_BYTES, UINT_32, &stored) &&
           stored == crc32_z(0, (const Bytef *)bytes, size - WORD_BYTES);
}
