// World files on a disk.
#include "tools/archive/archive.h"
#include "tools/archive/read.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

char *archive_read(const char *path, size_t *size) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file)
        return NULL;
    enum { STEP = 1 << 16 };
    packer bytes = {0};
    size_t got = STEP;
    for (char *space; got == STEP && (space = pack_space(&bytes, STEP)); bytes.size -= STEP - got)
        got = fread(space, 1, STEP, file);
    int cause = bytes.failed ? ENOMEM : ferror(file) ? errno : 0;
    (void)fclose(file);
    if (cause)
        pack_free(&bytes);
    errno = cause;
    *size = bytes.size;
    return bytes.data;
}

static bool write_all(FILE *file, const packer *bytes) {
    return fwrite(bytes->data, 1, bytes->size, file) == bytes->size && fflush(file) == 0;
}

// Closes the file, which may be NULL.
static bool write_and_close(FILE *file, const packer *bytes, bool sync) {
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

bool archive_save(const char *path, const packer *bytes) {
    struct stat old;
    if (strcmp(path, "-") == 0)
        return write_all(stdout, bytes);
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) // A pipe or a device must not be renamed over.
        return write_and_close(fopen(path, "wb"), bytes, false);
    char resolved[PATH_MAX], draft[PATH_MAX + 32];
    if (exists && realpath(path, resolved))
        path = resolved;
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int descriptor = mkstemp(draft); // With the mode 0600.
    if (descriptor < 0)
        return false;
    if (write_and_close(fdopen(descriptor, "wb"), bytes, true) && rename(draft, path) == 0) {
        sync_folder(draft);
        return true;
    }
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}
