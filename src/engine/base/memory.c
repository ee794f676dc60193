#include "engine/base/memory.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

enum { CACHE_LINE = 64 };

// Stands just before each block. No C library has a portable way to ask for a block's size.
typedef struct {
    _Alignas(max_align_t) void *start; // What malloc returned.
    size_t counted;
} block_header;

// Roughly what malloc adds to each block.
#define MALLOC_OVERHEAD (2 * sizeof(size_t))
#define BLOCK_OVERHEAD (sizeof(block_header) + MALLOC_OVERHEAD)

static atomic_size_t in_use, limit, overdraft;
static atomic_long countdown;

static size_t hard_ceiling(void) {
    return atomic_load_explicit(&limit, memory_order_relaxed) + atomic_load_explicit(&overdraft, memory_order_relaxed);
}

static bool fits_below(size_t ceiling, size_t size, size_t kept_free) {
    return size <= PTRDIFF_MAX / 2 && (!ceiling || memory_in_use() + size + kept_free <= ceiling);
}

static size_t margin_bytes(size_t ceiling, memory_margin margin) {
    return ceiling / 16 * margin;
}

bool memory_has_room(size_t size, memory_margin margin) {
    size_t ceiling = margin == MARGIN_FOR_GROWTH ? atomic_load_explicit(&limit, memory_order_relaxed) : hard_ceiling();
    bool fits = fits_below(ceiling, size, margin_bytes(ceiling, margin));
    if (fits && margin == MARGIN_FOR_GROWTH && atomic_load_explicit(&overdraft, memory_order_relaxed))
        atomic_store(&overdraft, 0);
    return fits;
}

// A block must leave as much free as it takes, up to the widest margin. So one large block cannot use up the margins.
static bool allowed(size_t size) {
    if (atomic_load_explicit(&countdown, memory_order_relaxed) > 0 && atomic_fetch_sub(&countdown, 1) == 1)
        return false;
    size_t ceiling = hard_ceiling(), widest = margin_bytes(ceiling, MARGIN_FOR_GROWTH);
    return fits_below(ceiling, size, size < widest ? size : widest);
}

static block_header *header_of(void *block) {
    return (block_header *)block - 1;
}

// `lead` is how far the block is from `start`.
static void *count_block(char *start, size_t lead, size_t size) {
    if (!start)
        return NULL;
    block_header header = {start, lead + size + MALLOC_OVERHEAD};
    *header_of(start + lead) = header;
    atomic_fetch_add_explicit(&in_use, header.counted, memory_order_relaxed);
    return start + lead;
}

void *memory_alloc(size_t size) {
    return allowed(size) ? count_block(malloc(sizeof(block_header) + size), sizeof(block_header), size) : NULL;
}

void *memory_zeroed(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || !allowed(total))
        return NULL;
    return count_block(calloc(1, sizeof(block_header) + total), sizeof(block_header), total);
}

// Trees and bodies are read at random, so with small pages nearly every read would also miss the TLB.
static void prefer_huge_pages(char *block, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t huge_page = (size_t)2 << 20, lead = -(uintptr_t)block % huge_page;
    if (size >= lead + huge_page)
        madvise(block + lead, (size - lead) / huge_page * huge_page, MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}

void *memory_aligned(size_t size) {
    const size_t most_lead = sizeof(block_header) + CACHE_LINE;
    char *start = allowed(size) ? malloc(most_lead + size) : NULL;
    if (!start)
        return NULL;
    size_t lead = most_lead - ((uintptr_t)start + most_lead) % CACHE_LINE;
    prefer_huge_pages(start + lead, size);
    // Counted with all of its slack, so that the count does not depend on the address.
    return count_block(start, lead, size + most_lead - lead);
}

void *memory_resize(void *block, size_t size) {
    if (!block)
        return memory_alloc(size);
    block_header old = *header_of(block);
    size_t before = old.counted - BLOCK_OVERHEAD;
    if (size > before && !allowed(size - before))
        return NULL;
    char *start = realloc(old.start, sizeof(block_header) + size);
    if (start)
        atomic_fetch_sub_explicit(&in_use, old.counted, memory_order_relaxed);
    return count_block(start, sizeof(block_header), size);
}

void memory_free(void *block) {
    if (!block)
        return;
    atomic_fetch_sub_explicit(&in_use, header_of(block)->counted, memory_order_relaxed);
    free(header_of(block)->start);
}

static bool reserve(void *array, size_t *capacity, size_t needed, size_t element_size, bool aligned) {
    if (needed <= *capacity)
        return true;
    size_t wanted = *capacity + *capacity / (aligned ? 4 : 2) + 4, size;
    if (wanted < needed)
        wanted = needed;
    if (__builtin_mul_overflow(wanted, element_size, &size))
        return false;
    void *old;
    memcpy(&old, array, sizeof old);
    void *grown = aligned ? memory_aligned(size) : memory_resize(old, size);
    if (!grown)
        return false;
    if (aligned && old) {
        memcpy(grown, old, *capacity * element_size);
        memory_free(old);
    }
    memcpy(array, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}

bool memory_reserve(void *array, size_t *capacity, size_t needed, size_t element_size) {
    return reserve(array, capacity, needed, element_size, false);
}

bool memory_reserve_aligned(void *array, size_t *capacity, size_t needed, size_t element_size) {
    return reserve(array, capacity, needed, element_size, true);
}

void memory_trim(void *array, size_t *capacity, size_t most) {
    if (*capacity <= most)
        return;
    void *block, *none = NULL;
    memcpy(&block, array, sizeof block);
    memory_free(block);
    memcpy(array, &none, sizeof none);
    *capacity = 0;
}

size_t memory_in_use(void) {
    return atomic_load_explicit(&in_use, memory_order_relaxed);
}

void memory_set_limit(size_t bytes) {
    atomic_store(&limit, bytes);
    atomic_store(&overdraft, 0);
}

bool memory_overdraw(void) {
    if (memory_has_room(0, MARGIN_FOR_WORK))
        return false;
    // As if the margin for growth had just been reached.
    atomic_store(&overdraft, memory_in_use() / (16 - MARGIN_FOR_GROWTH) * 16 - atomic_load(&limit));
    return true;
}

long memory_fail_at(long nth) {
    long left = atomic_exchange(&countdown, nth);
    return left > 0 ? left : 0;
}
