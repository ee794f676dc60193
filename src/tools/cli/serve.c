#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/flags/flags.h"
#include "common/system/log.h"
#include "common/system/resources.h"
#include "engine/base/memory.h"
#include "engine/wire/frame.h"
#include "server/cluster/cluster.h"
#include "server/http/http.h"
#include "server/net/recorder.h"
#include "server/net/server.h"
#include "server/net/supervisor.h"
#include "server/storage/disk.h"
#include "server/storage/record.h"
#include "tools/cli/commands.h"
#include "tools/cli/preload.h"

typedef struct {
    const char *listen, *http, *token_file, *read_token_file;
    const char *data, *cluster, *advertise;
    flag_list loads;
    const char *record;
    int64_t record_bytes;
    bool insecure;
    size_t http_connections;
    service_settings service;
    server_settings server;
} serve_options;

typedef struct {
    serve_options options;
    service *service;
    listener listener, http_listener;
    http_server *http;
    failure handover; // Set if a cluster's node could not pass all its worlds on.
} serving;

static bool choose_simd(const char *name, simd_level *out) {
    *out = simd_best();
    for (simd_level level = SIMD_BASELINE; level < SIMD_LEVELS; level++)
        if (strcmp(name, simd_name(level)) == 0)
            *out = level;
    return simd_supported(*out);
}

static bool is_reachable_address(const char *address) {
    const char *colon = strrchr(address, ':');
    char *end;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    size_t size = strlen(address);
    return port > 0 && port < 65536 && !*end && colon > address && size < 256 && size == strcspn(address, " ,/\t\n") &&
           (address[0] == '[' || colon == strchr(address, ':')) && text_is_utf8(text_of(address)) &&
           strncmp(address, "0.0.0.0:", 8) != 0 && strncmp(address, "[::]:", 5) != 0;
}

static void check_addresses(const command_line *command, const serve_options *o) {
    failure why;
    if (!listener_check_address(o->listen, &why))
        flags_reject(command, "--listen: %s", why.message);
    if (o->http && !listener_check_address(o->http, &why))
        flags_reject(command, "--http: %s", why.message);
}

static void check_storage(const command_line *command, const serve_options *o) {
    failure why;
    if (o->cluster && o->data)
        flags_reject(command, "--data: a node of a cluster keeps its durable worlds in PostgreSQL");
    if (o->cluster && !cluster_check_url(o->cluster, &why))
        flags_reject(command, "--cluster: %s", why.message);
    if (o->cluster && o->loads.count)
        flags_reject(command, "--load: a cluster's worlds outlive its nodes; load them once, with collided import");
    preload_check(command, &o->loads);
    if (o->advertise && !o->cluster)
        flags_reject(command, "--advertise needs --cluster");
    if (o->advertise && !is_reachable_address(o->advertise))
        flags_reject(command, "--advertise: expected a HOST:PORT that clients can connect to, got %s",
                     quote(text_of(o->advertise)).string);
}

#define GIB (1024.0 * 1024 * 1024)
// The parser stores int64_t, and a limit is never negative.
#define LIMIT(member) ((int64_t *)&limits->member)
_Static_assert(sizeof(size_t) == sizeof(int64_t), "limits are parsed in place");

static void read_options(int argc, char **argv, serve_options *o) {
    *o = (serve_options){.listen = "127.0.0.1:7420",
                         .service.limits = PROTOCOL_LIMITS_DEFAULT,
                         .server = {.poll_seconds = 0.0002, .drain_seconds = 10}};
    protocol_limits *limits = &o->service.limits;
    o->record_bytes = 1 << 30;
    const char *simd = "auto";
    int64_t threads = 0, keepalive = 60, memory = -1;
    const flag flags[] = {
        {"listen", "HOST:PORT", "Where to accept connections. Port 0 picks a free one.", .text = &o->listen},
        {"http", "HOST:PORT", "Also serve the viewer, metrics, health checks and JSON gateway there.",
         .text = &o->http},
        {"threads", "N", "Event loops, and the ways a large query is split. By default one per core, within any quota.",
         .integer = &threads, .max = MOST_THREADS},
        {"simd", "NAME", "The instruction set. All give the same answers.", .text = &simd,
         .choices = "auto|baseline|avx2|avx512"},
        {"data", "DIR", "Where to keep durable worlds.", .text = &o->data},
        {"load", "NAME=FILE", "Make that world from an export file at start. May be repeated.", .list = &o->loads},
        {"cluster", "POSTGRES_URL", "Be one node of a cluster, which keeps its durable worlds in this database.",
         .text = &o->cluster},
        {"advertise", "HOST:PORT", "Where clients reach this node of a cluster. By default, where it listens.",
         .text = &o->advertise},
        {"record", "FILE", "Write the traffic there, for collided replay.", .text = &o->record},
        {"max-record", "SIZE", "The size at which the recording ends.", .bytes = &o->record_bytes, .min = 1024},
        {"token-file", "FILE", "Admit only clients that send the token on its first line.", .text = &o->token_file},
        {"read-token-file", "FILE", "A second token, whose clients cannot write.", .text = &o->read_token_file},
        {"insecure", NULL, "Listen beyond loopback without a token.", .on = &o->insecure},
        {"max-memory", "SIZE",
         "The most memory for worlds and messages. 0 is no limit. By default, three quarters of what the machine or "
         "its control group has.",
         .bytes = &memory},
        {"max-connections", "N", "The most open connections.", .integer = LIMIT(connections), .min = 1, .max = 1e6},
        {"max-worlds", "N", "The most worlds.", .integer = LIMIT(worlds), .min = 1, .max = 1e7},
        {"max-message", "SIZE", "The longest message.", .bytes = LIMIT(message_bytes), .min = 1024, .max = GIB},
        {"max-reply", "SIZE", "The longest reply.", .bytes = LIMIT(reply_bytes), .min = 1024, .max = GIB},
        {"max-hello", "SIZE", "The longest message from a client that has yet to send its token.",
         .bytes = LIMIT(hello_bytes), .min = 64, .max = GIB},
        {"max-values", "N", "The most MessagePack values in a message.", .integer = LIMIT(values), .min = 32,
         .max = 1 << 27},
        {"max-depth", "N", "The deepest nesting of a message.", .integer = LIMIT(depth), .min = 3,
         .max = FRAME_MOST_DEPTH},
        {"max-rows", "N", "The most rows in a batch.", .integer = LIMIT(rows), .min = 1, .max = 1 << 27},
        {"max-coordinate", "NUMBER", "The largest coordinate or size.", .number = &limits->coordinate, .min = 1,
         .max = 1e12},
        {"max-history", "TICKS", "The longest history of a world.", .integer = LIMIT(history), .max = 1 << 20},
        {"query-timeout", "SECONDS", "The time for the queries and moves of one batch.",
         .number = &limits->query_seconds, .min = 1e-6, .max = 3600},
        {"build-timeout", "SECONDS", "The time for building the shapes that the writes of one batch bring.",
         .number = &limits->build_seconds, .min = 1e-6, .max = 86400},
        {"message-timeout", "SECONDS",
         "The time for a message to arrive once it has begun, and for a client to take some of a large reply.",
         .number = &limits->message_seconds, .min = 0.01, .max = 86400},
        {"keepalive", "SECONDS", "The silence after which a peer is probed; 0 is never.", .integer = &keepalive,
         .max = 32767},
        {"busy-poll", "SECONDS",
         "How long a thread stays awake for the next message, when they come that close or at a steady tick; 0 is "
         "never.",
         .number = &o->server.poll_seconds, .max = 1},
        {"drain-timeout", "SECONDS", "How long a stop waits for clients to take their replies.",
         .number = &o->server.drain_seconds, .max = 3600},
        {0},
    };
    const command_line command = {
        .name = "serve",
        .summary = "Run the server.",
        .details =
            "Once ready, it prints \"listening on HOST:PORT\". It logs to standard error. SIGHUP reads the token "
            "files again. SIGTERM answers what was received and exits with 0.",
        .flags = flags,
        .environment = true};
    flags_parse(&command, argc, argv);
    resources allowed = resources_read("");
    // The last quarter is for what the limit does not count, such as stacks, socket buffers and libraries.
    limits->memory_bytes = memory < 0 ? allowed.memory_bytes / 4 * 3 : (size_t)memory;
    check_addresses(&command, o);
    check_storage(&command, o);
    if (o->read_token_file && !o->token_file)
        flags_reject(&command, "--read-token-file needs --token-file, or anyone could write");
    if (limits->memory_bytes && limits->memory_bytes < 4 << 20)
        flags_reject(&command, "--max-memory: expected at least 4MiB, got %zu bytes", limits->memory_bytes);
    if (!choose_simd(simd, &o->service.simd))
        flags_reject(&command, "--simd: this processor has no %s", simd);
    o->service.threads = threads ? (int)threads : allowed.cores < MOST_THREADS ? allowed.cores : MOST_THREADS;
    o->server.keepalive_seconds = (int)keepalive;
}

// Takes all the descriptors that the system allows, and lowers the limits on connections to fit them.
static void fit_descriptors(serve_options *o) {
    service_settings *settings = &o->service;
    o->http_connections = o->http ? HTTP_MOST_CONNECTIONS : 0;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    struct rlimit raised = {files.rlim_max, files.rlim_max};
    size_t allowed = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? files.rlim_max : files.rlim_cur;
    size_t others = 96 + 6 * (size_t)settings->threads, room = allowed > 2 * others ? allowed - others : allowed / 2;
    if (settings->limits.connections + o->http_connections > room && o->http_connections > room / 4 + 1) {
        o->http_connections = room / 4 + 1;
        log_warning("the limit of %zu open files leaves room for only %zu HTTP connections", allowed,
                    o->http_connections);
    }
    room -= o->http_connections;
    if (settings->limits.connections <= room)
        return;
    log_warning("the limit of %zu open files leaves room for only %zu connections", allowed, room);
    settings->limits.connections = room;
}

static void prepare_process(serve_options *o) {
    const service_settings *settings = &o->service;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
#ifdef M_ARENA_MAX
    // Each of glibc's arenas reserves 64 MiB of address space, and keeps what was freed in it from the others.
    mallopt(M_ARENA_MAX, settings->threads + 2);
    // Large blocks are mapped, so that a loop grows one without copying it, and freeing one gives the memory back.
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
    fit_descriptors(o);
    memory_set_limit(settings->limits.memory_bytes);
}

static void announce(void *context) {
    const serving *self = context;
    const service_settings *settings = &self->service->settings;
    log_info("collided %s is serving on %s with %d threads and %s", COLLIDED_VERSION, self->listener.address,
             settings->threads, simd_name(settings->simd));
    if (!self->listener.loopback && !self->options.token_file)
        log_warning("there is no token: whoever reaches this address can read and change every world");
    printf("listening on %s\n", self->listener.address);
    if (self->http) {
        if (!self->http_listener.loopback && !self->options.token_file)
            log_warning("there is no token: whoever reaches the HTTP address can read and change every world");
        http_open(self->http);
        printf("http on %s\n", self->http_listener.address);
    }
    fflush(stdout);
    supervisor_tell_ready();
}

static bool load_tokens(serving *self, failure *why) {
    return access_load(&self->service->tokens, self->options.token_file, self->options.read_token_file, why);
}

static void reload(void *context) {
    serving *self = context;
    failure why;
    if (!self->options.token_file)
        log_info("SIGHUP: there is no token file to read again");
    else if (load_tokens(self, &why))
        log_info("read the token files again");
    else
        log_error("keeping the old tokens: %s", why.message);
}

static bool start_http(serving *self, failure *why) {
    const serve_options *o = &self->options;
    self->http = http_start(self->service, self->http_listener.descriptor, o->http, self->http_listener.loopback,
                            o->http_connections);
    return self->http || fail(why, ERROR_UNAVAILABLE, "cannot serve HTTP: too little memory, or too few threads");
}

static void hand_over(void *context) {
    serving *self = context;
    cluster_leave(self->service, &self->handover);
}

static bool open_storage(serving *self, failure *why) {
    serve_options *o = &self->options;
    if (!o->cluster)
        return (!o->data || disk_open(self->service, o->data, why)) && preload_worlds(self->service, &o->loads, why);
    const char *address = o->advertise ? o->advertise : self->listener.address;
    if (!is_reachable_address(address))
        return fail(why, ERROR_BAD_REQUEST, "--advertise is needed: clients cannot connect to %s", address);
    o->server.before_stop = hand_over;
    return cluster_join(self->service, o->cluster, address, why);
}

static bool serve(serving *self, failure *why) {
    serve_options *o = &self->options;
    if (!load_tokens(self, why) || !listener_open(&self->listener, o->listen, o->token_file || o->insecure, why))
        return false;
    if (o->http && !listener_open(&self->http_listener, o->http, o->token_file || o->insecure, why))
        return false;
    if ((o->http && !start_http(self, why)) || !open_storage(self, why))
        return false;
    if (o->record && !recorder_start(self->service, o->record, (uint64_t)o->record_bytes, why))
        return false;
    o->server.context = self;
    o->server.ready = announce;
    o->server.reload = reload;
    return server_run(self->service, &self->listener, &o->server, why);
}

int serve_main(int argc, char **argv) {
    serving self = {0};
    read_options(argc, argv, &self.options);
    prepare_process(&self.options);
    self.options.service.build_shape = shape_intern;
    self.service = service_create(&self.options.service);
    if (!self.service)
        return command_fail("serve", "cannot start: too little memory, or too few threads");
    failure why;
    bool served = serve(&self, &why);
    http_stop(self.http);
    recorder_stop(self.service);
    service_destroy(self.service);
    if (!served)
        return command_fail("serve", "%s%s", why.message,
                            why.code == ERROR_UNAUTHORIZED ? ": give --token-file, or --insecure to do without" : "");
    if (self.handover.code)
        return command_fail("serve", "%s", self.handover.message);
    log_info("stopped");
    return EXIT_SUCCESS;
}
