#include "server/viewer/sample.h"

#include "server/viewer/packet.h"

static void begin(sample *s, int kind, const world *w) {
    int64_t tick;
    s->kind = kind;
    s->time = world_latest_tick(w, &tick) ? (double)tick : NAN;
    s->asked = NAN;
    s->mover = 0;
    s->ignore.count = s->ignore_owner.count = 0;
}

static void keep_ids(ignored_ids *kept, id_list list) {
    kept->count = list.count;
    for (size_t i = 0; i < list.count && i < SAMPLE_IGNORED; i++)
        kept->ids[i] = list.ids[i];
}

static id_list kept_ids(const ignored_ids *kept) {
    return (id_list){kept->ids, kept->count < SAMPLE_IGNORED ? kept->count : SAMPLE_IGNORED};
}

void sample_query(sample *s, const world *w, const observed_queries *queries, size_t index) {
    const query *row = &queries->rows[index];
    bool travels = queries->kind == QUERY_RAY || queries->kind == QUERY_SWEEP;
    begin(s, (int)queries->kind, w);
    s->row = *row;
    if (!travels)
        s->row.path.to = row->path.from;
    if (queries->kind != QUERY_NEAREST)
        s->row.within = 0;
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
                                  .inside = h->inside};
    }
}

void sample_move(sample *s, const world *w, const move_request *request, const move_result *result) {
    body_view view;
    frame placed;
    begin(s, SAMPLE_MOVE, w);
    world_get(w, request->body, &view);
    vec from = view.spec.pose.position;
    s->row = (query){.path = {from, request->relative ? vec_add(from, request->goal) : request->goal},
                     .mask = request->mask};
    s->options = (query_options){.mode = MODE_ALL};
    frame_init(&placed, &(pose){.rotation = view.spec.pose.rotation, .scale = view.spec.pose.scale},
               world_settings_of(w)->dim);
    shape_place(view.spec.shape, &placed, &s->form);
    s->hull = s->form.kind == CONVEX_HULL ? shape_retain(view.spec.shape) : NULL;
    s->mover = request->body;
    s->end = result->position;
    s->hit_count = result->hit_count;
    for (size_t i = 0; i < sample_kept_hits(s); i++) {
        const move_hit *h = &result->hits[i];
        s->hits[i] = (sample_hit){h->body, 0, h->point, h->normal, h->where, h->part, h->response, h->inside};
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
    put_number(out, f->own);
    put_number(out, f->gap);
    put_vector(out, f->point);
    put_vector(out, f->where);
    put_vector(out, f->normal);
}

void sample_write(const sample *s, const explanation *e, int dim, buffer *out) {
    body_record form = record_of_convex(&s->form);
    form.id = (double)s->mover;
    put_number(out, s->kind);
    put_number(out, s->options.mode);
    put_number(out, s->time);
    put_vector(out, s->row.path.from);
    put_vector(out, s->row.path.to);
    put_vector(out, s->end);
    put_number(out, s->row.within);
    put_number(out, s->row.mask);
    put_number(out, s->asked);
    put_number(out, s->row.rewound ? s->row.at : NAN);
    put_number(out, e->exact);
    put_number(out, e->complete);
    put_block(out, &form, s->kind == QUERY_RAY ? 0 : sizeof form);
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
