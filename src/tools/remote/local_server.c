#include "tools/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARGUMENTS_MAX = 64, START_MILLISECONDS = 30000 };

// The user's COLLIDED_DATA or COLLIDED_CLUSTER must not reach a throwaway server.
static char **plain_environment(void) {
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept);
    for (size_t i = 0, used = 0; kept && i < count; i++)
        if (strncmp(environ[i], "COLLIDED_", 9) != 0)
            kept[used++] = environ[i];
    return kept;
}

static pid_t spawn(const char *program, const char *const *command, int output, int log) {
    char **environment = plain_environment();
    pid_t parent = getpid(), child = environment ? fork() : -1;
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 &&
            dup2(log, STDERR_FILENO) >= 0)
            execve(program, (char *const *)command, environment);
        _exit(EXIT_FAILURE);
    }
    free(environment);
    return child;
}

static bool read_line(int from, char *line, size_t capacity) {
    for (size_t length = 0; length < capacity; length++) {
        if (poll(&(struct pollfd){from, POLLIN, 0}, 1, START_MILLISECONDS) != 1 || read(from, line + length, 1) != 1)
            return false;
        if (line[length] == '\n') {
            line[length] = '\0';
            return true;
        }
    }
    return false;
}

bool own_program(char path[PATH_MAX]) {
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool local_server_start(local_server *server, const char *const *arguments, collided_error *error) {
    char program[PATH_MAX];
    own_program(program);
    return local_server_start_program(server, program, arguments, error);
}

bool local_server_start_program(local_server *server, const char *program, const char *const *arguments,
                                collided_error *error) {
    *server = (local_server){0};
    const char *command[ARGUMENTS_MAX + 1] = {"collided", "serve", "--listen", "127.0.0.1:0"};
    bool wants_http = false;
    for (size_t count = 4; arguments && *arguments && count < ARGUMENTS_MAX; arguments++) {
        wants_http |= strcmp(*arguments, "--http") == 0 || strncmp(*arguments, "--http=", 7) == 0;
        command[count++] = *arguments;
    }
    char line[256];
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return remote_error(error, "", "cannot start a server: %s", strerror(errno));
    server->log = memfd_create("log", MFD_CLOEXEC);
    server->process = spawn(program, command, output[1], server->log);
    if (server->process < 0)
        close(server->log);
    close(output[1]);

    bool ready = false;
    while (!ready && server->process > 0 && read_line(output[0], line, sizeof line)) {
        if (sscanf(line, "listening on %63s", server->address) != 1)
            sscanf(line, "http on %63s", server->http_address);
        ready = server->address[0] && (!wants_http || server->http_address[0]);
    }
    close(output[0]);
    if (ready)
        return true;
    local_server_stop(server);
    return remote_error(error, "", "the server did not start");
}

bool local_server_stop(local_server *server) {
    if (server->process <= 0)
        return false;
    int status = -1;
    kill(server->process, SIGTERM);
    while (waitpid(server->process, &status, 0) < 0 && errno == EINTR)
        ;
    server->process = 0;
    char chunk[4096];
    ssize_t size;
    for (off_t at = 0; status != 0 && (size = pread(server->log, chunk, sizeof chunk, at)) > 0; at += size)
        fwrite(chunk, 1, (size_t)size, stderr);
    close(server->log);
    return status == 0;
}
