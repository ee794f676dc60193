#include "tools/remote/remote.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static const double DEFAULT_TIMEOUT = 60;

bool remote_error(collided_error *error, const char *code, const char *format, ...) {
    *error = (collided_error){.op = -1};
    snprintf(error->code, sizeof error->code, "%s", code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

// The caller frees *line, in which the token lies.
static const char *read_token(const char *path, char **line, collided_error *error) {
    FILE *file = fopen(path, "re");
    ssize_t length = file ? getline(line, &(size_t){0}, file) : -1;
    int problem = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (problem) {
        remote_error(error, "", "cannot read the token file %s: %s", path, strerror(problem));
        return NULL;
    }
    char *token = length > 0 ? *line : NULL;
    if (token) {
        token += strncmp(token, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        token += strspn(token, " \t");
        size_t end = strcspn(token, "\r\n");
        while (end > 0 && strchr(" \t", token[end - 1]))
            end--;
        token[end] = '\0';
    }
    if (token && *token)
        return token;
    remote_error(error, "", "the token file %s has no token on its first line", path);
    return NULL;
}

collided_client *remote_connect(const remote_flags *remote, collided_error *error) {
    if (remote->server && strcmp(remote->server, "local:") == 0) {
        remote_error(error, "", "--server needs HOST:PORT: the worlds of \"local:\" would end with this command");
        return NULL;
    }
    char *line = NULL;
    collided_options options = {.token = remote->token_file ? read_token(remote->token_file, &line, error) : NULL,
                                .timeout = remote->timeout > 0 ? remote->timeout : DEFAULT_TIMEOUT};
    collided_client *client =
        options.token || !remote->token_file ? collided_connect(remote->server, &options, error) : NULL;
    free(line);
    if (!client && !remote->token_file && strcmp(error->code, "unauthorized") == 0)
        remote_error(error, "unauthorized", "the server wants a token: give --token-file, or set COLLIDED_TOKEN_FILE");
    return client;
}

int remote_fail(const char *command, const collided_error *error) {
    bool unreachable = strcmp(error->code, "unreachable") == 0 || strcmp(error->code, "no_reply") == 0;
    if (unreachable || !error->code[0])
        command_fail(command, "%s", error->message);
    else
        command_fail(command, "%s: %s", error->code, error->message);
    return unreachable ? EXIT_UNREACHABLE : EXIT_FAILURE;
}

bool remote_call(collided_client *client, const char *method, const packer *params, remote_reply *reply,
                 collided_error *error) {
    collided_request_free(reply->request);
    *reply = (remote_reply){0};
    if (params && params->failed)
        return remote_error(error, "", "out of memory");
    reply->request =
        collided_request_send(client, method, params ? params->data : NULL, params ? params->size : 0, error);
    reply->result = reply->request ? collided_request_wait(reply->request, error) : NULL;
    return reply->result;
}
