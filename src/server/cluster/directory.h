// The tables of nodes and worlds, over the node's shared connections.
#pragma once

#include "server/cluster/node.h"

// Of three nodes at random, the one with the fewest worlds. Those that seem to have missed a renewal, or are short
// of memory, come last.
#define SQL_CHOOSE_NODE                                                                                                \
    "SELECT id, (SELECT count(*) FROM collided_worlds WHERE owner = n.id) AS worlds FROM"                              \
    " (SELECT id, renewed < now() - interval '2 s' AS late, short_of_memory FROM collided_nodes"                       \
    "  WHERE NOT leaving ORDER BY late, short_of_memory, random() LIMIT 3) n"                                          \
    " ORDER BY late, short_of_memory, worlds, random() LIMIT 1"

// The columns that describe a world. sql_world_values gives them as $1 to $10.
#define SQL_INFO_COLUMNS "name, epoch, durable, dim, tolerance, history, ttl, revision, bodies, tick"
#define SQL_INFO_VALUES "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10"
enum { INFO_COLUMNS = 10 };

void sql_world_values(const world_info *info, sql_value out[INFO_COLUMNS]);

typedef struct {
    world_info info;
    int64_t owner, claim; // An owner of 0 is none.
    bool held;
    bool owner_alive;          // A guess by the database's clock.
    int64_t snapshot_revision; // Or -1 if it has no records.
    int64_t server_start;      // Of the server that answered. It is also set if there is no such world.
    char address[ADDRESS_SIZE];
} directory_row;

static inline text info_name(const world_info *info) {
    return (text){info->name, info->name_size};
}

// As postgres_run. While the database is known to be away, it fails at once.
store_outcome directory_run(node *n, sql_statement *statements, size_t count, failure *why);
// For one statement. Gives the first column of its first row, or 0 if it has none.
store_outcome directory_ask(node *n, sql_statement statement, int64_t *answer, failure *why);
// Fails with no_world, in the name of the parameter `key`.
bool directory_find(node *n, const char *key, text name, directory_row *out, failure *why);
// The worlds after a name, in order. `count` comes in as the room in `out`.
bool directory_list(node *n, text after, world_info *out, size_t *count, failure *why);
// The node that should get the next world, and how many it has. Fails if every node is leaving.
bool directory_choose_node(node *n, int64_t *id, size_t *worlds, failure *why);

typedef enum { REMOVE_NONE, REMOVE_EXPIRED, REMOVE_SELF } node_removal;
// Removes nodes, with the worlds that lived only in their memory, and deals out all worlds that have no owner.
bool directory_sweep(node *n, node_removal removal, failure *why);
// `moved`, or `unavailable` if no node can answer for the world yet.
bool fail_elsewhere(const node *n, const directory_row *row, failure *why);
