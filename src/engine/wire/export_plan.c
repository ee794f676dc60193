#include "engine/wire/export_plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/base/memory.h"
#include "engine/world/shape_content.h"

// Every part of a compound with more than this goes by a name. A part then takes no more MessagePack values than it can
// have taken on its way in, so the compound stays within the limit on those.
enum { FEW_PARTS = 64 };
// A shape of more bytes than this gets an op to itself. Together with its body's keys it might pass a limit.
enum { LARGE_SHAPE_BYTES = 4096 };

static planned_shape *shape_at(const export_plan *plan, size_t index) {
    return (planned_shape *)plan->shapes.data + index;
}

static uint64_t mix_numbers(uint64_t key, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, numbers + i, sizeof bits);
        key = mix64(key ^ bits);
    }
    return key;
}

// Shapes with data are told apart by address. Boxes, spheres and capsules get copied about, so they go by value.
static uint64_t key_of(const export_plan *plan, const shape *s) {
    uint64_t key = plan->by_key.seed + s->type;
    if (s->type >= SHAPE_HULL)
        return (uintptr_t)shape_unnamed(s);
    key = s->type == SHAPE_BOX ? mix_numbers(key, s->half.axis, 3) : mix_numbers(key, &s->radius, 1);
    if (s->type == SHAPE_CAPSULE)
        key = mix_numbers(mix_numbers(key, s->a.axis, 3), s->b.axis, 3);
    return key >> 1 | 1;
}

// NULL if the shape is not planned, and then `key` is the one to give it.
static planned_shape *find(const export_plan *plan, const shape *s, uint64_t *key) {
    uint32_t index;
    for (*key = key_of(plan, s); (index = id_map_get(&plan->by_key, *key)) != ID_ABSENT; ++*key)
        if (shape_equal(shape_at(plan, index)->shape, s, world_settings_of(plan->world)->dim))
            return shape_at(plan, index);
    return NULL;
}

// Two uses or more earn a name. The recursion is one deep, since parts are convex.
static void use(export_plan *plan, const shape *s, uint32_t uses) { // NOLINT(misc-no-recursion)
    uint64_t key;
    planned_shape *known = find(plan, s, &key);
    if (known) {
        known->uses = 2;
        return;
    }
    for (uint32_t i = 0; s->type == SHAPE_COMPOUND && i < s->compound.count; i++)
        if (s->compound.parts[i].shape->type == SHAPE_HULL || s->compound.count > FEW_PARTS)
            use(plan, s->compound.parts[i].shape, 2);
    if ((plan->failed |= !id_map_reserve(&plan->by_key, 1) || !buffer_reserve(&plan->shapes, sizeof *known + 1)))
        return;
    find(plan, s, &key); // A part may have taken the key.
    id_map_put(&plan->by_key, key, (uint32_t)(plan->shapes.size / sizeof *known));
    buffer_append(&plan->shapes, &(planned_shape){s, uses, 0}, sizeof *known);
}

static void use_in_body(export_plan *plan, const body_spec *b) {
    // A turned capsule does not fit in its body, so bodies that have the same one should go on sharing it.
    bool apart = b->shape->type >= SHAPE_HULL || (b->shape->type == SHAPE_CAPSULE && rotation_turns(b->pose.rotation));
    if (apart && !shape_goes_by_name(b->shape, plan->world))
        use(plan, b->shape, shape_data_size(b->shape, world_settings_of(plan->world)->dim) > LARGE_SHAPE_BYTES ? 2 : 1);
}

static size_t depth_of(const world *w, uint64_t id) {
    size_t depth = 0;
    while ((id = world_parent_of(w, id)))
        depth++;
    return depth;
}

static bool put_parents_first(export_plan *plan) {
    uint64_t *sorted = memory_alloc(plan->body_count * sizeof *sorted);
    if (!sorted)
        return false;
    size_t starts[MAX_CHAIN + 2] = {0};
    for (size_t i = 0; i < plan->body_count; i++)
        starts[depth_of(plan->world, plan->ids[i]) + 1]++;
    for (size_t depth = 1; depth <= MAX_CHAIN; depth++)
        starts[depth] += starts[depth - 1];
    for (size_t i = 0; i < plan->body_count; i++)
        sorted[starts[depth_of(plan->world, plan->ids[i])]++] = plan->ids[i];
    memory_free(plan->ids);
    plan->ids = sorted;
    return true;
}

static bool list_bodies(export_plan *plan) {
    enum { PAGE = 4096 };
    size_t total = world_body_count(plan->world);
    if (!(plan->ids = memory_alloc(total * sizeof *plan->ids)))
        return false;
    while (plan->body_count < total) {
        uint64_t *page = plan->ids + plan->body_count;
        size_t limit = total - plan->body_count < PAGE ? total - plan->body_count : PAGE;
        plan->body_count += world_scan(plan->world, plan->body_count ? page[-1] : 0, page, limit, &(bool){0});
    }
    return !world_child_count(plan->world) || put_parents_first(plan);
}

temporary_name temporary_name_of(uint32_t number) {
    temporary_name name;
    snprintf(name.text, sizeof name.text, "~%" PRIu32, number);
    return name;
}

static bool is_taken(const world *w, uint32_t number) {
    temporary_name name = temporary_name_of(number);
    return world_shape(w, name.text, strlen(name.text));
}

static void give_names(export_plan *plan) {
    uint32_t number = 0;
    for (uint32_t i = 0; i < plan->shapes.size / sizeof(planned_shape); i++) {
        if (shape_at(plan, i)->uses < 2)
            continue;
        while (is_taken(plan->world, ++number))
            continue;
        shape_at(plan, i)->number = number;
        buffer_append(&plan->temporary, &i, sizeof i);
        plan->digest = (uint32_t)mix64(plan->digest + i);
    }
}

static void destroy_attached(attachment *self) {
    export_plan_destroy((export_plan *)self);
}

export_plan *export_plan_create(const world *w) {
    export_plan *plan = memory_alloc(sizeof *plan);
    if (!plan)
        return NULL;
    *plan = (export_plan){.attachment = {destroy_attached}, .world = w, .by_key.seed = world_settings_of(w)->seed};
    for (const shape *s = world_shape_after(w, NULL, 0); s; s = world_shape_after(w, s->name, s->name_size)) {
        buffer_append(&plan->named, &s, sizeof s);
        if (s->type >= SHAPE_HULL)
            use(plan, s, 1);
    }
    plan->failed |= !list_bodies(plan);
    for (size_t i = 0; i < plan->body_count && !plan->failed; i++) {
        body_view view;
        world_get(w, plan->ids[i], &view);
        use_in_body(plan, &view.spec);
        plan->digest = (uint32_t)mix64(plan->digest + plan->ids[i]);
    }
    give_names(plan);
    if (!plan->failed && !plan->named.failed && !plan->temporary.failed)
        return plan;
    export_plan_destroy(plan);
    return NULL;
}

void export_plan_destroy(export_plan *plan) {
    if (!plan)
        return;
    buffer_free(&plan->shapes);
    buffer_free(&plan->temporary);
    buffer_free(&plan->named);
    id_map_clear(&plan->by_key);
    memory_free(plan->ids);
    memory_free(plan);
}

uint32_t export_plan_number(const export_plan *plan, const shape *s) {
    const planned_shape *planned = plan->temporary.size ? find(plan, s, &(uint64_t){0}) : NULL;
    return planned ? planned->number : 0;
}
