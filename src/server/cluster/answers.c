// Answers other nodes' questions, each in a task of its own, so that a large snapshot holds up no other.
#include "engine/base/memory.h"
#include "server/cluster/cache.h"
#include "server/cluster/holding.h"
#include "server/cluster/questions.h"
#include "server/cluster/records.h"

enum { PUBLISH_GROUP = 64 };

typedef struct {
    world_entry *entries[PUBLISH_GROUP];
    size_t count;
} entry_group;

static bool publish(node *n, const entry_group *group) {
    sql_statement updates[PUBLISH_GROUP];
    uint64_t revisions[PUBLISH_GROUP];
    for (size_t i = 0; i < group->count; i++) {
        world_info now = entry_info(group->entries[i]);
        revisions[i] = now.revision;
        updates[i] =
            (sql_statement){.text = "UPDATE collided_worlds SET revision = $2, bodies = $3, tick = $4"
                                    " WHERE claim = $1 AND held AND NOT durable",
                            {sql_integer(journal_of(group->entries[i])->claim), sql_integer((int64_t)now.revision),
                             sql_integer((int64_t)now.bodies), sql_integer_if(now.has_tick, now.tick)}};
    }
    if (directory_run(n, updates, group->count, &(failure){0}) != STORE_DONE)
        return false;
    sql_clear(updates, group->count);
    for (size_t i = 0; i < group->count; i++)
        group->entries[i]->tenure.published = revisions[i];
    return true;
}

static bool is_unpublished(world_entry *entry) {
    return !entry->info.durable && entry_info(entry).revision != entry->tenure.published;
}

static bool gather_unpublished(void *context, world_entry *entry) {
    entry_group *group = context;
    if (is_unpublished(entry))
        group->entries[group->count++] = entry_retain(entry);
    return group->count < PUBLISH_GROUP;
}

static bool refresh_all(node *n) {
    world_info last = {0};
    for (bool good = true;;) {
        entry_group group = {0};
        registry_visit(n->service->worlds, (text){last.name, last.name_size}, gather_unpublished, &group);
        if (!group.count)
            return good;
        good &= publish(n, &group);
        last = entry_info(group.entries[group.count - 1]);
        for (size_t i = 0; i < group.count; i++)
            entry_release(group.entries[i]);
    }
}

// Being asked about a world counts as using it.
static bool refresh_world(node *n, text name) {
    failure why = {0};
    world_entry *entry = holding_sync(n, name, &why) ? registry_find(n->service->worlds, name) : NULL;
    if (!entry)
        return why.code != ERROR_UNAVAILABLE;
    entry->last_used = clock_now();
    bool good = !is_unpublished(entry) || publish(n, &(entry_group){{entry}, 1});
    entry_release(entry);
    return good;
}

// `stored` is the revision of the snapshot that the world had when the question was read, or -1.
static int64_t store_snapshot(node *n, text name, int64_t stored) {
    failure why;
    world_entry *entry = holding_use(n, name, &why);
    if (!entry)
        return ANSWER_CANNOT;
    int64_t revision = (int64_t)entry_info(entry).revision;
    bool good = revision == stored || records_store_snapshot(n, entry, &why);
    entry_release(entry);
    return good ? revision : ANSWER_CANNOT;
}

static bool preload(node *n, text name) {
    failure why;
    directory_row row;
    if (n->leaving || !directory_find(n, "world", name, &row, &why))
        return !n->leaving;
    world_entry *entry = cache_load(n, &row, row.info.revision, &why);
    entry_release(entry);
    return entry;
}

typedef struct {
    task task;
    node *node;
    int64_t ticket, kind, snapshot_revision;
    char name[MOST_NAME];
    size_t name_size;
} question;

static int64_t work_out(const question *q, text name) {
    switch (q->kind) {
    case ASK_REFRESH_WORLD:
        return refresh_world(q->node, name) ? 0 : ANSWER_CANNOT;
    case ASK_REFRESH_ALL:
        return refresh_all(q->node) ? 0 : ANSWER_CANNOT;
    case ASK_SNAPSHOT:
        return store_snapshot(q->node, name, q->snapshot_revision);
    case ASK_PRELOAD:
        return preload(q->node, name) ? 0 : ANSWER_CANNOT;
    default:
        return ANSWER_CANNOT;
    }
}

static void answer(task *t) {
    question *q = (question *)t;
    text name = {q->name, q->name_size};
    sql_statement s = {
        .text = "UPDATE collided_questions SET answer = $4 WHERE ticket = $1 AND node = $2 AND name = $3",
        {sql_integer(q->ticket), sql_integer(q->node->id), sql_name(name), sql_integer(work_out(q, name))}};
    directory_ask(q->node, s, NULL, &(failure){0});
    memory_free(q);
}

// A question that is lost on the way gets no answer, and whoever asked gives up on it.
void questions_answer(node *n) {
    sql_statement steps[] = {
        {.text =
             "DELETE FROM collided_questions WHERE node = $1 AND answer IS NOT NULL AND asked < now() - interval '1 h'",
         {sql_integer(n->id)}},
        {.text =
             "UPDATE collided_questions q SET answer = $2 WHERE node = $1 AND answer IS NULL RETURNING ticket, kind,"
             " name, coalesce((SELECT min(r.revision) FROM collided_worlds w JOIN collided_records r ON world = id"
             " WHERE w.name = q.name AND r.revision >= 0), -1)",
         {sql_integer(n->id), sql_integer(ANSWER_PENDING)}}};
    if (directory_run(n, steps, 2, &(failure){0}) != STORE_DONE)
        return;
    const PGresult *open = steps[1].result;
    for (int i = 0; i < PQntuples(open); i++) {
        text name = sql_get_bytes(open, i, 2);
        question *q = name.size <= sizeof q->name ? memory_alloc(sizeof *q) : NULL;
        if (!q)
            continue;
        *q = (question){{.run = answer},
                        n,
                        sql_get_integer(open, i, 0),
                        sql_get_integer(open, i, 1),
                        sql_get_integer(open, i, 3),
                        .name_size = name.size};
        memcpy(q->name, name.data, name.size);
        pool_post(n->answerers, &q->task);
    }
    sql_clear(steps, 2);
}
