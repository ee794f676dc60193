// Wavefront OBJ. Assimp divides by a vertex's fourth number, rejects ".5" and names no line in its errors. Putting
// that right means parsing every vertex and face, which is all there is to the format, so Assimp is left out here.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/scene/marks.h"
#include "tools/import/scene/scene.h"

#include <glib.h>
#include <string.h>

typedef struct {
    scene scene;
    size_t line;
    vec *vertices, *corners;
    size_t vertex_count, vertex_capacity, corner_capacity;
    const char *object, *group;
    bool begun; // Whether the last mesh is that of the present object and group.
} obj_reader;

static bool refuse(const obj_reader *r, const char *problem, const char *word) {
    level *l = r->scene.level;
    return level_fail(l, "%s:%zu: %s \"%.40s\"", l->path, r->line, problem, word);
}

// Numbers after the third are a weight for curves, or a colour.
static bool read_vertex(obj_reader *r, char *rest) {
    vec point;
    for (int i = 0; i < 3; i++) {
        const char *word = text_next_word(&rest);
        if (!word)
            return refuse(r, "expected 3 numbers after", "v");
        if (!text_number(word, &point.axis[i]))
            return refuse(
                r, strchr(word, ',') ? "expected a number with a decimal point, got" : "expected a number, got", word);
    }
    HEAP_RESERVE(r->vertices, r->vertex_capacity, r->vertex_count + 1);
    r->vertices[r->vertex_count++] = point;
    return true;
}

// A group is a node inside its object. The body takes the object's name where that carries a mark.
static void end_node(obj_reader *r) {
    if (!r->begun)
        return;
    level *l = r->scene.level;
    scene_node node = {.mesh = r->scene.mesh_count - 1, .place = affine_scaling(1, 1, 1), .mesh_name = r->object};
    node.name = r->group && mark_of(r->object, NULL) == MARK_NONE ? r->group : r->object;
    node.choice = level_choose(l, level_choose(l, rules_start(l->rules), r->object, NULL), node.name, NULL);
    node.choice = mark_prune(mark_prune(node.choice, r->object, true), r->group, true);
    scene_add_node(&r->scene, node);
    r->begun = false;
}

static bool read_face(obj_reader *r, char *rest) {
    size_t count = 0;
    for (const char *word; (word = text_next_word(&rest));) {
        char *end;
        long long index = strtoll(word, &end, 10), known = (long long)r->vertex_count;
        if (end == word || (*end && *end != '/'))
            return refuse(r, "expected the number of a vertex, got", word);
        if (index == 0 || index > known || index < -known)
            return refuse(r, "there is no vertex so far with the number", word);
        HEAP_RESERVE(r->corners, r->corner_capacity, count + 1);
        r->corners[count++] = r->vertices[index > 0 ? index - 1 : known + index];
    }
    if (count < 3)
        return refuse(r, "expected 3 or more corners after", "f");
    if (!r->begun)
        scene_begin_mesh(&r->scene);
    r->begun = true;
    return scene_add_face(&r->scene, r->corners, count);
}

static const char *read_name(obj_reader *r, char *rest) {
    end_node(r);
    return level_keep(r->scene.level, g_strstrip(rest));
}

static bool is_one_of(const char *keyword, const char *const *list) {
    for (; *list; list++)
        if (strcasecmp(keyword, *list) == 0)
            return true;
    return false;
}

static void read_statement(obj_reader *r, const char *keyword, char *rest) {
    static const char *const looks[] = {"vt",       "vn",       "s",          "mtllib",    "vp",    "vc",
                                        "mg",       "usemap",   "maplib",     "lod",       "bevel", "ctech",
                                        "c_interp", "d_interp", "shadow_obj", "trace_obj", "stech", "cstype",
                                        "deg",      "parm",     "end",        NULL};
    static const char *const thin[] = {"l", "p", "curv", "curv2", NULL};
    if (strcasecmp(keyword, "o") == 0) {
        r->object = read_name(r, rest);
        r->group = NULL;
        return;
    }
    if (strcasecmp(keyword, "g") == 0) {
        r->group = read_name(r, rest);
        return;
    }
    if (strcasecmp(keyword, "usemtl") == 0) {
        r->scene.material = level_material_number(r->scene.level, g_strstrip(rest));
        return;
    }
    rest[strcspn(rest, "#")] = '\0';
    if (strcasecmp(keyword, "v") == 0)
        read_vertex(r, rest);
    else if (strcasecmp(keyword, "f") == 0)
        read_face(r, rest);
    else if (is_one_of(keyword, thin))
        r->scene.lines_and_points++;
    else if (strcasecmp(keyword, "surf") == 0)
        refuse(r, "export polygons instead of the free-form surface", keyword);
    else if (!is_one_of(keyword, looks))
        refuse(r, "unknown statement", keyword);
}

// A backslash at the end of a vertex or face continues it; elsewhere it may end a Windows path.
static char *next_statement(char **rest, size_t *lines) {
    char *line = text_next_line(rest);
    ++*lines;
    if (!line || !strchr("vflp", line[strspn(line, " \t")]))
        return line;
    for (char *end = line + strlen(line); end > line && end[-1] == '\\' && **rest; ++*lines) {
        end[-1] = end[0] = ' ';
        text_next_line(rest);
        end += strlen(end);
    }
    return line;
}

// Vertices are stored as float32, which would spoil a small level in survey coordinates. All its meshes get the same
// origin, so that they still meet.
static void move_origin_near(scene *s) {
    if (s->node_count == 0)
        return;
    vec origin = s->meshes[0].points[0];
    double size = 0;
    for (const scene_mesh *mesh = s->meshes; mesh < s->meshes + s->mesh_count; mesh++)
        for (size_t i = 0; i < mesh->point_count; i++)
            size = greater(size, vec_reach(vec_sub(mesh->points[i], origin)));
    if (vec_reach(origin) < greater(16 * size, 1e4))
        return;
    origin = vec_of(round(origin.x), round(origin.y), round(origin.z));
    for (scene_mesh *mesh = s->meshes; mesh < s->meshes + s->mesh_count; mesh++)
        for (size_t i = 0; i < mesh->point_count; i++)
            mesh->points[i] = vec_sub(mesh->points[i], origin);
    for (size_t i = 0; i < s->node_count; i++)
        s->nodes[i].place.origin = origin;
}

bool obj_read(level *l, blob *file) {
    if (!file_as_text(l, l->path, file))
        return false;
    obj_reader r = {.scene.level = l};
    char *rest = file->data;
    for (char *line; !l->failed && (line = next_statement(&rest, &r.line));) {
        const char *keyword = text_next_word(&line);
        if (keyword && keyword[0] != '#')
            read_statement(&r, keyword, line);
        if (r.line % 4096 == 0)
            progress_show("reading", (size_t)(rest - file->data), file->size);
    }
    end_node(&r);
    free(r.vertices);
    free(r.corners);
    if (!l->failed)
        move_origin_near(&r.scene);
    return scene_finish(&r.scene);
}
