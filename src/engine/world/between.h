// A body on its way from one committed state to the next.
#pragma once

#include "engine/world/body.h"

// For a fraction above 0.
const shape *body_blend(const body *before, const body *after, double fraction, int dim, pose *where, shape *storage);

// Its pose and shape at a fraction of the way. At 0 they are `before`'s, bit for bit, and `after` is not read.
static inline const shape *body_between(const body *before, const body *after, double fraction, int dim, pose *where,
                                        shape *storage) {
    *where = body_pose(before);
    return fraction == 0 ? body_shape(before, storage) : body_blend(before, after, fraction, dim, where, storage);
}

// Holds the body all the way, and `after` too.
box32 body_swept_box(const body *before, const body *after, int dim);
