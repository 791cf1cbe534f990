/* Advice from a profile's counts.
 *
 * Each function looks for one kind of problem, in one source line or in a whole kernel. Its
 * threshold keeps it quiet where a change would gain little. docs/profile.md lists the kinds, which
 * programs may match on. A message has no full stop at its end. */
#include "base/string.h"
#include "base/token.h"
#include "report/profile.h"

#include <inttypes.h>

enum { BANK_BYTES = 4 };

typedef struct advisor {
    gs_arena *arena;
    report_advice **end; /* of the kernel's list */
    const report_profiled *kernel;
    const report_line *line; /* NULL while it looks at the whole kernel */
} advisor;

static void GS_PRINTF(3, 4) advise(advisor *a, const char *kind, const char *format, ...) {
    report_advice *added = gs_arena_alloc(a->arena, sizeof *added);
    if (!added)
        return;
    va_list list;
    va_start(list, format);
    const char *message = gs_vformat(a->arena, format, list);
    va_end(list);
    *added = (report_advice){.kind = kind, .message = message, .line = a->line};
    *a->end = added;
    a->end = &added->next;
}

/* ---- One source line ---- */

static void advise_on_coalescing(advisor *a, report_direction direction) {
    enum { MIN_SECTORS_PER_REQUEST = 3 };
    const double max_efficiency = 0.6;
    const uint64_t *counts = a->line->counts;
    const double efficiency = report_efficiency(counts, direction);
    const uint64_t requests = counts[COUNT_global_load_requests + direction];
    const uint64_t sectors = counts[COUNT_global_load_sectors + direction];
    if (!sectors || efficiency > max_efficiency || sectors < MIN_SECTORS_PER_REQUEST * requests)
        return;

    const uint64_t stride = a->line->global.stride;
    const char *cause = "a warp's addresses are scattered";
    if (stride)
        cause = gs_format(a->arena, "neighbouring threads are %" PRIu64 " bytes apart", stride);
    advise(a, "coalescing",
           "These %s use only %.0f%% of the bytes that they move, because %s. "
           "Make consecutive values of threadIdx.x access consecutive elements: swap the indices, "
           "keep each field in its own array, or go through a tile in shared memory",
           direction == REPORT_LOADS ? "loads" : "stores", 100 * efficiency, cause);
}

/* The tensor cores' loads and stores take 8 rows of 16 bytes in a pass. Those share no bank if the
 * rows are an odd multiple of 16 bytes apart. */
static void advise_on_matrix_rows(advisor *a, const char *cost) {
    enum { ROW_BYTES = 16 };
    const report_pattern *worst = &a->line->shared;
    const char *swizzle =
        "swizzle the tile: XOR the index of each 16 bytes with bits of its row's number";
    if (worst->stride && worst->stride % (2 * (uint64_t)ROW_BYTES) == 0)
        advise(a, "bank-conflicts",
               "The rows of %s are %" PRIu64 " bytes apart, so the 8 rows of a matrix share banks "
               "and a request takes %s. Pad each row to %" PRIu64 " bytes, or %s",
               worst->variable, worst->stride, cost, worst->stride + ROW_BYTES, swizzle);
    else
        advise(a, "bank-conflicts",
               "Some of the 8 rows of a matrix in %s share banks, so a request takes up to %s. Pad "
               "each row to an odd multiple of 16 bytes, or %s",
               worst->variable, cost, swizzle);
}

static void advise_on_bank_conflicts(advisor *a) {
    enum { MAX_REQUESTS_PER_CONFLICT = 4 };
    /* Lanes that are a multiple of this many bytes apart are taken to be in different rows. */
    enum { ROW_ALIGNMENT = 32 };
    const uint64_t *counts = a->line->counts;
    const uint64_t conflicts =
        counts[COUNT_shared_load_conflicts] + counts[COUNT_shared_store_conflicts];
    const uint64_t requests =
        counts[COUNT_shared_load_requests] + counts[COUNT_shared_store_requests];
    if (!conflicts || requests > MAX_REQUESTS_PER_CONFLICT * conflicts)
        return;

    const report_pattern *worst = &a->line->shared;
    const char *cost =
        gs_format(a->arena, "%" PRIu64 " extra pass%s", worst->cost, worst->cost == 1 ? "" : "es");
    if (2 * (counts[COUNT_matrix_load_conflicts] + counts[COUNT_matrix_store_conflicts]) >
        conflicts) {
        advise_on_matrix_rows(a, cost);
    } else if (worst->stride && worst->stride % ROW_ALIGNMENT == 0) {
        const uint64_t row_length = worst->stride / worst->size;
        const uint64_t padding = worst->size < BANK_BYTES ? BANK_BYTES / worst->size : 1;
        advise(a, "bank-conflicts",
               "A warp goes down a column of %s, so its lanes share banks and a request takes %s. "
               "Pad each row from %" PRIu64 " elements to %" PRIu64,
               worst->variable, cost, row_length, row_length + padding);
    } else {
        advise(a, "bank-conflicts",
               "Lanes of a warp access different words of %s that are in the same bank, so a "
               "request takes up to %s. Make neighbouring threads access neighbouring elements",
               worst->variable, cost);
    }
}

/* The first double-precision maths function that a line of source calls, or NULL. */
static const char *double_function_in(gs_arena *arena, const char *text) {
    static const char *const functions[] = {
        "sin",  "cos",   "tan",  "asin",  "acos",  "atan", "atan2", "sinh",  "cosh",
        "tanh", "exp",   "exp2", "expm1", "log",   "log2", "log10", "log1p", "pow",
        "sqrt", "rsqrt", "cbrt", "erf",   "hypot", "fmod", NULL};
    for (gs_token t = gs_token_first(text); t.kind; t = gs_token_next(t)) {
        const char *name = gs_substring(arena, t.start, (size_t)t.length);
        if (gs_is_one_of(name, functions) && gs_token_is(gs_token_next(t), "("))
            return name;
    }
    return NULL;
}

static void advise_on_doubles(advisor *a) {
    const uint64_t *counts = a->line->counts;
    if (!counts[COUNT_double_instructions] || !counts[COUNT_double_conversions])
        return;
    const char *name = double_function_in(a->arena, a->line->text);
    advise(a, "double-precision",
           "This line converts between float and double, and computes in double, which most GPUs "
           "do far more slowly. If float is enough, %swrite constants with an f, as in 0.5f",
           name ? gs_format(a->arena, "call %sf in place of %s, and ", name, name) : "");
}

/* More than half of the atomics wait. In global memory, that matters only at a busy address. */
static void advise_on_contention(advisor *a) {
    enum { ATOMICS_AT_A_BUSY_ADDRESS = 1024 };
    const uint64_t *counts = a->line->counts;
    const uint64_t atomics = counts[COUNT_global_atomics] + counts[COUNT_shared_atomics];
    const uint64_t waiting = counts[COUNT_atomic_conflicts];
    const bool has_busy_address =
        a->kernel->run.maxima[COUNT_max_atomics_per_address] >= ATOMICS_AT_A_BUSY_ADDRESS;
    if (2 * waiting > atomics && (counts[COUNT_shared_atomics] || has_busy_address))
        advise(a, "contention",
               "%.0f%% of these atomics wait for another lane on the same address. Combine the "
               "values within the warp or the block first, and let one thread do the atomic",
               100.0 * (double)waiting / (double)atomics);
}

/* A bounds check splits only a few warps, and a block of less than a warp has idle lanes anyway. */
static void advise_on_divergence(advisor *a) {
    enum {
        ENOUGH_ACTIVE_LANES = 24,
        MAX_BRANCHES_PER_DIVERGENCE = 8,
        MAX_WARPS_PER_DIVERGENCE = 2
    };
    const report_launches *run = &a->kernel->run;
    const uint64_t *totals = a->kernel->counts;
    const uint64_t divergent = a->line->counts[COUNT_divergent_branches];
    const bool is_frequent =
        MAX_BRANCHES_PER_DIVERGENCE * divergent > a->line->counts[COUNT_branches];
    const bool splits_many_warps =
        divergent * MAX_WARPS_PER_DIVERGENCE * REPORT_LANES >= run->threads;
    const bool leaves_lanes_idle =
        totals[COUNT_thread_instructions] < ENOUGH_ACTIVE_LANES * totals[COUNT_instructions];
    if (is_frequent && splits_many_warps && leaves_lanes_idle && run->block_threads >= REPORT_LANES)
        advise(a, "divergence",
               "The lanes of a warp go different ways here, and each side runs while the other "
               "waits. Arrange the work so that neighbouring threads take the same side");
}

static void advise_on_local_memory(advisor *a) {
    enum { MAX_INSTRUCTIONS_PER_LOAD = 50 }; /* of the whole kernel */
    if (a->line->counts[COUNT_local_load_requests] * MAX_INSTRUCTIONS_PER_LOAD >
        a->kernel->counts[COUNT_instructions])
        advise(a, "local-memory",
               "This line reads local memory, which is as slow as global memory. An array stays in "
               "registers only if all its indices are known at compile time. Unroll the loop, or "
               "use shared memory");
}

static void advise_on_constant_memory(advisor *a) {
    const uint64_t *counts = a->line->counts;
    if (counts[COUNT_constant_load_replays] > counts[COUNT_constant_load_requests])
        advise(a, "constant-memory",
               "The lanes of a warp read different addresses of constant memory, which serves one "
               "address at a time. Keep this table in global or shared memory");
}

static void advise_on_unread_variable(advisor *a) {
    const report_line *line = a->line;
    if (line->unread)
        advise(a, "unread-shared",
               "The shared variable %s is written but never read%s. Read from it instead of from "
               "global memory, or remove it",
               line->unread,
               line->is_removed ? " by another thread, so the optimiser removed it" : "");
}

/* ---- The whole kernel ---- */

static void advise_on_launch_size(advisor *a, const report_gpu *gpu) {
    const report_launches *run = &a->kernel->run;
    if (run->most_blocks < (uint64_t)gpu->processors)
        advise(a, "small-grid",
               "The largest grid has only %" PRIu64 " block%s, too few for the %d multiprocessors "
               "of the %s. Launch more blocks, with less work in each",
               run->most_blocks, gs_plural((long long)run->most_blocks), gpu->processors,
               gpu->name);
    if (run->block_threads % REPORT_LANES && run->most_blocks > 1)
        advise(a, "partial-warp",
               "A block of %" PRIu64 " thread%s leaves lanes idle in its last warp. "
               "Use a multiple of 32 threads",
               run->block_threads, gs_plural((long long)run->block_threads));
}

static void advise_on_spills(advisor *a) {
    const int bytes = a->kernel->usage.taken.spill_store_bytes;
    if (bytes)
        advise(a, "spills",
               "ptxas spills %d bytes of registers to local memory, and the counts do not include "
               "that traffic. Keep fewer values live at once, or relax __launch_bounds__",
               bytes);
}

static void advise_on_occupancy(advisor *a) {
    const double enough_occupancy = 0.5;
    const report_usage *usage = &a->kernel->usage;
    const int blocks = usage->resident_blocks;
    if (usage->unknown || usage->occupancy >= enough_occupancy)
        return;
    if (!blocks)
        advise(a, "occupancy",
               "One block needs more %s than a multiprocessor has, so the launch would fail",
               usage->limit);
    else if (strcmp(usage->limit, "blocks") == 0)
        advise(a, "occupancy",
               "A multiprocessor holds at most %d blocks, and blocks this small give it few warps "
               "to hide latency with. Use larger blocks",
               blocks);
    else
        advise(a, "occupancy",
               "A multiprocessor has enough %s for only %d block%s, which gives it few warps to "
               "hide latency with",
               usage->limit, blocks, gs_plural(blocks));
}

void report_advise(report_profile *p, report_profiled *kernel) {
    advisor a = {.arena = &p->arena, .end = &kernel->advice, .kernel = kernel};
    for (size_t k = 0; k < kernel->line_count; k++) {
        a.line = kernel->lines[k];
        advise_on_coalescing(&a, REPORT_LOADS);
        advise_on_coalescing(&a, REPORT_STORES);
        advise_on_bank_conflicts(&a);
        advise_on_doubles(&a);
        advise_on_contention(&a);
        advise_on_divergence(&a);
        advise_on_local_memory(&a);
        advise_on_constant_memory(&a);
        advise_on_unread_variable(&a);
    }
    a.line = NULL;
    advise_on_launch_size(&a, p->gpu);
    advise_on_spills(&a);
    advise_on_occupancy(&a);
}
