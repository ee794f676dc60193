#include "server/viewer/sample.h"

#include "server/viewer/packet.h"

static void keep_ids(ignored_ids *kept, id_list list) {
    kept->count = list.count;
    for (size_t i = 0; i < list.count && i < SAMPLE_IGNORED; i++)
        kept->ids[i] = list.ids[i];
}

static id_list kept_ids(const ignored_ids *kept) {
    return (id_list){kept->ids, kept->count < SAMPLE_IGNORED ? kept->count : SAMPLE_IGNORED};
}

static bool is_missing(const world *w, uint64_t body) {
    return body && !world_position_of(w, body, &(vec){0});
}

void sample_query(sample *s, const world *w, const observed_queries *queries, size_t index) {
    const query *row = &queries->rows[index];
    bool travels = queries->kind == QUERY_RAY || queries->kind == QUERY_SWEEP;
    *s = (sample){.kind = (int)queries->kind, .asked = NAN, .row = *row};
    if (queries->from_body) {
        s->from_body = queries->from_body[index];
        s->to_body = queries->to_body[index];
        s->missing = is_missing(w, s->from_body) ? s->from_body : is_missing(w, s->to_body) ? s->to_body : 0;
    }
    if (!travels)
        s->row.path.to = row->path.from;
    if (queries->kind != QUERY_NEAREST)
        s->row.within = s->row.sight = 0;
    if (row->rewound)
        s->asked = queries->asked[index];
    s->options = *row->options;
    keep_ids(&s->ignore, row->options->ignore);
    keep_ids(&s->ignore_owner, row->options->ignore_owner);
    bool has_form = queries->kind == QUERY_SWEEP || queries->kind == QUERY_OVERLAP;
    s->form = has_form ? *row->shape : (convex){.kind = CONVEX_SPHERE};
    s->hull = s->form.kind == CONVEX_HULL ? shape_retain(queries->hull) : NULL;
    s->end = s->row.path.to;
    s->hit_count = queries->answers.count[index];
    for (size_t i = 0; i < sample_kept_hits(s); i++) {
        const hit *h = &queries->answers.hits[queries->answers.first[index] + i];
        vec where = vec_lerp(s->row.path.from, s->row.path.to, h->t);
        s->hits[i] = (sample_hit){.body = h->body,
                                  .t = h->t,
                                  .point = queries->kind == QUERY_OVERLAP ? where : h->point,
                                  .normal = h->normal,
                                  .where = where,
                                  .part = h->part,
                                  .material = h->material,
                                  .inside = h->inside};
    }
}

void sample_move(sample *s, const world *w, const move_request *request, const move_result *result) {
    body_view view;
    frame placed;
    *s = (sample){.kind = SAMPLE_MOVE, .asked = NAN};
    world_get(w, request->body, &view);
    vec from = view.spec.pose.position;
    s->row = (query){.path = {from, request->relative ? vec_add(from, request->goal) : request->goal},
                     .mask = request->mask};
    s->options = (query_options){.mode = MODE_ALL};
    frame_init(&placed, &(pose){.rotation = view.spec.pose.rotation, .scale = view.spec.pose.scale},
               world_settings_of(w)->dim);
    const shape *moved = result->resized ? request->shape : view.spec.shape;
    shape_place(moved, &placed, &s->form);
    s->hull = s->form.kind == CONVEX_HULL ? shape_retain(moved) : NULL;
    s->stuck = result->stuck;
    s->resized = result->resized;
    s->resize_refused = request->shape && !result->resized;
    s->mover = request->body;
    s->end = result->position;
    s->hit_count = result->hit_count;
    for (size_t i = 0; i < sample_kept_hits(s); i++) {
        const move_hit *h = &result->hits[i];
        s->hits[i] =
            (sample_hit){h->body, 0, h->point, h->normal, h->where, h->part, h->material, (int)h->response, h->inside};
    }
}

void sample_push(sample *s, const world *w, const push_request *request, const push_result *result) {
    body_view platform, parent;
    world_get(w, request->body, &platform);
    vec from = platform.spec.pose.position, to = request->position ? *request->position : from;
    if (request->position && platform.spec.parent && world_get(w, platform.spec.parent, &parent)) {
        frame placed;
        frame_init(&placed, &(pose){parent.spec.pose.position, parent.spec.pose.rotation, 1},
                   world_settings_of(w)->dim);
        to = frame_to_world(&placed, to);
    }
    *s = (sample){.kind = SAMPLE_PUSH,
                  .asked = NAN,
                  .row = {.path = {from, to}, .mask = request->movers},
                  .options.mode = MODE_ALL,
                  .form.kind = CONVEX_SPHERE,
                  .mover = request->body,
                  .end = to,
                  .hit_count = result->hit_count};
    for (size_t i = 0; i < sample_kept_hits(s); i++) {
        const push_hit *h = &result->hits[i];
        int response = h->stuck ? RESPONSE_STUCK : h->carried ? RESPONSE_CARRIED : RESPONSE_PUSHED;
        s->hits[i] = (sample_hit){.body = h->body, .point = h->position, .where = h->position, .response = response};
    }
}

query sample_row(sample *s) {
    query row = s->row;
    s->options.ignore = kept_ids(&s->ignore);
    s->options.ignore_owner = kept_ids(&s->ignore_owner);
    row.options = &s->options;
    row.shape = &s->form;
    return row;
}

static void write_hit(const sample_hit *h, buffer *out) {
    put_number(out, (double)h->body);
    put_number(out, h->part);
    put_number(out, h->material);
    put_number(out, h->t);
    put_vector(out, h->point);
    put_vector(out, h->normal);
    put_vector(out, h->where);
    put_number(out, h->inside);
    put_number(out, h->response);
}

static void write_finding(const finding *f, buffer *out) {
    put_block(out, &f->record, sizeof f->record);
    put_block(out, &f->since, f->since.type == RECORD_ABSENT ? 0 : sizeof f->since);
    put_number(out, f->reason);
    put_number(out, f->interest);
    put_number(out, f->starts_in);
    put_number(out, (double)f->blocker);
    put_number(out, f->at);
    put_number(out, f->gap);
    put_vector(out, f->point);
    put_vector(out, f->where);
    put_vector(out, f->normal);
}

void sample_write(const sample *s, const explanation *e, int dim, buffer *out) {
    body_record form = record_of_convex(&s->form);
    put_number(out, s->kind);
    put_number(out, s->options.mode);
    put_number(out, s->tick);
    put_number(out, (double)s->revision);
    put_number(out, (double)s->writes);
    put_vector(out, s->row.path.from);
    put_vector(out, s->row.path.to);
    put_number(out, (double)s->mover);
    put_vector(out, s->end);
    put_number(out, s->row.within);
    put_number(out, s->row.mask);
    put_number(out, s->asked);
    put_number(out, s->row.rewound ? s->row.at : NAN);
    put_number(out, s->row.lasts ? s->row.until : NAN);
    put_number(out, s->row.sight);
    put_number(out, (double)s->from_body);
    put_number(out, (double)s->to_body);
    put_number(out, (double)s->missing);
    put_number(out, s->stuck);
    put_number(out, s->resized);
    put_number(out, s->resize_refused);
    put_number(out, e->exact);
    put_number(out, e->complete);
    put_block(out, &form, s->kind == QUERY_RAY || s->kind == SAMPLE_PUSH ? 0 : sizeof form);
    put_number(out, form.type == SHAPE_HULL);
    if (form.type == SHAPE_HULL)
        write_hull(s->form.hull, dim, out);
    put_number(out, (double)s->hit_count);
    put_number(out, (double)sample_kept_hits(s));
    for (size_t i = 0; i < sample_kept_hits(s); i++)
        write_hit(&s->hits[i], out);
    put_number(out, (double)e->count);
    for (size_t i = 0; i < e->count; i++)
        write_finding(&e->findings[i], out);
}
