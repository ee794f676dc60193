// The rules that need more than one piece, or more than one search. A search judges each piece alone. Once it has
// ended, these go over the few rows whose hits may still change, and ask the world again where they have to.
//
//     refine.c    picks the rows, and carries a sweep with `until` through further commits
//     seams.c     the normal of a sweep that lands on a seam
//     buried.c    thin shapes inside a seam
//     surface.c   rays that graze a ridge; points that a ray can leave from
//     sight.c     nearest bodies that others hide
#pragma once

#include "engine/world/search.h"

void refine_rows(search *s, size_t row_count);

// As world_search, world_query and world_gather. They use the search's nested scratch memory, so one call ends the
// results of the one before. False, with the search's status set, if they could not finish.
bool nested_search(search *s, query_kind kind, const query *rows, size_t count, query_answers *out);
bool nested_query(search *s, query_kind kind, const query *rows, size_t count, query_answers *out);
bool nested_gather(search *s, const query *row, double margin, const piece **pieces, size_t *count);

// Replaces a row's hits by its first so many, whatever its own mode and limit.
bool search_again(search *s, const query *row, uint32_t limit, hit_list *hits);

// The row at one moment and place: where it is at `t`, in the world as it is then.
query row_at(const query *row, double t);

// seams.c

// Where a sweep's hit has the normal of a face that a flush neighbour covers, gives it that of the open face.
void correct_seam_normal(search *s, const query *row, hit *h);

// buried.c

// Adds hits for the solids in whose seams a thin shape gets buried, up to `limit` of its way.
void add_seam_sweep_hits(search *s, const query *row, double limit, hit_list *hits);
// Adds hits for the compounds in whose inner seams a thin shape lies.
void add_seam_overlap_hits(search *s, const query *row, hit_list *hits);

// surface.c

// For a row with a back hit on an edge or corner: drops those that only graze a ridge.
void drop_ridge_exits(search *s, const query *row, uint32_t wanted, hit_list *hits);
// Moves the point of a hit on something flat to the side of its normal, by no more than rounding.
void lift_point(const search *s, const query *row, hit *h);

// sight.c

// Drops the hits that are hidden, and takes in further ones up to the row's limit.
void drop_hidden_hits(search *s, const query *row, hit_list *hits);
