/* Which of an array's elements to draw: all of a small one, and otherwise those that were used. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <stdlib.h>
#include <string.h>

enum { WHOLE_LIST = 64, WHOLE_SIDE = 16, LONGEST_LINE = 256, WRAPPED_LINE = 64, SPARSE = 4 };

gs_status view_read_shape(const char *text, view_shape *shape) {
    char *c = (char *)text;
    *shape = (view_shape){.launch = *c >= '1' && *c <= '9' ? strtoull(c, &c, 10) : 0};
    bool is_valid = !shape->launch || *c++ == ':';
    shape->name = is_valid ? c : text;
    shape->name_length = strcspn(shape->name, "=");
    c = (char *)shape->name + shape->name_length;
    while (is_valid && shape->rank < REPORT_MOST_RANK && *c == (shape->rank ? 'x' : '='))
        is_valid = *++c >= '1' && *c <= '9' &&
                   (shape->extents[shape->rank++] = strtoull(c, &c, 10)) <= UINT32_MAX;
    return is_valid && shape->name_length && shape->rank && !*c
               ? GS_OK
               : gs_fail(GS_ERROR_INVALID,
                         "a shape is a name and 1 to %d extents, as in a=8x8, not '%s'",
                         REPORT_MOST_RANK, text);
}

static void choose_shape(view_frame *f, const report_launch *launch, const char *const *shapes) {
    const uint64_t across = launch->block_dim[0];
    const uint64_t down = launch->block_dim[1];
    f->shape = (view_shape){.rank = f->array->rank};
    memcpy(f->shape.extents, f->array->extents, sizeof f->shape.extents);
    /* NVRTC describes no shared array, and a dynamic one has no shape to describe. */
    if (!f->shape.rank && f->array->space == SPACE_SHARED && across > 1 && down > 1 &&
        f->array->count == across * down)
        f->shape = (view_shape){.rank = 2, .extents = {down, across}};
    for (view_shape given; shapes && *shapes; shapes++)
        if (view_read_shape(*shapes, &given) == GS_OK &&
            (!given.launch || given.launch == launch->number) &&
            strlen(f->array->name) == given.name_length &&
            strncmp(given.name, f->array->name, given.name_length) == 0)
            f->shape = given;
    if (f->shape.rank < 2 || !f->shape.extents[f->shape.rank - 1]) {
        f->shape.rank = 1;
        f->shape.extents[0] = f->array->count;
    }
}

static int compare(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Adds 0 to `whole` if that is at most `small`, then sorts and drops repeats. */
static int64_t settle(int64_t *items, int64_t count, int64_t whole, int64_t small) {
    int64_t kept = 0;
    for (int64_t k = 0; whole <= small && k < whole; k++)
        items[count++] = k;
    qsort(items, (size_t)count, sizeof *items, compare);
    for (int64_t k = 0; k < count; k++)
        if (!kept || items[k] != items[kept - 1])
            items[kept++] = items[k];
    return kept;
}

/* The rows and columns that have a cell in use, unless most of their crossings have none. */
static void try_grid(gs_arena *arena, view_frame *f, int64_t used, int64_t most) {
    const int64_t width = (int64_t)f->shape.extents[f->shape.rank - 1];
    const int64_t height = ((int64_t)f->array->count + width - 1) / width;
    int64_t *rows = gs_arena_alloc(arena, 2 * (size_t)(used + WHOLE_SIDE) * sizeof *rows);
    if (!rows)
        return;
    int64_t *columns = rows + used + WHOLE_SIDE;
    for (int64_t k = 0; k < used; k++) {
        rows[k] = f->cells[k] / width - (f->cells[k] % width < 0);
        columns[k] = f->cells[k] - rows[k] * width;
    }
    const int64_t small = gs_larger(width, height) <= WHOLE_SIDE ? WHOLE_SIDE : 0;
    const int64_t across = settle(columns, used, width, small);
    const int64_t down = settle(rows, used, height, small);
    if (across > gs_smaller(most, LONGEST_LINE) ||
        across * down > gs_larger(SPARSE * used, 2L * WHOLE_SIDE * WHOLE_SIDE))
        return;
    const int64_t count = gs_smaller(down, most / across) * across;
    int64_t *cells = gs_arena_alloc(arena, (size_t)count * sizeof *cells);
    for (int64_t k = 0; cells && k < count; k++)
        cells[k] = rows[k / across] * width + columns[k % across];
    if (cells)
        *f = (view_frame){f->array,
                          f->shape,
                          width,
                          cells,
                          (int)count,
                          (int)across,
                          .is_cut = count < across * down};
}

int view_slot_of(const view_frame *f, int64_t index) {
    const int64_t *found = bsearch(&index, f->cells, (size_t)f->count, sizeof index, compare);
    return found ? (int)(found - f->cells) : NOWHERE;
}

gs_status view_make_frame(view_scene *s, uint32_t array, const char *const *shapes) {
    const report_block *b = s->block;
    const int64_t most = gs_larger(VIEW_MOST_CELLS / (int64_t)(b->array_count + 1), 1);
    view_frame *f = &s->frames[array];
    int64_t used = 0;
    for (size_t k = 0; k < b->access_count; k++)
        used += b->accesses[k].array == array;
    f->array = &b->arrays[array];
    if (!(f->cells = gs_arena_alloc(s->arena, (size_t)(used + WHOLE_LIST) * sizeof *f->cells)))
        return gs_fail_memory();
    for (size_t k = (size_t)(used = 0); k < b->access_count; k++)
        if (b->accesses[k].array == array)
            f->cells[used++] = b->accesses[k].index;
    choose_shape(f, s->launch, shapes);
    used = settle(f->cells, used, (int64_t)f->array->count, WHOLE_LIST);
    f->count = (int)gs_smaller(used, most);
    f->is_cut = used > most;
    f->columns = f->count > LONGEST_LINE ? WRAPPED_LINE : (int)gs_larger(f->count, 1);
    if (f->shape.rank > 1 && used)
        try_grid(s->arena, f, used, most);
    if (!(f->first = gs_arena_alloc(s->arena, (size_t)(f->count + 1) * sizeof *f->first)))
        return gs_fail_memory();
    int64_t index = 0;
    for (const char *c = f->array->values; *c; c += strcspn(c, " ") + 1) {
        const int slot = view_slot_of(f, index++);
        if (slot != NOWHERE)
            f->first[slot] = gs_substring(s->arena, c, strcspn(c, " "));
    }
    return gs_arena_status(s->arena);
}
