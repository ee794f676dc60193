#include "tools/cli/preload.h"

#include <errno.h>
#include <stdlib.h>

#include "clients/c/in_process.h"
#include "common/system/log.h"
#include "tools/archive/read.h"

static text name_in(const char *load) {
    return (text){load, strcspn(load, "=")};
}

void preload_check(const command_line *command, const flag_list *loads) {
    for (size_t i = 0; i < loads->count; i++) {
        const char *load = loads->items[i];
        text name = name_in(load);
        if (!name.size || !load[name.size] || !load[name.size + 1])
            flags_reject(command, "--load: expected NAME=FILE, got %s", quote(text_of(load)).string);
        if (name.size > MOST_NAME || !text_is_utf8(name))
            flags_reject(command, "--load: expected a name of up to %d bytes of UTF-8, got %s", MOST_NAME,
                         quote(name).string);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (text_equal(name, name_in(loads->items[earlier])))
                flags_reject(command, "--load: the name %s is given twice", quote(name).string);
    }
}

typedef struct {
    service *service;
    session session;
    buffer reply;
} direct_line;

static const void *call_service(void *context, const void *request, size_t size, size_t *reply_size) {
    direct_line *line = context;
    *reply_size = service_call(line->service, &line->session, request, size, &line->reply) ? line->reply.size : 0;
    return *reply_size ? line->reply.data : "";
}

static bool preload(service *s, collided_client *client, const char *load, failure *why) {
    text name = name_in(load);
    const char *path = load + name.size + 1;
    world_entry *stored = registry_find(s->worlds, name);
    entry_release(stored);
    if (stored) {
        log_info("--load: kept the durable world %s, and did not read %s", quote(name).string, path);
        return true;
    }
    size_t size;
    char *file = archive_read(path, &size);
    collided_error error;
    collided_world *loaded = NULL;
    char terminated[MOST_NAME + 1] = {0};
    memcpy(terminated, name.data, name.size);
    if (!file)
        fail(why, ERROR_BAD_REQUEST, "--load: cannot read %s: %s", path, strerror(errno));
    else if (!(loaded = collided_world_load(client, terminated, file, size, NULL, &error)))
        fail(why, ERROR_BAD_REQUEST, "--load: cannot load %s: %s", path, error.message);
    else
        log_info("loaded the world %s from %s", quote(name).string, path);
    bool done = loaded;
    collided_world_free(loaded);
    free(file);
    return done;
}

bool preload_worlds(service *s, const flag_list *loads, failure *why) {
    direct_line line = {.service = s, .session.access = ACCESS_WRITE};
    collided_client *client = collided_connect_in_process(call_service, &line, NULL);
    bool good = client || fail_no_memory(why);
    // A world is built under another name and then copied, which takes one more place for a moment.
    s->settings.limits.worlds++;
    for (size_t i = 0; good && i < loads->count; i++)
        good = preload(s, client, loads->items[i], why);
    s->settings.limits.worlds--;
    collided_close(client);
    buffer_free(&line.reply);
    return good;
}
