/* Stray addresses that come from 32-bit arithmetic that wrapped.
 *
 * An index that wraps is off by 2^32, and so its address is off by 2^32 times the size of an
 * element, or of a byte if it is an offset in bytes. Putting that back leads to the array that was
 * meant, which the stray address itself is nowhere near. */
#include "analysis/checks.h"

#include <inttypes.h>

enum {
    LARGEST_ELEMENT = 64,
    /* A miss by less is an ordinary overrun: of an array that is an argument, and of any other. */
    NEAR = 1 << 20,
    VERY_NEAR = 1 << 12
};

/* Calls of this step through the aligned words of the arguments, so pointers in structs count. */
static bool next_argument_word(const sim_launch *launch, uint32_t *offset, uint64_t *word) {
    if (*offset + sizeof *word > launch->kernel->info.parameter_bytes)
        return false;
    memcpy(word, launch->parameters + *offset, sizeof *word);
    *offset += sizeof *word;
    return true;
}

static bool is_argument(const sim_launch *launch, const chk_memory *m) {
    uint64_t word;
    for (uint32_t offset = 0; next_argument_word(launch, &offset, &word);)
        if (word - m->start <= m->size)
            return true;
    return false;
}

bool chk_is_from_host_argument(const sim_launch *launch, uint64_t address) {
    uint64_t word;
    for (uint32_t offset = 0; next_argument_word(launch, &offset, &word);)
        if (address + NEAR - word <= INT32_MAX &&
            !sim_is_device_address(gsim_process_device(), word) && !chk_memory_at(word))
            return true;
    return false;
}

static uint64_t reach_of(const sim_warp *w, const chk_target *t) {
    return t->memory && is_argument(w->block->launch, t->memory) ? NEAR : VERY_NEAR;
}

/* An unsigned index that went below zero was meant for the array, or for just before it. A signed
 * one that grew too large was meant for the array, and has come out before it. */
static bool try_wrap(sim_warp *w, uint64_t address, unsigned size, bool is_choosy, chk_wrap *wrap) {
    const uint64_t lost = (uint64_t)wrap->unit << 32;
    wrap->meant = wrap->is_unsigned ? address - lost : address + lost;
    wrap->target = chk_aim(w, wrap->meant, size);
    const chk_target *t = &wrap->target;
    /* chk_aim takes a sound address for one that the instruction may not use. */
    if ((t->fault != CHK_OUTSIDE && t->fault != CHK_FORBIDDEN) || t->region.space == PTX_PARAM)
        return false;
    const bool is_allocation = t->memory && !t->memory->is_shared && !t->memory->name;
    if (is_choosy && is_allocation && !is_argument(w->block->launch, t->memory))
        return false;
    const uint64_t start = chk_start_of(t);
    const uint64_t bytes = chk_size_of(t);
    wrap->target.fault = CHK_OUTSIDE;
    if (wrap->is_unsigned)
        return wrap->meant < start + bytes && wrap->meant + reach_of(w, t) >= start;
    return wrap->meant - start < bytes && address < start && start - address <= lost / 2;
}

static bool try_unit(sim_warp *w, uint64_t address, unsigned size, unsigned unit, bool is_choosy,
                     chk_wrap *wrap) {
    *wrap = (chk_wrap){.unit = unit, .is_unsigned = true};
    if (try_wrap(w, address, size, is_choosy, wrap))
        return true;
    wrap->is_unsigned = false;
    return try_wrap(w, address, size, is_choosy, wrap);
}

/* The likeliest come first: elements of the access's own size, and arrays that are arguments. */
bool chk_find_wrap(sim_warp *w, uint64_t address, unsigned size, const chk_target *aimed,
                   chk_wrap *wrap) {
    if (aimed->fault == CHK_OUTSIDE) {
        if (sim_distance(address, chk_start_of(aimed), chk_size_of(aimed)) < reach_of(w, aimed))
            return false;
    } else if (aimed->fault != CHK_HOST_POINTER && aimed->fault != CHK_WILD) {
        return false;
    }
    if (chk_is_from_host_argument(w->block->launch, address))
        return false;
    if (try_unit(w, address, size, size, true, wrap))
        return true;
    for (unsigned unit = 1; unit <= LARGEST_ELEMENT; unit++)
        if (try_unit(w, address, size, unit, true, wrap))
            return true;
    return try_unit(w, address, size, size, false, wrap) ||
           try_unit(w, address, size, 1, false, wrap);
}

const char *chk_wrap_advice(const chk_wrap *wrap, const chk_subject *s, uint64_t address,
                            unsigned size) {
    const bool is_in_bytes = wrap->unit == 1 && size > 1;
    const int64_t unit = wrap->unit;
    const int64_t offset = (int64_t)(address - s->zero);
    const int64_t got = offset / unit - (offset % unit < 0);
    const int64_t meant = got + (wrap->is_unsigned ? -1 : 1) * ((int64_t)1 << 32);
    const char *noun = is_in_bytes ? "byte offset" : "index";
    if (wrap->is_unsigned)
        return chk_format("the %s %" PRId64 " looks like %" PRId64
                          " after an unsigned 32-bit number "
                          "wrapped below zero; guard the subtraction, or use a signed type",
                          noun, got, meant);
    return chk_format(
        "the %s %" PRId64 " looks like %" PRId64 " after a signed 32-bit number "
        "overflowed and wrapped; compute it in 64 bits, by making its first factor a size_t",
        noun, got, meant);
}
