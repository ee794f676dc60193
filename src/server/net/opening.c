#include "server/net/opening.h"

#include "engine/wire/describe.h"
#include "engine/wire/pack.h"
#include "server/service/worlds.h"

enum { BATCH_BYTES = 1 << 20, BODIES_A_SCAN = 4096 };

typedef struct {
    opening_sink *sink;
    void *context;
    const world_entry *entry;
    buffer message, ops;
    size_t op_count;
    bool wanted;
} description;

// Packs a request as far as the first of its keys, which is `world`.
static buffer *begin_request(description *d, const char *name, size_t keys) {
    buffer *out = &d->message;
    buffer_clear(out);
    pack_array(out, 4);
    pack_whole(out, 0);
    pack_whole(out, 0);
    pack_string(out, name);
    pack_array(out, 1);
    pack_map(out, keys);
    pack_string(out, "world");
    pack_text(out, entry_name(d->entry));
    return out;
}

static void describe_settings(description *d) {
    const world_info *info = &d->entry->info;
    buffer *out = begin_request(d, "create", 5), reply = {0};
    pack_string(out, "dim");
    pack_signed(out, info->dim);
    pack_string(out, "tolerance");
    pack_number(out, info->tolerance);
    pack_string(out, "history");
    pack_whole(out, info->history);
    pack_string(out, "durable");
    pack_flag(out, info->durable);
    rpc_pack_reply_start(&reply, 0);
    pack_info(&reply, info, 0);
    d->wanted = d->sink(d->context, out, &reply);
    buffer_free(&reply);
}

static void flush_ops(description *d) {
    buffer *out = begin_request(d, "batch", 2);
    pack_string(out, "ops");
    pack_array(out, d->op_count);
    buffer_append(out, d->ops.data, d->ops.size);
    out->failed |= d->ops.failed;
    d->wanted = d->wanted && (!d->op_count || d->sink(d->context, out, &(buffer){0}));
    buffer_clear(&d->ops);
    d->op_count = 0;
}

static void end_op(description *d, const char *name) {
    pack_string(&d->ops, "op");
    pack_string(&d->ops, name);
    d->op_count++;
    if (d->ops.size >= BATCH_BYTES || d->ops.failed)
        flush_ops(d);
}

// A root and its descendants, each after its parent.
static void describe_subtree(description *d, uint64_t root) {
    const world *w = d->entry->world;
    for (uint64_t id = root; id; id = world_next_descendant(w, root, id)) {
        body_view view;
        world_get(w, id, &view);
        pack_body(&d->ops, &view.spec, w, 1);
        end_op(d, "put");
    }
}

static void describe_bodies(description *d) {
    const world *w = d->entry->world;
    uint64_t ids[BODIES_A_SCAN], after = 0;
    for (bool more = true; more && d->wanted;) {
        size_t count = world_scan(w, after, ids, BODIES_A_SCAN, &more);
        for (size_t i = 0; i < count; i++)
            if (!world_parent_of(w, after = ids[i]))
                describe_subtree(d, ids[i]);
    }
}

static void describe_world(description *d) {
    const world *w = d->entry->world;
    describe_settings(d);
    for (const shape *s = world_shape_after(w, "", 0); s && d->wanted;
         s = world_shape_after(w, s->name, s->name_size)) {
        pack_map(&d->ops, 3);
        pack_string(&d->ops, "name");
        pack_text(&d->ops, (text){s->name, s->name_size});
        pack_string(&d->ops, "shape");
        pack_shape(&d->ops, s, d->entry->info.dim);
        end_op(d, "define");
    }
    describe_bodies(d);
    if (d->entry->info.has_tick) {
        pack_map(&d->ops, 2);
        pack_string(&d->ops, "tick");
        pack_signed(&d->ops, d->entry->info.tick);
        end_op(d, "commit");
    }
    flush_ops(d);
}

void opening_describe(service *s, opening_sink *sink, void *context) {
    description d = {.sink = sink, .context = context, .wanted = true};
    for (world_entry *entry = registry_after(s->worlds, text_of("")), *next; entry; entry = next) {
        d.entry = entry;
        lock_take(&entry->lock, LOCK_TO_READ);
        if (!entry->gone)
            describe_world(&d);
        lock_release(&entry->lock);
        next = d.wanted ? registry_after(s->worlds, entry_name(entry)) : NULL;
        entry_release(entry);
    }
    buffer_free(&d.message);
    buffer_free(&d.ops);
}
