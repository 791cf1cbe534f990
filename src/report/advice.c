/* What the counts suggest. */
#include "base/token.h"
#include "report/profile.h"

#include <inttypes.h>
#include <string.h>

enum { BANK_ROW = 128, HOT_ADDRESS = 1024 };

typedef struct advisor {
    gs_arena *arena;
    report_advice **last;
    const report_profiled *kernel;
    const report_line *line;
} advisor;

static void GS_PRINTF(3, 4) advise(advisor *a, const char *kind, const char *format, ...) {
    report_advice *added = gs_arena_alloc(a->arena, sizeof *added);
    va_list list;
    if (!added)
        return;
    va_start(list, format);
    *added = (report_advice){kind, gs_vformat(a->arena, format, list), a->line};
    va_end(list);
    *a->last = added;
    a->last = &added->next;
}

static void advise_on_sectors(advisor *a, const uint64_t *c) {
    const report_pattern *worst = &a->line->global;
    for (int k = 0; k < 2; k++) {
        double efficiency = report_efficiency(c, k);
        if (efficiency < 0 || efficiency > 0.6 ||
            c[COUNT_global_load_sectors + k] < 3 * c[COUNT_global_load_requests + k])
            continue;
        advise(a, "coalescing",
               "only %.0f%% of the bytes that these %s move are wanted, since %s. Have threadIdx.x "
               "run along "
               "consecutive elements: swap the indices, keep each field in an array of its own, or "
               "go through a shared tile",
               100 * efficiency, k ? "stores" : "loads",
               worst->stride
                   ? gs_format(a->arena, "neighbouring threads are %" PRIu64 " bytes apart",
                               worst->stride)
                   : "a warp's addresses are scattered");
    }
}

static void advise_on_banks(advisor *a, const uint64_t *c) {
    const report_pattern *worst = &a->line->shared;
    uint64_t conflicts = c[COUNT_shared_load_conflicts] + c[COUNT_shared_store_conflicts];
    if (!conflicts ||
        4 * conflicts < c[COUNT_shared_load_requests] + c[COUNT_shared_store_requests])
        return;
    uint64_t row = worst->stride / worst->size;
    uint64_t padding = worst->size < 4 ? 4 / worst->size : 1;
    if (worst->stride && worst->stride % (BANK_ROW / 4) == 0)
        advise(a, "bank-conflicts",
               "a warp walks down a column of %s, which takes %" PRIu64
               " more passes than it need. "
               "Pad each row from %" PRIu64 " elements to %" PRIu64,
               worst->variable, worst->cost, row, row + padding);
    else
        advise(
            a, "bank-conflicts",
            "threads of a warp want different words of one bank of %s, which takes up to %" PRIu64
            " more passes. "
            "Have neighbouring threads use neighbouring elements",
            worst->variable, worst->cost);
}

static const char *double_function(gs_arena *arena, const char *text) {
    static const char names[] = " sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 expm1 "
                                "log log2 log10 log1p pow sqrt rsqrt cbrt erf hypot fmod ";
    for (gs_token t = gs_token_first(text); t.kind; t = gs_token_next(t)) {
        const char *name = gs_substring(arena, t.start, (size_t)t.length);
        if (strstr(names, gs_format(arena, " %s ", name)) && gs_token_is(gs_token_next(t), "("))
            return name;
    }
    return NULL;
}

static void advise_on_doubles(advisor *a, const uint64_t *c) {
    if (!c[COUNT_double_instructions] || !c[COUNT_double_conversions])
        return;
    const char *name = double_function(a->arena, a->line->text);
    advise(a, "double-precision",
           "this line takes or gives a float, but computes in double, which most GPUs do far more "
           "slowly. "
           "If that is not meant, %swrite constants as 0.5f",
           name ? gs_format(a->arena, "call %sf in place of %s, and ", name, name) : "");
}

static void advise_on_line(advisor *a) {
    const report_line *l = a->line;
    const uint64_t *c = l->counts;
    const uint64_t *whole = a->kernel->counts;
    uint64_t atomics = c[COUNT_global_atomics] + c[COUNT_shared_atomics];
    uint64_t hottest = a->kernel->run.maxima[COUNT_max_atomics_per_address];
    advise_on_sectors(a, c);
    advise_on_banks(a, c);
    advise_on_doubles(a, c);
    if (2 * c[COUNT_atomic_conflicts] > atomics &&
        (c[COUNT_shared_atomics] || hottest >= HOT_ADDRESS))
        advise(a, "contention",
               "%.0f%% of these atomics share their address with another lane's, and take turns. "
               "Combine the values "
               "in the warp or the block first, and let one thread do the atomic",
               100.0 * (double)c[COUNT_atomic_conflicts] / (double)atomics);
    if (2 * c[COUNT_divergent_branches] > c[COUNT_branches] / 4 &&
        4 * whole[COUNT_thread_instructions] < 3 * REPORT_LANES * whole[COUNT_instructions] &&
        REPORT_LANES * c[COUNT_divergent_branches] * 2 >= a->kernel->run.threads &&
        a->kernel->run.block_threads >= REPORT_LANES)
        advise(a, "divergence",
               "the lanes of a warp part here, and each side runs while the other waits. Arrange "
               "the work so that "
               "neighbouring threads take the same side");
    if (c[COUNT_local_load_requests] &&
        c[COUNT_local_load_requests] * 50 > whole[COUNT_instructions])
        advise(a, "local-memory",
               "this line reads local memory, which is as slow as global. An array stays in "
               "registers only if "
               "every index is known when it is compiled; unroll the loop, or use shared memory");
    if (c[COUNT_constant_load_replays] > c[COUNT_constant_load_requests])
        advise(a, "constant-memory",
               "the lanes read different addresses of constant memory, which serves one at a time. "
               "Keep this table "
               "in global or shared memory");
    if (l->unread)
        advise(a, "unread-shared",
               "the shared variable %s is written but never read%s. Read from it in place of "
               "global memory, or remove it",
               l->unread, l->is_removed ? " by another thread, so the optimiser removed it" : "");
}

static void advise_on_kernel(advisor *a, const report_gpu *gpu) {
    const report_launches *run = &a->kernel->run;
    const report_usage *u = &a->kernel->usage;
    if (run->most_blocks < (uint64_t)gpu->processors)
        advise(a, "small-grid",
               "its largest grid has %" PRIu64
               " block%s, too few to fill the %d multiprocessors of the %s. Launch more blocks, "
               "with less work in each",
               run->most_blocks, run->most_blocks == 1 ? "" : "s", gpu->processors, gpu->name);
    if (run->block_threads % REPORT_LANES && run->most_blocks > 1)
        advise(a, "partial-warp",
               "blocks of %" PRIu64
               " threads leave lanes idle in their last warp. Use a multiple of 32",
               run->block_threads);
    if (u->taken.spill_store_bytes)
        advise(a, "spills",
               "ptxas spills %d bytes of registers to local memory, which the counts above leave "
               "out. Keep fewer values "
               "alive, or loosen __launch_bounds__",
               u->taken.spill_store_bytes);
    if (!u->unknown && u->occupancy < 0.5)
        advise(
            a, "occupancy",
            u->resident_blocks
                ? "%s limit a multiprocessor to %d block%s, which leaves few warps to hide latency"
                : "%s leave room for %d block%s, so the launch would fail",
            strcmp(u->limit, "shared memory") == 0 ? "its bytes of shared memory"
            : strcmp(u->limit, "blocks") == 0      ? "such small blocks"
                                                   : gs_format(a->arena, "its %s", u->limit),
            u->resident_blocks, u->resident_blocks == 1 ? "" : "s");
}

void report_advise(report_profile *p, report_profiled *kernel) {
    advisor a = {&p->arena, &kernel->advice, kernel};
    for (size_t k = 0; k < kernel->line_count; k++) {
        a.line = kernel->lines[k];
        advise_on_line(&a);
    }
    a.line = NULL;
    advise_on_kernel(&a, p->gpu);
}
