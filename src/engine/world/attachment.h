// Something that was worked out about an object, such as its hash or an index, and that ends when the object ends or
// changes. Threads that only read the object may race to attach one: the first wins.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// The first member of whatever is attached.
typedef struct attachment {
    void (*destroy)(struct attachment *self);
} attachment;

typedef _Atomic(attachment *) attachment_slot;

static inline attachment *attachment_get(const attachment_slot *slot) {
    return atomic_load_explicit((attachment_slot *)slot, memory_order_acquire);
}

// Returns what the slot holds afterwards. If that is not `offered`, `offered` has been destroyed.
static inline attachment *attachment_offer(const attachment_slot *slot, attachment *offered) {
    attachment *held = NULL;
    if (atomic_compare_exchange_strong((attachment_slot *)slot, &held, offered))
        return offered;
    offered->destroy(offered);
    return held;
}

// Nobody else may be using the object.
static inline void attachment_drop(attachment_slot *slot) {
    attachment *held = attachment_get(slot);
    if (!held)
        return;
    atomic_store_explicit(slot, NULL, memory_order_relaxed);
    held->destroy(held);
}

// For a table that finds objects without holding references to them: takes one, unless the last is already gone.
static inline bool retain_if_alive(const atomic_uint *references) {
    unsigned count = atomic_load((atomic_uint *)references);
    while (count && !atomic_compare_exchange_weak((atomic_uint *)references, &count, count + 1))
        continue;
    return count != 0;
}
