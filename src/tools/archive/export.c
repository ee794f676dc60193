#include "tools/archive/archive.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <zlib.h>

enum { PAGE_ROWS = 32768, COPY_TTL_SECONDS = 120 };

typedef struct {
    collided_client *client;
    const char *world; // The one to read: the original or its copy.
    uint64_t epoch, revision;
    packer params, *out;
    remote_reply reply;
    collided_error *error;
} exporter;

static open_map begin_request(exporter *e, const char *world) {
    pack_reset(&e->params);
    open_map params = pack_open_map(&e->params);
    pack_text(pack_key(&params, "world"), world);
    return params;
}

static bool call(exporter *e, const char *method) {
    return remote_call(e->client, method, &e->params, &e->reply, e->error);
}

static uint64_t result_uint(const exporter *e, const char *key) {
    return object_uint(object_get(e->reply.result, key));
}

// From here on, read the world that the last reply described, and only while it stays as it is.
static void pin(exporter *e, const char *world) {
    e->world = world;
    e->epoch = result_uint(e, "epoch");
    e->revision = result_uint(e, "revision");
}

// From the last reply, which is the original's `info`. Its revision and tick are left out unless they are exact.
static void write_header(exporter *e, bool exact) {
    static const char *const keys[] = {"world", "dim", "tolerance", "history", "durable", "revision", "tick"};
    pack_reset(e->out);
    pack_text(e->out, ARCHIVE_SIGNATURE);
    pack_uint(e->out, ARCHIVE_VERSION);
    open_map header = pack_open_map(e->out);
    for (size_t i = 0; i < sizeof keys / sizeof *keys - (exact ? 0 : 2); i++) {
        const msgpack_object *value = object_get(e->reply.result, keys[i]);
        if (value)
            msgpack_pack_object(MSGPACK(pack_key(&header, keys[i])), *value);
    }
}

typedef struct {
    const char *query, *list, *cursor, *write;
} section;

static const msgpack_object *read_page(exporter *e, const section *s, const packer *after, uint64_t limit) {
    open_map params = begin_request(e, e->world);
    pack_uint(pack_key(&params, "epoch"), e->epoch);
    pack_uint(pack_key(&params, "revision"), e->revision);
    pack_array(pack_key(&params, "ops"), 1);
    open_map op = pack_open_map(&e->params);
    pack_text(pack_key(&op, "op"), s->query);
    pack_uint(pack_key(&op, "limit"), limit);
    if (after->size)
        pack_bytes(pack_key(&op, "after"), after->data, after->size);
    if (!call(e, "batch"))
        return NULL;
    const msgpack_object *page = object_at(object_get(e->reply.result, "results"), 0);
    const msgpack_object *refusal = object_get(page, "error");
    if (refusal) {
        e->error->op = -1;
        object_text(object_get(refusal, "code"), e->error->code, sizeof e->error->code);
        object_text(object_get(refusal, "message"), e->error->message, sizeof e->error->message);
        return NULL;
    }
    if (!object_get(page, s->list))
        remote_error(e->error, "bad_reply", "the reply has no \"%s\"", s->list);
    return object_get(page, s->list) ? page : NULL;
}

static void write_op(packer *out, const char *name, const msgpack_object *row) {
    uint32_t keys = row->type == MSGPACK_OBJECT_MAP ? row->via.map.size : 0;
    pack_map(out, (size_t)keys + 1);
    pack_text(out, "op");
    pack_text(out, name);
    for (uint32_t i = 0; i < keys; i++) {
        msgpack_pack_object(MSGPACK(out), row->via.map.ptr[i].key);
        msgpack_pack_object(MSGPACK(out), row->via.map.ptr[i].val);
    }
}

static bool failed_with(const exporter *e, const char *code) {
    return strcmp(e->error->code, code) == 0;
}

static bool write_section(exporter *e, const section *s, uint64_t *count) {
    packer after = {0};
    uint64_t limit = PAGE_ROWS;
    bool more = true;
    *count = 0;
    while (more) {
        const msgpack_object *page = read_page(e, s, &after, limit), *rows = object_get(page, s->list);
        if (!page) {
            if (limit == 1 || !(failed_with(e, "too_large") || failed_with(e, "timeout")))
                break;
            limit = (limit + 7) / 8;
            continue;
        }
        for (size_t i = 0; i < object_count(rows); i++)
            write_op(e->out, s->write, object_at(rows, i));
        *count += object_count(rows);
        const msgpack_object *last = object_get(object_at(rows, object_count(rows) - 1), s->cursor);
        more = last && object_bool(object_get(page, "more"));
        pack_reset(&after);
        if (last)
            msgpack_pack_object(MSGPACK(&after), *last);
        e->out->failed |= after.failed;
        more &= !e->out->failed;
        limit = limit * 2 < PAGE_ROWS ? limit * 2 : PAGE_ROWS;
    }
    pack_free(&after);
    return !more;
}

static bool write_contents(exporter *e, archive_counts *counts) {
    return write_section(e, &(section){"shapes", "shapes", "name", "define"}, &counts->shapes) &&
           write_section(e, &(section){"scan", "bodies", "body", "put"}, &counts->bodies);
}

static bool export_in_place(exporter *e, const char *world, archive_counts *counts) {
    begin_request(e, world);
    if (!call(e, "info"))
        return false;
    pin(e, world);
    write_header(e, true);
    return write_contents(e, counts);
}

// The copy's ttl clears it away if this program dies.
static bool export_copy(exporter *e, const char *world, archive_counts *counts) {
    uint64_t tag = 0;
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag)
        return remote_error(e->error, "unavailable", "the system gave no random number");
    char copy[64];
    snprintf(copy, sizeof copy, "collided-export-%016" PRIx64, tag);
    uint64_t epoch = e->epoch, revision = e->revision;
    open_map params = begin_request(e, copy);
    pack_text(pack_key(&params, "from"), world);
    pack_uint(pack_key(&params, "ttl"), COPY_TTL_SECONDS);
    if (!call(e, "create"))
        return false;
    pin(e, copy);

    begin_request(e, world);
    bool good = call(e, "info");
    if (good && result_uint(e, "epoch") != epoch)
        good = remote_error(e->error, "stale_epoch", "the world was replaced during the export");
    if (good) {
        write_header(e, result_uint(e, "revision") == revision);
        good = write_contents(e, counts);
    }
    begin_request(e, copy);
    remote_call(e->client, "drop", &e->params, &e->reply, &(collided_error){0});
    return good;
}

// Reading in place needs no right to write, but starts over whenever the world changes.
static bool export_world(exporter *e, const char *world, archive_counts *counts) {
    enum { READ_ONLY_ATTEMPTS = 20 };
    if (export_in_place(e, world, counts))
        return true;
    if (!failed_with(e, "stale_revision"))
        return false;
    if (export_copy(e, world, counts))
        return true;
    if (!failed_with(e, "unauthorized"))
        return false;
    for (int attempt = 0; attempt < READ_ONLY_ATTEMPTS; attempt++) {
        if (export_in_place(e, world, counts))
            return true;
        if (!failed_with(e, "stale_revision"))
            return false;
    }
    return remote_error(e->error, "unauthorized",
                        "the world keeps changing, and a read-only token cannot make a copy of it to read from");
}

bool archive_export(collided_client *client, const char *world, packer *out, archive_counts *counts,
                    collided_error *error) {
    exporter e = {.client = client, .out = out, .error = error};
    bool good = export_world(&e, world, counts);
    collided_request_free(e.reply.request);
    pack_free(&e.params);
    if (good && !out->failed)
        msgpack_pack_fix_uint32(MSGPACK(out), (uint32_t)crc32_z(0, (const Bytef *)out->data, out->size));
    return good && (!out->failed || remote_error(error, "no_memory", "out of memory"));
}
