#include "common/flags/flags.h"
#include "tools/cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
#define COMMAND(name, summary) {#name, summary, name##_main},
#include "tools/cli/commands.def"
#undef COMMAND
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_usage(FILE *out) {
    fputs("Usage: collided COMMAND [OPTIONS]\n\nA collision query server for game servers.\n\n", out);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\n  --help      Show this help; after a command, that command's\n"
          "  --version   Show the version\n\n"
          "Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 no server answered.\n",
          out);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "help") == 0 && argc == 3)
        return dispatch(3, (char *[]){argv[0], argv[2], "--help", NULL});
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(word, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_usage(stdout);
    } else if (strcmp(word, "--version") == 0) {
        puts("collided " COLLIDED_VERSION);
    } else if (strcmp(word, "--help=completion") == 0) {
        for (int i = 0; i < COMMAND_COUNT; i++)
            printf("%s\tnone\t%s\n", commands[i].name, commands[i].summary);
    } else {
        command_fail("", "unknown %s \"%s\"", word[0] == '-' ? "option" : "command", word);
        fputs("See 'collided --help'.\n", stderr);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 && status == EXIT_SUCCESS)
        return command_fail("", "cannot write to standard output: %s", strerror(errno));
    return status;
}
