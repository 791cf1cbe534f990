/* The checker's handlers for clusters, dependent launches, asynchronous operations and mbarriers.
 * Each gives its event to the race detector, and to the checks. */
#include "analysis/core/events.h"
#include "analysis/undefined/taint.h"

static void on_block_exit(void *self, sim_block *block) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    chk_note_trigger_at_exit(CHK_SLOT(c, block));
    chk_check_exit(c, block);
}

static bool on_partial_warp(void *self, sim_warp *w, const sim_group *group) {
    chk_checker *c = self;
    ANA_BEGIN_IN(&c->heap, w, false);
    CHK_TELL(c, partial_warp, w, group);
    return c->modules.with.partial_warp != 0;
}

static void on_cluster_arrive(void *self, sim_warp *w) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    CHK_TELL(c, cluster_arrive, w);
    chk_sync_cluster_arrive(c, w);
}

static void on_cluster_open(void *self, sim_cluster *cluster) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    chk_sync_cluster_open(c, cluster);
}

static void on_cluster_pass(void *self, sim_warp *w) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    CHK_TELL(c, cluster_pass, w);
    chk_sync_cluster_pass(c, w);
}

static void on_grid_dependency(void *self, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    chk_sync_grid_dependency(c, w, i, mask);
}

static void on_proxy_fence(void *self, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    chk_sync_proxy_fence(c, w, i, mask);
}

static bool on_async_stray(void *self, sim_warp *w, const sim_stray *stray) {
    chk_checker *c = self;
    ANA_BEGIN_IN(&c->heap, w, false);
    CHK_TELL(c, async_stray, w, stray);
    return c->modules.with.async_stray != 0;
}

static void on_async_issue(void *self, sim_async *operation) {
    chk_checker *c = self;
    ANA_BEGIN_IN(&c->heap, operation->warp);
    const bool has_raced = chk_check_operation(c, operation);
    c->worker.raced_lanes = has_raced ? operation->lanes : 0;
    chk_taint_issue(c, operation, has_raced);
    CHK_TELL(c, async_issue, operation);
}

static void on_async_commit(void *self, sim_warp *w, uint32_t lanes, sim_queue queue) {
    chk_checker *c = self;
    ANA_BEGIN_IN(&c->heap, w);
    chk_sync_commit(c, w, lanes, queue);
    CHK_TELL(c, async_commit, w, lanes, queue);
}

static void on_async_wait(void *self, sim_warp *w, uint32_t lanes, sim_queue queue, uint32_t kept,
                          int parts) {
    chk_checker *c = self;
    ANA_BEGIN_IN(&c->heap, w);
    chk_sync_wait(c, w, lanes, queue, kept, parts);
    CHK_TELL(c, async_wait, w, lanes, queue, kept);
}

static void on_async_end(void *self, sim_async *operation) {
    chk_checker *c = self;
    if (!c->heap.has_failed)
        chk_end_operation(c, operation);
}

static void on_mbarrier(void *self, const sim_mbarrier_step *step) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap);
    chk_sync_mbarrier(c, step);
    CHK_TELL(c, mbarrier, step);
}

static bool on_mbarrier_misuse(void *self, const sim_mbarrier_step *step,
                               sim_mbarrier_misuse misuse, const char *what) {
    chk_checker *c = self;
    ANA_BEGIN(&c->heap, false);
    if (misuse == SIM_MBARRIER_UNINITIALISED || misuse == SIM_MBARRIER_INVALIDATED)
        chk_note_mbarrier_misuse(c, step);
    CHK_TELL(c, mbarrier_misuse, step, misuse, what);
    return c->modules.with.mbarrier_misuse != 0;
}

void chk_set_async_handlers(sim_observer *observer) {
    observer->block_exit = on_block_exit;
    observer->partial_warp = on_partial_warp;
    observer->cluster_arrive = on_cluster_arrive;
    observer->cluster_open = on_cluster_open;
    observer->cluster_pass = on_cluster_pass;
    observer->grid_dependency = on_grid_dependency;
    observer->proxy_fence = on_proxy_fence;
    observer->async_stray = on_async_stray;
    observer->async_issue = on_async_issue;
    observer->async_commit = on_async_commit;
    observer->async_wait = on_async_wait;
    observer->async_end = on_async_end;
    observer->mbarrier = on_mbarrier;
    observer->mbarrier_misuse = on_mbarrier_misuse;
}
