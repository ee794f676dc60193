#include "common/json/json.h"
#include "tools/cli/commands.h"
#include "tools/remote/remote.h"

#include <errno.h>
#include <stdio.h>

static const char details[] =
    "Prints the result as one line of JSON. An error goes to standard error, with exit code 1. Columns and other bins "
    "are written {\"$bin\": \"BASE64\"}, both ways.\n\n"
    "  collided call create '{\"world\": \"arena\", \"dim\": 3}'\n"
    "  collided call batch - < ops.json";

static bool read_input(packer *text) {
    char chunk[65536];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, stdin)) > 0 && !text->failed;)
        pack_bytes(text, chunk, size);
    return !ferror(stdin) && !text->failed;
}

static bool starts_a_map(unsigned char byte) {
    return (byte & 0xf0) == 0x80 || byte == 0xde || byte == 0xdf;
}

static int pack_params(const char *argument, packer *params) {
    packer input = {0};
    bool piped = strcmp(argument, "-") == 0;
    char problem[JSON_ERROR_MAX];
    int status = EXIT_USAGE;
    if (piped && !read_input(&input))
        status = command_fail("call", "cannot read standard input: %s", strerror(errno));
    else if (!json_to_msgpack(piped ? input.data : argument, piped ? input.size : strlen(argument), MSGPACK(params),
                              problem))
        command_fail("call", "JSON: %s", problem);
    else if (!starts_a_map((unsigned char)params->data[0]))
        command_fail("call", "JSON: expected an object, such as {\"world\": \"arena\"}");
    else
        status = EXIT_SUCCESS;
    pack_free(&input);
    return status;
}

static int print_bytes(void *file, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size ? 0 : -1;
}

static int call(const remote_flags *remote, const char *method, const packer *params) {
    collided_error error;
    remote_reply reply = {0};
    collided_client *client = remote_connect(remote, &error);
    int status = EXIT_SUCCESS;
    if (!client || !remote_call(client, method, params, &reply, &error))
        status = remote_fail("call", &error);
    else if (!json_write(reply.result, print_bytes, stdout) || putchar('\n') == EOF)
        status = command_fail("call", "cannot write to standard output: %s", strerror(errno));
    collided_request_free(reply.request);
    collided_close(client);
    return status;
}

int call_main(int argc, char **argv) {
    const char *method = NULL, *json = "{}";
    remote_flags remote = {0};
    const flag flags[] = {
        {NULL, "METHOD", "The method: hello, create, info, list, drop or batch.", .text = &method, .required = true},
        {NULL, "JSON", "Its params, or - to read them from standard input.", .text = &json},
        REMOTE_FLAGS(remote),
        {0},
    };
    flags_parse(
        &(command_line){.name = "call", .summary = "Send one request to a server.", .details = details, .flags = flags},
        argc, argv);

    packer params = {0};
    int status = pack_params(json, &params);
    if (status == EXIT_SUCCESS)
        status = call(&remote, method, &params);
    pack_free(&params);
    return status;
}
