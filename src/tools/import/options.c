#include "tools/import/options.h"

#include "tools/import/heap.h"

#include <glib.h>
#include <sys/stat.h>

static const char details[] =
    "Scenes (.gltf .glb .fbx .dae .obj .stl .ply) and heightmaps (.png .raw .r8 .r16 .r32) make a 3D world. Tiled maps "
    "(.tmx .tmj .json) and LDtk projects (.ldtk) make a 2D one. The world appears whole or not at all. Bodies are "
    "numbered from 1000000001.\n"
    "A file from collided export (.collided, or - for standard input) keeps its ids and its world's settings.\n"
    "In a scene all is solid, unless it has glTF colliders or Godot's marks (-col, -colonly, -convcol), when only "
    "those are; Unreal's UCX_Wall stands in for Wall. In a 2D map, solid are layers whose name holds collision, "
    "collider, solid, obstacle or wall; tiles, objects and layers with a true collides, collidable or solid property; "
    "and tiles that have shapes.\n"
    "A NAME is that of a node, layer, group or object, in any case, and may hold * and ?. It covers all that is "
    "inside. It may also be material:NAME or property:KEY[=VALUE].";

static uint32_t parse_bits(const command_line *command, const char *number, const char *expected, const char *text) {
    char *end;
    unsigned long long bits = strtoull(number, &end, strncasecmp(number, "0x", 2) == 0 ? 16 : 10);
    if (*number < '0' || *number > '9' || *end || bits > UINT32_MAX)
        flags_reject(command, "%s, got \"%s\"", expected, text);
    return (uint32_t)bits;
}

static void add_patterns(const command_line *command, level_rules *rules, pattern_effect effect,
                         const flag_list *list) {
    static const char expected[] = "--layers: expected NAME=BITS or BITS, such as water=4";
    for (size_t i = 0; i < list->count; i++) {
        const char *text = list->items[i], *equals = effect == PATTERN_LAYERS ? strrchr(text, '=') : NULL;
        uint32_t bits = effect == PATTERN_LAYERS ? parse_bits(command, equals ? equals + 1 : text, expected, text) : 0;
        if (effect == PATTERN_LAYERS && !equals)
            rules->layers = bits;
        else if (!rules_add(rules, effect, text, equals ? (size_t)(equals - text) : strlen(text), bits))
            flags_reject(command, "more than %d names", RULES_MAX_PATTERNS);
    }
}

static void parse_cell(const command_line *command, const char *text, double cell[2]) {
    char *first = heap_print("%s", text), *comma = strchr(first, ',');
    if (comma)
        *comma = '\0';
    bool valid = text_number(first, &cell[0]) && text_number(comma ? comma + 1 : first, &cell[1]);
    free(first);
    if (!valid || cell[0] <= 0 || cell[1] <= 0)
        flags_reject(command, "--cell: expected a size above 0, or two as X,Z, got \"%s\"", text);
}

static bool is_world_name(const char *name) {
    return g_utf8_validate(name, -1, NULL) && strlen(name) >= 1 && strlen(name) <= 128;
}

// The lowest bit that nothing else is on; 0 if there is none.
static uint32_t free_layer(const level_rules *rules) {
    uint32_t taken = rules->layers;
    for (size_t i = 0; i < rules->pattern_count; i++)
        taken |= rules->patterns[i].layers;
    return ~taken & (taken + 1);
}

void options_parse(import_options *o, int argc, char **argv) {
    *o = (import_options){.rules = {.layers = 1}};
    level_rules *rules = &o->rules;
    flag_list solid = {0}, skip = {0}, layers = {0};
    const char *up = NULL, *mirror = NULL, *cell = NULL, *triggers = NULL;
    int64_t columns = 0;
    const flag flags[] = {
        {NULL, "LEVEL", "The file to load.", .text = &o->path, .required = true},
        {"world", "NAME", "The world to make. Needed, except with --output or --dry-run.", .text = &o->target.world},
        {"output", "FILE", "Write an export file, which any server or client loads. No server is needed.",
         .text = &o->output},
        {"replace", NULL, "Replace a world of that name, keeping its settings.", .on = &o->target.replace},
        {"json", NULL, "Print the summary as JSON, with where each body came from.", .on = &o->json},
        {"dry-run", NULL, "Read the file and print the summary, without a server.", .on = &o->dry_run},
        {"solid", "NAME", "Make this solid, instead of what the file marks.", .list = &solid},
        {"solid-property", "KEY[=VALUE]", "Tiled: make what has this property solid, instead of what the file marks.",
         .text = &rules->property},
        {"all-solid", NULL, "Make everything solid.", .on = &rules->all_solid},
        {"skip", "NAME", "Leave this out.", .list = &skip},
        {"layers", "[NAME=]BITS", "The layer bits of this, or of all the rest. Default: 1.", .list = &layers},
        {"trigger-layers", "BITS", "glTF: the layer bits of triggers. Default: the lowest bit that is free.",
         .text = &triggers},
        {"no-merge", NULL, "Maps: keep a body for each tile, so that one can be removed.", .on = &rules->no_merge},
        {"project", "FILE", "Tiled: the project that defines the classes. Default: the nearest above the map.",
         .text = &rules->project},
        {"level", "NAME", "LDtk: take this level alone, or this world of several. Default: all levels.",
         .text = &rules->level},
        {"scale", "FACTOR", "Multiply every coordinate, instead of applying the unit that the file states.",
         .number = &rules->scale, .min = 1e-9, .max = 1e9},
        {"up", "AXIS", "Scenes: the file's up axis, which is turned to y.", .text = &up, .choices = "x|y|z"},
        {"mirror", "AXIS",
         "Scenes: negate this coordinate. Default: x for an FBX file from Unity, if neither --scale nor --up is given.",
         .text = &mirror, .choices = "x|y|z|none"},
        {"cell", "X[,Z]", "Heightmaps: the distance between samples. Default: 1.", .text = &cell},
        {"height", "HEIGHT", "Heightmaps: the height of white. Default: a sample's value is its height.",
         .number = &rules->height, .min = 1e-9, .max = 1e9},
        {"columns", "N", "RAW: the samples in a row. Default: a square.", .integer = &columns, .min = 2,
         .max = LEVEL_MAX_CELLS},
        {"samples", "TYPE", "RAW: the type of a sample. Default: by the file's extension and size.",
         .text = &rules->samples, .choices = "u8|u16|u16be|f32"},
        {"durable", NULL, "Keep the world on the server's disk.", .on = &o->target.durable},
        {"not-durable", NULL, "Exports: do not make the world durable because it was.", .on = &o->not_durable},
        {"history", "TICKS", "The ticks that the world keeps for rewinding.", .integer = &o->target.history, .min = 1},
        {"tolerance", "DEPTH", "How deep shapes may sink into each other and only touch. Default: the server's.",
         .number = &o->target.tolerance, .min = 1e-12},
        REMOTE_FLAGS(o->remote),
        {0},
    };
    const command_line command = {
        .name = "import", .summary = "Load a level into a world.", .details = details, .flags = flags};
    flags_parse(&command, argc, argv);
    if (!o->target.world && !o->dry_run && !o->output)
        flags_reject(&command, "--world is required");
    struct stat from, to;
    if (o->output && stat(o->path, &from) == 0 && stat(o->output, &to) == 0 && from.st_dev == to.st_dev &&
        from.st_ino == to.st_ino)
        flags_reject(&command, "--output would overwrite the level itself");
    if (o->target.world && !is_world_name(o->target.world))
        flags_reject(&command, "--world: a name is 1 to 128 bytes of UTF-8");
    if (o->target.durable && o->not_durable)
        flags_reject(&command, "give --durable or --not-durable, not both");
    if (cell)
        parse_cell(&command, cell, rules->cell);
    if (up)
        rules->up = up[0];
    if (mirror)
        rules->mirror = mirror[0];
    rules->scale_given = rules->scale != 0;
    rules->scale = rules->scale_given ? rules->scale : 1;
    rules->columns = (size_t)columns;
    add_patterns(&command, rules, PATTERN_SOLID, &solid);
    add_patterns(&command, rules, PATTERN_SKIP, &skip);
    add_patterns(&command, rules, PATTERN_LAYERS, &layers);
    o->triggers_given = triggers != NULL;
    rules->trigger_layers = triggers
                                ? parse_bits(&command, triggers, "--trigger-layers: expected bits, such as 4", triggers)
                                : free_layer(rules);
}

const char *options_misplaced(const import_options *options, format_family family) {
    const level_rules *rules = &options->rules;
    const struct {
        const char *name;
        bool given;
        int families;
    } flags[] = {
        {"--solid", rules_have(rules, PATTERN_SOLID), FORMAT_SCENE | FORMAT_TILED | FORMAT_LDTK},
        {"--skip", rules_have(rules, PATTERN_SKIP), FORMAT_SCENE | FORMAT_TILED | FORMAT_LDTK},
        {"--solid-property", rules->property != NULL, FORMAT_TILED},
        {"--output", options->output != NULL, ~FORMAT_EXPORT},
        {"--all-solid", rules->all_solid, ~FORMAT_EXPORT},
        {"--layers", rules->layers != 1 || rules_have(rules, PATTERN_LAYERS), ~FORMAT_EXPORT},
        {"--scale", rules->scale != 1, ~FORMAT_EXPORT},
        {"--not-durable", options->not_durable, FORMAT_EXPORT},
        {"--up", rules->up != 0, FORMAT_SCENE},
        {"--mirror", rules->mirror != 0, FORMAT_SCENE},
        {"--trigger-layers", options->triggers_given, FORMAT_SCENE},
        {"--no-merge", rules->no_merge, FORMAT_TILED | FORMAT_LDTK},
        {"--project", rules->project != NULL, FORMAT_TILED},
        {"--level", rules->level != NULL, FORMAT_LDTK},
        {"--cell", rules->cell[0] > 0, FORMAT_HEIGHTMAP},
        {"--height", rules->height > 0, FORMAT_HEIGHTMAP},
        {"--columns", rules->columns > 0, FORMAT_HEIGHTMAP},
        {"--samples", rules->samples != NULL, FORMAT_HEIGHTMAP},
    };
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (flags[i].given && !(flags[i].families & (int)family))
            return flags[i].name;
    return NULL;
}
