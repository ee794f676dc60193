// FBX, through Assimp, with what Assimp leaves to its caller: the unit, the up axis and how scale is inherited.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/scene/assimp.h"

#include <string.h>

// FBX's InheritType. The names give the order of the parent's rotation R and scale S and the node's own r and s.
enum { INHERIT_RrSs, INHERIT_RSrs, INHERIT_Rrs };

// What a node's children need to know of it.
typedef struct {
    scene_node node;
    affine world;
    affine turn; // The product of the rotations down to here.
    vec own_scale;
} fbx_parent;

static double number_or(const json_t *values, const char *key, double fallback) {
    const json_t *value = json_object_get(values, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

static affine transposed(const affine *a) {
    affine t = {0};
    for (int i = 0; i < 3; i++)
        t.axis[i] = vec_of(a->axis[0].axis[i], a->axis[1].axis[i], a->axis[2].axis[i]);
    return t;
}

// A node's origin always follows all of its parent's transform. Its axes do so only with RSrs. With RrSs the parent's
// scale acts along the node's own axes, so nothing is sheared, and Rrs also leaves out the scale that the parent added.
static fbx_parent inherit(const fbx_parent *parent, affine local, double type) {
    fbx_parent child = {.world = affine_compose(parent->world, local)};
    affine own_turn = affine_scaling(1, 1, 1);
    for (int i = 0; i < 3; i++) {
        child.own_scale.axis[i] = vec_length(local.axis[i]);
        if (child.own_scale.axis[i] > 0)
            own_turn.axis[i] = vec_scale(local.axis[i], 1 / child.own_scale.axis[i]);
    }
    child.turn = affine_compose(parent->turn, own_turn);
    if (type == INHERIT_RSrs)
        return child;
    affine inherited = affine_compose(transposed(&parent->turn), parent->world);
    for (int i = 0; i < 3; i++) {
        double dropped = type == INHERIT_Rrs && parent->own_scale.axis[i] > 0 ? parent->own_scale.axis[i] : 1;
        child.world.axis[i] =
            affine_direction(&child.turn, vec_scale(inherited.axis[i], child.own_scale.axis[i] / dropped));
    }
    return child;
}

// Assimp spells a node's pivots and geometric transform out as a chain of helper nodes above it. `local` and
// `geometric` gather those. The geometric transform moves the node's mesh and not its children.
static void add_nodes(assimp_reader *r, const struct aiNode *node, const fbx_parent *parent, affine local,
                      affine geometric, int depth) {
    const affine identity = affine_scaling(1, 1, 1);
    const char *helper = strstr(node->mName.data, "$AssimpFbx$_");
    if (!helper || !strstr(helper, "_Geometric"))
        local = affine_compose(local, assimp_affine(&node->mTransformation));
    else if (!strstr(helper, "Inverse"))
        geometric = affine_compose(geometric, assimp_affine(&node->mTransformation));
    fbx_parent own;
    if (!helper) {
        json_t *properties = assimp_metadata(node->mMetaData);
        own = inherit(parent, local, number_or(properties, "InheritType", INHERIT_RrSs));
        json_decref(properties);
        own.node = assimp_add_node(r, node, &parent->node, affine_compose(own.world, geometric), depth);
        if (assimp_skinned_meshes(r, node) > 0 && !own.node.choice.skipped)
            level_warn(r->scene.level, "node \"%s\" has a skeleton, and is taken in its unposed shape",
                       node->mName.data);
    }
    for (unsigned i = 0; i < node->mNumChildren && !r->scene.level->failed; i++)
        add_nodes(r, node->mChildren[i], helper ? parent : &own, helper ? local : identity,
                  helper ? geometric : identity, depth + !helper);
}

static void read_settings(assimp_reader *r, blob file) {
    level *l = r->scene.level;
    json_t *settings = assimp_metadata(r->source->mMetaData);
    double centimetres = number_or(settings, "UnitScaleFactor", 1), up = number_or(settings, "UpAxis", 1);
    r->scene.unit = centimetres / 100;
    r->scene.up = up == 0 ? 'x' : up == 2 ? 'z' : 'y';
    r->scene.upside_down = number_or(settings, "UpAxisSign", 1) < 0;
    json_decref(settings);
    if (!(centimetres > 0) && !l->rules->scale_given)
        level_fail(l, "%s: its UnitScaleFactor is %g; give the unit with --scale", l->path, centimetres);

    // Unity is left-handed, so its exporter negates x. It signs the file in a section that Assimp does not pass on.
    static const char unity[] = "Unity FBX Exporter";
    if (l->rules->mirror || !memmem(file.data, file.size, unity, sizeof unity - 1))
        return;
    if (l->rules->scale_given || l->rules->up)
        level_warn(l, "this is a mirror image of the level in Unity, and of its terrain; --mirror x turns it back");
    else
        r->scene.mirror = 'x';
}

// Assimp takes a text file that stops between two sections, or inside the last, as complete.
static bool check_text(level *l, const char *text) {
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
        !(file_as_text(l, l->path, file) && check_text(l, file->data)))
        return false;
    assimp_reader r;
    if (!assimp_open(&r, l, *file, "fbx"))
        return false;
    read_settings(&r, *file);
    // The root is Assimp's own. From version 5.4 it holds the unit and up axis, which would then apply twice.
    const affine identity = affine_scaling(1, 1, 1);
    fbx_parent root = {{.choice = rules_start(l->rules)}, identity, identity, vec_of(1, 1, 1)};
    for (unsigned i = 0; i < r.source->mRootNode->mNumChildren && !l->failed; i++)
        add_nodes(&r, r.source->mRootNode->mChildren[i], &root, identity, identity, 1);
    return assimp_finish(&r);
}
