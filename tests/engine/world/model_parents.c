// The model's parents and children. It has no lists of children, and it turns vectors by a formula of its own.
#include "engine/world/model.h"

static const body_spec *spec_of(const model *m, uint64_t id) {
    return &m->now.bodies[id - 1].spec;
}

static bool exists(const model *m, uint64_t id) {
    return m->now.bodies[id - 1].present;
}

// The bodies from `id` up to `ancestor`, both counted, or 0 if that is not above it. An ancestor of 0 is above the
// root.
static int chain_to(const model *m, uint64_t id, uint64_t ancestor) {
    int length = 1;
    for (; id && id != ancestor; id = spec_of(m, id)->parent)
        length++;
    return id == ancestor ? length : 0;
}

parent_check model_check_parent(const model *m, uint64_t id, uint64_t parent) {
    if (!parent)
        return PARENT_OK;
    if (parent != id && !exists(m, parent))
        return PARENT_UNKNOWN;
    if (chain_to(m, parent, id))
        return PARENT_CYCLE;
    int below = 1;
    for (uint64_t other = 1; other <= MODEL_BODIES; other++)
        if (exists(m, other) && chain_to(m, other, id) > below)
            below = chain_to(m, other, id);
    return chain_to(m, parent, 0) - 1 + below > 16 ? PARENT_CHAIN_TOO_LONG : PARENT_OK;
}

void model_jump(model *m, uint64_t id, bool removed) {
    for (uint64_t other = 1; other <= MODEL_BODIES; other++) {
        model_body *b = m->now.bodies + other - 1;
        if (b->present && chain_to(m, other, id)) {
            b->jumped = true;
            b->present = !removed;
        }
    }
}

// Rodrigues' formula.
static vec turned(rotation r, vec v, int dim) {
    if (dim == 2)
        return vec_of(v.x * cos(r.x) - v.y * sin(r.x), v.x * sin(r.x) + v.y * cos(r.x), 0);
    vec axis = vec_of(r.x, r.y, r.z), across = vec_cross(axis, v);
    return vec_step(vec_step(v, across, 2 * r.w), vec_cross(axis, across), 2);
}

void model_reparent(model *m, uint64_t id, uint64_t parent) {
    body_spec *spec = &m->now.bodies[id - 1].spec;
    if (!exists(m, id) || spec->parent == parent || !(spec->parent = parent))
        return;
    const pose *outer = &spec_of(m, parent)->pose;
    rotation a = outer->rotation, b = spec->pose.rotation;
    vec back = vec_of(-a.x, -a.y, -a.z), own = vec_of(b.x, b.y, b.z);
    vec axis = vec_step(vec_step(vec_cross(back, own), back, b.w), own, a.w);
    int dim = m->settings.dim;
    spec->local.position =
        turned((rotation){back.x, back.y, back.z, a.w}, vec_sub(spec->pose.position, outer->position), dim);
    spec->local.rotation =
        dim == 2 ? rotation_from_angle(b.x - a.x) : (rotation){axis.x, axis.y, axis.z, a.w * b.w - vec_dot(back, own)};
}

static bool is_near(vec a, vec b, double size) {
    return vec_reach(vec_sub(a, b)) <= 1e-11 * size;
}

static const char *follow(model *m, const world *w, uint64_t id) {
    body_spec *spec = &m->now.bodies[id - 1].spec;
    const pose *outer = &spec_of(m, spec->parent)->pose;
    int dim = m->settings.dim;
    body_view got;
    if (!world_get(w, id, &got) || got.spec.parent != spec->parent)
        return "a child's parent";
    double size = 1 + vec_reach(spec->local.position);
    vec position = vec_add(outer->position, turned(outer->rotation, spec->local.position, dim));
    if (!is_near(got.spec.local.position, spec->local.position, size) ||
        !is_near(got.spec.pose.position, position, size + 1e-4 * vec_reach(position)))
        return "a child's position";
    for (int axis = 0; axis < dim; axis++) {
        vec unit = vec_along(axis, 1), local = turned(spec->local.rotation, unit, dim);
        if (!is_near(turned(got.spec.local.rotation, unit, dim), local, 1) ||
            !is_near(turned(got.spec.pose.rotation, unit, dim), turned(outer->rotation, local, dim), 1))
            return "a child's rotation";
    }
    spec->local = got.spec.local;
    spec->pose.position = got.spec.pose.position;
    spec->pose.rotation = got.spec.pose.rotation;
    return NULL;
}

const char *model_follow(model *m, const world *w) {
    int depths[MODEL_BODIES], deepest = 0;
    for (uint64_t id = 1; id <= MODEL_BODIES; id++)
        if ((depths[id - 1] = exists(m, id) ? chain_to(m, id, 0) - 2 : 0) > deepest)
            deepest = depths[id - 1];
    const char *difference = NULL;
    for (int depth = 1; depth <= deepest; depth++)
        for (uint64_t id = 1; id <= MODEL_BODIES && !difference; id++)
            if (depths[id - 1] == depth)
                difference = follow(m, w, id);
    return difference;
}
