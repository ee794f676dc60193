// Written by proto/generate from proto/schema.yaml. Do not edit.
//
// Turns the public op structs into rows and groups.
#include "draft.h"

size_t collided_batch_ray(collided_batch *batch, const collided_ray *ray) {
    draft op;
    begin(&op, batch, OP_RAY, false);
    op.row.from = ray->from;
    need(&op, KEY_FROM);
    op.row.to = ray->to;
    need(&op, KEY_TO);
    share_mode(&op, ray->mode);
    if (ray->skip_inside)
        pack_bool(pack_key(&op.shared, "inside"), false);
    if (ray->skip_graze)
        pack_bool(pack_key(&op.shared, "graze"), false);
    add_filter(&op, &ray->filter);
    op.row.at = ray->at.tick;
    if (ray->at.rewind || ray->at.tick != 0)
        need(&op, KEY_AT);
    if (ray->limit)
        pack_uint(pack_key(&op.shared, "limit"), ray->limit);
    add_fields(&op, ray->fields);
    op.row.from_body = ray->from_body;
    use_if(&op, KEY_FROM_BODY, ray->from_body != 0);
    op.row.to_body = ray->to_body;
    use_if(&op, KEY_TO_BODY, ray->to_body != 0);
    return finish(&op);
}

size_t collided_batch_sweep(collided_batch *batch, const collided_sweep *sweep) {
    draft op;
    begin(&op, batch, OP_SWEEP, false);
    add_shape(&op, sweep->shape);
    op.row.from = sweep->from;
    need(&op, KEY_FROM);
    op.row.to = sweep->to;
    need(&op, KEY_TO);
    add_rotation(&op, &sweep->rotation);
    share_mode(&op, sweep->mode);
    if (sweep->skip_inside)
        pack_bool(pack_key(&op.shared, "inside"), false);
    add_filter(&op, &sweep->filter);
    op.row.at = sweep->at.tick;
    if (sweep->at.rewind || sweep->at.tick != 0)
        need(&op, KEY_AT);
    if (sweep->limit)
        pack_uint(pack_key(&op.shared, "limit"), sweep->limit);
    add_fields(&op, sweep->fields);
    op.row.from_body = sweep->from_body;
    use_if(&op, KEY_FROM_BODY, sweep->from_body != 0);
    op.row.to_body = sweep->to_body;
    use_if(&op, KEY_TO_BODY, sweep->to_body != 0);
    op.row.until = sweep->until.tick;
    if (sweep->until.rewind || sweep->until.tick != 0)
        need(&op, KEY_UNTIL);
    return finish(&op);
}

size_t collided_batch_overlap(collided_batch *batch, const collided_overlap *overlap) {
    draft op;
    begin(&op, batch, OP_OVERLAP, false);
    add_shape(&op, overlap->shape);
    op.row.position = overlap->position;
    need(&op, KEY_POSITION);
    add_rotation(&op, &overlap->rotation);
    add_filter(&op, &overlap->filter);
    op.row.at = overlap->at.tick;
    if (overlap->at.rewind || overlap->at.tick != 0)
        need(&op, KEY_AT);
    if (overlap->limit)
        pack_uint(pack_key(&op.shared, "limit"), overlap->limit);
    add_fields(&op, overlap->fields);
    op.row.from_body = overlap->from_body;
    use_if(&op, KEY_FROM_BODY, overlap->from_body != 0);
    return finish(&op);
}

size_t collided_batch_nearest(collided_batch *batch, const collided_nearest *nearest) {
    draft op;
    begin(&op, batch, OP_NEAREST, false);
    op.row.position = nearest->position;
    need(&op, KEY_POSITION);
    op.row.within = nearest->within;
    need(&op, KEY_WITHIN);
    add_filter(&op, &nearest->filter);
    op.row.at = nearest->at.tick;
    if (nearest->at.rewind || nearest->at.tick != 0)
        need(&op, KEY_AT);
    if (nearest->limit)
        pack_uint(pack_key(&op.shared, "limit"), nearest->limit);
    add_fields(&op, nearest->fields);
    op.row.from_body = nearest->from_body;
    use_if(&op, KEY_FROM_BODY, nearest->from_body != 0);
    op.row.sight = (uint32_t)nearest->sight;
    use_if(&op, KEY_SIGHT, nearest->sight != 0);
    return finish(&op);
}

size_t collided_batch_put(collided_batch *batch, const collided_put *put) {
    draft op;
    begin(&op, batch, OP_PUT, false);
    op.row.body = put->body;
    need(&op, KEY_BODY);
    add_shape(&op, put->shape);
    op.row.position = put->position;
    need(&op, KEY_POSITION);
    add_rotation(&op, &put->rotation);
    op.row.scale = put->scale != 0 ? put->scale : 1;
    use_if(&op, KEY_SCALE, put->scale != 0);
    op.row.layers = put->layers != 0 ? (uint32_t)put->layers : 1;
    use_if(&op, KEY_LAYERS, put->layers != 0);
    op.row.owner = put->owner;
    use_if(&op, KEY_OWNER, put->owner != 0);
    if (!is_zero(put->one_way))
        collided_pack_vector(pack_key(&op.shared, "one_way"), put->one_way, batch->world->dim);
    if (put->one_way_margin != 0)
        pack_number(pack_key(&op.shared, "one_way_margin"), put->one_way_margin);
    op.row.teleport = put->teleport;
    use_if(&op, KEY_TELEPORT, put->teleport != 0);
    op.row.parent = put->parent;
    use_if(&op, KEY_PARENT, put->parent != 0);
    op.row.material = put->material;
    use_if(&op, KEY_MATERIAL, put->material != 0);
    if (put->label)
        pack_text(pack_key(&op.shared, "label"), put->label);
    return finish(&op);
}

size_t collided_batch_set(collided_batch *batch, const collided_set *set) {
    draft op;
    begin(&op, batch, OP_SET, false);
    op.row.body = set->body;
    need(&op, KEY_BODY);
    add_shape(&op, set->shape);
    if (set->position) {
        op.row.position = *set->position;
        need(&op, KEY_POSITION);
    }
    if (set->rotation) {
        add_rotation(&op, set->rotation);
        need(&op, KEY_ROTATION);
    }
    if (set->layers) {
        op.row.layers = (uint32_t)set->layers;
        need(&op, KEY_LAYERS);
    }
    op.row.teleport = set->teleport;
    use_if(&op, KEY_TELEPORT, set->teleport != 0);
    if (set->scale) {
        op.row.scale = *set->scale;
        need(&op, KEY_SCALE);
    }
    if (set->owner) {
        op.row.owner = *set->owner;
        need(&op, KEY_OWNER);
    }
    if (set->one_way)
        collided_pack_vector(pack_key(&op.shared, "one_way"), *set->one_way, batch->world->dim);
    if (set->one_way_margin)
        pack_number(pack_key(&op.shared, "one_way_margin"), *set->one_way_margin);
    if (set->parent) {
        op.row.parent = *set->parent;
        need(&op, KEY_PARENT);
    }
    if (set->material) {
        op.row.material = *set->material;
        need(&op, KEY_MATERIAL);
    }
    if (set->label)
        pack_text(pack_key(&op.shared, "label"), set->label);
    return finish(&op);
}

size_t collided_batch_move(collided_batch *batch, const collided_move *move) {
    draft op;
    begin(&op, batch, OP_MOVE, move->dry);
    op.row.body = move->body;
    need(&op, KEY_BODY);
    if (move->to) {
        op.row.to = *move->to;
        need(&op, KEY_TO);
    }
    if (!move->to) {
        op.row.by = move->by;
        need(&op, KEY_BY);
    }
    add_filter(&op, &move->filter);
    if (move->touch)
        pack_uint(pack_key(&op.shared, "touch"), move->touch);
    if (move->cross)
        pack_uint(pack_key(&op.shared, "cross"), move->cross);
    if (move->bounce)
        pack_uint(pack_key(&op.shared, "bounce"), move->bounce);
    if (!is_zero(move->up))
        collided_pack_vector(pack_key(&op.shared, "up"), move->up, batch->world->dim);
    if (move->max_slope != 0)
        pack_number(pack_key(&op.shared, "max_slope"), move->max_slope);
    if (move->step != 0)
        pack_number(pack_key(&op.shared, "step"), move->step);
    if (move->snap != 0)
        pack_number(pack_key(&op.shared, "snap"), move->snap);
    if (move->dry)
        pack_bool(pack_key(&op.shared, "dry"), move->dry);
    add_fields(&op, move->fields);
    add_shape(&op, move->shape);
    return finish(&op);
}

size_t collided_batch_push(collided_batch *batch, const collided_push *push) {
    draft op;
    begin(&op, batch, OP_PUSH, push->dry);
    op.row.body = push->body;
    need(&op, KEY_BODY);
    if (push->position) {
        op.row.position = *push->position;
        need(&op, KEY_POSITION);
    }
    if (push->rotation) {
        add_rotation(&op, push->rotation);
        need(&op, KEY_ROTATION);
    }
    op.row.movers = (uint32_t)push->movers;
    need(&op, KEY_MOVERS);
    if (!is_zero(push->up))
        collided_pack_vector(pack_key(&op.shared, "up"), push->up, batch->world->dim);
    if (push->max_slope != 0)
        pack_number(pack_key(&op.shared, "max_slope"), push->max_slope);
    if (push->step != 0)
        pack_number(pack_key(&op.shared, "step"), push->step);
    add_filter(&op, &push->filter);
    if (push->dry)
        pack_bool(pack_key(&op.shared, "dry"), push->dry);
    add_fields(&op, push->fields);
    return finish(&op);
}
