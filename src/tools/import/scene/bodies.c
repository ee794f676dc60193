// From a solid node to its bodies, and how nodes that share a mesh share a shape.
#include "tools/import/scene/bodies.h"

#include "tools/import/heap.h"

#include <assert.h>
#include <string.h>

// Scales to metres, turns the file's up axis to y, and mirrors. The flags go before what the file states.
static affine world_transform(const scene *s) {
    const level_rules *rules = s->level->rules;
    double k = rules->scale_given || s->unit == 0 ? rules->scale : s->unit;
    double u = !rules->up && s->upside_down ? -k : k;
    int up = rules->up ? rules->up : s->up, mirror = rules->mirror ? rules->mirror : s->mirror;
    affine turn = affine_scaling(k, u, u);
    if (up == 'z')
        turn = (affine){.axis = {vec_of(k, 0, 0), vec_of(0, 0, -u), vec_of(0, u, 0)}};
    if (up == 'x')
        turn = (affine){.axis = {vec_of(0, u, 0), vec_of(-u, 0, 0), vec_of(0, 0, k)}};
    return affine_compose(affine_scaling(mirror == 'x' ? -1 : 1, mirror == 'y' ? -1 : 1, mirror == 'z' ? -1 : 1), turn);
}

static void quaternion_of(const vec axis[3], double out[4]) {
    // Row i is the quaternion times four times its component i. The largest is the best conditioned.
    vec x = axis[0], y = axis[1], z = axis[2];
    const double rows[4][4] = {
        {1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
        {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
        {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
        {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z},
    };
    int best = 3;
    for (int i = 0; i < 3; i++)
        if (rows[i][i] > rows[best][best])
            best = i;
    for (int i = 0; i < 4; i++)
        out[i] = rows[best][i] / (2 * sqrt(rows[best][best]));
}

// Moves the turn and the uniform scale of `map` into the body, and leaves the stretch, shear and mirror, which a
// body cannot have. That is rounded to what a file's float32 numbers can tell apart, so that copies agree on it.
static void take_pose(affine *map, level_body *body) {
    double scale = vec_length(map->axis[0]);
    vec normal = vec_cross(map->axis[0], map->axis[1]);
    if (!(vec_length(normal) > 1e-6 * scale * vec_length(map->axis[1])))
        return;
    vec turn[3] = {vec_scale(map->axis[0], 1 / scale), {{0, 0, 0}}, vec_scale(normal, 1 / vec_length(normal))};
    turn[1] = vec_cross(turn[2], turn[0]);
    quaternion_of(turn, body->quaternion);
    body->scale = fabs(scale - 1) < 1e-6 ? 1 : scale;
    for (int i = 0; i < 3; i++) {
        vec column = vec_scale(map->axis[i], 1 / scale);
        double step = ldexp(1, vec_length(column) > 0 ? ilogb(1.4 * vec_length(column)) - 19 : 0);
        for (int k = 0; k < 3; k++)
            map->axis[i].axis[k] = round(vec_dot(column, turn[k]) / step) * step + 0.0;
    }
}

static level_shape shape_of(const scene_mesh *mesh, collider_form form, const affine *map) {
    if (mesh->primitive.kind != PRIMITIVE_NONE)
        return primitive_shape(&mesh->primitive, map);
    return form == COLLIDER_MESH ? scene_mesh_shape(mesh, map) : scene_hull_shape(mesh, map, form == COLLIDER_HULLS);
}

static void add_body(body_maker *maker, const scene_node *node, size_t index, collider_form form, uint32_t layers) {
    level *l = maker->scene->level;
    const scene_mesh *mesh = &maker->scene->meshes[index];
    struct {
        affine map;
        uint64_t mesh, form;
    } key = {affine_compose(world_transform(maker->scene), node->place), index, form};
    level_body body = {.position = key.map.origin, .layers = layers, .source.name = node->name};
    // A hull has no triangles of its own, so it takes the material of the mesh's first.
    if (mesh->palette_count == 1 || (mesh->palette_count > 1 && form != COLLIDER_MESH))
        body.material = mesh->palette[0];
    if (!isfinite(affine_determinant(&key.map)) || !isfinite(vec_length(key.map.origin))) {
        level_fail(l, "%s: node \"%s\": its transform is not finite", l->path, node->name ? node->name : "");
        return;
    }
    key.map.origin = vec_of(0, 0, 0);
    if (mesh->uses > 1 || mesh->primitive.kind != PRIMITIVE_NONE)
        take_pose(&key.map, &body);
    const json_t *known = json_object_getn(maker->shapes, (const char *)&key, sizeof key);
    if (known) {
        body.shape = (size_t)json_integer_value(known);
    } else {
        level_shape shape = shape_of(mesh, form, &key.map);
        // A hull of n points has about 2n triangles.
        maker->stored += mesh->index_count ? mesh->index_count / 3 : shape.ends ? 2 * shape.ends[0] : 0;
        body.shape = level_add_shape(l, shape);
        json_object_setn_new_nocheck(maker->shapes, (const char *)&key, sizeof key,
                                     json_integer((json_int_t)body.shape));
    }
    if (maker->stored > LEVEL_MAX_TRIANGLES)
        level_fail(l, "%s: its stretched copies come to more than the limit of %d triangles", l->path,
                   LEVEL_MAX_TRIANGLES);
    l->triangles += mesh->index_count / 3;
    l->triggers += node->trigger && layers == l->rules->trigger_layers;
    level_add_body(l, body);
}

enum { LEFT_OUT = -1 };

// The layers of the node's triangles of one material, or LEFT_OUT.
static int64_t layers_of(const level *l, const scene_node *node, uint16_t material, bool solid) {
    level_body body = {.material = material};
    if (!level_resolve(l, node->choice, solid, &body))
        return LEFT_OUT;
    return node->trigger ? node->choice.layers : body.layers;
}

// The mesh of those triangles whose entry in `layers`, which follows the palette, is `wanted`. Copies share it.
static size_t part_of(body_maker *maker, size_t whole, const int64_t *layers, int64_t wanted) {
    const scene_mesh *mesh = &maker->scene->meshes[whole];
    assert(mesh->palette || mesh->palette_count == 0);
    size_t size = sizeof whole + mesh->palette_count, taken = 0, part = whole;
    char *key = memcpy(heap_alloc(size), &whole, sizeof whole);
    for (size_t i = 0; i < mesh->palette_count; i++) {
        maker->wanted[mesh->palette[i]] = layers[i] == wanted;
        key[sizeof whole + i] = (char)(layers[i] == wanted);
        taken += layers[i] == wanted;
    }
    const json_t *known = json_object_getn(maker->parts, key, size);
    if (known) {
        part = (size_t)json_integer_value(known);
    } else if (taken < mesh->palette_count) {
        part = scene_copy_part(maker->scene, whole, maker->wanted);
        json_object_setn_new_nocheck(maker->parts, key, size, json_integer((json_int_t)part));
    }
    free(key);
    return part;
}

void bodies_add(body_maker *maker, const scene_node *node, collider_form form, bool solid) {
    const level *l = maker->scene->level;
    const scene_mesh *mesh = &maker->scene->meshes[node->mesh];
    size_t count = mesh->palette_count ? mesh->palette_count : 1; // A primitive has no material.
    int64_t *layers = heap_zeroed(count, sizeof *layers);
    for (size_t i = 0; i < count; i++)
        layers[i] = layers_of(l, node, mesh->palette ? mesh->palette[i] : 0, solid);
    // A body has one set of layers, so materials that differ in them become separate bodies.
    for (size_t i = 0; i < count && !l->failed; i++) {
        int64_t these = layers[i];
        if (these == LEFT_OUT)
            continue;
        add_body(maker, node, count == 1 ? node->mesh : part_of(maker, node->mesh, layers, these), form,
                 (uint32_t)these);
        for (size_t k = i; k < count; k++)
            layers[k] = layers[k] == these ? LEFT_OUT : layers[k];
    }
    free(layers);
}

body_maker bodies_open(scene *s) {
    return (body_maker){s, json_object(), json_object(), heap_zeroed(s->level->material_count, sizeof(bool)), 0};
}

void bodies_close(body_maker *maker) {
    json_decref(maker->shapes);
    json_decref(maker->parts);
    free(maker->wanted);
}
