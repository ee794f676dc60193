// Written by proto/generate from proto/schema.yaml. Do not edit.
#include "engine/wire/op_keys.h"

static const text mode_names[] = {
    [MODE_CLOSEST] = TEXT("closest"),
    [MODE_ALL] = TEXT("all"),
    [MODE_ANY] = TEXT("any"),
};

static shape_source *read_ray_op(const record *r, long rows, op_keys *out) {
    query_keys *keys = &out->query;
    keys->from = read_vector_column(r, KEY_FROM, rows, RANGE_COORDINATE);
    keys->to = read_vector_column(r, KEY_TO, rows, RANGE_COORDINATE);
    keys->mode = (query_mode)read_choice_key(r, KEY_MODE, mode_names, 3, MODE_CLOSEST);
    keys->inside = r->present[KEY_INSIDE] ? read_flag(r, KEY_INSIDE, true) : true;
    keys->graze = r->present[KEY_GRAZE] ? read_flag(r, KEY_GRAZE, true) : true;
    static const uint32_t default_mask = UINT32_MAX;
    keys->mask = r->present[KEY_MASK] ? read_bits_column(r, KEY_MASK, rows) : SAME_FOR_ALL(default_mask);
    if (r->present[KEY_IGNORE])
        keys->ignore = read_ignored_column(r, KEY_IGNORE, rows);
    if (r->present[KEY_IGNORE_OWNER])
        keys->ignore_owner = read_ignored_column(r, KEY_IGNORE_OWNER, rows);
    if (r->present[KEY_AT])
        keys->at = read_time_column(r, KEY_AT, rows);
    keys->limit = r->present[KEY_LIMIT] ? read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, MOST_WHOLE) : MOST_WHOLE;
    keys->fields = read_fields(r, KEY_FIELDS, &hit_layouts[OP_RAY]);
    if (r->present[KEY_FROM_BODY])
        keys->from_body = read_id_column(r, KEY_FROM_BODY, rows, 0);
    if (r->present[KEY_TO_BODY])
        keys->to_body = read_id_column(r, KEY_TO_BODY, rows, 0);
    return NULL;
}

static shape_source *read_sweep_op(const record *r, long rows, op_keys *out) {
    query_keys *keys = &out->query;
    shape_source *source = read_shape(r, KEY_SHAPE, rows, true);
    keys->from = read_vector_column(r, KEY_FROM, rows, RANGE_COORDINATE);
    keys->to = read_vector_column(r, KEY_TO, rows, RANGE_COORDINATE);
    if (r->present[KEY_ROTATION])
        keys->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    keys->mode = (query_mode)read_choice_key(r, KEY_MODE, mode_names, 3, MODE_CLOSEST);
    keys->inside = r->present[KEY_INSIDE] ? read_flag(r, KEY_INSIDE, true) : true;
    static const uint32_t default_mask = UINT32_MAX;
    keys->mask = r->present[KEY_MASK] ? read_bits_column(r, KEY_MASK, rows) : SAME_FOR_ALL(default_mask);
    if (r->present[KEY_IGNORE])
        keys->ignore = read_ignored_column(r, KEY_IGNORE, rows);
    if (r->present[KEY_IGNORE_OWNER])
        keys->ignore_owner = read_ignored_column(r, KEY_IGNORE_OWNER, rows);
    if (r->present[KEY_AT])
        keys->at = read_time_column(r, KEY_AT, rows);
    keys->limit = r->present[KEY_LIMIT] ? read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, MOST_WHOLE) : MOST_WHOLE;
    keys->fields = read_fields(r, KEY_FIELDS, &hit_layouts[OP_SWEEP]);
    if (r->present[KEY_FROM_BODY])
        keys->from_body = read_id_column(r, KEY_FROM_BODY, rows, 0);
    if (r->present[KEY_TO_BODY])
        keys->to_body = read_id_column(r, KEY_TO_BODY, rows, 0);
    if (r->present[KEY_UNTIL])
        keys->until = read_time_column(r, KEY_UNTIL, rows);
    return source;
}

static shape_source *read_overlap_op(const record *r, long rows, op_keys *out) {
    query_keys *keys = &out->query;
    shape_source *source = read_shape(r, KEY_SHAPE, rows, true);
    keys->from = read_vector_column(r, KEY_POSITION, rows, RANGE_COORDINATE);
    if (r->present[KEY_ROTATION])
        keys->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    static const uint32_t default_mask = UINT32_MAX;
    keys->mask = r->present[KEY_MASK] ? read_bits_column(r, KEY_MASK, rows) : SAME_FOR_ALL(default_mask);
    if (r->present[KEY_IGNORE])
        keys->ignore = read_ignored_column(r, KEY_IGNORE, rows);
    if (r->present[KEY_IGNORE_OWNER])
        keys->ignore_owner = read_ignored_column(r, KEY_IGNORE_OWNER, rows);
    if (r->present[KEY_AT])
        keys->at = read_time_column(r, KEY_AT, rows);
    keys->limit = r->present[KEY_LIMIT] ? read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, MOST_WHOLE) : MOST_WHOLE;
    keys->fields = read_fields(r, KEY_FIELDS, &hit_layouts[OP_OVERLAP]);
    if (r->present[KEY_FROM_BODY])
        keys->from_body = read_id_column(r, KEY_FROM_BODY, rows, 0);
    return source;
}

static shape_source *read_nearest_op(const record *r, long rows, op_keys *out) {
    query_keys *keys = &out->query;
    keys->from = read_vector_column(r, KEY_POSITION, rows, RANGE_COORDINATE);
    keys->within = read_number_column(r, KEY_WITHIN, rows, RANGE_SIZE);
    static const uint32_t default_mask = UINT32_MAX;
    keys->mask = r->present[KEY_MASK] ? read_bits_column(r, KEY_MASK, rows) : SAME_FOR_ALL(default_mask);
    if (r->present[KEY_IGNORE])
        keys->ignore = read_ignored_column(r, KEY_IGNORE, rows);
    if (r->present[KEY_IGNORE_OWNER])
        keys->ignore_owner = read_ignored_column(r, KEY_IGNORE_OWNER, rows);
    if (r->present[KEY_AT])
        keys->at = read_time_column(r, KEY_AT, rows);
    keys->limit = r->present[KEY_LIMIT] ? read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, 1) : 1;
    keys->fields = read_fields(r, KEY_FIELDS, &hit_layouts[OP_NEAREST]);
    if (r->present[KEY_FROM_BODY])
        keys->from_body = read_id_column(r, KEY_FROM_BODY, rows, 0);
    if (r->present[KEY_SIGHT])
        keys->sight = read_bits_column(r, KEY_SIGHT, rows);
    return NULL;
}

static shape_source *read_define_op(const record *r, long rows, op_keys *out) {
    define_keys *keys = &out->define;
    keys->name = read_name(r, KEY_NAME);
    shape_source *source = read_shape(r, KEY_SHAPE, rows, false);
    return source;
}

static shape_source *read_undefine_op(const record *r, long rows, op_keys *out) {
    (void)rows;
    undefine_keys *keys = &out->undefine;
    keys->name = read_name(r, KEY_NAME);
    return NULL;
}

static shape_source *read_put_op(const record *r, long rows, op_keys *out) {
    body_keys *keys = &out->body;
    keys->body = read_id_column(r, KEY_BODY, rows, 1);
    shape_source *source = read_shape(r, KEY_SHAPE, rows, false);
    if (r->present[KEY_POSITION])
        keys->position = read_vector_column(r, KEY_POSITION, rows, RANGE_COORDINATE);
    if (r->present[KEY_ROTATION])
        keys->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    static const double default_scale = 1;
    keys->scale =
        r->present[KEY_SCALE] ? read_number_column(r, KEY_SCALE, rows, RANGE_POSITIVE) : SAME_FOR_ALL(default_scale);
    static const uint32_t default_layers = 1;
    keys->layers = r->present[KEY_LAYERS] ? read_bits_column(r, KEY_LAYERS, rows) : SAME_FOR_ALL(default_layers);
    if (r->present[KEY_OWNER])
        keys->owner = read_id_column(r, KEY_OWNER, rows, 0);
    if (r->present[KEY_ONE_WAY])
        keys->one_way = read_vector(r, KEY_ONE_WAY, RANGE_COORDINATE);
    if (r->present[KEY_ONE_WAY_MARGIN])
        keys->one_way_margin = read_number(r, KEY_ONE_WAY_MARGIN, RANGE_SIZE, 0);
    if (r->present[KEY_TELEPORT])
        keys->teleport = read_flag_column(r, KEY_TELEPORT, rows);
    if (r->present[KEY_PARENT])
        keys->parent = read_id_column(r, KEY_PARENT, rows, 0);
    if (r->present[KEY_MATERIAL])
        keys->material = read_uint16_column(r, KEY_MATERIAL, rows);
    if (r->present[KEY_LABEL])
        keys->label = read_utf8(r, KEY_LABEL, 0, 256);
    return source;
}

static shape_source *read_set_op(const record *r, long rows, op_keys *out) {
    body_keys *keys = &out->body;
    keys->body = read_id_column(r, KEY_BODY, rows, 1);
    shape_source *source = read_shape(r, KEY_SHAPE, rows, false);
    if (r->present[KEY_POSITION])
        keys->position = read_vector_column(r, KEY_POSITION, rows, RANGE_COORDINATE);
    if (r->present[KEY_ROTATION])
        keys->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    if (r->present[KEY_LAYERS])
        keys->layers = read_bits_column(r, KEY_LAYERS, rows);
    if (r->present[KEY_TELEPORT])
        keys->teleport = read_flag_column(r, KEY_TELEPORT, rows);
    if (r->present[KEY_SCALE])
        keys->scale = read_number_column(r, KEY_SCALE, rows, RANGE_POSITIVE);
    if (r->present[KEY_OWNER])
        keys->owner = read_id_column(r, KEY_OWNER, rows, 0);
    keys->has_one_way = r->present[KEY_ONE_WAY];
    if (keys->has_one_way)
        keys->one_way = read_vector(r, KEY_ONE_WAY, RANGE_COORDINATE);
    keys->has_one_way_margin = r->present[KEY_ONE_WAY_MARGIN];
    if (keys->has_one_way_margin)
        keys->one_way_margin = read_number(r, KEY_ONE_WAY_MARGIN, RANGE_SIZE, 0);
    if (r->present[KEY_PARENT])
        keys->parent = read_id_column(r, KEY_PARENT, rows, 0);
    if (r->present[KEY_MATERIAL])
        keys->material = read_uint16_column(r, KEY_MATERIAL, rows);
    if (r->present[KEY_LABEL])
        keys->label = read_utf8(r, KEY_LABEL, 0, 256);
    return source;
}

static shape_source *read_remove_op(const record *r, long rows, op_keys *out) {
    body_keys *keys = &out->body;
    keys->body = read_id_column(r, KEY_BODY, rows, 1);
    return NULL;
}

static shape_source *read_move_op(const record *r, long rows, op_keys *out) {
    move_keys *keys = &out->move;
    keys->body = read_id_column(r, KEY_BODY, rows, 1);
    if (r->present[KEY_TO])
        keys->to = read_vector_column(r, KEY_TO, rows, RANGE_COORDINATE);
    if (r->present[KEY_BY])
        keys->by = read_vector_column(r, KEY_BY, rows, RANGE_COORDINATE);
    static const uint32_t default_mask = UINT32_MAX;
    keys->mask = r->present[KEY_MASK] ? read_bits_column(r, KEY_MASK, rows) : SAME_FOR_ALL(default_mask);
    if (r->present[KEY_IGNORE])
        keys->ignore = read_ignored_column(r, KEY_IGNORE, rows);
    if (r->present[KEY_IGNORE_OWNER])
        keys->ignore_owner = read_ignored_column(r, KEY_IGNORE_OWNER, rows);
    if (r->present[KEY_TOUCH])
        keys->touch = read_bits(r, KEY_TOUCH, 0);
    if (r->present[KEY_CROSS])
        keys->cross = read_bits(r, KEY_CROSS, 0);
    if (r->present[KEY_BOUNCE])
        keys->bounce = read_bits(r, KEY_BOUNCE, 0);
    keys->has_up = r->present[KEY_UP];
    if (keys->has_up)
        keys->up = read_direction(r, KEY_UP);
    keys->max_slope = r->present[KEY_MAX_SLOPE] ? read_slope(r, KEY_MAX_SLOPE, M_PI / 4) : M_PI / 4;
    if (r->present[KEY_STEP])
        keys->step = read_number(r, KEY_STEP, RANGE_SIZE, 0);
    if (r->present[KEY_SNAP])
        keys->snap = read_number(r, KEY_SNAP, RANGE_SIZE, 0);
    if (r->present[KEY_DRY])
        keys->dry = read_flag(r, KEY_DRY, false);
    keys->fields = read_fields(r, KEY_FIELDS, &hit_layouts[OP_MOVE]);
    shape_source *source = read_shape(r, KEY_SHAPE, rows, true);
    return source;
}

static shape_source *read_push_op(const record *r, long rows, op_keys *out) {
    push_keys *keys = &out->push;
    keys->body = read_id_column(r, KEY_BODY, rows, 1);
    if (r->present[KEY_POSITION])
        keys->position = read_vector_column(r, KEY_POSITION, rows, RANGE_COORDINATE);
    if (r->present[KEY_ROTATION])
        keys->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    keys->movers = read_bits_column(r, KEY_MOVERS, rows);
    keys->has_up = r->present[KEY_UP];
    if (keys->has_up)
        keys->up = read_direction(r, KEY_UP);
    keys->max_slope = r->present[KEY_MAX_SLOPE] ? read_slope(r, KEY_MAX_SLOPE, M_PI / 4) : M_PI / 4;
    if (r->present[KEY_STEP])
        keys->step = read_number(r, KEY_STEP, RANGE_SIZE, 0);
    static const uint32_t default_mask = UINT32_MAX;
    keys->mask = r->present[KEY_MASK] ? read_bits_column(r, KEY_MASK, rows) : SAME_FOR_ALL(default_mask);
    if (r->present[KEY_IGNORE])
        keys->ignore = read_ignored_column(r, KEY_IGNORE, rows);
    if (r->present[KEY_DRY])
        keys->dry = read_flag(r, KEY_DRY, false);
    keys->fields = read_fields(r, KEY_FIELDS, &hit_layouts[OP_PUSH]);
    return NULL;
}

static shape_source *read_commit_op(const record *r, long rows, op_keys *out) {
    (void)rows;
    commit_keys *keys = &out->commit;
    keys->tick = read_whole(r, KEY_TICK, -9007199254740991, MOST_WHOLE, 0);
    return NULL;
}

static shape_source *read_get_op(const record *r, long rows, op_keys *out) {
    (void)rows;
    get_keys *keys = &out->get;
    keys->body = read_id_list(r, KEY_BODY, 1);
    keys->has_at = r->present[KEY_AT];
    if (keys->has_at)
        keys->at = read_number(r, KEY_AT, RANGE_ANY, 0);
    return NULL;
}

static shape_source *read_scan_op(const record *r, long rows, op_keys *out) {
    (void)rows;
    scan_keys *keys = &out->scan;
    if (r->present[KEY_AFTER])
        keys->after = read_whole(r, KEY_AFTER, 0, MOST_WHOLE, 0);
    keys->limit = r->present[KEY_LIMIT] ? read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, 1000) : 1000;
    return NULL;
}

static shape_source *read_shapes_op(const record *r, long rows, op_keys *out) {
    (void)rows;
    shapes_keys *keys = &out->shapes;
    if (r->present[KEY_AFTER])
        keys->after = read_text(r, KEY_AFTER);
    keys->limit = r->present[KEY_LIMIT] ? read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, 1000) : 1000;
    return NULL;
}

static shape_source *read_export_op(const record *r, long rows, op_keys *out) {
    (void)rows;
    export_keys *keys = &out->export;
    if (r->present[KEY_CURSOR])
        keys->cursor = read_text(r, KEY_CURSOR);
    return NULL;
}

op_reader *const op_readers[OP_KINDS] = {
    [OP_RAY] = read_ray_op,         [OP_SWEEP] = read_sweep_op,   [OP_OVERLAP] = read_overlap_op,
    [OP_NEAREST] = read_nearest_op, [OP_DEFINE] = read_define_op, [OP_UNDEFINE] = read_undefine_op,
    [OP_PUT] = read_put_op,         [OP_SET] = read_set_op,       [OP_REMOVE] = read_remove_op,
    [OP_MOVE] = read_move_op,       [OP_PUSH] = read_push_op,     [OP_COMMIT] = read_commit_op,
    [OP_GET] = read_get_op,         [OP_SCAN] = read_scan_op,     [OP_SHAPES] = read_shapes_op,
    [OP_EXPORT] = read_export_op,
};
