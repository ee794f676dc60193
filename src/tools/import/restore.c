#include "tools/import/restore.h"

#include "tools/archive/archive.h"
#include "tools/archive/read.h"
#include "tools/import/summary.h"
#include "tools/import/survey.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

bool restore_applies(const char *path) {
    const char *extension = strrchr(path, '.');
    if (strcmp(path, "-") == 0 || (extension && strcasecmp(extension, ".collided") == 0))
        return true;
    struct stat status; // Looking into a pipe would use it up.
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    char start[32];
    size_t size = fread(start, 1, sizeof start, file);
    (void)fclose(file);
    return collided_file_recognise(start, size);
}

// A flag goes before the file's setting.
static int send_archive(const import_options *options, const world_file *a) {
    stage_target target = options->target;
    target.dim = a->dim;
    target.tolerance = target.tolerance > 0 ? target.tolerance : a->tolerance;
    target.history = target.history > 0 ? target.history : a->history;
    target.durable |= a->durable && !options->not_durable;
    collided_error error;
    collided_client *client = remote_connect(&options->remote, &error);
    if (!client)
        return remote_fail("import", &error);
    stage staged;
    bool sent = stage_open(&staged, client, target, &error);
    // A value takes a byte at least.
    size_t message_bytes =
        staged.sink.values < staged.sink.message_bytes ? staged.sink.values : staged.sink.message_bytes;
    sent = sent && archive_send(a, client, staged.name, message_bytes, &error) && stage_publish(&staged, &error);
    stage_close(&staged);
    collided_close(client);
    int status = sent ? EXIT_SUCCESS : remote_fail("import", &error);
    if (!sent && !options->target.durable && strncmp(error.message, "durable:", 8) == 0)
        command_fail("import", "the exported world was durable; --not-durable loads it into memory only");
    return status;
}

static int restore(const import_options *options, level *l, blob bytes) {
    world_file a;
    collided_error error;
    if (!collided_file_open(bytes.data, bytes.size, &a, &error))
        return command_fail("import", "%s: %s", options->path, error.message);
    int status = options->dry_run ? EXIT_SUCCESS : send_archive(options, &a);
    if (status != EXIT_SUCCESS)
        return status;
    survey found = survey_archive(&a);
    l->dim = a.dim;
    summary_print_export(l, options->dry_run ? NULL : options->target.world, &found, options->json);
    return EXIT_SUCCESS;
}

int restore_world(const import_options *options, level *l) {
    const char *misplaced = options_misplaced(options, FORMAT_EXPORT);
    if (misplaced) {
        command_fail("import", "%s does not apply to an exported world", misplaced);
        return EXIT_USAGE;
    }
    blob bytes;
    bytes.data = archive_read(options->path, &bytes.size);
    if (!bytes.data)
        return command_fail("import", "cannot read %s: %s", options->path, strerror(errno));
    int status = restore(options, l, bytes);
    free(bytes.data);
    return status;
}
