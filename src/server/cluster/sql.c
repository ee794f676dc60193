#include "server/cluster/sql.h"

#include <endian.h>

// From PostgreSQL's pg_type catalog.
enum { TYPE_BOOL = 16, TYPE_BYTEA = 17, TYPE_INT8 = 20, TYPE_TEXT = 25, TYPE_FLOAT8 = 701 };

sql_value sql_integer(int64_t value) {
    return sql_integer_if(true, value);
}

sql_value sql_integer_if(bool present, int64_t value) {
    return (sql_value){.type = TYPE_INT8, .null = !present, .bits = htobe64((uint64_t)value), .size = 8};
}

sql_value sql_number(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (sql_value){.type = TYPE_FLOAT8, .bits = htobe64(bits), .size = 8};
}

sql_value sql_flag(bool value) {
    return (sql_value){.type = TYPE_BOOL, .bytes = value ? "\1" : "\0", .size = 1};
}

sql_value sql_bytes(const void *bytes, size_t size) {
    return (sql_value){.type = TYPE_BYTEA, .bytes = bytes, .size = size};
}

sql_value sql_text(const char *string) {
    return (sql_value){.type = TYPE_TEXT, .bytes = string, .size = strlen(string)};
}

text sql_get_bytes(const PGresult *result, int row, int column) {
    return (text){PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
}

int64_t sql_get_integer(const PGresult *result, int row, int column) {
    text bytes = sql_get_bytes(result, row, column);
    uint64_t value = bytes.size && (bytes.data[0] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | (uint8_t)bytes.data[i];
    return (int64_t)value;
}

double sql_get_number(const PGresult *result, int row, int column) {
    int64_t bits = sql_get_integer(result, row, column);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void sql_clear(sql_statement *statements, size_t count) {
    for (size_t i = 0; i < count; i++) {
        PQclear(statements[i].result);
        statements[i].result = NULL;
    }
}
