// A glTF mesh's primitives, as faces of the scene.
#include "tools/import/gltf/draco.h"
#include "tools/import/gltf/gltf.h"
#include "tools/import/progress.h"
#include "tools/import/scene/guard.h"

#include <stdio.h>

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };
enum { MOST_JOINT_SETS = 8 }; // Of four joints each. Exporters write one or two.

typedef struct {
    gltf *gltf;
    double mesh; // Its index, for messages.
    const json_t *json, *draco_json;
    draco_mesh *draco;
    gltf_accessor positions, indices; // Without indices, the vertices are taken in order.
    const affine *map;
    const json_t *skin;
    gltf_accessor binds, joints[MOST_JOINT_SETS], weights[MOST_JOINT_SETS];
    size_t sets;
} primitive;

static bool refuse(const primitive *p, const char *cause) {
    level_fail(p->gltf->level, "%s: meshes[%.0f]: %s", p->gltf->level->path, p->mesh, cause);
    return false;
}

static const json_t *attribute_of(const json_t *owner, const char *name) {
    return json_object_get(json_object_get(owner, "attributes"), name);
}

static bool open_attribute(primitive *p, const char *name, size_t width, gltf_accessor *out) {
    const json_t *index = attribute_of(p->json, name);
    if (!attribute_of(p->draco_json, name))
        return gltf_accessor_open(p->gltf, index, width, out);
    size_t count, id = gltf_size(json_object_get(p->draco_json, "attributes"), name);
    const float *values = draco_attribute(p->draco, (uint32_t)id, width, &count);
    return values ? gltf_accessor_decoded(p->gltf, index, width, values, count, out)
                  : refuse(p, "its Draco data lacks an attribute that it names");
}

static bool open_indices(primitive *p) {
    const json_t *index = json_object_get(p->json, "indices");
    if (!p->draco_json)
        return !index || gltf_accessor_open(p->gltf, index, 1, &p->indices);
    blob packed = gltf_view(p->gltf, json_object_get(p->draco_json, "bufferView"));
    if (!packed.data)
        return false;
    bool too_large = false;
    // What has been read so far must fit under the cap as well: about 64 bytes a triangle.
    guard_begin(p->gltf->level, "Draco", p->gltf->owned_bytes + p->gltf->chunk.size + 2 * p->gltf->scene.triangles);
    p->draco = draco_decode(packed.data, packed.size, &too_large);
    guard_end();
    if (!p->draco)
        return refuse(p, too_large ? GUARD_MEMORY_CAUSE : "its Draco data is damaged");
    p->indices = (gltf_accessor){.width = 1, .stride = 4, .component_bytes = 4, .kind = 'u'};
    p->indices.bytes = (const char *)draco_indices(p->draco, &p->indices.count);
    return true;
}

static bool open_skin(primitive *p) {
    const json_t *binds = json_object_get(p->skin, "inverseBindMatrices");
    if (binds && !gltf_accessor_open(p->gltf, binds, 16, &p->binds))
        return false;
    for (; p->skin && p->sets < MOST_JOINT_SETS; p->sets++) {
        char joints[32], weights[32];
        (void)snprintf(joints, sizeof joints, "JOINTS_%zu", p->sets);
        (void)snprintf(weights, sizeof weights, "WEIGHTS_%zu", p->sets);
        if (!attribute_of(p->json, joints))
            break;
        if (!open_attribute(p, joints, 4, &p->joints[p->sets]) || !open_attribute(p, weights, 4, &p->weights[p->sets]))
            return false;
        if (p->joints[p->sets].count < p->positions.count || p->weights[p->sets].count < p->positions.count)
            return refuse(p, "it has fewer joints or weights than vertices");
    }
    return true;
}

static vec moved_by_joint(const primitive *p, double joint, vec point) {
    gltf *g = p->gltf;
    const json_t *joints = json_object_get(p->skin, "joints");
    if (!(joint >= 0 && joint < (double)json_array_size(joints)) ||
        (p->binds.bytes && joint >= (double)p->binds.count)) {
        refuse(p, "a vertex names a joint that its skin lacks");
        return point;
    }
    const json_t *node = json_array_get(joints, (size_t)joint);
    if (!gltf_entry(g, g->root, "nodes", node) || !g->placed[(size_t)json_number_value(node)]) {
        refuse(p, "a joint of its skin is not in the scene");
        return point;
    }
    if (p->binds.bytes) {
        double matrix[16];
        gltf_accessor_read(&p->binds, (size_t)joint, matrix);
        affine bind = affine_columns(matrix);
        point = affine_point(&bind, point);
    }
    return affine_point(&g->places[(size_t)json_number_value(node)], point);
}

static vec skinned(const primitive *p, size_t vertex, vec point) {
    vec sum = {0};
    double total = 0, joints[4], weights[4];
    for (size_t set = 0; set < p->sets; set++) {
        gltf_accessor_read(&p->joints[set], vertex, joints);
        gltf_accessor_read(&p->weights[set], vertex, weights);
        for (int i = 0; i < 4; i++) {
            if (weights[i] != 0)
                sum = vec_step(sum, moved_by_joint(p, joints[i], point), weights[i]);
            total += weights[i];
        }
    }
    return total > 0 ? vec_scale(sum, 1 / total) : point;
}

static vec corner_at(const primitive *p, size_t corner) {
    level *l = p->gltf->level;
    double vertex = (double)corner;
    vec point = {0};
    if (p->indices.bytes)
        gltf_accessor_read(&p->indices, corner, &vertex);
    if (!(vertex >= 0 && vertex < (double)p->positions.count)) {
        level_fail(l, "%s: meshes[%.0f]: index %zu is %g, and there are %zu vertices", l->path, p->mesh, corner, vertex,
                   p->positions.count);
        return point;
    }
    gltf_accessor_read(&p->positions, (size_t)vertex, point.axis);
    point = p->skin ? skinned(p, (size_t)vertex, point) : affine_point(p->map, point);
    if (!isfinite(vec_length(point)))
        level_fail(l, "%s: meshes[%.0f]: vertex %g is not a finite number", l->path, p->mesh, vertex);
    return point;
}

static void add_triangles(const primitive *p, size_t mode) {
    level *l = p->gltf->level;
    size_t count = p->indices.width ? p->indices.count : p->positions.count;
    if (count < 3 || (mode == MODE_TRIANGLES && count % 3 != 0)) {
        level_fail(l, "%s: meshes[%.0f]: %zu corners do not make whole triangles", l->path, p->mesh, count);
        return;
    }
    size_t triangles = mode == MODE_TRIANGLES ? count / 3 : count - 2;
    if (!scene_has_room(&p->gltf->scene, triangles))
        return;
    bool mirrored = affine_determinant(p->map) < 0;
    for (size_t i = 0; i < triangles && !l->failed; i++) {
        size_t first = mode == MODE_TRIANGLES ? 3 * i : i, swap = (mode == MODE_STRIP && i % 2) != mirrored;
        vec corners[3] = {corner_at(p, mode == MODE_FAN ? 0 : first)};
        corners[1 + swap] = corner_at(p, first + 1);
        corners[2 - swap] = corner_at(p, first + 2);
        if (!l->failed)
            scene_add_face(&p->gltf->scene, corners, 3);
        if (i % 4096 == 4095)
            progress_show("joining", i, triangles);
    }
}

// A material's name is all that is needed of it.
static uint16_t material_of(gltf *g, const json_t *index) {
    if (!index)
        return 0;
    const char *name = json_string_value(json_object_get(gltf_entry(g, g->root, "materials", index), "name"));
    char unnamed[64];
    (void)snprintf(unnamed, sizeof unnamed, "materials[%.16g]", json_number_value(index));
    return level_material_number(g->level, name && *name ? name : unnamed);
}

static void add_primitive(primitive p) {
    size_t mode = json_object_get(p.json, "mode") ? gltf_size(p.json, "mode") : MODE_TRIANGLES;
    if (mode > MODE_FAN)
        refuse(&p, "a primitive's mode is not one of 0 to 6");
    // The specification has a primitive without positions skipped.
    if (mode > MODE_FAN || !attribute_of(p.json, "POSITION"))
        return;
    if (mode < MODE_TRIANGLES) {
        p.gltf->scene.lines_and_points++;
        return;
    }
    p.gltf->scene.material = material_of(p.gltf, json_object_get(p.json, "material"));
    p.draco_json = gltf_extension(p.json, "KHR_draco_mesh_compression");
    if (open_indices(&p) && open_attribute(&p, "POSITION", 3, &p.positions) && open_skin(&p))
        add_triangles(&p, p.draco ? MODE_TRIANGLES : mode);
    draco_free(p.draco);
}

void gltf_add_faces(gltf *g, const json_t *index, const affine *map, const json_t *skin) {
    const json_t *primitives = json_object_get(gltf_entry(g, g->root, "meshes", index), "primitives");
    primitive p = {.gltf = g, .mesh = json_number_value(index), .map = map, .skin = skin};
    if (json_array_size(primitives) == 0)
        refuse(&p, "it has no primitives");
    for (size_t i = 0; i < json_array_size(primitives) && !g->level->failed; i++) {
        p.json = json_array_get(primitives, i);
        if (!json_is_object(json_object_get(p.json, "attributes")))
            refuse(&p, "a primitive has no attributes");
        add_primitive(p);
    }
}

size_t gltf_mesh(gltf *g, const json_t *index) {
    json_t *json = gltf_entry(g, g->root, "meshes", index);
    const json_t *note = json_object_get(json, "#mesh");
    if (json_is_integer(note))
        return (size_t)json_integer_value(note);
    size_t mesh = scene_begin_mesh(&g->scene);
    const affine identity = affine_scaling(1, 1, 1);
    gltf_add_faces(g, index, &identity, NULL);
    json_object_set_new(json, "#mesh", json_integer((json_int_t)mesh));
    return mesh;
}
