/* Values that are followed as they are copied, and where each came from. */
#ifndef GS_ANALYSIS_ORIGIN_H
#define GS_ANALYSIS_ORIGIN_H

#include "analysis/finding.h"

/* Of a value of up to 8 bytes. With no `bytes`, there is nothing to follow. */
typedef struct chk_taint {
    uint32_t bytes : 8;
    uint32_t is_computed : 1;
    uint32_t is_masked : 1; /* only by `and`, as when a bit field is about to be set */
    uint32_t origin : 22;
} chk_taint;

typedef enum chk_origin_kind {
    CHK_UNWRITTEN, /* a load of undefined bytes */
    CHK_ABSENT,    /* a shuffle from a lane that took no part */
    CHK_SEED       /* a sound load, which may go on to a compare-and-swap */
} chk_origin_kind;

/* The latest time that it happened. */
typedef struct chk_example {
    chk_work work;
    uint32_t group, warp, lanes;
    uint64_t from[SIM_LANES]; /* addresses, or lanes */
    chk_subject subject;
    uint32_t size, subject_count;
} chk_example;

typedef struct chk_origin {
    uint32_t number;
    chk_origin_kind kind;
    chk_site *site;
    struct chk_origin *first; /* itself, or what this is a load of a copy of */
    struct chk_origin *next;  /* at the same site */
    chk_example *example;

    /* See chk_mark_read. `like` marked some of the words first. */
    uint64_t words, raced_words;
    const struct chk_origin *like;
} chk_origin;

extern chk_origin **chk_origins; /* by number, from 1 */

chk_origin *chk_origin_at(chk_site *site, chk_origin_kind kind, chk_origin *first);

/* Records the warp; the caller fills in the rest. */
chk_example *chk_new_example(chk_origin *origin, const sim_warp *w, uint32_t lanes);

/* The same, for one lane of a load. `m` is NULL for local memory. */
void chk_note_load(chk_origin *load, const sim_warp *w, const chk_memory *m,
                   const sim_region *region, uint32_t lane, uint64_t address, unsigned size);

/* A lane has depended on such a value. `doing` is such as "computes with it". */
void chk_report_use(sim_warp *w, uint32_t lane, const chk_site *site, chk_taint taint,
                    const char *doing);

static inline bool chk_is_seed(chk_taint taint) {
    return taint.bytes && chk_origins[taint.origin]->kind == CHK_SEED;
}

#endif
