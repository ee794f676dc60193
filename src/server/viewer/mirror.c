#include "server/viewer/mirror.h"

#include <float.h>

#include "engine/base/memory.h"
#include "server/viewer/packet.h"

// Bodies read in one hold of the lock: some ten microseconds.
enum { CHUNK = 128 };

void mirror_free(mirror *m) {
    id_map_clear(&m->places);
    memory_free(m->records);
    memory_free(m->stamps);
    buffer_free(&m->ids);
    buffer_free(&m->stale);
}

static bool same_record(const body_record *a, const body_record *b) {
    return memcmp((const void *)a, (const void *)b, sizeof *a) == 0;
}

static double oldest_tick(const world *w) {
    double oldest = -DBL_MAX;
    return world_clamp_time(w, &oldest) ? oldest : NAN;
}

static void note_id(void *ids, uint64_t id) {
    buffer_append(ids, &id, sizeof id);
}

static bool note_body(void *ids, const body_spec *spec) {
    note_id(ids, spec->id);
    return true;
}

// Takes the ids of the bodies that may have changed. Returns true if those that the mirror has are among them too.
static bool take_changes(mirror *m) {
    int64_t tick;
    buffer_clear(&m->ids);
    lock_take(&m->entry->lock, LOCK_TO_READ);
    const world *w = m->entry->world;
    // The observer only runs under the write lock, and no other reader touches these.
    bool all = m->sampler->overflowed;
    m->sampler->overflowed = false;
    buffer_swap(&m->ids, &m->sampler->changed);
    if (all) {
        buffer_clear(&m->ids);
        world_visit_bodies(w, note_body, &m->ids);
        world_visit_departed(w, note_id, &m->ids);
    }
    m->moment = (world_moment){(double)m->entry->info.revision, world_latest_tick(w, &tick) ? (double)tick : NAN,
                               oldest_tick(w)};
    lock_release(&m->entry->lock);
    return all;
}

static void mark_stale(mirror *m, uint32_t place) {
    if (m->stamps[place].listed != m->stamp)
        buffer_append(&m->stale, &place, sizeof place);
    m->stamps[place].listed = m->stamp;
}

static bool place_ids(mirror *m) {
    const uint64_t *ids = (const void *)m->ids.data;
    for (size_t i = 0; i < m->ids.size / sizeof *ids; i++) {
        uint32_t place = id_map_get(&m->places, ids[i]);
        if (place == ID_ABSENT) {
            place = (uint32_t)m->places.count;
            if (!memory_reserve(&m->records, &m->record_capacity, place + 1, sizeof *m->records) ||
                !memory_reserve(&m->stamps, &m->stamp_capacity, place + 1, sizeof *m->stamps) ||
                !id_map_reserve(&m->places, 1))
                return false;
            id_map_put(&m->places, ids[i], place);
            m->records[place] = (body_record){.id = (double)ids[i], .type = RECORD_ABSENT};
            m->stamps[place] = (body_stamps){0};
        }
        mark_stale(m, place);
    }
    return !m->ids.failed;
}

// `at` is NaN for the present. False if the world's history no longer reaches that far.
static bool read_chunk(mirror *m, const uint64_t *ids, size_t count, double at, body_record *out) {
    double kept = at;
    lock_take(&m->entry->lock, LOCK_TO_READ);
    bool readable = isnan(at) || (world_clamp_time(m->entry->world, &kept) && kept <= at);
    for (size_t i = 0; readable && i < count; i++)
        out[i] = catalog_read(m->shapes, m->entry->world, ids[i], kept);
    if (!readable)
        m->moment.oldest = oldest_tick(m->entry->world);
    lock_release(&m->entry->lock);
    return readable;
}

bool mirror_update(mirror *m) {
    m->stamp++;
    buffer_clear(&m->stale);
    bool all = take_changes(m);
    if (!place_ids(m))
        return false;
    for (uint32_t place = 0; all && place < m->places.count; place++)
        mark_stale(m, place);
    const uint32_t *stale = (const void *)m->stale.data;
    size_t count = m->stale.size / sizeof *stale;
    for (size_t first = 0; first < count; first += CHUNK) {
        uint64_t ids[CHUNK];
        body_record records[CHUNK];
        size_t size = count - first < CHUNK ? count - first : CHUNK;
        for (size_t i = 0; i < size; i++)
            ids[i] = (uint64_t)m->records[stale[first + i]].id;
        read_chunk(m, ids, size, NAN, records);
        for (size_t i = 0; i < size; i++) {
            uint32_t place = stale[first + i];
            if (same_record(&m->records[place], &records[i]))
                continue;
            m->records[place] = records[i];
            m->stamps[place].changed = m->stamp;
        }
    }
    return !m->stale.failed && !m->shapes->failed;
}

bool mirror_is_worn(const mirror *m) {
    return m->places.count > 2 * entry_info(m->entry).bodies + 250000 || m->stamp > INT32_MAX;
}

void mirror_write_changes(const mirror *m, uint64_t seen, buffer *out) {
    size_t block = block_open(out);
    for (size_t place = 0; place < m->places.count; place++)
        if (m->stamps[place].changed > seen && (seen || m->records[place].type != RECORD_ABSENT))
            buffer_append(out, &m->records[place], sizeof *m->records);
    block_close(out, block);
}

void mirror_write_past(mirror *m, uint64_t seen, double at, buffer *out) {
    size_t block = block_open(out);
    for (size_t first = 0; first < m->places.count; first += CHUNK) {
        uint64_t ids[CHUNK];
        body_record records[CHUNK];
        size_t size = m->places.count - first < CHUNK ? m->places.count - first : CHUNK;
        for (size_t i = 0; i < size; i++)
            ids[i] = (uint64_t)m->records[first + i].id;
        if (!read_chunk(m, ids, size, at, records))
            break;
        for (size_t i = 0; i < size; i++)
            if (m->stamps[first + i].changed > seen || !same_record(&m->records[first + i], &records[i]))
                buffer_append(out, &records[i], sizeof records[i]);
    }
    block_close(out, block);
}
