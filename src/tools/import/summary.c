#include "tools/import/summary.h"

#include "tools/import/heap.h"
#include "tools/import/text.h"

#include <stdio.h>

__attribute__((format(printf, 1, 2))) static void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = text_line(format, arguments);
    va_end(arguments);
    puts(line);
    free(line);
}

static void print_vector(const char *before, vec v, int dim) {
    for (int i = 0; i < dim; i++)
        printf("%s%.7g", i ? ", " : before, v.axis[i] + 0.0);
}

// Counts by key, in the order in which the keys are first met.
static void count_body(json_t *counts, const char *key) {
    json_t *count = json_object_get(counts, key);
    if (count)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        json_object_set_new(counts, key, json_integer(1));
}

static json_t *count_by_bits(const level *l) {
    json_t *counts = json_object();
    char bits[16];
    for (size_t i = 0; i < l->body_count; i++) {
        (void)snprintf(bits, sizeof bits, "%u", l->bodies[i].layers);
        count_body(counts, bits);
    }
    return counts;
}

static json_t *count_by_map_layer(const level *l) {
    json_t *counts = json_object();
    for (size_t i = 0; l->dim == 2 && i < l->body_count; i++)
        count_body(counts, l->bodies[i].source.layer ? l->bodies[i].source.layer : "");
    return counts;
}

// Frees the counts.
static void print_counts(const char *heading, const char *quote, json_t *counts) {
    const char *key;
    json_t *value;
    json_object_foreach(counts, key, value) {
        json_int_t count = json_integer_value(value);
        print_line("  %-10s %s%s%s: %lld %s", heading, quote, key, quote, count, count == 1 ? "body" : "bodies");
        heading = "";
    }
    json_decref(counts);
}

void summary_print_warnings(const level *l) {
    for (size_t i = 0; i < json_array_size(l->warnings); i++)
        (void)fprintf(stderr, "collided import: warning: %s\n", json_string_value(json_array_get(l->warnings, i)));
}

void summary_print(const level *l, const char *world, const char *output) {
    summary_print_warnings(l);
    if (output)
        print_line("imported %s into the file %s, a %dD world", l->path, output, l->dim);
    else if (world)
        print_line("imported %s into the %dD world \"%s\"", l->path, l->dim, world);
    else
        print_line("read %s, a %dD level; nothing was sent", l->path, l->dim);
    printf("  bodies     %zu (ids %d to %zu)\n", l->body_count, LEVEL_FIRST_BODY, LEVEL_FIRST_BODY + l->body_count - 1);
    if (l->dim == 3)
        printf("  triangles  %zu\n", l->triangles);
    else
        printf("  cells      %zu\n  objects    %zu\n", l->filled_cells, l->objects);
    print_vector("  bounds     (", l->extent.low, l->dim);
    print_vector(") to (", l->extent.high, l->dim);
    puts(")");
    print_counts("map layers", "\"", count_by_map_layer(l));
    print_counts("layers", "", count_by_bits(l));
    if (l->triggers > 0)
        printf("  triggers   %zu, on layers %u\n", l->triggers, l->rules->trigger_layers);
    for (size_t i = 1, listed = 0; i < l->material_count; i++)
        if (l->materials[i].used)
            print_line("  %-10s %zu: \"%s\"", listed++ ? "" : "materials", i, l->materials[i].name);
}

static json_t *vector_json(vec v, int dim) {
    json_t *list = json_array();
    for (int i = 0; i < dim; i++)
        json_array_append_new(list, json_real(v.axis[i] + 0.0));
    return list;
}

static json_t *source_json(const level *l, size_t index) {
    const level_source *source = &l->bodies[index].source;
    json_t *json = json_pack("{sIss*ss*ss*ss*}", "body", LEVEL_FIRST_BODY + (json_int_t)index, "level", source->level,
                             "layer", source->layer, "name", source->name, "iid", source->iid);
    if (source->object)
        json_object_set_new(json, "object", json_integer(source->object));
    if (source->width)
        json_object_set_new(json, "cells",
                            json_pack("[iiii]", source->column, source->row, source->width, source->height));
    return json;
}

void summary_print_json(const level *l, const char *world) {
    json_t *head = json_pack("{ss*sisIsIs[oo]sO}", "world", world, "dim", l->dim, "bodies", (json_int_t)l->body_count,
                             "triangles", (json_int_t)l->triangles, "bounds", vector_json(l->extent.low, l->dim),
                             vector_json(l->extent.high, l->dim), "warnings", l->warnings);
    if (l->dim == 2) {
        json_object_set_new(head, "filled_cells", json_integer((json_int_t)l->filled_cells));
        json_object_set_new(head, "objects", json_integer((json_int_t)l->objects));
        json_object_set_new(head, "map_layers", count_by_map_layer(l));
    }
    json_object_set_new(head, "layers", count_by_bits(l));
    if (l->triggers > 0)
        json_object_set_new(head, "trigger_layers", json_integer(l->rules->trigger_layers));
    json_t *materials = json_object();
    for (size_t i = 1; i < l->material_count; i++)
        if (l->materials[i].used)
            json_object_set_new(materials, l->materials[i].name, json_integer((json_int_t)i));
    json_object_set_new(head, "materials", materials);
    // The sources are written one by one, as there may be millions.
    putchar('{');
    json_dumpf(head, stdout, JSON_EMBED);
    json_decref(head);
    printf(", \"sources\": [");
    for (size_t i = 0; i < l->body_count; i++) {
        json_t *source = source_json(l, i);
        printf("%s", i ? ", " : "");
        json_dumpf(source, stdout, 0);
        json_decref(source);
    }
    puts("]}");
}

void summary_print_export(const level *l, const char *world, const survey *found, bool json) {
    if (json) {
        json_t *all = json_pack("{ss*sisIsIsIs[oo]sO}", "world", world, "dim", l->dim, "bodies",
                                (json_int_t)found->bodies, "shapes", (json_int_t)found->shapes, "triangles",
                                (json_int_t)found->triangles, "bounds", vector_json(found->extent.low, l->dim),
                                vector_json(found->extent.high, l->dim), "warnings", l->warnings);
        json_dumpf(all, stdout, 0);
        json_decref(all);
        putchar('\n');
        return;
    }
    if (world)
        print_line("imported %s into the %dD world \"%s\"", l->path, l->dim, world);
    else
        print_line("read %s, an exported %dD world; nothing was sent", l->path, l->dim);
    printf("  bodies     %zu\n  shapes     %zu\n", found->bodies, found->shapes);
    print_vector("  bounds     (", found->extent.low, l->dim);
    print_vector(") to (", found->extent.high, l->dim);
    puts(")");
}
