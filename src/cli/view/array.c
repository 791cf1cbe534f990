/* Chooses an array's shape, and which of its elements to draw.
 *
 * A small array is drawn whole, and of a large one only the elements that the block used. They are
 * drawn in the array's own rows and columns if it has a shape and they fill enough of that table,
 * and otherwise as a list. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <stdlib.h>
#include <string.h>

enum {
    WHOLE_LIST = 64, /* an array of up to this many elements is drawn whole */
    WHOLE_SIDE = 16, /* and so is a table with up to this many rows and columns */
    MAX_COLUMNS = 256,
    WRAPPED_COLUMNS = 64, /* of a list that is too long for one row */

    /* A table of more than SMALL_TABLE cells may have at most this many for each one in use. */
    MAX_CELLS_PER_USED = 4,
    SMALL_TABLE = 2 * WHOLE_SIDE * WHOLE_SIDE
};

/* ---- Shapes ---- */

/* Reads a number that starts with 1 to 9, and moves `*text` past it. Returns 0 if there is none. */
static uint64_t read_positive(const char **text) {
    if (**text < '1' || **text > '9')
        return 0;
    char *end;
    const uint64_t number = strtoull(*text, &end, 10);
    *text = end;
    return number;
}

static bool parse_shape(const char *text, view_given_shape *given) {
    *given = (view_given_shape){.launch = read_positive(&text)};
    if (given->launch) {
        if (*text != ':')
            return false;
        text++;
    }
    given->name = text;
    given->name_length = strcspn(text, "=");
    text += given->name_length;

    view_shape *shape = &given->shape;
    while (shape->rank < REPORT_MOST_RANK && *text == (shape->rank ? 'x' : '=')) {
        text++;
        const uint64_t extent = read_positive(&text);
        if (!extent || extent > UINT32_MAX)
            return false;
        shape->extents[shape->rank++] = extent;
    }
    return given->name_length && shape->rank && !*text;
}

gs_status view_read_shape(const char *text, view_given_shape *given) {
    if (parse_shape(text, given))
        return GS_OK;
    return gs_fail(GS_ERROR_INVALID,
                   "a shape needs an array's name and 1 to %d extents, as in a=8x8, not '%s'",
                   REPORT_MOST_RANK, text);
}

static bool applies_to(const view_given_shape *given, const report_array *array,
                       const report_launch *launch) {
    return (!given->launch || given->launch == launch->number) &&
           strlen(array->name) == given->name_length &&
           strncmp(given->name, array->name, given->name_length) == 0;
}

static view_shape choose_shape(const report_array *array, const report_launch *launch,
                               const char *const *shapes) {
    view_shape shape = {.rank = array->rank};
    memcpy(shape.extents, array->extents, sizeof shape.extents);

    /* NVRTC describes no shared array, and a dynamic one has no shape to describe. If such an array
     * has an element for each thread, it most likely has the block's shape. */
    const uint64_t across = launch->block_dim[0];
    const uint64_t down = launch->block_dim[1];
    if (!shape.rank && array->space == SPACE_SHARED && across > 1 && down > 1 &&
        array->count == across * down)
        shape = (view_shape){.rank = 2, .extents = {down, across}};

    for (size_t k = 0; shapes && shapes[k]; k++) {
        view_given_shape given;
        if (parse_shape(shapes[k], &given) && applies_to(&given, array, launch))
            shape = given.shape;
    }
    if (shape.rank < 2 || !shape.extents[shape.rank - 1])
        return (view_shape){.rank = 1, .extents = {array->count}};
    return shape;
}

/* ---- Cells ---- */

/* Indices of elements, of rows or of columns. Whoever makes the list gives it enough room. */
typedef struct index_list {
    int64_t *items;
    int64_t count;
} index_list;

/* `items` is NULL if there is no memory. */
static index_list make_list(gs_arena *arena, int64_t capacity) {
    return (index_list){.items = gs_arena_alloc(arena, (size_t)capacity * sizeof(int64_t))};
}

static void add_all_below(index_list *list, int64_t end) {
    for (int64_t k = 0; k < end; k++)
        list->items[list->count++] = k;
}

static int compare_indices(const void *first, const void *second) {
    const int64_t a = *(const int64_t *)first;
    const int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static void sort_and_drop_repeats(index_list *list) {
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_indices);
    int64_t kept = 0;
    for (int64_t k = 0; k < list->count; k++)
        if (!kept || list->items[k] != list->items[kept - 1])
            list->items[kept++] = list->items[k];
    list->count = kept;
}

/* The elements that the block used, and all the others of a small array. */
static index_list wanted_elements(gs_arena *arena, const report_block *b, uint32_t array) {
    int64_t access_count = 0;
    for (size_t k = 0; k < b->access_count; k++)
        if (b->accesses[k].array == array)
            access_count++;
    index_list wanted = make_list(arena, access_count + WHOLE_LIST);
    if (!wanted.items)
        return wanted;
    for (size_t k = 0; k < b->access_count; k++)
        if (b->accesses[k].array == array)
            wanted.items[wanted.count++] = b->accesses[k].index;
    if (b->arrays[array].count <= WHOLE_LIST)
        add_all_below(&wanted, (int64_t)b->arrays[array].count);
    sort_and_drop_repeats(&wanted);
    return wanted;
}

static void arrange_as_list(view_array *array, index_list wanted, int64_t max_cells) {
    array->indices = wanted.items;
    array->cell_count = (int)gs_smaller(wanted.count, max_cells);
    array->is_cut = wanted.count > max_cells;
    array->columns =
        array->cell_count > MAX_COLUMNS ? WRAPPED_COLUMNS : (int)gs_larger(array->cell_count, 1);
}

/* The table has each row and each column that holds a wanted element. If it would be too wide or
 * mostly unused, the array is left as it is. */
static void try_as_table(gs_arena *arena, view_array *array, index_list wanted, int64_t max_cells) {
    const int64_t row_length = (int64_t)array->shape.extents[array->shape.rank - 1];
    const int64_t row_count = gs_ceil_div((int64_t)array->traced->count, row_length);
    index_list rows = make_list(arena, wanted.count + WHOLE_SIDE);
    index_list columns = make_list(arena, wanted.count + WHOLE_SIDE);
    if (!rows.items || !columns.items)
        return;
    for (int64_t k = 0; k < wanted.count; k++) {
        const int64_t row = report_floor_div(wanted.items[k], row_length);
        rows.items[rows.count++] = row;
        columns.items[columns.count++] = wanted.items[k] - row * row_length;
    }
    if (row_count <= WHOLE_SIDE && row_length <= WHOLE_SIDE) {
        add_all_below(&rows, row_count);
        add_all_below(&columns, row_length);
    }
    sort_and_drop_repeats(&rows);
    sort_and_drop_repeats(&columns);
    if (!columns.count || columns.count > gs_smaller(max_cells, MAX_COLUMNS) ||
        rows.count * columns.count > gs_larger(MAX_CELLS_PER_USED * wanted.count, SMALL_TABLE))
        return;

    const int64_t drawn_rows = gs_smaller(rows.count, max_cells / columns.count);
    index_list cells = make_list(arena, drawn_rows * columns.count);
    if (!cells.items)
        return;
    for (int64_t row = 0; row < drawn_rows; row++)
        for (int64_t column = 0; column < columns.count; column++)
            cells.items[cells.count++] = rows.items[row] * row_length + columns.items[column];
    array->row_length = row_length;
    array->indices = cells.items;
    array->cell_count = (int)cells.count;
    array->columns = (int)columns.count;
    array->is_cut = drawn_rows < rows.count;
}

int view_cell_of(const view_array *array, int64_t index) {
    const int64_t *found =
        bsearch(&index, array->indices, (size_t)array->cell_count, sizeof index, compare_indices);
    return found ? (int)(found - array->indices) : VIEW_NONE;
}

static void read_initial_values(gs_arena *arena, view_array *array) {
    array->initial_values =
        gs_arena_alloc(arena, (size_t)(array->cell_count + 1) * sizeof *array->initial_values);
    if (!array->initial_values)
        return;
    const char *value = array->traced->values;
    for (int64_t index = 0; *value; index++) {
        const size_t length = strcspn(value, " ");
        const int cell = view_cell_of(array, index);
        if (cell != VIEW_NONE)
            array->initial_values[cell] = gs_substring(arena, value, length);
        value += length + 1;
    }
}

gs_status view_make_array(view_scene *s, uint32_t number, const char *const *shapes) {
    const report_block *b = s->block;
    view_array *array = &s->arrays[number];
    array->traced = &b->arrays[number];
    array->shape = choose_shape(array->traced, s->launch, shapes);

    const int64_t max_cells = gs_larger(VIEW_MAX_CELLS / (int64_t)(b->array_count + 1), 1);
    const index_list wanted = wanted_elements(s->arena, b, number);
    if (!wanted.items)
        return gs_fail_memory();
    arrange_as_list(array, wanted, max_cells);
    if (array->shape.rank > 1 && wanted.count)
        try_as_table(s->arena, array, wanted, max_cells);
    read_initial_values(s->arena, array);
    return gs_arena_status(s->arena);
}
