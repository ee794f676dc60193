// The bytes of a record, version 2. Everything is little-endian and unaligned, and a vector is `dim` float64.
//
//     u8 version, u8 kind, u8 dim
//     for a world's own records: u8 head flags, u32 epoch, u64 revision, u64 bodies, i64 tick, f64 tolerance,
//                                u32 history, f64 ttl
//     u32 needs, u32 chunks, and so many hashes: the blobs that the items name, then the chunks
//     items, each a tag and the fields listed below; but long ones are cut into chunks, which are blobs
//     u32 CRC-32 of all that comes before
//
// Every version starts with its number and ends with that checksum, which is how a newer record is told from a
// damaged one. Version 1 has no needs, no flags on shapes or parts, and no item after ITEM_REMOVE.
//
// Shapes that hold data are written once in a record, and numbered from 0 in the order written. A record of a shape
// or a tier depends on nothing but its content, so that it gets the same hash wherever and whenever it is written.
//
//     name       u32 size, bytes
//     reference  u8 SHAPE_BOX and a vector; SHAPE_SPHERE and f64; SHAPE_CAPSULE, f64 and two vectors;
//                or REFERENCE_NUMBER and u32
//     rotation   4 f64, as in geom/pose.h
//     placement  u64 id, u8 body flags, position, then rotation and u32 layers if flagged. A child's pose is local.
#pragma once

#include "engine/world/shape.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied to and from memory as they are");
_Static_assert(SHAPE_BOX == 0 && SHAPE_SPHERE == 1 && SHAPE_CAPSULE == 2, "these numbers are stored");

enum { RECORD_VERSION = 2 };
// A database writes this much in about a millisecond, so no commit that holds a few chunks keeps others waiting.
enum { CHUNK_BYTES = 256 << 10 };

enum {
    KIND_SNAPSHOT = 1, // A world.
    KIND_CHANGES,      // Its next revision.
    KIND_SHAPE,        // A blob: the last shape that it numbers.
    KIND_TIER,         // A blob: bodies and names, as changes to the tier that it starts with.
    KIND_HISTORY,      // Its commits, as the writes that engine/world/past.h tells.
};

enum { HEAD_DURABLE = 1, HEAD_TICK = 2 };
enum { REFERENCE_NUMBER = 255 };
// The flags of a mesh, a heightfield or a compound's part. With HAS_PRECISE, the item ends with its coordinates or
// heights once more, as f64.
enum { HAS_MATERIALS = 1, HAS_PRECISE = 2 };
enum {
    BODY_ROTATION = 1,
    BODY_LAYERS = 2,
    BODY_OWNER = 4,     // u64
    BODY_SCALE = 8,     // f64
    BODY_ONE_WAY = 16,  // vector, f64 margin
    BODY_PARENT = 32,   // u64
    BODY_MATERIAL = 64, // u16
    BODY_LABEL = 128,   // as a name
};

enum {
    // Each of these takes the next shape number.
    ITEM_HULL = 1,    // u32 count, vectors
    ITEM_MESH,        // u8 flags, u32 vertices, u32 facets, float32 coordinates, u32 indices, u16 materials if flagged
    ITEM_HEIGHTFIELD, // u8 flags, u32 rows, u32 columns, 2 f64 cell, float32 heights, u32 count, u32 holes, likewise
    ITEM_COMPOUND, // u32 count, then for each part a reference, position, rotation, u8 flags, u16 material if flagged
    ITEM_NAMED,    // name: the shape that it means at this point

    ITEM_DEFINE,   // name, reference
    ITEM_UNDEFINE, // name
    ITEM_PUT,      // placement, the flagged fields in the order of their flags, reference
    ITEM_SET,      // placement; the rest of the body stays
    ITEM_REMOVE,   // u64 id

    // These too take the next shape number.
    ITEM_BLOB,        // hash of a KIND_SHAPE
    ITEM_PRIMITIVE,   // reference to a box, sphere or capsule that several may share
    ITEM_FORMER_NAME, // name, reference: a shape that was given by a name which now means another, or none

    ITEM_TIER,   // hash of a KIND_TIER: the state to start from. Only as the first item.
    ITEM_EXPECT, // u64: so many new bodies follow

    // Only in a history.
    ITEM_COMMIT,     // i64 tick
    ITEM_WORLD_POSE, // u64 id, position, rotation: where a child is in the world
};
