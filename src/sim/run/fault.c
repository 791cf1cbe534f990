/* Saying what went wrong in a kernel, by the lines of its source. */
#include "sim/observer.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PLACES = 64, SHOWN_PLACES = 8, SHOWN_STATES = 8 };

size_t sim_call_stack(const sim_frame *frame, const sim_instruction *i, const sim_place **places,
                      size_t most) {
    size_t count = 0;
    for (; frame && count < most; i = frame->call, frame = frame->parent)
        for (const sim_place *place = i->place; place && count < most; place = place->inlined_at)
            places[count++] = place;
    return count;
}

/* A toolkit is known by its headers, since a project may have a folder of any name. Python puts the
 * names of generated code in angle brackets. */
bool sim_is_users_file(const char *path) {
    static const char folder[] = "/include/";
    char header[PATH_MAX];
    for (const char *c = path; (c = strstr(c, folder)); c++) {
        snprintf(header, sizeof header, "%.*s%scuda_runtime.h", (int)(c - path), path, folder);
        if (access(header, F_OK) == 0)
            return false;
    }
    return strncmp(path, "/usr/include/", 13) != 0 && strncmp(path, "/usr/lib/", 9) != 0 &&
           !strstr(path, "/include/c++/") && !strstr(path, ".d/cuda/real/../") &&
           !strstr(path, "__nv_nvrtc_builtin") && !strstr(path, "/lib/python3") &&
           !strstr(path, "/site-packages/") && !strstr(path, "/gridstride-files/") &&
           !(strchr(path, '<') && path[strlen(path) - 1] == '>' && !strstr(path, "<stdin>") &&
             !strstr(path, "<ipython-"));
}

const char *sim_true_path(gs_arena *arena, const char *path) {
    char real[PATH_MAX];
    return gs_format(arena, "%s", strstr(path, ".d/") && realpath(path, real) ? real : path);
}

static const char *spell(gs_arena *arena, const sim_place *place) {
    return gs_format(arena, "%s:%u", sim_true_path(arena, place->file), place->line);
}

const char *sim_where(gs_arena *arena, const sim_frame *frame, const sim_instruction *i) {
    const sim_place *places[MAX_PLACES];
    size_t count = sim_call_stack(frame, i, places, MAX_PLACES);
    size_t first = 0;
    if (!count)
        return gs_format(arena, "line %d of the PTX", i->ptx_line);
    while (first < count && !sim_is_users_file(places[first]->file))
        first++;
    return spell(arena, places[first % count]);
}

void sim_thread_index(const sim_warp *w, uint32_t lane, uint32_t index[3]) {
    for (int d = 0; d < 3; d++)
        index[d] = w->block->launch->thread_index[d][w->index * SIM_LANES + lane];
}

static void add_index(gs_text *text, const char *what, const uint32_t index[3]) {
    gs_text_format(text, "%s (%u,%u,%u)", what, index[0], index[1], index[2]);
}

void sim_raise(sim_warp *w, uint32_t lane, int code, const char *format, ...) {
    sim_worker *worker = w->block->worker;
    gs_text text = {&worker->arena};
    const sim_place *places[SHOWN_PLACES];
    uint32_t thread[3];
    sim_thread_index(w, lane, thread);
    gs_text_format(&text, "%s: in kernel %s, ", sim_where(text.arena, w->frame, w->current),
                   w->block->launch->kernel->name);
    add_index(&text, "thread", thread);
    add_index(&text, " of block", w->block->index);
    va_list list;
    va_start(list, format);
    const char *what = gs_vformat(text.arena, format, list);
    va_end(list);
    SIM_TELL(w->observer, fault, w, lane, code, what);
    gs_text_format(&text, " %s", what);
    size_t count = sim_call_stack(w->frame, w->current, places, SHOWN_PLACES);
    for (size_t k = 0; count > 1 && k < count; k++)
        gs_text_format(&text, "\n    %s %s", k ? "called from" : "at",
                       spell(text.arena, places[k]));
    worker->fault = code;
    worker->message = gs_text_string(&text);
    _longjmp(worker->escape, 1);
}

typedef struct state {
    const char *words;
    uint32_t first[3];
    int threads;
} state;

void sim_report_block(const sim_block *block, int code, const char *what) {
    const char *const doing[] = {[SIM_READY] = code == GSIM_TIMEOUT ? "running" : "spinning",
                                 [SIM_AT_COLLECTIVE] = "waiting for other lanes of the warp",
                                 [SIM_AT_BARRIER] = "waiting at a barrier"};
    gs_text text = {&block->worker->arena};
    state states[SHOWN_STATES];
    state *end = states;
    block->worker->forgives = code != GSIM_TIMEOUT && sim_tell_stuck(block, what);
    for (const sim_warp *w = block->warps; w < block->warps + block->warp_count; w++) {
        for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
            const char *words = gs_format(text.arena, "%s: %s",
                                          sim_where(text.arena, g->frame, g->next), doing[g->wait]);
            state *same = states;
            while (same < end && strcmp(same->words, words) != 0)
                same++;
            if (same == states + SHOWN_STATES)
                continue;
            if (same == end) {
                *end++ = (state){words};
                sim_thread_index(w, (uint32_t)__builtin_ctz(g->mask), same->first);
            }
            same->threads += __builtin_popcount(g->mask);
        }
    }
    gs_text_format(&text, "%s. In kernel %s, ", what, block->launch->kernel->name);
    add_index(&text, "block", block->index);
    for (const state *each = states; each < end; each++) {
        gs_text_format(&text, "\n    %s: ", each->words);
        add_index(&text, "thread", each->first);
        if (each->threads > 1)
            gs_text_format(&text, " and %d more", each->threads - 1);
    }
    block->worker->fault = code;
    block->worker->message = gs_text_string(&text);
}
