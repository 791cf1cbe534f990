/* Counts each instruction and each memory request of a warp, towards a source line.
 *
 * The line is the innermost one of the user's own, so that the work of a header's function shows at
 * the line that calls it. docs/profile.md defines the counters. */
#include "analysis/profile/state.h"
#include "analysis/shared/request.h"

/* Atomics are counted for at most this many addresses in a launch, which bounds the memory used. */
enum { MAX_ATOMIC_ADDRESSES = 1 << 20 };

static uint64_t lane_count(uint32_t mask) {
    return (uint64_t)__builtin_popcount(mask);
}

profile_line *profile_line_at(profiler *p, profile_kernel *kernel, const ana_line *at) {
    const uintptr_t key[] = {(uintptr_t)at->file, at->line};
    profile_line *line = ana_intern(&p->heap, &kernel->by_line, key, sizeof key, sizeof *line);
    if (!line->record.file) {
        line->record = (report_line){.file = at->file, .text = at->text, .line = at->line};
        line->next = kernel->lines;
        kernel->lines = line;
    }
    return line;
}

static profile_launch *launch_of(const profiler *p, const sim_warp *w) {
    return SIM_SLOT(w->block->launch, &p->observer);
}

/* The line of an instruction in the running frame. */
static inline profile_line *line_of(profiler *p, const sim_warp *w, const sim_instruction *i) {
    void **known = ana_state_at(SIM_SLOT(w->frame, &p->observer), i);
    if (!*known) {
        const ana_call_stack *stack = ana_call_stack_at(&p->sources, w->frame, i);
        *known = profile_line_at(p, launch_of(p, w)->kernel, &stack->lines[0]);
    }
    return *known;
}

/* ---- Instructions ---- */

static uint32_t target_of(const sim_warp *w, const sim_instruction *i, uint32_t lane) {
    return i->targets[sim_get_lane(w, i->sources[0], lane) % i->target_count];
}

/* Whether the `active` lanes go different ways at a branch that those in `taking` take. */
static bool diverges(const sim_warp *w, const sim_instruction *i, uint32_t active,
                     uint32_t taking) {
    if (!taking)
        return false;
    if (taking != active)
        return true;
    if (i->flow != SIM_SWITCH)
        return false;
    const uint32_t first_target = target_of(w, i, sim_first_lane(taking));
    SIM_EACH_LANE(lane, taking) {
        if (target_of(w, i, lane) != first_target)
            return true;
    }
    return false;
}

static bool has_type(const sim_instruction *i, ptx_type type) {
    return i->type == type || i->other_type == type;
}

void profile_on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                            uint32_t mask) {
    profiler *p = self;
    ANA_BEGIN_IN(&p->heap, w);
    const sim_category category = sim_category_of(i);
    if (category == SIM_AS_NOTHING)
        return;
    uint64_t *counts = line_of(p, w, i)->record.counts;
    counts[COUNT_instructions]++;
    counts[COUNT_thread_instructions] += lane_count(active);
    switch (category) {
    case SIM_AS_BARRIER:
        if (mask)
            counts[COUNT_barriers]++;
        break;
    case SIM_AS_BRANCH:
        counts[COUNT_branches]++;
        if (diverges(w, i, active, mask))
            counts[COUNT_divergent_branches]++;
        break;
    case SIM_AS_CONVERSION:
        if (mask && has_type(i, PTX_F64) && has_type(i, PTX_F32))
            counts[COUNT_double_conversions]++;
        break;
    case SIM_AS_ARITHMETIC:
        if (mask && has_type(i, PTX_F64))
            counts[COUNT_double_instructions]++;
        break;
    default: break;
    }
}

/* ---- Memory requests ---- */

static const char *name_of(profiler *p, const sim_region *region) {
    if (!region->name)
        return "";
    return ana_format(&p->heap, "%s", sim_name_of(&p->heap.arena, region->name, region->declared));
}

/* A line remembers its most costly request to each space, so that advice can describe it. */
static report_pattern pattern_of(const sim_access *a, uint32_t mask, uint64_t cost,
                                 const char *variable) {
    return (report_pattern){.variable = variable,
                            .cost = cost,
                            .size = a->instruction->size,
                            .stride = ana_stride(a->addresses, mask)};
}

static void count_global(report_line *line, report_direction direction, const sim_access *a,
                         uint32_t mask) {
    const ana_traffic traffic = ana_global_traffic(a->addresses, mask, a->instruction->size);
    line->counts[COUNT_global_load_requests + direction]++;
    line->counts[COUNT_global_load_sectors + direction] += traffic.sectors;
    line->counts[COUNT_global_load_bytes + direction] += traffic.used_bytes;
    const uint64_t wasted_bytes = traffic.sectors * REPORT_SECTOR_BYTES - traffic.used_bytes;
    if (wasted_bytes > line->global.cost)
        line->global = pattern_of(a, mask, wasted_bytes, "");
}

static void count_shared(profiler *p, report_line *line, report_direction direction,
                         const sim_access *a, uint32_t mask) {
    const uint64_t conflicts =
        ana_bank_conflicts(a->addresses, mask, a->instruction->size, direction == REPORT_LOADS);
    line->counts[COUNT_shared_load_requests + direction]++;
    line->counts[COUNT_shared_load_conflicts + direction] += conflicts;
    if (conflicts > line->shared.cost)
        line->shared = pattern_of(a, mask, conflicts, name_of(p, &a->pieces[0].region));
}

static void count_load_or_store(profiler *p, report_line *line, const sim_access *a,
                                const ana_lanes *lanes) {
    const sim_instruction *i = a->instruction;
    const report_direction direction = i->access == SIM_WRITES ? REPORT_STORES : REPORT_LOADS;
    if (lanes->in[PTX_GLOBAL])
        count_global(line, direction, a, lanes->in[PTX_GLOBAL]);
    if (lanes->in[PTX_SHARED])
        count_shared(p, line, direction, a, lanes->in[PTX_SHARED]);
    /* The simulator passes a call's arguments in local memory, but a GPU uses registers. */
    if (lanes->in[PTX_LOCAL] && !sim_has(i, MOD_param)) {
        line->counts[COUNT_local_load_requests + direction]++;
        line->counts[COUNT_local_load_bytes + direction] +=
            lane_count(lanes->in[PTX_LOCAL]) * i->size;
    }
    /* Constant memory serves one address at a time. */
    if (lanes->in[PTX_CONST]) {
        line->counts[COUNT_constant_load_requests]++;
        line->counts[COUNT_constant_load_replays] +=
            ana_distinct_addresses(a->addresses, lanes->in[PTX_CONST]) - 1;
    }
}

static void count_atomics(profile_launch *launch, uint64_t *counts, const sim_access *a,
                          const ana_lanes *lanes) {
    counts[COUNT_atomic_requests]++;
    counts[COUNT_global_atomics] += lane_count(lanes->in[PTX_GLOBAL]);
    counts[COUNT_shared_atomics] += lane_count(lanes->in[PTX_SHARED]);
    counts[COUNT_atomic_conflicts] +=
        lane_count(a->mask) - ana_distinct_addresses(a->addresses, a->mask);

    uint64_t *most = &launch->kernel->run.maxima[COUNT_max_atomics_per_address];
    gs_dict *by_address = &launch->atomic_counts;
    SIM_EACH_LANE(lane, lanes->in[PTX_GLOBAL]) {
        const uintptr_t count = (uintptr_t)gs_dict_find(by_address, "", 0, a->addresses[lane]) + 1;
        if (count > 1 || by_address->count < MAX_ATOMIC_ADDRESSES)
            gs_dict_set(by_address, "", 0, a->addresses[lane], (void *)count);
        if (count > *most)
            *most = count;
    }
}

/* Looks for shared variables that are written and never read. */
static void note_shared_use(profiler *p, const profile_kernel *kernel, profile_line *line,
                            const sim_region *variable, bool reads) {
    const uint32_t number = (uint32_t)variable->start >> SIM_SLOT_BITS;
    if (reads) {
        kernel->is_shared_read[number] = true;
    } else if (!line->written && !kernel->is_shared_read[number]) {
        line->written = name_of(p, variable);
        line->written_number = number;
    }
}

static void add_one(uint64_t counts[SIM_LANES], uint32_t mask) {
    SIM_EACH_LANE(lane, mask)
        counts[lane]++;
}

/* An atomic counts as a read and as a write. */
static void count_for_threads(profile_warp *warp, const sim_instruction *i,
                              const ana_lanes *lanes) {
    if (i->access & SIM_READS) {
        add_one(warp->accesses[COUNT_max_global_reads_per_thread], lanes->in[PTX_GLOBAL]);
        add_one(warp->accesses[COUNT_max_shared_reads_per_thread], lanes->in[PTX_SHARED]);
    }
    if (i->access & SIM_WRITES) {
        add_one(warp->accesses[COUNT_max_global_writes_per_thread], lanes->in[PTX_GLOBAL]);
        add_one(warp->accesses[COUNT_max_shared_writes_per_thread], lanes->in[PTX_SHARED]);
    }
}

bool profile_on_access(void *self, sim_warp *w, const sim_access *a) {
    profiler *p = self;
    ANA_BEGIN_IN(&p->heap, w, false);
    const sim_instruction *i = a->instruction;
    const ana_lanes lanes = ana_lanes_of(a);
    profile_launch *launch = launch_of(p, w);
    profile_warp *warps = SIM_SLOT(w->block, &p->observer);
    profile_line *line = line_of(p, w, i);
    for (int k = 0; k < a->piece_count; k++)
        if (a->pieces[k].region.space == PTX_SHARED)
            note_shared_use(p, launch->kernel, line, &a->pieces[k].region, i->access & SIM_READS);
    count_for_threads(&warps[w->index], i, &lanes);
    if (i->access == SIM_UPDATES)
        count_atomics(launch, line->record.counts, a, &lanes);
    else
        count_load_or_store(p, &line->record, a, &lanes);
    return false;
}
