// A quick, seeded form of the fuzzer: its harness aborts unless a level is either read soundly or refused with a cause.
#include "engine/base/random.h"
#include "tools/import/file.h"
#include "tools/import/heap.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t append_file(char *input, size_t size, const char *path) {
    level l;
    level_init(&l, path, NULL);
    blob file;
    cr_assert(file_read(&l, path, NULL, &file), "%s", l.error);
    memcpy(input + size, file.data, file.size + 1);
    free(file.data);
    level_free(&l);
    return size + file.size + 1;
}

Test(damage, a_damaged_level_is_read_or_refused, .timeout = 120) {
    static const char *const paths[] = {"samples/cave.tmx",  "samples/cave.tmj",   "samples/tower.ldtk",
                                        "samples/yard.gltf", "samples/packed.glb", "samples/room.obj",
                                        "samples/ramp.ply",  "samples/ramp.stl"};
    static const char likely[] = "0123456789-.,e \"<>/{}[]";
    static char input[8192], damaged[sizeof input];
    rng seed = {6};
    for (size_t p = 0; p < sizeof paths / sizeof *paths; p++) {
        size_t size = (size_t)sprintf(input, "%s\n", strrchr(paths[p], '.') + 1);
        size = append_file(input, size, paths[p]);
        size = strstr(paths[p], "cave") ? append_file(input, size, "samples/cave.tsx") : size - 1;
        for (int trial = 0; trial < 600; trial++) {
            memcpy(damaged, input, size);
            for (int i = 0; i <= trial % 3; i++)
                damaged[rng_below(&seed, size)] = likely[rng_below(&seed, sizeof likely)];
            cr_assert_eq(LLVMFuzzerTestOneInput((const uint8_t *)damaged, size), 0);
        }
    }
}
