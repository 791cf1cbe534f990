/* Words for threads and for memory. */
#include "analysis/finding.h"

#include <inttypes.h>

static const char *spell_index(uint64_t number, const uint32_t sides[3]) {
    uint64_t x = number % sides[0];
    uint64_t y = number / sides[0] % sides[1];
    uint64_t z = number / sides[0] / sides[1];
    return sides[2] > 1   ? chk_format("(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", x, y, z)
           : sides[1] > 1 ? chk_format("(%" PRIu64 ",%" PRIu64 ")", x, y)
                          : chk_format("%" PRIu64, x);
}

const char *chk_thread_name(const chk_work *work, uint32_t group, uint32_t thread) {
    return chk_format("thread %s of block %s", spell_index(thread, work->block),
                      spell_index(group - work->first_block, work->grid));
}

const char *chk_name_of_lane(const sim_warp *w, uint32_t lane) {
    return chk_thread_name(chk_block_of(w)->work, chk_block_of(w)->group,
                           w->index * SIM_LANES + lane);
}

const char *chk_verb(uint8_t access) {
    return access == SIM_READS ? "reads" : access == SIM_WRITES ? "writes" : "atomically updates";
}

/* Optimised code describes no variables, but the same module as -G compiles it has the same
 * symbols. That is read when it is first needed, and not for a library's kernel, where it may be
 * huge. */
static const ptx_debug *debug_for(const sim_warp *w) {
    static gs_dict twins = {&chk_arena};
    const sim_module *module = w->root.code->module;
    if (module->ptx.is_debug || !module->unoptimised || !chk_is_users_code(w->root.code))
        return &module->debug;
    const uint64_t key[] = {(uintptr_t)module->unoptimised,
                            w->block->launch->kernel->program->function_base};
    ptx_debug *debug = chk_intern(&twins, key, sizeof key, sizeof *debug);
    if (!debug->declared.arena) {
        gs_arena scratch = {0};
        ptx_module twin;
        debug->declared.arena = &chk_arena;
        if (ptx_parse(&scratch, module->unoptimised, false, &twin) == GS_OK)
            ptx_read_debug(&chk_arena, &twin, debug);
        gs_arena_free(&scratch);
    }
    return debug;
}

static const ptx_declared *declared_as(const sim_warp *w, const char *symbol) {
    const ptx_declared *found = w && symbol ? gs_dict_get(&debug_for(w)->declared, symbol) : NULL;
    return found && found->name ? found : NULL;
}

/* An argument of Numba's has a shape if it is packed in C order. */
const ptx_declared *chk_shape_of(const sim_launch *launch, const gsim_parameter *pointer,
                                 const ptx_declared *declared) {
    const gsim_kernel_info *info = &launch->kernel->info;
    const uint32_t rank = declared ? declared->passed_rank : 0;
    if (!rank || rank > PTX_MAX_RANK ||
        pointer + 2 * rank >= info->parameters + info->parameter_count)
        return declared;
    ptx_declared *shaped = chk_keep(sizeof *shaped);
    *shaped = *declared;
    for (uint32_t d = shaped->rank = rank; d--;) {
        uint64_t extent = 0;
        uint64_t stride = 0;
        memcpy(&extent, launch->parameters + pointer[1 + d].offset,
               pointer[1 + d].size == 8 ? 8 : 0);
        memcpy(&stride, launch->parameters + pointer[1 + rank + d].offset,
               pointer[1 + rank + d].size == 8 ? 8 : 0);
        if (extent > UINT32_MAX || (extent > 1 && stride != shaped->size))
            return declared;
        shaped->size *= shaped->extents[d] = (uint32_t)extent;
    }
    return shaped;
}

/* Of the pointers among the arguments, the one that lies last at or before the address. */
static void name_by_argument(chk_subject *s, const sim_warp *w, uint64_t address) {
    const sim_launch *launch = w->block->launch;
    const gsim_parameter *place = launch->kernel->info.parameters;
    bool is_found = false;
    for (const ptx_variable *v = launch->kernel->symbol->function->parameters; v;
         v = v->next, place++) {
        const ptx_declared *declared = declared_as(w, v->name);
        uint64_t pointer = 0;
        if (place->size == sizeof pointer && !v->is_array)
            memcpy(&pointer, launch->parameters + place->offset, sizeof pointer);
        if (pointer - s->start > s->size || (is_found && (pointer > address || pointer <= s->zero)))
            continue;
        is_found = true;
        s->zero = pointer;
        s->declared = chk_shape_of(launch, place, declared);
        s->name = declared ? chk_format("%s", declared->name)
                           : chk_format("argument %d",
                                        (int)(place - launch->kernel->info.parameters) + 1);
    }
}

chk_subject chk_subject_of(const sim_warp *w, const chk_memory *m, const sim_region *region,
                           uint64_t address) {
    static const char *const kinds[] = {
        [GSIM_DEVICE] = "",        [GSIM_MANAGED] = "managed ",
        [GSIM_PINNED] = "pinned ", [GSIM_REGISTERED] = "registered ",
        [GSIM_HEAP] = "heap ",     [GSIM_INTERNAL] = "internal "};
    chk_subject s = {"", .start = m ? m->start : region->start, m ? m->size : region->size};
    s.zero = s.start;
    s.is_local = !m && region->space == PTX_LOCAL;
    s.is_from_heap = m && m->kind == GSIM_HEAP;
    if (m && !m->is_shared && !m->name) {
        s.is_allocation = true;
        s.allocated = m->allocated;
        s.freed = m->freed;
        if (w)
            name_by_argument(&s, w, address);
        s.whole = chk_format("a %" PRIu64 "-byte %sallocation", s.size, kinds[m->kind]);
        s.whole = *s.name
                      ? chk_format(strchr(s.name, ' ') ? "%s (%s)" : "'%s' (%s)", s.name, s.whole)
                      : s.whole;
        return s;
    }
    const char *symbol = m && m->name ? m->name : region->name;
    s.declared = m && m->name ? declared_as(w, symbol) : region->declared;
    if (!s.declared && m && m->is_shared)
        s.declared = declared_as(w, symbol);
    s.name = symbol ? chk_format("%s", sim_name_of(&chk_arena, symbol, s.declared)) : "";
    s.whole =
        chk_format("the %" PRIu64 "-byte %s%s%s", s.size,
                   m && m->name                                             ? "variable"
                   : region->space == PTX_LOCAL                             ? "local variable"
                   : region->space == PTX_PARAM                             ? "block of parameters"
                   : (uint32_t)s.start >> SIM_SLOT_BITS == SIM_DYNAMIC_SLOT ? "dynamic shared array"
                                                                            : "shared variable",
                   *s.name ? " " : "", *s.name ? chk_format("'%s'", s.name) : "");
    return s;
}

/* An index that is out of range shows in the first dimension. */
const char *chk_element(const chk_subject *s, uint64_t address, unsigned size) {
    const ptx_declared *d = s->declared;
    if (!size && !(d && d->element_size))
        return chk_format("byte %" PRId64 "%s%s", (int64_t)(address - s->zero),
                          *s->name ? " of " : "", s->name);
    int64_t unit = d && d->element_size ? (int64_t)d->element_size : size;
    int64_t offset = (int64_t)(address - s->zero);
    int64_t index = offset / unit - (offset % unit < 0);
    int64_t rest = offset - index * unit;
    const char *inner = "";
    const char *bytes = rest ? chk_format(" + %" PRId64 " byte%s", rest, rest > 1 ? "s" : "") : "";
    if (!*s->name || strchr(s->name, ' '))
        return chk_format("element %" PRId64 "%s%s%s", index, bytes, *s->name ? " of " : "",
                          s->name);
    if (!s->is_allocation && !index && s->size == (uint64_t)unit && !(d && d->rank))
        return chk_format("%s%s", s->name, bytes);
    for (uint32_t k = d && index >= 0 ? d->rank : 0; k > 1 && d->extents[k - 1];
         index /= d->extents[--k])
        inner = chk_format("[%" PRId64 "]%s", index % d->extents[k - 1], inner);
    return chk_format("%s[%" PRId64 "]%s%s", s->name, index, inner, bytes);
}

const chk_trail *chk_trail_at(chk_moment moment) {
    return moment.by_host ? chk_host_trail(moment.by_host) : moment.in_kernel;
}

void chk_add_subject(chk_finding *f, const chk_subject *s) {
    f->record.finding.variable = s->name;
    chk_add_note(f, chk_trail_at(s->allocated), "the %" PRIu64 " bytes were allocated here",
                 s->size);
}
