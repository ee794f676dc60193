// The viewer's own ray or sweep. It reads the world outside any batch, so it is neither counted nor sampled.
#pragma once

#include "server/viewer/watch.h"

typedef enum { PROBE_RAY, PROBE_SPHERE, PROBE_BOX, PROBE_CAPSULE } probe_shape;

typedef struct {
    segment path;
    probe_shape shape;
    double size; // A radius, or half a box's side.
    vec axis;    // From a capsule's middle to one end.
    uint32_t mask;
    double at; // NaN for the present.
} probe_request;

// Writes it with its findings, as a sample is written. False if it ran out of memory, or took over `seconds`.
bool probe_write(watch *w, const probe_request *request, double seconds, buffer *out);
