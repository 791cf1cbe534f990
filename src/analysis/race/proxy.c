/* Proxy fences.
 *
 * A fence says of all that its thread knows that it has been fenced, by copying that into a layer
 * of the thread's clock. So it may be in the thread that writes, in the thread that issues the
 * operation, or in one between them. A tensor map needs two fences in turn: a release, and then an
 * acquire that names the map. */
#include "analysis/race/view.h"

static void copy_ordered(chk_checker *c, chk_clock **fenced, chk_layer to, const chk_clock *known) {
    chk_copy_layer(c, fenced, to, known, CHK_ORDERED);
    chk_copy_layer(c, fenced, to, known, CHK_NARROWLY_RELEASED);
    chk_copy_layer(c, fenced, to, known, CHK_SHARED_RELEASED);
}

static void fence_async(chk_checker *c, const sim_warp *w, ptx_space space, const chk_clock *known,
                        chk_clock **fenced) {
    if (space != PTX_SHARED)
        copy_ordered(c, fenced, CHK_GLOBAL_FENCED, known);
    if (space == PTX_GLOBAL)
        return;
    copy_ordered(c, fenced, CHK_SHARED_FENCED, known);
    if (chk_launch_of(c, w)->kernel->has_generic_operations)
        chk_copy_layer(c, fenced, CHK_COPIES_FENCED, known, CHK_COMPLETED);
}

/* A flag that is set after an ordinary fence and a proxy fence, in either order, publishes both. */
static void fence_lanes(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    const sim_fence_kind kind = sim_fence_kind_of(i);
    const chk_block *b = chk_block_of(c, w);
    chk_warp *warp = chk_warp_of(c, w);
    chk_clock *known = chk_release(c, w, lanes);
    chk_clock *fenced = NULL;
    if (kind == SIM_TENSOR_MAP_FENCE)
        copy_ordered(c, &fenced, CHK_MAPS_RELEASED, known);
    else
        fence_async(c, w, kind == SIM_ASYNC_FENCE ? i->space : PTX_SHARED, known, &fenced);
    for (int scope = 0; scope < CHK_SCOPE_COUNT; scope = chk_wider(b, scope)) {
        const bool releases_map =
            kind == SIM_TENSOR_MAP_FENCE && scope <= chk_reach_of(b, i->scope);
        if (releases_map || chk_own_clock(warp, sim_first_lane(lanes), CHK_RELEASED + scope))
            chk_learn(c, warp, lanes, CHK_RELEASED + scope, fenced);
    }
    chk_learn(c, warp, lanes, CHK_KNOWN, fenced);
    chk_clock_set(c, &fenced, NULL);
    chk_clock_set(c, &known, NULL);
}

static void acquire_map(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes,
                        uint64_t map) {
    const chk_block *b = chk_block_of(c, w);
    chk_clock *known = NULL;
    chk_clock *acquired = NULL;
    chk_collect(c, w, lanes, CHK_KNOWN, &known);
    for (int scope = 0; scope <= chk_reach_of(b, i->scope); scope = chk_wider(b, scope))
        chk_collect(c, w, lanes, CHK_PENDING + scope, &known);
    for (uint32_t k = 0; known && k < known->count; k++) {
        chk_clock_entry entry = known->entries[k];
        const uint32_t writer = entry.timeline & CHK_EVERY_TIMELINE;
        if (entry.timeline != chk_in_layer(CHK_MAPS_RELEASED, writer))
            continue;
        entry.timeline = chk_in_layer(
            CHK_MAPS_ACQUIRED,
            writer == CHK_EVERY_TIMELINE ? writer : chk_map_timeline(b->timeline, map, writer));
        chk_clock_add(c, &acquired, entry);
    }
    chk_learn(c, chk_warp_of(c, w), lanes, CHK_KNOWN, acquired);
    chk_clock_set(c, &acquired, NULL);
    chk_clock_set(c, &known, NULL);
}

static void acquire_maps(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    const sim_address operand = ((const sim_fence *)i->detail)->tensor_map;
    while (lanes) {
        const uint64_t map = sim_address_in_lane(w, i, operand, sim_first_lane(lanes));
        uint32_t together = 0;
        SIM_EACH_LANE(lane, lanes)
            together |= (uint32_t)(sim_address_in_lane(w, i, operand, lane) == map) << lane;
        acquire_map(c, w, i, together, map);
        lanes &= ~together;
    }
}

/* The simulator gives no memory two addresses, so a fence between aliases has nothing to order. */
void chk_sync_proxy_fence(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    const sim_fence_kind kind = sim_fence_kind_of(i);
    if (kind == SIM_ALIAS_FENCE)
        return;
    if (kind == SIM_ASYNC_SHARED_FENCE)
        chk_sync_shared_fence(c, w, i, lanes);
    CHK_EACH_ALIKE(alike, chk_warp_of(c, w), lanes) {
        if (kind == SIM_TENSOR_MAP_FENCE && i->order == SIM_ACQUIRE)
            acquire_maps(c, w, i, alike);
        else
            fence_lanes(c, w, i, alike);
    }
}
