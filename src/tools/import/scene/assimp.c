#include "tools/import/scene/assimp.h"

#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/scene/marks.h"
#include "tools/import/scene/scene.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// Assimp leaks when it rejects a file.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORE_LEAKS(ignore) ((ignore) ? __lsan_disable() : __lsan_enable())
#else
#define IGNORE_LEAKS(ignore)
#endif

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
enum { CRASH_SIGNALS = sizeof crash_signals / sizeof *crash_signals };
static char *last_words;

static void on_crash(int number) {
    (void)number;
    ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));
    (void)written;
    _exit(1);
}

// Assimp believes the sizes that a file declares, and inflates FBX and Draco data without bound. Its memory is
// capped in step with the file, which it reports as an error.
static void cap_memory(size_t file_size, struct rlimit *before) {
    getrlimit(RLIMIT_DATA, before);
#ifndef COLLIDED_SANITIZED // A sanitizer's own mappings are far larger.
    struct rlimit cap = {((rlim_t)2 << 30) + 32 * (rlim_t)file_size, before->rlim_max};
    if (cap.rlim_cur < before->rlim_cur)
        setrlimit(RLIMIT_DATA, &cap);
#endif
    (void)file_size;
}

static char complaint[256];

// Assimp drops an FBX object that it cannot read, or of a kind that it does not know, and says so only in its log.
static void on_log(const char *message, char *context) {
    level *l = (level *)context;
    const char *cause = strstr(message, "FBX-");
    if (!cause)
        cause = strstr(message, "bad_alloc");
    if (cause && strncmp(message, "Error", 5) == 0)
        (void)snprintf(complaint, sizeof complaint, "%.*s", (int)strcspn(cause, "\n"), cause);
    else if (strstr(message, "ignoring unrecognized geometry"))
        level_warn(l, "a geometry that is not made of polygons, such as NURBS, is left out");
}

// Some damaged files crash Assimp. The server has not been touched yet, so it is enough to say why we stop.
static const struct aiScene *import_guarded(level *l, blob file, const char *format) {
    static char spare_stack[1 << 16];
    stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, stack_before;
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, before[CRASH_SIGNALS];
    struct rlimit memory_before;
    last_words = heap_print("collided import: %s: damaged in a way that Assimp cannot read past\n", l->path);
    sigaltstack(&stack, &stack_before);
    for (int i = 0; i < CRASH_SIGNALS; i++)
        sigaction(crash_signals[i], &action, &before[i]);
    cap_memory(file.size, &memory_before);

    struct aiPropertyStore *settings = aiCreatePropertyStore();
    static const char *const unwanted[] = {"IMPORT_FBX_READ_MATERIALS", "IMPORT_FBX_READ_TEXTURES",
                                           "IMPORT_FBX_READ_CAMERAS", "IMPORT_FBX_READ_LIGHTS",
                                           "IMPORT_FBX_READ_ANIMATIONS"};
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        aiSetImportPropertyInteger(settings, unwanted[i], 0);
    aiSetImportPropertyInteger(settings, "IMPORT_NO_SKELETON_MESHES", 1);
    aiSetImportPropertyInteger(settings, "AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION", 1);
    complaint[0] = '\0';
    IGNORE_LEAKS(true);
    aiAttachLogStream(&(struct aiLogStream){on_log, (char *)l});
    const struct aiScene *source =
        aiImportFileFromMemoryWithProperties(file.data, (unsigned)file.size, 0, format, settings);
    aiDetachAllLogStreams();
    IGNORE_LEAKS(false);
    aiReleasePropertyStore(settings);

    setrlimit(RLIMIT_DATA, &memory_before);
    for (int i = 0; i < CRASH_SIGNALS; i++)
        sigaction(crash_signals[i], &before[i], NULL);
    sigaltstack(&stack_before, NULL);
    free(last_words);
    return source;
}

typedef struct {
    scene scene;
    const struct aiScene *source;
    json_t *meshes; // The scene's mesh for each list of Assimp's, which has one per material.
    vec *corners;
    size_t corner_capacity;
    bool fbx;
    bool named; // STL and PLY have no nodes, and Assimp makes names up.
} converter;

static bool add_faces(converter *c, const struct aiMesh *mesh, const char *name) {
    level *l = c->scene.level;
    if (mesh->mNumBones > 0)
        level_warn(l, "node \"%s\" has a skeleton, and is taken in its unposed shape", name);
    for (unsigned i = 0; i < mesh->mNumFaces && mesh->mFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        HEAP_RESERVE(c->corners, c->corner_capacity, face->mNumIndices);
        for (unsigned k = 0; k < face->mNumIndices; k++) {
            if (face->mIndices[k] >= mesh->mNumVertices || !mesh->mVertices)
                return level_fail(l, "%s: node \"%s\", face %u: there is no vertex %u", l->path, name, i,
                                  face->mIndices[k]);
            struct aiVector3D v = mesh->mVertices[face->mIndices[k]];
            c->corners[k] = vec_of(v.x, v.y, v.z);
            if (!isfinite(vec_length(c->corners[k])))
                return level_fail(l, "%s: node \"%s\", face %u: a corner is not a finite number", l->path, name, i);
        }
        if (!scene_add_face(&c->scene, c->corners, face->mNumIndices))
            return false;
        if (i % 4096 == 4095)
            progress_show("joining", i, mesh->mNumFaces);
    }
    return true;
}

static size_t mesh_of(converter *c, const struct aiNode *node) {
    const char *key = (const char *)node->mMeshes;
    size_t key_size = node->mNumMeshes * sizeof *node->mMeshes;
    const json_t *known = json_object_getn(c->meshes, key, key_size);
    if (known)
        return (size_t)json_integer_value(known);
    size_t mesh = scene_begin_mesh(&c->scene);
    for (unsigned i = 0; i < node->mNumMeshes && !c->scene.level->failed; i++)
        add_faces(c, c->source->mMeshes[node->mMeshes[i]], node->mName.data);
    json_object_setn_new_nocheck(c->meshes, key, key_size, json_integer((json_int_t)mesh));
    return mesh;
}

static void add_nodes(converter *c, const struct aiNode *node, affine outer, level_choice choice, int depth) {
    level *l = c->scene.level;
    const char *name = node->mName.data;
    // An FBX node's pivots come as a chain of helpers above it.
    bool helper = strstr(name, "$AssimpFbx$") != NULL;
    if (depth > LEVEL_MAX_DEPTH) {
        level_fail(l, "%s: node \"%s\" is nested deeper than the limit of %d", l->path, name, LEVEL_MAX_DEPTH);
        return;
    }
    const struct aiMatrix4x4 *m = &node->mTransformation;
    affine own = {{vec_of(m->a1, m->b1, m->c1), vec_of(m->a2, m->b2, m->c2), vec_of(m->a3, m->b3, m->c3)},
                  vec_of(m->a4, m->b4, m->c4)};
    // An FBX file has no root of its own. Assimp 5.4 puts the file's unit and up axis there, asked or not.
    bool invented = c->fbx && node == c->source->mRootNode;
    scene_node placed = {.place = invented ? outer : affine_compose(outer, own), .choice = choice};
    if (!helper) {
        placed.name = c->named || (depth > 0 && name[0] != '<') ? level_keep(l, name) : NULL;
        placed.choice = level_choose(l, choice, placed.name);
        placed.choice.skipped |= !placed.choice.solid && mark_left_out(name);
    }
    if (node->mNumMeshes > 0) {
        placed.mesh = mesh_of(c, node);
        placed.mesh_name = c->named ? level_keep(l, c->source->mMeshes[node->mMeshes[0]]->mName.data) : NULL;
        scene_add_node(&c->scene, placed);
    }
    for (unsigned i = 0; i < node->mNumChildren && !l->failed; i++)
        add_nodes(c, node->mChildren[i], placed.place, placed.choice, depth + !helper);
}

static double setting(const struct aiMetadata *settings, const char *key, double fallback) {
    for (unsigned i = 0; settings && i < settings->mNumProperties; i++) {
        const struct aiMetadataEntry *entry = &settings->mValues[i];
        if (strcmp(settings->mKeys[i].data, key) != 0)
            continue;
        if (entry->mType == AI_INT32)
            return *(const int32_t *)entry->mData;
        if (entry->mType == AI_FLOAT)
            return *(const float *)entry->mData;
        if (entry->mType == AI_DOUBLE)
            return *(const double *)entry->mData;
    }
    return fallback;
}

// Only FBX states these, and not every exporter truthfully, so they are told to the user rather than applied.
static void report_units(level *l, const struct aiMetadata *settings) {
    double centimetres = setting(settings, "UnitScaleFactor", 100), up = setting(settings, "UpAxis", 1);
    if (centimetres != 100 && l->rules->scale == 1)
        level_warn(l, "the file says that its unit is %g cm; --scale %g gives metres", centimetres, centimetres / 100);
    if ((up == 0 || up == 2) && !l->rules->up)
        level_warn(l, "the file says that %c is up; --up %c turns that to y", up == 0 ? 'x' : 'z', up == 0 ? 'x' : 'z');
}

bool assimp_read(level *l, blob file, const char *format) {
    if (file.size > 1 << 22)
        progress_show("reading", 0, 0);
    const struct aiScene *source = import_guarded(l, file, format);
    if (!source || *complaint) {
        const char *cause = source ? complaint : aiGetErrorString();
        aiReleaseImport(source);
        if (strstr(cause, "bad_alloc"))
            cause = "it unpacks to more than the limit of 2 GiB and 32 times its size";
        else if (strstr(cause, "No suitable reader"))
            cause = "its content is of another kind";
        else if (strstr(cause, "block offset is out of range"))
            cause = "it is cut short, or is a binary FBX written by Assimp, which Assimp cannot read; export glTF";
        return level_fail(l, "%s: cannot be read as .%s: %s", l->path, format, cause);
    }
    converter c = {.scene.level = l, .source = source, .meshes = json_object()};
    c.fbx = strcmp(format, "fbx") == 0;
    c.named = strcmp(format, "stl") != 0 && strcmp(format, "ply") != 0;
    report_units(l, source->mMetaData);
    if (source->mRootNode)
        add_nodes(&c, source->mRootNode, affine_scaling(1, 1, 1), rules_start(l->rules), 0);
    aiReleaseImport(source);
    json_decref(c.meshes);
    free(c.corners);
    return scene_finish(&c.scene);
}

// Assimp takes a text file that stops between two sections, or inside the last, as complete.
static bool check_fbx_text(level *l, const char *text) {
    long open = 0;
    for (const char *c = text; *c; c++) {
        if (*c == ';' || *c == '"')
            c = strchrnul(c + 1, *c == ';' ? '\n' : '"');
        if (!*c)
            break;
        open += (*c == '{') - (*c == '}');
    }
    return open <= 0 || level_fail(l, "%s: the file is cut short: a { is never closed", l->path);
}

bool fbx_read(level *l, blob *file) {
    static const char binary[] = "Kaydara FBX Binary";
    if (strncmp(file->data, binary, sizeof binary - 1) != 0 &&
        !(file_as_text(l, l->path, file) && check_fbx_text(l, file->data)))
        return false;
    return assimp_read(l, *file, "fbx");
}
