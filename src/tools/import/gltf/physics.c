// Colliders and triggers in glTF. Each extension has changed over the years, and all these forms are in use:
//
//     OMI_physics_body          collider: {shape} or trigger: {shape}, into OMI_physics_shape's list. Godot from 4.3.
//     OMI_physics_shape         {shape} on the node, inside a body whose type may be "trigger".
//     OMI_collider              {collider} on the node, into a list of its own; isTrigger marks a trigger.
//     KHR_physics_rigid_bodies  collider or trigger: {geometry: {shape | mesh | node, convexHull}}, with the shapes in
//                               KHR_implicit_shapes. Early drafts had {shape}, and named the list KHR_collision_shapes.
#include "tools/import/gltf/gltf.h"

#include <glib.h>

#define OMI_BODY "OMI_physics_body"
#define OMI_SHAPE "OMI_physics_shape"
#define OMI_COLLIDER "OMI_collider"
#define KHR_BODY "KHR_physics_rigid_bodies"

// An endless plane becomes a square of this side, in metres: wider than a level, and far within the coordinate limit.
static const double plane_side = 20000;

static bool is_type(const json_t *object, const char *type) {
    return g_strcmp0(json_string_value(json_object_get(object, "type")), type) == 0;
}

static const json_t *body_of(const json_t *node) {
    const json_t *khronos = gltf_extension(node, KHR_BODY);
    return khronos ? khronos : gltf_extension(node, OMI_BODY);
}

bool gltf_is_solid(const json_t *node) {
    return body_of(node) && !gltf_is_trigger(node);
}

bool gltf_is_trigger(const json_t *node) {
    const json_t *body = body_of(node);
    return (json_object_get(body, "trigger") && !json_object_get(body, "collider")) || is_type(body, "trigger");
}

static bool declares_physics(const json_t *node) {
    return body_of(node) || gltf_extension(node, OMI_SHAPE) || gltf_extension(node, OMI_COLLIDER);
}

// Godot's "create static body" puts the body inside the mesh that it is made for.
bool gltf_has_physics(const gltf *g, const json_t *node) {
    const json_t *children = json_object_get(node, "children"), *nodes = json_object_get(g->root, "nodes");
    for (size_t i = 0; json_object_get(node, "mesh") && i < json_array_size(children); i++) {
        const json_t *child = json_array_get(nodes, (size_t)json_number_value(json_array_get(children, i)));
        if (declares_physics(child) && !gltf_is_trigger(child))
            return true;
    }
    return declares_physics(node);
}

static double measure(gltf *g, const scene_node *placed, const json_t *shape, const char *key, double fallback) {
    const json_t *value = json_object_get(shape, key);
    double number = value ? json_number_value(value) : fallback;
    if ((value && !json_is_number(value)) || number < 0 || number > LEVEL_MAX_COORDINATE)
        level_fail(g->level, "%s: node \"%s\": its collider's %s is not a number from 0 to %g", g->level->path,
                   placed->name, key, LEVEL_MAX_COORDINATE);
    return number;
}

static scene_primitive round_primitive(gltf *g, const scene_node *placed, const json_t *measures, bool capsule,
                                       bool khronos) {
    double radius = measure(g, placed, measures, "radius", khronos ? 0.25 : 0.5);
    scene_primitive p = {.kind = capsule ? PRIMITIVE_CAPSULE : PRIMITIVE_CYLINDER};
    p.radii[0] = measure(g, placed, measures, "radiusBottom", radius);
    p.radii[1] = measure(g, placed, measures, "radiusTop", radius);
    // Where OMI's capsule has one radius, as from Godot, its height takes in the caps.
    bool capped = capsule && !khronos && json_object_get(measures, "radius");
    p.height = measure(g, placed, measures, "height", khronos ? 0.5 : capsule && !capped ? 1 : 2);
    p.height = capped ? greater(p.height - 2 * radius, 0) : p.height;
    return p;
}

static scene_primitive primitive_of(gltf *g, const scene_node *placed, const json_t *shape, const json_t *measures,
                                    bool khronos) {
    level *l = g->level;
    if (is_type(shape, "capsule") || is_type(shape, "cylinder"))
        return round_primitive(g, placed, measures, is_type(shape, "capsule"), khronos);
    if (is_type(shape, "sphere")) {
        double radius = measure(g, placed, measures, "radius", 0.5);
        return (scene_primitive){.kind = PRIMITIVE_CAPSULE, .radii = {radius, radius}};
    }
    vec size = vec_of(1, 1, 1);
    if (is_type(shape, "plane")) {
        size = vec_of(measure(g, placed, measures, "sizeX", plane_side), 0,
                      measure(g, placed, measures, "sizeZ", plane_side));
        if (!json_object_get(measures, "sizeX") || !json_object_get(measures, "sizeZ"))
            level_warn(l, "node \"%s\" is an endless plane, which is cut to a width of %g", placed->name, plane_side);
    } else if (!is_type(shape, "box")) {
        const char *type = json_string_value(json_object_get(shape, "type"));
        level_fail(l, "%s: node \"%s\": its collider has the unknown type \"%.40s\"", l->path, placed->name,
                   type ? type : "");
    } else if (!gltf_numbers(measures, "size", size.axis, 3)) {
        level_fail(l, "%s: node \"%s\": its collider's size is not 3 numbers", l->path, placed->name);
    }
    return (scene_primitive){.kind = PRIMITIVE_BOX, .half = vec_abs(vec_scale(size, 0.5))};
}

static void add_collider(gltf *g, scene_node placed, size_t mesh, bool convex, bool trigger) {
    // A trigger beside a collider, or one of the oldest form, has not got its layers from the walk.
    if (trigger && !placed.trigger)
        placed.choice.layers = g->level->rules->trigger_layers;
    placed.trigger = trigger;
    placed.mesh = mesh;
    placed.collider = convex ? COLLIDER_HULL : COLLIDER_MESH;
    if (!g->level->failed)
        scene_add_node(&g->scene, placed);
}

static void add_shape(gltf *g, scene_node placed, json_t *shape, bool khronos, bool trigger) {
    const char *type = json_string_value(json_object_get(shape, "type"));
    const json_t *measures = type && json_object_get(shape, type) ? json_object_get(shape, type) : shape;
    trigger |= json_is_true(json_object_get(measures, "isTrigger"));
    bool convex =
        is_type(shape, "convex") || is_type(shape, "hull") || json_is_true(json_object_get(measures, "convexHull"));
    if (convex || is_type(shape, "trimesh") || is_type(shape, "mesh")) {
        add_collider(g, placed, gltf_mesh(g, json_object_get(measures, "mesh")), convex, trigger);
    } else if (shape) {
        if (!json_is_integer(json_object_get(shape, "#mesh"))) {
            size_t mesh = scene_begin_mesh(&g->scene);
            g->scene.meshes[mesh].primitive = primitive_of(g, &placed, shape, measures, khronos);
            json_object_set_new(shape, "#mesh", json_integer((json_int_t)mesh));
        }
        add_collider(g, placed, (size_t)json_integer_value(json_object_get(shape, "#mesh")), true, trigger);
    }
}

// The meshes of a node and of all inside it, in that node's own frame. It need not be in the scene, so `left` counts
// down the nodes that a tree can have.
static void gather_meshes(gltf *g, const json_t *index, affine map, int depth, size_t *left) {
    const json_t *node = gltf_entry(g, g->root, "nodes", index), *children = json_object_get(node, "children");
    if (depth > LEVEL_MAX_DEPTH || (*left)-- == 0)
        level_fail(g->level,
                   "%s: nodes[%.0f], a collider's geometry, is inside itself or nested deeper than the limit of %d",
                   g->level->path, json_number_value(index), LEVEL_MAX_DEPTH);
    if (json_object_get(node, "mesh"))
        gltf_add_faces(g, json_object_get(node, "mesh"), &map, NULL);
    for (size_t i = 0; i < json_array_size(children) && !g->level->failed; i++) {
        const json_t *child = json_array_get(children, i);
        gather_meshes(g, child, affine_compose(map, gltf_transform(g, child)), depth + 1, left);
    }
}

static size_t mesh_of_node(gltf *g, const json_t *index) {
    json_t *node = gltf_entry(g, g->root, "nodes", index);
    const json_t *note = json_object_get(node, "#mesh");
    if (json_is_integer(note))
        return (size_t)json_integer_value(note);
    if (json_array_size(json_object_get(node, "children")) == 0)
        return gltf_mesh(g, json_object_get(node, "mesh"));
    size_t mesh = scene_begin_mesh(&g->scene), left = json_array_size(json_object_get(g->root, "nodes"));
    gather_meshes(g, index, affine_scaling(1, 1, 1), 1, &left);
    json_object_set_new(node, "#mesh", json_integer((json_int_t)mesh));
    return mesh;
}

// `part` is a body's collider or trigger. One without a shape only groups those inside it.
static void add_part(gltf *g, scene_node placed, const json_t *part, bool khronos, bool trigger) {
    const json_t *geometry = json_object_get(part, "geometry") ? json_object_get(part, "geometry") : part;
    const json_t *shape = json_object_get(geometry, "shape"), *mesh = json_object_get(geometry, "mesh");
    const json_t *node = json_object_get(geometry, "node");
    const json_t *list = gltf_extension(g->root, khronos ? "KHR_implicit_shapes" : OMI_SHAPE);
    if (khronos && !list)
        list = gltf_extension(g->root, "KHR_collision_shapes");
    if (shape && json_number_value(shape) != -1) // OMI writes -1 for none.
        add_shape(g, placed, gltf_entry(g, list, "shapes", shape), khronos, trigger);
    else if (mesh || node)
        add_collider(g, placed, mesh ? gltf_mesh(g, mesh) : mesh_of_node(g, node),
                     json_is_true(json_object_get(geometry, "convexHull")), trigger);
}

void gltf_add_colliders(gltf *g, const json_t *node, scene_node placed) {
    const json_t *body = body_of(node), *oldest = json_object_get(gltf_extension(node, OMI_COLLIDER), "collider");
    bool khronos = gltf_extension(node, KHR_BODY);
    add_part(g, placed, json_object_get(body, "trigger"), khronos, true);
    add_part(g, placed, gltf_extension(node, OMI_SHAPE), false, placed.trigger);
    if (oldest)
        add_shape(g, placed, gltf_entry(g, gltf_extension(g->root, OMI_COLLIDER), "colliders", oldest), false,
                  placed.trigger);
    add_part(g, placed, json_object_get(body, "collider"), khronos, false);
}
