// Which nodes of a scene are solid, and in what form.
#include "tools/import/scene/scene.h"

#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/scene/bodies.h"
#include "tools/import/scene/marks.h"

size_t scene_add_node(scene *s, scene_node node) {
    scene_mesh *mesh = &s->meshes[node.mesh];
    if ((mesh->index_count == 0 && mesh->primitive.kind == PRIMITIVE_NONE) ||
        !level_has_room(s->level, s->node_count + 1))
        return 0;
    mesh->uses++;
    HEAP_RESERVE(s->nodes, s->node_capacity, s->node_count + 1);
    s->nodes[s->node_count++] = node;
    return s->node_count;
}

// The first node by which the file says what collides, so that the nodes that say nothing do not.
static const scene_node *first_declared(const scene *s, const collision_mark *marks) {
    for (size_t i = 0; i < s->node_count; i++) {
        const scene_node *node = &s->nodes[i];
        bool declared = node->collider ? !node->trigger : marks[i] == MARK_GODOT_MESH || marks[i] == MARK_GODOT_CONVEX;
        if (declared && !node->choice.skipped)
            return node;
    }
    return NULL;
}

static collider_form form_of(const scene_node *node, collision_mark mark) {
    if (node->collider)
        return node->collider;
    if (mark == MARK_GODOT_CONVEX || mark == MARK_GODOT_RIGID)
        return COLLIDER_HULL;
    return mark == MARK_UNREAL ? COLLIDER_HULLS : COLLIDER_MESH;
}

static void add_bodies(scene *s) {
    level *l = s->level;
    collision_mark *marks = marks_resolve(s);
    const scene_node *declared = first_declared(s, marks);
    body_maker maker = bodies_open(s);
    bool by_file = !rules_explicit(l->rules);
    size_t undeclared = 0, vanished = 0;
    for (size_t i = 0; i < s->node_count && !l->failed; i++) {
        const scene_node *node = &s->nodes[i];
        progress_show("placing", i, s->node_count);
        if (node->choice.skipped || (marks[i] == MARK_GODOT_NAVMESH && !node->choice.solid))
            continue;
        bool plain = !node->collider && marks[i] == MARK_NONE;
        bool solid = by_file && (plain ? !declared && !node->trigger : marks[i] != MARK_REPLACED);
        undeclared += by_file && plain && declared && !node->has_collider;
        const vec *axis = node->place.axis;
        if (vec_length(axis[0]) + vec_length(axis[1]) + vec_length(axis[2]) == 0)
            vanished += solid || node->choice.solid;
        else
            bodies_add(&maker, node, form_of(node, marks[i]), solid);
    }
    if (declared && undeclared > 0)
        level_warn(l, "nodes left out for having no %s such as that of \"%s\": %zu; --all-solid keeps them",
                   declared->collider ? "collider" : "collision mark",
                   declared->name ? declared->name : declared->mesh_name, undeclared);
    if (vanished > 0)
        level_warn(l, "nodes left out for having a scale of 0: %zu", vanished);
    bodies_close(&maker);
    free(marks);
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
    for (size_t i = 0; i < s->mesh_count; i++)
        scene_mesh_free(&s->meshes[i]);
    free(s->meshes);
    free(s->nodes);
    free(s->slots);
    free(s->last_users);
    return level_check_solid(l, "nodes");
}

bool scene_finish_single(scene *s) {
    scene_add_node(s, (scene_node){.place = affine_scaling(1, 1, 1), .choice = rules_start(s->level->rules)});
    return scene_finish(s);
}
