#include "demo/demo.h"
#include "cli/commands.h"
#include "remote/remote.h"

int demo_main(int argc, char **argv) {
    const char *level = NULL, *colors = "auto", *simd = "auto";
    const flag flags[] = {
        {NULL, "LEVEL", "Any file that import reads. Default: a small generated arena.", .text = &level},
        {"color", "WHEN", "Whether to draw in colour or in letters.", .text = &colors, .choices = "auto|always|never"},
        {"simd", "NAME", "The server's instruction set.", .text = &simd, .choices = "auto|baseline|avx2|avx512"},
        {0},
    };
    flags_parse(&(command_line){.name = "demo",
                                .summary =
                                    "Start a server on a free loopback port, draw a level from its rays, sweep a "
                                    "capsule, rewind a shot and measure the query rate.",
                                .flags = flags},
                argc, argv);

    local_server server;
    collided_error error;
    if (!local_server_start(&server, (const char *[]){"--simd", simd, NULL}, &error))
        return remote_fail("demo", &error);
    int status = demo_run(server.address, level, colors, &error) ? EXIT_SUCCESS : remote_fail("demo", &error);
    if (!local_server_stop(&server) && status == EXIT_SUCCESS)
        status = command_fail("demo", "the server did not stop cleanly");
    return status;
}
