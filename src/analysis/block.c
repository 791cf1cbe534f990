#include "analysis/race.h"
#include "analysis/written.h"

#include <stdlib.h>

static chk_block *make_block(const sim_block *block) {
    chk_block *b = chk_allocate(1, sizeof *b + block->warp_count * sizeof *b->warps);
    b->work = block->launch->observed;
    b->slot_count = block->slot_count;
    b->warp_count = block->warp_count;
    b->shared = chk_allocate(b->slot_count, sizeof *b->shared);
    for (uint32_t k = 0; k < b->slot_count; k++) {
        chk_memory_open(&b->shared[k], SIM_SHARED_WINDOW + block->slots[k].address,
                        block->slots[k].size, false);
        b->shared[k].is_shared = true;
    }
    return b;
}

/* What an earlier block left in the history of shared memory is older than this one's time. */
void chk_block_begin(sim_block *block) {
    chk_work *work = block->launch->observed;
    if (!work->inside) {
        work->inside = chk_allocate(1, sizeof *work->inside);
        work->inside->path = chk_kernel_path(block->launch->kernel);
    }
    chk_block *b = block->observed = work->spare_blocks ? work->spare_blocks : make_block(block);
    work->spare_blocks = b->next_spare;
    b->group = work->first_block + (uint32_t)block->number;
    b->time = chk_tick();
    b->arrival = (chk_arrival){0};
    /* The device itself prepares the memory that it reserves for cooperative groups. */
    for (uint32_t k = 0; k < b->slot_count; k++)
        chk_reset_written(&b->shared[k],
                          block->slots[k].name && !strcmp(block->slots[k].name, "reserved"));
}

void chk_block_end(sim_block *block) {
    chk_block *b = block->observed;
    chk_drop_log(b);
    chk_drop_views(b);
    for (chk_warp *w = b->warps; w < b->warps + b->warp_count; w++) {
        free(w->local);
        chk_unset_clear(&w->unset);
        *w = (chk_warp){.views = w->views, .recent = w->recent, .unset = w->unset};
    }
    b->next_spare = b->work->spare_blocks;
    b->work->spare_blocks = b;
    block->observed = NULL;
}

void chk_drop_spare_blocks(chk_work *work) {
    for (chk_block *b; (b = work->spare_blocks); free(b)) {
        work->spare_blocks = b->next_spare;
        for (uint32_t k = 0; k < b->slot_count; k++)
            chk_memory_close(&b->shared[k]);
        for (uint32_t k = 0; k < b->warp_count; k++) {
            free(b->warps[k].views);
            free(b->warps[k].recent);
            free(b->warps[k].unset.lanes);
        }
        free(b->shared);
        free(b->arrived);
    }
    if (work->inside)
        free(work->inside->signals.ring);
    free(work->inside);
    work->inside = NULL;
}

chk_memory *chk_memory_of(const sim_warp *w, const sim_region *region) {
    sim_allocation *a = region->allocation;
    if (region->space == PTX_SHARED)
        return &chk_block_of(w)->shared[(uint32_t)region->start >> SIM_SLOT_BITS];
    if (region->space != PTX_GLOBAL && region->space != PTX_CONST)
        return NULL;
    if (!a)
        return chk_borrowed(region);
    return a->is_being_freed && !a->observed ? NULL : chk_record_of(a);
}
