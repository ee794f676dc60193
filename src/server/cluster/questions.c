// A node asks another by adding a row, and polls it. NOTIFY wakes the other node; where that does not get through, it
// polls too.
#include "server/cluster/questions.h"

#include <assert.h>
#include <sys/random.h>
#include <unistd.h>

#define LIST_PATIENCE (1500 * CLOCK_MILLISECOND)
// A quick question takes about as long as the first pause.
enum { FIRST_PAUSE_MICROSECONDS = 1500, LONGEST_PAUSE_MICROSECONDS = 40000 };

// `nodes` selects the ids to ask. $1 is the ticket, $2 the kind and $3 a name. A question does not outlive a restart,
// so its commit need not wait for the disk.
#define SQL_ASK(nodes)                                                                                                 \
    "WITH q AS (INSERT INTO collided_questions (ticket, kind, name, node) SELECT $1, $2, $3, id FROM (" nodes ") n"    \
    " RETURNING node) SELECT pg_notify('collided_' || node, ''), set_config('synchronous_commit', 'off', true) FROM q"

typedef struct {
    size_t asked, answered;
    int64_t lowest; // Of the answers.
    bool removed;   // The one node that was asked is no longer in the cluster.
} replies;

// Takes the answers that have come. Returns how many have not, or -1 after a failure.
static int64_t collect(node *n, int64_t ticket, int64_t whom, replies *got, failure *why) {
    sql_statement s = {
        .text = "WITH a AS (DELETE FROM collided_questions WHERE ticket = $1 AND answer <> $2 RETURNING answer)"
                " SELECT count(*), min(answer), (SELECT count(*) FROM collided_questions WHERE ticket = $1),"
                " NOT EXISTS (SELECT FROM collided_nodes WHERE id = $3) FROM a",
        {sql_integer(ticket), sql_integer(ANSWER_PENDING), sql_integer(whom)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return -1;
    int64_t taken = sql_get_integer(s.result, 0, 0), lowest = sql_get_integer(s.result, 0, 1);
    int64_t open = sql_get_integer(s.result, 0, 2) - taken;
    got->answered += (size_t)taken;
    got->lowest = taken && lowest < got->lowest ? lowest : got->lowest;
    got->removed = sql_get_integer(s.result, 0, 3);
    sql_clear(&s, 1);
    return open;
}

// Waits until no question is open, or patience has run out. False if the database failed.
static bool ask(node *n, sql_statement *questions, size_t count, int64_t whom, int64_t patience, replies *got,
                failure *why) {
    int64_t ticket = clock_now(), deadline = clock_now() + patience;
    if (getentropy(&ticket, sizeof ticket) != 0)
        ticket ^= n->id;
    for (size_t i = 0; i < count; i++)
        questions[i].values[0] = sql_integer(ticket);
    if (directory_run(n, questions, count, why) != STORE_DONE)
        return false;
    *got = (replies){.lowest = INT64_MAX, .removed = true};
    for (size_t i = 0; i < count; i++)
        got->asked += (size_t)PQntuples(questions[i].result);
    sql_clear(questions, count);
    int64_t open = (int64_t)got->asked;
    for (useconds_t pause = FIRST_PAUSE_MICROSECONDS; open > 0 && clock_now() < deadline;) {
        usleep(pause);
        pause += pause < LONGEST_PAUSE_MICROSECONDS ? pause / 2 : 0;
        open = collect(n, ticket, whom, got, why);
    }
    sql_statement withdraw = {.text = "DELETE FROM collided_questions WHERE ticket = $1", {sql_integer(ticket)}};
    return open == 0 || (open > 0 && directory_ask(n, withdraw, NULL, why) == STORE_DONE);
}

bool question_ask(node *n, int64_t whom, question_kind kind, const text *names, size_t count, int64_t patience,
                  int64_t *answer, failure *why) {
    assert(count <= MOST_QUESTIONS);
    sql_statement questions[MOST_QUESTIONS];
    for (size_t i = 0; i < count; i++)
        questions[i] = (sql_statement){.text = SQL_ASK("SELECT id FROM collided_nodes WHERE id = $4 FOR KEY SHARE"),
                                       {{0}, sql_integer(kind), sql_name(names[i]), sql_integer(whom)}};
    replies got;
    if (!ask(n, questions, count, whom, patience, &got, why))
        return false;
    if (answer)
        *answer = got.answered == count ? got.lowest : ANSWER_PENDING;
    // A question can also vanish because the database restarted: the table is not logged.
    if (got.answered < count)
        return got.removed || fail(why, ERROR_UNAVAILABLE, "the node that holds the world does not answer");
    return got.lowest != ANSWER_CANNOT ||
           fail(why, ERROR_UNAVAILABLE, "the node that holds the world cannot answer for it just now");
}

bool question_refresh(node *n, const directory_row *row, failure *why) {
    text name = info_name(&row->info);
    return question_ask(n, row->owner, ASK_REFRESH_WORLD, &name, 1, QUESTION_PATIENCE, NULL, why);
}

void question_refresh_range(node *n, text first, text last) {
    sql_statement question = {
        .text = SQL_ASK("SELECT id FROM collided_nodes WHERE renewed > now() - interval '5 s' AND id <> $6"
                        " AND id IN (SELECT owner FROM collided_worlds WHERE held"
                        "            AND NOT durable AND name BETWEEN $4 AND $5)"),
        {{0}, sql_integer(ASK_REFRESH_ALL), sql_bytes("", 0), sql_name(first), sql_name(last), sql_integer(n->id)}};
    ask(n, &question, 1, 0, LIST_PATIENCE, &(replies){0}, &(failure){0});
}
