// Cells are merged first along rows, across chunks, and then rows of equal span downwards.
#include "tools/import/map/blocks.h"

#include "tools/import/heap.h"
#include "tools/import/map/outline.h"

// Shapes are drawn by hand, so an edge within this many pixels of another is meant to meet it.
static const double platform_gap = 0.01;

static bool alike(const block *a, const block *b) {
    return a->layers == b->layers && a->material == b->material && a->one_way == b->one_way;
}

static bool join_across(block *last, const block *b) {
    if (!alike(last, b) || b->row != last->row || b->column != last->column + last->width)
        return false;
    last->width += b->width;
    return true;
}

// Platforms are not merged downwards, since each row has a top to land on.
static bool join_downwards(block *last, const block *b) {
    if (!alike(last, b) || b->one_way || b->column != last->column || b->width != last->width ||
        b->row != last->row + last->height)
        return false;
    last->height++;
    return true;
}

// One body for a run lets a single `ignore` drop a player through it.
static bool join_platforms(platform *last, const platform *p) {
    if (!alike(&last->cells, &p->cells) || p->cells.row != last->cells.row || p->box.low.y != last->box.low.y ||
        p->box.high.y != last->box.high.y || p->box.low.x > last->box.high.x + platform_gap ||
        p->box.low.x < last->box.low.x || p->cells.column < last->cells.column)
        return false;
    last->box = bounds_union(last->box, p->box);
    int32_t width = p->cells.column + p->cells.width - last->cells.column;
    last->cells.width = width > last->cells.width ? width : last->cells.width;
    return true;
}

static block cell_like(int32_t column, int32_t row, const level_body *like) {
    return (block){column, row, 1, 1, like->layers, like->material, like->one_way};
}

void blocks_add_cell(block_list *list, int32_t column, int32_t row, const level_body *like) {
    block cell = cell_like(column, row, like);
    if (list->level->rules->no_merge
            ? !level_has_room(list->level, list->block_count + 1)
            : list->block_count > 0 && join_across(&list->blocks[list->block_count - 1], &cell))
        return;
    HEAP_RESERVE(list->blocks, list->block_capacity, list->block_count + 1);
    list->blocks[list->block_count++] = cell;
}

void blocks_add_platform(block_list *list, int32_t column, int32_t row, const level_body *like, bounds box) {
    platform p = {box, cell_like(column, row, like)};
    if ((list->platform_count > 0 && join_platforms(&list->platforms[list->platform_count - 1], &p)) ||
        !level_has_room(list->level, list->platform_count + 1))
        return;
    HEAP_RESERVE(list->platforms, list->platform_capacity, list->platform_count + 1);
    list->platforms[list->platform_count++] = p;
}

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int by_row(const void *first, const void *second) {
    const block *a = first, *b = second;
    return a->row != b->row ? compare(a->row, b->row) : compare(a->column, b->column);
}

static int by_span(const void *first, const void *second) {
    const block *a = first, *b = second;
    if (a->column != b->column)
        return compare(a->column, b->column);
    return a->width != b->width ? compare(a->width, b->width) : compare(a->row, b->row);
}

static int by_height(const void *first, const void *second) {
    const platform *a = first, *b = second;
    if (a->box.low.y != b->box.low.y)
        return compare(a->box.low.y, b->box.low.y);
    return a->box.high.y != b->box.high.y ? compare(a->box.high.y, b->box.high.y) : compare(a->box.low.x, b->box.low.x);
}

static void merge(block_list *list, bool downwards) {
    qsort(list->blocks, list->block_count, sizeof *list->blocks, downwards ? by_span : by_row);
    block *last = list->blocks;
    for (const block *b = list->blocks + 1; b < list->blocks + list->block_count; b++)
        if (!(downwards ? join_downwards : join_across)(last, b))
            *++last = *b;
    list->block_count = (size_t)(last + 1 - list->blocks);
}

static void add_body(level *l, const block *b, level_body body, vec shift, level_source source) {
    body.layers = b->layers;
    body.material = b->material;
    body.one_way = b->one_way;
    body.source = source;
    body.source.column = b->column;
    body.source.row = b->row;
    body.source.width = b->width;
    body.source.height = b->height;
    map_place_body(l, body, shift);
}

static void add_platforms(block_list *list, vec offset, level_source source) {
    qsort(list->platforms, list->platform_count, sizeof *list->platforms, by_height);
    for (size_t i = 0; i < list->platform_count && !list->level->failed;) {
        platform run = list->platforms[i++];
        while (i < list->platform_count && join_platforms(&run, &list->platforms[i]))
            i++;
        level_body body = {0};
        if (outline_of_rectangle(list->level, vec_sub(run.box.high, run.box.low), affine_shift(run.box.low), &body))
            add_body(list->level, &run.cells, body, offset, source);
    }
}

static void add_blocks(block_list *list, affine cells, vec offset, level_source source) {
    level *l = list->level;
    if (!l->rules->no_merge) {
        merge(list, false);
        merge(list, true);
    }
    qsort(list->blocks, list->block_count, sizeof *list->blocks, by_row);
    level_body body = {0};
    level_has_room(l, list->block_count);
    for (const block *b = list->blocks; b < list->blocks + list->block_count && !l->failed; b++) {
        if (b == list->blocks || b->width != b[-1].width || b->height != b[-1].height) {
            body = (level_body){0};
            outline_of_rectangle(l, vec_of(b->width, b->height, 0), cells, &body);
        }
        add_body(l, b, body, vec_add(affine_direction(&cells, vec_of(b->column, b->row, 0)), offset), source);
    }
}

void blocks_finish(block_list *list, affine cells, vec offset, level_source source) {
    if (list->platform_count > 0 && !list->level->failed)
        add_platforms(list, offset, source);
    if (list->block_count > 0 && !list->level->failed)
        add_blocks(list, cells, offset, source);
    free(list->platforms);
    free(list->blocks);
}

void map_place_body(level *l, level_body body, vec shift) {
    body.position = vec_scale(vec_add(body.position, shift), l->rules->scale);
    body.scale = l->rules->scale;
    level_add_body(l, body);
}
