// Adds the ops that take no struct. The others' adders come from the schema.
#include "draft.h"

static void share_name(draft *op, const char *name) {
    pack_text(pack_key(&op->shared, "name"), name ? name : "");
}

size_t collided_batch_define(collided_batch *batch, const char *name, const collided_shape *shape) {
    draft op;
    begin(&op, batch, OP_DEFINE, false);
    share_name(&op, name);
    add_shape(&op, shape);
    return finish(&op);
}

size_t collided_batch_undefine(collided_batch *batch, const char *name) {
    draft op;
    begin(&op, batch, OP_UNDEFINE, false);
    share_name(&op, name);
    return finish(&op);
}

size_t collided_batch_remove(collided_batch *batch, uint64_t body) {
    draft op;
    begin(&op, batch, OP_REMOVE, false);
    need(&op, KEY_BODY);
    op.row.body = body;
    return finish(&op);
}

size_t collided_batch_commit(collided_batch *batch, int64_t tick) {
    draft op;
    begin(&op, batch, OP_COMMIT, false);
    pack_int(pack_key(&op.shared, "tick"), tick);
    return finish(&op);
}

static bool only_reads(const msgpack_object *op) {
    for (const op_form *form = collided_op_forms; form->name; form++)
        if (object_is(object_get(op, "op"), form->name))
            return !form->writes;
    return false;
}

size_t collided_batch_raw(collided_batch *batch, const void *op, size_t size) {
    draft raw = {.batch = batch, .group = {.kind = OP_RAW, .alone = true, .shared_at = batch->shared.size}};
    msgpack_unpacked checked;
    if (collided_unpack_map(op, size, "op", &checked, NULL)) {
        batch->writes |= !only_reads(&checked.data);
        msgpack_unpacked_destroy(&checked);
        pack_bytes(&batch->shared, op, size);
    } else {
        note_mistake(batch, ": expected one whole MessagePack map");
    }
    return finish(&raw);
}
