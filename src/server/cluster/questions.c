// A node asks another by adding a row, and polls it. NOTIFY wakes the other node; where that does not get through,
// its next renewal finds the row.
#include "server/cluster/node.h"

#include "engine/base/memory.h"

#include <sys/random.h>
#include <unistd.h>

// Stored, and read by nodes of other versions. An empty answer means that the node cannot give one.
enum { ASK_REFRESH_WORLD = 1, ASK_REFRESH_ALL = 2, ASK_SNAPSHOT = 3 };

// Long enough for a dead owner to be removed, which ends the wait too.
#define PATIENCE (10 * CLOCK_SECOND)
#define LIST_PATIENCE (1500 * CLOCK_MILLISECOND)

// `nodes` selects the ids to ask. $1 is the ticket, $2 the kind and $3 a name.
#define SQL_ASK(nodes)                                                                                                 \
    "WITH q AS (INSERT INTO collided_questions (ticket, kind, name, node) SELECT $1, $2, $3, id FROM (" nodes ") n"    \
    " RETURNING node) SELECT count(pg_notify('collided_' || node, '')) FROM q"

// Waits until all have answered or been removed. `answers` then holds what they said.
static bool ask(node *n, sql_statement question, int64_t patience, sql_statement *answers, failure *why) {
    int64_t ticket = clock_now(), deadline = clock_now() + patience, open;
    if (getentropy(&ticket, sizeof ticket) != 0)
        ticket ^= n->id;
    question.values[0] = sql_integer(ticket);
    *answers = (sql_statement){.text = "DELETE FROM collided_questions WHERE ticket = $1 RETURNING answer",
                               {sql_integer(ticket)}};
    sql_statement count = {.text = "SELECT count(*) FROM collided_questions WHERE ticket = $1 AND answer IS NULL",
                           {sql_integer(ticket)}};
    if (directory_ask(n, question, &open, why) != STORE_DONE)
        return false;
    for (useconds_t pause = 1000; open && clock_now() < deadline; pause += pause < 40000 ? pause / 2 : 0) {
        usleep(pause);
        if (directory_ask(n, count, &open, why) != STORE_DONE)
            return false;
    }
    if (directory_run(n, answers, 1, why) != STORE_DONE)
        return false;
    return !open || fail(why, ERROR_UNAVAILABLE, "the node that holds the world does not answer");
}

static bool ask_owner(node *n, int kind, const directory_row *row, sql_statement *answers, failure *why) {
    sql_statement question = {
        .text = SQL_ASK("SELECT id FROM collided_nodes WHERE id = $4 FOR KEY SHARE"),
        {{0}, sql_integer(kind), sql_bytes(row->info.name, row->info.name_size), sql_integer(row->owner)}};
    return ask(n, question, PATIENCE, answers, why);
}

bool question_refresh(node *n, const directory_row *row, failure *why) {
    sql_statement answers;
    bool answered = ask_owner(n, ASK_REFRESH_WORLD, row, &answers, why);
    if (answered && PQntuples(answers.result) && !PQgetlength(answers.result, 0, 0))
        answered = fail(why, ERROR_UNAVAILABLE, "the node that holds the world cannot use the database");
    sql_clear(&answers, 1);
    return answered;
}

void question_refresh_range(node *n, text first, text last) {
    sql_statement answers,
        question = {
            .text = SQL_ASK("SELECT id FROM collided_nodes WHERE expires > now() AND id <> $6"
                            " AND id IN (SELECT owner FROM collided_worlds WHERE held"
                            "            AND NOT durable AND name BETWEEN $4 AND $5)"),
            {{0}, sql_integer(ASK_REFRESH_ALL), sql_bytes("", 0), sql_name(first), sql_name(last), sql_integer(n->id)}};
    ask(n, question, LIST_PATIENCE, &answers, &(failure){0});
    sql_clear(&answers, 1);
}

world_entry *question_copy(node *n, const directory_row *row, failure *why) {
    text name = {row->info.name, row->info.name_size};
    sql_statement answers;
    world_entry *copy = NULL;
    if (ask_owner(n, ASK_SNAPSHOT, row, &answers, why)) {
        if (PQntuples(answers.result) && PQgetlength(answers.result, 0, 0))
            copy = entry_from_snapshot(n, name, sql_get_bytes(answers.result, 0, 0), why);
        else
            fail_no_world(why, "from", name);
    }
    sql_clear(&answers, 1);
    return copy;
}

// Answering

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
        journal_of(group->entries[i])->published = revisions[i];
    return true;
}

static bool is_unpublished(world_entry *entry) {
    return !entry->info.durable && entry_info(entry).revision != journal_of(entry)->published;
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
static world_entry *find_asked(node *n, text name, failure *why) {
    world_entry *entry = holding_sync(n, name, why) ? registry_find(n->service->worlds, name) : NULL;
    if (entry)
        entry->last_used = clock_now();
    return entry;
}

static bool refresh_world(node *n, text name) {
    failure why = {0};
    world_entry *entry = find_asked(n, name, &why);
    bool good =
        entry ? !is_unpublished(entry) || publish(n, &(entry_group){{entry}, 1}) : why.code != ERROR_UNAVAILABLE;
    entry_release(entry);
    return good;
}

static void take_snapshot(node *n, text name, stored_record *out) {
    failure why;
    world_entry *entry = find_asked(n, name, &why), *copy = NULL;
    if (!entry)
        return;
    lock_take(&entry->lock, LOCK_TO_WRITE);
    if (!entry->gone)
        copy = worlds_build(n->service, &(create_params){.name = name, .from = name}, entry, &why);
    lock_release(&entry->lock);
    if (copy)
        journal_snapshot(copy, out, &why);
    entry_release(copy);
    entry_release(entry);
}

static void answer(node *n, int64_t ticket, int64_t kind, text name) {
    stored_record snapshot = {0};
    if (kind == ASK_SNAPSHOT)
        take_snapshot(n, name, &snapshot);
    bool done = (kind == ASK_REFRESH_WORLD && refresh_world(n, name)) || (kind == ASK_REFRESH_ALL && refresh_all(n));
    sql_statement s = {.text = "UPDATE collided_questions SET answer = $3 WHERE ticket = $1 AND node = $2",
                       {sql_integer(ticket), sql_integer(n->id),
                        snapshot.data ? sql_bytes(snapshot.data, snapshot.size) : sql_bytes("done", done ? 4 : 0)}};
    directory_ask(n, s, NULL, &(failure){0});
    memory_free(snapshot.data);
}

void questions_answer(node *n) {
    sql_statement steps[] = {
        {.text = "DELETE FROM collided_questions WHERE node = $1 AND asked < now() - interval '1 minute'",
         {sql_integer(n->id)}},
        {.text = "SELECT ticket, kind, name FROM collided_questions WHERE node = $1 AND answer IS NULL ORDER BY asked",
         {sql_integer(n->id)}}};
    if (directory_run(n, steps, 2, &(failure){0}) != STORE_DONE)
        return;
    const PGresult *open = steps[1].result;
    for (int i = 0; i < PQntuples(open); i++)
        answer(n, sql_get_integer(open, i, 0), sql_get_integer(open, i, 1), sql_get_bytes(open, i, 2));
    sql_clear(steps, 2);
}
