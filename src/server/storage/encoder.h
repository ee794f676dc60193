// Writes the items of one record. Running out of memory is sticky, and encoder_finish tells.
#pragma once

#include "engine/world/id_map.h"
#include "server/storage/record.h"
#include "server/storage/record_format.h"

// Set `dim` and `world`, and zero the rest.
typedef struct {
    int dim;
    const world *world; // Gives names their meaning. NULL for the record of a shape.
    buffer items;
    buffer needs, objects; // A blob_hash, and a content with a reference, for each blob that the items name.
    size_t removals;

    // The numbers of the shapes written so far. Equal items share one, so no byte depends on what memory is shared.
    id_map by_address, by_digest;
    buffer numbered; // Where each one's item is.
} encoder;

#define PUT(out, type, value) buffer_append(out, &(type){(type)(value)}, sizeof(type))

void encode_vector(encoder *e, vec v);
void encode_text(encoder *e, text t);

// How an item refers to a shape: by its number, or else by value.
#define NO_NUMBER ID_ABSENT
// Writes the items that a reference to the shape rests on, unless the record has them. Returns the number to refer to.
// A box, sphere or capsule gets one only if it is to be `shared`.
uint32_t encode_shape(encoder *e, const shape *s, bool shared);
// The same for a body's shape, which keeps the name that it was given by.
uint32_t encode_body_shape(encoder *e, const body_spec *b);
void encode_reference(encoder *e, const shape *s, uint32_t number);
// Makes the record need a blob, and writes its hash.
void encode_need(encoder *e, content object);

void encode_put(encoder *e, const body_spec *b);
// Only the given pose and the layers.
void encode_set(encoder *e, const body_spec *b);
void encode_remove(encoder *e, uint64_t id);
// What the name means in the encoder's world: a shape, or nothing.
void encode_name(encoder *e, text name);
// The least that turns `old` into `new`. Either is NULL where there is no such body.
void encode_difference(encoder *e, const body_spec *old, const body_spec *new);

// Ends the encoder. `head` is NULL for a blob. If memory ran out, it zeroes `out` and returns false.
bool encoder_finish(encoder *e, uint8_t kind, const world_head *head, stored_record *out);

// The record that is the blob of a shape, which may be only a description, or of a tier.
bool record_of_shape(const shape *s, int dim, stored_record *out);
bool record_of_content(content object, int dim, stored_record *out);
// Hashes that record. False if memory ran out.
bool find_hash(content object, int dim, blob_hash *out);
// The same, but once for each object: it enters it into the table of content. NULL if memory ran out.
const blob_hash *hash_of_content(content object, int dim);
