// Sorts the eight keys of a step, greatest first, with a bitonic network. Part of tree/kernel.h.
//
// A step's keys lie four in each of two registers, so that a stage is one minimum and one maximum, and no shuffle
// crosses a group of four lanes. A register of any width then sorts one step in each such group.
#pragma once

#include "engine/tree/kernels.h"

typedef struct {
    wide greater, lesser;
} key_pairs;

KERNEL_INLINE key_pairs compare_keys(wide a, wide b) {
    return (key_pairs){wide_max(a, b), wide_min(a, b)};
}

KERNEL_INLINE key_pairs compare_interleaved(key_pairs k) {
    return compare_keys(wide_interleave_low(k.greater, k.lesser), wide_interleave_high(k.greater, k.lesser));
}

// The comments give the places, in the network, of the keys in `greater` and in `lesser`.
KERNEL_INLINE void sort_keys(wide *first, wide *second) {
    key_pairs k = compare_keys(*first, *second);                               // 0 2 4 6, 1 3 5 7
    k = compare_keys(k.greater, wide_shuffle(k.lesser, k.lesser, 1, 0, 3, 2)); // 0 1 4 5, 3 2 7 6
    k = compare_keys(wide_shuffle(k.greater, k.lesser, 0, 2, 1, 3),
                     wide_shuffle(k.greater, k.lesser, 1, 3, 0, 2));           // 0 4 2 6, 1 5 3 7
    k = compare_keys(k.greater, wide_shuffle(k.lesser, k.lesser, 3, 2, 1, 0)); // 0 3 2 1, 7 4 5 6
    k = compare_interleaved(k);                                                // 0 5 1 4, 2 7 3 6
    k = compare_interleaved(k);                                                // 0 2 4 6, 1 3 5 7
    *first = wide_interleave_low(k.greater, k.lesser);
    *second = wide_interleave_high(k.greater, k.lesser);
}
