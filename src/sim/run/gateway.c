#include "sim/run/gateway.h"

#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

enum { WIDE_BYTES = 16, WIDE_LOCKS = 64 };

static bool holds(const sim_region *region, uint64_t address, uint64_t size) {
    return region->size >= size && address - region->start <= region->size - size;
}

void sim_split(sim_warp *w, sim_access *a) {
    const sim_instruction *i = a->instruction;
    a->piece_count = 0;
    a->shape = SIM_SCATTERED;
    SIM_EACH_LANE(lane, a->mask) {
        uint64_t address = a->addresses[lane];
        sim_piece *piece = a->pieces;
        sim_piece *end = piece + a->piece_count;
        while (piece < end && !holds(&piece->region, address, i->size))
            piece++;
        if (address % i->size || (piece == end && (!sim_find_region(w, address, &piece->region) ||
                                                   !sim_is_allowed(i, &piece->region) ||
                                                   !holds(&piece->region, address, i->size)))) {
            a->stray |= 1U << lane;
            continue;
        }
        piece->mask = (piece == end ? 0 : piece->mask) | 1U << lane;
        a->piece_count += piece == end;
    }
}

static const char *describe_shared(gs_arena *arena, const sim_block *block, uint32_t address) {
    uint32_t slot = address >> SIM_SLOT_BITS;
    if (!slot || slot >= block->slot_count || !block->slots[slot].name)
        return "far from every variable";
    const sim_variable *v = &block->slots[slot];
    return sim_describe_miss(arena, address, v->address, v->size,
                             gs_format(arena, "%s (%u bytes%s)", sim_demangle(arena, v->name),
                                       v->size,
                                       slot == SIM_DYNAMIC_SLOT ? ", as the launch asked" : ""));
}

static const char *describe(sim_warp *w, uint64_t address) {
    gs_arena *arena = &w->block->worker->arena;
    uint64_t window = address >> 32 << 32;
    if (window == SIM_SHARED_WINDOW)
        return gs_format(arena, "of shared memory, %s",
                         describe_shared(arena, w->block, (uint32_t)address));
    sim_region near;
    if (window == SIM_LOCAL_WINDOW && sim_find_object(w->frame, (uint32_t)address, &near))
        return sim_describe_miss(arena, address, near.start, near.size,
                                 gs_format(arena, "the local variable%s%s (%u bytes)",
                                           near.name ? " " : "", near.name ? near.name : "",
                                           (unsigned)near.size));
    if (window == SIM_LOCAL_WINDOW)
        return "outside the thread's local variables";
    if (window == SIM_PARAM_WINDOW)
        return "outside the kernel's parameters";
    if (w->block->launch->reach && address >= (uint64_t)getpagesize())
        return gs_format(arena, "at %#" PRIx64 ", which is not within any array", address);
    return gs_format(arena, "at %#" PRIx64 ", %s", address, sim_describe_address(arena, address));
}

static _Noreturn void refuse(sim_warp *w, uint32_t lane, int access, uint64_t address, size_t size,
                             bool must_align) {
    const char *what = gs_format(&w->block->worker->arena, "%s %zu byte%s",
                                 access == SIM_READS    ? "read"
                                 : access == SIM_WRITES ? "wrote"
                                                        : "atomically updated",
                                 size, size == 1 ? "" : "s");
    sim_region region;
    if (must_align && address % size)
        sim_raise(w, lane, GSIM_MISALIGNED, "%s at %#" PRIx64 ", which is not a multiple of %zu",
                  what, address, size);
    if (!sim_find_region(w, address, &region) || !holds(&region, address, size))
        sim_raise(w, lane, GSIM_ILLEGAL_ADDRESS, "%s %s", what, describe(w, address));
    static const char *const spaces[] = {"", "global", "constant", "shared", "local", "parameter"};
    sim_raise(w, lane, region.space == PTX_LOCAL ? GSIM_INVALID_SPACE : GSIM_ILLEGAL_ADDRESS,
              "%s of %s memory, which '%s' cannot do", what, spaces[region.space],
              w->current->opcode);
}

void sim_admit(sim_warp *w, const sim_access *a) {
    const sim_observer *observer = w->observer;
    if ((observer && observer->access && observer->access(observer->self, w, a)) || !a->stray)
        return;
    uint32_t lane = (uint32_t)__builtin_ctz(a->stray);
    refuse(w, lane, a->instruction->access, a->addresses[lane], a->instruction->size, true);
}

static void move_whole(void *to, const void *from, size_t size, const void *shared_side) {
    static atomic_flag locks[WIDE_LOCKS];
    atomic_flag *lock = &locks[(uintptr_t)shared_side / WIDE_BYTES % WIDE_LOCKS];
    if (size == 8) {
        memcpy(to, from, 8);
    } else if (size == 4) {
        memcpy(to, from, 4);
    } else if (size == 2) {
        memcpy(to, from, 2);
    } else {
        while (size == WIDE_BYTES && atomic_flag_test_and_set_explicit(lock, memory_order_acquire))
            sched_yield();
        memcpy(to, from, size);
        if (size == WIDE_BYTES)
            atomic_flag_clear_explicit(lock, memory_order_release);
    }
}

void sim_move(sim_warp *w, const sim_region *region, uint32_t lane, uint64_t address, void *bytes,
              size_t size, bool is_write) {
    if (region->space != PTX_LOCAL) {
        char *there = region->bytes + (address - region->start);
        move_whole(is_write ? there : bytes, is_write ? bytes : there, size, there);
        w->block->has_acted |= is_write && region->space == PTX_GLOBAL;
        return;
    }
    for (size_t done = 0, step; done < size; done += step) {
        char *there = sim_local(w, (uint32_t)(address + done), lane);
        char *here = (char *)bytes + done;
        step = (address + done) % 4 == 0 && size - done >= 4 ? 4 : 1;
        move_whole(is_write ? there : here, is_write ? here : there, step, there);
    }
}

static void move_checked(sim_warp *w, uint32_t lane, uint64_t address, void *bytes, size_t size,
                         bool is_write) {
    sim_region region;
    if (!sim_find_region(w, address, &region) || !holds(&region, address, size) ||
        (is_write && (region.space == PTX_CONST || region.space == PTX_PARAM)))
        refuse(w, lane, is_write ? SIM_WRITES : SIM_READS, address, size, false);
    SIM_TELL(w->observer, touch, w, lane, &region, address, size, is_write);
    sim_move(w, &region, lane, address, bytes, size, is_write);
}

void sim_lane_read(sim_warp *w, uint32_t lane, uint64_t address, void *to, size_t size) {
    move_checked(w, lane, address, to, size, false);
}

void sim_lane_write(sim_warp *w, uint32_t lane, uint64_t address, const void *from, size_t size) {
    move_checked(w, lane, address, (void *)from, size, true);
}
