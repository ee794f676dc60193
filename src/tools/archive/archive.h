// What the commands do with world files, beyond reading their bytes: save one, and send one to a server.
#pragma once

#include "clients/c/file_format.h"
#include "tools/remote/remote.h"

// The file takes the place of an older one only when it is whole and on disk. Only its owner may read it.
// "-" is standard output. Sets errno if it fails.
bool archive_save(const char *path, const packer *bytes);

// Sends the shapes and bodies to a world, in several batches. Only a single op can make one longer than
// `message_bytes`.
bool archive_send(const world_file *file, collided_client *client, const char *world, size_t message_bytes,
                  collided_error *error);
