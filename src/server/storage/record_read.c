#include "engine/base/memory.h"
#include "server/storage/record.h"
#include "server/storage/record_format.h"

#include <string.h>
#include <zlib.h>

// After a failure every read gives zeros, so a run of reads needs one check, at its end.
typedef struct {
    replay *replay;
    const uint8_t *at, *end;
    int dim;
    const shape **shapes; // By number, each with a reference.
    size_t shape_count, shape_capacity;
} reader;

static void fail(replay *r, record_status status, const char *problem) {
    if (r->status != RECORD_OK)
        return;
    r->status = status;
    r->problem = problem;
}

static bool good(const reader *r) {
    return r->replay->status == RECORD_OK;
}

static bool expect(reader *r, bool condition) {
    if (!condition)
        fail(r->replay, RECORD_DAMAGED, "a record is malformed");
    return condition && good(r);
}

static bool allocated(replay *r, bool condition) {
    if (!condition)
        fail(r, RECORD_NO_MEMORY, "there is not enough memory for it");
    return condition;
}

static bool holds(reader *r, size_t count, size_t size) {
    return expect(r, count <= (size_t)(r->end - r->at) / size);
}

static const void *take(reader *r, size_t count, size_t size) {
    if (!holds(r, count, size))
        return NULL;
    r->at += count * size;
    return r->at - count * size;
}

static uint64_t take_integer(reader *r, size_t size) {
    uint64_t value = 0;
    const void *bytes = take(r, 1, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

#define TAKE(r, type) ((type)take_integer(r, sizeof(type)))

static double take_number(reader *r) {
    uint64_t bits = TAKE(r, uint64_t);
    double value;
    memcpy(&value, &bits, sizeof value);
    return expect(r, isfinite(value)) ? value : 0;
}

static vec take_vec(reader *r) {
    vec v = {0};
    for (int i = 0; i < r->dim; i++)
        v.axis[i] = take_number(r);
    return v;
}

static rotation take_rotation(reader *r) {
    rotation q;
    q.x = take_number(r);
    q.y = take_number(r);
    q.z = take_number(r);
    q.w = take_number(r);
    return q;
}

static const float *take_floats(reader *r, size_t count) {
    const uint8_t *bytes = take(r, count, sizeof(float));
    for (size_t i = 0; bytes && i < count; i++) {
        float value;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        expect(r, isfinite(value));
    }
    return (const void *)bytes;
}

static const uint32_t *take_indices(reader *r, size_t count, uint64_t bound) {
    const uint8_t *bytes = take(r, count, sizeof(uint32_t));
    for (size_t i = 0; bytes && i < count; i++) {
        uint32_t value;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        expect(r, value < bound);
    }
    return (const void *)bytes;
}

// Shapes

static const shape *take_reference(reader *r, shape *storage) {
    uint8_t form = TAKE(r, uint8_t);
    *storage = (shape){.type = SHAPE_SPHERE};
    if (form == REFERENCE_NUMBER) {
        uint32_t number = TAKE(r, uint32_t);
        return expect(r, number < r->shape_count) ? r->shapes[number] : storage;
    }
    if (!expect(r, form <= SHAPE_CAPSULE))
        return storage;
    storage->type = (shape_type)form;
    if (form == SHAPE_BOX)
        storage->half = take_vec(r);
    else
        storage->radius = take_number(r);
    if (form == SHAPE_CAPSULE) {
        storage->a = take_vec(r);
        storage->b = take_vec(r);
    }
    return storage;
}

// Takes over the reference.
static void number_shape(reader *r, const shape *s) {
    if (allocated(r->replay, s && memory_reserve(&r->shapes, &r->shape_capacity, r->shape_count + 1, sizeof s)))
        r->shapes[r->shape_count++] = s;
    else
        shape_release(s);
}

static void build_shape(reader *r, const shape *description) {
    if (good(r))
        number_shape(r, shape_create(description, r->dim));
}

static void read_hull(reader *r) {
    uint32_t count = TAKE(r, uint32_t);
    if (!expect(r, count > 0) || !holds(r, count, 2 * sizeof(double)))
        return;
    vec *points = memory_zeroed(count, sizeof *points);
    if (!allocated(r->replay, points))
        return;
    for (uint32_t i = 0; i < count; i++)
        points[i] = take_vec(r);
    build_shape(r, &(shape){.type = SHAPE_HULL, .hull = {.points = points, .count = count}});
    memory_free(points);
}

static void read_mesh(reader *r) {
    mesh_data m;
    m.vertex_count = TAKE(r, uint32_t);
    m.facet_count = TAKE(r, uint32_t);
    m.vertices = take_floats(r, (size_t)r->dim * m.vertex_count);
    m.indices = take_indices(r, (size_t)r->dim * m.facet_count, m.vertex_count);
    build_shape(r, &(shape){.type = SHAPE_MESH, .mesh = m});
}

static void read_heightfield(reader *r) {
    heightfield_data h;
    h.rows = TAKE(r, uint32_t);
    h.columns = TAKE(r, uint32_t);
    h.cell_x = take_number(r);
    h.cell_z = take_number(r);
    if (!expect(r, r->dim == 3 && h.rows > 1 && h.columns > 1 && h.cell_x > 0 && h.cell_z > 0))
        return;
    h.heights = take_floats(r, (size_t)h.rows * h.columns);
    h.hole_count = TAKE(r, uint32_t);
    h.holes = take_indices(r, h.hole_count, (uint64_t)(h.rows - 1) * (h.columns - 1));
    build_shape(r, &(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = h});
}

static void read_compound(reader *r) {
    uint32_t count = TAKE(r, uint32_t);
    if (!holds(r, count, sizeof(rotation)))
        return;
    compound_part *parts = memory_zeroed(count, sizeof *parts);
    shape *values = memory_zeroed(count, sizeof *values);
    if (allocated(r->replay, parts && values)) {
        for (uint32_t i = 0; i < count; i++) {
            parts[i].shape = take_reference(r, &values[i]);
            parts[i].position = take_vec(r);
            parts[i].rotation = take_rotation(r);
            expect(r, shape_is_convex(parts[i].shape));
        }
        build_shape(r, &(shape){.type = SHAPE_COMPOUND, .compound = {parts, count}});
    }
    memory_free(parts);
    memory_free(values);
}

static void read_name(reader *r, uint8_t tag) {
    world *w = r->replay->world;
    uint32_t size = TAKE(r, uint32_t);
    const char *name = take(r, size, 1);
    shape storage;
    const shape *s = tag == ITEM_DEFINE ? take_reference(r, &storage) : NULL;
    if (!good(r))
        return;
    if (tag == ITEM_DEFINE) {
        allocated(r->replay, world_define(w, name, size, s));
    } else if (tag == ITEM_UNDEFINE) {
        allocated(r->replay, world_undefine(w, name, size));
    } else {
        s = world_shape(w, name, size);
        if (expect(r, s))
            number_shape(r, shape_retain(s));
    }
}

// Bodies

static unsigned take_placement(reader *r, body_spec *b) {
    *b = (body_spec){.id = TAKE(r, uint64_t), .pose.scale = 1};
    unsigned flags = TAKE(r, uint8_t);
    b->pose.position = take_vec(r);
    b->pose.rotation = flags & BODY_ROTATION ? take_rotation(r) : ROTATION_NONE;
    b->layers = flags & BODY_LAYERS ? TAKE(r, uint32_t) : 1;
    return flags;
}

static void read_put(reader *r) {
    body_spec b;
    unsigned flags = take_placement(r, &b);
    if (flags & BODY_OWNER)
        b.owner = TAKE(r, uint64_t);
    if (flags & BODY_SCALE)
        b.pose.scale = take_number(r);
    if (flags & BODY_ONE_WAY) {
        b.one_way = take_vec(r);
        b.one_way_margin = take_number(r);
    }
    shape storage;
    b.shape = take_reference(r, &storage);
    if (expect(r, b.id && b.pose.scale > 0))
        allocated(r->replay, world_put(r->replay->world, &b, false));
}

static void read_set(reader *r) {
    body_spec b;
    take_placement(r, &b);
    body_changes row = {
        .count = 1, .id = &b.id, .position = &b.pose.position, .rotation = &b.pose.rotation, .layers = &b.layers};
    uint64_t missing;
    size_t missing_count = 0;
    if (expect(r, b.id) && allocated(r->replay, world_set(r->replay->world, &row, &missing, &missing_count)))
        expect(r, missing_count == 0);
}

static void read_remove(reader *r) {
    uint64_t id = TAKE(r, uint64_t);
    bool found;
    if (expect(r, id))
        allocated(r->replay, world_remove(r->replay->world, id, &found));
}

// Records

static void read_item(reader *r) {
    static void (*const readers[])(reader *) = {
        [ITEM_HULL] = read_hull,         [ITEM_MESH] = read_mesh, [ITEM_HEIGHTFIELD] = read_heightfield,
        [ITEM_COMPOUND] = read_compound, [ITEM_PUT] = read_put,   [ITEM_SET] = read_set,
        [ITEM_REMOVE] = read_remove};
    uint8_t tag = TAKE(r, uint8_t);
    if (tag == ITEM_NAMED || tag == ITEM_DEFINE || tag == ITEM_UNDEFINE)
        read_name(r, tag);
    else if (expect(r, tag >= ITEM_HULL && tag <= ITEM_REMOVE))
        readers[tag](r);
}

static void read_head(reader *r) {
    replay *into = r->replay;
    world_head head = into->head;
    uint8_t kind = TAKE(r, uint8_t);
    head.settings.dim = r->dim = TAKE(r, uint8_t);
    uint8_t flags = TAKE(r, uint8_t);
    head.durable = flags & HEAD_DURABLE;
    head.has_tick = flags & HEAD_TICK;
    head.epoch = TAKE(r, uint32_t);
    head.revision = TAKE(r, uint64_t);
    head.bodies = TAKE(r, uint64_t);
    head.tick = TAKE(r, int64_t);
    head.settings.tolerance = take_number(r);
    head.settings.history = TAKE(r, uint32_t);
    head.ttl = take_number(r);
    if (!expect(r, r->dim == 2 || r->dim == 3))
        return;

    bool follows = kind == KIND_CHANGES && head.epoch == into->head.epoch && r->dim == into->head.settings.dim &&
                   head.revision == into->head.revision + 1;
    if (into->world ? !follows : kind != KIND_SNAPSHOT) {
        fail(into, RECORD_DAMAGED, "a record is missing");
        return;
    }
    into->head = head;
    if (!into->world) {
        into->world = world_create(&head.settings);
        allocated(into, into->world);
    }
}

void replay_add(replay *r, const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint32_t checksum = 0;
    if (size > sizeof checksum)
        memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    if (size <= sizeof checksum || checksum != crc32_z(0, bytes, size - sizeof checksum))
        fail(r, RECORD_DAMAGED, "a record fails its checksum");
    else if (bytes[0] > RECORD_VERSION)
        fail(r, RECORD_NEWER, "a newer version of collided wrote it");
    if (r->status != RECORD_OK)
        return;

    *(r->world ? &r->changes_size : &r->snapshot_size) += size;
    reader from = {.replay = r, .at = bytes + 1, .end = bytes + size - sizeof checksum};
    read_head(&from);
    while (good(&from) && from.at < from.end)
        read_item(&from);
    if (good(&from))
        expect(&from, world_body_count(r->world) == r->head.bodies);
    for (size_t i = 0; i < from.shape_count; i++)
        shape_release(from.shapes[i]);
    memory_free(from.shapes);
}

world *replay_finish(replay *r, uint64_t revision) {
    world *w = r->world;
    r->world = NULL;
    if (!w || r->head.revision != revision)
        fail(r, RECORD_DAMAGED, "a record is missing");
    if (!w)
        return NULL;
    if (r->status != RECORD_OK || !allocated(r, world_settle(w))) {
        world_undo(w);
        world_destroy(w);
        return NULL;
    }
    world_keep(w);
    if (r->head.has_tick)
        world_restore_tick(w, r->head.tick);
    return w;
}
