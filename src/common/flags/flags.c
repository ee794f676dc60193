#include "common/flags/flags.h"

#include "common/flags/help.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FLAGS_MAX = 128 };

__attribute__((format(printf, 2, 0))) static void report(const char *command, const char *format, va_list arguments) {
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fprintf(stderr, "collided%s%s: ", *command ? " " : "", command);
    for (const unsigned char *c = (const unsigned char *)message; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            fprintf(stderr, "\\x%02x", *c);
        else
            fputc(*c, stderr);
    }
    fputc('\n', stderr);
}

int command_fail(const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(command, format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

void flags_reject(const command_line *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(command->name, format, arguments);
    va_end(arguments);
    fprintf(stderr, "See 'collided %s --help'.\n", command->name);
    exit(EXIT_USAGE);
}

static bool is_one_of(const char *choices, const char *text) {
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(choices, text, length) == 0)
            return true;
    }
    return false;
}

static bool is_choice(const char *choices, const char *text) {
    return is_one_of(choices, text) && strstr(choices, text);
}

static bool parse_integer(const char *text, bool with_unit, int64_t *out) {
    static const char *const units[] = {"b", "k|kb|kib|ki", "m|mb|mib|mi", "g|gb|gib|gi", "t|tb|tib|ti"};
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (end == text || errno)
        return false;
    for (int power = 0; with_unit && power < 5; power++)
        if (is_one_of(units[power], end + (*end == ' ')))
            return !__builtin_mul_overflow(*out, (int64_t)1 << 10 * power, out);
    return *end == '\0';
}

static void store_numeric(const command_line *command, const flag *option, const char *source, const char *text) {
    double value;
    if (option->number) {
        char *end;
        value = *option->number = strtod(text, &end);
        if (end == text || *end || !isfinite(value))
            flags_reject(command, "%s: expected a number, got \"%s\"", source, text);
    } else {
        int64_t *target = option->bytes ? option->bytes : option->integer;
        if (!parse_integer(text, option->bytes, target))
            flags_reject(command, "%s: expected %s, got \"%s\"", source,
                         option->bytes ? "a size such as 4096, 64KiB or 2GiB" : "a whole number", text);
        value = (double)*target;
    }
    if (value < option->min)
        flags_reject(command, "%s: expected at least %.16g, got %s", source, option->min, text);
    if (option->max != 0 && value > option->max)
        flags_reject(command, "%s: expected at most %.16g, got %s", source, option->max, text);
}

// `source` is how the user named the value: a flag, an operand or a variable.
static void store(const command_line *command, const flag *option, const char *source, const char *text) {
    if (option->choices && !is_choice(option->choices, text))
        flags_reject(command, "%s: expected one of %s, got \"%s\"", source, option->choices, text);
    if (option->on) {
        *option->on = is_one_of("1|true|yes|on", text);
        if (!*option->on && !is_one_of("0|false|no|off", text))
            flags_reject(command, "%s: expected 1 or 0, got \"%s\"", source, text);
    } else if (option->text) {
        *option->text = text;
    } else if (option->list) {
        if (option->list->count == FLAG_LIST_MAX)
            flags_reject(command, "%s: given more than %d times", source, FLAG_LIST_MAX);
        option->list->items[option->list->count++] = text;
    } else {
        store_numeric(command, option, source, text);
    }
}

static void answer_help(const command_line *command, int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            help_print(command);
        else if (strcmp(argv[i], "--help=man") == 0)
            help_print_man(command);
        else if (strcmp(argv[i], "--help=completion") == 0)
            help_print_completion(command);
        else if (strcmp(argv[i], "--version") == 0)
            puts("collided " COLLIDED_VERSION);
        else
            continue;
        exit(EXIT_SUCCESS);
    }
}

// Reads --name, --name=value or --name value at argv[*at], and moves *at to the last word used.
static const flag *take_option(const command_line *command, int argc, char **argv, int *at) {
    const char *word = argv[*at];
    size_t length = strcspn(word, "=");
    char source[VARIABLE_NAME_MAX];
    snprintf(source, sizeof source, "%.*s", (int)length, word);

    const flag *option = command->flags;
    while (option->help && !(option->name && source[1] == '-' && strcmp(option->name, source + 2) == 0))
        option++;
    if (!option->help)
        flags_reject(command, "unknown option \"%s\"", source);

    if (word[length] == '=')
        store(command, option, source, word + length + 1);
    else if (option->on)
        *option->on = true;
    else if (*at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0)
        store(command, option, source, argv[++*at]);
    else
        flags_reject(command, "%s: expected %s after it", source, option->value_name);
    return option;
}

static const flag *take_operand(const command_line *command, const bool *given, const char *word) {
    for (const flag *option = command->flags; option->help; option++) {
        if (!option->name && (option->list || !given[option - command->flags])) {
            store(command, option, option->value_name, word);
            return option;
        }
    }
    flags_reject(command, "unexpected argument \"%s\"", word);
}

static void fall_back(const command_line *command, const flag *option) {
    char variable[VARIABLE_NAME_MAX];
    const char *value = flag_variable(command, option, variable) ? getenv(variable) : NULL;
    if (value && *value)
        store(command, option, variable, value);
    else if (option->required && option->name)
        flags_reject(command, "--%s is required", option->name);
    else if (option->required)
        flags_reject(command, "%s is required", option->value_name);
}

void flags_parse(const command_line *command, int argc, char **argv) {
    answer_help(command, argc, argv);
    bool given[FLAGS_MAX] = {0}, operands_only = false;
    for (int i = 1; i < argc; i++) {
        if (!operands_only && strcmp(argv[i], "--") == 0) {
            operands_only = true;
            continue;
        }
        bool is_option = !operands_only && argv[i][0] == '-' && argv[i][1] != '\0';
        const flag *option = is_option ? take_option(command, argc, argv, &i) : take_operand(command, given, argv[i]);
        given[option - command->flags] = true;
    }
    for (const flag *option = command->flags; option->help; option++)
        if (!given[option - command->flags])
            fall_back(command, option);
}
