// A batch's reply, plain or in columns, as one result for each op that was added.
#include "batch.h"

static collided_response response_of(const msgpack_object *value) {
    for (int response = 0; response < RESPONSE_COUNT; response++)
        if (object_is(value, collided_response_names[response]))
            return (collided_response)response;
    return (collided_response)object_uint(value);
}

static void read_plain(const msgpack_object *map, const member *fields, uint32_t wanted, void *record) {
    for (; wanted; wanted &= wanted - 1) {
        const member *field = &fields[__builtin_ctz(wanted)];
        const msgpack_object *value = object_get(map, field->name);
        void *target = (char *)record + field->offset;
        if (field->form == FORM_ID)
            *(uint64_t *)target = object_uint(value);
        else if (field->form == FORM_UINT32)
            *(uint32_t *)target = (uint32_t)object_uint(value);
        else if (field->form == FORM_UINT16)
            *(uint16_t *)target = (uint16_t)object_uint(value);
        else if (field->form == FORM_FLAG)
            *(bool *)target = object_bool(value);
        else if (field->form == FORM_RESPONSE)
            *(collided_response *)target = response_of(value);
        else if (field->form == FORM_NUMBER)
            *(double *)target = object_number(value);
        else
            *(collided_vec *)target =
                (collided_vec){object_number(object_at(value, 0)), object_number(object_at(value, 1)),
                               object_number(object_at(value, 2))};
    }
}

static const char *column_of(const msgpack_object *value, size_t size) {
    if (!value || value->type != MSGPACK_OBJECT_BIN || value->via.bin.size != size)
        return NULL;
    return size ? value->via.bin.ptr : "";
}

// The records are zero beforehand, so a column's bytes are all that a member needs.
static bool read_columns(const msgpack_object *map, const member *fields, uint32_t wanted, int dim, void *records,
                         size_t stride, size_t count) {
    for (; wanted; wanted &= wanted - 1) {
        const member *field = &fields[__builtin_ctz(wanted)];
        const msgpack_object *value = object_get(map, field->name);
        if (!value)
            continue;
        size_t width = form_width(field->form, dim);
        const char *column = column_of(value, count * width);
        if (!column)
            return false;
        for (size_t i = 0; i < count; i++)
            copy_value((char *)records + i * stride + field->offset, column + i * width, width);
    }
    return true;
}

static size_t hit_count_of(const group *op, const msgpack_object *reply) {
    if (!collided_op_forms[op->kind].hit_fields)
        return 0;
    if (op->count == 1)
        return object_count(object_get(reply, "hits"));
    const msgpack_object *bodies = object_get(reply, "body");
    return bodies && bodies->type == MSGPACK_OBJECT_BIN ? bodies->via.bin.size / sizeof(uint64_t) : 0;
}

static bool share_out_hits(const msgpack_object *reply, const collided_hit *hits, size_t hit_count,
                           collided_result *results, size_t count) {
    const char *offsets = column_of(object_get(reply, "offsets"), (count + 1) * sizeof(uint32_t));
    if (!offsets && (object_get(reply, "offsets") || hit_count != count))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t range[2] = {(uint32_t)i, (uint32_t)i + (!offsets && hits[i].body)};
        if (offsets)
            memcpy(range, offsets + i * sizeof(uint32_t), sizeof range);
        if (range[0] > range[1] || range[1] > hit_count)
            return false;
        results[i].hits = hits + range[0];
        results[i].hit_count = range[1] - range[0];
    }
    return true;
}

static bool read_hits(const op_form *form, const msgpack_object *reply, int dim, collided_hit *hits, size_t hit_count,
                      collided_result *results, size_t count) {
    if (count > 1)
        return read_columns(reply, collided_hit_fields, form->hit_fields, dim, hits, sizeof *hits, hit_count) &&
               read_columns(reply, collided_row_fields, form->row_fields, dim, results, sizeof *results, count) &&
               share_out_hits(reply, hits, hit_count, results, count);
    read_plain(reply, collided_row_fields, form->row_fields, results);
    for (size_t i = 0; i < hit_count; i++)
        read_plain(object_at(object_get(reply, "hits"), i), collided_hit_fields, form->hit_fields, &hits[i]);
    results->hits = hits;
    results->hit_count = hit_count;
    return true;
}

// `missing` is in row order. It is matched from the end, since of two removals of a body the second finds it gone.
static void read_missing(const msgpack_object *missing, const row *rows, collided_result *results, size_t count) {
    for (size_t left = object_count(missing), i = count; left > 0 && i-- > 0;) {
        uint64_t matched = 0; // A row lists a body once, even if two of its keys name it.
        for (size_t j = MISSING_KEY_COUNT; left > 0 && j-- > 0;) {
            uint64_t named;
            memcpy(&named, (const char *)&rows[i] + collided_row_keys[collided_missing_keys[j]].offset, sizeof named);
            if (named != matched && named == object_uint(object_at(missing, left - 1))) {
                matched = named;
                results[i].missing = true;
                results[i].position = (collided_vec){0};
                left--;
            }
        }
    }
}

static void *zeroed(packer *array, size_t size) {
    pack_reset(array);
    void *space = pack_space(array, size);
    return space ? memset(space, 0, size) : NULL;
}

bool collided_decode_results(collided_batch *batch, const msgpack_object *results, collided_error *error) {
    size_t groups = batch_group_count(batch), hit_total = 0, error_total = 0;
    if (object_count(results) != groups)
        return collided_fail(error, "bad_reply", "the reply has %zu results for %zu ops", object_count(results),
                             groups);
    for (size_t i = 0; i < groups; i++) {
        hit_total += hit_count_of(batch_group(batch, i), object_at(results, i));
        error_total += object_get(object_at(results, i), "error") != NULL;
    }
    collided_result *decoded = zeroed(&batch->results, batch_op_count(batch) * sizeof *decoded);
    collided_hit *hits = zeroed(&batch->hits, hit_total * sizeof *hits);
    collided_error *errors = zeroed(&batch->errors, error_total * sizeof *errors);
    if (!decoded || !hits || !errors)
        return collided_fail_memory(error);

    for (size_t i = 0; i < groups; i++) {
        const group *op = batch_group(batch, i);
        const msgpack_object *reply = object_at(results, i), *failure = object_get(reply, "error");
        const op_form *form = &collided_op_forms[op->kind];
        collided_result *first = decoded + op->first;
        size_t hit_count = hit_count_of(op, reply);
        if (failure) {
            collided_error_read(failure, errors);
            errors->op = (int64_t)op->first;
            if (op->kind != OP_RAW)
                errors->row = -1;
            for (size_t j = 0; j < op->count; j++)
                first[j].error = errors;
            errors++;
        } else if (op->kind == OP_RAW) {
            first->raw = reply;
        } else if (form->hit_fields && !read_hits(form, reply, batch->world->dim, hits, hit_count, first, op->count)) {
            return collided_fail(error, "bad_reply", "the columns of result %zu do not fit its op", i);
        } else {
            read_missing(object_get(reply, "missing"), batch_row(batch, op->first), first, op->count);
        }
        hits += hit_count;
    }
    return true;
}
