// Loads one value of a column, which is not aligned.
#pragma once

#include <stdint.h>
#include <string.h>

#include "engine/geom/pose.h"

static inline double load_number(const char *at, uint32_t width) {
    if (width == sizeof(float)) {
        float narrow;
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    double wide;
    memcpy(&wide, at, sizeof wide);
    return wide;
}

static inline uint64_t load_whole(const char *at, uint32_t width) {
    if (width == sizeof(uint32_t)) {
        uint32_t narrow;
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    uint64_t wide;
    memcpy(&wide, at, sizeof wide);
    return wide;
}

static inline bool load_quaternion(const char *at, uint32_t width, rotation *out) {
    return rotation_from_quaternion(load_number(at, width), load_number(at + width, width),
                                    load_number(at + 2 * width, width), load_number(at + 3 * width, width), out);
}
