// Casts one ray at the server in argv[1] and prints its t. It is both C and C++.
#include <collided.h>
#include <stdio.h>

static collided_world_options options;
static collided_shape ball;
static collided_put put;
static collided_ray ray;

int main(int argc, char **argv) {
    options.dim = 3;
    options.replace = true;
    ball.type = COLLIDED_SPHERE;
    ball.radius = 1;
    put.body = 1;
    put.shape = &ball;
    ray.from.x = 4;

    collided_error error;
    collided_client *client = collided_connect(argv[argc - 1], NULL, &error);
    collided_world *world = client ? collided_world_create(client, "user", &options, &error) : NULL;
    collided_batch *batch = world ? collided_batch_new(world) : NULL;
    if (!batch)
        return 1;
    collided_batch_put(batch, &put);
    size_t shot = collided_batch_ray(batch, &ray);
    if (collided_batch_run(batch, &error))
        printf("%g\n", collided_batch_result(batch, shot)->hits[0].t);
    collided_batch_free(batch);
    collided_world_free(world);
    collided_close(client);
    return 0;
}
