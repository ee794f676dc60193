// A body on its way from one committed state to the next.
#pragma once

#include "world/body.h"

// Its pose and shape at a fraction of the way. At 0 they are `before`'s, bit for bit, and `after` is not read.
const shape *body_between(const body *before, const body *after, double fraction, int dim, pose *where, shape *storage);
// Holds the body all the way, and `after` too.
box32 body_swept_box(const body *before, const body *after, int dim);
