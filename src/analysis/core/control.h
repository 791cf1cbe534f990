/* What a function's instructions say about the paths through it, and about where a value goes.
 *
 * The decoder has laid each loop out in one piece, with its only jump back at its end, and every
 * other jump goes forward (see sim/decode/layout.c). Instructions are known here by their index. */
#ifndef GS_ANALYSIS_CORE_CONTROL_H
#define GS_ANALYSIS_CORE_CONTROL_H

#include "analysis/shared/heap.h"

/* The index of no instruction. */
#define CHK_NOWHERE UINT32_MAX

/* ---- Paths (control.c) ---- */

typedef struct chk_loop {
    uint32_t first, last; /* both are CHK_NOWHERE if there is no loop */
} chk_loop;

/* The innermost loop that holds both instructions, which may be the same one. */
chk_loop chk_loop_around(const sim_code *code, uint32_t one, uint32_t other);

static inline bool chk_in_one_loop(const sim_code *code, uint32_t one, uint32_t other) {
    return chk_loop_around(code, one, other).last != CHK_NOWHERE;
}

/* Whether a path leads from `from` to `to` that does not pass `avoided`, which may be CHK_NOWHERE.
 * As `to`, CHK_NOWHERE stands for every way out of the function. */
bool chk_reaches(ana_heap *heap, const sim_code *code, uint32_t from, uint32_t to,
                 uint32_t avoided);

/* ---- Values (dependence.c) ---- */

typedef enum chk_use {
    CHK_IS_COMPARED, /* with anything, anywhere in the function */
    CHK_ENDS_LOOP    /* it decides whether a loop around the instruction goes on */
} chk_use;

/* Whether the result of a load or a call may be used in that way. */
bool chk_result_is_used(ana_heap *heap, const sim_code *code, uint32_t index, chk_use use);

/* Whether a store writes back a sum with what was just read from its address, as `*p += x` does. */
bool chk_store_accumulates(const sim_code *code, uint32_t index);

#endif
