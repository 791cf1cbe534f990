/* The atomics that came with compute capability 9.0: those on a vector, which are atomic only for
 * each element, and those on 16 bytes at once. */
#include "sim/isa/atomic.h"
#include "sim/run/gateway.h"

enum { MOST_ELEMENTS = 8, HALVES = 2 };

/* Updates one lane's bytes. `found` takes the results. */
typedef void lane_update(sim_warp *w, const sim_instruction *i, uint32_t lane,
                         const sim_region *region, uint64_t address, uint64_t *found);

static void update_lanes(sim_warp *w, const sim_instruction *i, uint32_t mask,
                         lane_update *update) {
    uint64_t results[MOST_ELEMENTS][SIM_LANES] = {{0}};
    sim_access a;
    sim_locate(w, i, mask, &a);
    if (i->order >= SIM_RELEASE)
        atomic_thread_fence(memory_order_seq_cst);
    for (const sim_piece *piece = a.pieces; piece < a.pieces + a.piece_count; piece++) {
        SIM_EACH_LANE(lane, piece->mask) {
            uint64_t found[MOST_ELEMENTS] = {0};
            update(w, i, lane, &piece->region, a.addresses[lane], found);
            for (int k = 0; k < i->result_count; k++)
                results[k][lane] = found[k];
        }
    }
    for (int k = 0; k < i->result_count; k++)
        sim_put(w, i->results[k], results[k], mask);
}

/* If nothing has changed, the warp may be waiting. */
static void note_outcome(sim_warp *w, const sim_region *region, bool has_changed, uint64_t seen) {
    if (has_changed)
        w->block->has_acted |= region->space == PTX_GLOBAL;
    else
        sim_note_poll(w, region, seen);
}

static void update_elements(sim_warp *w, const sim_instruction *i, uint32_t lane,
                            const sim_region *region, uint64_t address, uint64_t *found) {
    const sim_reduction reduction = {.operation = sim_reduction_of(i), .type = i->type};
    const int size = ptx_types[i->type].size;
    char *bytes = region->bytes + (address - region->start);
    if (region->space != PTX_GLOBAL)
        sim_raise(w, lane, CUDA_ERROR_INVALID_ADDRESS_SPACE,
                  "gave '%s' an address that is not in global memory", i->opcode);
    for (int k = 0; k < i->size / size; k++)
        found[k] = sim_reduce_element(&reduction, PTX_GLOBAL, bytes + k * size,
                                      sim_get_lane(w, i->sources[1 + k], lane));
    w->block->has_acted = true;
}

/* Each operand is two sources, with its low half first. The last one is the value to write. */
static void update_whole(sim_warp *w, const sim_instruction *i, uint32_t lane,
                         const sim_region *region, uint64_t address, uint64_t *found) {
    char *bytes = region->bytes + (address - region->start);
    uint64_t compared[HALVES];
    uint64_t written[HALVES];
    for (int half = 0; half < HALVES; half++) {
        compared[half] = sim_get_lane(w, i->sources[1 + half], lane);
        written[half] = sim_get_lane(w, i->sources[i->source_count - HALVES + half], lane);
    }
    sim_lock_wide(bytes);
    memcpy(found, bytes, sizeof written);
    const bool writes = sim_has(i, MOD_exch) || memcmp(found, compared, sizeof compared) == 0;
    if (writes)
        memcpy(bytes, written, sizeof written);
    sim_unlock_wide(bytes);
    note_outcome(w, region, writes && memcmp(found, written, sizeof written) != 0,
                 sim_mix(address + found[0], found[1]));
}

void sim_update_vector(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    update_lanes(w, i, mask, update_elements);
}

void sim_update_wide(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    update_lanes(w, i, mask, update_whole);
}
