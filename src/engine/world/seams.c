// A sweep's normal on a seam. A shape whose corner lands exactly on the edge of a floor tile meets the tile's top and
// its side at once. Alone, the tile cannot tell which to report. Its neighbour can: it covers the side.
#include "engine/world/refine.h"

// How far, in tolerances, the shape is moved to try a face: well past the depth at which it starts to overlap.
#define TRIAL_DISTANCE 4

typedef struct {
    search *search;
    const convex *shape;
    vec position;
    const piece *pieces, *own;
    size_t piece_count;
    vec faces[MOST_SEAM_FACES];
    int face_count;
} seam_contact;

// Whether another piece keeps the shape from getting in front of `face`, by going down past the edge of `other`.
static bool is_covered_beside(const seam_contact *l, vec face, vec other) {
    search *s = l->search;
    vec up = vec_unit(vec_step(other, face, -vec_dot(other, face)));
    vec clear = vec_step(l->position, face, TRIAL_DISTANCE * s->tolerance);
    segment down = {vec_step(clear, up, TRIAL_DISTANCE * s->tolerance),
                    vec_step(clear, up, -2 * TRIAL_DISTANCE * s->tolerance)};
    contact c;
    for (const piece *p = l->pieces; p < l->pieces + l->piece_count; p++) {
        search_count_pair(s, l->shape, &p->convex);
        if (p != l->own && sweep_convex(l->shape, &down, &p->convex, s->tolerance, 1, s->dim, &c) && !c.inside)
            return true;
    }
    return false;
}

static bool is_covered(const seam_contact *l, vec face) {
    for (int i = 0; i < l->face_count && search_may_go_on(l->search); i++)
        if (fabs(vec_dot(l->faces[i], face)) < SAME_FACE && is_covered_beside(l, face, l->faces[i]))
            return true;
    return false;
}

void correct_seam_normal(search *s, const query *row, hit *h) {
    query here = row_at(row, h->t);
    seam_contact l = {.search = s, .shape = row->shape, .position = here.path.from};
    if (!nested_gather(s, &here, 3 * TRIAL_DISTANCE * s->tolerance, &l.pieces, &l.piece_count) || l.piece_count < 2)
        return;
    for (const piece *p = l.pieces; p < l.pieces + l.piece_count; p++)
        if (p->body == h->body && p->part == h->part && p->second == h->second)
            l.own = p;
    if (!l.own)
        return;
    vec motion = vec_sub(row->path.to, row->path.from);
    l.face_count = seam_faces(row->shape, l.position, motion, &l.own->convex,
                              &(contact){.point = h->point, .normal = h->normal}, s->tolerance, s->dim, l.faces);
    if (!is_covered(&l, h->normal))
        return;
    // Of the open faces, the flattest, as for a piece that stands alone.
    double least = INFINITY;
    for (int i = 0; i < l.face_count; i++) {
        double closing = -vec_dot(l.faces[i], motion);
        if (closing < least && !is_covered(&l, l.faces[i])) {
            least = closing;
            h->normal = l.faces[i];
        }
    }
}
