// A merge sort of pointers. Unlike qsort it never allocates, and its comparison is inlined.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef bool sort_order(const void *a, const void *b, int context);

// `items` has room for twice the count. Returns the half that ends up sorted.
static inline __attribute__((always_inline)) const void **sort_pointers(const void **items, size_t count,
                                                                        sort_order *before, int context) {
    const void **from = items, **to = items + count;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start < count; start += 2 * width) {
            size_t middle = start + width < count ? start + width : count;
            size_t end = middle + width < count ? middle + width : count;
            for (size_t left = start, right = middle, at = start; at < end; at++)
                to[at] = left == middle || (right < end && before(from[right], from[left], context)) ? from[right++]
                                                                                                     : from[left++];
        }
        const void **sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}
