// Who a push acts on: first the riders, then those that stand on them, then whoever else is in the way, and last
// the bystanders that these would be crushed against.
#include <stdlib.h>

#include "engine/base/buffer.h"
#include "engine/base/memory.h"
#include "engine/push/pusher.h"
#include "engine/world/id_map.h"
#include "engine/world/vacancy.h"

// In tolerances: how far from a body to look for those that touch it or stand on it. A mover that is thickened to 1.5
// stands on what is up to 2 further away.
#define TOUCHING 4
// Lists up to this many bytes are kept between ops.
#define KEPT_BYTES 65536

struct push_scratch {
    query_scratch *queries;
    move_scratch *moves;
    buffer solid, near, above, not_walls; // Of uint64_t.
    buffer passengers, hits;
    id_map taken; // The passengers' ids.
};

push_scratch *push_scratch_create(query_scratch *queries, move_scratch *moves) {
    push_scratch *scratch = memory_alloc(sizeof *scratch);
    if (scratch)
        *scratch = (push_scratch){.queries = queries, .moves = moves};
    return scratch;
}

// Empties every list, and frees those that have more room than `most`.
static void clear_scratch(push_scratch *s, size_t most) {
    buffer *lists[] = {&s->solid, &s->near, &s->above, &s->not_walls, &s->passengers, &s->hits};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        buffer_clear(lists[i]);
        if (lists[i]->capacity > most)
            buffer_free(lists[i]);
    }
    if (s->taken.capacity * sizeof(id_entry) > most)
        id_map_clear(&s->taken);
}

void push_scratch_destroy(push_scratch *scratch) {
    if (scratch)
        clear_scratch(scratch, 0);
    memory_free(scratch);
}

void push_scratch_trim(push_scratch *scratch) {
    clear_scratch(scratch, KEPT_BYTES);
    query_scratch_trim(scratch->queries);
    move_scratch_trim(scratch->moves);
}

static void append(pusher *p, buffer *list, const void *item, size_t size) {
    buffer_append(list, item, size);
    if (list->failed)
        p->status = QUERY_NO_MEMORY;
}

static void append_id(pusher *p, buffer *list, uint64_t id) {
    append(p, list, &id, sizeof id);
}

static id_list ids_in(const buffer *list) {
    return (id_list){(const uint64_t *)list->data, list->size / sizeof(uint64_t)};
}

// Also orders structs that begin with an id.
static int by_id(const void *left, const void *right) {
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static void sort_by_id(buffer *list, size_t size) {
    if (list->size > size)
        qsort(list->data, list->size / size, size, by_id);
}

static bool is_ignored(const push_request *r, uint64_t id) {
    return id == r->ignore || id_list_has(r->ignore_list, id);
}

static bounds bounds_at(const pusher *p, const body_spec *spec, vec position) {
    frame f;
    frame_init(&f, &(pose){position, spec->pose.rotation, spec->pose.scale}, p->dim);
    return shape_bounds(spec->shape, &f, p->dim);
}

// Lists the platform's solid bodies: itself, and the descendants that passengers would slide along. Gives their bounds.
static bounds collect_platform(pusher *p, push_scratch *s, const body_spec *root) {
    bounds whole = bounds_at(p, root, root->pose.position);
    p->platform = (carrier){.layers = root->layers, .stored = root->pose, .now = root->pose};
    p->any_one_way = vec_reach(root->one_way) > 0;
    append_id(p, &s->solid, root->id);
    for (uint64_t id = root->id; (id = world_next_descendant(p->world, root->id, id));) {
        body_view part;
        world_get(p->world, id, &part);
        if (!(part.spec.layers & p->request->mask) || is_ignored(p->request, id))
            continue;
        whole = bounds_union(whole, bounds_at(p, &part.spec, part.spec.pose.position));
        p->platform.layers |= part.spec.layers;
        p->any_one_way |= vec_reach(part.spec.one_way) > 0;
        append_id(p, &s->solid, id);
    }
    sort_by_id(&s->solid, sizeof(uint64_t));
    p->platform.bodies = ids_in(&s->solid);
    return whole;
}

// Sets where the platform goes. Gives how far its turn moves a point at distance 1 from the axis: 2 sin(angle / 2).
static double set_goal(pusher *p, const body_spec *root) {
    const push_request *r = p->request;
    local_pose given = spec_given_pose(root);
    given = (local_pose){r->position ? *r->position : given.position, r->rotation ? *r->rotation : given.rotation};
    p->goal =
        root->parent ? world_child_pose(p->world, root->parent, &given, 1) : (pose){given.position, given.rotation, 1};
    if (rotation_equal(p->goal.rotation, root->pose.rotation))
        return 0;
    basis from = rotation_basis(root->pose.rotation, p->dim), to = rotation_basis(p->goal.rotation, p->dim);
    double square = 0;
    for (int i = 0; i < 3; i++)
        square += vec_dot(vec_sub(to.axis[i], from.axis[i]), vec_sub(to.axis[i], from.axis[i])) / 2;
    // Interpolation turns fastest half way, at 4 tan(angle / 4). This is never less, and the same for small angles.
    p->turn = sqrt(square) * (1 + square / 4);
    return sqrt(square);
}

// Lists the bodies without a parent that match `movers` and may touch a box on its way.
static void list_near(pusher *p, push_scratch *s, bounds box, vec motion, double margin, buffer *out) {
    const push_request *r = p->request;
    convex region;
    convex_box(&region, vec_scale(vec_sub(box.high, box.low), 0.5), &(frame){.scale = 1});
    vec centre = vec_lerp(box.low, box.high, 0.5);
    query row = {.path = {centre, vec_add(centre, motion)},
                 .shape = &region,
                 .options = &(query_options){.mode = MODE_ALL, .limit = UINT32_MAX, .ignore = r->ignore_list},
                 .ignore = r->body,
                 .mask = r->movers};
    const piece *pieces;
    size_t count;
    out->size = 0;
    if (p->status == QUERY_DONE)
        p->status =
            world_gather(p->world, &row, margin + TOUCHING * p->tolerance, p->budget, s->queries, &pieces, &count);
    for (size_t i = 0; p->status == QUERY_DONE && i < count; i++)
        if (!pieces[i].parent && pieces[i].body != r->ignore && (i == 0 || pieces[i].body != pieces[i - 1].body))
            append_id(p, out, pieces[i].body);
}

static passenger *passenger_at(const push_scratch *s, size_t index) {
    return (passenger *)s->passengers.data + index;
}

static size_t passenger_count(const push_scratch *s) {
    return s->passengers.size / sizeof(passenger);
}

// False if it is a passenger already, or cannot be one: it is not convex, or the platform is a part of it.
static bool consider(const pusher *p, const push_scratch *s, uint64_t id, passenger *out) {
    body_view body;
    if (p->status != QUERY_DONE || id_map_get(&s->taken, id) != ID_ABSENT || !world_get(p->world, id, &body) ||
        !shape_is_convex(body.spec.shape) ||
        world_in_subtree(p->world, world_parent_of(p->world, p->request->body), id))
        return false;
    bounds extent = bounds_at(p, &body.spec, vec_of(0, 0, 0));
    *out = (passenger){.hit = {.body = id, .owner = body.spec.owner, .position = body.spec.pose.position},
                       .start = body.spec.pose.position,
                       .rotation = body.spec.pose.rotation,
                       .layers = body.spec.layers,
                       .centre = vec_lerp(extent.low, extent.high, 0.5),
                       .half = vec_scale(vec_sub(extent.high, extent.low), 0.5),
                       .support = NO_PASSENGER,
                       .shover = NO_PASSENGER};
    return true;
}

static void take(pusher *p, push_scratch *s, const passenger *who) {
    if (!id_map_reserve(&s->taken, 1))
        p->status = QUERY_NO_MEMORY;
    if (p->status == QUERY_DONE)
        append(p, &s->passengers, who, sizeof *who);
    if (p->status == QUERY_DONE)
        id_map_put(&s->taken, who->hit.body, 0);
}

static bounds bounds_of(const passenger *who) {
    vec middle = vec_add(who->start, who->centre);
    return (bounds){vec_sub(middle, who->half), vec_add(middle, who->half)};
}

static bool touches_bounds(const pusher *p, const passenger *who, bounds under) {
    bounds own = bounds_of(who);
    vec gaps = vec_max(vec_sub(own.low, under.high), vec_sub(under.low, own.high));
    return greater(gaps.x, greater(gaps.y, gaps.z)) <= TOUCHING * p->tolerance;
}

static void find_riders(pusher *p, push_scratch *s, bounds platform) {
    id_list near = ids_in(&s->near);
    passenger who;
    for (size_t i = 0; i < near.count; i++) {
        if (!consider(p, s, near.ids[i], &who) || !touches_bounds(p, &who, platform) ||
            !stands_on(p, &p->platform, &who, &who.overlapped))
            continue;
        who.hit.carried = true;
        who.anchor = point_under(p, &who);
        take(p, s, &who);
    }
}

// The list grows as it is read, so each passenger comes after the one that it stands on.
static void find_stacks(pusher *p, push_scratch *s) {
    for (size_t index = 0; index < passenger_count(s) && p->status == QUERY_DONE; index++) {
        const passenger below = *passenger_at(s, index);
        carrier support = as_carrier(&below, below.start);
        list_near(p, s, bounds_of(&below), vec_of(0, 0, 0), 0, &s->above);
        id_list above = ids_in(&s->above);
        passenger who;
        for (size_t i = 0; i < above.count; i++) {
            if (!consider(p, s, above.ids[i], &who) || !stands_on(p, &support, &who, &who.overlapped))
                continue;
            who.hit.carried = true;
            who.overlapped = true; // Whether it overlaps the platform is not known.
            who.support = index;
            who.anchor = below.anchor;
            take(p, s, &who);
        }
    }
}

static void find_pushed(pusher *p, push_scratch *s) {
    id_list near = ids_in(&s->near);
    passenger who;
    for (size_t i = 0; i < near.count; i++)
        if (consider(p, s, near.ids[i], &who) && is_in_the_way(p, &who))
            take(p, s, &who);
}

static void append_subtree(pusher *p, buffer *list, uint64_t root) {
    for (uint64_t id = root; id; id = world_next_descendant(p->world, root, id))
        append_id(p, list, id);
}

static void list_not_walls(pusher *p, push_scratch *s) {
    const push_request *r = p->request;
    s->not_walls.size = 0;
    append(p, &s->not_walls, r->ignore_list.ids, r->ignore_list.count * sizeof(uint64_t));
    if (r->ignore)
        append_id(p, &s->not_walls, r->ignore);
    append_subtree(p, &s->not_walls, r->body);
    for (size_t i = 0; i < passenger_count(s); i++)
        append_subtree(p, &s->not_walls, passenger_at(s, i)->hit.body);
    sort_by_id(&s->not_walls, sizeof(uint64_t));
    p->not_walls = ids_in(&s->not_walls);
}

static void find_passengers(pusher *p, push_scratch *s, const body_spec *root) {
    bounds platform = collect_platform(p, s, root);
    double chord = set_goal(p, root);
    vec pivot = root->pose.position;
    vec furthest = vec_max(vec_abs(vec_sub(platform.low, pivot)), vec_abs(vec_sub(platform.high, pivot)));
    vec motion = vec_sub(p->goal.position, pivot);
    double swing = chord * vec_length(furthest);
    // Most platforms are empty most of the time.
    double margin = swing + (TOUCHING + 1) * p->tolerance;
    vec around = vec_of(margin, margin, margin);
    bounds room = {vec_add(platform.low, vec_sub(vec_min(motion, vec_of(0, 0, 0)), around)),
                   vec_add(platform.high, vec_add(vec_max(motion, vec_of(0, 0, 0)), around))};
    if (world_is_vacant(p->world, room, p->request->movers))
        return;
    list_near(p, s, platform, motion, swing, &s->near);
    p->up = vec_unit(p->request->up);
    if (vec_reach(p->up) > 0) {
        find_riders(p, s, platform);
        find_stacks(p, s);
    }
    find_pushed(p, s);
}

// A passenger that is crushed against a bystander makes its trip again, and that one becomes a passenger to be shoved.
static void transport(pusher *p, push_scratch *s, size_t index) {
    for (passenger shoved;;) {
        passenger who = *passenger_at(s, index);
        if (who.shover != NO_PASSENGER)
            make_shoved_trip(p, &who, passenger_at(s, who.shover));
        else
            make_trip(p, &who, who.support == NO_PASSENGER ? NULL : passenger_at(s, who.support));
        if (!who.hit.stuck || !who.bystander || is_ignored(p->request, who.bystander) ||
            !consider(p, s, who.bystander, &shoved)) {
            *passenger_at(s, index) = who;
            return;
        }
        shoved.shover = index;
        take(p, s, &shoved);
        list_not_walls(p, s);
    }
}

query_status push_body(const world *w, const push_request *request, const query_budget *budget, push_scratch *scratch,
                       push_result *out) {
    body_view root;
    *out = (push_result){.found = world_get(w, request->body, &root)};
    if (!out->found)
        return QUERY_DONE;
    const world_settings *settings = world_settings_of(w);
    pusher p = {.world = w,
                .request = request,
                .budget = budget,
                .moves = scratch->moves,
                .dim = settings->dim,
                .tolerance = settings->tolerance};
    clear_scratch(scratch, SIZE_MAX);
    scratch->taken.seed = settings->seed;
    find_passengers(&p, scratch, &root.spec);
    if (passenger_count(scratch) == 0)
        return p.status;
    list_not_walls(&p, scratch);
    for (size_t i = 0; i < passenger_count(scratch); i++)
        transport(&p, scratch, i);
    for (size_t i = 0; i < passenger_count(scratch); i++) {
        const passenger *who = passenger_at(scratch, i);
        id_map_erase(&scratch->taken, who->hit.body);
        append(&p, &scratch->hits, &who->hit, sizeof who->hit);
    }
    sort_by_id(&scratch->hits, sizeof(push_hit));
    out->hits = (const push_hit *)scratch->hits.data;
    out->hit_count = scratch->hits.size / sizeof(push_hit);
    return p.status;
}
