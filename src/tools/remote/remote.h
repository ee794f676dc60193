// What the commands that talk to a server share: their flags, one-step raw calls, and a server of their own.
//
//     remote_flags remote = {0};
//     const flag flags[] = {..., REMOTE_FLAGS(remote), {0}};
//     flags_parse(...);
//     collided_error error;
//     collided_client *client = remote_connect(&remote, &error);
//     if (!client)
//         return remote_fail("status", &error);
#pragma once

#include "clients/c/collided.h"
#include "clients/c/packing.h"
#include "common/flags/flags.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    const char *server, *token_file;
    double timeout;
} remote_flags;

// clang-format off
#define REMOTE_FLAGS(remote) \
    {"server", "HOST:PORT", "The server, or several separated by commas. Default: 127.0.0.1:7420.", \
     .text = &(remote).server, .environment = true}, \
    {"token-file", "FILE", "A file with the server's token on its first line.", \
     .text = &(remote).token_file, .environment = true}, \
    {"timeout", "SECONDS", "How long to wait for each reply. Default: 60.", \
     .number = &(remote).timeout, .min = 0.001, .max = 1e6}
// clang-format on

collided_client *remote_connect(const remote_flags *remote, collided_error *error);

// Fills in an error of the command's own, for which `code` may be "", and returns false.
bool remote_error(collided_error *error, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Prints the error and returns the command's exit code for it.
int remote_fail(const char *command, const collided_error *error);

typedef struct {
    const msgpack_object *result;
    collided_request *request; // Owns the result.
} remote_reply;

// Sends `params` (NULL for none) and waits. Frees what `reply` held, so start with {0} and reuse it freely; at the
// end, call collided_request_free(reply.request) before collided_close.
bool remote_call(collided_client *client, const char *method, const packer *params, remote_reply *reply,
                 collided_error *error);

// The path of the running program; empty if it is unknown.
bool own_program(char path[PATH_MAX]);

// `collided serve` as a child process, on a free loopback port. It ends when the thread that started it does.
typedef struct {
    pid_t process;
    int log; // What it writes to standard error, which is shown only if it fails.
    char address[64];
    char http_address[64]; // Empty unless the arguments hold --http.
} local_server;

// For the commands of the `collided` program, which runs itself. `arguments` are further flags for `serve`, ending with
// NULL, or NULL for none. COLLIDED_* variables are not passed on.
bool local_server_start(local_server *server, const char *const *arguments, collided_error *error);
// The same for other programs, given the path of `collided`.
bool local_server_start_program(local_server *server, const char *program, const char *const *arguments,
                                collided_error *error);
// False if the server had died, or did not exit cleanly.
bool local_server_stop(local_server *server);
