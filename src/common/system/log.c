#include "common/system/log.h"

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/system/clock.h"

enum { KINDS = 128, LINES_A_SECOND = 10 };

typedef struct {
    const char *format;
    int64_t since;
    unsigned long lines, left_out;
} event_kind;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static event_kind kinds[KINDS];

// Kinds past the end of the table share its last place.
static event_kind *kind_of(const char *format) {
    event_kind *kind = kinds;
    while (kind < kinds + KINDS - 1 && kind->format && kind->format != format)
        kind++;
    kind->format = format;
    return kind;
}

static bool admit(const char *format, unsigned long *left_out) {
    // A reader that has stopped must not stop the server with it.
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    int64_t now = clock_now();
    pthread_mutex_lock(&mutex);
    event_kind *kind = kind_of(format);
    if (now - kind->since >= CLOCK_SECOND) {
        kind->since = now;
        kind->lines = 0;
    }
    bool admitted = kind->lines++ < LINES_A_SECOND && poll(&output, 1, 0) == 1;
    *left_out = kind->left_out;
    kind->left_out = admitted ? 0 : kind->left_out + 1;
    pthread_mutex_unlock(&mutex);
    return admitted;
}

void log_event(log_level level, const char *format, ...) {
    static const char *const levels[] = {"info", "warning", "error"};
    unsigned long left_out;
    if (!admit(format, &left_out))
        return;

    char message[896], note[64] = "", stamp[32], line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
    if (left_out)
        snprintf(note, sizeof note, " (%lu more like it left out)", left_out);

    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    int size = snprintf(line, sizeof line, "%s.%03dZ %s %s%s\n", stamp, (int)(now.tv_nsec / 1000000), levels[level],
                        message, note);
    if (size > 0 && (size_t)size < sizeof line)
        (void)!write(STDERR_FILENO, line, (size_t)size);
}
