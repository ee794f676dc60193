// Reading a level's file, and the files that it names.
#pragma once

#include "tools/import/level.h"
#include "tools/import/text.h"

// The caller frees `out->data`. `referrer` is the file that names this one, or NULL.
bool file_read(level *l, const char *path, const char *referrer, blob *out);

// Reads a file that `referrer` names and returns its path, which the caller frees too; NULL after a failure. As on
// Windows, backslashes separate folders, and a name that differs in case is found where the exact one is missing.
char *file_read_reference(level *l, const char *referrer, const char *reference, blob *out);

// Normalises a text file in place; see text_normalise.
bool file_as_text(level *l, const char *path, blob *file);
// Every number is read as a real, so that 36.0 is 36 and no integer is too long. May change the text. NULL after a
// failure that gives the line and column.
json_t *file_as_json(level *l, const char *path, blob text);
