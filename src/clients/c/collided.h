// The C and C++ client of collided, a collision query server.
//
//     collided_error error;
//     collided_client *client = collided_connect("127.0.0.1:7420", NULL, &error);
//     collided_world *world = collided_world_create(client, "arena", &(collided_world_options){.dim = 3}, &error);
//     collided_batch *batch = collided_batch_new(world);
//     size_t shot = collided_batch_ray(batch, &(collided_ray){.from = {0, 1, 0}, .to = {50, 1, 0}});
//     if (collided_batch_run(batch, &error))
//         use(collided_batch_result(batch, shot)->hits);
//
// Structs mirror the protocol's keys, and a member that is left zero takes the protocol's default. A function that
// fails returns false or NULL and fills in `error`, which may be NULL. Arguments are copied. A client, and all that
// comes from it, belongs to one thread at a time. Free batches before their world, and all else before the client.
#ifndef COLLIDED_H
#define COLLIDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct collided_client collided_client;
typedef struct collided_world collided_world;
typedef struct collided_batch collided_batch;
typedef struct collided_request collided_request;
struct msgpack_object; // From <msgpack.h>, which only raw calls and raw ops need.

// `code` is one of the protocol's, or one of the client's own:
//     "unreachable"  no server took the request, so nothing changed
//     "no_reply"     it was sent, but the connection was lost or the timeout passed; a write may have been applied
//     "reply_lost"   likewise, and the world has changed since, by this batch or by another
//     "bad_reply"    the reply made no sense
//     "no_engine"    libcollided-engine could not be loaded
typedef struct {
    char code[32];
    char message[472];
    int64_t op;            // The index of the op that failed; else -1.
    int64_t row;           // The index of its row, if it is a raw op with a `count`; else -1.
    bool may_have_applied; // False if the request is known to have changed nothing.
} collided_error;

// Clients

typedef struct {
    const char *token;
    double timeout; // Seconds for each request, with any reconnecting. Default: 15.
} collided_options;

// `addresses` is "HOST:PORT", or several separated by commas, which are tried in turn; NULL is 127.0.0.1:7420.
// The client reconnects by itself, and follows a world that has moved to another node.
// "local:" gives an engine of its own in this process instead. Its library is libcollided-engine.so.1, or the file that
// the environment variable COLLIDED_ENGINE_LIBRARY names.
collided_client *collided_connect(const char *addresses, const collided_options *options, collided_error *error);
void collided_close(collided_client *client);

// Worlds

typedef struct {
    int dim;
    double tolerance;
    uint32_t history;
    double ttl;
    const char *from;
    bool durable, reuse, replace;
    bool not_durable; // The protocol's `durable: false`.
} collided_world_options;

typedef struct {
    int dim;
    double tolerance;
    uint32_t history, epoch;
    uint64_t revision, bodies;
    int64_t tick; // The latest commit, if has_tick.
    bool has_tick, durable;
} collided_info;

// A handle stands for one world, not for its name: once that world is gone or replaced, the handle's requests fail
// with "no_world" or "stale_epoch".
collided_world *collided_world_create(collided_client *client, const char *name, const collided_world_options *options,
                                      collided_error *error);
collided_world *collided_world_open(collided_client *client, const char *name, collided_error *error);
bool collided_world_info(collided_world *world, collided_info *info, collided_error *error);
// Creates a world from a world file, whole or not at all. Options that are left zero are as in the file.
collided_world *collided_world_load(collided_client *client, const char *name, const void *file, size_t size,
                                    const collided_world_options *options, collided_error *error);
// The world as a world file, as of one moment. Release it with free().
void *collided_world_export(collided_world *world, size_t *size, collided_error *error);
// Deletes the world on the server. The handle must still be freed.
bool collided_world_drop(collided_world *world, collided_error *error);
void collided_world_free(collided_world *world);

// Values

typedef struct {
    double x, y, z; // A 2D world leaves z out.
} collided_vec;

typedef struct {
    double x, y, z, w; // In 3D, a quaternion. All zero is no rotation.
    double angle;      // In 2D, radians.
} collided_rotation;

// A mask or layers of 0 stands for the default, so this stands for no bits.
#define COLLIDED_NO_LAYERS ((uint64_t)1 << 32)

typedef enum {
    COLLIDED_NAMED,
    COLLIDED_BOX,
    COLLIDED_SPHERE,
    COLLIDED_CAPSULE,
    COLLIDED_HULL,
    COLLIDED_MESH,
    COLLIDED_HEIGHTFIELD,
    COLLIDED_COMPOUND
} collided_shape_type;

typedef struct collided_part collided_part;

typedef struct {
    collided_shape_type type;
    const char *name;  // Named, by collided_batch_define.
    collided_vec half; // Box.
    collided_vec a, b; // Capsule.
    double radius;     // Sphere and capsule.

    const collided_vec *points; // Hull.
    size_t point_count;

    const float *vertices; // Mesh: `dim` numbers to a vertex.
    size_t vertex_count;
    const uint32_t *indices;
    size_t index_count;

    uint32_t rows, columns; // Heightfield.
    const float *heights;
    double cell[2];
    const uint32_t *holes;
    size_t hole_count;

    const collided_part *parts; // Compound.
    size_t part_count;

    const uint16_t *materials; // Mesh and heightfield: none, or one for each triangle, segment or cell.
    size_t material_count;

    // Used in place of `vertices` or `heights`, for coordinates that float32 would move by more than the tolerance.
    const double *precise_vertices, *precise_heights;
} collided_shape;

struct collided_part {
    const collided_shape *shape;
    collided_vec position;
    collided_rotation rotation;
    const uint16_t *material; // If NULL, the part has its body's.
};

// Ops

typedef struct {
    uint64_t mask;
    uint64_t ignore, ignore_owner;
    const uint64_t *ignore_list; // Further bodies. An op with a list is not packed with others.
    size_t ignore_count;
    const uint64_t *ignore_owner_list; // Further owners, likewise.
    size_t ignore_owner_count;
} collided_filter;

// For `fields`. A hit always has its `body`; the members that were not asked for are zero.
enum {
    // begin schema: field bits (written by proto/generate)
    COLLIDED_FIELD_BODY = 1 << 0,
    COLLIDED_FIELD_OWNER = 1 << 1,
    COLLIDED_FIELD_PART = 1 << 2,
    COLLIDED_FIELD_T = 1 << 3,
    COLLIDED_FIELD_POINT = 1 << 4,
    COLLIDED_FIELD_NORMAL = 1 << 5,
    COLLIDED_FIELD_INSIDE = 1 << 6,
    COLLIDED_FIELD_BACK = 1 << 7,
    COLLIDED_FIELD_EXIT = 1 << 8,
    COLLIDED_FIELD_EXIT_NORMAL = 1 << 9,
    COLLIDED_FIELD_DEPTH = 1 << 10,
    COLLIDED_FIELD_DISTANCE = 1 << 11,
    COLLIDED_FIELD_RESPONSE = 1 << 12,
    COLLIDED_FIELD_WHERE = 1 << 13,
    COLLIDED_FIELD_MATERIAL = 1 << 14,
    COLLIDED_FIELD_ENDS_INSIDE = 1 << 15,
    COLLIDED_FIELD_CARRIED = 1 << 16,
    COLLIDED_FIELD_POSITION = 1 << 17,
    COLLIDED_FIELD_STUCK = 1 << 18
    // end schema: field bits
};

typedef enum { COLLIDED_CLOSEST, COLLIDED_ALL, COLLIDED_ANY } collided_mode;
typedef enum { COLLIDED_SLIDE, COLLIDED_TOUCH, COLLIDED_CROSS, COLLIDED_BOUNCE } collided_response;

// When a query looks. Zero is the present; {.rewind = true, .tick = 41.5} is the protocol's `at`.
typedef struct {
    bool rewind; // Implied by a tick other than 0.
    double tick;
} collided_time;

// In a collided_set, what is NULL or 0 stays as it is.
// begin schema: op structs (written by proto/generate)
typedef struct {
    collided_vec from;
    collided_vec to;
    collided_mode mode;
    bool skip_inside; // The protocol's `inside: false`.
    bool skip_graze;  // The protocol's `graze: false`.
    collided_filter filter;
    collided_time at; // The tick to rewind to, which may have a fraction.
    uint32_t limit;
    uint32_t fields;    // The hit fields wanted.
    uint64_t from_body; // The start is an offset from this body.
    uint64_t to_body;   // The end is an offset from this body.
} collided_ray;

typedef struct {
    const collided_shape *shape;
    collided_vec from;
    collided_vec to;
    collided_rotation rotation;
    collided_mode mode;
    bool skip_inside; // The protocol's `inside: false`.
    collided_filter filter;
    collided_time at; // The tick to rewind to, which may have a fraction.
    uint32_t limit;
    uint32_t fields;     // The hit fields wanted.
    uint64_t from_body;  // The start is an offset from this body.
    uint64_t to_body;    // The end is an offset from this body.
    collided_time until; // The tick at which it reaches `to`, while the bodies move on from `at`.
} collided_sweep;

typedef struct {
    const collided_shape *shape; // None is a point.
    collided_vec position;
    collided_rotation rotation;
    collided_filter filter;
    collided_time at; // The tick to rewind to, which may have a fraction.
    uint32_t limit;
    uint32_t fields;    // The hit fields wanted.
    uint64_t from_body; // The start is an offset from this body.
} collided_overlap;

typedef struct {
    collided_vec position;
    double within;
    collided_filter filter;
    collided_time at; // The tick to rewind to, which may have a fraction.
    uint32_t limit;
    uint32_t fields;    // The hit fields wanted.
    uint64_t from_body; // The start is an offset from this body.
    uint64_t sight;     // The layers that hide a body from the position.
} collided_nearest;

typedef struct {
    uint64_t body;
    const collided_shape *shape;
    collided_vec position;
    collided_rotation rotation;
    double scale;
    uint64_t layers;
    uint64_t owner;
    collided_vec one_way; // Blocks only a mover that comes from the side that this points to.
    double one_way_margin;
    bool teleport;     // Rewind does not interpolate across it.
    uint64_t parent;   // The position and rotation are in this body's frame.
    uint16_t material; // Comes back in each hit on the body.
    const char *label; // For people and tools.
} collided_put;

typedef struct {
    uint64_t body;
    const collided_shape *shape;
    const collided_vec *position;
    const collided_rotation *rotation;
    uint64_t layers;
    bool teleport; // Rewind does not interpolate across it.
    const double *scale;
    const uint64_t *owner;
    const collided_vec *one_way;
    const double *one_way_margin;
    const uint64_t *parent; // Without a pose, the body stays where it is in the world.
    const uint16_t *material;
    const char *label;
} collided_set;

typedef struct {
    uint64_t body;
    const collided_vec *to;
    collided_vec by; // Used if `to` is NULL.
    collided_filter filter;
    uint32_t touch;
    uint32_t cross;
    uint32_t bounce;
    collided_vec up;
    double max_slope;
    double step;
    double snap;
    bool dry;                    // Only asks, and leaves the body where it is.
    uint32_t fields;             // The hit fields wanted.
    const collided_shape *shape; // The mover first takes this shape, if there is room for it.
} collided_move;

typedef struct {
    uint64_t body;
    const collided_vec *position;
    const collided_rotation *rotation;
    uint64_t movers; // The layers of the bodies that it carries and pushes.
    collided_vec up; // Without it, nobody is carried.
    double max_slope;
    double step; // The highest ledge that a pushed body is shoved over.
    collided_filter filter;
    bool dry;        // Only asks, and leaves every body where it is.
    uint32_t fields; // The hit fields wanted.
} collided_push;
// end schema: op structs

// Results

typedef struct {
    // begin schema: hit (written by proto/generate)
    uint64_t body;
    uint64_t owner;
    uint32_t part;
    double t;
    collided_vec point;
    collided_vec normal;
    double exit;
    collided_vec exit_normal;
    double depth;
    double distance;
    collided_response response;
    collided_vec where;
    collided_vec position;
    uint16_t material;
    bool inside;
    bool back;
    bool ends_inside;
    bool carried;
    bool stuck;
    // end schema: hit
} collided_hit;

typedef struct {
    const collided_error *error; // Set if this query alone failed: "timeout", "too_large" or "no_history".
    const collided_hit *hits;
    size_t hit_count;
    // Each op sets those that its result has.
    // begin schema: row (written by proto/generate)
    double at;
    collided_vec position;
    uint64_t ground;
    collided_vec ground_normal;
    double until;
    bool grounded;
    bool stuck;
    bool resized;
    // end schema: row
    bool missing;                     // The op's `body`, `from_body` or `to_body` does not exist.
    const struct msgpack_object *raw; // A raw op's result.
} collided_result;

// Batches: add a tick's ops, send them once, read each one's result. Ops run in the order added, and neighbours of
// one kind travel as columns. Each adder returns the op's index; if it runs out of memory, sending fails.

collided_batch *collided_batch_new(collided_world *world);
// Forgets the ops, their results and any reply still to come, but keeps the memory for the next tick.
void collided_batch_clear(collided_batch *batch);
void collided_batch_free(collided_batch *batch);

size_t collided_batch_define(collided_batch *batch, const char *name, const collided_shape *shape);
size_t collided_batch_undefine(collided_batch *batch, const char *name);
size_t collided_batch_remove(collided_batch *batch, uint64_t body);
size_t collided_batch_commit(collided_batch *batch, int64_t tick);
// begin schema: adders (written by proto/generate)
size_t collided_batch_ray(collided_batch *batch, const collided_ray *ray);
size_t collided_batch_sweep(collided_batch *batch, const collided_sweep *sweep);
size_t collided_batch_overlap(collided_batch *batch, const collided_overlap *overlap);
size_t collided_batch_nearest(collided_batch *batch, const collided_nearest *nearest);
size_t collided_batch_put(collided_batch *batch, const collided_put *put);
size_t collided_batch_set(collided_batch *batch, const collided_set *set);
size_t collided_batch_move(collided_batch *batch, const collided_move *move);
size_t collided_batch_push(collided_batch *batch, const collided_push *push);
// end schema: adders
// Any op, such as `get` or `scan`, as one MessagePack map.
size_t collided_batch_raw(collided_batch *batch, const void *op, size_t size);

// Sends the batch and waits for its results. If the connection is lost, the batch is sent again, unless that could
// apply its writes twice: then it fails with "no_reply" or "reply_lost".
bool collided_batch_run(collided_batch *batch, collided_error *error);

// The same in two steps, to have several batches under way or to keep a game loop turning. A batch with writes that
// is sent this way is sent again only if it is known not to have run, and no later batch has overtaken it.
bool collided_batch_send(collided_batch *batch, collided_error *error);
// Never waits for a reply. True once collided_batch_wait would not wait either.
bool collided_batch_ready(collided_batch *batch);
bool collided_batch_wait(collided_batch *batch, collided_error *error);

// NULL unless the batch has run and has such an op. Valid until the batch is sent again, cleared or freed.
const collided_result *collided_batch_result(const collided_batch *batch, size_t index);

// Raw calls: any method, with `params` as one MessagePack map (size 0 for none). They are pipelined too. Only
// `hello`, `info`, `list` and `status` are sent again after a lost connection.

collided_request *collided_request_send(collided_client *client, const char *method, const void *params, size_t size,
                                        collided_error *error);
bool collided_request_ready(collided_request *request);
// The result lives as long as the request.
const struct msgpack_object *collided_request_wait(collided_request *request, collided_error *error);
void collided_request_free(collided_request *request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
