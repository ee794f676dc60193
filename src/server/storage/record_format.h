// The bytes of a record, version 1. Everything is little-endian and unaligned, and a vector is `dim` float64.
//
//     u8 version, u8 kind, u8 dim, u8 head flags, u32 epoch, u64 revision, u64 bodies, i64 tick,
//     f64 tolerance, u32 history, f64 ttl
//     items, each a tag and the fields listed below
//     u32 CRC-32 of all that comes before
//
// Every version starts with its number and ends with that checksum, which is how a newer record is told from a
// damaged one. Shapes that hold data are written once in a record, and numbered from 0 in the order written.
//
//     name       u32 size, bytes
//     reference  u8 SHAPE_BOX and a vector; SHAPE_SPHERE and f64; SHAPE_CAPSULE, f64 and two vectors;
//                or REFERENCE_NUMBER and u32
//     rotation   4 f64, as in geom/pose.h
//     placement  u64 id, u8 body flags, position, then rotation and u32 layers if flagged
#pragma once

#include "engine/world/shape.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied to and from memory as they are");
_Static_assert(SHAPE_BOX == 0 && SHAPE_SPHERE == 1 && SHAPE_CAPSULE == 2, "these numbers are stored");

enum { RECORD_VERSION = 1 };
enum { KIND_SNAPSHOT = 1, KIND_CHANGES = 2 };
enum { HEAD_DURABLE = 1, HEAD_TICK = 2 };
enum { REFERENCE_NUMBER = 255 };
enum { BODY_ROTATION = 1, BODY_LAYERS = 2, BODY_OWNER = 4, BODY_SCALE = 8, BODY_ONE_WAY = 16 };

enum {
    // Each of these takes the next shape number.
    ITEM_HULL = 1,    // u32 count, vectors
    ITEM_MESH,        // u32 vertices, u32 facets, float32 coordinates, u32 indices
    ITEM_HEIGHTFIELD, // u32 rows, u32 columns, 2 f64 cell, float32 heights, u32 count, u32 holes
    ITEM_COMPOUND,    // u32 count, then for each part a reference, position and rotation
    ITEM_NAMED,       // name: the shape that it means at this point

    ITEM_DEFINE,   // name, reference
    ITEM_UNDEFINE, // name
    ITEM_PUT,      // placement, then u64 owner, f64 scale and (vector, f64) one way if flagged, then a reference
    ITEM_SET,      // placement; the rest of the body stays
    ITEM_REMOVE,   // u64 id
};
