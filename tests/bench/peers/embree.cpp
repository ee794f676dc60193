// Embree 3, for rays, shots and tick3d: one thread, and its best tree where nothing moves. It has no sweeps.
// Options: `quads` makes boxes of quads, not user geometry; `packets` casts 16 rays at a time.
#include <cmath>
#include <cstring>
#include <embree3/rtcore.h>
#include <numeric>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "peer.h"

constexpr size_t PACKET = 16, TICKS_A_TREE = 60;

static const float *shapes; // The corners of boxes, or the centres of capsules.

static void box_bounds(const RTCBoundsFunctionArguments *call) {
    const float *box = shapes + 6 * call->primID;
    *call->bounds_o = {box[0], box[1], box[2], 0, box[3], box[4], box[5], 0};
}

static void capsule_bounds(const RTCBoundsFunctionArguments *call) {
    const float *at = shapes + 3 * call->primID, tall = RADIUS + HALF_HEIGHT;
    *call->bounds_o = {at[0] - RADIUS, at[1] - tall, at[2] - RADIUS, 0,
                       at[0] + RADIUS, at[1] + tall, at[2] + RADIUS, 0};
}

static float box_fraction(const Path &path, unsigned index, unsigned) {
    const float *box = shapes + 6 * index;
    float enter = 0, leave = 1;
    for (int axis = 0; axis < 3; axis++) {
        float inverse = 1 / path.motion[axis];
        float a = (box[axis] - path.start[axis]) * inverse, b = (box[axis + 3] - path.start[axis]) * inverse;
        enter = std::max(enter, std::min(a, b));
        leave = std::min(leave, std::max(a, b));
    }
    return enter <= leave ? enter : MISS;
}

// For an upright capsule and a ray that is not: the cylinder, then the cap on the side where the ray enters it.
static float enter_capsule(const Path &path, const float *centre) {
    double x = path.start[0] - centre[0], y = path.start[1] - centre[1], z = path.start[2] - centre[2];
    double dx = path.motion[0], dy = path.motion[1], dz = path.motion[2];
    double a = dx * dx + dz * dz, b = x * dx + z * dz, c = x * x + z * z - RADIUS * RADIUS;
    if (b * b < a * c)
        return MISS;
    double t = (-b - std::sqrt(b * b - a * c)) / a, height = y + std::max(t, 0.0) * dy;
    if (std::fabs(height) <= HALF_HEIGHT)
        return float(t);
    y -= std::copysign(HALF_HEIGHT, height);
    a += dy * dy;
    b += y * dy;
    c += y * y;
    return b * b < a * c ? MISS : float((-b - std::sqrt(b * b - a * c)) / a);
}

static float capsule_fraction(const Path &path, unsigned index, unsigned) {
    return enter_capsule(path, shapes + 3 * index);
}

// Shots are rewound by a player's own test: its bounds hold its whole run, and each shot has its time on that run.
struct Shooter {
    float player, time;
};
static std::vector<std::array<Point, 2>> runs;
static std::vector<Shooter> shooters;

static void run_bounds(const RTCBoundsFunctionArguments *call) {
    const auto &[a, b] = runs[call->primID];
    float tall = RADIUS + HALF_HEIGHT;
    *call->bounds_o = {std::min(a[0], b[0]) - RADIUS, std::min(a[1], b[1]) - tall, std::min(a[2], b[2]) - RADIUS, 0,
                       std::max(a[0], b[0]) + RADIUS, std::max(a[1], b[1]) + tall, std::max(a[2], b[2]) + RADIUS, 0};
}

static float player_fraction(const Path &path, unsigned index, unsigned shot) {
    if (shooters[shot].player == float(index))
        return MISS;
    const auto &[a, b] = runs[index];
    float time = shooters[shot].time;
    float centre[] = {a[0] + (b[0] - a[0]) * time, a[1] + (b[1] - a[1]) * time, a[2] + (b[2] - a[2]) * time};
    return enter_capsule(path, centre);
}

template <float Fraction(const Path &, unsigned index, unsigned ray)>
static void intersect(const RTCIntersectFunctionNArguments *call) {
    unsigned n = call->N;
    RTCRayN *rays = RTCRayHitN_RayN(call->rayhit, n);
    RTCHitN *hits = RTCRayHitN_HitN(call->rayhit, n);
    for (unsigned i = 0; i < n; i++) {
        if (!call->valid[i])
            continue;
        Path path = {{RTCRayN_org_x(rays, n, i), RTCRayN_org_y(rays, n, i), RTCRayN_org_z(rays, n, i)},
                     {RTCRayN_dir_x(rays, n, i), RTCRayN_dir_y(rays, n, i), RTCRayN_dir_z(rays, n, i)}};
        float t = Fraction(path, call->primID, RTCRayN_id(rays, n, i));
        if (t >= 0 && t < RTCRayN_tfar(rays, n, i)) {
            RTCRayN_tfar(rays, n, i) = t;
            RTCHitN_geomID(hits, n, i) = call->geomID;
            RTCHitN_primID(hits, n, i) = call->primID;
        }
    }
}

static float *new_vertices(RTCGeometry geometry, size_t count) {
    return static_cast<float *>(
        rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, count));
}

static unsigned *new_faces(RTCGeometry geometry, size_t corners, size_t count) {
    RTCFormat format = corners == 3 ? RTC_FORMAT_UINT3 : RTC_FORMAT_UINT4;
    return static_cast<unsigned *>(
        rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, format, 4 * corners, count));
}

static RTCGeometry triangles(RTCDevice device, size_t count) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    memcpy(new_vertices(geometry, 3 * count), shapes, 36 * count);
    unsigned *indices = new_faces(geometry, 3, count);
    std::iota(indices, indices + 3 * count, 0);
    return geometry;
}

static RTCGeometry boxes_of_quads(RTCDevice device, size_t count, size_t sides) {
    // Bit k of a corner's number picks low or high on axis k. 2D needs only the first four sides.
    static const unsigned faces[] = {0, 2, 6, 4, 1, 5, 7, 3, 0, 4, 5, 1, 2, 3, 7, 6, 0, 1, 3, 2, 4, 6, 7, 5};
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_QUAD);
    float *vertices = new_vertices(geometry, 8 * count);
    unsigned *indices = new_faces(geometry, 4, sides * count);
    for (unsigned box = 0; box < count; box++) {
        for (int corner = 0; corner < 8; corner++)
            for (int axis = 0; axis < 3; axis++)
                *vertices++ = shapes[6 * box + axis + 3 * (corner >> axis & 1)];
        for (size_t i = 0; i < 4 * sides; i++)
            *indices++ = 8 * box + faces[i];
    }
    return geometry;
}

static RTCGeometry geometry_of(RTCDevice device, const Peer &peer) {
    if (peer.is("mesh") || peer.is("shots"))
        return triangles(device, peer.scene.size() / 9);
    if (peer.has("quads"))
        return boxes_of_quads(device, peer.scene.size() / 6, peer.is("2d") ? 4 : 6);
    bool moving = peer.is("tick");
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, unsigned(moving ? peer.capsules() : peer.scene.size() / 6));
    rtcSetGeometryBoundsFunction(geometry, moving ? capsule_bounds : box_bounds, nullptr);
    rtcSetGeometryIntersectFunction(geometry, moving ? intersect<capsule_fraction> : intersect<box_fraction>);
    if (moving)
        rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_REFIT);
    return geometry;
}

static RTCGeometry players(RTCDevice device, const Peer &peer) {
    runs = peer.read<std::array<Point, 2>>("runs");
    shooters = peer.read<Shooter>("shooters");
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, unsigned(runs.size()));
    rtcSetGeometryBoundsFunction(geometry, run_bounds, nullptr);
    rtcSetGeometryIntersectFunction(geometry, intersect<player_fraction>);
    rtcCommitGeometry(geometry);
    return geometry;
}

static RTCScene scene_of(RTCDevice device, RTCGeometry geometry, bool moving) {
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneBuildQuality(scene, moving ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_HIGH);
    rtcSetSceneFlags(scene, moving ? RTC_SCENE_FLAG_DYNAMIC : RTC_SCENE_FLAG_NONE);
    rtcAttachGeometry(scene, geometry);
    return scene;
}

static std::vector<float> extruded(const std::vector<float> &flat) {
    std::vector<float> solid;
    for (size_t i = 0; i < flat.size(); i += 4)
        solid.insert(solid.end(), {flat[i], flat[i + 1], -1, flat[i + 2], flat[i + 3], 1});
    return solid;
}

static float cast_one(RTCScene scene, RTCIntersectContext *context, const Path &path, size_t number) {
    const float *start = path.start, *motion = path.motion;
    RTCRayHit query;
    query.ray = {start[0], start[1], start[2], 0, motion[0], motion[1], motion[2], 0, 1, ~0u, unsigned(number), 0};
    query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
    rtcIntersect1(scene, context, &query);
    return query.hit.geomID == RTC_INVALID_GEOMETRY_ID ? MISS : query.ray.tfar;
}

static void cast_packet(RTCScene scene, RTCIntersectContext *context, const Path *paths, size_t count, float *out) {
    alignas(64) int valid[PACKET] = {};
    RTCRayHit16 packet = {};
    RTCRay16 &rays = packet.ray;
    for (size_t i = 0; i < count; i++) {
        const float *start = paths[i].start, *motion = paths[i].motion;
        rays.org_x[i] = start[0], rays.org_y[i] = start[1], rays.org_z[i] = start[2];
        rays.dir_x[i] = motion[0], rays.dir_y[i] = motion[1], rays.dir_z[i] = motion[2];
        rays.tfar[i] = 1;
        rays.mask[i] = ~0u;
        packet.hit.geomID[i] = RTC_INVALID_GEOMETRY_ID;
        valid[i] = -1;
    }
    rtcIntersect16(valid, scene, context, &packet);
    for (size_t i = 0; i < count; i++)
        out[i] = packet.hit.geomID[i] == RTC_INVALID_GEOMETRY_ID ? MISS : rays.tfar[i];
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | 0x8040); // Flush denormals to zero, as Embree's manual advises.
#endif
    if (peer.is("2d"))
        peer.scene = extruded(peer.scene);
    shapes = peer.scene.data();
    RTCDevice device = rtcNewDevice("threads=1,hugepages=1");
    RTCGeometry geometry = geometry_of(device, peer);
    rtcCommitGeometry(geometry);
    RTCScene scene = scene_of(device, geometry, peer.is("tick"));
    if (peer.is("shots"))
        rtcAttachGeometry(scene, players(device, peer));
    rtcCommitScene(scene);
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);

    auto cast = [&](const Path &path) { return cast_one(scene, &context, path, peer.number_of(path)); };
    auto move = [&](size_t tick) {
        shapes = &peer.scene[(tick + 1) * peer.capsules() * 3];
        if (tick % TICKS_A_TREE == TICKS_A_TREE - 1) { // A new scene gets a new tree; otherwise it is refitted.
            rtcReleaseScene(scene);
            scene = scene_of(device, geometry, true);
        }
        rtcCommitGeometry(geometry);
        rtcCommitScene(scene);
    };
    if (peer.is("tick"))
        peer.run_ticks(BATCH, move, [&](const Path &path, size_t) { return cast(path); });
    else if (peer.has("packets"))
        peer.run_batches([&](const Path *paths, size_t count, float *fractions) {
            for (size_t first = 0; first < count; first += PACKET)
                cast_packet(scene, &context, paths + first, std::min(PACKET, count - first), fractions + first);
        });
    else
        peer.run_each(cast);
}
