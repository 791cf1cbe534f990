/* Where an access lies in the code, as seen from a barrier.
 *
 * Control flow alone cannot tell `if (t >= n) { out[t] = 0; return; }` before a barrier from an
 * `else` after it. The first is an early return and the second skips the barrier, so the order of
 * the source's lines decides, and control flow rules out what merely looks like a skip. */
#include "analysis/checks/skipped_barrier.h"
#include "analysis/core/control.h"
#include "report/source.h"

#include <ctype.h>

enum { MAX_LINES_TO_READ = 200 };

/* Moves both out through their callers to the innermost function that they share. False if they
 * come to one call, or to none. */
static bool find_shared_function(const chk_site **one, const chk_site **other) {
    for (const chk_site *a = *one; a; a = a->caller) {
        for (const chk_site *b = *other; b; b = b->caller) {
            if (a->path != b->path)
                continue;
            *one = a;
            *other = b;
            return a != b;
        }
    }
    return false;
}

static bool is_in_loop(const chk_site *site) {
    return chk_in_one_loop(site->code, site->index, site->index);
}

bool chk_share_a_loop(const chk_site *one, const chk_site *other) {
    if (!find_shared_function(&one, &other) || chk_in_one_loop(one->code, one->index, other->index))
        return true;
    for (const chk_site *call = one->caller; call; call = call->caller)
        if (is_in_loop(call))
            return true;
    return false;
}

/* An access and a barrier in one function, or the calls there that lead to them. */
typedef struct pair {
    chk_checker *checker;
    const sim_code *code;
    uint32_t access, barrier;
} pair;

static bool leads(const pair *p, uint32_t from, uint32_t to) {
    return chk_reaches(&p->checker->heap, p->code, from, to, CHK_NOWHERE);
}

/* The instruction's location and those that it is inlined at, innermost first. */
static int list_locations(const sim_instruction *i, const sim_location **locations) {
    int count = 0;
    for (const sim_location *at = i->location; at && count < ANA_MAX_LOCATIONS; at = at->inlined_at)
        locations[count++] = at;
    return count;
}

/* Where the lines cannot say, as within one macro, the access is later if the barrier leads to it.
 */
static bool is_later_in_source(const pair *p) {
    const sim_location *of_access[ANA_MAX_LOCATIONS];
    const sim_location *of_barrier[ANA_MAX_LOCATIONS];
    const int access_count = list_locations(&p->code->instructions[p->access], of_access);
    const int barrier_count = list_locations(&p->code->instructions[p->barrier], of_barrier);
    for (int depth = 1; depth <= access_count && depth <= barrier_count; depth++) {
        const sim_location *a = of_access[access_count - depth];
        const sim_location *b = of_barrier[barrier_count - depth];
        if (a->file != b->file || !a->line || !b->line)
            break;
        if (a->line != b->line)
            return a->line > b->line;
        if (a->column != b->column)
            return a->column > b->column;
    }
    return p->access > p->barrier && leads(p, p->barrier, p->access);
}

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

/* It reads up to a comment of C's or Python's. */
static bool has_return(const char *line) {
    static const char word[] = "return";
    for (const char *at = line; *at && *at != '#' && strncmp(at, "//", 2) != 0; at++)
        if (strncmp(at, word, strlen(word)) == 0 && !is_in_name(at[strlen(word)]) &&
            (at == line || !is_in_name(at[-1])))
            return true;
    return false;
}

/* Whether the source has a `return` between a jump's line and the barrier's. */
static bool returns_before_barrier(const pair *p, const sim_location *jump) {
    const sim_location *barrier = p->code->instructions[p->barrier].location;
    while (barrier && (barrier->file != jump->file || barrier->line < jump->line ||
                       barrier->line - jump->line > MAX_LINES_TO_READ))
        barrier = barrier->inlined_at;
    gs_arena scratch = {0};
    gs_dict files = {.arena = &scratch};
    bool returns = false;
    for (sim_location at = *jump; barrier && at.line <= barrier->line && !returns; at.line++) {
        const char *text = ana_text_in_module(&p->checker->sources, p->code->module, &at);
        returns = has_return(text ? text : report_source_line(&files, at.file, at.line));
    }
    gs_arena_free(&scratch);
    return returns;
}

/* Whether an optimised access may also stand for one that an early return makes.
 *
 * The optimiser turns `if (t >= n) { out[t] = 0; return; } __syncthreads(); out[t] = x;` into a
 * jump over the barrier to a single store, which is just what a skip looks like. Only the source
 * still has the `return`. Where the source cannot be read, the code is taken as it is. */
static bool may_be_merged_return(const pair *p) {
    for (uint32_t k = 0; !p->code->module->ptx.is_debug && k < p->barrier; k++) {
        const sim_instruction *jump = &p->code->instructions[k];
        if (jump->flow == SIM_BRANCH && jump->target > p->barrier && jump->location &&
            leads(p, jump->target, p->access) && returns_before_barrier(p, jump->location))
            return true;
    }
    return false;
}

/* Whether the access is what follows the barrier's loop, as opposed to the end of one early return
 * from it: whether every way out of the loop leads there. */
static bool follows_loop(const pair *p) {
    const chk_loop loop = chk_loop_around(p->code, p->barrier, p->barrier);
    if (loop.last == CHK_NOWHERE || p->access <= loop.last)
        return false;
    for (uint32_t index = loop.first; index <= loop.last; index++) {
        uint32_t count;
        const uint32_t *jumps = sim_jumps_of(&p->code->instructions[index], &count);
        for (uint32_t k = 0; k < count; k++)
            if (jumps[k] > loop.last && !leads(p, jumps[k], p->access))
                return false;
    }
    return leads(p, loop.last, p->access);
}

bool chk_is_beyond(chk_checker *c, const chk_site *access, const chk_site *barrier) {
    const chk_site *innermost = barrier;
    if (!find_shared_function(&access, &barrier))
        return false;
    const pair p = {
        .checker = c, .code = barrier->code, .access = access->index, .barrier = barrier->index};
    if (!is_later_in_source(&p) || may_be_merged_return(&p))
        return false;

    /* In an unrolled loop, a later line of one iteration comes before the barrier of the next. */
    const uint32_t jump_back = chk_loop_around(p.code, p.access, p.barrier).last;
    if (p.access < p.barrier && chk_reaches(&c->heap, p.code, p.access, p.barrier, jump_back))
        return false;

    /* A function that holds the barrier may return without coming to it. */
    for (const chk_site *inner = innermost; inner != barrier; inner = inner->caller)
        if (is_in_loop(inner) || chk_reaches(&c->heap, inner->code, 0, CHK_NOWHERE, inner->index))
            return true;
    return chk_reaches(&c->heap, p.code, 0, p.access, p.barrier) || follows_loop(&p);
}
