#include "tree/walk.h"

#include "tree/kernels.h"

void walk_start(walk *w, probe_kind kind, int dim, simd_level simd) {
    const walk_kernels *kernels = &walk_kernels_baseline;
#if defined(__x86_64__)
    if (simd == SIMD_AVX2)
        kernels = &walk_kernels_avx2;
#else
    (void)simd;
#endif
    w->kernel = kernels->of[kind][dim - 2];
    w->steps = w->at_node_count = w->at_item_count = 0;
}

size_t walk_advance(walk *w, walker **items) {
    w->kernel(w);
    size_t count = w->at_item_count;
    memcpy(items, w->at_item, count * sizeof *items);
    w->at_item_count = 0;
    return count;
}
