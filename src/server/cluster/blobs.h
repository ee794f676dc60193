// Blobs in PostgreSQL. One is uploaded before the record that needs it, and is spared for some minutes after it was
// last stored or found. If the database's clock misleads, a foreign key refuses that record, which is then tried again.
#pragma once

#include "server/cluster/directory.h"

// The statements of a blob_sink. sql_find_blobs keeps its parameter in `hashes`, which the caller frees.
sql_statement sql_find_blobs(const blob *blobs, size_t count, buffer *hashes);
void sql_get_found(const PGresult *result, size_t count, bool *found);
sql_statement sql_put_blob(const blob *b);

// Stores the blobs that a record needs and the database lacks, over the node's shared connections.
bool blobs_upload(node *n, const stored_record *r, failure *why);

// Reads over the shared connections. Zero `why`; it is set if the database failed.
typedef struct {
    blob_source source;
    node *node;
    failure why;
    bool freed; // A blob was missing, so the record that needs it has been replaced or dropped since it was read.
} blob_reader;

blob_reader blobs_reader(node *n);

// Frees the blobs that nothing needs.
void blobs_free_unused(node *n);
