/* The parts of an access that are not inline: lanes in several regions, bad lanes and their
 * messages, observers, and moving bytes one lane at a time. */
#include "sim/run/gateway.h"

#include "base/string.h"

#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

enum { WIDE_BYTES = 16, WIDE_LOCKS = 64, LOCAL_WORD = 4 };

static bool holds(const sim_region *region, uint64_t address, uint64_t size) {
    return region->size >= size && address - region->start <= region->size - size;
}

/* The piece that holds the address, which is added if it is new. NULL if the lane is stray. */
static sim_piece *piece_for(sim_warp *w, sim_access *a, uint64_t address) {
    const sim_instruction *i = a->instruction;
    if (address % i->size)
        return NULL;
    for (int k = 0; k < a->piece_count; k++)
        if (holds(&a->pieces[k].region, address, i->size))
            return &a->pieces[k];
    sim_piece *piece = &a->pieces[a->piece_count];
    if (!sim_find_region(w, address, &piece->region) || !sim_is_allowed(w, i, &piece->region) ||
        !holds(&piece->region, address, i->size))
        return NULL;
    piece->mask = 0;
    a->piece_count++;
    return piece;
}

void sim_split(sim_warp *w, sim_access *a) {
    a->piece_count = 0;
    a->shape = SIM_SCATTERED;
    SIM_EACH_LANE(lane, a->mask) {
        sim_piece *piece = piece_for(w, a, a->addresses[lane]);
        if (piece)
            piece->mask |= 1U << lane;
        else
            a->stray |= 1U << lane;
    }
}

static const char *describe_shared(gs_arena *arena, const sim_block *block, uint32_t address) {
    const uint32_t slot = address >> SIM_SLOT_BITS;
    if (slot == SIM_NO_RANK_SLOT && slot >= block->slot_count)
        return "in a block of a rank that the cluster does not have";
    if (!slot || slot >= block->slot_count || !block->slots[slot].name)
        return "far from every variable";
    const sim_variable *v = &block->slots[slot];
    const char *what = gs_format(arena, "%s (%u bytes%s)", source_demangle(arena, v->name), v->size,
                                 slot == SIM_DYNAMIC_SLOT ? ", as the launch asked" : "");
    return sim_describe_miss(arena, address, v->address, v->size, what);
}

static const char *describe_local(gs_arena *arena, const sim_warp *w, uint64_t address) {
    sim_region near;
    if (!sim_find_object(w->frame, (uint32_t)address, &near))
        return "outside the thread's local variables";
    const char *name = near.name ? gs_format(arena, " %s", near.name) : "";
    const char *what =
        gs_format(arena, "the local variable%s (%u bytes)", name, (unsigned)near.size);
    return sim_describe_miss(arena, address, near.start, near.size, what);
}

/* Says where an access that is out of bounds lies. It goes on from "read 4 bytes ". */
static const char *describe(const sim_warp *w, uint64_t address) {
    gs_arena *arena = &w->block->worker->arena;
    const uint64_t window = sim_window_of(address);
    if (window == SIM_SHARED_WINDOW)
        return gs_format(arena, "of shared memory, %s",
                         describe_shared(arena, w->block,
                                         (uint32_t)sim_plain_address(w->block->cluster, address)));
    if (window == SIM_LOCAL_WINDOW)
        return describe_local(arena, w, address);
    if (window == SIM_PARAM_WINDOW)
        return "outside the kernel's parameters";
    if (w->block->launch->reach && address >= (uint64_t)getpagesize())
        return gs_format(arena, "at %#" PRIx64 ", which is not within any array", address);
    return gs_format(arena, "at %#" PRIx64 ", %s", address,
                     sim_describe_address(arena, sim_device_of(w), address));
}

void sim_refuse_access(sim_warp *w, uint32_t lane, int access, uint64_t address, size_t size,
                       size_t alignment) {
    static const char *const verbs[] = {[SIM_READS] = "read",
                                        [SIM_WRITES] = "wrote",
                                        [SIM_READS | SIM_WRITES] = "atomically updated"};
    static const char *const spaces[] = {[PTX_GLOBAL] = "global",
                                         [PTX_CONST] = "constant",
                                         [PTX_SHARED] = "shared",
                                         [PTX_LOCAL] = "local",
                                         [PTX_PARAM] = "parameter"};
    const char *what = gs_format(&w->block->worker->arena, "%s %zu byte%s", verbs[access], size,
                                 gs_plural((long long)size));
    if (address % alignment)
        sim_raise(w, lane, CUDA_ERROR_MISALIGNED_ADDRESS,
                  "%s at %#" PRIx64 ", which is not a multiple of %zu", what, address, alignment);
    sim_region region;
    if (!sim_find_region(w, address, &region) || !holds(&region, address, size))
        sim_raise(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "%s %s", what, describe(w, address));
    if (region.space == PTX_SHARED && region.block != w->block)
        sim_raise(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                  "%s of another block's shared memory, which '%s' cannot do", what,
                  w->current->opcode);
    sim_raise(
        w, lane,
        region.space == PTX_LOCAL ? CUDA_ERROR_INVALID_ADDRESS_SPACE : CUDA_ERROR_ILLEGAL_ADDRESS,
        "%s of %s memory, which '%s' cannot do", what, spaces[region.space], w->current->opcode);
}

/* Each piece's region still says whose shared memory it is. */
static void make_plain(const sim_cluster *cluster, sim_access *a) {
    for (int lane = 0; lane < SIM_LANES; lane++)
        if (!(a->stray >> lane & 1))
            a->addresses[lane] = sim_plain_address(cluster, a->addresses[lane]);
    for (sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++)
        piece->region.start = sim_plain_address(cluster, piece->region.start);
}

/* True if an observer lets stray lanes go on. */
static bool tell_access(sim_warp *w, sim_access *a) {
    const bool is_direct = sim_is_direct(a->instruction);
    bool goes_on = false;
    if (w->block->cluster->size > 1)
        make_plain(w->block->cluster, a);
    a->agent = SIM_AGENT_LANES;
    a->proxy = SIM_PROXY_GENERIC;
    SIM_EACH_LISTENER(each, w->observers, access) {
        if (!is_direct || sim_is_tracing(w, *each))
            goes_on |= (*each)->access((*each)->self, w, a);
    }
    return goes_on;
}

void sim_admit(sim_warp *w, sim_access *a) {
    const bool goes_on = w->observers && tell_access(w, a);
    if (goes_on || !a->stray)
        return;
    const uint32_t lane = sim_first_lane(a->stray);
    sim_refuse_access(w, lane, a->instruction->access, a->addresses[lane], a->instruction->size,
                      a->instruction->size);
}

/* The locks are the process's, since devices can share the host's memory. */
static atomic_flag *wide_lock(const void *in_memory) {
    static atomic_flag locks[WIDE_LOCKS];
    return &locks[(uintptr_t)in_memory / WIDE_BYTES % WIDE_LOCKS];
}

void sim_lock_wide(const void *in_memory) {
    while (atomic_flag_test_and_set_explicit(wide_lock(in_memory), memory_order_acquire))
        sched_yield();
}

void sim_unlock_wide(const void *in_memory) {
    atomic_flag_clear_explicit(wide_lock(in_memory), memory_order_release);
}

static void move_wide(void *to, const void *from, const void *in_memory) {
    sim_lock_wide(in_memory);
    memcpy(to, from, WIDE_BYTES);
    sim_unlock_wide(in_memory);
}

/* Moves bytes so that another worker sees all of a store or none. With a constant size, memcpy
 * becomes one load and one store. */
static void move_whole(char *in_memory, char *own, size_t size, bool is_write) {
    void *to = is_write ? in_memory : own;
    const void *from = is_write ? own : in_memory;
    switch (size) {
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case WIDE_BYTES: move_wide(to, from, in_memory); break;
    default: memcpy(to, from, size);
    }
}

/* A lane's local memory is contiguous only within each word. */
static void move_local(sim_warp *w, uint32_t lane, uint32_t address, char *bytes, size_t size,
                       bool is_write) {
    size_t done = 0;
    while (done < size) {
        const bool is_word = (address + done) % LOCAL_WORD == 0 && size - done >= LOCAL_WORD;
        const size_t step = is_word ? LOCAL_WORD : 1;
        move_whole(sim_local(w, (uint32_t)(address + done), lane), bytes + done, step, is_write);
        done += step;
    }
}

void sim_move(sim_warp *w, const sim_region *region, uint32_t lane, uint64_t address, void *bytes,
              size_t size, bool is_write) {
    if (region->space == PTX_LOCAL) {
        move_local(w, lane, (uint32_t)address, bytes, size, is_write);
        return;
    }
    move_whole(region->bytes + (address - region->start), bytes, size, is_write);
    w->block->has_acted |= is_write && region->space == PTX_GLOBAL;
}

static void tell_range(sim_warp *w, uint32_t lane, const sim_range *range, size_t size,
                       bool is_write) {
    const sim_range_access access = {.agent = SIM_AGENT_LANES,
                                     .proxy = SIM_PROXY_GENERIC,
                                     .warp = w,
                                     .lane = lane,
                                     .width = size,
                                     .rows = 1,
                                     .slices = 1,
                                     .read = is_write ? NULL : range,
                                     .written = is_write ? range : NULL};
    SIM_TELL(w->observers, range, &access);
}

static void move_checked(sim_warp *w, uint32_t lane, uint64_t address, void *bytes, size_t size,
                         bool is_write) {
    sim_range range = {.address = address};
    sim_region *region = &range.region;
    const bool is_inside = sim_find_region(w, address, region) && holds(region, address, size);
    const bool is_read_only = region->space == PTX_CONST || region->space == PTX_PARAM;
    if (!is_inside || (is_write && is_read_only))
        sim_refuse_access(w, lane, is_write ? SIM_WRITES : SIM_READS, address, size, 1);
    range.address = sim_plain_address(w->block->cluster, address);
    region->start = sim_plain_address(w->block->cluster, region->start);
    if (w->observers)
        tell_range(w, lane, &range, size, is_write);
    sim_move(w, region, lane, range.address, bytes, size, is_write);
}

void sim_lane_read(sim_warp *w, uint32_t lane, uint64_t address, void *to, size_t size) {
    move_checked(w, lane, address, to, size, false);
}

void sim_lane_write(sim_warp *w, uint32_t lane, uint64_t address, const void *from, size_t size) {
    move_checked(w, lane, address, (void *)from, size, true);
}
