#include "server/cluster/records.h"

#include "common/system/log.h"
#include "engine/base/memory.h"
#include "server/cluster/blobs.h"

world_entry *records_load(node *n, text name, int64_t claim, failure *why) {
    // The row of a world that is not durable may show a later revision than its snapshot has.
    sql_statement s = {.text = "SELECT data, CASE WHEN durable THEN w.revision ELSE r.revision END"
                               " FROM collided_worlds w JOIN collided_records r ON world = id"
                               " WHERE claim = $1 ORDER BY r.revision < 0, r.revision",
                       {sql_integer(claim)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return NULL;
    int count = PQntuples(s.result);
    uint64_t revision = count ? (uint64_t)sql_get_integer(s.result, 0, 1) : 0;
    blob_reader blobs = blobs_reader(n);
    replay r = {.blobs = &blobs.source, .head.settings = worlds_settings(n->service, 0, 0, 0)};
    for (int i = 0; i < count; i++) {
        text data = sql_get_bytes(s.result, i, 0);
        replay_add(&r, data.data, data.size);
        if (r.status == RECORD_OK && !memory_has_room(0, MARGIN_FOR_WORK)) {
            r.status = RECORD_NO_MEMORY;
            r.problem = "the node is out of memory";
        }
    }
    sql_clear(&s, 1);
    if (!count) {
        fail_no_world(why, "world", name);
        return NULL;
    }
    world *w = replay_finish(&r, revision);
    if (blobs.freed)
        fail_no_world(&blobs.why, "world", name);
    if (blobs.why.code) {
        world_destroy(w);
        *why = blobs.why;
        return NULL;
    }
    if (w && r.history_lost)
        log_warning("world %s goes on without its history: %s", quote(name).string, r.problem);
    if (w)
        return journal_restore(name, w, &r, claim, why);
    fail(why, r.status == RECORD_NO_MEMORY ? ERROR_NO_MEMORY : ERROR_STORAGE, "cannot load world %s: %s",
         quote(name).string, r.problem);
    log_error("%s", why->message);
    return NULL;
}

bool records_take_snapshot(node *n, world_entry *entry, stored_record *out, failure *why) {
    *out = (stored_record){0};
    lock_take(&entry->lock, LOCK_TO_WRITE);
    world_info info = entry->info;
    world *w = world_copy(entry->world, world_settings_of(entry->world));
    lock_release(&entry->lock);
    if (w && info.has_tick)
        world_restore_tick(w, info.tick);
    world_entry *copy = w ? entry_create(w, &info) : NULL;
    bool taken = copy ? journal_snapshot(copy, out, why) && blobs_upload(n, out, why) : fail_no_memory(why);
    entry_release(copy);
    return taken;
}

sql_statement records_put_snapshot(const node *n, const world_entry *entry, const stored_record *snapshot) {
    sql_statement s = sql_own_world(
        n, entry, "SELECT collided_put_snapshot(claim, $4, $5, $6, $7, $8) FROM collided_worlds" SQL_OWN_WORLD);
    sql_record_values(snapshot, s.values + 3);
    return s;
}

sql_statement records_put_history(const node *n, const world_entry *entry, const stored_record *history) {
    sql_statement s = sql_own_world(
        n, entry, "SELECT collided_add_record(id, -1, $5, $6) FROM collided_worlds" SQL_OWN_WORLD " AND revision = $4");
    sql_record_values(history, s.values + 3);
    return s;
}

bool records_store_snapshot(node *n, world_entry *entry, failure *why) {
    stored_record snapshot;
    bool stored = records_take_snapshot(n, entry, &snapshot, why) &&
                  directory_ask(n, records_put_snapshot(n, entry, &snapshot), NULL, why) == STORE_DONE;
    record_free(&snapshot);
    return stored;
}

void sql_record_values(const stored_record *r, sql_value out[RECORD_VALUES]) {
    out[RECORD_REVISION] = sql_integer((int64_t)r->head.revision);
    out[RECORD_BYTES] = sql_bytes(r->data, r->size);
    out[RECORD_NEEDS] = sql_bytes(r->needs, r->need_count * sizeof *r->needs);
    out[RECORD_BODIES] = sql_integer((int64_t)r->head.bodies);
    out[RECORD_TICK] = sql_integer_if(r->head.has_tick, r->head.tick);
}
