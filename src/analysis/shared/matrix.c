/* Matching the registers of a matrix instruction with its accesses. See sim/tensor/fragment.h. */
#include "analysis/shared/matrix.h"

bool ana_completes_warp(const sim_warp *w, const sim_instruction *i, uint32_t mask) {
    for (const sim_group *g = w->groups; mask && g < w->groups + w->group_count; g++)
        if (g->wait == SIM_AT_COLLECTIVE && g->next == i && g->frame == w->frame)
            mask |= g->mask;
    return mask == SIM_ALL_LANES;
}

/* The first of two accesses starts at the instruction's own address. */
ana_matrix_walk ana_walk_matrix(const sim_warp *w, const sim_access *a, uint32_t rows) {
    const sim_instruction *i = a->instruction;
    const sim_cluster *cluster = w->block->cluster;
    const sim_address operand = {.offset = i->offset, .space = i->space};
    const bool is_second = sim_matrix_move_of(i)->access_count > 1 &&
                           sim_plain_address(cluster, a->addresses[0]) !=
                               sim_plain_address(cluster, sim_address_in_lane(w, i, operand, 0));
    return (ana_matrix_walk){.access = a, .rows = rows, .part = is_second};
}

bool ana_next_unit(ana_matrix_walk *walk, ana_matrix_unit *unit) {
    const sim_instruction *i = walk->access->instruction;
    const sim_matrix_move *move = sim_matrix_move_of(i);
    const int row_bytes = SIM_LANES * move->register_bytes;
    while (walk->next_offset < move->register_count * row_bytes) {
        const int reg = walk->next_offset / row_bytes;
        const int lane = walk->next_offset % row_bytes / move->register_bytes;
        const int byte = walk->next_offset % move->register_bytes;
        walk->next_offset += move->unit;
        const int in_image = sim_image_offset(move, reg, lane, byte);
        const uint32_t row = (uint32_t)(in_image / i->size % SIM_LANES);
        if (in_image / i->size / SIM_LANES != walk->part || !(walk->rows >> row & 1))
            continue;
        *unit = (ana_matrix_unit){
            .operand = i->access == SIM_READS ? i->results[reg] : i->sources[1 + reg],
            .lane = (uint32_t)lane,
            .byte = (unsigned)byte,
            .size = move->unit,
            .row = row,
            .address = walk->access->addresses[row] + (uint64_t)(in_image % i->size)};
        return true;
    }
    return false;
}
