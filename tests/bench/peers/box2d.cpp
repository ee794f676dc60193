// Box2D 2.4, for sweep2d: one static body with a fixture for each box. Its tree is built by insertion, the only way
// that b2World offers.
#include <box2d/b2_distance.h>
#include <box2d/box2d.h>

#include "peer.h"

// 2.4 has no sweep through a world. This takes the boxes near the path, rules out those that a slab test puts behind
// the best hit so far, and gives the rest to b2ShapeCast.
struct Sweep : b2QueryCallback {
    b2ShapeCastInput input;
    b2RayCastInput path;
    b2Vec2 pad{RADIUS, RADIUS};
    float t = MISS;

    bool ReportFixture(b2Fixture *fixture) override {
        b2AABB grown = {fixture->GetAABB(0).lowerBound - pad, fixture->GetAABB(0).upperBound + pad};
        b2RayCastOutput slab;
        if (!grown.RayCast(&slab, path)) // No path starts inside.
            return true;
        input.proxyA.Set(fixture->GetShape(), 0);
        b2ShapeCastOutput hit;
        if (b2ShapeCast(&hit, &input) && hit.lambda < path.maxFraction)
            t = path.maxFraction = hit.lambda;
        return true;
    }
};

int main(int argc, char **argv) {
    Peer peer(argc, argv);
    b2World world({0, 0});
    b2BodyDef definition;
    b2Body *ground = world.CreateBody(&definition);
    for (size_t i = 0; i < peer.scene.size(); i += 4) {
        b2Vec2 low(peer.scene[i], peer.scene[i + 1]), high(peer.scene[i + 2], peer.scene[i + 3]);
        b2PolygonShape box;
        box.SetAsBox((high.x - low.x) / 2, (high.y - low.y) / 2, 0.5f * (low + high), 0);
        ground->CreateFixture(&box, 0);
    }
    peer.run_each([&](const Path &path) {
        b2Vec2 start(path.start[0], path.start[1]), motion(path.motion[0], path.motion[1]), end = start + motion;
        Sweep sweep;
        sweep.path = {start, end, 1};
        sweep.input.proxyB.Set(&start, 1, RADIUS);
        sweep.input.transformA.SetIdentity();
        sweep.input.transformB.SetIdentity();
        sweep.input.translationB = motion;
        world.QueryAABB(&sweep, {b2Min(start, end) - sweep.pad, b2Max(start, end) + sweep.pad});
        return sweep.t;
    });
}
