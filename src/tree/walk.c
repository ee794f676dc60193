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
    w->steps = 0;
    w->ends = (walk_lists){w->at_node, w->at_packet, w->at_item};
}

size_t walk_advance(walk *w, walker **items) {
    w->kernel(w);
    size_t count = (size_t)(w->ends.at_item - w->at_item);
    memcpy(items, w->at_item, count * sizeof *items);
    w->ends.at_item = w->at_item;
    return count;
}
