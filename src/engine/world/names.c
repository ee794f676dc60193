#include "engine/world/names.h"

#include <string.h>

#include "engine/base/memory.h"

struct names {
    atomic_uint references;
    uint64_t priority;
    const shape *shape;
    names *before, *after;
};

names *names_retain(names *set) {
    if (set)
        atomic_fetch_add_explicit(&set->references, 1, memory_order_relaxed);
    return set;
}

void names_release(names *set) {
    if (!set || atomic_fetch_sub_explicit(&set->references, 1, memory_order_acq_rel) != 1)
        return;
    shape_release(set->shape);
    names_release(set->before);
    names_release(set->after);
    memory_free(set);
}

static int compare(const char *name, size_t size, const shape *named) {
    size_t common = size < named->name_size ? size : named->name_size;
    int order = common ? memcmp(name, named->name, common) : 0;
    return order ? order : (size > named->name_size) - (size < named->name_size);
}

// A node like `model` over the two sets, whose references it takes.
static names *make(const names *model, names *before, names *after, bool *ok) {
    names *node = memory_alloc(sizeof *node);
    if (node) {
        *node = (names){1, model->priority, shape_retain(model->shape), before, after};
    } else {
        names_release(before);
        names_release(after);
        *ok = false;
    }
    return node;
}

// The names on one side of `name`: -1 for before, 1 for after.
static names *side_of(names *set, const char *name, size_t size, int side, bool *ok) {
    if (!set)
        return NULL;
    int order = compare(name, size, set->shape);
    if (order == 0)
        return names_retain(side < 0 ? set->before : set->after);
    names *rest = side_of(order < 0 ? set->before : set->after, name, size, side, ok);
    if ((order < 0) == (side < 0))
        return rest;
    return side < 0 ? make(set, names_retain(set->before), rest, ok) : make(set, rest, names_retain(set->after), ok);
}

static names *join(names *before, names *after, bool *ok) {
    if (!before || !after)
        return names_retain(before ? before : after);
    if (before->priority > after->priority)
        return make(before, names_retain(before->before), join(before->after, after, ok), ok);
    return make(after, join(before, after->before, ok), names_retain(after->after), ok);
}

static names *changed(names *set, const char *name, size_t size, const names *wanted, bool *ok) {
    if (wanted && (!set || wanted->priority > set->priority))
        return make(wanted, side_of(set, name, size, -1, ok), side_of(set, name, size, 1, ok), ok);
    if (!set)
        return NULL;
    int order = compare(name, size, set->shape);
    if (order < 0)
        return make(set, changed(set->before, name, size, wanted, ok), names_retain(set->after), ok);
    if (order > 0)
        return make(set, names_retain(set->before), changed(set->after, name, size, wanted, ok), ok);
    if (!wanted)
        return join(set->before, set->after, ok);
    names model = {.priority = set->priority, .shape = wanted->shape};
    return make(&model, names_retain(set->before), names_retain(set->after), ok);
}

bool names_change(names *set, const char *name, size_t size, const shape *named, uint64_t priority, names **out) {
    bool ok = true;
    names wanted = {.priority = priority, .shape = named};
    names *result = changed(set, name, size, named ? &wanted : NULL, &ok);
    if (ok)
        *out = result;
    else
        names_release(result);
    return ok;
}

static const names *find_node(const names *set, const char *name, size_t size) {
    for (int order; set && (order = compare(name, size, set->shape));)
        set = order < 0 ? set->before : set->after;
    return set;
}

const shape *names_find(const names *set, const char *name, size_t size) {
    const names *node = find_node(set, name, size);
    return node ? node->shape : NULL;
}

const shape *names_after(const names *set, const char *name, size_t size) {
    const shape *next = NULL;
    while (set) {
        bool follows = !name || compare(name, size, set->shape) < 0;
        if (follows)
            next = set->shape;
        set = follows ? set->before : set->after;
    }
    return next;
}

typedef struct {
    const names *other;
    bool redefinitions; // Whether a name counts if the other set has it, but for another shape.
    void (*visit)(void *context, const shape *named);
    void *context;
} comparison;

static void visit_unshared(const names *set, const comparison *c) {
    const names *twin = set ? find_node(c->other, set->shape->name, set->shape->name_size) : NULL;
    if (twin == set)
        return;
    visit_unshared(set->before, c);
    if (!twin || (c->redefinitions && twin->shape != set->shape))
        c->visit(c->context, set->shape);
    visit_unshared(set->after, c);
}

void names_visit_changes(const names *from, const names *to, void (*visit)(void *context, const shape *named),
                         void *context) {
    visit_unshared(to, &(comparison){from, true, visit, context});
    visit_unshared(from, &(comparison){to, false, visit, context});
}
