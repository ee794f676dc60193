#include "engine/batch/table.h"

enum { MOST_KEY_BYTES = 20 }; // A column's name and the header of its bin.

bool table_open(batch *b, hit_format format, bool one_hit_a_row, size_t extra_keys, size_t extra_row_bytes) {
    size_t rows = b->op->rows, hit_bytes = hit_row_size(&format), most = batch_most_size(b, b->op);
    size_t keys = hit_field_count(&format) + !one_hit_a_row + extra_keys;
    size_t fixed = b->reply->size + (keys + 1) * MOST_KEY_BYTES +
                   rows * (extra_row_bytes + (one_hit_a_row ? hit_bytes : sizeof(uint32_t)));
    table *t = &b->table;
    t->start = b->reply->size;
    if (fixed > most)
        return false;
    t->open = true;
    t->serial = false;
    t->format = format;
    t->most_hits = hit_bytes ? (most - fixed) / hit_bytes : UINT32_MAX;
    atomic_store_explicit(&t->next_row, 0, memory_order_relaxed);
    atomic_store_explicit(&t->hits, 0, memory_order_relaxed);
    buffer_reserve(b->reply, fixed - b->reply->size);
    pack_map(b->reply, keys);
    if (one_hit_a_row) {
        t->offsets = 0;
        pack_hit_columns(b->reply, &format, rows, &t->columns);
    } else {
        pack_string(b->reply, "offsets");
        t->offsets = pack_blank_bin(b->reply, (rows + 1) * sizeof(uint32_t));
    }
    return true;
}

size_t table_add_column(batch *b, const char *name, size_t row_bytes) {
    pack_string(b->reply, name);
    return pack_blank_bin(b->reply, b->op->rows * row_bytes);
}

// Gives the new sum. A locked addition waits for all earlier stores, which after a move's write is 4% of the move.
static size_t count_hits(table *t, size_t more) {
    if (!t->serial)
        return atomic_fetch_add_explicit(&t->hits, more, memory_order_relaxed) + more;
    size_t sum = atomic_load_explicit(&t->hits, memory_order_relaxed) + more;
    atomic_store_explicit(&t->hits, sum, memory_order_relaxed);
    return sum;
}

bool table_add_hits(batch *b, buffer *spill, size_t first, size_t rows, const void *hits, const uint32_t *starts,
                    const uint32_t *count) {
    table *t = &b->table;
    size_t total = 0;
    for (size_t i = 0; i < rows; i++)
        total += count[i];
    if (count_hits(t, total) > t->most_hits)
        return false;
    // Counts for now; table_close adds them up.
    memcpy(b->reply->data + t->offsets + (first + 1) * sizeof *count, count, rows * sizeof *count);

    const void *run[QUERY_ROWS];
    uint32_t waiting = 0, spilled = 0;
    for (size_t i = 0; i < rows; i++) {
        for (uint32_t k = 0; k < count[i]; k++) {
            run[waiting++] = (const char *)hits + (starts[i] + k) * t->format.layout->hit_size;
            if (waiting < QUERY_ROWS && spilled + waiting < total)
                continue;
            spill_hits(spill, &t->format, (uint32_t)first, spilled, run, waiting);
            spilled += waiting;
            waiting = 0;
        }
    }
    return true;
}

bool table_close(batch *b, const buffer *spills, int count) {
    table *t = &b->table;
    uint32_t total = 0;
    table_store(b, t->offsets, 0, &total, sizeof total);
    for (size_t row = 1; row <= b->op->rows; row++) {
        uint32_t hits;
        memcpy(&hits, b->reply->data + t->offsets + row * sizeof hits, sizeof hits);
        total += hits;
        table_store(b, t->offsets, row, &total, sizeof total);
    }
    buffer_reserve(b->reply, total * hit_row_size(&t->format) + (size_t)MOST_FIELDS * MOST_KEY_BYTES);
    pack_hit_columns(b->reply, &t->format, total, &t->columns);
    for (int i = 0; i < count; i++) {
        if (b->reply->failed || spills[i].failed)
            return false;
        unspill_hits(b->reply->data, &t->format, &t->columns, t->offsets, &spills[i]);
    }
    return true;
}
