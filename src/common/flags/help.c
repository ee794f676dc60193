#include "common/flags/help.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 100, HELP_COLUMN = 28, LABEL_MAX = 128, DESCRIPTION_MAX = 1024 };

bool flag_variable(const command_line *command, const flag *option, char name[VARIABLE_NAME_MAX]) {
    if (!option->name || !(option->environment || command->environment))
        return false;
    snprintf(name, VARIABLE_NAME_MAX, "COLLIDED_%s", option->name);
    for (char *c = name; *c; c++)
        *c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
    return true;
}

static void label_of(const flag *option, char label[LABEL_MAX]) {
    if (!option->name)
        snprintf(label, LABEL_MAX, "%s%s", option->value_name, option->list ? "..." : "");
    else if (option->on)
        snprintf(label, LABEL_MAX, "--%s", option->name);
    else
        snprintf(label, LABEL_MAX, "--%s %s", option->name, option->value_name);
}

static void default_of(const flag *option, char text[LABEL_MAX]) {
    text[0] = '\0';
    if (option->text && *option->text) {
        snprintf(text, LABEL_MAX, "%s", *option->text);
    } else if (option->integer && *option->integer > 0) {
        snprintf(text, LABEL_MAX, "%" PRId64, *option->integer);
    } else if (option->number && *option->number > 0) {
        snprintf(text, LABEL_MAX, "%g", *option->number);
    } else if (option->bytes && *option->bytes > 0) {
        static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
        int64_t amount = *option->bytes;
        int unit = 0;
        for (; amount % 1024 == 0 && unit < 4; unit++)
            amount /= 1024;
        snprintf(text, LABEL_MAX, "%" PRId64 "%s", amount, units[unit]);
    }
}

static void description_of(const command_line *command, const flag *option, char text[DESCRIPTION_MAX]) {
    char preset[LABEL_MAX], variable[VARIABLE_NAME_MAX];
    default_of(option, preset);
    FILE *out = fmemopen(text, DESCRIPTION_MAX, "w");
    if (!out) {
        snprintf(text, DESCRIPTION_MAX, "%s", option->help);
        return;
    }
    fputs(option->help, out);
    if (option->choices)
        fprintf(out, " One of %s.", option->choices);
    if (preset[0])
        fprintf(out, " Default: %s.", preset);
    if (!command->environment && flag_variable(command, option, variable))
        fprintf(out, " Environment: %s.", variable);
    fclose(out);
}

static void usage_of(const command_line *command, char text[DESCRIPTION_MAX]) {
    bool has_options = false;
    snprintf(text, DESCRIPTION_MAX, "collided %s", command->name);
    for (const flag *option = command->flags; option->help; option++) {
        if (option->name && !option->required) {
            has_options = true;
            continue;
        }
        char label[LABEL_MAX];
        label_of(option, label);
        size_t used = strlen(text);
        snprintf(text + used, DESCRIPTION_MAX - used, option->required ? " %s" : " [%s]", label);
    }
    size_t used = strlen(text);
    snprintf(text + used, DESCRIPTION_MAX - used, "%s", has_options ? " [OPTIONS]" : "");
}

static const char environment_note[] =
    "Every option can also be set in the environment: --token-file as COLLIDED_TOKEN_FILE, and a switch as 1 or 0. "
    "The command line wins.";

// The cursor is at `indent` already.
static void print_wrapped(const char *text, size_t length, size_t indent) {
    size_t column = indent;
    for (const char *end = text + length; text < end;) {
        size_t word = strcspn(text, " \n");
        if (column > indent && column + 1 + word > WIDTH)
            column = (size_t)printf("\n%*s", (int)indent, "") - 1;
        else if (column > indent)
            column += (size_t)printf(" ");
        column += fwrite(text, 1, word, stdout);
        text += word + 1;
    }
    putchar('\n');
}

static void print_paragraphs(const char *text) {
    putchar('\n');
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (*text == ' ')
            printf("%.*s\n", (int)length, text);
        else
            print_wrapped(text, length, 0);
        text += length + (text[length] != '\0');
    }
}

void help_print(const command_line *command) {
    char text[DESCRIPTION_MAX], label[LABEL_MAX];
    usage_of(command, text);
    printf("Usage: %s\n", text);
    print_paragraphs(command->summary);
    putchar('\n');
    for (const flag *option = command->flags; option->help; option++) {
        label_of(option, label);
        description_of(command, option, text);
        if (strlen(label) + 4 > HELP_COLUMN)
            printf("  %s\n%*s", label, HELP_COLUMN, "");
        else
            printf("  %-*s", HELP_COLUMN - 2, label);
        print_wrapped(text, strlen(text), HELP_COLUMN);
    }
    printf("  %-*sShow this help.\n", HELP_COLUMN - 2, "--help");
    if (command->details)
        print_paragraphs(command->details);
    if (command->environment)
        print_paragraphs(environment_note);
}

static void print_roff(const char *macro, const char *text, size_t length) {
    printf("%s\\&", macro);
    for (size_t i = 0; i < length; i++) {
        const char *escaped = text[i] == '\\'   ? "\\e"
                              : text[i] == '-'  ? "\\-"
                              : text[i] == '\'' ? "\\(aq"
                              : text[i] == '"'  ? "\\(dq"
                                                : NULL;
        if (escaped)
            fputs(escaped, stdout);
        else
            putchar(text[i]);
    }
    putchar('\n');
}

static void print_roff_paragraphs(const char *text) {
    bool was_literal = false;
    while (*text) {
        size_t length = strcspn(text, "\n");
        bool literal = *text == ' ';
        if (literal) {
            print_roff(was_literal ? ".nf\n" : ".PP\n.nf\n", text, length);
            puts(".fi");
        } else if (length) {
            print_roff(".PP\n", text, length);
        }
        was_literal = literal;
        text += length + (text[length] != '\0');
    }
}

void help_print_man(const command_line *command) {
    char text[DESCRIPTION_MAX], label[LABEL_MAX];
    usage_of(command, text);
    print_roff(".SS ", text, strlen(text));
    print_roff("", command->summary, strlen(command->summary));
    for (const flag *option = command->flags; option->help; option++) {
        label_of(option, label);
        description_of(command, option, text);
        print_roff(".TP\n.B ", label, strlen(label));
        print_roff("", text, strlen(text));
    }
    if (command->details)
        print_roff_paragraphs(command->details);
    if (command->environment)
        print_roff_paragraphs(environment_note);
}

static const char *values_of(const flag *option) {
    if (option->on)
        return "none";
    if (option->choices)
        return option->choices;
    if (strcmp(option->value_name, "DIR") == 0)
        return "directory";
    return strcmp(option->value_name, "FILE") == 0 || strcmp(option->value_name, "LEVEL") == 0 ? "file" : "value";
}

void help_print_completion(const command_line *command) {
    for (const flag *option = command->flags; option->help; option++)
        printf("%s%s\t%s\t%s\n", option->name ? "--" : "-", option->name ? option->name : "", values_of(option),
               option->help);
    puts("--help\tnone\tShow help.");
}
