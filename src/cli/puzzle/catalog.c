/* Finding the puzzles. Each is a folder with a name like 01-map, inside the built-in folder of
 * puzzles or inside a teacher's. */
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
static const char name_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789-";

static int starts_with_digit(const struct dirent *entry) {
    return strspn(entry->d_name, digits) > 0;
}

/* Fills in what the name of a puzzle's folder says. */
static gs_status read_stem(puzzle *p) {
    size_t digit_count = strspn(p->stem, digits);
    if (digit_count <= MAX_DIGITS && p->stem[digit_count] == '-') {
        p->number = (int)strtol(p->stem, NULL, 10);
        p->name = p->stem + digit_count + 1;
        if (p->number && *p->name && !p->name[strspn(p->name, name_characters)])
            return GS_OK;
    }
    return gs_fail(GS_ERROR_FORMAT,
                   "%s is not a valid name for a puzzle; it must be a number from 1 to 999, a "
                   "dash, and then lowercase letters, digits and dashes, as in 30-reverse",
                   p->folder);
}

/* Adds the puzzle `folder`/`stem`. It replaces one of the same number from another folder. */
static gs_status add(puzzle_catalog *c, const char *folder, const char *stem) {
    puzzle added = {.folder = gs_format(c->arena, "%s/%s", folder, stem), .stem = stem};
    GS_TRY(read_stem(&added));
    for (size_t k = 0; k < c->count; k++) {
        puzzle *p = &c->puzzles[k];
        if (p->number != added.number)
            continue;
        bool is_in_same_folder =
            strcmp(p->folder, gs_format(c->arena, "%s/%s", folder, p->stem)) == 0;
        if (is_in_same_folder && strcmp(p->stem, stem) != 0)
            return gs_fail(GS_ERROR_FORMAT, "%s and %s have the same number", p->folder,
                           added.folder);
        *p = added;
        return GS_OK;
    }
    c->puzzles = gs_grow(c->arena, c->puzzles, c->count, sizeof added);
    if (!c->puzzles)
        return gs_fail_memory();
    c->puzzles[c->count++] = added;
    return GS_OK;
}

static gs_status add_all(puzzle_catalog *c, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, starts_with_digit, alphasort);
    if (count < 0)
        return gs_fail(GS_ERROR_IO, "cannot read the puzzles in %s: %s", folder, strerror(errno));
    gs_status status = GS_OK;
    if (count == 0)
        status = gs_fail(
            GS_ERROR_FORMAT,
            "%s has no puzzles; each puzzle is a folder inside it, with a name like 30-reverse",
            folder);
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
    const char *self;
    const char *library_folder;
    GS_TRY(cli_own_paths(c->arena, &self, &library_folder));
    c->built_in = gs_format(c->arena, "%s/" CLI_FILES "/puzzles", library_folder);
    GS_TRY(add_all(c, c->built_in));
    if (own)
        GS_TRY(add_all(c, own));
    qsort(c->puzzles, c->count, sizeof *c->puzzles, by_number);
    return gs_arena_status(c->arena);
}

gs_status puzzle_find(const puzzle_catalog *c, const char *word, puzzle **found) {
    bool is_number = !word[strspn(word, digits)];
    long number = is_number ? strtol(word, NULL, 10) : 0;
    for (puzzle *p = c->puzzles; p < c->puzzles + c->count; p++) {
        if (p->number == number || strcmp(p->name, word) == 0 || strcmp(p->stem, word) == 0) {
            *found = p;
            return GS_OK;
        }
    }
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

bool puzzle_has_language(gs_arena *arena, const puzzle *p, puzzle_language language) {
    return access(gs_format(arena, "%s/starter%s", p->folder, puzzle_suffix(language)), F_OK) == 0;
}
