/* Memory as arrays with names, shapes and values. */
#include "analysis/checks.h"
#include "analysis/tracer.h"
#include "analysis/written.h"

#include <inttypes.h>
#include <math.h>

enum { FIRST_VALUES = 1024, BANK_ROW = 128 };

char chk_kind_moved(const chk_traced_array *array, const sim_instruction *i) {
    if (array->kind && array->unit == i->size / chk_parts_of(i))
        return array->kind;
    return ptx_types[i->type].kind == 'f' ? 'f' : 'i';
}

static double real_of(uint64_t bits, unsigned size) {
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &bits, sizeof narrow);
    if (size > 2)
        return size == sizeof wide ? wide : narrow;
    const int exponent = (int)(bits >> 10 & 31);
    const int fraction = (int)(bits & 1023);
    const double half = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits & 0x8000 ? -half : half;
}

void chk_add_value(gs_text *text, uint64_t bits, char kind, unsigned size) {
    const unsigned unused = size < 8 ? 64 - 8 * size : 0;
    const size_t start = text->length;
    if (kind == 'f')
        gs_text_format(text, "%.7g", real_of(bits, size));
    else if (kind == 'u')
        gs_text_format(text, "%" PRIu64, bits << unused >> unused);
    else
        gs_text_format(text, "%" PRId64, (int64_t)(bits << unused) >> unused);
    char *comma = text->data ? strchr(text->data + start, ',') : NULL; /* the program's locale */
    if (comma)
        *comma = '.';
}

/* One allocation may hold several arguments. */
static uint64_t last_argument_before(const sim_launch *launch, uint64_t start, uint64_t address) {
    const gsim_kernel_info *info = &launch->kernel->info;
    for (const gsim_parameter *p = info->parameters; p < info->parameters + info->parameter_count;
         p++) {
        uint64_t pointer = 0;
        memcpy(&pointer, launch->parameters + p->offset, p->size == 8 ? 8 : 0);
        start = pointer > start && pointer <= address ? pointer : start;
    }
    return start;
}

static void add_first_values(gs_text *text, const chk_traced_array *array, uint64_t count,
                             const chk_memory *m, const sim_region *region, char kind) {
    for (uint64_t k = 0, at = array->zero; k < count && k < FIRST_VALUES; k++, at += array->unit) {
        uint64_t bits = 0;
        memcpy(&bits, region->bytes + (at - region->start), array->unit);
        if (chk_taint_at(m, at, array->unit).bytes)
            gs_text_add(text, "?");
        else
            chk_add_value(text, bits, kind, array->unit);
        gs_text_add(text, " ");
    }
}

static void describe(chk_traced_arrays *arrays, chk_traced_array *array, const sim_warp *w,
                     const sim_instruction *i, const chk_target *t, uint64_t address) {
    const chk_subject s = t->memory ? chk_subject_of(w, t->memory, &t->region, address)
                                    : (chk_subject){"no memory", .start = address, .zero = address};
    const ptx_declared *d = s.declared;
    const bool is_typed = d && d->kind && strchr("fiu", d->kind) && d->element_size - 1 < 8;
    const unsigned moved = i->size / chk_parts_of(i);
    *array = (chk_traced_array){arrays->count++, s.zero,
                                is_typed    ? (unsigned)d->element_size
                                : moved < 8 ? moved
                                            : 8,
                                (char)(is_typed ? d->kind : 0), t->region.space != PTX_SHARED};
    const uint64_t count = (s.start + s.size - s.zero) / array->unit;
    const uint32_t *extents = d ? d->extents : (const uint32_t[PTX_MAX_RANK]){0};
    const char *scope = strrchr(s.name, ':');
    gs_text values = {arrays->by_start.arena};
    if (t->memory && t->region.bytes && t->region.space != PTX_SHARED)
        add_first_values(&values, array, count, t->memory, &t->region, chk_kind_moved(array, i));
    report_journal_add("snssnnnnnnnnn", "traced array", arrays->key, scope ? scope + 1 : s.name,
                       gs_text_string(&values),
                       (uint64_t)(t->region.space == PTX_SHARED  ? SPACE_SHARED
                                  : t->region.space == PTX_CONST ? SPACE_CONSTANT
                                                                 : SPACE_GLOBAL),
                       (uint64_t)array->unit, count, s.zero % BANK_ROW,
                       (uint64_t)(is_typed ? d->rank : 0), (uint64_t)extents[0],
                       (uint64_t)extents[1], (uint64_t)extents[2], (uint64_t)extents[3]);
}

const chk_traced_array *chk_traced_array_at(chk_traced_arrays *arrays, sim_warp *w,
                                            const sim_instruction *i, const sim_region *region,
                                            uint64_t address) {
    chk_target t = region ? (chk_target){.memory = chk_memory_of(w, region), *region}
                          : chk_aim(w, address, i->size);
    if (t.region.space >= PTX_LOCAL)
        return NULL;
    const uint64_t start =
        !t.memory ? 0 : last_argument_before(w->block->launch, t.memory->start, address);
    chk_traced_array *array = chk_intern(&arrays->by_start, &start, sizeof start, sizeof *array);
    if (array->unit)
        return array;
    if (!region && t.memory && !t.memory->is_freed && !t.region.bytes)
        sim_find_region(w, t.memory->start, &t.region);
    describe(arrays, array, w, i, &t, address);
    return array;
}
