#include <criterion/criterion.h>
#include <stdint.h>

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/memory.h"

TestSuite(memory, .timeout = 60);

Test(memory, holding_back_leaves_an_eighth) {
    memory_set_limit(80000);
    memory_hold_back(HOLD_BACK_FOR_GROWTH);
    cr_expect_null(memory_alloc(75000));
    memory_hold_back(HOLD_BACK_NOTHING);
    void *block = memory_alloc(75000);
    cr_expect_not_null(block);
    cr_expect_null(memory_alloc(10000));
    memory_free(block);
    cr_expect_eq(memory_in_use(), 0);
}

Test(memory, a_buffer_remembers_a_failure_and_keeps_its_bytes) {
    buffer b = {0};
    buffer_append(&b, "abcdef", 6);
    memory_fail_at(1);
    cr_expect_null(buffer_extend(&b, 1 << 20));
    cr_expect_null(buffer_extend(&b, SIZE_MAX));
    buffer_consume(&b, 2);
    cr_expect(b.failed && b.size == 4 && memcmp(b.data, "cdef", 4) == 0);
    buffer_free(&b);
    cr_expect_eq(memory_in_use(), 0);
}

static void fill(arena *a) {
    char *blocks[200];
    for (int i = 0; i < 200; i++) {
        blocks[i] = arena_alloc(a, 7 * i + 1);
        cr_assert(blocks[i] && (uintptr_t)blocks[i] % 8 == 0);
        memset(blocks[i], i, 7 * i + 1);
    }
    for (int i = 0; i < 200; i++)
        cr_assert(blocks[i][0] == (char)i && blocks[i][7 * i] == (char)i);
}

Test(memory, an_arena_stops_allocating_for_like_work) {
    arena a = {0};
    for (int round = 0; round < 3; round++) {
        fill(&a);
        arena_reset(&a, 1 << 20);
    }
    memory_fail_at(1);
    fill(&a);
    cr_expect_eq(memory_fail_at(0), 1);
    arena_reset(&a, 0);
    cr_expect_eq(memory_in_use(), 0);
}
