// Command lines, described by a table. The table also gives --help, the manual page and shell completion.
//
//     const char *listen = "127.0.0.1:7420";
//     int64_t threads = 0;
//     const flag flags[] = {
//         {"listen", "HOST:PORT", "Where to accept connections.", .text = &listen},
//         {"threads", "N", "Event loops; 0 is one per core.", .integer = &threads, .max = 256},
//         {0},
//     };
//     flags_parse(&(command_line){.name = "serve", .summary = "Run the server.", .flags = flags}, argc, argv);
//
// Call flags_parse before doing anything else: the build runs every command with --help=man.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Beside EXIT_SUCCESS, and EXIT_FAILURE for work that was refused or went wrong.
enum { EXIT_USAGE = 2, EXIT_UNREACHABLE = 3 };

enum { FLAG_LIST_MAX = 64 };

typedef struct {
    const char *items[FLAG_LIST_MAX];
    size_t count;
} flag_list;

typedef struct {
    const char *name;       // "token-file" for --token-file. NULL for an operand; these are filled in table order.
    const char *value_name; // As shown in help; NULL for a switch. FILE, DIR and LEVEL complete to paths.
    const char *help;       // Whole sentences. Help adds the choices, and a default that is not zero.

    // Where the value goes: set exactly one. What it holds beforehand is the default.
    bool *on;
    const char **text;
    flag_list *list; // May be repeated. As the last operand, takes all that are left.
    int64_t *integer;
    int64_t *bytes; // Takes a unit: 4096, 64K, 64KiB, 2M, 1G.
    double *number;

    double min, max;     // For the three numeric kinds. min defaults to 0, and a max of 0 means none.
    const char *choices; // For text: "auto|baseline|avx2".
    bool required;
    bool environment; // Falls back on COLLIDED_TOKEN_FILE for --token-file.
} flag;

typedef struct {
    const char *name;    // "serve"
    const char *summary; // One sentence.
    const char *details; // Optional paragraphs, separated by newlines. Lines that begin with a space are kept as is.
    const flag *flags;   // Ends with {0}.
    bool environment;    // Every flag falls back on its COLLIDED_* variable.
} command_line;

// Fills in the table's targets from argv[1] on. Exits after --help or --version, and with EXIT_USAGE after a mistake.
void flags_parse(const command_line *command, int argc, char **argv);

// Reports a mistake that the table cannot express, and exits with EXIT_USAGE.
_Noreturn void flags_reject(const command_line *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Prints "collided COMMAND: message" to standard error, with control characters escaped, and returns EXIT_FAILURE.
int command_fail(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));
