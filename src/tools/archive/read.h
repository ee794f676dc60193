// Apart from archive.h, whose MessagePack writer has the same names as the server's.
#pragma once

#include <stddef.h>

// The whole file, or standard input for "-", for free(). NULL, with errno set, if it cannot be read.
char *archive_read(const char *path, size_t *size);
