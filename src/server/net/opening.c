#include "server/net/opening.h"

#include "engine/wire/export.h"
#include "engine/wire/pack.h"
#include "server/service/worlds.h"

enum { BATCH_BYTES = 1 << 20 };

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

static void end_op(description *d) {
    d->op_count++;
    if (d->ops.size >= BATCH_BYTES || d->ops.failed)
        flush_ops(d);
}

static void describe_world(description *d) {
    describe_settings(d);
    export_plan *plan = export_plan_create(d->entry->world);
    if (!plan) {
        d->ops.failed = true;
        end_op(d);
    }
    for (size_t i = 0; plan && d->wanted && i < export_op_count(plan); i++) {
        export_pack_op(plan, i, &d->ops);
        end_op(d);
    }
    export_plan_destroy(plan);
    if (d->entry->info.has_tick) {
        pack_map(&d->ops, 2);
        pack_string(&d->ops, "op");
        pack_string(&d->ops, "commit");
        pack_string(&d->ops, "tick");
        pack_signed(&d->ops, d->entry->info.tick);
        end_op(d);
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
