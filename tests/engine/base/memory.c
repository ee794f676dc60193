#include <criterion/criterion.h>
#include <stdint.h>

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/memory.h"

TestSuite(memory, .timeout = 60);

Test(memory, a_large_block_leaves_an_eighth_for_small_ones) {
    memory_set_limit(80000);
    cr_expect_null(memory_alloc(75000));
    void *large = memory_alloc(69000), *small = memory_alloc(4000);
    cr_expect(large && small);
    cr_expect(memory_has_room(0, MARGIN_FOR_WORK) && !memory_has_room(0, MARGIN_FOR_GROWTH));
    cr_expect_null(memory_alloc(8000));
    memory_free(large);
    memory_free(small);
    cr_expect_eq(memory_in_use(), 0);
}

Test(memory, every_kind_of_block_is_counted_until_it_is_freed) {
    for (size_t size = 0; size < 300; size += 7) {
        char *aligned = memory_aligned(size), *grown = memory_resize(memory_zeroed(size, 1), 2 * size + 1);
        cr_assert(aligned && (uintptr_t)aligned % 64 == 0 && grown && (!size || grown[size - 1] == 0));
        memset(aligned, 1, size);
        cr_expect_gt(memory_in_use(), 3 * size);
        memory_free(aligned);
        memory_free(grown);
        cr_expect_eq(memory_in_use(), 0);
    }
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
