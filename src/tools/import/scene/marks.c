#include "tools/import/scene/marks.h"

#include "tools/import/heap.h"

#include <string.h>

enum { UNREAL_PREFIX_LENGTH = 4 };

// Godot takes a word in any case: anywhere after a dollar sign, or at the end after a hyphen or an underscore. A copy's
// number may follow, as in Wall-col.001. It has turned the characters that a node's name cannot hold into underscores.
static bool has_word(const char *name, const char *word) {
    if (!name)
        return false;
    size_t end = strlen(name), length = strlen(word);
    for (const char *sign = strchr(name, '$'); sign; sign = strchr(sign + 1, '$'))
        if (strncasecmp(sign + 1, word, length) == 0)
            return true;
    while (end > 0 && strchr("0123456789 \t_.:@/\"%", name[end - 1]))
        end--;
    return end > length && strchr("-_", name[end - length - 1]) && strncasecmp(name + end - length, word, length) == 0;
}

static bool is_unreal(const char *name) {
    static const char *const prefixes[] = {"UCX_", "UBX_", "USP_", "UCP_"};
    for (size_t i = 0; name && i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncasecmp(name, prefixes[i], UNREAL_PREFIX_LENGTH) == 0)
            return true;
    return false;
}

collision_mark mark_of(const char *name, const char *mesh_name) {
    // In the order in which Godot's scene importer tries them. Some end the search without making a collider.
    static const struct {
        const char *word;
        collision_mark mark;
    } words[] = {{"occ", MARK_NONE},
                 {"navmesh", MARK_GODOT_NAVMESH},
                 {"colonly", MARK_GODOT_MESH},
                 {"convcolonly", MARK_GODOT_CONVEX},
                 {"rigid", MARK_GODOT_RIGID},
                 {"col", MARK_GODOT_MESH},
                 {"convcol", MARK_GODOT_CONVEX},
                 {"vehicle", MARK_NONE},
                 {"wheel", MARK_NONE}};
    if (is_unreal(name))
        return MARK_UNREAL;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (has_word(name, words[i].word))
            return words[i].mark;
    if (is_unreal(mesh_name))
        return MARK_UNREAL;
    return has_word(mesh_name, "col")       ? MARK_GODOT_MESH
           : has_word(mesh_name, "convcol") ? MARK_GODOT_CONVEX
                                            : MARK_NONE;
}

level_choice mark_prune(level_choice choice, const char *name, bool has_mesh) {
    choice.skipped |= !choice.solid && (has_word(name, "noimp") || (has_mesh && has_word(name, "occonly")));
    return choice;
}

// Godot keeps the collider that it has made for a mesh, and gives it to the later nodes that use that mesh.
static void share_godot_marks(const scene *s, collision_mark *marks) {
    collision_mark *by_mesh = heap_zeroed(s->mesh_count, sizeof *by_mesh);
    for (size_t i = 0; i < s->node_count; i++) {
        collision_mark *shared = &by_mesh[s->nodes[i].mesh];
        if (marks[i] == MARK_NONE && !s->nodes[i].collider)
            marks[i] = *shared;
        else if (*shared == MARK_NONE && (marks[i] == MARK_GODOT_MESH || marks[i] == MARK_GODOT_CONVEX))
            *shared = marks[i];
    }
    free(by_mesh);
}

// In an index of nodes, a key leads to the one node that has it, or to this.
enum { SEVERAL = -1 };

static void index_node(json_t *index, const char *key, size_t node) {
    json_object_set_new_nocheck(index, key, json_integer(json_object_get(index, key) ? SEVERAL : (json_int_t)node));
}

static char *name_and_place(const char *name, const scene_node *node) {
    vec at = node->place.origin; // Six digits, as files hold float32.
    return heap_print("%.6g %.6g %.6g %s", at.x + 0.0, at.y + 0.0, at.z + 0.0, name);
}

static const char *hull_name(const scene_node *hull) {
    return is_unreal(hull->name) ? hull->name : hull->mesh_name;
}

// UCX_Rock_01 belongs to Rock_01 if there is such a node, and otherwise is hull 01 of Rock. The caller frees the name.
static char *unreal_target(const scene_node *hull, const json_t *by_name) {
    char *target = heap_print("%s", hull_name(hull) + UNREAL_PREFIX_LENGTH);
    size_t length = strlen(target), end = length;
    while (end > 0 && target[end - 1] >= '0' && target[end - 1] <= '9')
        end--;
    if (!json_object_get(by_name, target) && end > 0 && end < length && strchr("_.", target[end - 1]))
        target[end - 1] = '\0';
    return target;
}

// A hull takes its node's layers, unless a pattern gives it its own. It does not take a --skip, which may be meant for
// all that is only drawn.
static void stand_in(level *l, scene_node *hull, const scene_node *node) {
    if (node->choice.skipped)
        level_warn(l, "\"%s\" is skipped, but its hull \"%s\" is not", node->name, hull_name(hull));
    else if (node->choice.layers != l->rules->layers &&
             !rules_match(l->rules, (rule_subject){.name = hull->name}).has_layers)
        hull->choice.layers = node->choice.layers;
}

// A hull stands in for one node. Among namesakes that is its parent, or the one at its own place. Where neither
// tells, all stay solid: a mesh too many is better than a wall too few.
static void replace_unreal_targets(scene *s, collision_mark *marks) {
    json_t *by_name = json_object(), *by_place = json_object();
    for (size_t i = 0; i < s->node_count; i++) {
        const scene_node *node = &s->nodes[i];
        if (!node->name || node->collider || marks[i] == MARK_UNREAL)
            continue;
        char *key = name_and_place(node->name, node);
        index_node(by_name, node->name, i);
        index_node(by_place, key, i);
        free(key);
    }
    for (size_t i = 0; i < s->node_count; i++) {
        scene_node *hull = &s->nodes[i];
        if (marks[i] != MARK_UNREAL || hull->choice.skipped)
            continue;
        char *target = unreal_target(hull, by_name), *key = name_and_place(target, hull);
        const json_t *found = json_object_get(by_name, target);
        if (json_integer_value(found) == SEVERAL)
            found = json_object_get(by_place, key);
        json_int_t node = found ? json_integer_value(found) : SEVERAL;
        const char *parent = hull->parent ? s->nodes[hull->parent - 1].name : NULL;
        if (parent && strcmp(parent, target) == 0)
            node = (json_int_t)hull->parent - 1;
        if (node != SEVERAL && marks[node] == MARK_NONE)
            marks[node] = MARK_REPLACED;
        if (node != SEVERAL && marks[node] == MARK_REPLACED)
            stand_in(s->level, hull, &s->nodes[node]);
        free(key);
        free(target);
    }
    json_decref(by_place);
    json_decref(by_name);
}

collision_mark *marks_resolve(scene *s) {
    collision_mark *marks = heap_zeroed(s->node_count, sizeof *marks);
    bool unreal = false;
    for (size_t i = 0; i < s->node_count; i++) {
        marks[i] = s->nodes[i].collider ? MARK_NONE : mark_of(s->nodes[i].name, s->nodes[i].mesh_name);
        unreal |= marks[i] == MARK_UNREAL;
    }
    share_godot_marks(s, marks);
    if (unreal)
        replace_unreal_targets(s, marks);
    return marks;
}
