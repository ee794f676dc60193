#include "engine/world/model.h"

#include <stdlib.h>
#include <string.h>

#include "engine/geom/pair.h"

void model_commit(model *m, int64_t tick) {
    m->now.tick = tick;
    m->commits[m->commit_count] = malloc(sizeof m->now);
    memcpy(m->commits[m->commit_count++], &m->now, sizeof m->now);
    for (int i = 0; i < MODEL_BODIES; i++)
        m->now.bodies[i].jumped = false;
}

void model_drop_commits(model *m, int keep) {
    while (m->commit_count > keep)
        free(m->commits[--m->commit_count]);
}

bool model_clamp(const model *m, double *at) {
    if (!m->commit_count || !m->settings.history)
        return false;
    int oldest = 0;
    while (m->commits[oldest]->tick < m->now.tick - (int64_t)m->settings.history)
        oldest++;
    *at = fmin(fmax(*at, m->commits[oldest]->tick), m->now.tick);
    return true;
}

model_body model_get(const model *m, uint64_t id, const double *at) {
    if (!at)
        return m->now.bodies[id - 1];
    int earlier = m->commit_count - 1;
    while (m->commits[earlier]->tick > *at)
        earlier--;
    model_body b = m->commits[earlier]->bodies[id - 1];
    double tick = m->commits[earlier]->tick;
    if (tick == *at || !b.present || m->commits[earlier + 1]->bodies[id - 1].jumped)
        return b;
    const model_body *next = m->commits[earlier + 1]->bodies + id - 1;
    double t = (*at - tick) / (m->commits[earlier + 1]->tick - tick);
    b.spec.pose.position = vec_lerp(b.spec.pose.position, next->spec.pose.position, t);
    rotation from = b.spec.pose.rotation, to = next->spec.pose.rotation;
    if (from.x != to.x || from.y != to.y || from.z != to.z || from.w != to.w)
        b.spec.pose.rotation = rotation_between(from, to, t, m->settings.dim);
    const shape *first = model_shape(&b), *last = model_shape(next);
    if (first->type == SHAPE_CAPSULE && last->type == SHAPE_CAPSULE) {
        vec a = vec_lerp(first->a, last->a, t), end = vec_lerp(first->b, last->b, t);
        b.value = (shape){.type = SHAPE_CAPSULE, .radius = first->radius, .a = a, .b = end};
        b.spec.shape = NULL;
    }
    return b;
}

typedef struct {
    const world_settings *settings;
    query_kind kind;
    const query *row;
    const body_spec *body;
    const shape *shape;
    frame frame;
    hit *hits;
    size_t count, first_of_body;
} asking;

static void add(asking *a, hit h) {
    h.body = a->body->id;
    h.owner = a->body->owner;
    const shape *s = a->shape;
    h.material = a->body->material;
    if (s->type == SHAPE_MESH && s->mesh.materials)
        h.material = s->mesh.materials[h.part];
    if (s->type == SHAPE_HEIGHTFIELD && s->heightfield.materials)
        h.material = s->heightfield.materials[h.part];
    if (s->type == SHAPE_COMPOUND && s->compound.parts[h.part].has_material)
        h.material = s->compound.parts[h.part].material;
    if (a->kind != QUERY_RAY && a->count > a->first_of_body) {
        hit *best = a->hits + a->first_of_body;
        if (h.t < best->t || (h.t == best->t && h.depth > best->depth))
            *best = h;
        return;
    }
    for (size_t i = a->first_of_body; h.on_rim && i < a->count; i++)
        if (a->hits[i].on_rim && a->hits[i].t == h.t)
            return;
    a->hits[a->count++] = h;
}

static void add_ray(asking *a, ray_hit r, uint32_t part, bool second) {
    add(a, (hit){.t = r.t,
                 .exit = r.exit,
                 .point = r.point,
                 .normal = r.normal,
                 .exit_normal = r.exit_normal,
                 .part = part,
                 .inside = r.inside,
                 .back = r.back,
                 .on_rim = r.on_rim,
                 .second = second});
}

static void ask_piece(asking *a, const convex *target, uint32_t part) {
    const query *q = a->row;
    int dim = a->settings->dim;
    double tolerance = a->settings->tolerance;
    ray_hit r;
    contact c;
    ray_rules rules = {tolerance, q->options->inside, q->options->graze};
    if (a->kind == QUERY_RAY && ray_convex(&q->path, target, &rules, 1, dim, &r))
        add_ray(a, r, part, false);
    if (a->kind == QUERY_SWEEP && sweep_convex(q->shape, &q->path, target, tolerance, 1, dim, &c) &&
        (rules.inside || !c.inside))
        add(a,
            (hit){.t = c.t, .depth = c.depth, .point = c.point, .normal = c.normal, .part = part, .inside = c.inside});
    if (a->kind == QUERY_OVERLAP && overlap_convex(q->shape, q->path.from, target, tolerance, dim, &c))
        add(a, (hit){.depth = c.depth, .normal = c.normal, .part = part});
    if (a->kind == QUERY_NEAREST) {
        double distance = nearest_convex(q->path.from, target, dim, &c.point);
        if (distance <= q->within)
            add(a, (hit){.distance = distance, .point = c.point, .part = part});
    }
}

static void ask_facet(asking *a, const vec *corners, uint32_t part, bool second) {
    const frame *f = &a->frame;
    int dim = a->settings->dim;
    if (facet_is_degenerate(corners, dim))
        return;
    if (a->kind != QUERY_RAY) {
        convex target;
        convex_facet(&target, corners, f, dim);
        if (!facet_is_degenerate(target.corner, dim))
            ask_piece(a, &target, part);
        return;
    }
    segment local = {frame_to_local(f, a->row->path.from), frame_to_local(f, a->row->path.to)};
    ray_hit r;
    if (ray_facet(&local, corners, a->settings->tolerance / f->scale, 1, dim, &r)) {
        r.point = frame_to_world(f, r.point);
        r.normal = frame_turn(f, r.normal);
        r.exit_normal = frame_turn(f, r.exit_normal);
        add_ray(a, r, part, second);
    }
}

static vec sample(const heightfield_data *field, uint32_t row, uint32_t column) {
    return vec_of(column * field->cell_x, field->heights[row * field->columns + column], row * field->cell_z);
}

static void ask_shape(asking *a, const shape *s) {
    int dim = a->settings->dim;
    convex target;
    if (shape_is_convex(s)) {
        shape_place(s, &a->frame, &target);
        ask_piece(a, &target, 0);
    }
    for (uint32_t part = 0; s->type == SHAPE_MESH && part < s->mesh.facet_count; part++) {
        vec corners[3] = {0};
        for (int i = 0; i < dim; i++)
            for (int axis = 0; axis < dim; axis++)
                corners[i].axis[axis] = s->mesh.vertices[s->mesh.indices[part * dim + i] * dim + axis];
        ask_facet(a, corners, part, false);
    }
    const heightfield_data *field = &s->heightfield;
    for (uint32_t cell = 0; s->type == SHAPE_HEIGHTFIELD && cell < (field->rows - 1) * (field->columns - 1); cell++) {
        uint32_t r = cell / (field->columns - 1), c = cell % (field->columns - 1);
        if (shape_has_hole(s, cell))
            continue;
        ask_facet(a, (vec[]){sample(field, r, c), sample(field, r + 1, c), sample(field, r + 1, c + 1)}, cell, false);
        ask_facet(a, (vec[]){sample(field, r, c), sample(field, r + 1, c + 1), sample(field, r, c + 1)}, cell, true);
    }
    for (uint32_t part = 0; s->type == SHAPE_COMPOUND && part < s->compound.count; part++) {
        const compound_part *p = s->compound.parts + part;
        frame inner, whole;
        frame_init(&inner, &(pose){p->position, p->rotation, 1}, dim);
        frame_compose(&whole, &a->frame, &inner);
        shape_place(p->shape, &whole, &target);
        ask_piece(a, &target, part);
    }
}

static bool named_in(uint64_t id, uint64_t one, id_list list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.ids[i] == id)
            return id != 0;
    return id != 0 && id == one;
}

static int compare_hits(const void *first, const void *second) {
    const hit *a = first, *b = second;
    if (a->t != b->t)
        return a->t < b->t ? -1 : 1;
    if (a->body != b->body)
        return a->body < b->body ? -1 : 1;
    return (int)(2 * a->part + a->second) - (int)(2 * b->part + b->second);
}

size_t model_query(const model *m, query_kind kind, const query *row, hit *hits) {
    asking a = {.settings = &m->settings, .kind = kind, .row = row, .hits = hits};
    for (uint64_t id = 1; id <= MODEL_BODIES; id++) {
        if (!row->rewound && !m->now.bodies[id - 1].present)
            continue;
        model_body b = model_get(m, id, row->rewound ? &row->at : NULL);
        if (!b.present || !(b.spec.layers & row->mask) || named_in(id, row->ignore, row->options->ignore) ||
            named_in(b.spec.owner, row->ignore_owner, row->options->ignore_owner))
            continue;
        a.body = &b.spec;
        a.first_of_body = a.count;
        frame_init(&a.frame, &b.spec.pose, m->settings.dim);
        ask_shape(&a, a.shape = model_shape(&b));
    }
    qsort(hits, a.count, sizeof *hits, compare_hits);
    return a.count;
}
