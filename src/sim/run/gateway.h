/* The way from a kernel to memory. Every access finds its bytes here, is checked, and is shown to
 * the observers.
 *
 * Nearly always, all lanes fall within the region of the first. That case is inline, in loops with
 * no branches that the compiler can vectorise. */
#ifndef GS_SIM_RUN_GATEWAY_H
#define GS_SIM_RUN_GATEWAY_H

#include "sim/observer.h"

/* Finds the access's pieces and its stray lanes, lane by lane. */
void sim_split(sim_warp *w, sim_access *a);

/* Shows the access to the observers, with plain addresses in place of mapped ones. A stray lane
 * then faults, unless one of them says to go on. */
void sim_admit(sim_warp *w, sim_access *a);

/* Faults for a lane's bad access, with the first reason that applies. `access` is SIM_READS,
 * SIM_WRITES or both. */
_Noreturn void sim_refuse_access(sim_warp *w, uint32_t lane, int access, uint64_t address,
                                 size_t size, size_t alignment);

/* The host has no portable 16-byte atomic access, so those take a lock that the address chooses. */
void sim_lock_wide(const void *in_memory);
void sim_unlock_wide(const void *in_memory);

/* For built-in functions: these check and move one lane's bytes, which may be in any space. */
void sim_lane_read(sim_warp *w, uint32_t lane, uint64_t address, void *to, size_t size);
void sim_lane_write(sim_warp *w, uint32_t lane, uint64_t address, const void *from, size_t size);

/* Moves one lane's bytes, which are known to be within the region. Up to 16 move as one access. */
void sim_move(sim_warp *w, const sim_region *region, uint32_t lane, uint64_t address, void *bytes,
              size_t size, bool is_write);

/* Whether the instruction may use the region at all, by its space and its size. */
SIM_INLINE bool sim_is_allowed(const sim_warp *w, const sim_instruction *i,
                               const sim_region *region) {
    const bool is_global = region->space == PTX_GLOBAL || region->space == PTX_CONST;
    const bool is_read_only = region->space == PTX_CONST || region->space == PTX_PARAM;
    const bool is_atomic = i->access == (SIM_READS | SIM_WRITES);
    if ((i->space == PTX_GLOBAL || i->space == PTX_CONST) && !is_global)
        return false;
    if (i->space == PTX_SHARED && region->block != w->block && !sim_has(i, MOD_SHARED_CLUSTER))
        return false;
    if (is_atomic && region->space == PTX_LOCAL)
        return false;
    return region->size >= i->size && !(is_read_only && i->access & SIM_WRITES);
}

/* Finds each lane's generic address. An address in a window wraps round within it. Idle lanes take
 * the first active lane's address, so that no later loop needs the mask. */
SIM_INLINE void sim_find_addresses(const sim_warp *w, const sim_instruction *i, sim_access *a) {
    const uint32_t *narrow = sim_row(w, i->sources[0]);
    const uint64_t *wide = sim_row(w, i->sources[0]);
    const uint64_t window = sim_window(i->space);
    const uint64_t offset = i->offset;
    const uint64_t kept_bits = window ? UINT32_MAX : UINT64_MAX;
    uint64_t *restrict addresses = a->addresses;
    if (i->sources[0].width == sizeof *narrow)
        for (int lane = 0; lane < SIM_LANES; lane++)
            addresses[lane] = window + ((narrow[lane] + offset) & kept_bits);
    else
        for (int lane = 0; lane < SIM_LANES; lane++)
            addresses[lane] = window + ((wide[lane] + offset) & kept_bits);
    if (a->mask == SIM_ALL_LANES)
        return;
    const uint64_t first = addresses[sim_first_lane(a->mask)];
    const uint64_t mask = a->mask;
    for (uint64_t lane = 0; lane < SIM_LANES; lane++)
        addresses[lane] = mask >> lane & 1 ? addresses[lane] : first;
}

/* Whether every lane is aligned and within the region. It also sets the access's shape. */
SIM_INLINE bool sim_fits(sim_access *a, const sim_region *region, uint64_t size) {
    const uint64_t first = a->addresses[0];
    const uint64_t start = region->start;
    const uint64_t last_offset = region->size - size;
    uint64_t outside = 0; /* its sign bit is set if an offset is negative, or past the last */
    uint64_t differs = 0; /* the bits in which an address differs from the first */
    uint64_t skips = 0;   /* the bits in which one differs from the consecutive address */
    uint64_t consecutive = first;
    for (int lane = 0; lane < SIM_LANES; lane++) {
        const uint64_t address = a->addresses[lane];
        const uint64_t offset = address - start;
        outside |= offset | (last_offset - offset);
        differs |= address ^ first;
        skips |= address ^ consecutive;
        consecutive += size;
    }
    if (!differs)
        a->shape = SIM_UNIFORM;
    else
        a->shape = skips ? SIM_SCATTERED : SIM_CONSECUTIVE;
    const bool is_aligned = !((differs | first) & (size - 1));
    return !(outside >> 63) && is_aligned;
}

/* A direct access has no address operand. It names a parameter or a variable of the frame, and the
 * decoder has checked it. */
SIM_INLINE bool sim_is_direct(const sim_instruction *i) {
    return !i->sources[0].width;
}

SIM_INLINE void sim_locate_direct(const sim_warp *w, const sim_instruction *i, sim_access *a) {
    const bool is_local = i->space == PTX_LOCAL;
    const uint64_t base = is_local ? w->frame->local_base : 0;
    const uint64_t address = sim_window(i->space) + base + i->offset;
    char *bytes = is_local ? NULL : w->block->launch->parameters + i->offset;
    a->pieces[0].region =
        (sim_region){.start = address, .size = i->size, .bytes = bytes, .space = i->space};
    a->shape = SIM_UNIFORM;
    for (int lane = 0; lane < SIM_LANES; lane++)
        a->addresses[lane] = address;
}

/* Fills in the instruction's access for those lanes, checks it, and shows it to the observers. */
SIM_INLINE void sim_locate(sim_warp *w, const sim_instruction *i, uint32_t mask, sim_access *a) {
    sim_region *region = &a->pieces[0].region;
    w->current = i;
    a->instruction = i;
    a->mask = mask;
    a->stray = 0;
    a->piece_count = 1;
    a->pieces[0].mask = mask;
    if (sim_is_direct(i)) {
        sim_locate_direct(w, i, a);
    } else {
        sim_find_addresses(w, i, a);
        if (!sim_find_region(w, a->addresses[0], region) || !sim_is_allowed(w, i, region) ||
            !sim_fits(a, region, i->size))
            sim_split(w, a);
    }
    if (a->stray || w->observers)
        sim_admit(w, a);
}

/* The warp has read a value in the region in a way that suggests that it waits for a change. */
SIM_INLINE void sim_note_poll(sim_warp *w, const sim_region *region, uint64_t seen) {
    sim_poll(w, seen);
    if (region->space == PTX_GLOBAL &&
        (!region->allocation || sim_is_host_visible(region->allocation)))
        w->block->polls_host = true;
}

#endif
