/* The program's allocations by address, with the latest of those that it has freed. */
#ifndef GS_ANALYSIS_CORE_ALLOCATION_H
#define GS_ANALYSIS_CORE_ALLOCATION_H

#include "analysis/core/shadow.h"

typedef TAILQ_HEAD(chk_memory_list, chk_memory) chk_memory_list;

typedef struct chk_allocations {
    void *tree;               /* of tsearch's, with the live ones and the freed ones */
    chk_memory_list live;     /* oldest first, as the other lists are */
    chk_memory_list freed;    /* kept to tell a use after a free from a wild pointer */
    chk_memory_list borrowed; /* arrays of the `cpu` device, known only while launches use them */
    uint64_t freed_count;
    uint64_t made_count;
} chk_allocations;

void chk_allocations_init(chk_allocations *all);

/* Frees the records of all allocations. The device must hold no pointer to them any more. */
void chk_allocations_destroy(chk_checker *c);

/* Makes the record of an allocation that has just been made. */
chk_memory *chk_add_allocation(chk_checker *c, sim_allocation *allocation);

/* The record of an allocation. One that is older than the checker gets one now, and counts as
 * defined. */
chk_memory *chk_record_of(chk_checker *c, sim_allocation *allocation);

/* Records that the allocation has been freed. The record itself may be freed too. */
void chk_retire_allocation(chk_checker *c, chk_memory *m);

/* The shadow of a region that a warp uses. It is NULL for local memory and parameters, which
 * threads cannot share or cannot write, and for an allocation that is being freed. */
chk_memory *chk_memory_of(chk_checker *c, const sim_warp *w, const sim_region *region);

/* Frees the records of the `cpu` device's arrays. */
void chk_forget_borrowed(chk_checker *c);

/* The allocation, live or lately freed, that holds the address, or NULL. */
chk_memory *chk_memory_at(chk_checker *c, uint64_t address);

/* The allocation that holds the address, or else the one that it was probably meant for, or NULL.
 */
chk_memory *chk_memory_near(chk_checker *c, uint64_t address);

#endif
