// A ray tracer whose rays are the server's: one batch for what is seen, and one for the light that reaches it.
#include "engine/base/random.h"
#include "tools/demo/scene.h"

enum { SAMPLES = 4, ROWS_MAX = 64 };

static const color NIGHT = {0.07, 0.08, 0.12}, SUNLIGHT = {1, 0.93, 0.8}, SKYLIGHT = {0.3, 0.34, 0.46};
static const vec SUN = {{-0.28, 0.8, 0.53}};

camera scene_overview(const scene *s, picture *out) {
    vec extent = vec_sub(s->high, s->low), right = vec_of(1, 0, 0), down = vec_of(0, 1, 0);
    camera view = {.center = vec_step(s->low, extent, 0.5), .eye = s->dim == 2 ? &s->stage : NULL};
    if (s->dim == 3) {
        // From the side that lays the level's length across the picture.
        vec forward = vec_unit(extent.z > 1.2 * extent.x ? vec_of(-1, -0.8, -0.4) : vec_of(-0.5, -0.7, -1));
        right = vec_unit(vec_cross(forward, vec_of(0, 1, 0)));
        down = vec_cross(forward, right);
        view.forward = vec_scale(forward, 1.5 * scene_size(s));
    }
    double wide = fabs(right.x) * extent.x + fabs(right.y) * extent.y + fabs(right.z) * extent.z;
    double tall = fabs(down.x) * extent.x + fabs(down.y) * extent.y + fabs(down.z) * extent.z;
    double step = fmax(wide / (out->width - 2), tall / (fmin(ROWS_MAX, 0.56 * out->width) - 2));
    out->height = 2 * (int)ceil(tall / step / 2 + 1);
    view.right = vec_scale(right, step);
    view.down = vec_scale(down, step);
    return view;
}

static vec sample_point(const camera *view, const picture *out, size_t sample) {
    size_t index = sample / SAMPLES, row = index / (size_t)out->width, column = index % (size_t)out->width;
    double x = (double)column + (sample & 1 ? 0.75 : 0.25) - out->width / 2.0;
    double y = (double)row + (sample & 2 ? 0.75 : 0.25) - out->height / 2.0;
    return vec_add(view->center, vec_add(vec_scale(view->right, x), vec_scale(view->down, y)));
}

static collided_ray sight_ray(const scene *s, const camera *view, vec point, size_t sample) {
    // In 2D a pixel's samples form a cross, which no thin wall slips through.
    vec diagonal = vec_add(view->right, vec_scale(view->down, (sample & 1) == (sample >> 1 & 1) ? 1 : -1));
    vec reach = s->dim == 2 ? vec_scale(diagonal, 0.25) : vec_scale(view->forward, 0.5);
    collided_ray ray = {.from = to_client(vec_sub(point, reach)),
                        .to = to_client(vec_add(point, reach)),
                        .at = view->at,
                        .fields =
                            COLLIDED_FIELD_OWNER | COLLIDED_FIELD_POINT | COLLIDED_FIELD_NORMAL | COLLIDED_FIELD_BACK};
    if (s->dim == 3 && view->eye) {
        ray.from = to_client(*view->eye);
        ray.to = to_client(vec_add(*view->eye, vec_scale(vec_unit(vec_sub(point, *view->eye)), 2 * scene_size(s))));
    } else if (s->dim == 3) {
        ray.mode = COLLIDED_ALL;
        ray.limit = 6;
    }
    return ray;
}

// Seen from outside, the backs of roofs and walls are cut away.
static collided_hit first_front(const collided_result *result) {
    for (size_t i = 0; i < result->hit_count; i++)
        if (!result->hits[i].back)
            return result->hits[i];
    return result->hit_count ? result->hits[result->hit_count - 1] : (collided_hit){0};
}

static collided_ray light_ray(const scene *s, const camera *view, vec point, const collided_hit *seen) {
    collided_ray ray = {.at = view->at, .mode = COLLIDED_ANY, .fields = COLLIDED_FIELD_BACK};
    if (s->dim == 2) {
        ray.from = to_client(*view->eye);
        ray.to = to_client(point);
        ray.filter.ignore_owner = WALKER;
    } else if (seen->body) {
        vec surface = vec_add(from_client(seen->point), vec_scale(from_client(seen->normal), 0.02 * s->height));
        ray.from = to_client(vec_step(surface, SUN, scene_size(s)));
        ray.to = to_client(surface);
        ray.mode = COLLIDED_CLOSEST;
    }
    return ray;
}

static color paint_of(const scene *s, const collided_hit *seen) {
    static const color stones[] = {{0.85, 0.78, 0.66}, {0.62, 0.7, 0.8}, {0.8, 0.68, 0.55}, {0.72, 0.74, 0.76}};
    if (seen->body < FIRST_LEVEL_BODY)
        return seen->owner == WALKER ? (color){0.1, 0.9, 1} : (color){1, 0.25, 0.2};
    color stone = stones[mix64(seen->body) % (sizeof stones / sizeof *stones)];
    if (s->dim == 2 || seen->normal.y < 0.75)
        return stone;
    double altitude = (seen->point.y - s->low.y) / fmax(s->high.y - s->low.y, s->height);
    double tiles = floor(seen->point.x / s->height + 0.01) + floor(seen->point.z / s->height + 0.01);
    return color_scale(color_mix((color){0.4, 0.6, 0.38}, stone, fmin(2 * altitude, 1)),
                       fmod(tiles, 2) != 0 ? 1 : 0.92);
}

static pixel shade(const scene *s, const camera *view, vec point, const collided_hit *seen, bool lit) {
    if (!seen->body && s->dim == 2 && lit) {
        double distance = vec_length(vec_sub(point, *view->eye)) / scene_size(s);
        return (pixel){color_mix(NIGHT, (color){0.6, 0.5, 0.25}, 0.9 / (1 + 5 * distance)), 0};
    }
    if (!seen->body)
        return (pixel){NIGHT, ' '};
    pixel shaded = {paint_of(s, seen), (char)(seen->body < FIRST_LEVEL_BODY ? '@' : 0)};
    if (s->dim == 3) {
        double facing = vec_dot(from_client(seen->normal), SUN);
        double sun = lit ? 0.75 * fmax(facing, 0) : 0;
        double sky = 1 + 0.25 * seen->normal.x + 0.15 * seen->normal.y + (shaded.letter ? 1 : 0);
        shaded.color.red *= SUNLIGHT.red * sun + SKYLIGHT.red * sky;
        shaded.color.green *= SUNLIGHT.green * sun + SKYLIGHT.green * sky;
        shaded.color.blue *= SUNLIGHT.blue * sun + SKYLIGHT.blue * sky;
    }
    return shaded;
}

static bool trace(scene *s, const camera *view, picture *out, collided_hit *seen, size_t samples) {
    collided_batch_clear(s->batch);
    for (size_t i = 0; i < samples; i++) {
        collided_ray ray = sight_ray(s, view, sample_point(view, out, i), i);
        collided_batch_ray(s->batch, &ray);
    }
    if (!collided_batch_run(s->batch, &s->error))
        return false;
    for (size_t i = 0; i < samples; i++)
        seen[i] = first_front(collided_batch_result(s->batch, i));

    collided_batch_clear(s->batch);
    for (size_t i = 0; i < samples; i++) {
        if (s->dim == 3 && !seen[i].body)
            continue;
        collided_ray ray = light_ray(s, view, sample_point(view, out, i), &seen[i]);
        collided_batch_ray(s->batch, &ray);
    }
    return collided_batch_run(s->batch, &s->error);
}

// Returns how many light rays there were.
static size_t develop(const scene *s, const camera *view, picture *out, const collided_hit *seen, size_t samples) {
    size_t light_rays = 0;
    for (size_t i = 0; i < samples; i++) {
        const collided_result *light =
            s->dim == 2 || seen[i].body ? collided_batch_result(s->batch, light_rays++) : NULL;
        // A roof that is cut away casts no shadow.
        bool lit = light && (!light->hit_count || (s->dim == 3 && light->hits->back));
        pixel sample = shade(s, view, sample_point(view, out, i), &seen[i], lit), *whole = &out->pixels[i / SAMPLES];
        whole->color = color_mix(whole->color, sample.color, 1.0 / (double)(i % SAMPLES + 1));
        if (i % SAMPLES == 0 || whole->letter == ' ' || sample.letter > ' ')
            whole->letter = sample.letter;
    }
    return light_rays;
}

bool scene_draw(scene *s, const camera *view, picture *out, size_t *rays) {
    size_t samples = (size_t)out->width * (size_t)out->height * SAMPLES;
    collided_hit *seen = calloc(samples, sizeof *seen);
    out->pixels = calloc(samples / SAMPLES, sizeof *out->pixels);
    if (!seen || !out->pixels) {
        free(seen);
        return remote_error(&s->error, "", "out of memory");
    }
    bool traced = trace(s, view, out, seen, samples);
    if (traced)
        *rays += samples + develop(s, view, out, seen, samples);
    free(seen);
    return traced;
}
