// The `export` op: the ops that build the world, as one run of bytes, a page at a time.
#include "engine/wire/export.h"

#include "engine/batch/run.h"

enum {
    PAGE_BYTES = 8 << 20,
    RESULT_BYTES = 64,  // All of a result but its data.
    OPS_A_CHECK = 1024, // Between two looks at the time.
    CURSOR_DIGITS = 32,
};

// Written as three hexadecimal numbers, of 12, 12 and 8 digits.
typedef struct {
    uint64_t op, offset; // The next byte: so far into that op.
    uint64_t digest;
} cursor;

static const char digits[] = "0123456789abcdef";

static bool read_hex(const char *from, int count, uint64_t *out) {
    for (*out = 0; count--; from++) {
        const char *digit = *from ? strchr(digits, *from) : NULL;
        if (!digit)
            return false;
        *out = *out << 4 | (uint64_t)(digit - digits);
    }
    return true;
}

static void write_hex(char *to, int count, uint64_t value) {
    for (; count--; value >>= 4)
        to[count] = digits[value & 15];
}

static bool read_cursor(text given, cursor *out) {
    return given.size == CURSOR_DIGITS && read_hex(given.data, 12, &out->op) &&
           read_hex(given.data + 12, 12, &out->offset) && read_hex(given.data + 24, 8, &out->digest);
}

static void pack_cursor(buffer *out, cursor at) {
    char hex[CURSOR_DIGITS];
    write_hex(hex, 12, at.op);
    write_hex(hex + 12, 12, at.offset);
    write_hex(hex + 24, 8, at.digest);
    pack_text(out, (text){hex, sizeof hex});
}

// Packs ops from the cursor's on, and moves the cursor. Returns the part of `ops` that is the page.
static text fill_page(batch *b, const export_plan *plan, size_t room, cursor *at, buffer *ops) {
    size_t count = export_op_count(plan), skipped = 0;
    for (size_t packed = 1; at->op < count && !ops->failed; packed++) {
        size_t start = ops->size;
        export_pack_op(plan, (size_t)at->op, ops);
        if (packed == 1)
            skipped = at->offset < ops->size ? (size_t)at->offset : ops->size;
        if (ops->size - skipped > room) {
            at->offset = skipped + room - start;
            return (text){ops->data + skipped, room};
        }
        *at = (cursor){at->op + 1, 0, at->digest};
        if (packed % OPS_A_CHECK == 0 && batch_expired(b))
            break;
    }
    return ops->data ? (text){ops->data + skipped, ops->size - skipped} : text_of("");
}

static run_status pack_page(batch *b, const export_plan *plan) {
    text given = b->op->keys.export.cursor;
    cursor at = {.digest = plan->digest};
    if (given.size && !read_cursor(given, &at))
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST, ".cursor: expected one that export gave, got %s",
                            quote(given).string);
    if (at.digest != plan->digest)
        return batch_refuse(b, b->op, ERROR_STALE_REVISION, ".cursor: the world has changed since it was given");
    size_t most = batch_most_size(b, b->op), used = b->reply->size + RESULT_BYTES;
    if (most <= used)
        return batch_op_error(b, b->op, b->reply->size, ERROR_TOO_LARGE);

    buffer ops = {0};
    text page = fill_page(b, plan, most - used < PAGE_BYTES ? most - used : PAGE_BYTES, &at, &ops);
    bool more = at.op < export_op_count(plan);
    b->reply->failed |= ops.failed;
    pack_map(b->reply, 1u + more);
    pack_string(b->reply, "data");
    pack_bin(b->reply, page.data, page.size);
    if (more) {
        pack_string(b->reply, "cursor");
        pack_cursor(b->reply, at);
    }
    buffer_free(&ops);
    return RUN_ON;
}

run_status run_export(batch *b) {
    // Even a world of one body may have a page of data.
    if (batch_too_long(b, PAGE_BYTES) || (batch_expired(b) && batch_should_pause(b)))
        return RUN_PAUSED;
    if (batch_expired(b))
        return batch_op_error(b, b->op, b->reply->size, ERROR_TIMEOUT);
    // The plan stays with the world, for the next page.
    const attachment_slot *slot = world_attachment(b->world);
    export_plan *plan = slot ? (export_plan *)attachment_get(slot) : NULL;
    if (!plan && !(plan = export_plan_create(b->world)))
        return batch_no_memory(b);
    if (slot && &plan->attachment != attachment_get(slot))
        plan = (export_plan *)attachment_offer(slot, &plan->attachment);
    run_status status = pack_page(b, plan);
    if (!slot)
        export_plan_destroy(plan);
    return status;
}
