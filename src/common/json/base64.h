// Base64, as JSON and XML documents hold bytes.
#pragma once

#include <stddef.h>

// Takes either alphabet of RFC 4648, with or without padding, and skips white space. Returns bytes that the caller
// frees, or NULL with errno set to EINVAL or ENOMEM.
char *base64_decode(const char *text, size_t length, size_t *size);
