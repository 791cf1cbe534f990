/* Accesses that are outside all memory, misaligned, or to memory that was freed. */
#include "analysis/checks.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NULL_PAGES = 1 << 20, FAR = 1 << 16, BEFORE = 1, AFTER = 2 };

static chk_target aim_at_shared(const sim_warp *w, uint32_t address) {
    uint32_t slot = address >> SIM_SLOT_BITS;
    if (slot >= w->block->slot_count || !w->block->slots[slot].name)
        return (chk_target){CHK_WILD};
    chk_target t = {CHK_OUTSIDE, &chk_block_of(w)->shared[slot]};
    sim_shared_region(w->block, &w->block->slots[slot], &t.region);
    return t;
}

chk_target chk_aim(sim_warp *w, uint64_t address, unsigned size) {
    uint64_t window = address >> 32 << 32;
    chk_target t = {CHK_WILD};
    if (sim_find_region(w, address, &t.region)) {
        t.memory = chk_memory_of(w, &t.region);
        t.fault = address % size                                    ? CHK_MISALIGNED
                  : address + size > t.region.start + t.region.size ? CHK_OUTSIDE
                                                                    : CHK_FORBIDDEN;
    } else if (window == SIM_SHARED_WINDOW) {
        t = aim_at_shared(w, (uint32_t)address);
    } else if (window == SIM_LOCAL_WINDOW) {
        t.fault = sim_find_object(w->frame, (uint32_t)address, &t.region) ? CHK_OUTSIDE : CHK_WILD;
    } else if (window == SIM_PARAM_WINDOW) {
        t.fault = CHK_OUTSIDE;
    } else if (address < NULL_PAGES) {
        t.fault = CHK_NULL_POINTER;
    } else if ((t.memory = chk_memory_near(address))) {
        t.fault = t.memory->is_freed ? CHK_FREED : CHK_OUTSIDE;
    } else if (!sim_is_device_address(gsim_process_device(), address) &&
               address < SIM_SHARED_WINDOW) {
        t.fault = CHK_HOST_POINTER;
    }
    return t;
}

void chk_add_life(chk_finding *f, const chk_subject *subject) {
    const chk_trail *freed = chk_trail_at(subject->freed);
    if (freed)
        chk_add_side(f, freed, "it was freed here");
    chk_add_subject(f, subject);
}

/* An address outside the device's range is only a pointer of the host's if the host has it. */
static bool is_hosts_pointer(const sim_warp *w, uint64_t address) {
    const uint64_t page = (uint64_t)getpagesize();
    unsigned char is_resident;
    return chk_is_from_host_argument(w->block->launch, address) ||
           mincore((void *)(address - address % page), page, &is_resident) == 0;
}

static void report_lost(chk_finding *f, sim_warp *w, const chk_site *site, const char *access,
                        chk_fault fault, uint64_t address) {
    static const char *const messages[][2] = {
        [CHK_NULL_POINTER] =
            {"a kernel uses a null pointer",
             "allocate the memory before the launch, and check that the allocation succeeded"},
        [CHK_HOST_POINTER] = {"a kernel uses a pointer to the host's memory",
                              "allocate with cudaMalloc and copy with cudaMemcpy, or use "
                              "cudaMallocManaged; that goes for pointers inside structs too"},
        [CHK_WILD] = {"an access is far from every variable and allocation",
                      "look for an index that is negative or unset, or for 32-bit arithmetic that "
                      "overflowed and wrapped; compute large offsets in size_t"}};
    uint64_t window = address >> 32 << 32;
    chk_add_side(f, site->trail, "%s %s", access,
                 window == SIM_SHARED_WINDOW  ? "shared memory"
                 : window == SIM_LOCAL_WINDOW ? "local memory"
                 : fault == CHK_NULL_POINTER  ? chk_format("address %#" PRIx64, address)
                                              : "memory that the device does not have");
    if (fault != CHK_WILD)
        chk_add_side(f, chk_host_trail(chk_block_of(w)->work->call),
                     "the kernel was launched here");
    chk_publish(f, messages[fault][0], messages[fault][1]);
}

/* Allocating bytes in place of elements makes an array at most 16 times too small. */
static bool is_far(uint64_t address, uint64_t start, uint64_t size) {
    return address + FAR < start || address > start + FAR + 16 * size;
}

static const char *bounds_hint(const chk_target *t, const chk_subject *s, uint64_t address,
                               unsigned size) {
    if (is_far(address, s->start, s->size))
        return "the index is far out of range, or is meant for another array; look for one that is "
               "unset, or for 32-bit arithmetic that overflowed and wrapped, and compute large "
               "offsets in size_t";
    if (address < s->start)
        return "the index is below zero; guard that end too, as in `if (i > 0)`";
    if (address - s->start < s->size)
        return chk_format("all %u bytes of the access must fit; take the last elements one at a "
                          "time, or pad the array",
                          size);
    if (t->region.space == PTX_SHARED && (uint32_t)s->start >> SIM_SLOT_BITS == SIM_DYNAMIC_SLOT)
        return "guard the index, or ask for more in the launch's third argument, which counts "
               "bytes";
    return s->is_allocation
               ? "guard the index, as in `if (i < n)`, or allocate more; sizes count bytes"
               : "guard the index, or make the array larger";
}

static void describe(chk_finding *f, sim_warp *w, const sim_access *a, uint32_t lane,
                     const chk_target *aimed) {
    const sim_instruction *i = a->instruction;
    const chk_site *site = chk_site_at(w, w->frame, i);
    const char *access = chk_format("%s %s", chk_name_of_lane(w, lane), chk_verb(i->access));
    const char *noun = i->access == SIM_READS ? "a read" : "a write";
    uint64_t address = a->addresses[lane];
    bool is_new = chk_is_new(f);
    f->record.finding.kernel = chk_block_of(w)->work->kernel;
    f->record.is_in_headers = false;
    chk_wrap wrap;
    const bool has_wrapped = chk_find_wrap(w, address, i->size, aimed, &wrap);
    const chk_target *t = has_wrapped ? &wrap.target : aimed;
    if (t->fault >= CHK_NULL_POINTER) {
        const bool is_wild = t->fault == CHK_HOST_POINTER && !is_hosts_pointer(w, address);
        report_lost(f, w, site, access, is_wild ? CHK_WILD : t->fault, address);
        return;
    }
    chk_subject s = chk_subject_of(w, t->memory, &t->region, has_wrapped ? wrap.meant : address);
    const char *element = chk_element(&s, address, chk_unit_of(i));
    if (t->fault == CHK_OUTSIDE && !chk_unit_of(i))
        element = chk_format("%s as a %u-byte vector", element, i->size);
    if (t->fault == CHK_OUTSIDE)
        element = chk_format("%s, %s", element,
                             sim_describe_miss(&chk_arena, address, s.start, s.size, "it"));
    chk_add_side(f, site->trail, t->fault == CHK_MISALIGNED ? "%s %s as %u bytes" : "%s %s", access,
                 element, i->size);
    if (is_new && !site->trail->is_users)
        chk_add_side(f, chk_host_trail(chk_block_of(w)->work->call),
                     "the kernel was launched here");
    if (is_new)
        chk_add_life(f, &s);
    if (t->fault == CHK_MISALIGNED)
        chk_publish(
            f,
            chk_format("%s of %u bytes in %s is at an address that is not a multiple of %u", noun,
                       i->size, s.whole, i->size),
            "a pointer must be aligned for its type; use a narrower type, or pad the offset");
    else if (t->fault == CHK_FREED)
        chk_publish(f, chk_format("%s of %s comes after it was freed", noun, s.whole),
                    s.is_from_heap ? "free it only after its last use, by any thread"
                                   : "free it after the last launch that uses it");
    else if (t->fault == CHK_FORBIDDEN)
        chk_publish(
            f, chk_format("'%s' cannot be used on %s", i->opcode, s.whole),
            "constants and parameters are read-only, and atomics need global or shared memory");
    else
        chk_publish(f, chk_format("%s is outside %s", noun, s.whole),
                    has_wrapped ? chk_wrap_advice(&wrap, &s, address, i->size)
                                : bounds_hint(t, &s, address, i->size));
}

/* An undefined index leads anywhere, and is the one bug. */
static bool follows_from_undefined(const sim_warp *w, uint32_t lane, uint64_t address,
                                   const chk_target *t) {
    if (!(chk_warp_of(w)->misled >> lane & 1))
        return false;
    if (t->fault == CHK_OUTSIDE || t->fault == CHK_FREED)
        return is_far(address, chk_start_of(t), chk_size_of(t));
    return t->fault == CHK_WILD || (t->fault == CHK_HOST_POINTER && !is_hosts_pointer(w, address));
}

/* An overrun is shown once for each end. */
void chk_report_strays(sim_warp *w, const sim_access *a) {
    const chk_site *site = chk_site_at(w, w->frame, a->instruction);
    SIM_EACH_LANE(lane, a->stray) {
        chk_target t = chk_aim(w, a->addresses[lane], a->instruction->size);
        if (follows_from_undefined(w, lane, a->addresses[lane], &t))
            continue;
        const char *kind = t.fault == CHK_MISALIGNED ? "misaligned"
                           : t.fault == CHK_FREED    ? "use-after-free"
                                                     : "out-of-bounds";
        chk_finding *f = chk_count(kind, site->trail, NULL, t.fault, 1);
        unsigned end =
            t.fault == CHK_OUTSIDE && a->addresses[lane] < chk_start_of(&t) ? BEFORE : AFTER;
        if (!(f->notes & end))
            describe(f, w, a, lane, &t);
        f->notes |= end;
    }
}
