// Heightmaps, in PNG and RAW. The first row of the file lies at z = 0.
#include "tools/import/bytes.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/progress.h"

#include <png.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t width;
    bool big_endian;
    double white; // The sample that --height scales to.
} sample_type;

static const sample_type u8 = {"u8", 1, false, 255}, u16 = {"u16", 2, false, 65535}, u16be = {"u16be", 2, true, 65535},
                         f32 = {"f32", 4, false, 1};

static double sample_at(const sample_type *type, const char *bytes) {
    return bytes_number(bytes, type->width, type == &f32 ? 'f' : 'u', type->big_endian);
}

static bool check_size(level *l, size_t columns, size_t rows) {
    if (columns < 2 || rows < 2)
        return level_fail(l, "%s: a heightmap needs 2 x 2 samples, and this has %zu x %zu", l->path, columns, rows);
    if (columns * rows > LEVEL_MAX_CELLS)
        return level_fail(l, "%s: %zu x %zu samples are more than the limit of 8193 x 8193", l->path, columns, rows);
    return true;
}

static bool add_terrain(level *l, const char *samples, const sample_type *type, size_t columns, size_t rows) {
    const level_rules *rules = l->rules;
    level_shape shape = {.form = FORM_HEIGHTFIELD, .rows = rows, .columns = columns};
    for (int i = 0; i < 2; i++)
        shape.cell[i] = rules->scale * (rules->cell[i] > 0 ? rules->cell[i] : 1);
    double white = rules->scale * (rules->height > 0 ? rules->height : type->white);
    shape.heights = heap_zeroed(rows * columns, sizeof *shape.heights);
    for (size_t i = 0; i < rows * columns; i++) {
        double height = sample_at(type, samples + i * type->width) * white / type->white;
        if (!(fabs(height) <= LEVEL_MAX_COORDINATE)) {
            free(shape.heights);
            return level_fail(l, "%s: row %zu, column %zu: %g is not a usable height", l->path, i / columns,
                              i % columns, height);
        }
        shape.heights[i] = (float)height;
    }
    if (rules->height == 0 && type != &f32)
        level_warn(l, "white stands for a height of %g; --height sets another", white);
    const char *slash = strrchr(l->path, '/'), *name = level_keep(l, slash ? slash + 1 : l->path);
    level_body body = {.shape = level_add_shape(l, shape), .source.name = name};
    body.layers = level_choose(l, rules_start(l->rules), name, NULL).layers;
    l->triangles = 2 * (rows - 1) * (columns - 1);
    return level_add_body(l, body) && level_check_solid(l, "name");
}

typedef struct {
    level *level;
    blob rest;
    char *pixels;
    size_t columns, rows, channels, sample_bytes;
} picture;

static void on_png_error(png_structp png, png_const_charp message) {
    level *l = ((picture *)png_get_error_ptr(png))->level;
    level_fail(l, "%s: not a valid PNG: %s", l->path, message);
    png_longjmp(png, 1);
}

// libpng warns of colour profiles and the like, which do not touch the samples.
static void on_png_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void on_png_read(png_structp png, png_bytep out, size_t size) {
    blob *rest = &((picture *)png_get_io_ptr(png))->rest;
    if (size > rest->size)
        png_error(png, "the file is cut short");
    memcpy(out, rest->data, size);
    *rest = (blob){rest->data + size, rest->size - size};
}

// No gamma is applied: the samples are heights, not light.
static bool decode_png(png_structp png, png_infop info, picture *p) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, p, on_png_read);
    png_read_info(png, info);
    p->columns = png_get_image_width(png, info);
    p->rows = png_get_image_height(png, info);
    if (!check_size(p->level, p->columns, p->rows))
        return false;
    if (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS))
        level_warn(p->level, "the picture's transparency is ignored");
    png_set_expand(png);
    png_set_strip_alpha(png);
    size_t passes = (size_t)png_set_interlace_handling(png);
    png_read_update_info(png, info);
    p->channels = png_get_channels(png, info);
    p->sample_bytes = png_get_bit_depth(png, info) / 8;
    size_t stride = png_get_rowbytes(png, info);
    p->pixels = heap_zeroed(p->rows, stride);
    for (size_t i = 0; i < passes * p->rows; i++) {
        png_read_row(png, (png_bytep)p->pixels + i % p->rows * stride, NULL);
        progress_show("reading", i, passes * p->rows);
    }
    png_read_end(png, NULL);
    return true;
}

// Paint programs often save grey as three equal channels.
static bool keep_one_channel(picture *p) {
    size_t width = p->sample_bytes;
    for (size_t i = 0; p->channels == 3 && i < p->rows * p->columns; i++) {
        const char *pixel = p->pixels + 3 * width * i;
        if (memcmp(pixel, pixel + width, 2 * width) != 0)
            return level_fail(p->level, "%s: row %zu, column %zu: the pixel is coloured, and a heightmap is grey",
                              p->level->path, i / p->columns, i % p->columns);
        memmove(p->pixels + width * i, pixel, width);
    }
    return true;
}

bool png_heightmap_read(level *l, blob *file) {
    if (l->rules->columns || l->rules->samples)
        return level_fail(l, "%s: --columns and --samples are for RAW files; a PNG states its own", l->path);
    picture p = {.level = l, .rest = *file};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &p, on_png_error, on_png_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info)
        heap_exhausted();
    bool read = decode_png(png, info, &p) && keep_one_channel(&p) &&
                add_terrain(l, p.pixels, p.sample_bytes == 2 ? &u16be : &u8, p.columns, p.rows);
    png_destroy_read_struct(&png, &info, NULL);
    free(p.pixels);
    return read;
}

// The side of a square of samples that fills the file, or 0.
static size_t square_side(size_t bytes, const sample_type *type) {
    size_t side = (size_t)llround(sqrt((double)bytes / (double)type->width));
    return side * side * type->width == bytes ? side : 0;
}

static const sample_type *raw_sample_type(const level *l, size_t bytes) {
    const sample_type *types[] = {&u8, &u16, &u16be, &f32};
    if (l->rules->samples) {
        for (size_t i = 0; i < sizeof types / sizeof *types; i++)
            if (strcmp(l->rules->samples, types[i]->name) == 0)
                return types[i];
        return NULL;
    }
    const char *extension = strrchr(l->path, '.');
    if (strcasecmp(extension, ".raw") == 0) // No size is both a square and twice a square.
        return !l->rules->columns && square_side(bytes, &u8) ? &u8 : &u16;
    return strcasecmp(extension, ".r8") == 0 ? &u8 : strcasecmp(extension, ".r16") == 0 ? &u16 : &f32;
}

// Terrain read in the wrong byte order is noise.
static double roughness(blob file, const sample_type *type) {
    double sum = 0;
    for (size_t i = 2; i + 2 <= file.size; i += 2)
        sum += fabs(sample_at(type, file.data + i) - sample_at(type, file.data + i - 2));
    return sum;
}

bool raw_heightmap_read(level *l, blob *file) {
    const level_rules *rules = l->rules;
    const sample_type *type = raw_sample_type(l, file->size);
    if (!type)
        return level_fail(l, "--samples is u8, u16, u16be or f32, not \"%s\"", rules->samples);
    size_t columns = rules->columns ? rules->columns : square_side(file->size, type);
    if (columns == 0 || file->size % (columns * type->width) != 0)
        return level_fail(l, "%s: %zu bytes are not %s of %s samples; check --columns and --samples", l->path,
                          file->size, columns ? "whole rows" : "a square", type->name);
    size_t rows = file->size / (columns * type->width);
    if (!check_size(l, columns, rows))
        return false;
    if (!rules->samples && type == &u16 && rows * columns >= 256 &&
        roughness(*file, &u16) > 4 * roughness(*file, &u16be))
        return level_fail(l, "%s: the samples look big-endian (Mac order); give --samples u16be, or u16 if not",
                          l->path);
    if (!rules->samples && strcasecmp(strrchr(l->path, '.'), ".raw") == 0)
        level_warn(l, "read as %zu x %zu samples of %s; --columns and --samples say otherwise", columns, rows,
                   type->name);
    return add_terrain(l, file->data, type, columns, rows);
}
