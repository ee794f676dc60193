// The C contender of `compare`: bench_client_rays columns|builder ADDRESS FOLDER prints the median microseconds of a
// batch, and the hits in all.
#include <collided.h>
#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIZE = 1000, DISTINCT = 100, BATCHES = 1000 };

typedef float column[SIZE][3];

static column starts[DISTINCT], ends[DISTINCT];
static collided_error error;

static void require(bool holds, const char *problem) {
    if (!holds) {
        fprintf(stderr, "bench_client_rays: %s\n", problem);
        exit(1);
    }
}

static void read_columns(const char *folder, const char *name, column *columns) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    require(file && fread(columns, sizeof(column), DISTINCT, file) == DISTINCT, "cannot read the rays");
    fclose(file);
}

static void pack_text(msgpack_packer *packer, const char *text) {
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static size_t count_bodies(const msgpack_object *result) {
    size_t hits = 0;
    for (uint32_t i = 0; i < result->via.map.size; i++) {
        const msgpack_object_kv *entry = &result->via.map.ptr[i];
        if (entry->key.via.str.size != 4 || memcmp(entry->key.via.str.ptr, "body", 4) != 0)
            continue;
        for (size_t row = 0; row < SIZE; row++) {
            uint64_t body;
            memcpy(&body, entry->val.via.bin.ptr + row * sizeof body, sizeof body);
            hits += body != 0;
        }
    }
    return hits;
}

static size_t cast_columns(collided_batch *batch, size_t index) {
    static msgpack_sbuffer op;
    msgpack_packer packer;
    msgpack_sbuffer_clear(&op);
    msgpack_packer_init(&packer, &op, msgpack_sbuffer_write);
    msgpack_pack_map(&packer, 5);
    pack_text(&packer, "op");
    pack_text(&packer, "ray");
    pack_text(&packer, "count");
    msgpack_pack_int(&packer, SIZE);
    pack_text(&packer, "from");
    msgpack_pack_bin_with_body(&packer, starts[index], sizeof(column));
    pack_text(&packer, "to");
    msgpack_pack_bin_with_body(&packer, ends[index], sizeof(column));
    pack_text(&packer, "fields");
    msgpack_pack_array(&packer, 2);
    pack_text(&packer, "body");
    pack_text(&packer, "t");
    collided_batch_raw(batch, op.data, op.size);
    require(collided_batch_run(batch, &error), error.message);
    return count_bodies(collided_batch_result(batch, 0)->raw);
}

static size_t cast_one_by_one(collided_batch *batch, size_t index) {
    for (size_t row = 0; row < SIZE; row++) {
        const float *from = starts[index][row], *to = ends[index][row];
        collided_batch_ray(batch, &(collided_ray){.from = {from[0], from[1], from[2]},
                                                  .to = {to[0], to[1], to[2]},
                                                  .fields = COLLIDED_FIELD_BODY | COLLIDED_FIELD_T});
    }
    require(collided_batch_run(batch, &error), error.message);
    size_t hits = 0;
    for (size_t row = 0; row < SIZE; row++)
        hits += collided_batch_result(batch, row)->hit_count;
    return hits;
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int by_value(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

int main(int argc, char **argv) {
    require(argc == 4, "expected columns|builder ADDRESS FOLDER");
    read_columns(argv[3], "from", starts);
    read_columns(argv[3], "to", ends);
    collided_client *client = collided_connect(argv[2], NULL, &error);
    require(client, error.message);
    collided_world *world = collided_world_open(client, "bench", &error);
    require(world, error.message);
    collided_batch *batch = collided_batch_new(world);
    require(batch, "out of memory");

    size_t (*cast)(collided_batch *, size_t) = strcmp(argv[1], "columns") == 0 ? cast_columns : cast_one_by_one;
    double times[BATCHES];
    size_t hits = 0;
    for (size_t i = 0; i < BATCHES; i++) {
        double began = microseconds();
        collided_batch_clear(batch);
        hits += cast(batch, i % DISTINCT);
        times[i] = microseconds() - began;
    }
    qsort(times, BATCHES, sizeof *times, by_value);
    printf("%f %zu\n", times[BATCHES / 2], hits);

    collided_batch_free(batch);
    collided_world_free(world);
    collided_close(client);
    return 0;
}
