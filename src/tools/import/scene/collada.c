// Collada, through Assimp, which leaves it to its caller to put a skinned mesh where its joints are.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/scene/assimp.h"

#include <glib.h>
#include <string.h>

typedef struct {
    assimp_reader assimp;
    GHashTable *places; // Of the nodes, by name.
    GHashTable *posed;  // The skinned meshes that are in the scene's frame by now.
    bool from_blender;
} collada_reader;

// Files the place of each node under its name, by which Assimp refers to a joint. A name that several have gets NULL.
static void index_places(GHashTable *places, const struct aiNode *node, affine outer, int depth) {
    for (unsigned i = 0; i < node->mNumChildren && depth <= LEVEL_MAX_DEPTH; i++) {
        struct aiNode *child = node->mChildren[i];
        affine place = affine_compose(outer, assimp_affine(&child->mTransformation));
        bool repeated = g_hash_table_contains(places, child->mName.data);
        g_hash_table_insert(places, child->mName.data, repeated ? NULL : heap_copy(&place, sizeof place));
        index_places(places, child, place, depth + 1);
    }
}

// A joint that cannot be told from others, or NULL.
static const char *unknown_joint(GHashTable *places, const struct aiMesh *mesh) {
    for (unsigned i = 0; i < mesh->mNumBones; i++)
        if (!g_hash_table_lookup(places, mesh->mBones[i]->mName.data))
            return mesh->mBones[i]->mName.data;
    return NULL;
}

static vec moved_by(GHashTable *places, const struct aiBone *joint, struct aiVector3D v) {
    const affine *place = g_hash_table_lookup(places, joint->mName.data);
    affine bind = assimp_affine(&joint->mOffsetMatrix);
    return affine_point(place, affine_point(&bind, vec_of(v.x, v.y, v.z)));
}

// Brings the vertices into the scene's frame. One without weights follows the first joint.
static void pose(GHashTable *places, struct aiMesh *mesh) {
    vec *sums = heap_zeroed(mesh->mNumVertices, sizeof *sums);
    double *weights = heap_zeroed(mesh->mNumVertices, sizeof *weights);
    for (unsigned i = 0; i < mesh->mNumBones; i++) {
        const struct aiBone *joint = mesh->mBones[i];
        for (unsigned k = 0; k < joint->mNumWeights; k++) {
            struct aiVertexWeight w = joint->mWeights[k];
            if (w.mVertexId >= mesh->mNumVertices)
                continue;
            vec moved = moved_by(places, joint, mesh->mVertices[w.mVertexId]);
            sums[w.mVertexId] = vec_step(sums[w.mVertexId], moved, w.mWeight);
            weights[w.mVertexId] += w.mWeight;
        }
    }
    for (unsigned i = 0; i < mesh->mNumVertices; i++) {
        vec v =
            weights[i] > 0 ? vec_scale(sums[i], 1 / weights[i]) : moved_by(places, mesh->mBones[0], mesh->mVertices[i]);
        mesh->mVertices[i] = (struct aiVector3D){(float)v.x, (float)v.y, (float)v.z};
    }
    free(weights);
    free(sums);
}

static void pose_meshes(collada_reader *c, const struct aiNode *node) {
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        struct aiMesh *mesh = c->assimp.source->mMeshes[node->mMeshes[i]];
        if (mesh->mNumBones > 0 && mesh->mVertices && !unknown_joint(c->places, mesh) &&
            g_hash_table_add(c->posed, mesh))
            pose(c->places, mesh);
    }
}

static void check_skin(const collada_reader *c, const struct aiNode *node) {
    level *l = c->assimp.scene.level;
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        const struct aiMesh *mesh = c->assimp.source->mMeshes[node->mMeshes[i]];
        const char *joint = unknown_joint(c->places, mesh);
        if (joint)
            level_fail(l,
                       "%s: node \"%s\": several nodes, or none, are named like its joint \"%s\"; rename them or "
                       "--skip the node",
                       l->path, node->mName.data, joint);
        if (mesh->mNumBones == 0)
            level_fail(l, "%s: node \"%s\": only a part of it is skinned; make two nodes of it, or --skip it", l->path,
                       node->mName.data);
    }
}

static void add_children(collada_reader *c, const struct aiNode *node, const scene_node *outer, int depth) {
    assimp_reader *r = &c->assimp;
    for (unsigned i = 0; i < node->mNumChildren && !r->scene.level->failed; i++) {
        const struct aiNode *child = node->mChildren[i];
        affine place = affine_compose(outer->place, assimp_affine(&child->mTransformation));
        bool skinned = assimp_skinned_meshes(r, child) > 0;
        pose_meshes(c, child);
        // By the specification the joints alone place a skin. Blender leaves its armature's place to the node.
        bool by_joints = skinned && !c->from_blender;
        scene_node placed = assimp_add_node(r, child, outer, by_joints ? affine_scaling(1, 1, 1) : place, depth);
        if (skinned && !placed.choice.skipped)
            check_skin(c, child);
        placed.place = place;
        add_children(c, child, &placed, depth + 1);
    }
}

bool collada_read(level *l, blob *file) {
    collada_reader c;
    assimp_reader *r = &c.assimp;
    if (!file_as_text(l, l->path, file))
        return false;
    // Assimp aborts on one, or leaves it out, by how it was built.
    if (strstr(file->data, "<skew"))
        return level_fail(l, "%s: a <skew> transform cannot be read; export transforms as matrices", l->path);
    if (!assimp_open(r, l, *file, "dae"))
        return false;
    static const char *const passed_over[] = {"<convex_mesh", "<spline", "<brep"}; // By Assimp, without a word.
    for (size_t i = 0; i < G_N_ELEMENTS(passed_over); i++)
        if (strstr(file->data, passed_over[i]))
            level_warn(l, "a %s> geometry is left out; export it as polygons", passed_over[i]);
    // A scene has no transform of its own. Assimp gives it one, of the file's unit and the turn of its up axis to y.
    affine root = assimp_affine(&r->source->mRootNode->mTransformation);
    r->scene.unit = assimp_decimal((float)vec_length(root.axis[0]));
    r->scene.up = root.axis[2].y != 0 ? 'z' : root.axis[0].y != 0 ? 'x' : 'y';
    c.from_blender = strstr(file->data, "<authoring_tool>Blender");
    c.places = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free);
    c.posed = g_hash_table_new(NULL, NULL);
    scene_node top = {.place = affine_scaling(1, 1, 1), .choice = rules_start(l->rules)};
    index_places(c.places, r->source->mRootNode, top.place, 1);
    add_children(&c, r->source->mRootNode, &top, 1);
    g_hash_table_destroy(c.posed);
    g_hash_table_destroy(c.places);
    return assimp_finish(r);
}
