// The world's seeded trials as a plain program, since Criterion hangs under qemu-user.
#include <stdio.h>

#include "engine/world/trial.h"

int main(void) {
    size_t hits = 0;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        trial_result result = trial_run(seed, 2 + seed / 2 % 2, SIMD_BASELINE, 40);
        if (result.difference) {
            printf("seed %d, round %d: %s\n", (int)seed, result.round, result.difference);
            return 1;
        }
        hits += result.agreed.hits;
        printf("seed %d: digest %016llx\n", (int)seed, (unsigned long long)result.agreed.digest);
    }
    printf("%zu hits agree with brute force\n", hits);
    return !hits;
}
