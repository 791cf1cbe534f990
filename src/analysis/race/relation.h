/* How an access that is being checked stands to an earlier one: whether they conflict, and whether
 * something orders them. Only race.c and relation.c include this. */
#ifndef GS_ANALYSIS_RACE_RELATION_H
#define GS_ANALYSIS_RACE_RELATION_H

#include "analysis/race/view.h"

/* An access takes the place of an earlier one in the history only if it races with at least as
 * much. Its *weight* says how much that is. */
typedef enum chk_weight {
    CHK_DEVICE_ATOMIC,
    CHK_CLUSTER_ATOMIC,
    CHK_BLOCK_ATOMIC,
    CHK_GUESSING_LOAD, /* a plain load whose value a compare-and-swap checks */
    CHK_PLAIN,
    CHK_READ_ONLY
} chk_weight;

/* How an earlier stamp stands to the access. Neighbouring cells mostly have the same stamp, so this
 * is worked out once for all of them. */
typedef struct chk_relation {
    uint32_t stamp;
    uint32_t lanes_before;   /* its lanes that come before every lane of the access */
    uint32_t lanes_in_order; /* those that come before the same lane of the access */
    uint8_t distance, weight, conflict, sight;
    bool is_never_ordered;
    bool is_covered; /* the access races with all that this one does, if it comes after it */
    bool is_async;
    bool needs_fence; /* between proxies */
} chk_relation;

/* One access while it is checked. */
typedef struct chk_race_check {
    chk_checker *checker;
    const chk_access *access;
    const chk_warp *warp;   /* NULL for a copy */
    const chk_clock *known; /* to all its lanes, beyond what their block knows */
    uint64_t start;         /* of a tensor map */
    uint32_t viewing_lanes; /* those that may know more than that */
    uint32_t lanes, raced_lanes;
    uint8_t weight;
    bool writes, is_atomic;
    bool is_of_warp;                         /* it follows what any lane of its warp has done */
    chk_relation relations[CHK_PLANE_COUNT]; /* to the stamp that was last met in each plane */
    uint32_t seen_stamp, seen_copy; /* the latest that this read has seen, and its replacement */
} chk_race_check;

void chk_relate(const chk_race_check *k, chk_relation *r, uint32_t stamp);

/* The lanes of an earlier stamp that the clock puts before the access, proxies aside. */
uint32_t chk_lanes_known(const chk_race_check *k, const chk_clock *clock, const chk_stamp *earlier);

/* Whether a proxy fence is all that the access in the cell lacks to come before that lane's. */
bool chk_lacks_only_fence(const chk_race_check *k, const chk_relation *r, chk_cell cell,
                          uint32_t lane);

/* Sets `known` and `viewing_lanes`, for a warp in which some lanes have views. */
void chk_find_common_knowledge(chk_race_check *k, uint32_t lanes);

static inline chk_weight chk_weight_of(const chk_checker *c, const chk_site *site,
                                       const chk_memory *m, bool is_of_this_launch) {
    if (chk_counts_as_atomic(c, site, m)) {
        if (site->scope == SIM_CLUSTER_SCOPE)
            return CHK_CLUSTER_ATOMIC;
        return site->scope == SIM_BLOCK_SCOPE ? CHK_BLOCK_ATOMIC : CHK_DEVICE_ATOMIC;
    }
    if (site->is_noncoherent && is_of_this_launch && chk_is_strict(c))
        return CHK_READ_ONLY;
    return site->feeds_cas ? CHK_GUESSING_LOAD : CHK_PLAIN;
}

SIM_INLINE chk_race_check chk_begin_race_check(chk_checker *c, const chk_access *access,
                                               uint32_t lanes) {
    const chk_site *site = access->site;
    chk_race_check k = {.checker = c,
                        .access = access,
                        .warp = access->block ? &access->block->warps[access->warp_index] : NULL,
                        .lanes = lanes,
                        .weight = chk_weight_of(c, site, access->memory, true),
                        .writes = site->access & SIM_WRITES,
                        .is_atomic = chk_counts_as_atomic(c, site, access->memory),
                        .is_of_warp =
                            site->op == OP_WGMMA || (site->is_of_warp && !chk_is_strict(c))};
    if (k.warp && k.warp->viewing_lanes)
        chk_find_common_knowledge(&k, lanes);
    return k;
}

#endif
