// Why a query hit what it did and missed the rest: it is asked again without its filters, and the bodies along its
// way are measured.
#pragma once

#include "server/service/registry.h"
#include "server/viewer/sample.h"

typedef struct {
    world_entry *entry;
    const batch_observer *observer;
    catalog *shapes;
    query_scratch *scratch;
} examiner;

// Takes the world's read lock a few times, and gives it up early for a batch that waits.
void explain(const examiner *x, sample *s, explanation *out);
