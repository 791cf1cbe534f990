/* `gridstride puzzle watch`. It polls, which works on every file system and with every editor. */
#include "cli/cli.h"
#include "cli/puzzle/workspace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 100000, VERSION_BYTES = 17 };

typedef struct watched {
    const puzzle *puzzle;
    const char *file;
    char seen[VERSION_BYTES], checked[VERSION_BYTES];
    bool is_solved;
} watched;

typedef struct watcher {
    gs_arena scratch;
    puzzle_language language;
    puzzle_settings settings;
    watched *files;
    size_t count;
} watcher;

static void say(watcher *w, const char *words) {
    gs_text out = {&w->scratch};
    puzzle_add_lines(&out, words, "", INT32_MAX);
    fputs(gs_text_string(&out), stdout);
    fflush(stdout);
}

static void add_rule(watcher *w) {
    say(w, "\n----------------------------------------------------------------------------\n\n");
}

/* In a process of its own, because a check changes its environment. */
static gs_status check(watcher *w, watched *f) {
    int status;
    add_rule(w);
    memcpy(f->checked, f->seen, sizeof f->seen);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        status = puzzle_check_and_note(f->puzzle, f->file, w->settings);
        fflush(stdout);
        _exit(status);
    }
    /* Ctrl-C reaches the child too, which tidies up first. */
    void (*before)(int) = signal(SIGINT, SIG_IGN);
    bool has_run = child > 0 && waitpid(child, &status, 0) == child;
    signal(SIGINT, before);
    if (has_run && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
        raise(SIGINT);
    if (!has_run)
        return gs_fail(GS_ERROR_UNAVAILABLE, "cannot start a process: %s", strerror(errno));
    f->is_solved = status == 0;
    return GS_OK;
}

/* True once a new text has stayed for two polls, so that half a save is not checked. */
static bool was_saved(watcher *w, watched *f) {
    char before[VERSION_BYTES];
    memcpy(before, f->seen, sizeof before);
    snprintf(f->seen, sizeof f->seen, "%s", puzzle_version(&w->scratch, f->puzzle, f->file));
    return *f->seen && !strcmp(f->seen, before) && strcmp(f->seen, f->checked) != 0;
}

static bool is_untouched(watcher *w, const watched *f) {
    const char *starter;
    char *text;
    return puzzle_starter(&w->scratch, f->puzzle, w->language, &starter) == GS_OK &&
           gs_file_read(&w->scratch, f->file, PUZZLE_MAX_BYTES, &text, &(size_t){0}) == GS_OK &&
           strcmp(text, starter) == 0;
}

static void say_waiting(watcher *w, const watched *f) {
    size_t solved = 0;
    for (size_t k = 0; k < w->count; k++)
        solved += w->files[k].is_solved;
    say(w, gs_format(&w->scratch, "\n%zu of %zu solved. Edit %s and save it. Ctrl-C stops.", solved,
                     w->count, f->file));
}

static gs_status introduce(watcher *w, const watched *f) {
    gs_text lesson = {&w->scratch};
    GS_TRY(puzzle_lesson(&lesson, f->puzzle, w->language, ""));
    add_rule(w);
    fputs(gs_text_string(&lesson), stdout);
    return GS_OK;
}

/* Goes to the first unsolved puzzle from `first` on, or else before it. Work that was done on one
 * is checked. Gives NULL if all are solved. */
static gs_status move_on(watcher *w, size_t first, const watched **current) {
    for (size_t k = 0; k < w->count; k++) {
        watched *f = &w->files[(first + k) % w->count];
        if (!f->is_solved)
            GS_TRY(is_untouched(w, f) ? introduce(w, f) : check(w, f));
        if (!f->is_solved) {
            say_waiting(w, *current = f);
            return GS_OK;
        }
    }
    *current = NULL;
    return GS_OK;
}

static gs_status follow(watcher *w) {
    const watched *current;
    GS_TRY(move_on(w, 0, &current));
    while (current) {
        gs_arena_free(&w->scratch);
        w->scratch = (gs_arena){0};
        usleep(POLL_MICROSECONDS);
        for (watched *f = w->files; current && f < w->files + w->count; f++) {
            bool was_solved = f->is_solved;
            if (!was_saved(w, f))
                continue;
            GS_TRY(check(w, f));
            if (f->is_solved && !was_solved)
                GS_TRY(move_on(w, (size_t)(f - w->files), &current));
            else
                say_waiting(w, current = f->is_solved ? current : f);
        }
    }
    say(w, gs_format(&w->scratch, "\nAll %zu solved. Well done!", w->count));
    return GS_OK;
}

static gs_status gather(watcher *w, const puzzle_catalog *c, const char *folder) {
    if (!(w->files = gs_arena_alloc(c->arena, c->count * sizeof *w->files)))
        return gs_fail_memory();
    for (const puzzle *p = c->puzzles; p < c->puzzles + c->count; p++) {
        watched *f = &w->files[w->count];
        *f = (watched){p, puzzle_path_in(c->arena, folder, p, w->language)};
        if (access(f->file, F_OK) != 0)
            continue;
        was_saved(w, f);
        memcpy(f->checked, f->seen, sizeof f->seen);
        f->is_solved = puzzle_is_solved(&w->scratch, p, f->file);
        w->count++;
    }
    return w->count ? GS_OK
                    : gs_fail(GS_ERROR_INVALID,
                              "%s has no puzzles; 'gridstride puzzle init %s%s' writes them",
                              folder, folder, w->language == PUZZLE_PYTHON ? " --python" : "");
}

int puzzle_watch(const puzzle_catalog *c, const char *folder, puzzle_language language,
                 puzzle_settings settings) {
    watcher w = {.language = language, settings};
    int status = gather(&w, c, folder) == GS_OK && follow(&w) == GS_OK ? 0 : puzzle_complain();
    gs_arena_free(&w.scratch);
    return status;
}
