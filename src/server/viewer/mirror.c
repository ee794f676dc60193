#include "server/viewer/mirror.h"

#include <float.h>
#include <stdlib.h>

#include "engine/base/memory.h"
#include "server/viewer/packet.h"

enum {
    // Bodies read in one hold of the lock: some ten microseconds.
    CHUNK = 128,
    // If batches get into this many passes running, the last keeps them waiting, or an update might never end.
    MOST_PASSES = 4,
    // A frame carries no more uncommitted bodies than this, 2 MB, since every frame repeats them.
    MOST_UNCOMMITTED = 16384
};

// `import` defines this shape in a level whose y runs down: a capsule whose axis points up.
static const text UP_SHAPE = TEXT("level/up");

void mirror_free(mirror *m) {
    id_map_clear(&m->places);
    memory_free(m->records);
    memory_free(m->notes);
    buffer *lists[] = {&m->surfaces, &m->unlayered, &m->uncommitted, &m->ids, &m->stale};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        buffer_free(lists[i]);
}

static bool same_record(const body_record *a, const body_record *b) {
    return memcmp((const void *)a, (const void *)b, sizeof *a) == 0;
}

static bool is_surface(const body_record *r) {
    return r->type == SHAPE_MESH || r->type == SHAPE_HEIGHTFIELD;
}

static double oldest_tick(const world *w) {
    double oldest = -DBL_MAX;
    return world_clamp_time(w, &oldest) ? oldest : NAN;
}

// Adds a value to a list, unless `listed` says that it is there.
static void list_once(buffer *list, bool *listed, const void *value, size_t size) {
    if (!*listed)
        buffer_append(list, value, size);
    *listed = true;
}

static void note_id(void *ids, uint64_t id) {
    buffer_append(ids, &id, sizeof id);
}

static bool note_body(void *ids, const body_spec *spec) {
    note_id(ids, spec->id);
    return true;
}

// Under the lock. Takes the ids of the bodies that may have changed. True if any other in the mirror may have too.
static bool take_changes(mirror *m) {
    // The observer only runs under the write lock, and no other reader touches these.
    bool all = m->sampler->overflowed;
    m->sampler->overflowed = false;
    buffer_clear(&m->ids);
    buffer_swap(&m->ids, &m->sampler->changed);
    if (all) {
        buffer_clear(&m->ids);
        world_visit_bodies(m->entry->world, note_body, &m->ids);
        world_visit_departed(m->entry->world, note_id, &m->ids);
    }
    return all;
}

// Under the lock.
static world_moment read_moment(const mirror *m) {
    const world *w = m->entry->world;
    const shape *up = world_shape(w, UP_SHAPE.data, UP_SHAPE.size);
    return (world_moment){.revision = (double)m->entry->info.revision,
                          .writes = (double)m->sampler->observer.writes,
                          .tick = latest_tick(w),
                          .oldest = oldest_tick(w),
                          .committed = sampler_is_committed(m->sampler, w),
                          .up = up && up->type == SHAPE_CAPSULE ? vec_sub(up->b, up->a) : vec_of(0, 0, 0)};
}

// Turns `ids` into `stale`, and gives new bodies their places.
static bool list_stale(mirror *m, bool all) {
    const uint64_t *ids = (const void *)m->ids.data;
    buffer_clear(&m->stale);
    for (size_t i = 0; i < m->ids.size / sizeof *ids; i++) {
        uint32_t place = id_map_get(&m->places, ids[i]);
        if (place == ID_ABSENT) {
            place = (uint32_t)m->places.count;
            if (!memory_reserve(&m->records, &m->record_capacity, place + 1, sizeof *m->records) ||
                !memory_reserve(&m->notes, &m->note_capacity, place + 1, sizeof *m->notes) ||
                !id_map_reserve(&m->places, 1))
                return false;
            id_map_put(&m->places, ids[i], place);
            m->records[place] = (body_record){.id = (double)ids[i], .type = RECORD_ABSENT};
            m->notes[place] = (body_notes){0};
        }
        list_once(&m->stale, &m->notes[place].stale, &place, sizeof place);
    }
    for (uint32_t place = 0; all && place < m->places.count; place++)
        list_once(&m->stale, &m->notes[place].stale, &place, sizeof place);
    return !m->ids.failed && !m->stale.failed;
}

// Under the lock. For a body that the mirror has not seen yet, it asks the world's history.
static bool has_moved(const mirror *m, const body_record *before, const body_record *now) {
    if (now->type == RECORD_ABSENT)
        return false;
    if (before->type != RECORD_ABSENT)
        return !vec_equal(before->position, now->position);
    body_view then;
    double oldest = oldest_tick(m->entry->world);
    return !isnan(oldest) && world_get_at(m->entry->world, (uint64_t)now->id, oldest, &then) &&
           !vec_equal(then.spec.pose.position, now->position);
}

// Under the lock.
static void refresh_body(mirror *m, uint32_t place) {
    body_record *kept = &m->records[place];
    body_notes *notes = &m->notes[place];
    uint64_t id = (uint64_t)kept->id;
    body_record now = catalog_read(m->shapes, m->entry->world, id, NAN);
    notes->stale = false;
    list_once(&m->uncommitted, &notes->uncommitted, &place, sizeof place);
    if (same_record(kept, &now))
        return;
    if (now.type != RECORD_ABSENT && !now.layers)
        list_once(&m->unlayered, &notes->unlayered, &id, sizeof id);
    m->surfaces_stale |= is_surface(kept) != is_surface(&now);
    notes->moved = notes->moved || has_moved(m, kept, &now);
    m->saw_owner |= now.owner != 0;
    notes->changed = m->stamp;
    *kept = now;
}

// Reads the bodies that have been written since the last pass. Sets `whole` if no batch could run in the meantime.
static bool read_pass(mirror *m, bool must_finish, bool *whole) {
    world_lock *lock = &m->entry->lock;
    lock_take(lock, LOCK_TO_READ);
    bool all = take_changes(m);
    *whole = must_finish || (!all && m->ids.size <= CHUNK * sizeof(uint64_t));
    if (!*whole)
        lock_release(lock);
    bool listed = list_stale(m, all);
    const uint32_t *stale = (const void *)m->stale.data;
    size_t count = listed ? m->stale.size / sizeof *stale : 0;
    for (size_t first = 0; first < count; first += CHUNK) {
        if (!*whole)
            lock_take(lock, LOCK_TO_READ);
        for (size_t i = first; i < count && i < first + CHUNK; i++)
            refresh_body(m, stale[i]);
        if (!*whole)
            lock_release(lock);
    }
    if (*whole) {
        m->moment = read_moment(m);
        lock_release(lock);
    }
    return listed;
}

static int compare_ids(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void list_surfaces(mirror *m) {
    m->surfaces_stale = false;
    buffer_clear(&m->surfaces);
    for (size_t place = 0; place < m->places.count; place++)
        if (is_surface(&m->records[place]))
            note_id(&m->surfaces, (uint64_t)m->records[place].id);
    if (m->surfaces.size)
        qsort(m->surfaces.data, m->surfaces.size / sizeof(uint64_t), sizeof(uint64_t), compare_ids);
}

static void forget_uncommitted(mirror *m) {
    const uint32_t *places = (const void *)m->uncommitted.data;
    for (size_t i = 0; i < m->uncommitted.size / sizeof *places; i++)
        m->notes[places[i]].uncommitted = false;
    m->uncommitted.size = 0;
}

bool mirror_update(mirror *m) {
    m->stamp++;
    bool whole = false;
    for (int pass = 1; !whole; pass++)
        if (!read_pass(m, pass == MOST_PASSES, &whole))
            return false;
    if (m->surfaces_stale)
        list_surfaces(m);
    if (m->moment.committed)
        forget_uncommitted(m);
    return !m->surfaces.failed && !m->unlayered.failed && !m->uncommitted.failed && !m->shapes->failed;
}

bool mirror_is_slightly_behind(const mirror *m) {
    lock_take(&m->entry->lock, LOCK_TO_READ);
    size_t written = m->sampler->overflowed ? SIZE_MAX : m->sampler->changed.size / sizeof(uint64_t);
    lock_release(&m->entry->lock);
    return written && written <= CHUNK;
}

bool mirror_is_worn(const mirror *m) {
    return m->places.count > 2 * entry_info(m->entry).bodies + 250000 || m->stamp > INT32_MAX;
}

bool mirror_saw_move(const mirror *m, uint64_t id) {
    uint32_t place = id_map_get(&m->places, id);
    return place != ID_ABSENT && m->notes[place].moved;
}

void mirror_write_changes(const mirror *m, uint64_t seen, buffer *out) {
    size_t block = block_open(out);
    for (size_t place = 0; place < m->places.count; place++)
        if (m->notes[place].changed > seen && (seen || m->records[place].type != RECORD_ABSENT))
            buffer_append(out, &m->records[place], sizeof *m->records);
    block_close(out, block);
}

// Replaces up to CHUNK records with the same bodies at a time in the history. False if that time is not kept.
static bool rewind_records(mirror *m, body_record *records, size_t count, double at) {
    double kept = at;
    lock_take(&m->entry->lock, LOCK_TO_READ);
    bool readable = !isnan(at) && world_clamp_time(m->entry->world, &kept) && kept == at;
    for (size_t i = 0; readable && i < count; i++)
        records[i] = catalog_read(m->shapes, m->entry->world, (uint64_t)records[i].id, at);
    if (!readable)
        m->moment.oldest = oldest_tick(m->entry->world);
    lock_release(&m->entry->lock);
    return readable;
}

// Writes the listed bodies that differ from the latest commit, and takes the others off the list.
static bool write_uncommitted(mirror *m, buffer *out) {
    uint32_t *places = (void *)m->uncommitted.data;
    size_t count = m->uncommitted.size / sizeof *places, kept = 0;
    bool readable = true;
    for (size_t first = 0; first < count; first += CHUNK) {
        body_record then[CHUNK];
        size_t size = count - first < CHUNK ? count - first : CHUNK;
        for (size_t i = 0; i < size; i++)
            then[i] = m->records[places[first + i]];
        readable = readable && rewind_records(m, then, size, m->moment.tick);
        for (size_t i = 0; i < size; i++) {
            uint32_t place = places[first + i];
            m->notes[place].uncommitted = !readable || !same_record(&m->records[place], &then[i]);
            if (!m->notes[place].uncommitted)
                continue;
            places[kept++] = place;
            buffer_append(out, &then[i], sizeof then[i]);
        }
    }
    m->uncommitted.size = kept * sizeof *places;
    m->compared_tick = m->moment.tick;
    return readable && kept <= MOST_UNCOMMITTED;
}

bool mirror_write_commit(mirror *m, buffer *out) {
    size_t block = block_open(out);
    bool too_many = m->uncommitted.size > MOST_UNCOMMITTED * sizeof(uint32_t) && m->compared_tick == m->moment.tick;
    bool known = m->moment.committed || (!isnan(m->moment.oldest) && !too_many && write_uncommitted(m, out));
    if (!known)
        out->size = block;
    block_close(out, block);
    return known;
}

bool mirror_write_past(mirror *m, uint64_t seen, double at, buffer *out) {
    size_t block = block_open(out);
    bool readable = rewind_records(m, NULL, 0, at);
    for (size_t first = 0; readable && first < m->places.count; first += CHUNK) {
        body_record then[CHUNK];
        size_t size = m->places.count - first < CHUNK ? m->places.count - first : CHUNK;
        memcpy(then, m->records + first, size * sizeof *then);
        readable = rewind_records(m, then, size, at);
        for (size_t i = 0; readable && i < size; i++)
            if (m->notes[first + i].changed > seen || !same_record(&m->records[first + i], &then[i]))
                buffer_append(out, &then[i], sizeof then[i]);
    }
    block_close(out, block);
    return readable;
}
