#include "analysis/unset.h"

#include "analysis/taint.h"
#include "base/integer.h"

#include <stdlib.h>

/* The variables of a function that are watched. A sim_code's `observed` holds it. */
typedef struct watched {
    sim_object *variables;
    uint32_t count;
    bool has_alloca;
} watched;

static void watch(watched *all, sim_object variable) {
    all->variables = chk_need(gs_grow(&chk_arena, all->variables, all->count, sizeof variable));
    all->variables[all->count++] = variable;
}

static const char *file_numbered(const sim_code *code, uint32_t number) {
    const ptx_module *module = &code->module->ptx;
    return number < module->file_count && module->files[number] ? module->files[number] : "";
}

/* An empty object has one byte, and a group's handle has fields that its kind does not use. Both
 * are copied all the time and never set, which would have the warp traced for nothing. */
static bool is_worth_watching(const sim_code *code, const ptx_declared *v) {
    const char *file = file_numbered(code, v->file);
    const bool is_empty = v->size == 1 && v->type_file;
    return v->size && !is_empty && *file && chk_is_users_file(file) &&
           !strstr(file_numbered(code, v->type_file), "/cooperative_groups");
}

/* -G describes each variable, and says whose it is even where a library's function is inlined. */
static void watch_declared(watched *all, const sim_code *code) {
    for (const sim_variable *depot = code->variables;
         depot < code->variables + code->variable_count; depot++) {
        const ptx_declared *v = gs_dict_get(&code->module->debug.declared, depot->name);
        for (; v && sim_is_depot(depot->name); v = v->next)
            if (v->offset < depot->size && v->size <= depot->size - v->offset &&
                is_worth_watching(code, v))
                watch(all, (sim_object){.address = depot->address + (uint32_t)v->offset,
                                        .size = (uint32_t)v->size,
                                        .declared = v});
    }
}

static const watched *watched_in(const sim_code *code) {
    if (code->observed)
        return code->observed;
    watched *all = chk_keep(sizeof *all);
    const bool is_users = chk_is_users_code(code);
    if (code->module->ptx.is_debug && !source_is_from_numba(&chk_arena, code->name))
        watch_declared(all, code);
    else
        for (uint32_t k = 0; is_users && k < code->object_count; k++)
            watch(all, code->objects[k]);
    for (uint32_t k = 0; is_users && k < code->instruction_count; k++)
        all->has_alloca |= chk_is(&code->instructions[k], "alloca");
    ((sim_code *)code)->observed = all;
    return all;
}

static void mark_unset(chk_unset *u, uint32_t address, uint32_t size, uint32_t mask) {
    /* A thread that needs more than this is about to overflow its stack. */
    const uint32_t end = (uint32_t)gs_smaller((int64_t)address + size, SIM_STACK_BYTES);
    if (end > u->room) {
        const uint32_t room = (uint32_t)gs_larger(end, 2 * (int64_t)u->room);
        u->lanes = chk_need(realloc(u->lanes, room * sizeof *u->lanes));
        memset(u->lanes + u->room, 0, (room - u->room) * sizeof *u->lanes);
        u->room = room;
    }
    uint32_t added = 0;
    for (uint32_t *lanes = u->lanes, at = address; at < end; at++) {
        added += !lanes[at];
        lanes[at] |= mask;
    }
    u->count += added;
    u->end = end > u->end ? end : u->end;
}

static void mark_set(chk_unset *u, uint32_t address, uint32_t size, uint32_t mask) {
    const uint32_t end = address + size < u->end ? address + size : u->end;
    uint32_t removed = 0;
    for (uint32_t *lanes = u->lanes, at = address; at < end; at++) {
        removed += lanes[at] && !(lanes[at] & ~mask);
        lanes[at] &= ~mask;
    }
    u->count -= removed;
}

void chk_unset_clear(chk_unset *u) {
    if (u->count)
        memset(u->lanes, 0, u->end * sizeof *u->lanes);
    u->count = 0;
    u->end = 0;
}

/* An earlier call may have left unset bytes where this frame lies. */
void chk_unset_enter(sim_warp *w, const sim_frame *frame, uint32_t mask) {
    chk_unset *u = &chk_warp_of(w)->unset;
    const watched *all = watched_in(frame->code);
    if (u->count)
        mark_set(u, frame->local_base, frame->code->local_bytes, mask);
    for (const sim_object *v = all->variables; v < all->variables + all->count; v++)
        mark_unset(u, frame->local_base + v->address, v->size, mask);
    /* Only a traced warp tells of the instruction. */
    w->is_traced |= all->has_alloca;
}

/* It has not run yet, so this marks all that it may take, whatever the alignment comes to. */
void chk_unset_alloca(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    enum { LEAST_ALIGNMENT = 16 };
    uint64_t most = 0;
    if (!watched_in(w->frame->code)->has_alloca)
        return;
    SIM_EACH_LANE(lane, mask) {
        uint64_t bytes = LEAST_ALIGNMENT;
        for (int k = 0; k < i->source_count; k++)
            bytes += sim_get_lane(w, i->sources[k], lane);
        most = bytes > most ? bytes : most;
    }
    if (most <= SIM_STACK_BYTES)
        mark_unset(&chk_warp_of(w)->unset, sim_stack_top(w->frame), (uint32_t)most, mask);
}

static uint32_t offset_of(uint64_t address) {
    return (uint32_t)address & SIM_UNTAGGED;
}

/* The watched variable that holds the byte, or else its frame's memory from alloca. */
static sim_region region_at(const sim_frame *frame, uint32_t offset) {
    while (offset < frame->local_base)
        frame = frame->parent;
    const watched *all = watched_in(frame->code);
    for (const sim_object *v = all->variables; v < all->variables + all->count; v++)
        if (offset - (frame->local_base + v->address) < v->size)
            return (sim_region){.start = SIM_LOCAL_WINDOW + frame->local_base + v->address,
                                .size = v->size,
                                .space = PTX_LOCAL,
                                .name = v->declared ? v->declared->name : NULL,
                                .declared = v->declared};
    return (sim_region){.start = SIM_LOCAL_WINDOW + sim_stack_top(frame) - frame->grown_bytes,
                        .size = frame->grown_bytes,
                        .space = PTX_LOCAL,
                        .name = "alloca"};
}

/* What a lane gets by loading up to 8 bytes at `w->current`. */
static chk_taint fetch(sim_warp *w, uint32_t lane, uint32_t offset, unsigned size) {
    const chk_unset *u = &chk_warp_of(w)->unset;
    unsigned bytes = 0;
    for (uint32_t k = 0; k < size && offset + k < u->end; k++)
        bytes |= (u->lanes[offset + k] >> lane & 1) << k;
    if (!bytes)
        return (chk_taint){0};
    const sim_region region = region_at(w->frame, offset + (uint32_t)__builtin_ctz(bytes));
    chk_origin *load = chk_origin_at(chk_site_at(w, w->frame, w->current), CHK_UNWRITTEN, NULL);
    chk_note_load(load, w, NULL, &region, lane, SIM_LOCAL_WINDOW + offset, size);
    return (chk_taint){.bytes = bytes, .origin = load->number};
}

static void load(sim_warp *w, const sim_instruction *i, uint32_t offset, uint32_t mask) {
    const chk_unset *u = &chk_warp_of(w)->unset;
    uint32_t unset_lanes = 0;
    for (uint32_t at = offset; at < offset + i->size && at < u->end; at++)
        unset_lanes |= u->lanes[at];
    SIM_EACH_LANE(lane, unset_lanes & mask) {
        const unsigned size = i->size / i->result_count;
        for (unsigned k = 0; k < i->result_count; k++) {
            const chk_taint unset = fetch(w, lane, offset + k * size, size);
            chk_set_taint(w, i->results[k], lane,
                          chk_mixed(unset, chk_taint_of(w, i->results[k], lane)));
        }
    }
}

void chk_unset_access(sim_warp *w, const sim_access *a, uint32_t mask) {
    const sim_instruction *i = a->instruction;
    for (uint32_t lanes; mask; mask &= ~lanes) {
        const uint32_t first = (uint32_t)__builtin_ctz(mask);
        const uint32_t offset = offset_of(a->addresses[first]);
        lanes = a->shape == SIM_UNIFORM ? mask : 1U << first;
        if (i->access == SIM_READS)
            load(w, i, offset, lanes);
        else
            mark_set(&chk_warp_of(w)->unset, offset, i->size, lanes);
    }
}

void chk_unset_written(sim_warp *w, uint32_t lane, uint64_t address, size_t size) {
    mark_set(&chk_warp_of(w)->unset, offset_of(address), (uint32_t)size, 1U << lane);
}

void chk_unset_printed(sim_warp *w, uint32_t lane, uint64_t address, unsigned size) {
    const chk_taint taint = fetch(w, lane, offset_of(address), size);
    if (taint.bytes)
        chk_report_use(w, lane, chk_site_at(w, w->frame, w->current), taint, "prints it");
}
