#include "tools/archive/archive.h"
#include "tools/cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char details[] =
    "The file holds the world's settings, named shapes and bodies as of one moment, also while others write to it. "
    "It takes the place of an older file only once it is whole and on disk. Read it back with collided import.\n\n"
    "  collided export arena.collided --world arena\n"
    "  collided import arena.collided --world arena";

static bool write_all(FILE *file, const packer *bytes) {
    return fwrite(bytes->data, 1, bytes->size, file) == bytes->size && fflush(file) == 0;
}

static bool write_file(const char *path, const char *mode, const packer *bytes, bool sync) {
    FILE *file = fopen(path, mode);
    if (!file)
        return false;
    bool written = write_all(file, bytes) && (!sync || fsync(fileno(file)) == 0);
    int cause = errno;
    if (fclose(file) != 0)
        return false;
    errno = cause;
    return written;
}

static void sync_folder(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static bool save(const char *path, const packer *bytes) {
    struct stat old;
    if (strcmp(path, "-") == 0)
        return write_all(stdout, bytes);
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) // A pipe or a device must not be renamed over.
        return write_file(path, "wb", bytes, false);
    char resolved[PATH_MAX], draft[PATH_MAX + 32];
    if (exists && realpath(path, resolved))
        path = resolved;
    snprintf(draft, sizeof draft, "%s.%d.part", path, (int)getpid());
    if (exists)
        umask(~old.st_mode & 0777);
    if (write_file(draft, "wbx", bytes, true) && rename(draft, path) == 0) {
        sync_folder(draft);
        return true;
    }
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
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
    packer bytes = {0};
    archive_counts counts;
    collided_client *client = remote_connect(&remote, &error);
    int status = EXIT_SUCCESS;
    if (!client || !archive_export(client, world, &bytes, &counts, &error))
        status = remote_fail("export", &error);
    else if (!save(path, &bytes))
        status = command_fail("export", "cannot write %s: %s", path, strerror(errno));
    else if (strcmp(path, "-") != 0)
        printf("exported %" PRIu64 " %s and %" PRIu64 " named %s, %zu bytes\n", counts.bodies,
               counts.bodies == 1 ? "body" : "bodies", counts.shapes, counts.shapes == 1 ? "shape" : "shapes",
               bytes.size);
    collided_close(client);
    pack_free(&bytes);
    return status;
}
