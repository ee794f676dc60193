// What nodes ask of each other.
#pragma once

#include "server/cluster/directory.h"

// Stored, and read by nodes of other versions. An answer is a number from 0, or ANSWER_CANNOT.
typedef enum {
    ASK_REFRESH_WORLD = 1, // Bring the world and its row into step.
    ASK_REFRESH_ALL = 2,   // Update the rows of all your worlds.
    ASK_SNAPSHOT = 3,      // Store a snapshot of the world as it is now. The answer is its revision.
    ASK_PRELOAD = 4,       // Read this world, which I am about to hand to you.
} question_kind;

enum { ANSWER_PENDING = -1, ANSWER_CANNOT = -2 };
enum { MOST_QUESTIONS = 32 };

// Long enough for a dead node to be removed, which ends the wait too.
#define QUESTION_PATIENCE (10 * CLOCK_SECOND)

// Asks one node about up to MOST_QUESTIONS worlds, and waits until it has answered for all or has been removed.
// `answer`, unless NULL, gets the lowest answer, or ANSWER_PENDING from a node that was removed.
bool question_ask(node *n, int64_t whom, question_kind kind, const text *names, size_t count, int64_t patience,
                  int64_t *answer, failure *why);
// Has the owner bring the world and its row into step.
bool question_refresh(node *n, const directory_row *row, failure *why);
// Has the other owners of these worlds update their rows. Those that do not answer soon are left as they are.
void question_refresh_range(node *n, text first, text last);

// answers.c: starts answering what this node has been asked.
void questions_answer(node *n);
