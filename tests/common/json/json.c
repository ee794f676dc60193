#include "common/json/json.h"
#include "clients/c/packing.h"
#include "engine/base/random.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(json, .timeout = 60);

static packer packed;
static msgpack_unpacked unpacked;
static char problem[JSON_ERROR_MAX];

static const msgpack_object *parse(const char *text) {
    pack_reset(&packed);
    if (!json_to_msgpack(text, strlen(text), MSGPACK(&packed), problem))
        return NULL;
    cr_assert_eq(msgpack_unpack_next(&unpacked, packed.data, packed.size, NULL), MSGPACK_UNPACK_SUCCESS);
    return &unpacked.data;
}

static void expect_text(const msgpack_object *value, const char *expected) {
    cr_assert(value, "%s", problem);
    char *text = json_from_msgpack(value);
    cr_expect_str_eq(text, expected);
    free(text);
}

static const msgpack_object *round_trip(msgpack_object value) {
    char *text = json_from_msgpack(&value);
    const msgpack_object *again = parse(text);
    cr_assert(again, "%s: %s", text, problem);
    free(text);
    return again;
}

Test(json, every_kind_of_value_survives) {
    const char *text = "{\"z\": [null, true, false, 0.1, -3, 9007199254740991, 1e+300], \"a\": {}, "
                       "\"\\\"\\\\\": \"\\u0000\\u000a\xc3\xa9\xf0\x9f\x8e\xae\", \"b\": {\"$bin\": \"AAEC/w==\"}}";
    expect_text(parse(text), text);
    const msgpack_object *bin = object_get(&unpacked.data, "b");
    cr_assert(bin->type == MSGPACK_OBJECT_BIN && bin->via.bin.size == 4);
    cr_expect_arr_eq(bin->via.bin.ptr, "\x00\x01\x02\xff", 4);
    expect_text(parse("\xef\xbb\xbf[1]\r\n"), "[1]");
}

Test(json, floats_and_bins_come_back_bit_for_bit) {
    rng dice = {1};
    char bytes[1600];
    for (uint32_t size = 0; size < sizeof bytes; size++) {
        bytes[size] = (char)rng_next(&dice);
        msgpack_object bin = {MSGPACK_OBJECT_BIN, .via.bin = {size, bytes}};
        cr_assert(msgpack_object_equal(*round_trip(bin), bin), "%u bytes", size);
        double number = ldexp(rng_between(&dice, -1, 1), (int)rng_below(&dice, 200) - 100);
        double again = object_number(round_trip((msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = number}));
        cr_assert_eq(again, number, "%a", number);
    }
}

Test(json, what_json_cannot_hold_is_replaced) {
    expect_text(&(msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = NAN}, "null");
    expect_text(&(msgpack_object){MSGPACK_OBJECT_STR, .via.str = {7, "a\xff\xed\xa0\x80z\xc3"}},
                "\"a\\ufffd\\ufffd\\ufffd\\ufffdz\\ufffd\"");
}

Test(json, bad_text_is_refused_with_its_cause) {
    static const char *const mistakes[][2] = {
        {"", "line 1"},
        {"{\"a\": 1,\n}", "line 2"},
        {"[1e999]", "overflow"},
        {"{\"$bin\": {\"$bin\": \"\"}}", "base64"},
        {"{} {}", "trailing garbage"},
        {"\xff\xfe{", "UTF-16"},
        {"{\"$bin\": \"A\"}", "base64"},
        {"{\"$bin\": \"AA*A\"}", "base64"},
        {"{\"$bin\": 3}", "base64"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]", "nested"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        cr_expect(!parse(mistakes[i][0]) && strstr(problem, mistakes[i][1]), "%s: %s", mistakes[i][0], problem);
}
