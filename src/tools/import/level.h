// A level in memory: what every reader fills and the upload sends. Nothing reaches the server until all is read.
//
// The first failure is kept and later ones are dropped, so a reader may go on with a fallback value and check
// `failed` once per loop.
#pragma once

#include "engine/geom/vec.h"
#include "tools/import/rules.h"
#include "tools/import/text.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdint.h>

enum {
    LEVEL_FIRST_BODY = 1000000001,
    LEVEL_MAX_FILE_BYTES = 1 << 30,
    LEVEL_MAX_BODIES = 1 << 22,
    LEVEL_MAX_TRIANGLES = 50000000, // Stored ones: a shared mesh counts once.
    LEVEL_MAX_CELLS = 8193 * 8193,  // Samples of a heightmap, or cells in all of a map's layers.
    LEVEL_MAX_CORNERS = 10000,      // Of one polygon or face.
    LEVEL_MAX_LABEL_BYTES = 256,    // The protocol's limit.
    LEVEL_MAX_DEPTH = 256,          // Of nodes, groups and XML elements.
};
#define LEVEL_MAX_COORDINATE 1e9

typedef enum { FORM_BOX, FORM_CIRCLE, FORM_CAPSULE, FORM_HULLS, FORM_MESH, FORM_HEIGHTFIELD } level_form;

// Only the members of its form are set. The level frees the arrays.
typedef struct {
    level_form form;
    vec half, a, b;
    double radius;
    vec *points;    // Hulls: several make a compound.
    uint32_t *ends; // Where each hull's points end.
    size_t hull_count;
    float *vertices; // `dim` numbers each.
    uint32_t *indices;
    uint16_t *materials; // One for each triangle, or NULL if the body's holds for all.
    size_t vertex_count, index_count;
    float *heights;
    size_t rows, columns;
    double cell[2];
    bounds extent; // Set by level_add_shape.
    size_t uses;
} level_shape;

// Where a body came from. The texts are the level's, and may be NULL.
typedef struct {
    const char *name, *layer;
    const char *level, *iid;            // In an LDtk project: the level, and an entity's id.
    int64_t object;                     // A Tiled object's id, or 0.
    int32_t column, row, width, height; // A map's cells, if width > 0.
} level_source;

typedef struct {
    size_t shape;
    vec position;
    double angle;         // 2D.
    double quaternion[4]; // 3D; all zero for none.
    double scale;         // 0 for none.
    uint32_t layers;
    uint16_t material;
    bool one_way; // Blocks only from above, which in a 2D map is -y.
    level_source source;
} level_body;

typedef struct {
    const char *name;    // NULL for material 0, which is none.
    level_choice choice; // What the patterns say about it.
    bool used;           // By a body.
} level_material;

typedef struct level {
    const char *path;
    level_rules *rules;
    int dim;
    level_shape *shapes;
    level_body *bodies;
    size_t shape_count, shape_capacity, body_count, body_capacity;
    bounds extent;
    size_t triangles; // As placed: a shared mesh counts each time.
    size_t filled_cells, objects;
    level_material *materials; // By number.
    size_t material_count, material_capacity, triggers;
    json_t *warnings, *texts, *names, *material_numbers;
    // If set, takes the place of the file system in file_read_reference. For the fuzzer.
    char *(*loader)(struct level *l, const char *referrer, const char *reference, blob *out);
    bool failed;
    char *error;
} level;

void level_init(level *l, const char *path, level_rules *rules);
void level_free(level *l);

// Both take any bytes as arguments and keep a line that is safe to print. level_fail returns false.
__attribute__((format(printf, 2, 3))) bool level_fail(level *l, const char *format, ...);
__attribute__((format(printf, 2, 3))) void level_warn(level *l, const char *format, ...);

// A UTF-8 copy that lives as long as the level; NULL for an empty text.
const char *level_keep(level *l, const char *text);

// The rules' choice for a layer or node inside one whose choice is `outer`. Remembers the name for level_check_solid.
level_choice level_choose(level *l, level_choice outer, const char *name, const json_t *properties);
// Materials are numbered from 1 in the order in which they are met. An empty name, or NULL, is 0.
uint16_t level_material_number(level *l, const char *name);
// Sets the body's layers, from the choice and that for its material. False if it is not solid, where `solid` is what
// the file says.
bool level_resolve(const level *l, level_choice choice, bool solid, level_body *body);
// The object's first keys, in quotes, for a message. The caller frees them.
char *level_list_names(json_t *names);
// Fails, listing the names seen, if a pattern matched nothing or nothing is solid. `things` is "layers" or "nodes".
bool level_check_solid(level *l, const char *things);

// Takes the shape's arrays and returns its index.
size_t level_add_shape(level *l, level_shape shape);
// One hull, of a copy of the points.
level_shape level_hull(const vec *points, uint32_t count);
void level_shape_free(level_shape *shape);
// Fails the level if so many more bodies would pass the limit.
bool level_has_room(level *l, size_t bodies);
bool level_add_body(level *l, level_body body);
// Names the source, as in "Walls/3,4" or "Obstacles/boulder#2". The caller frees it.
char *level_label(const level_source *source);
// A point of the body's shape, in the world.
vec level_body_point(const level *l, const level_body *body, vec point);
