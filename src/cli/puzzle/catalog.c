/* Finding the puzzles' folders, and their files. */
#include "base/token.h"
#include "cli/build/build.h"
#include "cli/puzzle/puzzle.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DIGITS = 3 };

static const char digits[] = "0123456789";

static int starts_with_digit(const struct dirent *entry) {
    return strspn(entry->d_name, digits) > 0;
}

static gs_status add(puzzle_catalog *c, const char *folder, const char *stem) {
    size_t length = strspn(stem, digits);
    size_t k = 0;
    const char *name = stem + length + (stem[length] == '-');
    puzzle p = {length <= MAX_DIGITS ? (int)strtol(stem, NULL, 10) : 0,
                gs_format(c->arena, "%s/%s", folder, stem), stem, name};
    if (!p.number || stem[length] != '-' || !*name ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return gs_fail(GS_ERROR_FORMAT,
                       "%s is not named as a puzzle is: a number from 1 to 999, a dash, and small "
                       "letters, digits and dashes, as in 30-reverse",
                       p.folder);
    while (k < c->count && c->puzzles[k].number != p.number)
        k++;
    if (k < c->count &&
        strcmp(c->puzzles[k].folder, gs_format(c->arena, "%s/%s", folder, c->puzzles[k].stem)) ==
            0 &&
        strcmp(c->puzzles[k].stem, stem) != 0)
        return gs_fail(GS_ERROR_FORMAT, "%s and %s have the same number", c->puzzles[k].folder,
                       p.folder);
    if (k == c->count && !(c->puzzles = gs_grow(c->arena, c->puzzles, c->count++, sizeof p)))
        return gs_fail_memory();
    c->puzzles[k] = p;
    return GS_OK;
}

static gs_status add_all(puzzle_catalog *c, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, starts_with_digit, alphasort);
    gs_status status =
        count < 0
            ? gs_fail(GS_ERROR_IO, "cannot read the puzzles in %s: %s", folder, strerror(errno))
        : !count ? gs_fail(GS_ERROR_FORMAT,
                           "%s has no puzzle; each is a folder in it, with a name like 30-reverse",
                           folder)
                 : GS_OK;
    for (int k = 0; k < count; k++) {
        if (status == GS_OK)
            status = add(c, folder, gs_format(c->arena, "%s", entries[k]->d_name));
        free(entries[k]);
    }
    free(entries);
    return status;
}

static int by_number(const void *a, const void *b) {
    return ((const puzzle *)a)->number - ((const puzzle *)b)->number;
}

gs_status puzzle_catalog_open(puzzle_catalog *c, const char *own) {
    const char *self, *beside;
    GS_TRY(cli_own_paths(c->arena, &self, &beside));
    c->built_in = gs_format(c->arena, "%s/" CLI_FILES "/puzzles", beside);
    GS_TRY(add_all(c, c->built_in));
    GS_TRY(own ? add_all(c, own) : GS_OK);
    qsort(c->puzzles, c->count, sizeof *c->puzzles, by_number);
    return gs_arena_status(c->arena);
}

gs_status puzzle_find(const puzzle_catalog *c, const char *word, puzzle **found) {
    long number = word[strspn(word, digits)] ? 0 : strtol(word, NULL, 10);
    for (*found = c->puzzles; *found < c->puzzles + c->count; ++*found)
        if ((*found)->number == number || !strcmp((*found)->name, word) ||
            !strcmp((*found)->stem, word))
            return GS_OK;
    return gs_fail(
        GS_ERROR_INVALID,
        "there is no puzzle '%s'; 'gridstride puzzle list' gives their numbers and names", word);
}

const char *puzzle_suffix(puzzle_language language) {
    return language == PUZZLE_PYTHON ? ".py" : ".cu";
}

gs_status puzzle_read_file(gs_arena *arena, const puzzle *p, const char *name, const char **text) {
    char *data;
    GS_TRY(gs_file_read(arena, gs_format(arena, "%s/%s", p->folder, name), PUZZLE_MAX_BYTES, &data,
                        &(size_t){0}));
    *text = gs_skip_bom(data);
    return GS_OK;
}

bool puzzle_speaks(gs_arena *arena, const puzzle *p, puzzle_language language) {
    return access(gs_format(arena, "%s/starter%s", p->folder, puzzle_suffix(language)), F_OK) == 0;
}
