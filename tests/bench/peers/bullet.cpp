// Bullet 3, for rays and sweeps in 3D: a btCollisionWorld on btDbvtBroadphase, with the search for pairs switched off.
// btDbvtBroadphase::optimize is not called, since its tree measures slower than the one that insertion builds.
#include <btBulletCollisionCommon.h>
#include <numeric>

#include "peer.h"

static btVector3 vector_at(const float *numbers) {
    return {numbers[0], numbers[1], numbers[2]};
}

static btTransform placed(const btVector3 &position) {
    return btTransform(btMatrix3x3::getIdentity(), position);
}

static void add(btCollisionWorld *world, btCollisionShape *shape, const btVector3 &position) {
    auto *object = new btCollisionObject;
    object->setCollisionShape(shape);
    object->setWorldTransform(placed(position));
    world->addCollisionObject(object);
}

static void add_mesh(btCollisionWorld *world, std::vector<float> &corners) {
    int count = int(corners.size() / 3), *indices = new int[count];
    std::iota(indices, indices + count, 0);
    auto *mesh = new btTriangleIndexVertexArray(count / 3, indices, 12, count, corners.data(), 12);
    add(world, new btBvhTriangleMeshShape(mesh, true), {0, 0, 0});
}

static void add_boxes(btCollisionWorld *world, const std::vector<float> &corners) {
    for (size_t i = 0; i < corners.size(); i += 6) {
        btVector3 low = vector_at(&corners[i]), high = vector_at(&corners[i + 3]);
        auto *box = new btBoxShape((high - low) / 2);
        box->setMargin(0); // Sharp edges, as the others have.
        add(world, box, (low + high) / 2);
    }
}

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher(&configuration);
    btNullPairCache no_pairs;
    auto *broadphase = new btDbvtBroadphase(&no_pairs);
    broadphase->m_deferedcollide = true;
    auto *world = new btCollisionWorld(&dispatcher, broadphase, &configuration);
    if (peer.is("mesh"))
        add_mesh(world, peer.scene);
    else
        add_boxes(world, peer.scene);

    btCapsuleShape capsule(RADIUS, 2 * HALF_HEIGHT);
    if (peer.is("ray"))
        peer.run_each([&](const Path &path) {
            btVector3 from = vector_at(path.start), to = from + vector_at(path.motion);
            btCollisionWorld::ClosestRayResultCallback hit(from, to);
            world->rayTest(from, to, hit);
            return hit.hasHit() ? hit.m_closestHitFraction : MISS;
        });
    else
        peer.run_each([&](const Path &path) {
            btVector3 from = vector_at(path.start), to = from + vector_at(path.motion);
            btCollisionWorld::ClosestConvexResultCallback hit(from, to);
            world->convexSweepTest(&capsule, placed(from), placed(to), hit);
            return hit.hasHit() ? hit.m_closestHitFraction : MISS;
        });
}
