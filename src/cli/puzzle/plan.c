/* The files that pass between the judge and a runner, which never sees the answers.
 *
 * The judge writes `plan.json`, `source` with the path of the student's file, and `C-A.before` with
 * the bytes of argument A in case C. The runner sends what is printed to `loading` and then to
 * `C.printed`, leaves `C-A.after` for each array, and says in `problem` why it stopped early. */
#include "cli/puzzle/attempt.h"

#include <jansson.h>
#include <unistd.h>

enum { MAX_PRINTED_BYTES = 1 << 30 };

static json_t *list_of(const int64_t *extents, int count) {
    json_t *list = json_array();
    for (int d = 0; d < count; d++)
        json_array_append_new(list, json_integer(extents[d]));
    return list;
}

static json_t *describe(const puzzle *p, const puzzle_trial *t) {
    json_t *arguments = json_array();
    for (const puzzle_array *a = t->arrays; a < t->arrays + p->argument_count; a++)
        json_array_append_new(arguments, json_pack("{sb so}", "is_int", a->argument->is_int,
                                                   "shape", list_of(a->shape, a->argument->rank)));
    return json_pack("{so so so}", "grid", list_of(t->grid, 3), "block", list_of(t->block, 3),
                     "arguments", arguments);
}

gs_status puzzle_write_plan(puzzle_attempt *a, const puzzle_round *r, const char *folder) {
    const puzzle *p = a->puzzle;
    GS_TRY(gs_file_write_in(&a->arena, folder, "source", a->file));
    for (int c = 0; c < r->count; c++) {
        for (int k = 0; k < p->argument_count; k++) {
            const puzzle_array *array = &r->trials[c].arrays[k];
            GS_TRY(gs_file_write(gs_format(&a->arena, "%s/%d-%d.before", folder, c, k),
                                 array->before, (size_t)array->count * sizeof *array->before));
        }
    }
    json_t *cases = json_array();
    for (int c = 0; c < r->count; c++)
        json_array_append_new(cases, describe(p, &r->trials[c]));
    json_t *plan = json_pack("{ss ss so}", "kernel", p->kernel, "signature",
                             puzzle_signature(&a->arena, p, a->language), "cases", cases);
    int failed = json_dump_file(plan, gs_format(&a->arena, "%s/plan.json", folder), 0);
    json_decref(plan);
    return failed ? gs_fail(GS_ERROR_IO, "cannot write in %s", folder) : GS_OK;
}

/* Leaves it NULL if there is no such file. */
static gs_status read_text(gs_arena *arena, const char *folder, const char *name,
                           const char **text) {
    const char *path = gs_format(arena, "%s/%s", folder, name);
    char *data;
    size_t size;
    if (access(path, F_OK) != 0)
        return GS_OK;
    GS_TRY(gs_file_read(arena, path, MAX_PRINTED_BYTES, &data, &size));
    for (size_t k = 0; k < size; k++)
        data[k] = (char)(data[k] ? data[k] : '?');
    *text = data;
    return GS_OK;
}

static bool read_after(gs_arena *arena, const char *path, puzzle_array *array) {
    size_t wanted = (size_t)array->count * sizeof *array->after;
    size_t size;
    char *data;
    if (gs_file_read(arena, path, wanted, &data, &size) != GS_OK || size != wanted)
        return false;
    array->after = (const uint32_t *)data;
    return true;
}

gs_status puzzle_read_results(puzzle_attempt *a, puzzle_round *r, const char *folder) {
    gs_arena *arena = &a->arena;
    GS_TRY(read_text(arena, folder, "loading", &r->loading));
    GS_TRY(read_text(arena, folder, "problem", &r->problem));
    for (int c = 0; c < r->count; c++) {
        puzzle_trial *t = &r->trials[c];
        GS_TRY(read_text(arena, folder, gs_format(arena, "%d.printed", c), &t->printed));
        t->has_ended = t->printed != NULL;
        for (int k = 0; t->has_ended && k < a->puzzle->argument_count; k++)
            t->has_ended =
                !t->arrays[k].argument->rank ||
                read_after(arena, gs_format(arena, "%s/%d-%d.after", folder, c, k), &t->arrays[k]);
    }
    return gs_arena_status(arena);
}
