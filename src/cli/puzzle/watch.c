/* `gridstride puzzle watch`: shows a puzzle's lesson, checks any file that is saved, and moves on
 * to the next puzzle when one passes. It polls the files, which works on every file system and with
 * every editor. */
#include "base/command.h"
#include "cli/cli.h"
#include "cli/puzzle/workspace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 100000, DIGEST_BYTES = PUZZLE_DIGEST_DIGITS + 1 };

typedef struct watched_file {
    const puzzle *puzzle;
    const char *file;
    char seen[DIGEST_BYTES];    /* its digest at the latest poll, or "" if it could not be read */
    char checked[DIGEST_BYTES]; /* its digest when it was last checked */
    bool is_solved;
} watched_file;

typedef struct watcher {
    gs_arena scratch;
    puzzle_language language;
    puzzle_settings settings;
    watched_file *files;
    size_t count;
} watcher;

static void print_separator(watcher *w) {
    puzzle_print(
        &w->scratch,
        "\n----------------------------------------------------------------------------\n\n");
}

/* A check changes its process's environment, so it runs in a child. */
static gs_status check(watcher *w, watched_file *f) {
    print_separator(w);
    memcpy(f->checked, f->seen, sizeof f->seen);
    gs_child child = {.id = gs_child_fork(SIGTERM), .state = GS_CHILD_RUNNING};
    if (child.id < 0)
        return gs_fail(GS_ERROR_UNAVAILABLE, "cannot start a process: %s", strerror(errno));
    if (child.id == 0) {
        int status = puzzle_check_and_record(f->puzzle, f->file, w->settings);
        fflush(stdout);
        _exit(status);
    }
    /* Ctrl-C reaches the child too. This process waits for it to clean up, and ends after it. */
    void (*handler_before)(int) = signal(SIGINT, SIG_IGN);
    gs_child_wait(&child, NULL);
    signal(SIGINT, handler_before);
    if (child.signal == SIGINT)
        raise(SIGINT);
    f->is_solved = child.state == GS_CHILD_EXITED && child.exit_status == 0;
    return GS_OK;
}

/* Polls the file. Returns true once a new text has stayed the same for two polls, so that a file is
 * not checked while an editor is still writing it. */
static bool was_saved(watcher *w, watched_file *f) {
    char before[DIGEST_BYTES];
    memcpy(before, f->seen, sizeof before);
    snprintf(f->seen, sizeof f->seen, "%s", puzzle_record_line(&w->scratch, f->puzzle, f->file));
    return *f->seen && strcmp(f->seen, before) == 0 && strcmp(f->seen, f->checked) != 0;
}

static void print_prompt(watcher *w, const watched_file *f) {
    size_t solved = 0;
    for (size_t k = 0; k < w->count; k++)
        if (w->files[k].is_solved)
            solved++;
    puzzle_print(&w->scratch,
                 gs_format(&w->scratch,
                           "\n%zu of %zu solved. Edit %s and save it, or press Ctrl-C to stop.",
                           solved, w->count, f->file));
}

static gs_status print_lesson(watcher *w, const watched_file *f) {
    gs_text lesson = {.arena = &w->scratch};
    GS_TRY(puzzle_lesson(&lesson, f->puzzle, w->language, ""));
    print_separator(w);
    fputs(gs_text_string(&lesson), stdout);
    return GS_OK;
}

/* Makes the next unsolved puzzle the current one, looking from `first` on and then from the start.
 * If the student has already worked on it, that is checked, and may pass. Gives NULL if all are
 * solved. */
static gs_status move_on(watcher *w, size_t first, const watched_file **current) {
    for (size_t k = 0; k < w->count; k++) {
        watched_file *f = &w->files[(first + k) % w->count];
        if (f->is_solved)
            continue;
        if (puzzle_is_untouched(&w->scratch, f->puzzle, w->language, f->file))
            GS_TRY(print_lesson(w, f));
        else
            GS_TRY(check(w, f));
        if (!f->is_solved) {
            *current = f;
            print_prompt(w, f);
            return GS_OK;
        }
    }
    *current = NULL;
    return GS_OK;
}

/* Checks a file that has been saved, which need not be the current puzzle's. */
static gs_status on_save(watcher *w, watched_file *f, const watched_file **current) {
    bool was_solved = f->is_solved;
    GS_TRY(check(w, f));
    if (f->is_solved && !was_solved)
        return move_on(w, (size_t)(f - w->files), current);
    if (!f->is_solved)
        *current = f;
    print_prompt(w, *current);
    return GS_OK;
}

static gs_status watch_until_solved(watcher *w) {
    const watched_file *current;
    GS_TRY(move_on(w, 0, &current));
    while (current) {
        gs_arena_free(&w->scratch);
        usleep(POLL_MICROSECONDS);
        for (watched_file *f = w->files; current && f < w->files + w->count; f++)
            if (was_saved(w, f))
                GS_TRY(on_save(w, f, &current));
    }
    puzzle_print(&w->scratch,
                 w->count == 1 ? "\nThe puzzle is solved. Well done!"
                               : gs_format(&w->scratch, "\nAll %zu solved. Well done!", w->count));
    return GS_OK;
}

/* Starts watching each puzzle that has a file in the folder. */
static gs_status find_files(watcher *w, const puzzle_catalog *c, const char *folder) {
    w->files = gs_arena_alloc(c->arena, c->count * sizeof *w->files);
    if (!w->files)
        return gs_fail_memory();
    for (const puzzle *p = c->puzzles; p < c->puzzles + c->count; p++) {
        watched_file *f = &w->files[w->count];
        *f = (watched_file){.puzzle = p, .file = puzzle_path_in(c->arena, folder, p, w->language)};
        if (access(f->file, F_OK) != 0)
            continue;
        was_saved(w, f);
        memcpy(f->checked, f->seen, sizeof f->seen);
        f->is_solved = puzzle_is_solved(&w->scratch, p, f->file);
        w->count++;
    }
    if (!w->count)
        return gs_fail(
            GS_ERROR_INVALID,
            "there are no puzzles in %s; run 'gridstride puzzle init %s%s' to write them",
            strcmp(folder, ".") == 0 ? "this folder" : folder, folder,
            w->language == PUZZLE_PYTHON ? " --python" : "");
    return GS_OK;
}

int puzzle_watch(const puzzle_catalog *c, const char *folder, puzzle_language language,
                 puzzle_settings settings) {
    watcher w = {.language = language, .settings = settings};
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, children leave no exit status */
    int status = 0;
    if (find_files(&w, c, folder) != GS_OK || watch_until_solved(&w) != GS_OK)
        status = puzzle_print_error();
    gs_arena_free(&w.scratch);
    return status;
}
