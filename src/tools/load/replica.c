#include "tools/load/replica.h"

static vec read_vec(const msgpack_object *list) {
    return vec_of(object_number(object_at(list, 0)), object_number(object_at(list, 1)),
                  object_number(object_at(list, 2)));
}

static frame read_frame(const msgpack_object *map, int dim) {
    const msgpack_object *turn = object_get(map, "rotation"), *scale = object_get(map, "scale");
    pose p = {read_vec(object_get(map, "position")), ROTATION_NONE, scale ? object_number(scale) : 1};
    vec axis = read_vec(turn);
    if (dim == 2)
        p.rotation = rotation_from_angle(object_number(turn));
    else
        rotation_from_quaternion(axis.x, axis.y, axis.z, object_number(object_at(turn, 3)), &p.rotation);
    frame f = {0};
    frame_init(&f, &p, dim);
    return f;
}

static const char *read_bin(const msgpack_object *shape, const char *key, size_t *words) {
    const msgpack_object *bin = object_get(shape, key);
    *words = bin && bin->type == MSGPACK_OBJECT_BIN ? bin->via.bin.size / 4 : 0;
    return *words ? bin->via.bin.ptr : NULL;
}

static double float_at(const char *bytes, size_t index) {
    float value;
    memcpy(&value, bytes + index * sizeof value, sizeof value);
    return value;
}

static vec surface_vertex(const replica_surface *s, size_t index, int dim) {
    if (!s->indices) {
        size_t row = index / s->columns, column = index % s->columns;
        return vec_of((double)column * s->cell[0], float_at(s->numbers, index), (double)row * s->cell[1]);
    }
    size_t first = index * (size_t)dim;
    return vec_of(float_at(s->numbers, first), float_at(s->numbers, first + 1),
                  dim == 3 ? float_at(s->numbers, first + 2) : 0);
}

bool replica_facet(const replica_surface *surface, size_t index, int dim, vec corners[3]) {
    uint32_t vertices[3] = {0};
    if (surface->indices) {
        memcpy(vertices, surface->indices + index * 4 * (size_t)dim, 4 * (size_t)dim);
    } else {
        size_t cell = index / 2;
        uint32_t first = (uint32_t)(cell + cell / (surface->columns - 1)), below = first + (uint32_t)surface->columns;
        if (surface->holes[cell])
            return false;
        memcpy(vertices, index % 2 ? (uint32_t[]){first, below + 1, first + 1} : (uint32_t[]){first, below, below + 1},
               sizeof vertices);
    }
    for (int i = 0; i < 3; i++) {
        if (vertices[i] >= surface->vertex_count)
            return false;
        corners[i] = surface_vertex(surface, vertices[i < dim ? i : 0], dim);
    }
    return true;
}

static bool read_heightfield(const msgpack_object *shape, replica_surface *s) {
    s->numbers = read_bin(shape, "heights", &s->vertex_count);
    s->columns = object_uint(object_get(shape, "columns"));
    if (s->columns < 2 || s->vertex_count < 2 * s->columns)
        return false;
    size_t cells = (s->vertex_count / s->columns - 1) * (s->columns - 1);
    vec cell = read_vec(object_get(shape, "cell"));
    memcpy(s->cell, cell.axis, sizeof s->cell);
    s->facet_count = 2 * cells;
    s->holes = calloc(cells, sizeof *s->holes);
    const msgpack_object *holes = object_get(shape, "holes");
    for (size_t i = 0; s->holes && i < object_count(holes); i++)
        s->holes[object_uint(object_at(holes, i)) % cells] = true;
    return s->holes;
}

static bool read_surface(const msgpack_object *shape, int dim, replica_piece *piece) {
    replica_surface *s = piece->surface = calloc(1, sizeof *s);
    if (!s)
        return false;
    if (object_is(object_get(shape, "type"), "mesh")) {
        s->numbers = read_bin(shape, "vertices", &s->vertex_count);
        s->indices = read_bin(shape, "indices", &s->facet_count);
        s->vertex_count = s->indices ? s->vertex_count / (size_t)dim : 0;
        s->facet_count /= (size_t)dim;
    } else if (!read_heightfield(shape, s)) {
        return false;
    }
    piece->box = (bounds){piece->solid.frame.position, piece->solid.frame.position};
    for (size_t i = 0; i < s->vertex_count; i++) {
        vec corner = frame_to_world(&piece->solid.frame, surface_vertex(s, i, dim));
        piece->box = bounds_union(i ? piece->box : (bounds){corner, corner}, (bounds){corner, corner});
    }
    return true;
}

static bool read_hull(const msgpack_object *list, const frame *f, int dim, convex *out) {
    size_t count = object_count(list);
    vec *points = count ? calloc(count, sizeof *points) : NULL;
    for (size_t i = 0; points && i < count; i++)
        points[i] = read_vec(object_at(list, i));
    convex_hull(out, points ? hull_create(points, count, dim) : NULL, f);
    free(points);
    return out->hull;
}

static bool add_shape(replica *r, const replica_piece *body, const msgpack_object *shape, const frame *f) {
    const msgpack_object *type = object_get(shape, "type"), *parts = object_get(shape, "parts");
    for (size_t i = 0; i < object_count(parts); i++) {
        frame inner = read_frame(object_at(parts, i), r->dim), both;
        frame_compose(&both, f, &inner);
        if (!add_shape(r, body, object_get(object_at(parts, i), "shape"), &both))
            return false;
    }
    if (parts)
        return true;
    replica_piece *piece = pack_space(&r->storage, sizeof *piece);
    if (!piece)
        return false;
    *piece = *body;
    piece->solid.frame = *f;
    r->pieces = (replica_piece *)r->storage.data;
    r->count++;
    double radius = object_number(object_get(shape, "radius"));
    if (object_is(type, "box"))
        convex_box(&piece->solid, read_vec(object_get(shape, "half")), f);
    else if (object_is(type, "sphere"))
        convex_sphere(&piece->solid, radius, f);
    else if (object_is(type, "capsule"))
        convex_capsule(&piece->solid, read_vec(object_get(shape, "a")), read_vec(object_get(shape, "b")), radius, f);
    else if (!object_is(type, "hull"))
        return read_surface(shape, r->dim, piece);
    else if (!read_hull(object_get(shape, "points"), f, r->dim, &piece->solid))
        return false;
    piece->box = convex_bounds(&piece->solid, r->dim);
    return true;
}

static const msgpack_object *find_named(const packer *named, const msgpack_object *name) {
    const msgpack_object *entries = (const msgpack_object *)named->data;
    for (size_t i = 0; i < named->size / sizeof *entries; i++) {
        const msgpack_object *candidate = object_get(&entries[i], "name");
        if (candidate && msgpack_object_equal(*candidate, *name))
            return object_get(&entries[i], "shape");
    }
    return NULL;
}

static bool add_body(replica *r, const msgpack_object *map, const packer *named) {
    const msgpack_object *shape = object_get(map, "shape");
    replica_piece body = {.body = object_uint(object_get(map, "body")),
                          .owner = object_uint(object_get(map, "owner")),
                          .layers = (uint32_t)object_uint(object_get(map, "layers")),
                          .one_way = vec_reach(read_vec(object_get(map, "one_way"))) > 0};
    frame f = read_frame(map, r->dim);
    return add_shape(r, &body, shape && shape->type == MSGPACK_OBJECT_STR ? find_named(named, shape) : shape, &f);
}

// Collects the entries of every page of `scan` or `shapes`.
static bool read_pages(replica *r, collided_world *world, const char *op, const char *list, const char *key,
                       packer *entries, collided_error *error) {
    for (const msgpack_object *after = NULL;;) {
        collided_batch *batch = collided_batch_new(world);
        if (!batch || pack_bytes(&r->pages, (const char *)&batch, sizeof batch) != 0) {
            collided_batch_free(batch);
            return remote_error(error, "", "out of memory");
        }
        packer request = {0};
        open_map map = pack_open_map(&request);
        pack_text(pack_key(&map, "op"), op);
        if (after)
            msgpack_pack_object(MSGPACK(pack_key(&map, "after")), *after);
        collided_batch_raw(batch, request.data, request.size);
        pack_free(&request);
        if (!collided_batch_run(batch, error))
            return false;
        const collided_result *page = collided_batch_result(batch, 0);
        if (page->error)
            return remote_error(error, page->error->code, "%s", page->error->message);
        const msgpack_object *found = object_get(page->raw, list);
        for (size_t i = 0; i < object_count(found); i++)
            pack_bytes(entries, (const char *)object_at(found, i), sizeof(msgpack_object));
        after = object_get(object_at(found, object_count(found) - 1), key);
        if (!after || !object_bool(object_get(page->raw, "more")))
            return true;
    }
}

bool replica_read(replica *r, collided_world *world, collided_error *error) {
    collided_info info;
    *r = (replica){0};
    if (!collided_world_info(world, &info, error))
        return false;
    r->dim = info.dim;
    r->tolerance = info.tolerance;
    packer named = {0}, bodies = {0};
    bool read = read_pages(r, world, "shapes", "shapes", "name", &named, error) &&
                read_pages(r, world, "scan", "bodies", "body", &bodies, error);
    bool held = !named.failed && !bodies.failed;
    for (size_t i = 0; read && held && i < bodies.size / sizeof(msgpack_object); i++)
        held = add_body(r, (const msgpack_object *)bodies.data + i, &named);
    for (size_t i = 0; i < r->count; i++)
        r->box = i ? bounds_union(r->box, r->pieces[i].box) : r->pieces[i].box;
    pack_free(&named);
    pack_free(&bodies);
    return read && (held || remote_error(error, "", "the level has an unknown shape, or does not fit in memory"));
}

void replica_free(replica *r) {
    for (size_t i = 0; i < r->count; i++) {
        replica_piece *piece = &r->pieces[i];
        if (piece->solid.hull)
            hull_destroy((hull *)piece->solid.hull);
        if (piece->surface)
            free(piece->surface->holes);
        free(piece->surface);
    }
    for (size_t i = 0; i < r->pages.size / sizeof(collided_batch *); i++)
        collided_batch_free(((collided_batch **)r->pages.data)[i]);
    pack_free(&r->storage);
    pack_free(&r->pages);
    *r = (replica){0};
}
