// Collada, through Assimp.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/scene/assimp.h"

static void add_children(assimp_reader *r, const struct aiNode *node, const scene_node *outer, int depth) {
    for (unsigned i = 0; i < node->mNumChildren && !r->scene.level->failed; i++) {
        const struct aiNode *child = node->mChildren[i];
        scene_node placed =
            assimp_add_node(r, child, outer, affine_compose(outer->place, assimp_transform(child)), depth);
        add_children(r, child, &placed, depth + 1);
    }
}

bool collada_read(level *l, blob *file) {
    assimp_reader r;
    if (!file_as_text(l, l->path, file) || !assimp_open(&r, l, *file, "dae"))
        return false;
    // A scene has no transform of its own. Assimp gives it one, of the file's unit and the turn of its up axis to y.
    affine root = assimp_transform(r.source->mRootNode);
    r.scene.unit = assimp_decimal((float)vec_length(root.axis[0]));
    r.scene.up = root.axis[2].y != 0 ? 'z' : root.axis[0].y != 0 ? 'x' : 'y';
    add_children(&r, r.source->mRootNode,
                 &(scene_node){.place = affine_scaling(1, 1, 1), .choice = rules_start(l->rules)}, 1);
    return assimp_finish(&r);
}
