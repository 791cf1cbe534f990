/* What the check of wgmma's registers knows of one warp's values, and where they are. */
#ifndef GS_ANALYSIS_CHECKS_WGMMA_REGISTERS_H
#define GS_ANALYSIS_CHECKS_WGMMA_REGISTERS_H

#include "analysis/core/state.h"

/* A wgmma that a warp has issued. It is in flight until a wait covers its commit group. */
typedef struct chk_product {
    const chk_site *site; /* NULL if there is none */
    uint64_t group;       /* how many the warp had committed before it */
} chk_product;

/* Where a value came from. A move passes this on. */
typedef struct chk_value {
    chk_product product; /* that has it as a result */

    /* The line that last made it or used it, and how many wgmma.fence the warp had run by then. */
    const chk_site *toucher;
    uint64_t fences;

    uint32_t home;        /* 1 + the word of the local variable that it was loaded from, or 0 */
    bool follows_finding; /* it was computed from a result that was in flight */
} chk_value;

/* A register, or a word of local memory. It starts zeroed. */
typedef struct chk_place {
    chk_value value;
    uint32_t lanes;     /* that have that value; nothing is known of the others */
    chk_product holder; /* the latest that has had the place as an accumulator, or as a part of A */
} chk_place;

/* An array that grows on demand. */
typedef struct chk_places {
    chk_place *all;
    size_t count;
} chk_places;

typedef struct chk_warp_values {
    uint64_t fences;
    uint64_t committed, covered; /* commit groups */
    const chk_site *latest_wait;
    uint64_t fences_at_wait;
    chk_places local;      /* by word */
    chk_places *registers; /* by the frame's depth, and then by row */
    uint32_t depth_count;
} chk_warp_values;

static inline bool chk_is_in_flight(const chk_warp_values *values, chk_product product) {
    return product.site && product.group >= values->covered;
}

/* These two make the place if it is new, which may move others. */
chk_place *chk_local_place(chk_checker *c, chk_warp_values *values, uint32_t word);
chk_place *chk_register_place(chk_checker *c, chk_warp_values *values, const sim_warp *w,
                              sim_operand operand);

/* Only registers that are no predicates are followed. */
static inline bool chk_has_place(sim_operand operand) {
    return operand.width > SIM_PREDICATE_WIDTH && operand.bank == SIM_FRAME;
}

/* What is known of the value in some of those lanes. */
static inline chk_value chk_value_in(const chk_place *place, uint32_t lanes) {
    return place->lanes & lanes ? place->value : (chk_value){0};
}

/* Forgets what an earlier call left in a frame, and passes it its arguments. */
void chk_values_enter(chk_checker *c, chk_warp_values *values, const sim_frame *frame);

/* Passes a frame's results to its caller. */
void chk_values_leave(chk_checker *c, chk_warp_values *values, const sim_frame *frame);

void chk_values_free(chk_warp_values *values);

#endif
