#include "tools/import/scene/assimp.h"

#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/scene/guard.h"
#include "tools/import/scene/marks.h"

#include <assimp/cimport.h>
#include <stdio.h>
#include <string.h>

// Assimp leaks when it rejects a file.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORE_LEAKS(ignore) ((ignore) ? __lsan_disable() : __lsan_enable())
#else
#define IGNORE_LEAKS(ignore)
#endif

static char logged_error[256];

// Assimp drops an object that it cannot read or find, or of a kind that it does not know, and says so only in its log.
static void on_log(const char *message, char *context) {
    static const char *const losses[] = {"FBX-", "bad_alloc", "Unable to resolve reference to instanced node",
                                         "Unresolved reference format of node"};
    const char *cause = strstr(message, "Unable to find geometry");
    for (size_t i = 0; !cause && strncmp(message, "Error", 5) == 0 && i < sizeof losses / sizeof *losses; i++)
        cause = strstr(message, losses[i]);
    if (cause)
        (void)snprintf(logged_error, sizeof logged_error, "%.*s", (int)strcspn(cause, "\n"), cause);
    else if (strstr(message, "ignoring unrecognized geometry"))
        level_warn((level *)context, "a geometry that is not made of polygons, such as NURBS, is left out");
}

static const struct aiScene *import(level *l, blob file, const char *format) {
    static const struct {
        const char *key;
        int value;
    } choices[] = {{"IMPORT_FBX_READ_TEXTURES", 0},  {"IMPORT_FBX_READ_CAMERAS", 0},
                   {"IMPORT_FBX_READ_LIGHTS", 0},    {"IMPORT_FBX_READ_ANIMATIONS", 0},
                   {"IMPORT_NO_SKELETON_MESHES", 1}, {"IMPORT_COLLADA_USE_COLLADA_NAMES", 1}};
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
        aiSetImportPropertyInteger(settings, choices[i].key, choices[i].value);
    logged_error[0] = '\0';
    guard_begin(l, "Assimp", file.size);
    IGNORE_LEAKS(true);
    aiAttachLogStream(&(struct aiLogStream){on_log, (char *)l});
    const struct aiScene *source =
        aiImportFileFromMemoryWithProperties(file.data, (unsigned)file.size, 0, format, settings);
    aiDetachAllLogStreams();
    IGNORE_LEAKS(false);
    guard_end();
    aiReleasePropertyStore(settings);
    return source;
}

bool assimp_open(assimp_reader *r, level *l, blob file, const char *format) {
    const struct aiScene *source = import(l, file, format);
    if (source && source->mRootNode && !*logged_error) {
        *r = (assimp_reader){.scene.level = l, .source = source, .meshes = json_object()};
        return true;
    }
    const char *cause = source ? logged_error : aiGetErrorString();
    aiReleaseImport(source);
    if (strstr(cause, "bad_alloc"))
        cause = GUARD_MEMORY_CAUSE;
    else if (strstr(cause, "No suitable reader"))
        cause = "its content is of another kind";
    else if (strstr(cause, "reference format"))
        cause = "it refers to a part of another file; export the whole level as one file";
    else if (strstr(cause, "sub element <h>"))
        cause = "it has a polygon with a hole; triangulate when you export";
    else if (strstr(cause, "block offset is out of range"))
        cause = "it is cut short, or is a binary FBX written by Assimp, which Assimp cannot read; export glTF";
    level_fail(l, "%s: cannot be read as .%s: %s", l->path, format, cause);
    return false;
}

static uint16_t material_of(const assimp_reader *r, const struct aiMesh *mesh) {
    struct aiString name;
    if (mesh->mMaterialIndex >= r->source->mNumMaterials ||
        aiGetMaterialString(r->source->mMaterials[mesh->mMaterialIndex], AI_MATKEY_NAME, &name) != aiReturn_SUCCESS ||
        strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0)
        return 0;
    return level_material_number(r->scene.level, name.data);
}

static bool add_faces(assimp_reader *r, const struct aiMesh *mesh, const char *name) {
    level *l = r->scene.level;
    r->scene.material = material_of(r, mesh);
    for (unsigned i = 0; i < mesh->mNumFaces && mesh->mFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        HEAP_RESERVE(r->corners, r->corner_capacity, face->mNumIndices);
        for (unsigned k = 0; k < face->mNumIndices; k++) {
            if (face->mIndices[k] >= mesh->mNumVertices || !mesh->mVertices)
                return level_fail(l, "%s: node \"%s\", face %u: there is no vertex %u", l->path, name, i,
                                  face->mIndices[k]);
            struct aiVector3D v = mesh->mVertices[face->mIndices[k]];
            r->corners[k] = vec_of(v.x, v.y, v.z);
            if (!isfinite(vec_length(r->corners[k])))
                return level_fail(l, "%s: node \"%s\", face %u: a corner is not a finite number", l->path, name, i);
        }
        if (!scene_add_face(&r->scene, r->corners, face->mNumIndices))
            return false;
        if (i % 4096 == 4095)
            progress_show("joining", i, mesh->mNumFaces);
    }
    return true;
}

static size_t mesh_of(assimp_reader *r, const struct aiNode *node) {
    const char *key = (const char *)node->mMeshes;
    size_t key_size = node->mNumMeshes * sizeof *node->mMeshes;
    const json_t *known = json_object_getn(r->meshes, key, key_size);
    if (known)
        return (size_t)json_integer_value(known);
    size_t mesh = scene_begin_mesh(&r->scene);
    for (unsigned i = 0; i < node->mNumMeshes && !r->scene.level->failed; i++)
        add_faces(r, r->source->mMeshes[node->mMeshes[i]], node->mName.data);
    json_object_setn_new_nocheck(r->meshes, key, key_size, json_integer((json_int_t)mesh));
    return mesh;
}

// A Collada node need not have a name. Assimp then makes one up, and keeps its id aside.
static const char *name_of(const struct aiNode *node, const json_t *metadata) {
    bool made_up = strstr(node->mName.data, "$ColladaAutoName$");
    return made_up ? json_string_value(json_object_get(metadata, "Collada_id")) : node->mName.data;
}

scene_node assimp_add_node(assimp_reader *r, const struct aiNode *node, const scene_node *outer, affine place,
                           int depth) {
    level *l = r->scene.level;
    json_t *properties = assimp_metadata(node->mMetaData);
    scene_node placed = {.place = place, .name = level_keep(l, name_of(node, properties)), .parent = outer->parent};
    if (depth > LEVEL_MAX_DEPTH)
        level_fail(l, "%s: node \"%s\" is nested deeper than the limit of %d", l->path, node->mName.data,
                   LEVEL_MAX_DEPTH);
    placed.choice = level_choose(l, outer->choice, placed.name, properties);
    placed.choice = mark_prune(placed.choice, placed.name, node->mNumMeshes > 0);
    json_decref(properties);
    size_t number = 0;
    if (node->mNumMeshes > 0) {
        placed.mesh = mesh_of(r, node);
        placed.mesh_name = level_keep(l, r->source->mMeshes[node->mMeshes[0]]->mName.data);
        number = scene_add_node(&r->scene, placed);
    }
    placed.parent = number;
    return placed;
}

bool assimp_finish(assimp_reader *r) {
    aiReleaseImport(r->source);
    json_decref(r->meshes);
    free(r->corners);
    return scene_finish(&r->scene);
}

size_t assimp_skinned_meshes(const assimp_reader *r, const struct aiNode *node) {
    size_t count = 0;
    for (unsigned i = 0; i < node->mNumMeshes; i++)
        count += r->source->mMeshes[node->mMeshes[i]]->mNumBones > 0;
    return count;
}

affine assimp_affine(const struct aiMatrix4x4 *m) {
    return (affine){{vec_of(m->a1, m->b1, m->c1), vec_of(m->a2, m->b2, m->c2), vec_of(m->a3, m->b3, m->c3)},
                    vec_of(m->a4, m->b4, m->c4)};
}

double assimp_decimal(float value) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.7g", value);
    return strtod(digits, NULL);
}

static json_t *value_of(const struct aiMetadataEntry *entry) {
    switch (entry->mData ? entry->mType : AI_META_MAX) {
    case AI_BOOL:
        return json_boolean(*(const bool *)entry->mData);
    case AI_INT32:
        return json_real(*(const int32_t *)entry->mData);
    case AI_FLOAT:
        return json_real(assimp_decimal(*(const float *)entry->mData));
    case AI_DOUBLE:
        return json_real(*(const double *)entry->mData);
    case AI_AISTRING:
        return json_string(((const struct aiString *)entry->mData)->data);
    default:
        return NULL;
    }
}

json_t *assimp_metadata(const struct aiMetadata *metadata) {
    json_t *values = json_object();
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++)
        json_object_set_new(values, metadata->mKeys[i].data, value_of(&metadata->mValues[i]));
    return values;
}
