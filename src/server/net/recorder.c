#include "server/net/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/recording/recording.h"
#include "common/system/clock.h"
#include "common/system/log.h"
#include "common/system/thread.h"
#include "engine/base/memory.h"
#include "engine/wire/pack.h"
#include "server/net/opening.h"
#include "server/service/record_hook.h"

// One entry of any size may join a queue that is shorter than this.
enum { MOST_QUEUED = 64 << 20 };
enum { PAUSE_MILLISECONDS = 10, END_BYTES = 128 };

#define STOP_PATIENCE (5 * CLOCK_SECOND)

static const char DISK_BEHIND[] = "the disk could not keep up", NO_MEMORY[] = "memory ran out",
                  AT_CAP[] = "it reached --max-record";

// A request's place in the file. It is taken when the request takes effect, and settled when it finishes.
typedef struct place {
    struct place *next;
    bool settled;
    char *bytes; // NULL if the request is not recorded.
    size_t size;
    const char *loss; // Why it should have been, but is not.
} place;

typedef struct {
    record_hook record_hook;
    pthread_t thread;
    int64_t clock_offset; // From clock_now to Unix time.
    atomic_size_t queued;
    _Atomic int64_t give_up_at;      // 0 until the server stops.
    _Atomic(const char *) closed_by; // Once set, no request gets a place.

    pthread_mutex_t mutex;
    place *first, *last;

    // The writer's.
    int file; // -1 once the recording has ended.
    uint64_t size, most_bytes;
} recorder;

// The requests' side

static void settle(recorder *self, place *p, char *bytes, size_t size, const char *loss) {
    pthread_mutex_lock(&self->mutex);
    *p = (place){p->next, true, bytes, size, loss};
    pthread_mutex_unlock(&self->mutex);
}

static void take_place(record_hook *w, request *r) {
    recorder *self = (recorder *)w;
    if (r->place)
        settle(self, r->place, NULL, 0, NULL);
    r->place = NULL;
    if (self->closed_by)
        return;
    place *p = memory_zeroed(1, sizeof *p);
    pthread_mutex_lock(&self->mutex);
    if (p && !self->closed_by) {
        *(self->first ? &self->last->next : &self->first) = p;
        r->place = self->last = p;
    } else if (!self->closed_by) {
        self->closed_by = NO_MEMORY;
    }
    pthread_mutex_unlock(&self->mutex);
    if (!r->place)
        memory_free(p);
}

// A hello holds a token, and so might any message whose keys were not accepted. Refusals for want of access, room or
// time changed nothing, and would not come again in a replay.
static bool is_recorded(const request *r) {
    error_code code = r->failure.code;
    if (r->method != METHOD_BATCH && r->method != METHOD_CREATE && r->method != METHOD_DROP && r->method != METHOD_INFO)
        return false;
    return !code || code == ERROR_NO_SHAPE || code == ERROR_STALE_TICK || code == ERROR_STALE_EPOCH ||
           code == ERROR_STALE_REVISION;
}

static void copy_request(recorder *self, const request *r) {
    buffer refusal = {0};
    if (r->failure.code) {
        rpc_pack_error(&refusal, false, r->call.id, &r->failure);
    }
    const buffer *reply = r->failure.code ? &refusal : &r->reply;
    recording_entry entry = {
        ENTRY_TRAFFIC, r->started + self->clock_offset, r->message.data, reply->data, r->message.size, reply->size};
    size_t size = recording_entry_size(&entry);
    bool behind = self->queued >= MOST_QUEUED;
    char *bytes = behind || reply->failed || !memory_has_room(size, MARGIN_FOR_GROWTH) ? NULL : memory_alloc(size);
    const char *loss = bytes ? NULL : behind ? DISK_BEHIND : NO_MEMORY;
    if (bytes) {
        recording_write_entry(&entry, bytes);
        self->queued += size;
    } else if (!atomic_exchange(&self->closed_by, loss)) {
        log_warning("recording no further requests: %s", loss);
    }
    settle(self, r->place, bytes, bytes ? size : 0, loss);
    buffer_free(&refusal);
}

static void note_request(record_hook *w, request *r) {
    recorder *self = (recorder *)w;
    bool wanted = is_recorded(r);
    if (wanted && !r->place)
        take_place(w, r);
    if (r->place && wanted)
        copy_request(self, r);
    else if (r->place)
        settle(self, r->place, NULL, 0, NULL);
    r->place = NULL;
}

// The writer's side

static bool write_bytes(recorder *self, const char *bytes, size_t size) {
    while (size) {
        if (self->give_up_at && clock_now() > self->give_up_at) {
            errno = ETIMEDOUT;
            return false;
        }
        ssize_t written = write(self->file, bytes, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (written < 0) {
            poll(&(struct pollfd){self->file, POLLOUT, 0}, 1, PAUSE_MILLISECONDS);
            continue;
        }
        bytes += written;
        size -= (size_t)written;
        self->size += (size_t)written;
    }
    return true;
}

static void close_file(recorder *self, bool sound) {
    // A pipe cannot be synced.
    if (!sound || (fsync(self->file) != 0 && errno != EINVAL))
        log_error("the recording is cut short: cannot write it: %s", strerror(errno));
    close(self->file);
    self->file = -1;
    self->closed_by = "";
}

static void end_recording(recorder *self, const char *reason) {
    char bytes[END_BYTES];
    recording_entry entry = {ENTRY_END, clock_now() + self->clock_offset, reason, NULL, strlen(reason), 0};
    size_t size = recording_entry_size(&entry);
    recording_write_entry(&entry, bytes);
    recording_seal_entry(bytes, size);
    if (*reason)
        log_warning("the recording has ended: %s", reason);
    close_file(self, write_bytes(self, bytes, size));
}

static void write_entry(recorder *self, char *bytes, size_t size) {
    if (self->size + size + END_BYTES > self->most_bytes) {
        end_recording(self, AT_CAP);
        return;
    }
    recording_seal_entry(bytes, size);
    if (!write_bytes(self, bytes, size))
        close_file(self, false);
}

// NULL if the next is not settled yet. *drained tells that the queue is empty, and closed for good.
static place *take_settled(recorder *self, bool *drained) {
    pthread_mutex_lock(&self->mutex);
    place *p = self->first && self->first->settled ? self->first : NULL;
    *drained = !self->first && self->closed_by;
    if (p)
        self->first = p->next;
    pthread_mutex_unlock(&self->mutex);
    return p;
}

static void *write_queue(void *context) {
    recorder *self = context;
    for (bool drained = false; !drained;) {
        place *p = take_settled(self, &drained);
        if (!p && self->give_up_at && clock_now() > self->give_up_at)
            break;
        if (!p) {
            poll(NULL, 0, PAUSE_MILLISECONDS);
            continue;
        }
        if (self->file >= 0 && p->loss)
            end_recording(self, p->loss);
        else if (self->file >= 0 && p->bytes)
            write_entry(self, p->bytes, p->size);
        self->queued -= p->size;
        memory_free(p->bytes);
        memory_free(p);
    }
    if (self->file >= 0)
        end_recording(self, self->closed_by);
    return NULL;
}

// Starting and stopping

static bool write_opening_entry(void *context, const buffer *message, const buffer *reply) {
    recorder *self = context;
    recording_entry entry = {ENTRY_OPENING, clock_now() + self->clock_offset, message->data, reply->data, message->size,
                             reply->size};
    size_t size = recording_entry_size(&entry);
    char *bytes = message->failed || reply->failed ? NULL : memory_alloc(size);
    if (bytes) {
        recording_write_entry(&entry, bytes);
        write_entry(self, bytes, size);
    } else {
        end_recording(self, NO_MEMORY);
    }
    memory_free(bytes);
    return self->file >= 0;
}

// The recording of a server that crashed must survive its restart.
static bool set_aside(const char *path) {
    struct stat old;
    if (lstat(path, &old) != 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
        return true;
    char other[PATH_MAX + 16];
    for (unsigned number = 1;; number++) {
        snprintf(other, sizeof other, "%s.%u", path, number);
        if (lstat(other, &old) != 0)
            break;
    }
    log_info("keeping the earlier %s under a number", quote(text_of(path)).string);
    return rename(path, other) == 0;
}

static int open_file(const char *path) {
    struct stat target;
    int file = set_aside(path) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600) : -1;
    // Only through a link can it still hold something.
    if (file < 0 || fstat(file, &target) != 0 || !S_ISREG(target.st_mode) || target.st_size == 0)
        return file;
    close(file);
    errno = EEXIST;
    return -1;
}

bool recorder_start(service *s, const char *path, uint64_t most_bytes, failure *why) {
    recorder *self = memory_alloc(sizeof *self);
    if (!self)
        return fail_no_memory(why);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *self = (recorder){.record_hook = {take_place, note_request},
                       .clock_offset = now.tv_sec * CLOCK_SECOND + now.tv_nsec - clock_now(),
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .file = open_file(path),
                       .most_bytes = most_bytes};
    char header[RECORDING_HEADER_BYTES];
    recording_write_header(header);
    if (self->file < 0 || !write_bytes(self, header, sizeof header)) {
        fail(why, ERROR_STORAGE, "--record: cannot write %s: %s", quote(text_of(path)).string, strerror(errno));
    } else {
        opening_describe(s, write_opening_entry, self);
        if (thread_start(&self->thread, write_queue, self)) {
            s->record_hook = &self->record_hook;
            return true;
        }
        fail(why, ERROR_UNAVAILABLE, "--record: cannot start a thread");
    }
    if (self->file >= 0)
        close(self->file);
    memory_free(self);
    return false;
}

void recorder_stop(service *s) {
    recorder *self = (recorder *)s->record_hook;
    if (!self)
        return;
    s->record_hook = NULL;
    atomic_compare_exchange_strong(&self->closed_by, &(const char *){NULL}, "");
    self->give_up_at = clock_now() + STOP_PATIENCE;
    pthread_join(self->thread, NULL);
    memory_free(self);
}
