/* The tracer: an observer beside the checker, which journals what some blocks do for a picture. */
#ifndef GS_ANALYSIS_TRACER_H
#define GS_ANALYSIS_TRACER_H

#include "analysis/finding.h"
#include "analysis/flow.h"
#include "report/trace.h"

extern const sim_observer chk_tracer;

typedef struct chk_traced_array {
    uint32_t number;
    uint64_t zero; /* the address of element 0 */
    unsigned unit;
    char kind; /* as ptx_declared has it, if that gives the unit; else 0 */
    bool is_global;
} chk_traced_array;

/* The arrays that a block has come to. */
typedef struct chk_traced_arrays {
    uint64_t key; /* of the block's records */
    gs_dict by_start;
    uint32_t count;
} chk_traced_arrays;

/* traced_array.c. The array that a lane's access is in, or was meant for; NULL for memory that is
 * the thread's own. The region is NULL for a stray lane. */
const chk_traced_array *chk_traced_array_at(chk_traced_arrays *arrays, sim_warp *w,
                                            const sim_instruction *i, const sim_region *region,
                                            uint64_t address);

/* The kind of what the instruction moves, and a value as text. */
char chk_kind_moved(const chk_traced_array *array, const sim_instruction *i);
void chk_add_value(gs_text *text, uint64_t bits, char kind, unsigned size);

/* trace_choice.c: what to trace, within limits that keep a page small. */
typedef struct chk_traced_launch {
    uint64_t key, number, from, window;
    uint64_t blocks, accesses; /* traced so far */
} chk_traced_launch;

bool chk_choose_launch(const sim_launch *launch, chk_traced_launch *own);
bool chk_choose_block(const sim_block *block, const chk_traced_launch *own);
void chk_count_traced(chk_traced_launch *own, uint64_t accesses);

typedef struct chk_place {
    uint64_t number, counts[LINE_COUNTS];
    struct chk_place *next;
} chk_place;

typedef struct chk_traced {
    chk_traced_launch *launch;
    gs_arena arena, scratch;
    chk_traced_arrays arrays;
    gs_dict by_trail;
    chk_place *places, *last_place;
    uint64_t phase, sources;
    uint32_t access_count;
    const chk_place *barrier;         /* the latest that a warp came to */
    uint64_t made[SIM_BLOCK_THREADS]; /* accesses */
    uint32_t late[SIM_BLOCK_THREADS]; /* writes to global memory, after the window */
    uint32_t branches[SIM_BLOCK_THREADS / SIM_LANES], barriers;
    chk_flows flows;
} chk_traced;

/* tracer.c */
chk_place *chk_place_of(chk_traced *t, sim_warp *w, const sim_instruction *i);
void chk_journal_step(chk_traced *t, report_step step, const char *accesses);
bool chk_is_in_window(const chk_traced *t, uint32_t thread);

/* traced_access.c: once the checker has seen it. */
void chk_trace_request(chk_traced *t, sim_warp *w, const sim_access *a);

#endif
