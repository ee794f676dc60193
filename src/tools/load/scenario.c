#include "tools/load/scenario.h"

const scenario *scenario_named(const char *name) {
    static const scenario *const all[] = {&scenario_shooter, &scenario_platformer, &scenario_mmo, &scenario_rays,
                                          &scenario_sweeps};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    return NULL;
}

// NULL unless this is the chosen query.
static question *count_query(tick *t, question_kind kind, size_t op, const collided_filter *filter) {
    t->last_op = op;
    if (++t->queries != t->chosen)
        return NULL;
    t->asked = (question){.kind = kind, .op = op, .filter = *filter};
    return &t->asked;
}

void tick_ray(tick *t, const collided_ray *ray) {
    question *q = count_query(t, ASK_RAY, collided_batch_ray(t->batch, ray), &ray->filter);
    if (!q)
        return;
    q->path = (segment){plain_vec(ray->from), plain_vec(ray->to)};
    q->any = ray->mode == COLLIDED_ANY;
    q->at = ray->at;
    q->from_body = ray->from_body;
    q->to_body = ray->to_body;
}

void tick_sweep(tick *t, const collided_sweep *sweep) {
    question *q = count_query(t, ASK_SWEEP, collided_batch_sweep(t->batch, sweep), &sweep->filter);
    if (!q)
        return;
    q->path = (segment){plain_vec(sweep->from), plain_vec(sweep->to)};
    q->shape = *sweep->shape;
    q->at = sweep->at;
    q->until = sweep->until;
    q->from_body = sweep->from_body;
    q->to_body = sweep->to_body;
}

void tick_overlap(tick *t, const collided_overlap *overlap) {
    question *q = count_query(t, ASK_OVERLAP, collided_batch_overlap(t->batch, overlap), &overlap->filter);
    if (!q)
        return;
    q->path.from = q->path.to = plain_vec(overlap->position);
    q->shape = *overlap->shape;
}

void tick_nearest(tick *t, const collided_nearest *nearest) {
    question *q = count_query(t, ASK_NEAREST, collided_batch_nearest(t->batch, nearest), &nearest->filter);
    if (!q)
        return;
    q->path.from = q->path.to = plain_vec(nearest->position);
    q->within = nearest->within;
    q->sight = (uint32_t)nearest->sight;
    q->from_body = q->to_body = nearest->from_body;
}

void tick_move(tick *t, const collided_move *move, const collided_shape *shape) {
    question *q = count_query(t, ASK_MOVE, collided_batch_move(t->batch, move), &move->filter);
    if (!q)
        return;
    q->path.to = plain_vec(move->by);
    q->shape = *shape;
    q->snap = move->snap;
}

vec player_stroll(const match *m, size_t player, double number, double *heading) {
    rng habits = {mix64((uint64_t)m->plan->seed) ^ mix64(player_owner(m, player))};
    vec centre = m->level->spots[rng_below(&habits, (uint32_t)m->level->spot_count)];
    double radius = rng_between(&habits, 1, 4), speed = rng_between(&habits, 2, 6);
    double angle = rng_between(&habits, 0, 2 * M_PI) + number / m->plan->rate * speed / radius;
    *heading = -angle;
    vec outward = m->level->dim == 3 ? vec_of(cos(angle), 0, sin(angle)) : vec_of(cos(angle), sin(angle), 0);
    return vec_step(centre, outward, radius * m->level->metre);
}

double ground_height(double x, double z, double relief) {
    return relief * (2 + sin(x / (9 * relief)) + cos(z / (13 * relief) + x / (31 * relief))) / 4;
}

void generate_ground(collided_batch *batch, double side, uint32_t cells, double relief) {
    enum { MOST_SAMPLES = 129 };
    static float heights[MOST_SAMPLES * MOST_SAMPLES];
    uint32_t samples = cells < MOST_SAMPLES ? cells + 1 : MOST_SAMPLES;
    double cell = side / (samples - 1);
    for (uint32_t row = 0; row < samples; row++)
        for (uint32_t column = 0; column < samples; column++)
            heights[row * samples + column] = (float)ground_height(column * cell, row * cell, relief);
    collided_shape field = {
        .type = COLLIDED_HEIGHTFIELD, .rows = samples, .columns = samples, .heights = heights, .cell = {cell, cell}};
    collided_batch_put(batch, &(collided_put){.body = 1, .shape = &field, .layers = LAYER_GROUND});
}

vec random_point(rng *dice, bounds box) {
    vec point;
    for (int axis = 0; axis < 3; axis++)
        point.axis[axis] = rng_between(dice, box.low.axis[axis], box.high.axis[axis]);
    return point;
}

vec random_direction(rng *dice, int dim) {
    for (double depth = dim == 3;;) {
        vec v = random_point(dice, (bounds){vec_of(-1, -1, -depth), vec_of(1, 1, depth)});
        double square = vec_dot(v, v);
        if (square <= 1 && square > 1e-6)
            return vec_scale(v, 1 / sqrt(square));
    }
}
