// The ops run on an engine in this process on their way to the file, so that a file is written only if it loads.
#include "tools/import/output.h"

#include "engine/library/collided_engine.h"
#include "tools/archive/archive.h"
#include "tools/import/heap.h"

#include <errno.h>

typedef struct {
    op_sink sink;
    collided_engine *engine;
    msgpack_unpacked reply;
    packer request, file;
} writer;

static open_map begin_call(writer *w, const char *method) {
    pack_reset(&w->request);
    pack_array(&w->request, 4);
    pack_uint(&w->request, 0); // A request,
    pack_uint(&w->request, 0); // and its id.
    pack_text(&w->request, method);
    pack_array(&w->request, 1);
    return pack_open_map(&w->request);
}

// The result, which lasts until the next call; NULL after an error.
static const msgpack_object *finish_call(writer *w, collided_error *error) {
    size_t size = 0;
    const char *reply =
        w->request.failed ? NULL : collided_engine_call(w->engine, w->request.data, w->request.size, &size);
    if (!reply || msgpack_unpack_next(&w->reply, reply, size, NULL) != MSGPACK_UNPACK_SUCCESS)
        heap_exhausted();
    const msgpack_object *problem = object_at(&w->reply.data, 2), *op = object_get(problem, "op");
    if (problem->type == MSGPACK_OBJECT_NIL)
        return object_at(&w->reply.data, 3);
    object_text(object_get(problem, "code"), error->code, sizeof error->code);
    object_text(object_get(problem, "message"), error->message, sizeof error->message);
    error->op = op ? (int64_t)object_uint(op) : -1;
    return NULL;
}

static bool write_ops(op_sink *sink, const packer *ops, size_t count, collided_error *error) {
    writer *w = (writer *)sink;
    open_map params = begin_call(w, "batch");
    pack_text(pack_key(&params, "world"), "level");
    pack_array(pack_key(&params, "ops"), count);
    pack_bytes(&w->request, ops->data, ops->size);
    w->request.failed |= ops->failed;
    pack_bytes(&w->file, ops->data, ops->size);
    return finish_call(w, error) != NULL;
}

// The engine's limits are a server's defaults, so the shapes are cut to what an ordinary server takes.
static bool write_header(writer *w, const stage_target *settings, collided_error *error) {
    begin_call(w, "hello");
    sink_take_limits(&w->sink, finish_call(w, error));
    open_map params = begin_call(w, "create");
    pack_text(pack_key(&params, "world"), "level");
    pack_int(pack_key(&params, "dim"), settings->dim);
    pack_int(pack_key(&params, "history"), settings->history);
    if (settings->tolerance > 0)
        pack_number(pack_key(&params, "tolerance"), settings->tolerance);
    const msgpack_object *info = finish_call(w, error);
    collided_file_begin(&w->file);
    open_map header = pack_open_map(&w->file);
    if (settings->world)
        pack_text(pack_key(&header, "world"), settings->world);
    pack_int(pack_key(&header, "dim"), settings->dim);
    pack_number(pack_key(&header, "tolerance"), object_number(object_get(info, "tolerance")));
    pack_int(pack_key(&header, "history"), settings->history);
    pack_bool(pack_key(&header, "durable"), settings->durable);
    return info != NULL;
}

bool output_level(level *l, const stage_target *settings, const char *path, collided_error *error) {
    writer w = {.sink = {.name = "engine", .send = write_ops}, .engine = collided_engine_new()};
    if (!w.engine)
        heap_exhausted();
    msgpack_unpacked_init(&w.reply);
    bool done = write_header(&w, settings, error) && level_upload(l, &w.sink, error);
    collided_file_end(&w.file);
    if (w.file.failed)
        heap_exhausted();
    if (done && !archive_save(path, &w.file))
        done = remote_error(error, "", "cannot write %s: %s", path, strerror(errno));
    msgpack_unpacked_destroy(&w.reply);
    collided_engine_free(w.engine);
    pack_free(&w.request);
    pack_free(&w.file);
    return done;
}
