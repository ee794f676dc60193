#include "engine/base/memory.h"
#include "engine/world/shape_content.h"
#include "server/storage/encoder.h"

// A shape of up to about this size is written into each record that uses it: a row of its own would cost as much.
enum { INLINE_BYTES = 1024 };

typedef struct {
    size_t start, size;
} item_span;

void encode_vector(encoder *e, vec v) {
    buffer_append(&e->items, v.axis, (size_t)e->dim * sizeof(double));
}

void encode_text(encoder *e, text t) {
    PUT(&e->items, uint32_t, t.size);
    buffer_append(&e->items, t.data, t.size);
}

void encode_reference(encoder *e, const shape *s, uint32_t number) {
    if (number != NO_NUMBER) {
        PUT(&e->items, uint8_t, REFERENCE_NUMBER);
        PUT(&e->items, uint32_t, number);
        return;
    }
    PUT(&e->items, uint8_t, s->type);
    if (s->type == SHAPE_BOX) {
        encode_vector(e, s->half);
        return;
    }
    PUT(&e->items, double, s->radius);
    if (s->type == SHAPE_CAPSULE) {
        encode_vector(e, s->a);
        encode_vector(e, s->b);
    }
}

static void add_need(encoder *e, content object, const blob_hash *hash) {
    buffer_append(&e->needs, hash, sizeof *hash);
    buffer_append(&e->objects, &object, sizeof object);
    if (!e->objects.failed)
        content_retain(object);
}

// NULL if memory ran out.
static const blob_hash *encode_hash(encoder *e, content object) {
    const blob_hash *hash = hash_of_content(object, e->dim);
    if (hash)
        buffer_append(&e->items, hash, sizeof *hash);
    e->items.failed |= !hash;
    return hash;
}

void encode_need(encoder *e, content object) {
    const blob_hash *hash = encode_hash(e, object);
    if (hash)
        add_need(e, object, hash);
}

static void remember(encoder *e, id_map *map, uint64_t key, uint32_t number) {
    if (id_map_reserve(map, 1))
        id_map_put(map, key, number);
    else
        e->items.failed = true;
}

// Numbers the item that was written from `start` on. If an equal one has a number, it takes the new one back.
static uint32_t number_item(encoder *e, size_t start) {
    if (e->items.failed || e->numbered.failed)
        return 0;
    item_span item = {start, e->items.size - start};
    blob_hash hash = blob_hash_of(e->items.data + start, item.size);
    uint64_t digest;
    memcpy(&digest, &hash, sizeof digest);
    digest |= 1;
    uint32_t number = id_map_get(&e->by_digest, digest);
    const item_span *twin = number == ID_ABSENT ? NULL : (const item_span *)e->numbered.data + number;
    if (twin && twin->size == item.size && !memcmp(e->items.data + twin->start, e->items.data + start, item.size)) {
        e->items.size = start;
        return number;
    }
    number = (uint32_t)(e->numbered.size / sizeof item);
    buffer_append(&e->numbered, &item, sizeof item);
    remember(e, &e->by_digest, digest, number);
    return number;
}

static void write_hull(encoder *e, const hull_data *h) {
    PUT(&e->items, uint8_t, ITEM_HULL);
    PUT(&e->items, uint32_t, h->count);
    for (size_t i = 0; i < h->count; i++)
        encode_vector(e, h->points[i]);
}

static void write_mesh(encoder *e, const mesh_data *m) {
    PUT(&e->items, uint8_t, ITEM_MESH);
    PUT(&e->items, uint8_t, (m->materials ? HAS_MATERIALS : 0) | (m->precise ? HAS_PRECISE : 0));
    PUT(&e->items, uint32_t, m->vertex_count);
    PUT(&e->items, uint32_t, m->facet_count);
    buffer_append(&e->items, m->vertices, sizeof(float) * m->vertex_count * (size_t)e->dim);
    buffer_append(&e->items, m->indices, sizeof(uint32_t) * m->facet_count * (size_t)e->dim);
    buffer_append(&e->items, m->materials, m->materials ? sizeof(uint16_t) * m->facet_count : 0);
    buffer_append(&e->items, m->precise, m->precise ? sizeof(double) * m->vertex_count * (size_t)e->dim : 0);
}

static void write_heightfield(encoder *e, const shape *s) {
    const heightfield_data *h = &s->heightfield;
    uint32_t cells = (uint32_t)heightfield_cell_count(h), holes = 0;
    PUT(&e->items, uint8_t, ITEM_HEIGHTFIELD);
    PUT(&e->items, uint8_t, (h->materials ? HAS_MATERIALS : 0) | (h->precise ? HAS_PRECISE : 0));
    PUT(&e->items, uint32_t, h->rows);
    PUT(&e->items, uint32_t, h->columns);
    PUT(&e->items, double, h->cell_x);
    PUT(&e->items, double, h->cell_z);
    buffer_append(&e->items, h->heights, sizeof(float) * h->rows * h->columns);
    for (uint32_t cell = 0; cell < cells; cell++)
        holes += shape_has_hole(s, cell);
    PUT(&e->items, uint32_t, holes);
    for (uint32_t cell = 0; holes && cell < cells; cell++)
        if (shape_has_hole(s, cell))
            PUT(&e->items, uint32_t, cell);
    buffer_append(&e->items, h->materials, h->materials ? sizeof(uint16_t) * cells : 0);
    buffer_append(&e->items, h->precise, h->precise ? sizeof(double) * h->rows * h->columns : 0);
}

// A compound's parts are convex, so the recursion through them is one deep.
// NOLINTBEGIN(misc-no-recursion)

static size_t write_compound(encoder *e, const compound_data *c) {
    uint32_t *numbers = memory_alloc(c->count * sizeof *numbers);
    e->items.failed |= !numbers;
    for (uint32_t i = 0; numbers && i < c->count; i++)
        numbers[i] = encode_shape(e, c->parts[i].shape, true);
    size_t start = e->items.size;
    PUT(&e->items, uint8_t, ITEM_COMPOUND);
    PUT(&e->items, uint32_t, c->count);
    for (uint32_t i = 0; numbers && i < c->count; i++) {
        const compound_part *part = &c->parts[i];
        encode_reference(e, part->shape, numbers[i]);
        encode_vector(e, part->position);
        buffer_append(&e->items, &part->rotation, sizeof part->rotation);
        PUT(&e->items, uint8_t, part->has_material ? HAS_MATERIALS : 0);
        if (part->has_material)
            PUT(&e->items, uint16_t, part->material);
    }
    memory_free(numbers);
    return start;
}

// Returns where the shape's own item starts.
static size_t spell_out(encoder *e, const shape *s) {
    size_t start = e->items.size;
    if (s->type == SHAPE_COMPOUND)
        return write_compound(e, &s->compound);
    if (s->type == SHAPE_HULL) {
        write_hull(e, &s->hull);
    } else if (s->type == SHAPE_MESH) {
        write_mesh(e, &s->mesh);
    } else if (s->type == SHAPE_HEIGHTFIELD) {
        write_heightfield(e, s);
    } else {
        PUT(&e->items, uint8_t, ITEM_PRIMITIVE);
        encode_reference(e, s, NO_NUMBER);
    }
    return start;
}

static uint32_t number_blob(encoder *e, const shape *s) {
    size_t start = e->items.size;
    PUT(&e->items, uint8_t, ITEM_BLOB);
    const blob_hash *hash = encode_hash(e, (content){.shape = s});
    uint32_t number = number_item(e, start);
    if (hash && e->items.size > start)
        add_need(e, (content){.shape = s}, hash);
    return number;
}

uint32_t encode_shape(encoder *e, const shape *s, bool shared) {
    if (s->type < SHAPE_HULL)
        return shared ? number_item(e, spell_out(e, s)) : NO_NUMBER;
    s = shape_unnamed(s);
    uint32_t number = id_map_get(&e->by_address, (uintptr_t)s);
    if (number == NO_NUMBER && !e->items.failed) {
        number = shape_data_size(s, e->dim) > INLINE_BYTES ? number_blob(e, s) : number_item(e, spell_out(e, s));
        remember(e, &e->by_address, (uintptr_t)s, number);
    }
    return e->items.failed ? 0 : number;
}

bool record_of_shape(const shape *s, int dim, stored_record *out) {
    encoder e = {.dim = dim};
    spell_out(&e, s);
    return encoder_finish(&e, KIND_SHAPE, NULL, out);
}

// NOLINTEND(misc-no-recursion)

uint32_t encode_body_shape(encoder *e, const body_spec *b) {
    const shape *s = b->shape;
    // A turned capsule does not fit in its body, so bodies that have the same one should share it.
    if (!s->name)
        return encode_shape(e, s, s->type == SHAPE_CAPSULE && rotation_turns(spec_given_pose(b).rotation));
    uint32_t number = id_map_get(&e->by_address, (uintptr_t)s);
    if (number != NO_NUMBER)
        return number;
    bool current = shape_goes_by_name(s, e->world);
    uint32_t unnamed = current ? NO_NUMBER : encode_shape(e, s, false);
    size_t start = e->items.size;
    PUT(&e->items, uint8_t, current ? ITEM_NAMED : ITEM_FORMER_NAME);
    encode_text(e, (text){s->name, s->name_size});
    if (!current)
        encode_reference(e, s, unnamed);
    number = number_item(e, start);
    remember(e, &e->by_address, (uintptr_t)s, number);
    return number;
}

const shape *shape_intern(const shape *description, int dim, const stop_signal *stop) {
    // Building a heightfield is quick, and puts its holes in order. The others are looked up first, to spare the build.
    const shape *built = description->type == SHAPE_HEIGHTFIELD ? shape_create(description, dim) : NULL;
    blob_hash hash;
    if ((description->type == SHAPE_HEIGHTFIELD && !built) ||
        !find_hash((content){.shape = built ? built : description}, dim, &hash)) {
        shape_release(built);
        return NULL;
    }
    const shape *known = built ? NULL : content_find(&hash).shape;
    if (!known && !built)
        built = shape_create_until(description, dim, stop);
    return built ? content_share((content){.shape = built}, &hash).shape : known;
}
