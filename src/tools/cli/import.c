// The importer is a program of its own, so that the server never links a level parser.
#include "tools/cli/commands.h"
#include "tools/remote/remote.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int import_main(int argc, char **argv) {
    (void)argc;
    char folder[PATH_MAX], path[2 * PATH_MAX];
    char *slash = own_program(folder) ? strrchr(folder, '/') : NULL;
    if (!slash)
        return command_fail("import", "cannot find this program's folder: %s", strerror(errno));
    *slash = '\0';

    // Beside us in a build, and relative to us once installed, so that an installation can be moved.
    static const char *const places[] = {".", IMPORTER_FOLDER};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        snprintf(path, sizeof path, "%s/%s/collided-import", folder, places[i]);
        argv[0] = path;
        execv(path, argv);
        if (errno != ENOENT)
            return command_fail("import", "cannot run %s: %s", path, strerror(errno));
    }
    return command_fail("import", "collided-import is neither in %s nor in %s/%s", folder, folder, IMPORTER_FOLDER);
}
