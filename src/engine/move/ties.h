// Pieces that a mover meets at once. Some may be no more than the far side of a seam: the corner of the next tile is
// met together with the floor, and its normal would stop the mover dead.
#pragma once

#include "engine/move/mover.h"

typedef struct {
    obstacle *obstacle;
    contact contact;
} tie;

typedef struct {
    tie ties[MAX_TIES];
    int count;
    double first, window; // Fractions of the path.
} tie_set;

// Keeps one tie for each normal, and only those within the window of the first.
void ties_add(tie_set *set, const tie *next);
// Leaves those that are real surfaces, at least one, with the one to respond to first. `motion` is what remains.
void ties_resolve(mover *m, tie_set *set, vec position, vec motion);
