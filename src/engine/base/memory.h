// The allocator: malloc with a running total and a ceiling for the process.
// Any call may fail, and every caller copes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void *memory_alloc(size_t size);
void *memory_zeroed(size_t count, size_t size);
// On a 64-byte boundary. Not for memory_resize.
void *memory_aligned(size_t size);
// As realloc: on failure the old block stands.
void *memory_resize(void *block, size_t size);
void memory_free(void *block);

// Makes room for `needed` elements in the array whose pointer is at `array`, growing it by half at least.
bool memory_reserve(void *array, size_t *capacity, size_t needed, size_t element_size);
// The same for an array that is kept on a 64-byte boundary. It grows by a quarter: bodies and tree nodes are most of a
// world, which should take about as much when it was filled in many batches as when it was filled in one.
bool memory_reserve_aligned(void *array, size_t *capacity, size_t needed, size_t element_size);
// Frees either kind of array if it has room for more than `most` elements.
void memory_trim(void *array, size_t *capacity, size_t most);

size_t memory_in_use(void);
// Allocations that would take the total past `bytes` fail, and large ones a little sooner. 0 lifts the ceiling.
void memory_set_limit(size_t bytes);

// Sixteenths of the ceiling to keep free. New bodies stop first and the running of ticks next, so that a full server
// goes on with the matches that it has, and can always take the request that drops one.
typedef enum { MARGIN_FOR_WORK = 1, MARGIN_FOR_GROWTH = 2 } memory_margin;
// Whether `size` more bytes would leave the margin free. Work that allocates many small blocks asks as it goes.
bool memory_has_room(size_t size, memory_margin margin);
// If what is in use leaves no margin for work, this raises the ceiling to make one, and returns true. Growth is still
// held to the limit, and once there is room for that, the ceiling comes down again.
bool memory_overdraw(void);

// Fault injection: the nth allocation from now fails, counting from 1; 0 disarms. Returns what was left of the
// previous count, which is 0 if its failure happened.
long memory_fail_at(long nth);
