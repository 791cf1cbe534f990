/* Stray addresses that come from 32-bit arithmetic that wrapped.
 *
 * An index that wraps is off by 2^32, and so its address is off by 2^32 times the size of an
 * element, or of a byte if it is an offset in bytes. Putting that back leads to the array that was
 * meant, which the stray address itself is nowhere near. */
#include "analysis/checks/bounds.h"

#include <inttypes.h>

enum {
    LARGEST_ELEMENT = 64,

    /* A miss by less is an ordinary overrun: of an array that is an argument, and of any other. */
    NEAR_ARGUMENT = 1 << 20,
    NEAR_OTHER = 1 << 12
};

#define WRAP_PERIOD ((int64_t)1 << 32)

/* The arguments are read as aligned words, so that pointers in structs count. */
static size_t argument_word_count(const sim_launch *launch) {
    return launch->kernel->info.parameter_bytes / sizeof(uint64_t);
}

static uint64_t argument_word(const sim_launch *launch, size_t index) {
    uint64_t word;
    memcpy(&word, launch->parameters + index * sizeof word, sizeof word);
    return word;
}

static bool is_argument(const chk_stray *stray, const chk_memory *m) {
    const sim_launch *launch = stray->warp->block->launch;
    for (size_t k = 0; k < argument_word_count(launch); k++)
        if (argument_word(launch, k) - m->start <= m->size)
            return true;
    return false;
}

bool chk_is_from_host_argument(const chk_stray *stray) {
    const sim_launch *launch = stray->warp->block->launch;
    for (size_t k = 0; k < argument_word_count(launch); k++) {
        const uint64_t word = argument_word(launch, k);
        if (stray->address + NEAR_ARGUMENT - word <= INT32_MAX &&
            !sim_is_device_address(launch->device, word) && !chk_memory_at(stray->checker, word))
            return true;
    }
    return false;
}

static uint64_t reach_of(const chk_stray *stray, const chk_target *t) {
    return t->memory && is_argument(stray, t->memory) ? NEAR_ARGUMENT : NEAR_OTHER;
}

/* Completes a wrap that has its unit and signedness, and says whether it explains the address.
 *
 * An unsigned index that went below zero was meant for the array, or for just before it. A signed
 * one that grew too large was meant for the array, and has come out before it. */
static bool try_wrap(const chk_stray *stray, bool needs_argument, chk_wrap *wrap) {
    const uint64_t lost = (uint64_t)wrap->unit * WRAP_PERIOD;
    wrap->meant = wrap->is_unsigned ? stray->address - lost : stray->address + lost;
    wrap->target = chk_target_at(stray, wrap->meant);
    const chk_target *t = &wrap->target;
    /* chk_target_at takes a sound address for one that the instruction may not use. */
    if ((t->fault != CHK_OUTSIDE && t->fault != CHK_FORBIDDEN) || t->region.space == PTX_PARAM)
        return false;
    const bool is_allocation = t->memory && !t->memory->is_shared && !t->memory->name;
    if (needs_argument && is_allocation && !is_argument(stray, t->memory))
        return false;
    const uint64_t start = chk_start_of(t);
    const uint64_t size = chk_size_of(t);
    wrap->target.fault = CHK_OUTSIDE;
    if (wrap->is_unsigned)
        return wrap->meant < start + size && wrap->meant + reach_of(stray, t) >= start;
    return wrap->meant - start < size && stray->address < start &&
           start - stray->address <= lost / 2;
}

static bool try_unit(const chk_stray *stray, unsigned unit, bool needs_argument, chk_wrap *wrap) {
    *wrap = (chk_wrap){.unit = unit, .is_unsigned = true};
    if (try_wrap(stray, needs_argument, wrap))
        return true;
    wrap->is_unsigned = false;
    return try_wrap(stray, needs_argument, wrap);
}

/* The likeliest come first: elements of the access's own size, and arrays that are arguments. */
bool chk_find_wrap(const chk_stray *stray, const chk_target *apparent, chk_wrap *wrap) {
    if (apparent->fault == CHK_OUTSIDE) {
        const uint64_t miss =
            sim_distance(stray->address, chk_start_of(apparent), chk_size_of(apparent));
        if (miss < reach_of(stray, apparent))
            return false;
    } else if (apparent->fault != CHK_HOST_POINTER && apparent->fault != CHK_WILD) {
        return false;
    }
    if (chk_is_from_host_argument(stray))
        return false;
    const unsigned own_unit = stray->size <= LARGEST_ELEMENT ? (unsigned)stray->size : 1;
    if (try_unit(stray, own_unit, true, wrap))
        return true;
    for (unsigned unit = 1; unit <= LARGEST_ELEMENT; unit++)
        if (try_unit(stray, unit, true, wrap))
            return true;
    return try_unit(stray, own_unit, false, wrap) || try_unit(stray, 1, false, wrap);
}

const char *chk_wrap_advice(const chk_stray *stray, const chk_language *language,
                            const chk_wrap *wrap, const chk_subject *subject) {
    chk_checker *c = stray->checker;
    const int64_t got = chk_index_at((int64_t)(stray->address - subject->zero), wrap->unit);
    const char *noun = wrap->unit == 1 && stray->size > 1 ? "byte offset" : "index";
    if (wrap->is_unsigned)
        return chk_format(c,
                          "the %s %" PRId64 " looks like %" PRId64
                          " after an unsigned 32-bit number "
                          "wrapped below zero; guard the subtraction, or use a signed type",
                          noun, got, got - WRAP_PERIOD);
    return chk_format(
        c,
        "the %s %" PRId64 " looks like %" PRId64 " after a signed 32-bit number "
        "overflowed and wrapped; compute it in 64 bits, by making its first factor %s",
        noun, got, got + WRAP_PERIOD, language->a_wide_integer);
}
