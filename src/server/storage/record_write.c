#include "engine/base/memory.h"
#include "engine/world/id_map.h"
#include "server/storage/record.h"
#include "server/storage/record_format.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

typedef struct {
    const world *world;
    int dim;
    stored_record out;
    size_t capacity;
    id_map numbers; // Of the shapes written so far, by their keys.
    bool failed;
} writer;

static void put(writer *w, const void *data, size_t size) {
    if (w->failed || !size)
        return;
    if (w->out.size + size > w->capacity && !memory_reserve(&w->out.data, &w->capacity, w->out.size + size + 256, 1)) {
        w->failed = true;
        return;
    }
    memcpy(w->out.data + w->out.size, data, size);
    w->out.size += size;
}

#define PUT(w, type, value) put(w, &(type){(type)(value)}, sizeof(type))

static void put_vec(writer *w, vec v) {
    put(w, v.axis, (size_t)w->dim * sizeof(double));
}

static void put_name(writer *w, uint8_t tag, const char *name, size_t size) {
    PUT(w, uint8_t, tag);
    PUT(w, uint32_t, size);
    put(w, name, size);
}

// Shapes

static bool is_numbered(const writer *w, uintptr_t key) {
    return id_map_get(&w->numbers, key) != ID_ABSENT;
}

static void give_number(writer *w, uintptr_t key) {
    w->failed |= !id_map_reserve(&w->numbers, 1);
    if (!w->failed)
        id_map_put(&w->numbers, key, (uint32_t)w->numbers.count);
}

// `key` is what write_data or write_named returned for the shape.
static void put_reference(writer *w, const shape *s, uintptr_t key) {
    if (w->failed)
        return;
    if (key) {
        PUT(w, uint8_t, REFERENCE_NUMBER);
        PUT(w, uint32_t, id_map_get(&w->numbers, key));
        return;
    }
    PUT(w, uint8_t, s->type);
    if (s->type == SHAPE_BOX) {
        put_vec(w, s->half);
        return;
    }
    PUT(w, double, s->radius);
    if (s->type == SHAPE_CAPSULE) {
        put_vec(w, s->a);
        put_vec(w, s->b);
    }
}

static void write_hull(writer *w, const hull_data *h) {
    PUT(w, uint8_t, ITEM_HULL);
    PUT(w, uint32_t, h->count);
    for (size_t i = 0; i < h->count; i++)
        put_vec(w, h->points[i]);
}

static void write_mesh(writer *w, const mesh_data *m) {
    PUT(w, uint8_t, ITEM_MESH);
    PUT(w, uint32_t, m->vertex_count);
    PUT(w, uint32_t, m->facet_count);
    put(w, m->vertices, sizeof(float) * m->vertex_count * (size_t)w->dim);
    put(w, m->indices, sizeof(uint32_t) * m->facet_count * (size_t)w->dim);
}

static void write_heightfield(writer *w, const shape *s) {
    const heightfield_data *h = &s->heightfield;
    PUT(w, uint8_t, ITEM_HEIGHTFIELD);
    PUT(w, uint32_t, h->rows);
    PUT(w, uint32_t, h->columns);
    PUT(w, double, h->cell_x);
    PUT(w, double, h->cell_z);
    put(w, h->heights, sizeof(float) * h->rows * h->columns);
    uint32_t cells = (h->rows - 1) * (h->columns - 1), holes = 0;
    for (uint32_t cell = 0; cell < cells; cell++)
        holes += shape_has_hole(s, cell);
    PUT(w, uint32_t, holes);
    for (uint32_t cell = 0; holes && cell < cells; cell++)
        if (shape_has_hole(s, cell))
            PUT(w, uint32_t, cell);
}

static uintptr_t write_data(writer *w, const shape *s);

static void write_compound(writer *w, const compound_data *c) {
    for (uint32_t i = 0; i < c->count; i++)
        write_data(w, c->parts[i].shape);
    PUT(w, uint8_t, ITEM_COMPOUND);
    PUT(w, uint32_t, c->count);
    for (uint32_t i = 0; i < c->count; i++) {
        const compound_part *part = &c->parts[i];
        put_reference(w, part->shape, write_data(w, part->shape));
        put_vec(w, part->position);
        put(w, &part->rotation, sizeof part->rotation);
    }
}

// Writes a shape's data unless this record has it already. Returns its key, or 0 for a shape that is a plain value.
static uintptr_t write_data(writer *w, const shape *s) {
    if (s->type <= SHAPE_CAPSULE || w->failed)
        return 0;
    if (s->source)
        s = s->source;
    uintptr_t key = (uintptr_t)s;
    if (is_numbered(w, key))
        return key;
    if (s->type == SHAPE_HULL)
        write_hull(w, &s->hull);
    else if (s->type == SHAPE_MESH)
        write_mesh(w, &s->mesh);
    else if (s->type == SHAPE_HEIGHTFIELD)
        write_heightfield(w, s);
    else
        write_compound(w, &s->compound);
    give_number(w, key);
    return key;
}

// As write_data, but a shape that still goes by its name is written as that name.
static uintptr_t write_named(writer *w, const shape *s) {
    if (!s->name)
        return write_data(w, s);
    uintptr_t key = (uintptr_t)s + 1; // Odd, so never the key of any data.
    if (is_numbered(w, key))
        return key;
    if (!shape_goes_by_name(s, w->world))
        return write_data(w, s);
    put_name(w, ITEM_NAMED, s->name, s->name_size);
    give_number(w, key);
    return key;
}

static void write_definition(writer *w, const shape *s) {
    uintptr_t key = write_data(w, s);
    put_name(w, ITEM_DEFINE, s->name, s->name_size);
    put_reference(w, s, key);
}

// Bodies

// Unlike ==, this tells -0 from 0.
static bool is_blank(double x) {
    return x == 0 && !signbit(x);
}

static void put_placement(writer *w, uint8_t tag, const body_spec *b, unsigned flags) {
    rotation r = b->pose.rotation;
    if (!is_blank(r.x) || !is_blank(r.y) || !is_blank(r.z) || r.w != 1)
        flags |= BODY_ROTATION;
    if (b->layers != 1)
        flags |= BODY_LAYERS;
    PUT(w, uint8_t, tag);
    PUT(w, uint64_t, b->id);
    PUT(w, uint8_t, flags);
    put_vec(w, b->pose.position);
    if (flags & BODY_ROTATION)
        put(w, &r, sizeof r);
    if (flags & BODY_LAYERS)
        PUT(w, uint32_t, b->layers);
}

static bool write_body(void *context, const body_spec *b) {
    writer *w = context;
    uintptr_t key = write_named(w, b->shape);
    bool one_way = vec_reach(b->one_way) != 0 || b->one_way_margin != 0;
    unsigned flags = (b->owner ? BODY_OWNER : 0) | (b->pose.scale != 1 ? BODY_SCALE : 0) | (one_way ? BODY_ONE_WAY : 0);
    put_placement(w, ITEM_PUT, b, flags);
    if (flags & BODY_OWNER)
        PUT(w, uint64_t, b->owner);
    if (flags & BODY_SCALE)
        PUT(w, double, b->pose.scale);
    if (flags & BODY_ONE_WAY) {
        put_vec(w, b->one_way);
        PUT(w, double, b->one_way_margin);
    }
    put_reference(w, b->shape, key);
    return !w->failed;
}

// Records

static writer begin(const world *source, uint8_t kind, const world_head *head) {
    writer w = {.world = source, .dim = head->settings.dim, .out.head = *head};
    PUT(&w, uint8_t, RECORD_VERSION);
    PUT(&w, uint8_t, kind);
    PUT(&w, uint8_t, w.dim);
    PUT(&w, uint8_t, (head->durable ? HEAD_DURABLE : 0) | (head->has_tick ? HEAD_TICK : 0));
    PUT(&w, uint32_t, head->epoch);
    PUT(&w, uint64_t, head->revision);
    PUT(&w, uint64_t, head->bodies);
    PUT(&w, int64_t, head->has_tick ? head->tick : 0);
    PUT(&w, double, head->settings.tolerance);
    PUT(&w, uint32_t, head->settings.history);
    PUT(&w, double, head->ttl);
    return w;
}

static bool finish(writer *w, stored_record *out) {
    if (!w->failed)
        PUT(w, uint32_t, crc32_z(0, w->out.data, w->out.size));
    id_map_clear(&w->numbers);
    if (w->failed)
        memory_free(w->out.data);
    *out = w->failed ? (stored_record){0} : w->out;
    return !w->failed;
}

bool record_snapshot(const world *w, const world_head *head, stored_record *out) {
    writer to = begin(w, KIND_SNAPSHOT, head);
    for (const shape *s = world_shape_after(w, NULL, 0); s; s = world_shape_after(w, s->name, s->name_size))
        write_definition(&to, s);
    world_visit_bodies(w, write_body, &to);
    return finish(&to, out);
}

typedef struct {
    uint64_t id; // 0 for a named shape, so those sort first.
    const char *name;
    uint32_t name_size;
    bool reshaped;
} change;

typedef struct {
    change *items;
    size_t count, capacity;
    bool failed, unsorted;
} change_list;

static int compare_changes(const void *left, const void *right) {
    const change *a = left, *b = right;
    if (a->id || b->id)
        return (a->id > b->id) - (a->id < b->id);
    if (a->name_size != b->name_size)
        return a->name_size > b->name_size ? 1 : -1;
    return a->name_size ? memcmp(a->name, b->name, a->name_size) : 0;
}

static void note_change(void *context, uint64_t id, bool reshaped, const char *name, size_t name_size) {
    change_list *list = context;
    if (list->failed || !memory_reserve(&list->items, &list->capacity, list->count + 1, sizeof(change))) {
        list->failed = true;
        return;
    }
    change *added = &list->items[list->count++];
    *added = (change){id, name, (uint32_t)name_size, reshaped};
    list->unsorted |= list->count > 1 && compare_changes(added - 1, added) > 0;
}

static void write_change(writer *w, const change *c) {
    body_view view;
    if (!c->id) {
        const shape *s = world_shape(w->world, c->name, c->name_size);
        if (s)
            write_definition(w, s);
        else
            put_name(w, ITEM_UNDEFINE, c->name, c->name_size);
    } else if (!world_get(w->world, c->id, &view)) {
        PUT(w, uint8_t, ITEM_REMOVE);
        PUT(w, uint64_t, c->id);
        w->out.removals++;
    } else if (c->reshaped) {
        write_body(w, &view.spec);
    } else {
        put_placement(w, ITEM_SET, &view.spec, 0);
    }
}

bool record_changes(const world *w, const world_head *head, stored_record *out) {
    writer to = begin(w, KIND_CHANGES, head);
    change_list list = {0};
    world_visit_changes(w, note_change, &list);
    to.failed |= list.failed;
    if (list.unsorted)
        qsort(list.items, list.count, sizeof(change), compare_changes);
    for (size_t i = 0; i < list.count && !to.failed; i++) {
        change *c = &list.items[i];
        if (i + 1 < list.count && compare_changes(c, c + 1) == 0)
            c[1].reshaped |= c->reshaped;
        else
            write_change(&to, c);
    }
    memory_free(list.items);
    return finish(&to, out);
}
