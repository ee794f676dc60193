// The walk over a glTF scene's nodes.
#include "tools/import/formats.h"
#include "tools/import/gltf/gltf.h"
#include "tools/import/heap.h"
#include "tools/import/scene/marks.h"

#include <stdio.h>
#include <string.h>

static bool check_extensions(gltf *g) {
    // By how their names begin: those that are read, and those that only affect looks.
    static const char *const known[] = {"KHR_draco_mesh_compression",
                                        "EXT_meshopt_compression",
                                        "EXT_mesh_gpu_instancing",
                                        "KHR_mesh_quantization",
                                        "OMI_physics_",
                                        "OMI_collider",
                                        "KHR_physics_rigid_bodies",
                                        "KHR_implicit_shapes",
                                        "KHR_collision_shapes",
                                        "GODOT_single_root",
                                        "KHR_materials_",
                                        "EXT_materials_",
                                        "KHR_texture_",
                                        "EXT_texture_",
                                        "MSFT_texture_",
                                        "MSFT_packing_",
                                        "KHR_lights_",
                                        "EXT_lights_",
                                        "KHR_techniques_",
                                        "KHR_xmp",
                                        "KHR_animation_",
                                        "KHR_node_visibility",
                                        "ADOBE_materials_"};
    const size_t count = sizeof known / sizeof *known;
    const json_t *required = json_object_get(g->root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        size_t k = 0;
        while (name && k < count && strncmp(name, known[k], strlen(known[k])) != 0)
            k++;
        if (k == count)
            return level_fail(g->level, "%s: needs the extension %s, which is not supported; export without it",
                              g->level->path, name);
    }
    return true;
}

// A transform's translation, rotation and scale, as a node or an instance gives them.
enum { PARTS = 3 };
static const struct {
    const char *key, *attribute;
    size_t width;
} parts[PARTS] = {{"translation", "TRANSLATION", 3}, {"rotation", "ROTATION", 4}, {"scale", "SCALE", 3}};

static affine compose_parts(double values[PARTS][4]) {
    affine all = affine_compose(affine_quaternion(values[1]), affine_scaling(values[2][0], values[2][1], values[2][2]));
    all.origin = vec_of(values[0][0], values[0][1], values[0][2]);
    return all;
}

affine gltf_transform(gltf *g, const json_t *index) {
    level *l = g->level;
    const json_t *node = gltf_entry(g, g->root, "nodes", index);
    double values[PARTS][4] = {{0}, {0, 0, 0, 1}, {1, 1, 1}}, matrix[16] = {0};
    for (size_t i = 0; i < PARTS; i++)
        if (!gltf_numbers(node, parts[i].key, values[i], parts[i].width))
            level_fail(l, "%s: nodes[%.0f].%s: expected %zu numbers", l->path, json_number_value(index), parts[i].key,
                       parts[i].width);
    if (!gltf_numbers(node, "matrix", matrix, 16))
        level_fail(l, "%s: nodes[%.0f].matrix: expected 16 numbers", l->path, json_number_value(index));
    return json_object_get(node, "matrix") ? affine_columns(matrix) : compose_parts(values);
}

// This comes first, as a skin may name any node. A node reached twice would be a cycle, or a tree that doubles with
// every level.
static void place_nodes(gltf *g, const json_t *list, const affine *outer, int depth) {
    level *l = g->level;
    if (list && !json_is_array(list))
        level_fail(l, "%s: a scene's nodes or a node's children are not a list", l->path);
    for (size_t i = 0; i < json_array_size(list) && !l->failed; i++) {
        const json_t *node = gltf_entry(g, g->root, "nodes", json_array_get(list, i));
        if (!node)
            return;
        size_t index = (size_t)json_number_value(json_array_get(list, i));
        if (g->placed[index])
            level_fail(l, "%s: nodes[%zu] is in the scene twice, or inside itself", l->path, index);
        if (depth > LEVEL_MAX_DEPTH)
            level_fail(l, "%s: nodes[%zu] is nested deeper than the limit of %d", l->path, index, LEVEL_MAX_DEPTH);
        g->placed[index] = true;
        g->places[index] = affine_compose(*outer, gltf_transform(g, json_array_get(list, i)));
        place_nodes(g, json_object_get(node, "children"), &g->places[index], depth + 1);
    }
}

// False if the node has no instances, and so stands for itself.
static bool add_instances(gltf *g, const json_t *node, scene_node placed) {
    level *l = g->level;
    const json_t *attributes = json_object_get(gltf_extension(node, "EXT_mesh_gpu_instancing"), "attributes");
    gltf_accessor accessors[PARTS] = {0};
    size_t count = 0;
    bool instanced = false;
    for (size_t i = 0; i < PARTS; i++) {
        const json_t *index = json_object_get(attributes, parts[i].attribute);
        if (!index || !gltf_accessor_open(g, index, parts[i].width, &accessors[i]))
            continue;
        if (instanced && accessors[i].count != count)
            level_fail(l, "%s: node \"%s\": the attributes of its instances differ in length", l->path, placed.name);
        count = accessors[i].count;
        instanced = true;
    }
    level_has_room(l, count);
    affine place = placed.place;
    for (size_t k = 0; k < count && !l->failed; k++) {
        double values[PARTS][4] = {{0}, {0, 0, 0, 1}, {1, 1, 1}};
        for (size_t i = 0; i < PARTS; i++)
            if (accessors[i].bytes)
                gltf_accessor_read(&accessors[i], k, values[i]);
        placed.place = affine_compose(place, compose_parts(values));
        scene_add_node(&g->scene, placed);
    }
    return count > 0;
}

static bool is_morphed(const json_t *weights) {
    for (size_t i = 0; i < json_array_size(weights); i++)
        if (json_number_value(json_array_get(weights, i)) != 0)
            return true;
    return false;
}

// Returns what scene_add_node does.
static size_t add_mesh(gltf *g, const json_t *node, scene_node placed) {
    level *l = g->level;
    const json_t *index = json_object_get(node, "mesh"), *skin = json_object_get(node, "skin");
    const json_t *mesh = gltf_entry(g, g->root, "meshes", index), *weights = json_object_get(node, "weights");
    if (is_morphed(weights ? weights : json_object_get(mesh, "weights")))
        level_warn(l, "node \"%s\" has morph targets (shape keys), which are not applied", placed.name);
    placed.mesh_name = level_keep(l, json_string_value(json_object_get(mesh, "name")));
    placed.choice = level_choose(l, placed.choice, NULL, json_object_get(mesh, "extras"));
    if (skin) {
        // The joints alone place a skinned mesh. The specification has the node's own transform ignored.
        placed.place = affine_scaling(1, 1, 1);
        placed.mesh = scene_begin_mesh(&g->scene);
        gltf_add_faces(g, index, &placed.place, gltf_entry(g, g->root, "skins", skin));
    } else {
        placed.mesh = gltf_mesh(g, index);
    }
    return add_instances(g, node, placed) ? 0 : scene_add_node(&g->scene, placed);
}

// `solid_layers` are those that hold outside the trigger that these nodes are in.
static void add_nodes(gltf *g, const json_t *list, const scene_node *outer, uint32_t solid_layers) {
    level *l = g->level;
    for (size_t i = 0; i < json_array_size(list) && !l->failed; i++) {
        size_t index = (size_t)json_number_value(json_array_get(list, i));
        const json_t *node = json_array_get(json_object_get(g->root, "nodes"), index);
        const char *name = json_string_value(json_object_get(node, "name"));
        char unnamed[32];
        (void)snprintf(unnamed, sizeof unnamed, "nodes[%zu]", index);
        bool has_mesh = json_object_get(node, "mesh");
        scene_node placed = *outer;
        placed.name = level_keep(l, name && *name ? name : unnamed);
        placed.place = g->places[index];
        // A trigger leaves the layers of the nodes around it. Patterns for itself, or for what is in it, still apply.
        if (!outer->trigger && gltf_is_trigger(node)) {
            placed.trigger = true;
            placed.choice.layers = l->rules->trigger_layers;
        } else if (outer->trigger && gltf_is_solid(node)) {
            placed.trigger = false;
            placed.choice.layers = solid_layers;
        }
        placed.choice =
            mark_prune(level_choose(l, placed.choice, placed.name, json_object_get(node, "extras")), name, has_mesh);
        placed.has_collider |= gltf_has_physics(g, node);
        placed.parent = has_mesh ? add_mesh(g, node, placed) : 0;
        gltf_add_colliders(g, node, placed);
        add_nodes(g, json_object_get(node, "children"), &placed, outer->trigger ? solid_layers : outer->choice.layers);
    }
}

static void add_scene(gltf *g) {
    if (!json_object_get(g->root, "scene"))
        json_object_set_new(g->root, "scene", json_real(0));
    const json_t *index = json_object_get(g->root, "scene");
    const json_t *roots = json_object_get(gltf_entry(g, g->root, "scenes", index), "nodes");
    size_t scenes = json_array_size(json_object_get(g->root, "scenes"));
    size_t nodes = json_array_size(json_object_get(g->root, "nodes"));
    if (scenes > 1)
        level_warn(g->level, "of the file's %zu scenes only the default, scenes[%.0f], is read", scenes,
                   json_number_value(index));
    g->places = heap_zeroed(nodes, sizeof *g->places);
    g->placed = heap_zeroed(nodes, sizeof *g->placed);
    scene_node root = {.place = affine_scaling(1, 1, 1), .choice = rules_start(g->level->rules)};
    place_nodes(g, roots, &root.place, 1);
    add_nodes(g, roots, &root, root.choice.layers);
}

bool gltf_read(level *l, blob *file) {
    gltf g = {.level = l, .scene.level = l};
    if (gltf_open(&g, file) && check_extensions(&g))
        add_scene(&g);
    gltf_close(&g);
    return scene_finish(&g.scene);
}
