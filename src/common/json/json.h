// JSON to MessagePack and back. JSON has no bytes, so a bin is written {"$bin": "BASE64"}.
#pragma once

#include <msgpack.h>
#include <stdbool.h>

enum { JSON_ERROR_MAX = 256, JSON_ROOM_FACTOR = 3 };

// Packs one JSON value. On failure `error` says what is wrong and where, and part of the value may have been packed.
// Whole numbers stay integers; a repeated key stays too, for the server to refuse. Nesting deeper than 30 is an error.
// Beside what it packs, it takes at most JSON_ROOM_FACTOR times the size of the text.
bool json_to_msgpack(const char *text, size_t size, msgpack_packer *out, char error[JSON_ERROR_MAX]);
bool json_is_too_deep(const char error[JSON_ERROR_MAX]);

// Writes one line of JSON, without its newline, through a msgpack-c write function such as msgpack_sbuffer_write.
// Floats get the fewest digits that read back exactly. NaN, infinity and extension values become null, and bytes in
// a string that are not UTF-8 become U+FFFD. False if a write failed.
bool json_write(const msgpack_object *value, msgpack_packer_write write, void *destination);

// The same as a string for the caller to free(), or NULL without memory.
char *json_from_msgpack(const msgpack_object *value);
