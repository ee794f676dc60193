// Finds somewhere to stand in a level that we know nothing about.
#include "tools/demo/scene.h"

enum { GRID = 24, SPOTS_MAX = 4 * GRID * GRID, HEADINGS = 16 };

// A character is this share of the level's size at most, and needs this many heights of room on every side.
static const double HEIGHT_SHARE = 1.0 / 18, ROOM_NEEDED = 2.2;

static vec grid_point(const scene *s, int index, double level) {
    int row = index / GRID, column = index % GRID;
    vec extent = vec_sub(s->high, s->low);
    double across = (column + 0.5) / GRID, along = (row + 0.5) / GRID;
    if (s->dim == 2)
        return vec_add(s->low, vec_of(extent.x * across, extent.y * along, 0));
    return vec_of(s->low.x + extent.x * across, level, s->low.z + extent.z * along);
}

// In 3D, the floors under a grid; in 2D, the grid itself. Returns their number, or -1.
static int find_spots(scene *s, vec spots[SPOTS_MAX]) {
    collided_batch_clear(s->batch);
    for (int i = 0; i < GRID * GRID; i++) {
        spots[i] = grid_point(s, i, s->high.y + s->height);
        collided_batch_ray(s->batch, &(collided_ray){.from = to_client(spots[i]),
                                                     .to = to_client(grid_point(s, i, s->low.y - s->height)),
                                                     .mode = COLLIDED_ALL,
                                                     .limit = SPOTS_MAX / (GRID * GRID)});
    }
    if (s->dim == 2)
        return GRID * GRID;
    if (!collided_batch_run(s->batch, &s->error))
        return -1;
    int count = 0;
    for (size_t i = 0; i < GRID * GRID; i++) {
        const collided_result *below = collided_batch_result(s->batch, i);
        for (const collided_hit *hit = below->hits; hit < below->hits + below->hit_count; hit++)
            if (hit->normal.y > 0.9 && !hit->back)
                spots[count++] = from_client(hit->point);
    }
    return count;
}

// Looks all round, and lastly up.
static void look_around(scene *s, vec spot) {
    vec from = scene_raise(s, spot, 0.1);
    for (int i = 0; i <= HEADINGS; i++) {
        vec heading = i < HEADINGS || s->dim == 2 ? scene_heading(s, (double)i / HEADINGS) : vec_of(0, 1, 0);
        collided_batch_ray(s->batch, &(collided_ray){.from = to_client(from),
                                                     .to = to_client(vec_step(from, heading, scene_size(s))),
                                                     .fields = COLLIDED_FIELD_T | COLLIDED_FIELD_BACK});
    }
}

typedef struct {
    double height, score;
    int farthest; // The heading with the farthest wall.
} rating;

// The best spot has room enough, and walls around it to look at. One that sees the backs of triangles is behind the
// scenes: in a wall, or under the floor.
static rating rate_spot(const scene *s, vec spot, size_t first_ray) {
    rating rated = {.height = s->height};
    double walls = 0, farthest = 0, penalty = 1;
    for (int i = 0; i <= HEADINGS; i++) {
        const collided_result *seen = collided_batch_result(s->batch, first_ray + (size_t)i);
        if (!seen->hit_count)
            continue;
        double distance = seen->hits->t * scene_size(s);
        rated.height = fmin(rated.height, distance / (i < HEADINGS ? ROOM_NEEDED : 1.2));
        walls += 1.0 / HEADINGS;
        penalty *= s->dim == 3 && seen->hits->back ? 0.5 : 1;
        if (i < HEADINGS && distance > farthest) {
            farthest = distance;
            rated.farthest = i;
        }
    }
    double off_center = vec_length(vec_sub(spot, vec_lerp(s->low, s->high, 0.5))) / scene_size(s);
    rated.score = sqrt(rated.height / s->height) * (0.2 + walls) * (1 - off_center) * penalty;
    return rated;
}

bool scene_find_stage(scene *s) {
    vec spots[SPOTS_MAX];
    s->height = scene_size(s) * HEIGHT_SHARE;
    int count = find_spots(s, spots);
    collided_batch_clear(s->batch);
    for (int i = 0; i < count; i++)
        look_around(s, spots[i]);
    if (count < 0 || !collided_batch_run(s->batch, &s->error))
        return false;

    // With no room anywhere, the stage is just off the level.
    vec middle = vec_lerp(s->low, s->high, 0.5);
    s->stage = vec_of(middle.x, s->high.y + (s->dim == 3 ? 0.1 : ROOM_NEEDED) * s->height, middle.z);
    rating best = {.height = s->height};
    for (int i = 0; i < count; i++) {
        rating rated = rate_spot(s, spots[i], (size_t)i * (HEADINGS + 1));
        if (rated.score > best.score && rated.height > s->height / 16) {
            best = rated;
            s->stage = spots[i];
        }
    }
    s->height = best.height;
    double turns = s->dim == 3 ? (double)best.farthest / HEADINGS : 0;
    s->ahead = scene_heading(s, turns);
    s->side = scene_heading(s, turns + 0.25);
    return true;
}
