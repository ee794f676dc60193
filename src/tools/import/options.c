#include "tools/import/options.h"

#include "tools/import/heap.h"

static const char details[] =
    "Scenes (.obj .gltf .glb .fbx .stl .ply) and heightmaps (.png .raw .r8 .r16 .r32) make a 3D world, and Tiled maps "
    "(.tmx .tmj .json) a 2D one. The world appears whole or not at all. Bodies are numbered from 1000000001.\n"
    "A file from collided export (.collided, or - for standard input) keeps its ids and its world's settings.\n"
    "In a scene all is solid, unless nodes carry Godot's marks (-col, -colonly, -convcol), when only those are; "
    "Unreal's UCX_Wall stands in for Wall. In a Tiled map, solid are layers whose name holds collision, collider, "
    "solid, obstacle or wall; tiles, objects and layers with a true collides, collidable or solid property; and tiles "
    "that have shapes.\n"
    "A NAME is that of a node, layer, group or object, in any case, and may hold * and ?. It covers all that is "
    "inside.";

static void add_patterns(const command_line *command, level_rules *rules, pattern_effect effect,
                         const flag_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        const char *text = list->items[i], *equals = effect == PATTERN_LAYERS ? strrchr(text, '=') : NULL;
        const char *number = equals ? equals + 1 : text;
        unsigned long long bits = 0;
        if (effect == PATTERN_LAYERS) {
            char *end;
            bits = strtoull(number, &end, strncasecmp(number, "0x", 2) == 0 ? 16 : 10);
            if (*number < '0' || *number > '9' || *end || bits > UINT32_MAX)
                flags_reject(command, "--layers: expected NAME=BITS or BITS, such as water=4, got \"%s\"", text);
        }
        if (effect == PATTERN_LAYERS && !equals)
            rules->layers = (uint32_t)bits;
        else if (!rules_add(rules, effect, text, equals ? (size_t)(equals - text) : strlen(text), (uint32_t)bits))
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
    size_t size;
    free(text_utf8(name, strlen(name), &size));
    return size == strlen(name) && size >= 1 && size <= 128;
}

void options_parse(import_options *o, int argc, char **argv) {
    *o = (import_options){.rules = {.scale = 1, .layers = 1}};
    level_rules *rules = &o->rules;
    flag_list solid = {0}, skip = {0}, layers = {0};
    const char *up = NULL, *cell = NULL;
    int64_t columns = 0;
    const flag flags[] = {
        {NULL, "LEVEL", "The file to load.", .text = &o->path, .required = true},
        {"world", "NAME", "The world to make. Needed, except for a dry run.", .text = &o->target.world},
        {"replace", NULL, "Replace a world of that name, keeping its settings.", .on = &o->target.replace},
        {"json", NULL, "Print the summary as JSON, with where each body came from.", .on = &o->json},
        {"dry-run", NULL, "Read the file and print the summary, without a server.", .on = &o->dry_run},
        {"solid", "NAME", "Make this solid, instead of what the file marks.", .list = &solid},
        {"solid-property", "KEY[=VALUE]", "Tiled: make what has this property solid, instead of what the file marks.",
         .text = &rules->property},
        {"all-solid", NULL, "Make everything solid.", .on = &rules->all_solid},
        {"skip", "NAME", "Leave this out.", .list = &skip},
        {"layers", "[NAME=]BITS", "The layer bits of this, or of all the rest. Default: 1.", .list = &layers},
        {"scale", "FACTOR", "Multiply every coordinate.", .number = &rules->scale, .min = 1e-9, .max = 1e9},
        {"up", "AXIS", "Scenes: the file's up axis, which is turned to y.", .text = &up, .choices = "x|y|z"},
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
    if (!o->target.world && !o->dry_run)
        flags_reject(&command, "--world is required");
    if (o->target.world && !is_world_name(o->target.world))
        flags_reject(&command, "--world: a name is 1 to 128 bytes of UTF-8");
    if (o->target.durable && o->not_durable)
        flags_reject(&command, "give --durable or --not-durable, not both");
    if (cell)
        parse_cell(&command, cell, rules->cell);
    if (up)
        rules->up = up[0];
    rules->columns = (size_t)columns;
    add_patterns(&command, rules, PATTERN_SOLID, &solid);
    add_patterns(&command, rules, PATTERN_SKIP, &skip);
    add_patterns(&command, rules, PATTERN_LAYERS, &layers);
}

const char *options_misplaced(const import_options *options, format_family family) {
    const level_rules *rules = &options->rules;
    const struct {
        const char *name;
        bool given;
        int families;
    } flags[] = {
        {"--solid", rules_have(rules, PATTERN_SOLID), FORMAT_SCENE | FORMAT_TILED},
        {"--skip", rules_have(rules, PATTERN_SKIP), FORMAT_SCENE | FORMAT_TILED},
        {"--solid-property", rules->property != NULL, FORMAT_TILED},
        {"--all-solid", rules->all_solid, ~FORMAT_EXPORT},
        {"--layers", rules->layers != 1 || rules_have(rules, PATTERN_LAYERS), ~FORMAT_EXPORT},
        {"--scale", rules->scale != 1, ~FORMAT_EXPORT},
        {"--not-durable", options->not_durable, FORMAT_EXPORT},
        {"--up", rules->up != 0, FORMAT_SCENE},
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
