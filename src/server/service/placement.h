// Decides on which server each world lives, durable or not. A server on its own has no placement: every world is in its
// registry. A false return means that nothing changed, unless its failure says `may_have_applied`.
#pragma once

#include "server/service/registry.h"

typedef struct placement placement;

struct placement {
    // These two never block.

    // Whether this server may answer for the world now. `exact`: the answer rests on its revision.
    bool (*admit)(placement *p, world_entry *entry, bool exact, failure *why);
    // The world in memory lacks a batch that was stored. It takes no writes until it has been loaded again.
    void (*reload)(placement *p, world_entry *entry);

    // For a name that is not in the registry. True if it is worth looking again.
    bool (*locate)(placement *p, text name, failure *why);
    // As worlds_create and worlds_drop.
    bool (*create)(placement *p, const create_params *params, world_info *out, bool *created, failure *why);
    bool (*drop)(placement *p, text name, bool only_if_expired, failure *why);
    // The worlds after a name, in order. `count` comes in as the room in `out`.
    bool (*list)(placement *p, text after, world_info *out, size_t *count, failure *why);
};

// `p` may be NULL.
static inline bool placement_admits(placement *p, world_entry *entry, bool exact, failure *why) {
    return !p || p->admit(p, entry, exact, why);
}
