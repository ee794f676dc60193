#include <criterion/criterion.h>
#include <float.h>

#include "engine/wire/column.h"

static arena memory;
static failure why;
static decoder reader;
static record fields;
static msgpack_object value;

static void free_memory(void) {
    arena_free(&memory);
}

TestSuite(column, .timeout = 60, .fini = free_memory);

// A record whose key `a` holds the bytes, at an odd address.
static const record *holding(const void *bytes, size_t size, int dim, double max_coordinate) {
    char *copy = (char *)arena_alloc(&memory, size + 1) + 1;
    memcpy(copy, bytes, size);
    why.code = ERROR_NONE;
    reader = (decoder){&memory, &why, dim, max_coordinate};
    value = (msgpack_object){MSGPACK_OBJECT_BIN, {.bin = {size, copy}}};
    record_begin(&fields, &reader, NULL, KEY_NONE, -1);
    fields.present[KEY_A] = true;
    fields.values[KEY_A] = &value;
    return &fields;
}

static void check_among_ones(double number, number_range range, double most, int row) {
    double wide[37];
    float narrow[37];
    for (int i = 0; i < 37; i++)
        narrow[i] = wide[i] = i == row ? number : 0.5;
    bool taken = read_number_column(holding(wide, sizeof wide, 2, most), KEY_A, 37, range).data;
    cr_assert_eq(taken, number_in_range(&reader, number, range), "%.17g in range %d", number, range);
    cr_assert(taken || why.row == row);
    taken = read_number_column(holding(narrow, sizeof narrow, 2, most), KEY_A, 37, range).data;
    cr_assert_eq(taken, number_in_range(&reader, narrow[row], range), "%.9g in range %d", narrow[row], range);
}

Test(column, takes_exactly_the_numbers_that_a_plain_key_takes) {
    const double limits[] = {1e9, 1, 1000.1, 16777217, 16777219};
    int row = 0;
    for (size_t l = 0; l < sizeof limits / sizeof *limits; l++) {
        double most = limits[l];
        const double numbers[] = {0,
                                  DBL_TRUE_MIN,
                                  FLT_TRUE_MIN,
                                  most,
                                  nextafter(most, 0),
                                  nextafter(most, INFINITY),
                                  nextafterf(most, 0),
                                  nextafterf(most, INFINITY),
                                  FLT_MAX,
                                  INFINITY,
                                  NAN};
        for (number_range range = RANGE_ANY; range <= RANGE_POSITIVE; range++)
            for (size_t i = 0; i < 2 * sizeof numbers / sizeof *numbers; i++)
                check_among_ones(i % 2 ? -numbers[i / 2] : numbers[i / 2], range, most, row++ % 37);
    }
}

Test(column, its_length_gives_its_width) {
    const float narrow[] = {1, 2, 3, 4, 5, 6};
    const double wide[] = {1, 2, 3, 4, 5, 6};
    vec out[2];
    column c = read_vector_column(holding(narrow, sizeof narrow, 2, 10), KEY_A, 3, RANGE_SIZE);
    fetch_vectors(&c, (row_span){1, 2, sizeof *out}, 2, out);
    cr_expect(vec_equal(out[0], vec_of(3, 4, 0)) && vec_equal(out[1], vec_of(5, 6, 0)));
    c = read_vector_column(holding(wide, sizeof wide, 3, 10), KEY_A, 2, RANGE_SIZE);
    fetch_vectors(&c, (row_span){0, 2, sizeof *out}, 3, out);
    cr_expect(vec_equal(out[0], vec_of(1, 2, 3)) && vec_equal(out[1], vec_of(4, 5, 6)));

    read_vector_column(holding(narrow, sizeof narrow - 1, 2, 10), KEY_A, 3, RANGE_SIZE);
    cr_expect_str_eq(why.message, "a: expected a column of 3 x 2 float32 or float64, got 23 bytes");
    read_time_column(holding(narrow, sizeof narrow, 2, 10), KEY_A, 6);
    cr_expect_str_eq(why.message, "a: expected a column of 6 x 1 float64, got 24 bytes");
}

Test(column, ids_end_where_float64_stops_counting) {
    const uint64_t ids[] = {1, MOST_WHOLE, 0, MOST_WHOLE + 1};
    cr_expect_not_null(read_id_column(holding(ids, 16, 2, 1), KEY_A, 2, 1).data);
    cr_expect_not_null(read_id_column(holding(ids, 24, 2, 1), KEY_A, 3, 0).data);
    cr_expect(!read_id_column(holding(ids, 24, 2, 1), KEY_A, 3, 1).data && why.row == 2);
    cr_expect(!read_id_column(holding(ids, 32, 2, 1), KEY_A, 4, 0).data && why.row == 3);
    cr_expect(!read_id_column(holding(ids, 8, 2, 1), KEY_A, 2, 1).data && why.row == 1);
}

Test(column, a_quaternion_needs_a_length) {
    const float turns[] = {0, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0, 0};
    rotation out[2];
    column c = read_rotation_column(holding(turns, 32, 3, 10), KEY_A, 2);
    fetch_rotations(&c, (row_span){0, 2, sizeof *out}, 3, out);
    cr_expect(out[0].w == 1 && out[1].x == 1);
    cr_expect(!read_rotation_column(holding(turns, 48, 3, 10), KEY_A, 3).data && why.row == 2);
}
