#include "tools/load/verify.h"

#include "engine/geom/pair.h"

#include <inttypes.h>
#include <stdio.h>

// How far a t may be off, or a distance in metres.
static const double SLACK = 1e-7;

enum {
    KEPT_TICKS = 4,
    // How many times along its way a sweep that takes time is looked at.
    MOMENTS = 8,
};

typedef struct {
    const replica *level;
    const kept_answer *answer;
    question asked;
    convex shape;
    bounds reach; // Holds all that the query can touch.
    bool solid_only;

    double best;                // The least t or distance, or infinity.
    uint64_t best_body;         // That gave it.
    double reported[KEPT_HITS]; // The same for each body that the server named.
    uint64_t unreported;        // A body that is met, but that the server did not name.
} examination;

// In a shared world, where the other matches' players are depends on timing.
static bool is_foreign(const match *m, uint64_t body) {
    return m->plan->scenario->one_world && body >= FIRST_PLAYER_BODY &&
           body - FIRST_PLAYER_BODY - player_owner(m, 0) >= (uint64_t)m->plan->players;
}

// The tick at which a row of `feet` was kept.
static int64_t kept_tick(const kept_answer *a, int row) {
    int64_t past = (int64_t)a->asked.at.tick + row - 1;
    return row == 0 || !a->asked.at.rewind || past > a->tick ? a->tick : past;
}

void verify_offer(answer_sample *sample, const match *m, const tick *t) {
    const collided_result *result = collided_batch_result(t->batch, t->asked.op);
    if (t->asked.kind == ASK_NOTHING || !result)
        return;
    uint64_t place = sample->count < sample->capacity ? sample->count : rng_next(&sample->dice) % (sample->offered + 1);
    sample->offered++;
    if (place >= sample->capacity)
        return;
    kept_answer *kept = &sample->answers[place];
    size_t players = m->plan->scenario->locate ? (size_t)m->plan->players : 0;
    if (players && !kept->feet && !(kept->feet = calloc(KEPT_TICKS * players, sizeof(vec))))
        return;
    sample->count += place == sample->count;
    *kept = (kept_answer){.match = m,
                          .tick = t->number,
                          .asked = t->asked,
                          .at = result->at,
                          .position = plain_vec(result->position),
                          .stuck = result->stuck,
                          .feet = kept->feet};
    for (size_t i = 0; i < KEPT_TICKS * players; i++)
        kept->feet[i] = m->plan->scenario->locate(m, i / KEPT_TICKS, kept_tick(kept, (int)(i % KEPT_TICKS)));
    if (result->hit_count)
        kept->measure = t->asked.kind == ASK_NEAREST ? result->hits->distance : result->hits->t;
    for (size_t i = 0; i < result->hit_count && !kept->cut_short; i++) {
        kept->cut_short = kept->hit_count == KEPT_HITS;
        if (!kept->cut_short && !is_foreign(m, result->hits[i].body))
            kept->bodies[kept->hit_count++] = result->hits[i].body;
    }
}

void verify_free(answer_sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        free(sample->answers[i].feet);
    free(sample->answers);
}

// A player's bodies at one of the ticks that were kept.
static size_t place_player(const kept_answer *a, size_t player, int64_t number, actor out[BODIES_A_PLAYER_MAX]) {
    int row = 0;
    while (row < KEPT_TICKS - 1 && kept_tick(a, row) != number)
        row++;
    return a->match->plan->scenario->place(a->match, player, number, a->feet[player * KEPT_TICKS + (size_t)row], out);
}

// The query's path in the world, where its ends were given from bodies.
static segment anchored_path(const kept_answer *a) {
    segment path = a->asked.path;
    for (size_t player = 0; a->feet && player < (size_t)a->match->plan->players; player++) {
        actor bodies[BODIES_A_PLAYER_MAX];
        for (size_t i = place_player(a, player, a->tick, bodies); i--;) {
            if (bodies[i].body == a->asked.from_body)
                path.from = vec_add(path.from, bodies[i].position);
            if (bodies[i].body == a->asked.to_body)
                path.to = vec_add(path.to, bodies[i].position);
        }
    }
    return path;
}

static void place_primitive(const collided_shape *shape, const pose *where, int dim, convex *out) {
    frame f = {0};
    frame_init(&f, where, dim);
    if (shape->type == COLLIDED_BOX)
        convex_box(out, plain_vec(shape->half), &f);
    else if (shape->type == COLLIDED_CAPSULE)
        convex_capsule(out, plain_vec(shape->a), plain_vec(shape->b), shape->radius, &f);
    else
        convex_sphere(out, shape->radius, &f);
}

static bool boxes_meet(const bounds *a, const bounds *b) {
    return a->low.x <= b->high.x && b->low.x <= a->high.x && a->low.y <= b->high.y && b->low.y <= a->high.y &&
           a->low.z <= b->high.z && b->low.z <= a->high.z;
}

static bool is_hidden(const examination *e, vec point);

// The t or distance at which the query meets a piece, 0 for an overlap, or infinity.
static double measure_convex(const examination *e, const convex *target) {
    const question *q = &e->asked;
    double tolerance = e->level->tolerance;
    int dim = e->level->dim;
    ray_hit hit;
    contact touch;
    if (q->kind == ASK_RAY)
        return ray_convex(&q->path, target, &(ray_rules){tolerance, true, true}, 1, dim, &hit) ? hit.t : INFINITY;
    if (q->kind == ASK_SWEEP)
        return sweep_convex(&e->shape, &q->path, target, tolerance, 1, dim, &touch) ? touch.t : INFINITY;
    // A mover may rest sunk in by twice the tolerance.
    if (q->kind == ASK_OVERLAP)
        return overlap_convex(&e->shape, q->path.from, target, tolerance * (e->solid_only ? 4 : 1), dim, &touch)
                   ? 0
                   : INFINITY;
    double distance = nearest_convex(q->path.from, target, dim, &touch.point);
    return distance <= q->within && !(q->sight && is_hidden(e, touch.point)) ? distance : INFINITY;
}

static double measure_surface(const examination *e, const replica_piece *piece) {
    const frame *f = &piece->solid.frame;
    int dim = e->level->dim;
    segment local = {frame_to_local(f, e->asked.path.from), frame_to_local(f, e->asked.path.to)};
    double least = INFINITY;
    for (size_t i = 0; i < piece->surface->facet_count; i++) {
        vec corners[3];
        convex facet;
        ray_hit hit;
        if (!replica_facet(piece->surface, i, dim, corners))
            continue;
        convex_facet(&facet, corners, f, dim);
        const vec *placed = facet.corner, *last = &placed[dim - 1];
        bounds box = {vec_min(vec_min(placed[0], placed[1]), *last), vec_max(vec_max(placed[0], placed[1]), *last)};
        if (!boxes_meet(&box, &e->reach) || facet_is_degenerate(corners, dim))
            continue;
        if (e->asked.kind != ASK_RAY)
            least = facet_is_degenerate(placed, dim) ? least : lesser(least, measure_convex(e, &facet));
        else if (ray_facet(&local, corners, e->level->tolerance / f->scale, 1, dim, &hit))
            least = lesser(least, hit.t);
    }
    return least;
}

static void examine_piece(examination *e, const replica_piece *piece) {
    const collided_filter *filter = &e->asked.filter;
    const kept_answer *answer = e->answer;
    if (!boxes_meet(&piece->box, &e->reach) || !(piece->layers & (filter->mask ? filter->mask : UINT32_MAX)) ||
        (piece->owner && piece->owner == filter->ignore_owner) || (piece->one_way && e->solid_only))
        return;
    double measure = piece->surface ? measure_surface(e, piece) : measure_convex(e, &piece->solid);
    if (measure == INFINITY)
        return;
    if (measure < e->best) {
        e->best = measure;
        e->best_body = piece->body;
    }
    bool named = false;
    for (size_t i = 0; i < answer->hit_count; i++) {
        if (answer->bodies[i] == piece->body) {
            named = true;
            e->reported[i] = lesser(e->reported[i], measure);
        }
    }
    if (!named && (!answer->cut_short || piece->body < answer->bodies[KEPT_HITS - 1]))
        e->unreported = piece->body;
}

static rotation rotation_of(const actor *a) {
    rotation r = ROTATION_NONE;
    const collided_rotation *given = &a->rotation;
    return rotation_from_quaternion(given->x, given->y, given->z, given->w, &r) ? r : ROTATION_NONE;
}

static void examine_players(examination *e) {
    const match *m = e->answer->match;
    int dim = e->level->dim;
    double time = e->asked.at.rewind ? e->answer->at : (double)e->answer->tick, fraction = time - floor(time);
    for (size_t player = 0; e->answer->feet && player < (size_t)m->plan->players; player++) {
        actor before[BODIES_A_PLAYER_MAX], after[BODIES_A_PLAYER_MAX];
        size_t count = place_player(e->answer, player, (int64_t)time, before);
        place_player(e->answer, player, (int64_t)ceil(time), after);
        for (size_t i = 0; i < count; i++) {
            pose where = {vec_lerp(before[i].position, after[i].position, fraction), rotation_of(&before[i]),
                          m->level->metre};
            if (fraction > 0)
                where.rotation = rotation_between(where.rotation, rotation_of(&after[i]), fraction, dim);
            replica_piece piece = {.body = before[i].body, .owner = before[i].owner, .layers = before[i].layers};
            place_primitive(before[i].shape, &where, dim, &piece.solid);
            piece.box = convex_bounds(&piece.solid, dim);
            examine_piece(e, &piece);
        }
    }
}

static examination examine(const replica *level, const kept_answer *answer, question_kind kind, segment path,
                           bool solid_only) {
    examination e = {
        .level = level, .answer = answer, .asked = answer->asked, .solid_only = solid_only, .best = INFINITY};
    e.asked.kind = kind;
    e.asked.path = path;
    for (size_t i = 0; i < KEPT_HITS; i++)
        e.reported[i] = INFINITY;
    place_primitive(&e.asked.shape, &(pose){.rotation = ROTATION_NONE, .scale = 1}, level->dim, &e.shape);
    bounds own = convex_bounds(&e.shape, level->dim);
    double margin = greater(vec_reach(own.low), vec_reach(own.high)) + e.asked.within + 8 * level->tolerance;
    vec around = vec_of(margin, margin, margin);
    e.reach = (bounds){vec_sub(vec_min(path.from, path.to), around), vec_add(vec_max(path.from, path.to), around)};
    for (size_t i = 0; i < level->count; i++)
        examine_piece(&e, &level->pieces[i]);
    examine_players(&e);
    return e;
}

static bool is_hidden(const examination *e, vec point) {
    kept_answer look = *e->answer;
    look.asked.filter.mask = e->asked.sight;
    look.asked.within = 0;
    return examine(e->level, &look, ASK_RAY, (segment){e->asked.path.from, point}, false).best < INFINITY;
}

enum { FINDING_MAX = 256 };

#define FIND(finding, ...) (snprintf(finding, FINDING_MAX, __VA_ARGS__), false)

// Where a mover slides to has no simpler formula, so this checks what must hold of any move.
static bool check_move(const replica *level, const kept_answer *a, char *finding) {
    const segment *path = &a->asked.path;
    examination end = examine(level, a, ASK_OVERLAP, (segment){a->position, a->position}, true);
    if (end.best < INFINITY && !a->stuck)
        return FIND(finding, "it ends inside body %" PRIu64, end.best_body);
    examination way = examine(level, a, ASK_SWEEP, *path, false);
    double short_by = vec_length(vec_sub(a->position, path->to));
    if (way.best == INFINITY && short_by > a->asked.snap + 4 * level->tolerance)
        return FIND(finding, "nothing is in its way, but it ends %g from its goal", short_by);
    examination solid = examine(level, a, ASK_SWEEP, *path, true);
    if (solid.best < INFINITY && !a->hit_count && !a->stuck)
        return FIND(finding, "it reports no contact, but body %" PRIu64 " is in its way", solid.best_body);
    return true;
}

// The world as it stands when a sweep that takes time has gone this share of its way, about the shape's place then.
static examination examine_moment(const replica *level, const kept_answer *a, question_kind kind, double share) {
    kept_answer moment = *a;
    moment.at = a->at + share * (a->asked.until.tick - a->at);
    moment.asked.within = a->asked.shape.radius + 4 * level->tolerance;
    vec place = vec_lerp(a->asked.path.from, a->asked.path.to, share);
    return examine(level, &moment, kind, (segment){place, place}, kind == ASK_OVERLAP);
}

// A sphere that takes time overlaps nothing on its way, and touches the body that it hits.
static bool check_flight(const replica *level, const kept_answer *a, char *finding) {
    double end = a->hit_count ? a->measure : 1;
    for (int i = 0; end > 0 && i <= MOMENTS; i++) {
        examination e = examine_moment(level, a, ASK_OVERLAP, end * i / MOMENTS);
        if (e.best < INFINITY)
            return FIND(finding, "the server missed body %" PRIu64 " at %g", e.best_body, end * i / MOMENTS);
    }
    if (a->hit_count && examine_moment(level, a, ASK_NEAREST, end).reported[0] == INFINITY)
        return FIND(finding, "the server hit body %" PRIu64 " at %.17g, which it does not touch then", a->bodies[0],
                    end);
    return true;
}

static bool check_query(const replica *level, const kept_answer *a, char *finding) {
    const question *q = &a->asked;
    if (q->at.rewind && a->at != q->at.tick)
        return FIND(finding, "it was answered at tick %.17g, not %.17g", a->at, q->at.tick);
    if (q->until.rewind)
        return check_flight(level, a, finding);
    examination e = examine(level, a, q->kind, q->path, false);
    for (size_t i = 0; i < a->hit_count; i++)
        if (e.reported[i] == INFINITY)
            return FIND(finding, "the server hit body %" PRIu64 ", which brute force misses", a->bodies[i]);
    if (e.unreported && (q->kind == ASK_OVERLAP || !a->hit_count || (q->sight && a->hit_count < KEPT_HITS)))
        return FIND(finding, "the server missed body %" PRIu64, e.unreported);
    if (q->kind == ASK_OVERLAP || q->any || !a->hit_count)
        return true;
    double slack = SLACK * (q->kind == ASK_NEAREST ? a->match->level->metre : 1);
    if (fabs(a->measure - e.best) <= slack && e.reported[0] - e.best <= slack)
        return true;
    return FIND(finding, "the server hit body %" PRIu64 " at %.17g, brute force body %" PRIu64 " at %.17g",
                a->bodies[0], a->measure, e.best_body, e.best);
}

bool verify_answer(const replica *level, const kept_answer *answer, char reason[TALLY_TEXT]) {
    static const char *const kinds[] = {"", "ray", "sweep", "overlap", "nearest", "move"};
    kept_answer placed = *answer;
    placed.asked.path = anchored_path(answer);
    const question *q = &placed.asked;
    char finding[FINDING_MAX];
    if ((q->kind == ASK_MOVE ? check_move : check_query)(level, &placed, finding))
        return true;
    snprintf(reason, TALLY_TEXT,
             "match %zu, tick %" PRId64 ", %s from [%.17g, %.17g, %.17g] to [%.17g, %.17g, %.17g]: %s",
             answer->match->number, answer->tick, kinds[q->kind], q->path.from.x, q->path.from.y, q->path.from.z,
             q->path.to.x, q->path.to.y, q->path.to.z, finding);
    return false;
}

void verify_sample(const replica *level, const answer_sample *sample, double seconds, tally *figures) {
    int64_t deadline = clock_now() + clock_span(seconds);
    char later[TALLY_TEXT];
    for (size_t i = 0; i < sample->count && clock_now() < deadline && !load_interruption(); i++) {
        figures->wrong += !verify_answer(level, &sample->answers[i], figures->wrong ? later : figures->first_wrong);
        figures->checked++;
    }
}
