// Why a query hit what it did and missed the rest: it is asked again without its filters, and the bodies along its
// way are measured.
#pragma once

#include "server/viewer/mirror.h"

// A watched world, and what is needed to look into it.
typedef struct {
    world_entry *entry;
    const mirror *mirror;
    catalog *shapes;
    query_scratch *scratch;
} explainer;

// Takes the world's read lock a few times, and gives it up early for a batch that waits.
void explain(const explainer *x, sample *s, explanation *out);
