// COLLIDED_SEEDS asks for a longer run.
#include <criterion/criterion.h>

#include "engine/world/stage.h"
#include "engine/world/trial.h"

static void run_trials(int dim, simd_level simd) {
    if (!simd_supported(simd))
        cr_skip_test("this processor has no %s", simd_name(simd));
    uint64_t seeds = stage_seeds(12);
    size_t hits = 0, undone = 0, parent_checks[PARENT_CHAIN_TOO_LONG + 1] = {0};
    for (uint64_t seed = 1 + 100000 * simd; seeds--; seed++) {
        trial_result result = trial_run(seed, dim, simd, 80);
        cr_assert_null(result.difference, "seed %llu, round %d: %s", (unsigned long long)seed, result.round,
                       result.difference);
        hits += result.agreed.hits;
        undone += result.undone;
        for (int i = 0; i <= PARENT_CHAIN_TOO_LONG; i++)
            parent_checks[i] += result.parent_checks[i];
    }
    cr_assert_gt(hits, 2000);
    cr_assert_gt(undone, 50);
    for (int i = 0; i <= PARENT_CHAIN_TOO_LONG; i++)
        cr_assert_gt(parent_checks[i], 0, "no parent was checked with outcome %d", i);
}

Test(brute_force, baseline_2d, .timeout = 280) {
    run_trials(2, SIMD_BASELINE);
}

Test(brute_force, baseline_3d, .timeout = 280) {
    run_trials(3, SIMD_BASELINE);
}

Test(brute_force, avx2_2d, .timeout = 280) {
    run_trials(2, SIMD_AVX2);
}

Test(brute_force, avx2_3d, .timeout = 280) {
    run_trials(3, SIMD_AVX2);
}

Test(brute_force, avx512_2d, .timeout = 280) {
    run_trials(2, SIMD_AVX512);
}

Test(brute_force, avx512_3d, .timeout = 280) {
    run_trials(3, SIMD_AVX512);
}
