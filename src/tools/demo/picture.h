// Pictures for a terminal. A character is two square pixels, one above the other.
#pragma once

#include <stdbool.h>

typedef struct {
    double red, green, blue; // 0 to 1.
} color;

typedef struct {
    color color;
    char letter; // Stands for the pixel where there is no colour. If 0, its brightness picks one.
} pixel;

typedef struct {
    int width, height;
    pixel *pixels;
} picture;

typedef enum { PALETTE_NONE, PALETTE_256, PALETTE_TRUE } palette;

static inline color color_mix(color a, color b, double share) {
    return (color){a.red + (b.red - a.red) * share, a.green + (b.green - a.green) * share,
                   a.blue + (b.blue - a.blue) * share};
}

static inline color color_scale(color c, double factor) {
    return color_mix((color){0}, c, factor);
}

// What standard output can show, given --color.
palette palette_choose(const char *wish);
// In characters, within what pictures look good at.
int terminal_width(void);

// Prints pictures of one height side by side.
void pictures_print(const picture *pictures, int count, palette colors);
