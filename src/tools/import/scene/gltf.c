// glTF and GLB. Assimp gets a copy that holds geometry alone, checked, and with what it would misread spelt out:
// quantised positions become float32, and GPU instances become nodes.
#include "tools/import/scene/gltf.h"

#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/scene/assimp.h"

#include <string.h>

#define DRACO "KHR_draco_mesh_compression"
#define INSTANCING "EXT_mesh_gpu_instancing"

enum { MODE_TRIANGLES = 4, MODE_FAN = 6 };

static bool check_extensions(gltf *g) {
    // Those that are handled, and those that only affect looks.
    static const char *const harmless[] = {DRACO,
                                           INSTANCING,
                                           "KHR_mesh_quantization",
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
    const size_t count = sizeof harmless / sizeof *harmless;
    const json_t *required = json_object_get(g->root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        size_t k = 0;
        while (name && k < count && strncmp(name, harmless[k], strlen(harmless[k])) != 0)
            k++;
        if (k == count)
            return level_fail(g->level, "%s: needs the extension %s, which is not supported; export without it",
                              g->level->path, name);
    }
    return true;
}

// `keys` has a space before and after each key.
static void keep_only(json_t *object, const char *keys) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value) {
        char *spaced = heap_print(" %s ", key);
        if (!strstr(keys, spaced))
            json_object_del(object, key);
        free(spaced);
    }
}

static json_t *extension_of(const json_t *object, const char *name) {
    return json_object_get(json_object_get(object, "extensions"), name);
}

// Assimp drops the faces of a primitive that are incomplete or name no vertex.
static void check_faces(gltf *g, size_t mesh, const json_t *primitive, json_int_t mode, size_t vertices) {
    level *l = g->level;
    size_t count = vertices;
    const json_t *index = json_object_get(primitive, "indices");
    double *indices = index ? gltf_read_accessor(g, index, 1, &count) : NULL;
    for (size_t i = 0; indices && i < count && !l->failed; i++)
        if (!(indices[i] >= 0 && indices[i] < (double)vertices))
            level_fail(l, "%s: meshes[%zu]: index %zu is %g, and there are %zu vertices", l->path, mesh, i, indices[i],
                       vertices);
    free(indices);
    if (mode >= MODE_TRIANGLES && (count < 3 || (mode == MODE_TRIANGLES && count % 3 != 0)))
        level_fail(l, "%s: meshes[%zu]: %zu corners do not make whole triangles", l->path, mesh, count);
}

static void prepare_primitive(gltf *g, size_t mesh, json_t *primitive) {
    json_t *attributes = json_object_get(primitive, "attributes"), *draco = extension_of(primitive, DRACO);
    const json_t *position = json_object_get(attributes, "POSITION"), *given_mode = json_object_get(primitive, "mode");
    json_int_t mode = given_mode ? json_integer_value(given_mode) : MODE_TRIANGLES;
    if (mode < 0 || mode > MODE_FAN || (given_mode && !json_is_integer(given_mode)))
        level_fail(g->level, "%s: meshes[%zu]: a primitive's mode is not one of 0 to 6", g->level->path, mesh);
    keep_only(primitive, draco ? " attributes indices mode extensions " : " attributes indices mode ");
    keep_only(attributes, " POSITION ");
    keep_only(json_object_get(draco, "attributes"), " POSITION ");
    const json_t *accessor = gltf_entry(g, "accessors", position);
    bool plain = json_integer_value(json_object_get(accessor, "componentType")) == 5126;
    if (draco) {
        json_object_set_new(g->root, "extensionsUsed", json_pack("[s]", DRACO));
        if (!plain)
            level_fail(g->level, "%s: meshes[%zu]: KHR_mesh_quantization together with " DRACO " is not supported",
                       g->level->path, mesh);
        return;
    }
    size_t count;
    double *values = gltf_read_accessor(g, position, 3, &count);
    if (values)
        check_faces(g, mesh, primitive, mode, count);
    if (values && (!plain || json_object_get(accessor, "sparse") || !json_object_get(accessor, "bufferView")))
        json_object_set_new(attributes, "POSITION", gltf_add_positions(g, values, count));
    free(values);
}

static void check_weights(gltf *g, const char *list, size_t index, const json_t *owner) {
    const json_t *weights = json_object_get(owner, "weights");
    for (size_t i = 0; i < json_array_size(weights); i++) {
        if (json_number_value(json_array_get(weights, i)) != 0) {
            level_warn(g->level, "%s[%zu] has morph targets (shape keys), which are not applied", list, index);
            return;
        }
    }
}

static void prepare_meshes(gltf *g) {
    const json_t *meshes = json_object_get(g->root, "meshes");
    for (size_t i = 0; i < json_array_size(meshes) && !g->level->failed; i++) {
        json_t *mesh = json_array_get(meshes, i);
        check_weights(g, "meshes", i, mesh);
        keep_only(mesh, " name primitives ");
        const json_t *primitives = json_object_get(mesh, "primitives");
        if (json_array_size(primitives) == 0)
            level_fail(g->level, "%s: meshes[%zu] has no primitives", g->level->path, i);
        for (size_t k = 0; k < json_array_size(primitives) && !g->level->failed; k++)
            prepare_primitive(g, i, json_array_get(primitives, k));
    }
}

static const struct {
    const char *key, *attribute;
    size_t width;
} transforms[] = {
    {"translation", "TRANSLATION", 3}, {"rotation", "ROTATION", 4}, {"scale", "SCALE", 3}, {"matrix", "", 16}};

// Assimp ignores a transform of the wrong length, and does not normalise a rotation.
static void check_transforms(gltf *g, size_t index, const json_t *node) {
    for (size_t i = 0; i < sizeof transforms / sizeof *transforms; i++) {
        json_t *list = json_object_get(node, transforms[i].key);
        size_t numbers = 0;
        double length = 0;
        for (; json_is_number(json_array_get(list, numbers)); numbers++)
            length = hypot(length, json_number_value(json_array_get(list, numbers)));
        if (list && (numbers != transforms[i].width || json_array_size(list) != numbers))
            level_fail(g->level, "%s: nodes[%zu].%s: expected %zu numbers", g->level->path, index, transforms[i].key,
                       transforms[i].width);
        for (size_t k = 0; numbers == 4 && length > 0 && k < numbers; k++)
            json_array_set_new(list, k, json_real(json_number_value(json_array_get(list, k)) / length));
    }
}

// Moves the node's mesh to a child for each instance, under the same name.
static void expand_instances(gltf *g, size_t index, json_t *node, const json_t *attributes) {
    level *l = g->level;
    json_t *nodes = json_object_get(g->root, "nodes");
    if (!json_is_array(json_object_get(node, "children")))
        json_object_set_new(node, "children", json_array());
    size_t first = json_array_size(nodes), instances = 0;
    for (size_t t = 0; t < 3 && !l->failed; t++) {
        const json_t *accessor = json_object_get(attributes, transforms[t].attribute);
        size_t count = 0, width = transforms[t].width;
        double *values = accessor ? gltf_read_accessor(g, accessor, width, &count) : NULL;
        if (values && instances > 0 && count != instances)
            level_fail(l, "%s: nodes[%zu]: the attributes of " INSTANCING " differ in length", l->path, index);
        else if (first + count > LEVEL_MAX_BODIES)
            level_fail(l, "%s: makes more than the limit of %d bodies", l->path, LEVEL_MAX_BODIES);
        for (size_t i = 0; values && i < count && !l->failed; i++) {
            if (i == instances) {
                json_array_append_new(json_object_get(node, "children"),
                                      json_integer((json_int_t)first + (json_int_t)instances++));
                json_array_append_new(nodes, json_pack("{sOsO}", "name", json_object_get(node, "name"), "mesh",
                                                       json_object_get(node, "mesh")));
            }
            json_t *list = json_array();
            for (size_t k = 0; k < width; k++)
                json_array_append_new(list, json_real(values[i * width + k]));
            json_object_set_new(json_array_get(nodes, first + i), transforms[t].key, list);
        }
        free(values);
    }
    if (instances > 0)
        json_object_del(node, "mesh");
}

static void prepare_nodes(gltf *g) {
    const json_t *nodes = json_object_get(g->root, "nodes");
    for (size_t i = 0; i < json_array_size(nodes) && !g->level->failed; i++) {
        json_t *node = json_array_get(nodes, i);
        check_transforms(g, i, node);
        check_weights(g, "nodes", i, node);
        if (json_string_length(json_object_get(node, "name")) == 0)
            json_object_set_new(node, "name", json_sprintf("nodes[%zu]", i));
        if (json_object_get(node, "skin"))
            level_warn(g->level, "nodes[%zu] has a skeleton, and is taken in its unposed shape", i);
        const json_t *mesh = json_object_get(node, "mesh"), *instancing = extension_of(node, INSTANCING);
        if (mesh && gltf_entry(g, "meshes", mesh) && instancing)
            expand_instances(g, i, node, json_object_get(instancing, "attributes"));
        keep_only(node, " name mesh children translation rotation scale matrix ");
    }
}

// A node reached twice would be a cycle, or a tree that doubles with every level.
static void check_tree(gltf *g, const json_t *list, bool *seen, int depth) {
    level *l = g->level;
    if (list && !json_is_array(list))
        level_fail(l, "%s: a scene's nodes or a node's children are not a list", l->path);
    for (size_t i = 0; i < json_array_size(list) && !l->failed; i++) {
        const json_t *node = gltf_entry(g, "nodes", json_array_get(list, i));
        json_int_t index = json_integer_value(json_array_get(list, i));
        if (!node)
            return;
        if (seen[index])
            level_fail(l, "%s: nodes[%lld] is in the scene twice, or inside itself", l->path, index);
        if (depth > LEVEL_MAX_DEPTH)
            level_fail(l, "%s: nodes[%lld] is nested deeper than the limit of %d", l->path, index, LEVEL_MAX_DEPTH);
        seen[index] = true;
        check_tree(g, json_object_get(node, "children"), seen, depth + 1);
    }
}

static void choose_scene(gltf *g) {
    if (!json_object_get(g->root, "scene"))
        json_object_set_new(g->root, "scene", json_integer(0));
    const json_t *index = json_object_get(g->root, "scene");
    json_t *chosen = gltf_entry(g, "scenes", index);
    size_t scenes = json_array_size(json_object_get(g->root, "scenes"));
    if (scenes > 1)
        level_warn(g->level, "of the file's %zu scenes only the default, scenes[%lld], is read", scenes,
                   json_integer_value(index));
    keep_only(chosen, " nodes ");
    bool *seen = heap_zeroed(json_array_size(json_object_get(g->root, "nodes")), sizeof *seen);
    check_tree(g, json_object_get(chosen, "nodes"), seen, 1);
    free(seen);
}

bool gltf_read(level *l, blob *file) {
    gltf g = {.level = l};
    blob chunk;
    if (gltf_open(&g, file, &chunk) && check_extensions(&g) && gltf_join_buffers(&g, chunk)) {
        keep_only(g.root, " asset scene scenes nodes meshes accessors bufferViews ");
        prepare_meshes(&g);
        prepare_nodes(&g);
        choose_scene(&g);
    }
    if (!l->failed) {
        free(file->data);
        *file = gltf_pack(&g);
    }
    json_decref(g.root);
    free(g.bytes);
    return !l->failed && assimp_read(l, *file, "glb");
}
