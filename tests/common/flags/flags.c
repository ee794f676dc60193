#include "common/flags/flags.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(flags, .timeout = 60);

static const char *file, *simd = "auto";
static int64_t threads = 4, memory = 64 << 20;
static double seconds;
static bool json;
static flag_list tags;

static const flag table[] = {
    {NULL, "FILE", "A level.", .text = &file, .required = true},
    {"simd", "NAME", "Instructions.", .text = &simd, .choices = "auto|avx2"},
    {"threads", "N", "Loops.", .integer = &threads, .min = 1, .max = 256},
    {"max-memory", "SIZE", "A ceiling.", .bytes = &memory, .environment = true},
    {"seconds", "N", "How long.", .number = &seconds},
    {"json", NULL, "For programs.", .on = &json, .environment = true},
    {"tag", "TEXT", "A label.", .list = &tags},
    {0},
};

static void parse(const char *line) {
    static char words[256];
    char *argv[32] = {"try"};
    int argc = 1;
    snprintf(words, sizeof words, "%s", line);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    flags_parse(&(command_line){.name = "try", .summary = "Try it.", .flags = table}, argc, argv);
}

static void expect_exit(const char *line, int code, const char *text) {
    int output[2], status;
    cr_assert_eq(pipe(output), 0);
    if (fork() == 0) {
        dup2(output[1], code ? STDERR_FILENO : STDOUT_FILENO);
        parse(line);
        _exit(99);
    }
    close(output[1]);
    wait(&status);
    char printed[4096] = {0};
    cr_assert_gt(read(output[0], printed, sizeof printed - 1), 0, "%s", line);
    close(output[0]);
    cr_expect_eq(WEXITSTATUS(status), code, "%s", line);
    cr_expect(strstr(printed, text), "%s printed %s", line, printed);
}

Test(flags, values_come_in_any_order_and_either_spelling) {
    parse("--threads=8 --tag a level.obj --simd avx2 --json --seconds 0.5 --tag=b=c --max-memory 2GiB");
    cr_expect_str_eq(file, "level.obj");
    cr_expect_str_eq(simd, "avx2");
    cr_expect(threads == 8 && json && seconds == 0.5 && memory == (int64_t)2 << 30);
    cr_assert_eq(tags.count, 2);
    cr_expect_str_eq(tags.items[1], "b=c");
}

Test(flags, two_dashes_end_the_options) {
    parse("-- --help");
    cr_expect_str_eq(file, "--help");
    cr_expect_eq(threads, 4);
}

Test(flags, the_environment_fills_in_only_what_asks_for_it_and_was_not_given) {
    setenv("COLLIDED_MAX_MEMORY", "3k", 1);
    setenv("COLLIDED_JSON", "true", 1);
    setenv("COLLIDED_THREADS", "9", 1);
    parse("x");
    cr_expect(memory == 3072 && json && threads == 4);
    parse("x --max-memory 5 --json=0");
    cr_expect(memory == 5 && !json);
    setenv("COLLIDED_JSON", "maybe", 1);
    expect_exit("x", EXIT_USAGE, "COLLIDED_JSON: expected 1 or 0, got \"maybe\"");
}

Test(flags, a_mistake_is_named) {
    static const char *const mistakes[][2] = {
        {"", "FILE is required"},
        {"x y", "unexpected argument \"y\""},
        {"x --thread 2", "unknown option \"--thread\""},
        {"x -t", "unknown option \"-t\""},
        {"x --threads", "--threads: expected N after it"},
        {"x --simd --json", "--simd: expected NAME after it"},
        {"x --threads 2.5", "expected a whole number, got \"2.5\""},
        {"x --threads 0", "expected at least 1"},
        {"x --threads 257", "expected at most 256"},
        {"x --seconds nan", "expected a number"},
        {"x --seconds -1", "expected at least 0"},
        {"x --max-memory 1x", "expected a size"},
        {"x --max-memory 99999999999T", "expected a size"},
        {"x --simd avx", "expected one of auto|avx2"},
        {"x --simd AVX2", "expected one of auto|avx2"},
        {"x \x1b[2J", "\"\\x1b[2J\""},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        expect_exit(mistakes[i][0], EXIT_USAGE, mistakes[i][1]);
}

Test(flags, help_comes_from_the_table) {
    expect_exit("--wrong --help", 0, "Usage: collided try FILE [OPTIONS]");
    expect_exit("-h", 0, "A ceiling. Default: 64MiB. Environment: COLLIDED_MAX_MEMORY.");
    expect_exit("--help=man", 0, ".B \\&\\-\\-max\\-memory SIZE");
    expect_exit("--help=completion", 0, "--simd\tauto|avx2\t");
}
