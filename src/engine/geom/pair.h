// Ray, sweep, depth and distance for one pair, in float64. docs/geometry.md gives the rules.
//
// None of these allocates or fails, and a result depends on the arguments alone. Where there is a `limit`, a hit with
// t above it may be dropped to save work; a hit that is reported has the same bits whatever the limit.
#pragma once

#include "engine/geom/convex.h"

typedef struct {
    double tolerance; // In the units of the ray and the shape.
    bool inside;      // Report solids that the ray starts in.
    bool graze;       // Report solids whose surface alone the ray meets.
} ray_rules;

typedef struct {
    double t, exit;
    vec point, normal, exit_normal;
    bool inside, back;
    // The ray met the facet on an edge or corner. Every facet that shares that edge or corner, by coordinates, then
    // reports this flag and the same bits of t, so that the caller can keep one of them.
    bool on_rim;
} ray_hit;

// Against a solid: any kind but CONVEX_FACET.
bool ray_convex(const segment *path, const convex *solid, const ray_rules *rules, double limit, int dim, ray_hit *out);
// The same as ray_convex on an unturned box, given by its planes.
bool ray_box(const segment *path, const bounds *box, const ray_rules *rules, double limit, int dim, ray_hit *out);
// Against a facet with `dim` corners, all in the mesh's own frame. Watertight: each sign is decided exactly.
bool ray_facet(const segment *path, const vec *corners, double tolerance, double limit, int dim, ray_hit *out);
// Whether a facet has exactly zero area or length. The other functions are never given such a facet.
bool facet_is_degenerate(const vec *corners, int dim);

typedef struct {
    double t;     // Sweeps: the first touch.
    double depth; // The shortest way out along the normal, where they overlap at the start; else 0.
    vec point;    // On the target.
    vec normal;   // From the target towards the moving shape.
    bool inside;  // They overlap at the start.
} contact;

// `shape` stands at the origin, and is carried along the path.
bool sweep_convex(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                  int dim, contact *out);
// `shape` stands at the origin, and is tested at `position`. True if they overlap deeper than the tolerance.
bool overlap_convex(const convex *shape, vec position, const convex *target, double tolerance, int dim, contact *out);
// The gap between the two, or minus their depth, with the normal and the point on the target; no tolerance applies.
double separation_convex(const convex *shape, vec position, const convex *target, int dim, contact *out);
// The distance from a position to the target, and the nearest point. Inside a solid: 0 and the position.
double nearest_convex(vec position, const convex *target, int dim, vec *point);
