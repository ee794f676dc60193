// Unpacks MessagePack into msgpack-c's objects, in one pass and one allocation. The framer has checked the bytes and
// counted the values, so this needs no checks of its own, and the engine needs only msgpack-c's headers.
#pragma once

#include <msgpack.h>

#include "engine/base/arena.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

// For a value that frame_scan found whole, with `values` values. The result points into the bytes and the arena.
bool unpack_framed(const char *bytes, size_t values, arena *memory, msgpack_object *out, failure *why);
// Frames and unpacks bytes that hold exactly one value, of any size.
bool unpack_whole(const char *bytes, size_t size, arena *memory, msgpack_object *out, failure *why);
// Takes one value off the front of any bytes. False if it is not all there, or holds other values.
bool unpack_scalar(text *bytes, msgpack_object *out);
