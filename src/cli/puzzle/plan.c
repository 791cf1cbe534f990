/* The files that pass between the judge and a runner, all in one temporary folder. The runner never
 * sees the answers. C is the index of a case, and A that of an argument.
 *
 *     From the judge
 *     plan.json     the kernel's name, and each case's launch shape and arguments
 *     source        the path of the student's file
 *     C-A.before    an argument's bytes
 *
 *     From the runner
 *     loading       what was printed before the first launch
 *     C.printed     what a case printed; it exists once that has been launched
 *     C-A.after     an array's bytes after the launch
 *     problem       why the runner stopped early, if it did */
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

static json_t *describe(const puzzle *p, const puzzle_case *c) {
    json_t *arguments = json_array();
    for (const puzzle_array *a = c->arrays; a < c->arrays + p->argument_count; a++)
        json_array_append_new(arguments, json_pack("{sb so}", "is_int", a->argument->is_int,
                                                   "shape", list_of(a->shape, a->argument->rank)));
    return json_pack("{so so so}", "grid", list_of(c->grid, 3), "block", list_of(c->block, 3),
                     "arguments", arguments);
}

gs_status puzzle_write_plan(puzzle_attempt *a, const puzzle_round *r, const char *folder) {
    const puzzle *p = a->puzzle;
    GS_TRY(gs_file_write_in(&a->arena, folder, "source", a->file));
    for (int index = 0; index < r->count; index++) {
        for (int k = 0; k < p->argument_count; k++) {
            const puzzle_array *array = &r->cases[index].arrays[k];
            GS_TRY(gs_file_write(gs_format(&a->arena, "%s/%d-%d.before", folder, index, k),
                                 array->before, (size_t)array->count * sizeof *array->before));
        }
    }
    json_t *cases = json_array();
    for (int index = 0; index < r->count; index++)
        json_array_append_new(cases, describe(p, &r->cases[index]));
    json_t *plan = json_pack("{ss ss so}", "kernel", p->kernel, "signature",
                             puzzle_signature(&a->arena, p, a->language), "cases", cases);
    int failed = json_dump_file(plan, gs_format(&a->arena, "%s/plan.json", folder), 0);
    json_decref(plan);
    return failed ? gs_fail(GS_ERROR_IO, "cannot write in %s", folder) : GS_OK;
}

/* Reads a file as text, with "?" for each NUL. It leaves `*text` alone if there is no such file. */
static gs_status read_text(gs_arena *arena, const char *folder, const char *name,
                           const char **text) {
    const char *path = gs_format(arena, "%s/%s", folder, name);
    char *data;
    size_t size;
    if (access(path, F_OK) != 0)
        return GS_OK;
    GS_TRY(gs_file_read(arena, path, MAX_PRINTED_BYTES, &data, &size));
    for (size_t k = 0; k < size; k++)
        if (!data[k])
            data[k] = '?';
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
    for (int index = 0; index < r->count; index++) {
        puzzle_case *c = &r->cases[index];
        GS_TRY(read_text(arena, folder, gs_format(arena, "%d.printed", index), &c->printed));
        /* A case has ended if it was launched and every array has come back. */
        c->has_ended = c->printed != NULL;
        for (int k = 0; c->has_ended && k < a->puzzle->argument_count; k++)
            if (c->arrays[k].argument->rank)
                c->has_ended = read_after(
                    arena, gs_format(arena, "%s/%d-%d.after", folder, index, k), &c->arrays[k]);
    }
    return gs_arena_status(arena);
}
