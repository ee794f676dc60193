// Every question about a passenger is a dry move, so that ground, seams and one-way bodies follow the mover's rules.
#include "engine/push/pusher.h"

// Moves between two looks at the clock. A move looks by itself only if it is a long one.
#define QUESTIONS_PER_CHECK 8

static bool ask(pusher *p, const move_request *request, move_result *out) {
    const query_budget *budget = p->budget;
    if (p->status == QUERY_DONE && ++p->questions % QUESTIONS_PER_CHECK == 0 && budget->expired &&
        budget->expired(budget->context))
        p->status = QUERY_EXPIRED;
    if (p->status == QUERY_DONE)
        p->status = move_body(p->world, request, budget, p->moves, out);
    return p->status == QUERY_DONE;
}

// Every body in the request's mask stops the mover, so its first hit tells all.
static cast_report cast(pusher *p, move_request *request) {
    move_result result;
    request->relative = true;
    request->touch = request->mask;
    if (!ask(p, request, &result))
        return (cast_report){CAST_CLEAR, request->goal, .share = 1};
    vec made = vec_sub(result.position, *request->start);
    if (result.hit_count == 0)
        return (cast_report){CAST_CLEAR, request->goal, .share = 1};
    if (result.hits[0].inside)
        return (cast_report){result.stuck ? CAST_TRAPPED : CAST_OVERLAPPED, made, .body = result.hits[0].body};
    double share = clamped(vec_dot(made, request->goal) / vec_dot(request->goal, request->goal), 0, 1);
    return (cast_report){CAST_BLOCKED, made, share, result.hits[0].normal, result.hits[0].body};
}

cast_report cast_at_walls(pusher *p, const passenger *who, vec motion) {
    return cast(p, &(move_request){.body = who->hit.body,
                                   .start = &who->hit.position,
                                   .goal = motion,
                                   .mask = p->request->mask,
                                   .ignore_list = p->not_walls});
}

double rise_by_walking(pusher *p, const passenger *who, vec motion) {
    move_request walk = {.body = who->hit.body,
                         .start = &who->hit.position,
                         .goal = motion,
                         .relative = true,
                         .mask = p->request->mask,
                         .ignore_list = p->not_walls,
                         .up = p->up,
                         .max_slope = p->request->max_slope,
                         .step = p->request->step};
    move_result result;
    return ask(p, &walk, &result) ? vec_dot(vec_sub(result.position, who->hit.position), p->up) : 0;
}

uint64_t mover_of(const pusher *p, uint64_t id) {
    for (uint64_t parent; (parent = world_parent_of(p->world, id));)
        id = parent;
    body_view root;
    bool movable = world_get(p->world, id, &root) && root.spec.layers & p->request->movers &&
                   shape_is_convex(root.spec.shape) && !world_in_subtree(p->world, p->request->body, id);
    return movable ? id : 0;
}

// The rotation that takes a body from one pose to another.
static frame turn_between(const pose *from, const pose *to, int dim) {
    frame turn = {.scale = 1};
    if (!rotation_equal(from->rotation, to->rotation))
        frame_init(&turn, &(pose){.rotation = rotation_compose(to->rotation, rotation_inverse(from->rotation), dim), 1},
                   dim);
    return turn;
}

static vec motion_with_turn(const pose *from, const pose *to, const frame *turn, vec point) {
    vec arm = vec_sub(point, from->position);
    return vec_add(vec_sub(to->position, from->position), vec_sub(frame_turn(turn, arm), arm));
}

vec point_motion(const pose *from, const pose *to, vec point, int dim) {
    frame turn = turn_between(from, to, dim);
    return motion_with_turn(from, to, &turn, point);
}

// A passenger as it would be if it and the carrier were taken back together to where the world has the carrier.
typedef struct {
    frame turn; // From now to then.
    vec position;
    rotation rotation;
} stored_view;

static move_request request_at(const pusher *p, const carrier *c, const passenger *who, vec start, stored_view *view) {
    view->turn = turn_between(&c->now, &c->stored, p->dim);
    view->position = vec_add(start, motion_with_turn(&c->now, &c->stored, &view->turn, start));
    view->rotation = who->rotation;
    if (view->turn.turned)
        view->rotation = rotation_compose(
            c->stored.rotation, rotation_compose(rotation_inverse(c->now.rotation), who->rotation, p->dim), p->dim);
    return (move_request){.body = who->hit.body,
                          .start = &view->position,
                          .rotation = &view->rotation,
                          .relative = true,
                          .mask = c->layers,
                          .only = c->bodies};
}

cast_report cast_at_carrier(pusher *p, const carrier *c, const passenger *who, vec start, vec motion) {
    stored_view view;
    move_request request = request_at(p, c, who, start, &view);
    request.goal = frame_turn(&view.turn, motion);
    cast_report report = cast(p, &request);
    report.motion = frame_unturn(&view.turn, report.motion);
    report.normal = frame_unturn(&view.turn, report.normal);
    return report;
}

bool stands_on(pusher *p, const carrier *c, const passenger *who, bool *overlapped) {
    stored_view view;
    move_request request = request_at(p, c, who, who->hit.position, &view);
    request.up = frame_turn(&view.turn, p->up);
    request.max_slope = p->request->max_slope;
    move_result result;
    if (!ask(p, &request, &result))
        return false;
    *overlapped = result.hit_count > 0;
    return result.grounded;
}
