// A client that sends many plain queries makes them in one loop, so they differ only in their numbers. Such a run is
// turned into columns, and its keys are then checked, and its rows fetched, once for all of them.
#pragma once

#include "engine/wire/record.h"

// In all of these, `r` was filled from maps[0], a plain op of this form that has been read without a failure.

// How many of the `most` maps, from the first on, are alike: they have the same keys in the same order, and the same
// values, except for the numbers of keys that may be columns.
size_t like_ops_count(const record *r, const op_form *form, const msgpack_object *maps, size_t most);
// Gives each of those keys a column of its numbers in `rows` like maps. False if a value cannot stand in a column, or
// memory ran out.
bool like_ops_transpose(record *r, const op_form *form, const msgpack_object *maps, size_t rows);
