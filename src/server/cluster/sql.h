// Statements, their parameters and their results, all in PostgreSQL's binary form.
#pragma once

#include "engine/base/text.h"

#include <libpq-fe.h>
#include <stdint.h>

// Zeroed, it ends a list.
typedef struct {
    Oid type;
    bool null;
    uint64_t bits; // A number, in network order.
    const void *bytes;
    size_t size;
} sql_value;

sql_value sql_integer(int64_t value);
sql_value sql_integer_if(bool present, int64_t value);
sql_value sql_number(double value);
sql_value sql_flag(bool value);
sql_value sql_bytes(const void *bytes, size_t size);
static inline sql_value sql_name(text name) {
    return sql_bytes(name.data, name.size);
}
sql_value sql_text(const char *string);

enum { SQL_MOST_VALUES = 16 };

typedef struct {
    const char *text;
    sql_value values[SQL_MOST_VALUES];
    PGresult *result; // Set after STORE_DONE only, in binary form.
} sql_statement;

void sql_clear(sql_statement *statements, size_t count);

// Integers of any width, booleans and timestamps; 0 for NULL.
int64_t sql_get_integer(const PGresult *result, int row, int column);
double sql_get_number(const PGresult *result, int row, int column);
text sql_get_bytes(const PGresult *result, int row, int column);
