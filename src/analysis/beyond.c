/* Where an access lies in the code, as seen from a barrier.
 *
 * Control flow alone cannot tell `if (t >= n) { out[t] = 0; return; }` before a barrier from an
 * `else` after it. The first is an early return and the second skips the barrier, so the order of
 * the source's lines decides, and control flow rules out what merely looks like a skip. */
#include "analysis/control.h"
#include "analysis/skipped.h"

enum { MAX_INLINING = 256 };

/* Moves both out through their callers to the innermost function that they share. */
static bool find_shared_function(const chk_site **one, const chk_site **other) {
    for (const chk_site *a = *one; a; a = a->path->call) {
        for (const chk_site *b = *other; b; b = b->path->call) {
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
    return chk_loop_around(site->path->code, site->index, site->index).last != CHK_NOWHERE;
}

bool chk_share_a_loop(const chk_site *one, const chk_site *other) {
    if (!find_shared_function(&one, &other) ||
        chk_loop_around(one->path->code, one->index, other->index).last != CHK_NOWHERE)
        return true;
    for (const chk_site *call = one->path->call; call; call = call->path->call)
        if (is_in_loop(call))
            return true;
    return false;
}

/* Innermost first. */
static int list_places(const sim_instruction *i, const sim_place **places) {
    int count = 0;
    for (const sim_place *p = i->place; p && count < MAX_INLINING; p = p->inlined_at)
        places[count++] = p;
    return count;
}

/* Where the lines cannot say, as within one macro, it is later if the barrier leads to it. */
static bool is_later_in_source(const sim_code *code, uint32_t access, uint32_t barrier) {
    const sim_place *own[MAX_INLINING], *other[MAX_INLINING];
    int own_count = list_places(&code->instructions[access], own);
    int other_count = list_places(&code->instructions[barrier], other);
    while (own_count && other_count) {
        const sim_place *a = own[--own_count];
        const sim_place *b = other[--other_count];
        if (a->file != b->file || !a->line || !b->line)
            break;
        if (a->line != b->line)
            return a->line > b->line;
        if (a->column != b->column)
            return a->column > b->column;
    }
    return access > barrier && chk_reaches(code, barrier, access, CHK_NOWHERE);
}

/* Whether the access is what follows the barrier's loop, as opposed to the end of one early return
 * from it: whether every way out of the loop leads there. */
static bool follows_loop(const sim_code *code, uint32_t access, uint32_t barrier) {
    const chk_loop loop = chk_loop_around(code, barrier, barrier);
    if (loop.last == CHK_NOWHERE || access <= loop.last)
        return false;
    for (uint32_t k = loop.first; k <= loop.last; k++) {
        uint32_t count;
        const uint32_t *jumps = chk_jumps_of(&code->instructions[k], &count);
        while (count--)
            if (jumps[count] > loop.last && !chk_reaches(code, jumps[count], access, CHK_NOWHERE))
                return false;
    }
    return chk_reaches(code, loop.last, access, CHK_NOWHERE);
}

bool chk_is_beyond(const chk_site *access, const chk_site *barrier) {
    const chk_site *innermost = barrier;
    if (!find_shared_function(&access, &barrier))
        return false;
    const sim_code *code = barrier->path->code;
    if (!is_later_in_source(code, access->index, barrier->index) ||
        chk_may_be_merged_return(code, access->index, barrier->index))
        return false;

    /* In an unrolled loop, a later line of one pass comes before the barrier of the next. */
    const uint32_t repeat = chk_loop_around(code, access->index, barrier->index).last;
    if (access->index < barrier->index && chk_reaches(code, access->index, barrier->index, repeat))
        return false;

    for (const chk_site *inner = innermost; inner != barrier; inner = inner->path->call)
        if (is_in_loop(inner) || chk_reaches(inner->path->code, 0, CHK_NOWHERE, inner->index))
            return true;
    return chk_reaches(code, 0, access->index, barrier->index) ||
           follows_loop(code, access->index, barrier->index);
}
