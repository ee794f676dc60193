#include "server/storage/decoder.h"

typedef struct {
    uint64_t id, parent;
    local_pose local;
} adoption;

unsigned take_placement(record_reader *r, body_spec *b) {
    *b = (body_spec){.id = TAKE(r, uint64_t), .pose.scale = 1};
    unsigned flags = TAKE(r, uint8_t);
    b->pose.position = take_vector(r);
    b->pose.rotation = flags & BODY_ROTATION ? take_rotation(r) : ROTATION_NONE;
    b->local = (local_pose){b->pose.position, b->pose.rotation};
    b->layers = flags & BODY_LAYERS ? TAKE(r, uint32_t) : 1;
    return flags;
}

void take_body(record_reader *r, body_view *out) {
    body_spec *b = &out->spec;
    unsigned flags = take_placement(r, b);
    if (flags & BODY_OWNER)
        b->owner = TAKE(r, uint64_t);
    if (flags & BODY_SCALE)
        b->pose.scale = take_number(r);
    if (flags & BODY_ONE_WAY) {
        b->one_way = take_vector(r);
        b->one_way_margin = take_number(r);
    }
    if (flags & BODY_PARENT)
        b->parent = TAKE(r, uint64_t);
    if (flags & BODY_MATERIAL)
        b->material = TAKE(r, uint16_t);
    if (flags & BODY_LABEL)
        b->label = take_text(r);
    b->shape = take_reference(r, &out->storage);
    reader_expect(r, b->id && b->pose.scale > 0 && b->label.size <= MAX_LABEL_BYTES);
}

static void read_put(record_reader *r) {
    body_view view;
    take_body(r, &view);
    body_spec *b = &view.spec;
    if (b->parent)
        buffer_append(&r->adoptions, &(adoption){b->id, b->parent, b->local}, sizeof(adoption));
    b->parent = 0;
    if (reader_good(r))
        reader_allocated(r, world_put(r->world, b, false));
}

static void set_one(record_reader *r, body_changes row) {
    uint64_t missing;
    size_t missing_count = 0;
    row.count = 1;
    if (reader_expect(r, *row.id) && reader_allocated(r, world_set(r->world, &row, &missing, &missing_count)))
        reader_expect(r, missing_count == 0);
}

static void read_set(record_reader *r) {
    body_spec b;
    take_placement(r, &b);
    set_one(r, (body_changes){
                   .id = &b.id, .position = &b.local.position, .rotation = &b.local.rotation, .layers = &b.layers});
}

static void read_remove(record_reader *r) {
    uint64_t id = TAKE(r, uint64_t);
    if (reader_expect(r, id))
        buffer_append(&r->removals, &id, sizeof id);
}

static void read_define(record_reader *r) {
    text name = take_text(r);
    shape storage;
    const shape *s = take_reference(r, &storage);
    if (reader_good(r))
        reader_allocated(r, world_define(r->world, name.data, name.size, s));
}

static void read_undefine(record_reader *r) {
    text name = take_text(r);
    if (reader_good(r))
        reader_allocated(r, world_undefine(r->world, name.data, name.size));
}

static void read_expect(record_reader *r) {
    uint64_t count = TAKE(r, uint64_t);
    if (reader_holds(r, count, sizeof(vec)))
        reader_allocated(r, world_expect(r->world, count));
}

bool decode_world_item(record_reader *r, uint8_t tag) {
    static void (*const readers[])(record_reader *) = {
        [ITEM_DEFINE] = read_define, [ITEM_UNDEFINE] = read_undefine, [ITEM_PUT] = read_put,
        [ITEM_SET] = read_set,       [ITEM_REMOVE] = read_remove,     [ITEM_EXPECT] = read_expect};
    if (!r->world || tag >= sizeof readers / sizeof *readers || !readers[tag])
        return false;
    readers[tag](r);
    return true;
}

// Every link that exists meanwhile is one of the final ones, so none can make a cycle or too long a chain.
void decode_waiting_writes(record_reader *r) {
    reader_allocated(r, !r->removals.failed && !r->adoptions.failed);
    const uint64_t *ids = (const uint64_t *)r->removals.data;
    for (size_t i = 0; i < r->removals.size / sizeof *ids && reader_good(r); i++)
        reader_allocated(r, world_remove(r->world, ids[i], &(bool){0}));
    const adoption *a = (const adoption *)r->adoptions.data;
    for (size_t left = r->adoptions.size / sizeof *a; left && reader_good(r); left--, a++)
        if (reader_expect(r, world_check_parent(r->world, a->id, a->parent) == PARENT_OK))
            set_one(r, (body_changes){.id = &a->id,
                                      .parent = &a->parent,
                                      .position = &a->local.position,
                                      .rotation = &a->local.rotation});
    r->removals.size = r->adoptions.size = 0;
}
