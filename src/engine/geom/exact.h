// Determinants without rounding: a result has the true sign, and the true value to its last few bits.
#pragma once

#include "engine/geom/vec.h"

// A number held as the sum of a double and what rounding took from it.
typedef struct {
    double high, low;
} wide;

wide exact_product(double a, double b);

// Twice the area of the triangle as seen along an axis: above 0 if a, b, c run counter-clockwise.
double exact_area(vec a, vec b, vec c, int axis);
// (b - a) x (c - a).
vec exact_normal(vec a, vec b, vec c);
// exact_normal(a, b, c) . (p - a): above 0 if p is in front of the triangle.
double exact_volume(vec a, vec b, vec c, vec p);

// These two have the true sign alone, and are quick unless the answer is close to 0.
double signed_area(vec a, vec b, vec c, int axis);
double signed_volume(vec a, vec b, vec c, vec p);
