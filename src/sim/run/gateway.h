/* The way to memory: every access finds its bytes here, and is checked and shown to the observer.
 */
#ifndef GS_SIM_RUN_GATEWAY_H
#define GS_SIM_RUN_GATEWAY_H

#include "sim/observer.h"

/* Finds the pieces lane by lane. */
void sim_split(sim_warp *w, sim_access *a);

/* Tells the observer, and faults for a stray lane unless that says to go on. */
void sim_admit(sim_warp *w, const sim_access *a);

/* For the device's own functions: one lane's bytes, which may be in any space. */
void sim_lane_read(sim_warp *w, uint32_t lane, uint64_t address, void *to, size_t size);
void sim_lane_write(sim_warp *w, uint32_t lane, uint64_t address, const void *from, size_t size);

/* Moves one lane's bytes within a region, as one access if they are at most 16. */
void sim_move(sim_warp *w, const sim_region *region, uint32_t lane, uint64_t address, void *bytes,
              size_t size, bool is_write);

SIM_INLINE bool sim_is_allowed(const sim_instruction *i, const sim_region *region) {
    bool is_global = region->space == PTX_GLOBAL || region->space == PTX_CONST;
    bool is_read_only = region->space == PTX_CONST || region->space == PTX_PARAM;
    if ((i->space == PTX_GLOBAL || i->space == PTX_CONST) && !is_global)
        return false;
    if (i->access == (SIM_READS | SIM_WRITES) && region->space == PTX_LOCAL)
        return false;
    return region->size >= i->size && !(is_read_only && i->access & SIM_WRITES);
}

/* Idle lanes take the first active lane's address, so that no loop needs the mask. */
SIM_INLINE void sim_find_addresses(const sim_warp *w, const sim_instruction *i, sim_access *a) {
    const uint32_t *narrow = sim_row(w, i->sources[0]);
    const uint64_t *wide = sim_row(w, i->sources[0]);
    uint64_t window = sim_window(i->space);
    uint64_t offset = i->offset;
    uint64_t kept = window ? UINT32_MAX : UINT64_MAX;
    uint64_t *restrict out = a->addresses;
    if (i->sources[0].width == 4)
        for (int lane = 0; lane < SIM_LANES; lane++)
            out[lane] = window + ((narrow[lane] + offset) & kept);
    else
        for (int lane = 0; lane < SIM_LANES; lane++)
            out[lane] = window + ((wide[lane] + offset) & kept);
    if (a->mask == SIM_ALL_LANES)
        return;
    uint64_t first = out[__builtin_ctz(a->mask)];
    uint64_t mask = a->mask;
    for (uint64_t lane = 0; lane < SIM_LANES; lane++)
        out[lane] = mask >> lane & 1 ? out[lane] : first;
}

/* Whether every lane is aligned and within the region. Also sets the shape. */
SIM_INLINE bool sim_fits(sim_access *a, const sim_region *region, uint64_t size) {
    uint64_t first = a->addresses[0];
    uint64_t start = region->start;
    uint64_t last = region->size - size;
    uint64_t outside = 0;
    uint64_t differs = 0;
    uint64_t skips = 0;
    uint64_t expected = first;
    for (int lane = 0; lane < SIM_LANES; lane++, expected += size) {
        uint64_t address = a->addresses[lane];
        outside |= (address - start) | (last - (address - start));
        differs |= address ^ first;
        skips |= address ^ expected;
    }
    a->shape = !differs ? SIM_UNIFORM : !skips ? SIM_CONSECUTIVE : SIM_SCATTERED;
    return !(outside >> 63) && !((differs | first) & (size - 1));
}

/* The decoder has checked an access that has no address operand. */
SIM_INLINE void sim_locate_direct(const sim_warp *w, const sim_instruction *i, sim_access *a) {
    bool is_local = i->space == PTX_LOCAL;
    uint64_t address = sim_window(i->space) + i->offset + (is_local ? w->frame->local_base : 0);
    char *bytes = is_local ? NULL : w->block->launch->parameters + i->offset;
    a->pieces[0].region = (sim_region){address, i->size, bytes, i->space};
    a->shape = SIM_UNIFORM;
    for (int lane = 0; lane < SIM_LANES; lane++)
        a->addresses[lane] = address;
}

SIM_INLINE void sim_locate(sim_warp *w, const sim_instruction *i, uint32_t mask, sim_access *a) {
    sim_region *region = &a->pieces[0].region;
    w->current = a->instruction = i;
    a->mask = a->pieces[0].mask = mask;
    a->stray = 0;
    a->piece_count = 1;
    if (!i->sources[0].width) {
        sim_locate_direct(w, i, a);
    } else {
        sim_find_addresses(w, i, a);
        if (!sim_find_region(w, a->addresses[0], region) || !sim_is_allowed(i, region) ||
            !sim_fits(a, region, i->size))
            sim_split(w, a);
    }
    if (a->stray || w->observer)
        sim_admit(w, a);
}

SIM_INLINE void sim_note_poll(sim_warp *w, const sim_region *region, uint64_t seen) {
    sim_poll(w, seen);
    w->block->polls_host |=
        region->space == PTX_GLOBAL && (!region->allocation || sim_is_hosts(region->allocation));
}

#endif
