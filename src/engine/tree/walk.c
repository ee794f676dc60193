#include "engine/tree/walk.h"

#include "engine/tree/kernels.h"

void walk_start(walk *w, probe_kind kind, int dim, simd_level simd) {
    w->kernel = &walk_kernel_baseline;
#if defined(__x86_64__)
    if (simd != SIMD_BASELINE)
        w->kernel = simd == SIMD_AVX512 ? &walk_kernel_avx512 : &walk_kernel_avx2;
#else
    (void)simd;
#endif
    w->kind = kind;
    w->dim = dim;
    w->steps = w->waiting_count = 0;
    w->lengths = 0;
    w->items = NULL;
}

bool walk_advance(walk *w) {
    w->lengths &= WALK_STEPPING;
    w->kernel->advance(w);
    return w->lengths & WALK_STOPPED;
}
