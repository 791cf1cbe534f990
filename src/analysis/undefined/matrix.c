/* Taints through the instructions that only move the elements of a matrix: ldmatrix, stmatrix,
 * movmatrix, wmma.load and wmma.store. Each undefined byte goes with its element, to whichever lane
 * gets that. */
#include "analysis/shared/matrix.h"
#include "analysis/undefined/taint.h"
#include "analysis/undefined/written.h"
#include "sim/hopper/wgmma.h"

enum { REGISTER_BYTES = 4 };

static void load(chk_checker *c, const chk_access *access, uint32_t rows) {
    sim_warp *w = access->warp;
    const uint32_t undefined = chk_undefined_lanes(access->memory, access->event, rows);
    if (!undefined)
        return;
    ana_matrix_walk walk = ana_walk_matrix(w, access->event, undefined);
    for (ana_matrix_unit unit; ana_next_unit(&walk, &unit);) {
        const chk_lane_read read = {.warp = w,
                                    .lane = unit.lane,
                                    .memory = access->memory,
                                    .region = access->region,
                                    .address = unit.address,
                                    .size = unit.size};
        const chk_taint added =
            chk_part(chk_fetch_taint(c, access->site, &read), 0, unit.size, unit.byte);
        chk_set_taint(c, w, unit.operand, unit.lane,
                      chk_mixed(c, chk_taint_of(c, w, unit.operand, unit.lane), added));
    }
}

static void store(chk_checker *c, const chk_access *access, uint32_t rows) {
    sim_warp *w = access->warp;
    const sim_instruction *i = access->event->instruction;
    chk_define_lanes(c, access->memory, access->event, rows);
    uint32_t tainted = 0;
    for (int k = 0; k < sim_matrix_move_of(i)->register_count; k++)
        tainted |= chk_tainted_lanes(c, w, i->sources[1 + k]);
    if (!tainted)
        return;
    ana_matrix_walk walk = ana_walk_matrix(w, access->event, rows);
    for (ana_matrix_unit unit; ana_next_unit(&walk, &unit);) {
        const chk_lane_write write = {.warp = w,
                                      .lane = unit.lane,
                                      .memory = access->memory,
                                      .address = unit.address,
                                      .size = unit.size};
        const chk_taint whole = chk_taint_of(c, w, unit.operand, unit.lane);
        chk_store_taint(c, access->site, &write, chk_part(whole, unit.byte, unit.size, 0));
    }
}

void chk_taint_matrix_access(chk_checker *c, const chk_access *access, uint32_t lanes) {
    if (access->site->access == SIM_READS)
        load(c, access, lanes);
    else
        store(c, access, lanes);
}

/* movmatrix. All the source's taints are read first, since the result may have its row. */
static void transpose(chk_checker *c, sim_warp *w, const sim_instruction *i) {
    const sim_matrix_move *move = sim_matrix_move_of(i);
    chk_taint given[SIM_LANES];
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        given[lane] = chk_taint_of(c, w, i->sources[0], lane);
    for (int lane = 0; lane < SIM_LANES; lane++) {
        chk_taint taint = {0};
        for (int byte = 0; byte < REGISTER_BYTES; byte += move->unit) {
            const unsigned from = (unsigned)sim_image_offset(move, 0, lane, byte);
            taint = chk_mixed(c, taint,
                              chk_part(given[from / REGISTER_BYTES], from % REGISTER_BYTES,
                                       move->unit, (unsigned)byte));
        }
        chk_set_taint(c, w, i->results[0], (uint32_t)lane, taint);
    }
}

/* The address matters only in the lanes that give rows. wmma's stride is a part of it. */
static void use_address(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const bool is_wmma = i->op == OP_WMMA_LOAD || i->op == OP_WMMA_STORE;
    const uint32_t giving = is_wmma ? mask : mask & sim_matrix_move_of(i)->lanes;
    chk_use_operand(c, w, i, i->sources[0], giving, "uses it in an address");
    if (is_wmma)
        chk_use_operand(c, w, i, i->sources[i->source_count - 1], mask, "uses it as a stride");
}

/* The rest of a wgmma is left to its issue. */
static void use_descriptors(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_wgmma *detail = sim_wgmma_of(i);
    for (int factor = detail->has_a_in_registers; factor < SIM_FACTORS; factor++)
        chk_use_operand(c, w, i, i->sources[detail->factors[factor]], mask,
                        "uses it as a matrix descriptor");
    chk_use_operand(c, w, i, i->sources[detail->adds], mask, "depends on it");
}

void chk_taint_whole_warp(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    switch (i->op) {
    case OP_WGMMA: use_descriptors(c, w, i, mask); break;
    case OP_MMA:
        if (ana_completes_warp(w, i, mask))
            chk_taint_mma(c, w, i);
        break;
    case OP_MOVMATRIX:
        if (ana_completes_warp(w, i, mask))
            transpose(c, w, i);
        break;
    default:
        if (i->access)
            use_address(c, w, i, mask);
        for (int k = 0; k < i->result_count; k++)
            chk_clean(c, w, i->results[k], mask);
    }
}
