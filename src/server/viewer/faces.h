// The faces of a hull, for drawing. A hull keeps only its corners and planes.
#pragma once

#include "engine/base/buffer.h"
#include "engine/geom/convex.h"

// Writes a block of corners, and a block with each face's corner count and its corners, counter-clockwise. In 2D
// the hull is one face. A hull with more than a thousand corners is drawn from an even sample of them.
void write_faces(const hull *h, int dim, buffer *out);
