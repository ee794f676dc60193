// Gathering faces into meshes, and turning meshes into shapes.
#include "tools/import/heap.h"
#include "tools/import/polygon.h"
#include "tools/import/scene/scene.h"

#include <string.h>

size_t scene_begin_mesh(scene *s) {
    free(s->slots);
    s->slots = NULL;
    s->slot_count = 0;
    HEAP_RESERVE(s->meshes, s->mesh_capacity, s->mesh_count + 1);
    s->meshes[s->mesh_count] = (scene_mesh){0};
    return s->mesh_count++;
}

static uint32_t *find_slot(const scene *s, const scene_mesh *mesh, vec point) {
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) {
        double value = point.axis[i] + 0.0; // Makes -0 into 0.
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = (hash ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 29;
    }
    for (;; hash++) {
        uint32_t *slot = &s->slots[hash & (s->slot_count - 1)];
        if (*slot == 0 || vec_equal(mesh->points[*slot - 1], point))
            return slot;
    }
}

static void add_corner(scene *s, scene_mesh *mesh, vec point) {
    if (2 * mesh->point_count >= s->slot_count) {
        free(s->slots);
        s->slot_count = s->slot_count ? 2 * s->slot_count : 64;
        s->slots = heap_zeroed(s->slot_count, sizeof *s->slots);
        for (uint32_t i = 0; i < mesh->point_count; i++)
            *find_slot(s, mesh, mesh->points[i]) = i + 1;
    }
    uint32_t *slot = find_slot(s, mesh, point);
    if (*slot == 0) {
        HEAP_RESERVE(mesh->points, mesh->point_capacity, mesh->point_count + 1);
        mesh->points[mesh->point_count++] = point;
        *slot = (uint32_t)mesh->point_count;
    }
    HEAP_RESERVE(mesh->indices, mesh->index_capacity, mesh->index_count + 1);
    mesh->indices[mesh->index_count++] = *slot - 1;
}

// Triangulates the face as seen along the axis nearest to its normal.
static void add_polygon(scene *s, scene_mesh *mesh, const vec *corners, size_t count) {
    vec normal = {0};
    for (size_t i = 2; i < count; i++)
        normal = vec_add(normal, vec_cross(vec_sub(corners[i - 1], corners[0]), vec_sub(corners[i], corners[0])));
    normal = vec_abs(normal);
    int along = normal.x > greater(normal.y, normal.z) ? 0 : normal.y > normal.z ? 1 : 2;
    vec *flat = heap_zeroed(count, sizeof *flat);
    for (size_t i = 0; i < count; i++)
        flat[i] = vec_of(corners[i].axis[(along + 1) % 3], corners[i].axis[(along + 2) % 3], 0);
    uint32_t *triangles = heap_zeroed(3 * (count - 2), sizeof *triangles);
    s->crossed_faces += !polygon_triangulate(flat, count, triangles);
    for (size_t i = 0; i < 3 * (count - 2); i++)
        add_corner(s, mesh, corners[triangles[i]]);
    free(triangles);
    free(flat);
}

// Gives the next triangles the scene's present material.
static void note_material(scene *s, scene_mesh *mesh, size_t triangles) {
    size_t first = mesh->index_count / 3;
    HEAP_RESERVE(mesh->materials, mesh->material_capacity, first + triangles);
    for (size_t i = first; i < first + triangles; i++)
        mesh->materials[i] = s->material;
    if (!s->last_users)
        s->last_users = heap_zeroed(UINT16_MAX + 1, sizeof *s->last_users);
    if (s->last_users[s->material] == s->mesh_count)
        return;
    s->last_users[s->material] = s->mesh_count;
    HEAP_RESERVE(mesh->palette, mesh->palette_capacity, mesh->palette_count + 1);
    mesh->palette[mesh->palette_count++] = s->material;
}

bool scene_has_room(const scene *s, size_t triangles) {
    return s->triangles + triangles <= LEVEL_MAX_TRIANGLES ||
           level_fail(s->level, "%s: holds more than the limit of %d triangles", s->level->path, LEVEL_MAX_TRIANGLES);
}

bool scene_add_face(scene *s, const vec *corners, size_t count) {
    level *l = s->level;
    if (count < 3) {
        s->lines_and_points++;
        return true;
    }
    if (count > LEVEL_MAX_CORNERS)
        return level_fail(l, "%s: a face has %zu corners, and the limit is %d", l->path, count, LEVEL_MAX_CORNERS);
    if (!scene_has_room(s, count - 2))
        return false;
    s->triangles += count - 2;
    scene_mesh *mesh = &s->meshes[s->mesh_count - 1];
    note_material(s, mesh, count - 2);
    if (count > 3)
        add_polygon(s, mesh, corners, count);
    else
        for (size_t i = 0; i < 3; i++)
            add_corner(s, mesh, corners[i]);
    return true;
}

size_t scene_copy_part(scene *s, size_t whole, const bool *wanted) {
    size_t part = scene_begin_mesh(s);
    const scene_mesh *from = &s->meshes[whole];
    scene_mesh *to = &s->meshes[part];
    to->uses = from->uses;
    for (size_t i = 0; i < from->index_count; i += 3) {
        s->material = from->materials[i / 3];
        if (!wanted[s->material])
            continue;
        note_material(s, to, 1);
        for (size_t k = i; k < i + 3; k++)
            add_corner(s, to, from->points[from->indices[k]]);
    }
    return part;
}

void scene_mesh_free(scene_mesh *mesh) {
    free(mesh->points);
    free(mesh->indices);
    free(mesh->materials);
    free(mesh->palette);
}

level_shape scene_mesh_shape(const scene_mesh *mesh, const affine *map) {
    level_shape shape = {.form = FORM_MESH, .vertex_count = mesh->point_count, .index_count = mesh->index_count};
    shape.vertices = heap_zeroed(3 * mesh->point_count, sizeof *shape.vertices);
    for (size_t i = 0; i < mesh->point_count; i++) {
        vec point = affine_direction(map, mesh->points[i]);
        for (size_t k = 0; k < 3; k++)
            shape.vertices[3 * i + k] = (float)point.axis[k];
    }
    shape.indices = heap_copy(mesh->indices, mesh->index_count * sizeof *mesh->indices);
    if (mesh->palette_count > 1)
        shape.materials = heap_copy(mesh->materials, mesh->index_count / 3 * sizeof *mesh->materials);
    if (affine_determinant(map) < 0) {
        for (size_t i = 0; i < mesh->index_count; i += 3) {
            shape.indices[i + 1] = mesh->indices[i + 2];
            shape.indices[i + 2] = mesh->indices[i + 1];
        }
    }
    return shape;
}

static uint32_t piece_of(uint32_t *leaders, uint32_t point) {
    while (leaders[point] != point)
        point = leaders[point] = leaders[leaders[point]];
    return point;
}

level_shape scene_hull_shape(const scene_mesh *mesh, const affine *map, bool by_piece) {
    uint32_t count = (uint32_t)mesh->point_count;
    uint32_t *leaders = heap_zeroed(count, sizeof *leaders), *places = heap_zeroed(count, sizeof *places);
    for (uint32_t i = 0; by_piece && i < count; i++)
        leaders[i] = i;
    for (size_t i = 0; by_piece && i < mesh->index_count; i++) {
        uint32_t first = piece_of(leaders, mesh->indices[i - i % 3]);
        leaders[piece_of(leaders, mesh->indices[i])] = first;
    }
    // A counting sort of the points by piece.
    level_shape shape = {.form = FORM_HULLS};
    shape.points = heap_zeroed(count, sizeof *shape.points);
    shape.ends = heap_zeroed(count, sizeof *shape.ends);
    for (uint32_t i = 0; i < count; i++)
        places[piece_of(leaders, i)]++;
    for (uint32_t i = 0, used = 0; i < count; i++) {
        uint32_t size = places[i];
        places[i] = used;
        used += size;
        if (size > 0)
            shape.ends[shape.hull_count++] = used;
    }
    for (uint32_t i = 0; i < count; i++)
        shape.points[places[piece_of(leaders, i)]++] = affine_direction(map, mesh->points[i]);
    free(places);
    free(leaders);
    return shape;
}
