#include "tools/import/file.h"

#include "tools/import/heap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns what went wrong, or NULL.
static const char *read_whole(int descriptor, blob *out) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
    if (status.st_size > LEVEL_MAX_FILE_BYTES)
        return "it is larger than the limit of 1 GiB";
    if (status.st_size == 0)
        return "it is empty";
    out->data = heap_alloc((size_t)status.st_size + 1);
    while (out->size < (size_t)status.st_size) {
        ssize_t got = read(descriptor, out->data + out->size, (size_t)status.st_size - out->size);
        if (got <= 0)
            return got < 0 ? strerror(errno) : "it shrank while it was read";
        out->size += (size_t)got;
    }
    out->data[out->size] = '\0';
    static const char pointer[] = "version https://git-lfs";
    return strncmp(out->data, pointer, sizeof pointer - 1) == 0 ? "it is a Git LFS pointer; run git lfs pull" : NULL;
}

bool file_read(level *l, const char *path, const char *referrer, blob *out) {
    *out = (blob){0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); // Opening a pipe would wait.
    const char *problem = descriptor < 0 ? strerror(errno) : read_whole(descriptor, out);
    if (descriptor >= 0)
        close(descriptor);
    if (!problem)
        return true;
    free(out->data);
    *out = (blob){0};
    if (referrer)
        return level_fail(l, "%s: cannot read %s: %s", referrer, path, problem);
    return level_fail(l, "cannot read %s: %s", path, problem);
}

// Respells the name that starts at `name` and ends `path`, if its folder holds exactly one like it.
static void match_case(char *path, char *name) {
    char *folder = name == path ? heap_print(".") : heap_print("%.*s", (int)(name - path), path);
    DIR *listing = opendir(folder);
    free(folder);
    if (!listing)
        return;
    char found[sizeof((struct dirent *)0)->d_name];
    size_t matches = 0, length = strlen(name);
    for (struct dirent *entry; (entry = readdir(listing));)
        if (strcasecmp(entry->d_name, name) == 0 && matches++ == 0)
            memcpy(found, entry->d_name, length);
    if (matches == 1)
        memcpy(name, found, length);
    closedir(listing);
}

char *file_read_reference(level *l, const char *referrer, const char *reference, blob *out) {
    if (l->loader)
        return l->loader(l, referrer, reference, out);
    const char *slash = strrchr(referrer, '/');
    int folder = slash && reference[0] != '/' ? (int)(slash + 1 - referrer) : 0;
    char *path = heap_print("%.*s%s", folder, referrer, reference);
    for (char *name = path + folder; *name;) {
        size_t length = strcspn(name, "/\\");
        bool last = name[length] == '\0';
        name[length] = '\0';
        if (length > 0 && access(path, F_OK) != 0)
            match_case(path, name);
        if (last)
            break;
        name[length] = '/';
        name += length + 1;
    }
    if (file_read(l, path, referrer, out))
        return path;
    free(path);
    return NULL;
}

bool file_as_text(level *l, const char *path, blob *file) {
    return text_normalise(file) ||
           level_fail(l, "%s: expected text in UTF-8, Latin-1, or UTF-16 with a BOM, but byte %zu is a zero", path,
                      strlen(file->data) + 1);
}

json_t *file_as_json(level *l, const char *path, blob text) {
    // Jansson takes no NUL in a key, and a name with one would be cut short. U+FFFD takes as many bytes to write.
    for (size_t i = 0; i + 6 <= text.size; i += text.data[i] == '\\' ? 2 : 1)
        if (text.data[i] == '\\' && memcmp(text.data + i + 1, "u0000", 5) == 0)
            memcpy(text.data + i + 2, (char[]){'F', 'F', 'F', 'D'}, 4);
    json_error_t error;
    json_t *root = json_loadb(text.data, text.size, JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        level_fail(l, "%s:%d:%d: not valid JSON: %s", path, error.line, error.column, error.text);
    return root;
}
