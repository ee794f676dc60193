#include <criterion/criterion.h>

#include "engine/base/error.h"
#include "engine/base/random.h"
#include "engine/base/text.h"

TestSuite(text, .timeout = 60);

Test(text, utf8_is_strict) {
    const char *good[] = {"", "arena", "caf\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x8e\xaf", "\xf4\x8f\xbf\xbf"};
    const char *bad[] = {"\x80", "\xc3", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                         "\xff", "\xc3("};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        cr_expect(text_is_utf8(text_of(good[i])), "good %zu", i);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_not(text_is_utf8(text_of(bad[i])), "bad %zu", i);
}

Test(text, compares_as_unsigned_bytes) {
    cr_expect_lt(text_compare(text_of("a"), text_of("ab")), 0);
    cr_expect_lt(text_compare(text_of("z"), text_of("\xc3\xa9")), 0);
    cr_expect_gt(text_compare((text){"a\0", 2}, text_of("a")), 0);
    cr_expect_eq(text_compare((text){0}, text_of("")), 0);
}

Test(text, quote_escapes_what_could_forge_a_line) {
    quoted q = quote((text)TEXT("a\"\\\n\0\x1b\xff\xc3\xa9\xe2\x80\xa8"));
    cr_expect_str_eq(q.string, "\"a\\\"\\\\\\x0a\\x00\\x1b\\xff\xc3\xa9\\xe2\\x80\\xa8\"");
}

Test(text, quote_gives_one_line_of_utf8_for_any_bytes) {
    static const char *const pieces[] = {"a", "\"", "\n", "\xff", "\xc3\xa9", "\xf0\x9f\x8e\xaf", "\xe2\x82"};
    rng random = {1};
    for (int round = 0; round < 2000; round++) {
        char bytes[512];
        char *end = bytes;
        for (int left = rng_below(&random, 120); left; left--)
            end = stpcpy(end, pieces[rng_below(&random, 7)]);
        quoted q = quote((text){bytes, end - bytes});
        size_t size = strlen(q.string);
        cr_assert(text_is_utf8(text_of(q.string)) && !strchr(q.string, '\n'));
        cr_assert(q.string[0] == '"' && size >= 2 && q.string[size - 1] == '"');
    }
}

Test(text, a_long_message_is_cut_between_characters) {
    char euros[601] = "";
    for (char *end = euros; end < euros + 600;)
        end = stpcpy(end, "\xe2\x82\xac");
    failure why;
    cr_expect_not(fail(&why, ERROR_EXISTS, "%s", euros));
    cr_expect_eq(strlen(why.message), 510);
    cr_expect_str_eq(error_name(why.code), "exists");
}
