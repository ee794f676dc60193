#include "tools/archive/archive.h"

// All of a message but its ops, with the longest name of a world.
enum { ENVELOPE_BYTES = 192 };

bool archive_send(const world_file *file, collided_client *client, const char *world, size_t message_bytes,
                  collided_error *error) {
    packer params = {0};
    remote_reply reply = {0};
    size_t room = message_bytes > ENVELOPE_BYTES ? message_bytes - ENVELOPE_BYTES : 0;
    size_t bytes = room < FILE_BATCH_BYTES ? room : FILE_BATCH_BYTES;
    bool good = true;
    for (const char *at = file->ops; good && at < file->end;) {
        size_t count;
        const char *stop = collided_file_measure(at, file->end, bytes, &count, error);
        if (!stop) {
            good = false;
            break;
        }
        pack_reset(&params);
        open_map map = pack_open_map(&params);
        pack_text(pack_key(&map, "world"), world);
        pack_array(pack_key(&map, "ops"), count);
        pack_bytes(&params, at, (size_t)(stop - at));
        if (remote_call(client, "batch", &params, &reply, error)) {
            at = stop;
        } else {
            // Too many rows. Unlike too long a message, that leaves the connection open.
            good = strcmp(error->code, "too_large") == 0 && count > 1;
            bytes = (size_t)(stop - at) / 4;
        }
    }
    collided_request_free(reply.request);
    pack_free(&params);
    return good;
}
