// A world as the ops that build it, for export files and recordings:
//
//     define     each shape that several bodies, parts or names share, under a temporary name
//     define     each named shape
//     put        each body, parents first
//     undefine   the temporary names
//
// Keys at their default are left out.
#pragma once

#include "engine/wire/export_plan.h"

size_t export_op_count(const export_plan *plan);
void export_pack_op(const export_plan *plan, size_t index, buffer *out);
