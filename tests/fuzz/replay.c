// replay ROUNDS FILE...: gives a harness each file, and then ROUNDS seeded changes of it. It takes libFuzzer's part in
// an ordinary build, where nothing guides the changes. The input that fails is left in the file `crash`.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "support/calls.h"

enum { ROOM = 1 << 16, CHANGES_IN_A_ROW = 4 };

static uint8_t input[ROOM];
static size_t input_size;
static unsigned seed;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) {
    (void)room;
    if (!size)
        return 0;
    size_t at = (size_t)rand_r(&seed) % size;
    data[at] = (uint8_t)rand_r(&seed);
    return rand_r(&seed) % 8 ? size : at + 1;
}

static void save_input(int signal_number) {
    int file = creat("crash", 0644);
    _exit(write(file, input, input_size) < 0 ? 1 : 128 + signal_number);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    signal(SIGABRT, save_input);
    long rounds = strtol(argv[1], NULL, 10);
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        for (long round = 0; round <= rounds; round++) {
            if (round % CHANGES_IN_A_ROW == 0) {
                REQUIRE(fseek(file, 0, SEEK_SET) == 0);
                input_size = fread(input, 1, ROOM, file);
            }
            if (round > 0)
                input_size = LLVMFuzzerCustomMutator(input, input_size, ROOM, (unsigned)rand_r(&seed));
            LLVMFuzzerTestOneInput(input, input_size);
        }
        fclose(file);
    }
    printf("%ld inputs\n", (argc - 2) * (rounds + 1));
    return 0;
}
