// What `load` and `replay` both need around a run: a server, names for their worlds, and an orderly end on Ctrl-C.
#pragma once

#include "tools/remote/remote.h"

enum { WORLD_NAME_MAX = 64 };

typedef struct {
    const char *command;
    remote_flags remote; // Without a server, target_open starts one.
    bool durable;        // Then give it a data folder.

    local_server own;
    char folder[PATH_MAX];
    char prefix[32]; // Of this run's worlds. It is random, so they are nobody else's.
} load_target;

#define TARGET_DEFAULT_TIMEOUT 10

// The address is never taken from the environment: load must not reach a live server by accident.
// clang-format off
#define TARGET_FLAGS(target) \
    {"server", "HOST:PORT", "The server, or a cluster's nodes separated by commas. Default: one of its own.", \
     .text = &(target).remote.server}, \
    {"token-file", "FILE", "A file with the server's token on its first line.", \
     .text = &(target).remote.token_file, .environment = true}, \
    {"timeout", "SECONDS", "How long to wait for each reply.", \
     .number = &(target).remote.timeout, .min = 0.001, .max = 1e6}
// clang-format on

// From here on, a first SIGINT, SIGTERM or SIGHUP only sets load_interruption.
bool target_open(load_target *target, collided_error *error);
// Takes the command's exit code, and returns the final one.
int target_close(load_target *target, int status);

// How many threads to send from: one per core, but half that if the server is on this machine.
int64_t target_threads(const load_target *target);
// Such as "127.0.0.1:7420", for a report.
const char *target_words(const load_target *target);

// The signal that asked for an end, or 0.
int load_interruption(void);

// The name of the run's world of some kind and number.
const char *target_world_name(const load_target *target, const char *kind, size_t number, char name[WORLD_NAME_MAX]);
// Drops the worlds of a kind that are numbered below `count`. Says so if some had to be left.
void target_drop_worlds(const load_target *target, const char *kind, size_t count);
