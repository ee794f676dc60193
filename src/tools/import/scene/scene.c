// From nodes to bodies: which are solid, and how those that share a mesh share a shape.
#include "tools/import/scene/scene.h"

#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/scene/marks.h"

#include <string.h>

void scene_add_node(scene *s, scene_node node) {
    if (s->meshes[node.mesh].index_count == 0)
        return;
    s->meshes[node.mesh].uses++;
    HEAP_RESERVE(s->nodes, s->node_capacity, s->node_count + 1);
    s->nodes[s->node_count++] = node;
}

// --scale, and the turn that takes the file's up axis to y.
static affine world_transform(const level_rules *rules) {
    double k = rules->scale;
    if (rules->up == 'z')
        return (affine){.axis = {vec_of(k, 0, 0), vec_of(0, 0, -k), vec_of(0, k, 0)}};
    if (rules->up == 'x')
        return (affine){.axis = {vec_of(0, k, 0), vec_of(-k, 0, 0), vec_of(0, 0, k)}};
    return affine_scaling(k, k, k);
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

static bool add_body(scene *s, const scene_node *node, collision_mark mark, json_t *shapes, size_t *stored) {
    level *l = s->level;
    const scene_mesh *mesh = &s->meshes[node->mesh];
    struct {
        affine map;
        uint64_t mesh, mark;
    } key = {affine_compose(world_transform(l->rules), node->place), node->mesh, mark == MARK_GODOT_MESH ? 0 : mark};
    level_body body = {.position = key.map.origin, .layers = node->choice.layers, .source.name = node->name};
    if (!isfinite(affine_determinant(&key.map)) || !isfinite(vec_length(key.map.origin)))
        return level_fail(l, "%s: node \"%s\": its transform is not finite", l->path, node->name ? node->name : "");
    key.map.origin = vec_of(0, 0, 0);
    if (mesh->uses > 1)
        take_pose(&key.map, &body);
    const json_t *known = json_object_getn(shapes, (const char *)&key, sizeof key);
    if (known) {
        body.shape = (size_t)json_integer_value(known);
    } else {
        *stored += mesh->index_count / 3;
        if (*stored > LEVEL_MAX_TRIANGLES)
            return level_fail(l, "%s: its stretched copies come to more than the limit of %d triangles", l->path,
                              LEVEL_MAX_TRIANGLES);
        body.shape = level_add_shape(l, key.mark == MARK_NONE ? scene_mesh_shape(mesh, &key.map)
                                                              : scene_hull_shape(mesh, &key.map, mark == MARK_UNREAL));
        json_object_setn_new_nocheck(shapes, (const char *)&key, sizeof key, json_integer((json_int_t)body.shape));
    }
    l->triangles += mesh->index_count / 3;
    return level_add_body(l, body);
}

static collision_mark node_mark(const scene_node *node) {
    collision_mark mark = mark_of(node->name);
    return mark != MARK_NONE ? mark : mark_of(node->mesh_name);
}

// Notes the names of the meshes that Unreal hulls stand in for, and returns a node with a Godot mark, if any.
static const scene_node *survey_marks(const scene *s, json_t *replaced) {
    const scene_node *godot = NULL;
    for (const scene_node *node = s->nodes; node < s->nodes + s->node_count; node++) {
        collision_mark mark = node->choice.skipped ? MARK_NONE : node_mark(node);
        if (mark == MARK_UNREAL) {
            size_t stem;
            const char *target = mark_unreal_target(mark_of(node->name) == mark ? node->name : node->mesh_name, &stem);
            json_object_set_new_nocheck(replaced, target, json_null());
            json_object_setn_new_nocheck(replaced, target, stem, json_null());
        } else if (mark != MARK_NONE && !godot) {
            godot = node;
        }
    }
    return godot;
}

static void add_bodies(scene *s) {
    level *l = s->level;
    json_t *shapes = json_object(), *replaced = json_object();
    const scene_node *godot = survey_marks(s, replaced);
    size_t stored = 0, unmarked = 0, vanished = 0;
    for (size_t i = 0; i < s->node_count && !l->failed; i++) {
        const scene_node *node = &s->nodes[i];
        collision_mark mark = node_mark(node);
        progress_show("placing", i, s->node_count);
        if (node->choice.skipped || (rules_explicit(l->rules) && !node->choice.solid))
            continue;
        if (!node->choice.solid && mark == MARK_NONE) {
            if (node->name && json_object_get(replaced, node->name))
                continue;
            unmarked += godot != NULL;
            if (godot)
                continue;
        }
        const vec *axis = node->place.axis;
        if (vec_length(axis[0]) + vec_length(axis[1]) + vec_length(axis[2]) == 0)
            vanished++;
        else
            add_body(s, node, mark, shapes, &stored);
    }
    if (godot && unmarked > 0)
        level_warn(l, "nodes left out for having no collision mark such as that of \"%s\": %zu; --all-solid keeps them",
                   godot->name ? godot->name : godot->mesh_name, unmarked);
    if (vanished > 0)
        level_warn(l, "nodes left out for having a scale of 0: %zu", vanished);
    json_decref(replaced);
    json_decref(shapes);
}

bool scene_finish(scene *s) {
    level *l = s->level;
    if (s->node_count == 0)
        level_fail(l, "%s: holds no triangles%s", l->path, s->lines_and_points ? ", only lines or points" : "");
    else if (!l->failed)
        add_bodies(s);
    if (s->lines_and_points > 0)
        level_warn(l, "lines and points are left out, as they have no surface");
    if (s->crossed_faces > 0)
        level_warn(l, "faces that cross themselves, and so may be filled otherwise than in the editor: %zu",
                   s->crossed_faces);
    for (size_t i = 0; i < s->mesh_count; i++) {
        free(s->meshes[i].points);
        free(s->meshes[i].indices);
    }
    free(s->meshes);
    free(s->nodes);
    free(s->slots);
    return level_check_solid(l, "nodes");
}
