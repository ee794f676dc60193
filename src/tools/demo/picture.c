#include "tools/demo/picture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool variable_is(const char *name, const char *value) {
    const char *actual = getenv(name);
    return actual && strcmp(actual, value) == 0;
}

palette palette_choose(const char *wish) {
    bool declined = getenv("NO_COLOR") && !variable_is("NO_COLOR", "");
    bool possible = isatty(STDOUT_FILENO) && !variable_is("TERM", "dumb") && !declined;
    if (strcmp(wish, "never") == 0 || (strcmp(wish, "auto") == 0 && !possible))
        return PALETTE_NONE;
    return variable_is("COLORTERM", "truecolor") || variable_is("COLORTERM", "24bit") ? PALETTE_TRUE : PALETTE_256;
}

int terminal_width(void) {
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        return 100;
    return window.ws_col < 40 ? 40 : window.ws_col > 120 ? 120 : window.ws_col;
}

static int to_byte(double channel) {
    return (int)lround(fmin(fmax(channel, 0), 1) * 255);
}

// The nearest of xterm's 6x6x6 cube and its 24 greys.
static int nearest_of_256(const int wanted[3]) {
    int cube = 0, cube_error = 0, grey_error = 0;
    int grey = ((wanted[0] + wanted[1] + wanted[2]) / 3 - 3) / 10;
    grey = grey > 23 ? 23 : grey;
    for (int i = 0; i < 3; i++) {
        int step = wanted[i] < 48 ? 0 : wanted[i] < 115 ? 1 : (wanted[i] - 35) / 40;
        cube = cube * 6 + step;
        cube_error += abs(wanted[i] - (step ? 55 + 40 * step : 0));
        grey_error += abs(wanted[i] - (8 + 10 * grey));
    }
    return grey_error < cube_error ? 232 + grey : 16 + cube;
}

static void set_color(int plane, color c, palette colors) {
    int bytes[3] = {to_byte(c.red), to_byte(c.green), to_byte(c.blue)};
    if (colors == PALETTE_TRUE)
        printf("\x1b[%d;2;%d;%d;%dm", plane, bytes[0], bytes[1], bytes[2]);
    else
        printf("\x1b[%d;5;%dm", plane, nearest_of_256(bytes));
}

static char letter_for(pixel upper, pixel lower) {
    static const char ramp[] = ".:-=+*#%";
    if (upper.letter > ' ')
        return upper.letter;
    if (lower.letter > ' ' || (upper.letter && lower.letter))
        return lower.letter;
    color c = upper.letter ? lower.color : upper.color;
    return ramp[to_byte(0.3 * c.red + 0.6 * c.green + 0.1 * c.blue) * (int)(sizeof ramp - 1) / 256];
}

void pictures_print(const picture *pictures, int count, palette colors) {
    enum { FOREGROUND = 38, BACKGROUND = 48 };
    for (int y = 0; y + 1 < pictures->height; y += 2) {
        for (const picture *shown = pictures; shown < pictures + count; shown++) {
            for (int x = 0; x < shown->width; x++) {
                pixel upper = shown->pixels[y * shown->width + x], lower = shown->pixels[(y + 1) * shown->width + x];
                if (colors == PALETTE_NONE) {
                    putchar(letter_for(upper, lower));
                    continue;
                }
                set_color(FOREGROUND, upper.color, colors);
                set_color(BACKGROUND, lower.color, colors);
                fputs("\xe2\x96\x80", stdout); // The upper half block.
            }
            fputs(colors == PALETTE_NONE ? "" : "\x1b[0m", stdout);
            fputs(shown + 1 < pictures + count ? "  " : "\n", stdout);
        }
    }
}
