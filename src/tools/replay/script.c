#include "tools/replay/script.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    text name;
    uint32_t number;
    bool known; // The recording shows how the world that now has the name began.
} named_world;

static int by_name(const void *a, const void *b) {
    return text_compare(((const named_world *)a)->name, ((const named_world *)b)->name);
}

// NULL if memory ran out.
static named_world *find_world(script *s, void **names, text name) {
    named_world **found = tfind(&(named_world){.name = name}, names, by_name);
    if (found)
        return *found;
    named_world *added = malloc(sizeof *added);
    if (added)
        *added = (named_world){name, (uint32_t)s->world_count++, false};
    if (added && tsearch(added, names, by_name))
        return added;
    free(added);
    return NULL;
}

// False if memory ran out.
static bool add_step(script *s, void **names, script_step step, const recorded_exchange *e) {
    bool makes = exchange_makes_world(e);
    text from = loose_text(makes ? loose_get(e->params, "from") : NULL);
    named_world *world = find_world(s, names, loose_text(loose_get(e->params, "world")));
    named_world *source = from.size ? find_world(s, names, from) : NULL;
    if (!world || (from.size && !source))
        return false;
    if (makes)
        world->known = !source || source->known;
    if (!world->known) {
        s->skipped++;
        return true;
    }
    step.world = world->number;
    step.source = source ? source->number : NO_WORLD;
    step.call = e->call;
    s->durable |= makes && object_bool(loose_get(e->params, "durable"));
    if (step.entry.kind == ENTRY_OPENING && s->count == s->opening_count) {
        s->opening_count++;
    } else {
        s->start = s->count == s->opening_count || step.entry.time < s->start ? step.entry.time : s->start;
        s->end = step.entry.time > s->end ? step.entry.time : s->end;
    }
    s->count++;
    return pack_bytes(&s->storage, (const char *)&step, sizeof step) == 0;
}

// After a crash a file system may show the part that it had not written yet as zeros.
static size_t without_final_zeros(const script *s) {
    size_t size = s->size;
    while (size > RECORDING_HEADER_BYTES && !s->bytes[size - 1])
        size--;
    return size;
}

static entry_state check_entry(const script *s, size_t at, recording_entry *entry) {
    entry_state state = recording_read_entry(s->bytes + at, s->size - at, entry);
    if (state == ENTRY_CUT ||
        (state == ENTRY_WHOLE && recording_entry_is_sound(s->bytes + at, recording_entry_size(entry))))
        return state;
    size_t written = without_final_zeros(s);
    return written <= at || recording_read_entry(s->bytes + at, written - at, entry) == ENTRY_CUT ? ENTRY_CUT
                                                                                                  : ENTRY_DAMAGED;
}

static bool read_steps(script *s, const char *path, void **names, collided_error *error) {
    size_t at = RECORDING_HEADER_BYTES;
    for (script_step step = {.number = 1};; step.number++) {
        entry_state state = check_entry(s, at, &step.entry);
        if (state == ENTRY_CUT) {
            snprintf(s->ending, sizeof s->ending,
                     "The recording is cut short after entry %" PRIu64
                     ", at byte %zu of %zu, and was played up to there.",
                     step.number - 1, at, s->size);
            return true;
        }
        if (state == ENTRY_WHOLE && step.entry.kind == ENTRY_END) {
            if (step.entry.request_size)
                snprintf(s->ending, sizeof s->ending, "The recording ended before the server did: %s.",
                         quote((text){step.entry.request, step.entry.request_size}).string);
            at += recording_entry_size(&step.entry);
            return at == s->size || remote_error(error, "", "%s has more bytes after its end, at byte %zu", path, at);
        }
        recorded_exchange e = {0};
        bool sound = state == ENTRY_WHOLE && exchange_unpack(&step.entry, &e);
        bool added = sound && add_step(s, names, step, &e);
        exchange_free(&e);
        if (!sound)
            return remote_error(error, "", "%s is damaged in entry %" PRIu64 "; its first %zu bytes can be played",
                                path, step.number, at);
        if (!added)
            return remote_error(error, "", "out of memory");
        at += recording_entry_size(&step.entry);
    }
}

// Maps a file, and reads a pipe.
static bool load_bytes(script *s, int file) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    void *mapping = status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (mapping != MAP_FAILED) {
        *s = (script){.bytes = mapping, .size = (size_t)status.st_size, .mapped = true};
        return true;
    }
    packer all = {0};
    char chunk[1 << 16];
    ssize_t size;
    while ((size = read(file, chunk, sizeof chunk)) > 0 && pack_bytes(&all, chunk, (size_t)size) == 0)
        if (all.size >= RECORDING_HEADER_BYTES && !recording_version(all.data, all.size))
            break;
    *s = (script){.bytes = all.data, .size = all.size};
    return size >= 0 && !all.failed;
}

bool script_open(script *s, const char *path, collided_error *error) {
    *s = (script){0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool loaded = file >= 0 && load_bytes(s, file);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (!loaded)
        return remote_error(error, "", "cannot read %s: %s", path, strerror(cause));
    unsigned version = recording_version(s->bytes, s->size);
    if (!version)
        return remote_error(error, "", "%s was not written by collided serve --record", path);
    if (version != RECORDING_VERSION)
        return remote_error(error, "",
                            "%s has format version %u, and this program reads version %d: use a newer collided", path,
                            version, RECORDING_VERSION);
    void *names = NULL;
    bool read = read_steps(s, path, &names, error);
    tdestroy(names, free);
    s->steps = (script_step *)s->storage.data;
    return read && (s->count > s->opening_count || remote_error(error, "", "%s holds no request that can be played%s%s",
                                                                path, *s->ending ? ". " : "", s->ending));
}

void script_close(script *s) {
    if (s->mapped)
        munmap(s->bytes, s->size);
    else
        free(s->bytes);
    pack_free(&s->storage);
}
