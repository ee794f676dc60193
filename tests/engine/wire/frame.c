#include <criterion/criterion.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "engine/wire/frame.h"
#include "engine/wire/pack.h"
#include "engine/wire/unpack.h"

TestSuite(frame, .timeout = 60);

static const frame_limits roomy = {1 << 26, 1 << 21, 16};

// Every format, by msgpack-c's own packer. Returns the number of values.
static size_t pack_random(buffer *out, rng *random, int depth) {
    static const char filler[70000];
    static const size_t lengths[] = {0, 1, 2, 4, 8, 16, 31, 32, 255, 256, 65536};
    size_t length = lengths[rng_below(random, depth < 2 ? 11 : 10)], values = 1;
    uint32_t kind = rng_below(random, depth < 4 ? 11 : 9);
    if (kind >= 9) {
        size_t count = rng_below(random, depth < 2 ? 20 : 4);
        kind == 9 ? pack_array(out, count) : pack_map(out, count);
        for (size_t i = 0; i < count * (kind - 8); i++)
            values += pack_random(out, random, depth + 1);
    } else if (kind == 8) {
        msgpack_pack_ext(PACKER(out), length, 3);
        buffer_append(out, filler, length);
    } else if (kind >= 6) {
        kind == 6 ? pack_bin(out, filler, length) : pack_text(out, (text){filler, length});
    } else if (kind >= 4) {
        uint64_t bits = rng_next(random);
        bits >>= rng_below(random, 63) + 1;
        pack_signed(out, kind == 4 ? (int64_t)bits : -(int64_t)bits);
    } else if (kind >= 2) {
        kind == 2 ? pack_number(out, 1.5) : (void)msgpack_pack_float(PACKER(out), 1.5f);
    } else {
        kind ? pack_flag(out, length & 1) : pack_nil(out);
    }
    return values;
}

Test(frame, finds_the_end_however_the_bytes_arrive) {
    rng random = {7};
    for (int round = 0; round < 400; round++) {
        buffer bytes = {0};
        size_t values = pack_random(&bytes, &random, 0), size = bytes.size;
        pack_random(&bytes, &random, 0);
        bool dropping = round % 2;
        framer f = {0};
        failure why;
        size_t arrived = 0;
        for (; arrived < size; arrived += 1 + rng_below(&random, round % 3 ? 3 : 500)) {
            if (frame_scan(&f, bytes.data + f.dropped, arrived - f.dropped, &roomy, &why) != FRAME_PARTIAL)
                cr_assert_fail("round %d ended at %zu of %zu", round, arrived, size);
            if (dropping)
                f.dropped = f.scanned < arrived ? f.scanned : arrived;
        }
        cr_assert_eq(frame_scan(&f, bytes.data + f.dropped, bytes.size - f.dropped, &roomy, &why), FRAME_WHOLE);
        cr_assert(f.scanned == size && f.values == values);

        arena memory = {0};
        msgpack_object object;
        buffer again = {0};
        cr_assert(unpack_framed(bytes.data, values, &memory, &object, &why));
        msgpack_pack_object(PACKER(&again), object);
        cr_assert(again.size == size && memcmp(again.data, bytes.data, size) == 0);
        arena_free(&memory);
        buffer_free(&again);
        buffer_free(&bytes);
    }
    cr_expect_eq(memory_in_use(), 0);
}

static error_code verdict(text bytes, frame_limits limits) {
    framer f = {0};
    failure why = {0};
    frame_scan(&f, bytes.data, bytes.size, &limits, &why);
    return why.code;
}

Test(frame, refuses_on_the_header_alone) {
    cr_expect_eq(verdict((text)TEXT("\xdd\xff\xff\xff\xff"), roomy), ERROR_TOO_LARGE);
    cr_expect_eq(verdict((text)TEXT("\xdf\x00\x10\x00\x00"), roomy), ERROR_TOO_LARGE);
    cr_expect_eq(verdict((text)TEXT("\xc6\x04\x00\x00\x00"), roomy), ERROR_TOO_LARGE);
    cr_expect_eq(verdict((text)TEXT("\xdd\x00\x18\x00\x00\xdd\x00\x18\x00\x00"), roomy), ERROR_TOO_LARGE);
    cr_expect_eq(verdict((text)TEXT("\x91\xc1"), roomy), ERROR_BAD_REQUEST);
}

Test(frame, a_message_may_reach_each_limit_but_not_pass_it) {
    text message = TEXT("\x92\x91\x90\xa2hi");
    cr_expect_eq(verdict(message, (frame_limits){6, 4, 3}), ERROR_NONE);
    cr_expect_eq(verdict(message, (frame_limits){5, 4, 3}), ERROR_TOO_LARGE);
    cr_expect_eq(verdict(message, (frame_limits){6, 3, 3}), ERROR_TOO_LARGE);
    cr_expect_eq(verdict(message, (frame_limits){6, 4, 2}), ERROR_TOO_LARGE);
}

Test(frame, unpacks_the_deepest_nesting_that_it_frames) {
    char bytes[FRAME_MOST_DEPTH + 2];
    memset(bytes, 0x91, sizeof bytes);
    bytes[sizeof bytes - 1] = 1;
    arena memory = {0};
    msgpack_object object;
    failure why;
    cr_expect(unpack_whole(bytes + 1, sizeof bytes - 1, &memory, &object, &why));
    cr_expect_not(unpack_whole(bytes, sizeof bytes, &memory, &object, &why));
    cr_expect_not(unpack_whole("\x01\x02", 2, &memory, &object, &why));
    cr_expect_not(unpack_whole("", 0, &memory, &object, &why));
    arena_free(&memory);
}
