#include "engine/tree/walk.h"

#include "engine/tree/kernels.h"

void walk_start(walk *w, probe_kind kind, int dim, simd_level simd) {
    const walk_kernels *kernels = &walk_kernels_baseline;
#if defined(__x86_64__)
    if (simd == SIMD_AVX2)
        kernels = &walk_kernels_avx2;
#else
    (void)simd;
#endif
    w->kernel = kernels->of[kind][dim - 2];
    w->steps = 0;
    w->ends = WALK_EMPTY_LISTS;
}

size_t walk_advance(walk *w, walker **items) {
    w->kernel(w);
    size_t count = list_length(w->ends, CHILD_ITEM);
    memcpy(items, walk_list(w, CHILD_ITEM), count * sizeof *items);
    w->ends = list_emptied(list_emptied(w->ends, CHILD_ITEM), CHILD_NONE);
    return count;
}
