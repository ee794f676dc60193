#include "tools/archive/archive.h"
#include "tools/cli/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

static const char details[] =
    "The file holds the world's settings, named shapes and bodies as of one moment, also while others write to it. "
    "It takes the place of an older file only once it is whole and on disk, and only its owner may read it. Read it "
    "back with collided import.\n\n"
    "  collided export arena.collided --world arena\n"
    "  collided import arena.collided --world arena";

static void print_summary(const packer *file) {
    uint64_t bodies = 0, shapes = 0;
    world_file a;
    msgpack_unpacked op;
    msgpack_unpacked_init(&op);
    for (bool open = collided_file_open(file->data, file->size, &a, &(collided_error){0});
         open && collided_file_next(&a.ops, a.end, &op);) {
        const msgpack_object *kind = object_get(&op.data, "op");
        bodies += object_is(kind, "put");
        shapes += object_is(kind, "define");
        shapes -= object_is(kind, "undefine");
    }
    msgpack_unpacked_destroy(&op);
    printf("exported %" PRIu64 " %s and %" PRIu64 " named %s, %zu bytes\n", bodies, bodies == 1 ? "body" : "bodies",
           shapes, shapes == 1 ? "shape" : "shapes", file->size);
}

int export_main(int argc, char **argv) {
    const char *path = NULL, *world = NULL;
    remote_flags remote = {0};
    const flag flags[] = {
        {NULL, "FILE", "The file to write, or - for standard output.", .text = &path, .required = true},
        {"world", "NAME", "The world to export.", .text = &world, .required = true},
        REMOTE_FLAGS(remote),
        {0},
    };
    flags_parse(
        &(command_line){.name = "export", .summary = "Write a world to a file.", .details = details, .flags = flags},
        argc, argv);
    signal(SIGXFSZ, SIG_IGN);

    collided_error error;
    packer file = {0};
    collided_client *client = remote_connect(&remote, &error);
    collided_world *source = client ? collided_world_open(client, world, &error) : NULL;
    int status = EXIT_SUCCESS;
    if (!source || !(file.data = collided_world_export(source, &file.size, &error)))
        status = remote_fail("export", &error);
    else if (!archive_save(path, &file))
        status = command_fail("export", "cannot write %s: %s", path, strerror(errno));
    else if (strcmp(path, "-") != 0)
        print_summary(&file);
    collided_world_free(source);
    collided_close(client);
    free(file.data);
    return status;
}
