#include "tools/demo/demo.h"
#include "tools/cli/commands.h"
#include "tools/demo/match.h"
#include "tools/remote/remote.h"

int demo_main(int argc, char **argv) {
    flag_list level = {0};
    const char *colors = "auto", *simd = "auto";
    bool view = false;
    const flag flags[] = {
        {NULL, "LEVEL",
         "Any file that import reads, then -- and options for import, if any. Default: a small generated arena.",
         .list = &level},
        {"view", NULL, "Run a match instead, until interrupted, and print where to watch it.", .on = &view},
        {"color", "WHEN", "Whether to draw in colour or in letters.", .text = &colors, .choices = "auto|always|never"},
        {"simd", "NAME", "The server's instruction set.", .text = &simd, .choices = "auto|baseline|avx2|avx512"},
        {0},
    };
    flags_parse(&(command_line){.name = "demo",
                                .summary =
                                    "Start a server on a free loopback port, draw a level from its rays, sweep a "
                                    "capsule, rewind a shot and measure the query rate.",
                                .details = "  collided demo castle.tmx -- --solid ground",
                                .flags = flags},
                argc, argv);

    local_server server;
    collided_error error;
    if (!local_server_start(&server, (const char *[]){"--simd", simd, view ? "--http=127.0.0.1:0" : NULL, NULL},
                            &error))
        return remote_fail("demo", &error);
    bool done = view ? match_run(server.address, server.http_address, &level, &error)
                     : demo_run(server.address, &level, colors, &error);
    int status = done ? EXIT_SUCCESS : remote_fail("demo", &error);
    if (!local_server_stop(&server) && status == EXIT_SUCCESS)
        status = command_fail("demo", "the server did not stop cleanly");
    return status;
}
