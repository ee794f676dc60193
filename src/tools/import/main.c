// collided-import, which `collided import` runs: read the whole level, then make a world or a file of it.
#include "tools/import/options.h"
#include "tools/import/output.h"
#include "tools/import/progress.h"
#include "tools/import/restore.h"
#include "tools/import/summary.h"
#include "tools/import/upload.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static int send_level(const import_options *options, level *l) {
    collided_error error;
    collided_client *client = remote_connect(&options->remote, &error);
    bool sent = false;
    if (client) {
        stage staged;
        stage_target target = options->target;
        target.dim = l->dim;
        sent = stage_open(&staged, client, target, &error) && level_upload(l, &staged.sink, &error) &&
               stage_publish(&staged, &error);
        stage_close(&staged);
        collided_close(client);
    }
    progress_clear();
    return sent ? EXIT_SUCCESS : remote_fail("import", &error);
}

static int write_level(const import_options *options, level *l) {
    collided_error error;
    stage_target settings = options->target;
    settings.dim = l->dim;
    bool written = output_level(l, &settings, options->output, &error);
    progress_clear();
    return written ? EXIT_SUCCESS : command_fail("import", "%s", error.message);
}

static int import_level(const import_options *options, level *l) {
    const level_format *format = format_find(l);
    const char *misplaced = format ? options_misplaced(options, format->family) : NULL;
    if (misplaced) {
        command_fail("import", "%s does not apply to a %s file", misplaced, format->extension);
        return EXIT_USAGE;
    }
    bool read = format && format_read(l, format);
    progress_clear();
    if (!read)
        return command_fail("import", "%s", l->error);
    const char *output = options->dry_run ? NULL : options->output;
    const char *world = options->dry_run || output ? NULL : options->target.world;
    int status = output ? write_level(options, l) : world ? send_level(options, l) : EXIT_SUCCESS;
    if (status != EXIT_SUCCESS)
        return status;
    if (output && strcmp(output, "-") == 0)
        summary_print_warnings(l);
    else if (options->json)
        summary_print_json(l, world);
    else
        summary_print(l, world, output);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    (void)setlocale(LC_CTYPE, "C.UTF-8"); // For names in any case. Numbers are never read by the user's locale.
    import_options options;
    options_parse(&options, argc, argv);
    progress_start();
    level l;
    level_init(&l, options.path, &options.rules);
    int status = restore_applies(options.path) ? restore_world(&options, &l) : import_level(&options, &l);
    level_free(&l);
    rules_free(&options.rules);
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_fail("import", "cannot write the summary: %s", strerror(errno));
    return status;
}
