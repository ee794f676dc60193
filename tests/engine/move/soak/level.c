#include "level.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"

void insist(bool condition, const char *otherwise) {
    if (condition)
        return;
    fprintf(stderr, "move_soak: %s\n", otherwise);
    exit(2);
}

vec level_corner(const level *l, size_t triangle, int corner) {
    const float *c = l->corners + 9 * triangle + 3 * corner;
    return vec_of(c[0], c[1], c[2]);
}

static void add_triangle(level *l, vec a, vec b, vec c) {
    insist(memory_reserve(&l->corners, &l->capacity, l->count + 1, 9 * sizeof(float)), "out of memory");
    const vec corners[] = {a, b, c};
    for (size_t i = 0; i < 9; i++)
        l->corners[9 * l->count + i] = (float)corners[i / 3].axis[i % 3];
    l->count++;
}

static bool read_face(level *l, char *text, const vec *vertices, size_t count) {
    vec first = {{0}}, previous = {{0}};
    int corners = 0;
    for (char *word = strtok(text, " \t\r\n"); word; word = strtok(NULL, " \t\r\n"), corners++) {
        long index = strtol(word, NULL, 10);
        index += index < 0 ? (long)count : -1;
        if (index < 0 || index >= (long)count)
            return false;
        if (corners == 0)
            first = vertices[index];
        else if (corners > 1)
            add_triangle(l, first, previous, vertices[index]);
        previous = vertices[index];
    }
    return corners >= 3;
}

static bool read_vertex(char *text, vec *out) {
    for (int a = 0; a < 3; a++) {
        const char *start = text;
        out->axis[a] = strtod(start, &text);
        if (text == start || !(fabs(out->axis[a]) <= 1e9))
            return false;
    }
    return true;
}

bool level_read(level *l, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        return false;
    }
    vec *vertices = NULL;
    char *line = NULL;
    size_t count = 0, capacity = 0, line_size = 0, number = 0;
    bool good = true;
    while (good && getline(&line, &line_size, file) >= 0) {
        number++;
        if (strncmp(line, "v ", 2) == 0) {
            insist(memory_reserve(&vertices, &capacity, count + 1, sizeof *vertices), "out of memory");
            good = read_vertex(line + 2, &vertices[count++]);
        } else if (strncmp(line, "f ", 2) == 0) {
            good = read_face(l, line + 2, vertices, count);
        }
    }
    if (!good)
        fprintf(stderr, "%s:%zu: not a vertex, or not a face of the vertices before it\n", path, number);
    free(line);
    memory_free(vertices);
    fclose(file);
    return good;
}

static void add_parallelogram(level *l, vec corner, vec u, vec v) {
    vec far = vec_add(vec_add(corner, u), v);
    add_triangle(l, corner, vec_add(corner, u), far);
    add_triangle(l, corner, far, vec_add(corner, v));
}

static vec terrain_at(double x, double z) {
    return vec_of(x, 2 * sin(x / 3) * cos(z / 4) + 0.25 * sin(7 * x + 11 * z), z);
}

void level_generate(level *l) {
    for (int x = 0; x < 40; x++) {
        for (int z = 0; z < 40; z++) {
            add_triangle(l, terrain_at(x, z), terrain_at(x, z + 1), terrain_at(x + 1, z + 1));
            add_triangle(l, terrain_at(x, z), terrain_at(x + 1, z + 1), terrain_at(x + 1, z));
        }
    }
    rng r = {1};
    for (int i = 0; i < 90; i++) {
        double x = rng_between(&r, 0, 40), angle = rng_between(&r, 0, 2 * M_PI);
        vec at = terrain_at(x, rng_between(&r, 0, 40)), ahead = vec_of(cos(angle), 0, sin(angle));
        vec width = vec_of(-3 * ahead.z, 0, 3 * ahead.x), riser = vec_of(0, 0.25, 0), tread = vec_scale(ahead, 0.35);
        if (i % 3 > 0)
            add_parallelogram(l, at, width, vec_step(vec_of(0, 3, 0), ahead, i % 3 == 1 ? 0 : rng_between(&r, 0, 6)));
        for (int stair = 0; i % 3 == 0 && stair < 8; stair++) {
            add_parallelogram(l, at, width, riser);
            add_parallelogram(l, vec_add(at, riser), width, tread);
            at = vec_add(vec_add(at, riser), tread);
        }
    }
}
