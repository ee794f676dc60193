// The viewer's files, which the build puts into the program.
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} viewer_file;

// Ends with one that has no name.
extern const viewer_file viewer_files[];
