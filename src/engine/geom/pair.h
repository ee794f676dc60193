// Ray, sweep, depth and distance for one pair, in float64. docs/geometry.md gives the rules.
//
// None of these allocates or fails, and a result depends on the arguments alone. Where there is a `limit`, a hit with
// t above it may be dropped to save work; a hit that is reported has the same bits whatever the limit.
#pragma once

#include "engine/geom/convex.h"

// How far rounding may put a hit's point off its surface, as a share of the largest coordinate involved.
#define POINT_ROUNDING 4e-15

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
    bool on_seam; // Sweeps: the touch is at the very edge of a face, so there are other normals. See seam_faces.
} contact;

static inline bool box_is_flat(vec half, int dim) {
    return half.x == 0 || half.y == 0 || (dim == 3 && half.z == 0);
}

// Whether a piece has no thickness: a facet, a box with a size of 0, a flat hull, a segment or a point.
bool convex_is_flat(const convex *c, int dim);

// `shape` stands at the origin, and is carried along the path. A box or hull may be given a radius, which rounds it.
bool sweep_convex(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                  int dim, contact *out);
// `shape` stands at the origin, and is tested at `position`. True if they overlap deeper than the tolerance.
bool overlap_convex(const convex *shape, vec position, const convex *target, double tolerance, int dim, contact *out);
// The gap between the two, or minus their depth, with the normal and the point on the target; no tolerance applies.
double separation_convex(const convex *shape, vec position, const convex *target, int dim, contact *out);
// The distance from a position to the target, and the nearest point. Inside a solid: 0 and the position.
double nearest_convex(vec position, const convex *target, int dim, vec *point);

// Two normals whose cosine is above this, less than a degree apart, stand for the same face.
#define SAME_FACE 0.9999

enum { MOST_SEAM_FACES = 8 };

// The normals, in the world, of all the faces that a sweep's contact at `position` could be on: those of either piece
// that the shape heads into, and is no deeper than the tolerance behind. Returns how many.
int seam_faces(const convex *shape, vec position, vec motion, const convex *target, const contact *met,
               double tolerance, int dim, vec faces[MOST_SEAM_FACES]);
