/* Which of a block's reads each value was computed from, through registers, local memory, calls and
 * shuffles. An address or a branch passes nothing on. */
#ifndef GS_ANALYSIS_FLOW_H
#define GS_ANALYSIS_FLOW_H

#include "analysis/common.h"

/* A set of accesses: where its size and then its members are in the pool. 0 is empty. */
typedef uint32_t chk_flow;
#define CHK_PARTIAL 0x80000000U /* it has others too, which were not traced */

enum { CHK_REMEMBERED = 1024 };

/* One for a block; it starts zeroed. */
typedef struct chk_flows {
    uint32_t *pool, used, room;
    chk_flow unions[CHK_REMEMBERED][3];
    struct {
        chk_flow (*words)[SIM_LANES];
        uint32_t count;
    } local[SIM_BLOCK_THREADS / SIM_LANES];
} chk_flows;

void chk_flows_free(chk_flows *f);
chk_flow chk_flow_from(chk_flows *f, uint32_t access);
chk_flow chk_flow_union(chk_flows *f, chk_flow a, chk_flow b);

/* Its size, and then its members in order. */
const uint32_t *chk_flow_members(const chk_flows *f, chk_flow flow);

chk_flow chk_flow_in(const sim_warp *w, sim_operand operand, uint32_t lane);
void chk_flow_put(sim_warp *w, sim_operand operand, uint32_t lane, chk_flow flow);

/* These follow the observer's events. The first leaves a load's results empty. */
void chk_flow_compute(chk_flows *f, sim_warp *w, const sim_instruction *i, uint32_t mask);
void chk_flow_collect(chk_flows *f, sim_warp *w, const sim_group *group);
void chk_flow_transfer(chk_flows *f, sim_warp *w, const sim_access *a, uint32_t local_lanes);
void chk_flow_call(chk_flows *f, sim_warp *w, const sim_frame *frame, uint32_t mask);
void chk_flow_return(chk_flows *f, sim_warp *w, sim_frame *frame, uint32_t mask);

/* The values that each lane of an access moves. */
static inline unsigned chk_parts_of(const sim_instruction *i) {
    return i->access == SIM_READS    ? i->result_count
           : i->access == SIM_WRITES ? i->source_count - 1U
                                     : 1;
}

#endif
