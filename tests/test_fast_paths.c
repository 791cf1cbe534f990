/* Random programs give the same bits, findings and counts with each fast path on and off, with any
 * number of threads, and with each instruction set. Half of them have planted bugs.
 *
 * The files in fast_paths/ write the programs as PTX, and run them. GRIDSTRIDE_TEST_SEED is the
 * number of the first program, and GRIDSTRIDE_TEST_PROGRAMS says how many to try. A program that
 * fails is printed. */
#include "fast_paths/gathers.h"
#include "fast_paths/kernels.h"
#include "fast_paths/trial.h"
#include "sim/lockstep/state.h"
#include "sim/run/run.h"
#include "sim/run/tally.h"
#include "sim/wave/series.h"

#include <stdio.h>

#define ALL_PATHS "waves,lockstep,tallies,inlining"
#define BASE "x86-64"
#define AVX2 "x86-64-v3"
#define BEST "x86-64-v4" /* a host that lacks it takes the best that it has */

enum { USUAL_PROGRAMS = 60, FULL_PROGRAMS = 2000 };

/* ---- Counting the fast paths that are taken. The linker sends their calls here first. ---- */

// clang-format off
#define PATHS(X)                                                                                   \
    X(ended_in_lockstep) X(checked_in_lockstep) X(handed_over) X(inlined) X(tallied) X(claimed)               \
    X(kept_wave) X(kept_third_wave)  X(run_by_other_member) X(called_in_lockstep) X(left_in_call) X(profiled_wave) \
    X(gathered_by_addresses)
// clang-format on

#define DECLARE_COUNT(name) static atomic_long name;
PATHS(DECLARE_COUNT)
DECLARE_COUNT(gathered_by_indices)
DECLARE_COUNT(undone_wave)
DECLARE_COUNT(undone_later_wave)

/* The programs' PTX says of no line that it is inlined. */
static bool has_inlined_code(const sim_code *code) {
    for (uint32_t k = 0; k < code->instruction_count; k++)
        if (code->instructions[k].location && code->instructions[k].location->inlined_at)
            return true;
    return false;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(sim_run_in_lockstep);
WRAP(sim_run_call);
WRAP(sim_try_tally);
WRAP(sim_cluster_begin);
WRAP(sim_apply_deferred);
WRAP(sim_undo_writes);
WRAP(sim_try_gather);
WRAP(sim_try_indexed_load);

void __wrap_sim_run_in_lockstep(sim_block *block, int *budget) {
    __real_sim_run_in_lockstep(block, budget);
    atomic_long *count = block->observers ? &checked_in_lockstep : &ended_in_lockstep;
    atomic_fetch_add_explicit(block->is_in_lockstep ? count : &handed_over, 1,
                              memory_order_relaxed);
}

bool __wrap_sim_run_call(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const bool has_returned = __real_sim_run_call(w, i, mask);
    atomic_fetch_add_explicit(has_returned ? &called_in_lockstep : &left_in_call, 1,
                              memory_order_relaxed);
    return has_returned;
}

bool __wrap_sim_try_tally(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const bool is_done = __real_sim_try_tally(w, i, mask);
    atomic_fetch_add_explicit(&tallied, is_done, memory_order_relaxed);
    return is_done;
}

bool __wrap_sim_try_gather(sim_lockstep *l, const sim_step *step, const sim_threads *threads) {
    const bool is_done = __real_sim_try_gather(l, step, threads);
    atomic_fetch_add_explicit(&gathered_by_addresses, is_done, memory_order_relaxed);
    return is_done;
}

bool __wrap_sim_try_indexed_load(sim_lockstep *l, const sim_step *step) {
    const bool is_done = __real_sim_try_indexed_load(l, step);
    atomic_fetch_add_explicit(&gathered_by_indices, is_done, memory_order_relaxed);
    return is_done;
}

/* The pause lets other threads take part, even on a host that has no core to spare. */
void __wrap_sim_cluster_begin(sim_cluster *cluster, uint64_t block) {
    enum { PAUSE_PERIOD = 37 };
    const sim_worker *worker = cluster->blocks[0]->worker;
    if (cluster->launch->device->settings.threads > 1 && block % PAUSE_PERIOD == 1)
        usleep(1);
    if (worker && worker->member && worker->member->number)
        atomic_fetch_add_explicit(&run_by_other_member, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&claimed, cluster->claimed_count > 0, memory_order_relaxed);
    if (block == 0)
        inlined += has_inlined_code(cluster->launch->kernel->code.entry);
    __real_sim_cluster_begin(cluster, block);
}

void __wrap_sim_apply_deferred(const sim_series *series) {
    enum { BEFORE_THIRD = 32 + 256 };
    kept_wave++;
    kept_third_wave += series->wave.first_block >= BEFORE_THIRD;
    __real_sim_apply_deferred(series);
}

bool __wrap_sim_undo_writes(sim_series *series) {
    undone_wave++;
    undone_later_wave += series->wave.first_block > 0;
    return __real_sim_undo_writes(series);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static long paths_taken(void) {
    return ended_in_lockstep + checked_in_lockstep + handed_over + inlined + tallied + kept_wave +
           undone_wave;
}

/* ---- Comparing ---- */

static void print_outcome(const outcome *o, const char *text) {
    const setting *s = &o->setting;
    fprintf(stderr, "---- tool %d, without '%s', %s threads, %s:\n%s", s->tool, s->without,
            s->threads, s->isa, text);
}

static void print_program(const program *p) {
    fprintf(stderr, "%s---- grid %u x %u, block %u x %u x %u\n", p->text, p->grid[0], p->grid[1],
            p->block[0], p->block[1], p->block[2]);
    for (const kernel *k = p->kernels; k < p->kernels + p->kernel_count; k++)
        fprintf(stderr, "---- bug %d\n", k->bug);
}

static void require_same(const program *p, const outcome *a, const char *of_a, const outcome *b,
                         const char *of_b) {
    if (strcmp(of_a, of_b) == 0)
        return;
    print_program(p);
    print_outcome(a, of_a);
    print_outcome(b, of_b);
    fail_msg("program %" PRIu64 " has two outcomes", p->seed);
}

#define REQUIRE_SAME(p, a, b, field) require_same(p, &(a), (a).field, &(b), (b).field)

static outcome run_slowly(program *p, tool t) {
    const long before = paths_taken();
    const outcome o = run_with(p, (setting){t, ALL_PATHS, "1", BASE});
    assert_int_equal(paths_taken(), before);
    return o;
}

/* A deadlock ends a launch, and how far its other blocks have come by then depends on the paths. */
static bool has_deadlock(const outcome *checked) {
    return strstr(checked->report, "error deadlock");
}

/* Waves may keep another of several readers, and lockstep adds a block's floats in another order.
 * Nothing at all may depend on the threads or the instruction set. */
static void compare_checks(program *p, const outcome *slow) {
    static const setting groups[][3] = {
        {{CHECKER, "", "1", BEST}, {CHECKER, "", "2", BASE}, {CHECKER, "", "5", AVX2}},
        {{CHECKER, "lockstep", "2", BEST}},
        {{CHECKER, "inlining", "2", BEST}}};
    for (size_t k = 0; k < GS_LENGTH(groups) - !p->is_debug; k++) {
        const outcome first = run_with(p, groups[k][0]);
        if (!p->has_leftovers)
            REQUIRE_SAME(p, *slow, first, report_without_readers);
        if (!p->has_leftovers && !p->rounds_sums && !has_deadlock(slow))
            REQUIRE_SAME(p, *slow, first, bits);
        for (size_t j = 1; j < GS_LENGTH(groups[k]) && groups[k][j].tool; j++) {
            const outcome other = run_with(p, groups[k][j]);
            REQUIRE_SAME(p, first, other, report);
            REQUIRE_SAME(p, first, other, bits);
        }
    }
}

static void compare_plain_runs(program *p, const outcome *slow) {
    static const setting settings[] = {{NO_TOOL, "", "1", BASE},
                                       {NO_TOOL, "", "2", AVX2},
                                       {NO_TOOL, "", "5", BEST},
                                       {NO_TOOL, "lockstep", "2", BEST},
                                       {NO_TOOL, "tallies,inlining", "2", BEST}};
    for (size_t k = 0; k < GS_LENGTH(settings); k++) {
        const outcome fast = run_with(p, settings[k]);
        REQUIRE_SAME(p, *slow, fast, bits);
    }
}

/* Even a kernel with a race has the same counts and bits. */
static void compare_profiles(program *p, const outcome *checked) {
    const outcome slow = p->has_leftovers || has_deadlock(checked)
                             ? run_with(p, (setting){PROFILER, "", "3", BASE})
                             : run_slowly(p, PROFILER);
    const char *const threads[] = {"1", "2", "5"};
    const long kept_before = kept_wave;
    const outcome fast = run_with(p, (setting){PROFILER, "", threads[p->seed % 3], BEST});
    profiled_wave += kept_wave - kept_before;
    REQUIRE_SAME(p, slow, fast, report);
    REQUIRE_SAME(p, slow, fast, bits);
}

/* Returns whether the checker has found an error. */
static bool try_program(program *p) {
    const outcome slow = run_slowly(p, CHECKER);
    if (slow.errors && !p->has_bug) {
        print_program(p);
        print_outcome(&slow, slow.report);
        fail_msg("program %" PRIu64 " should have no bug", p->seed);
    }
    compare_checks(p, &slow);
    if (!p->has_bug && !p->rounds_sums && !p->has_leftovers)
        compare_plain_runs(p, &slow);
    compare_profiles(p, &slow);
    return slow.errors > 0;
}

static uint64_t number_from(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 0) : otherwise;
}

static uint64_t program_count(void) {
    const uint64_t usual = getenv("GRIDSTRIDE_TEST_FULL") ? FULL_PROGRAMS : USUAL_PROGRAMS;
    return number_from("GRIDSTRIDE_TEST_PROGRAMS", usual);
}

/* Tries every other program, and returns how many of those have errors. */
static uint64_t try_programs(bool with_bugs) {
    const uint64_t first = number_from("GRIDSTRIDE_TEST_SEED", 0);
    uint64_t found = 0;
    for (uint64_t seed = first + (first + with_bugs) % 2; seed < first + program_count();
         seed += 2) {
        program p;
        write_program(&p, seed, false);
        found += try_program(&p);
        gs_arena_free(&p.arena);
    }
    return found;
}

/* A few programs may happen to take none of some path. The usual ones are known to take all. */
static bool is_fair_sample(void) {
    return program_count() >= (getenv("GRIDSTRIDE_TEST_SEED") ? FULL_PROGRAMS : USUAL_PROGRAMS);
}

static void require_taken(const char *path, long count) {
    if (is_fair_sample() && !count)
        fail_msg("%s is 0", path);
}

#define REQUIRE_TAKEN(name) require_taken(#name, atomic_exchange(&(name), 0));

static void sound_programs(void **state) {
    (void)state;
    try_programs(false);
    PATHS(REQUIRE_TAKEN)
}

/* A planted bug may be where no thread goes, but most are found. */
static void programs_with_bugs(void **state) {
    (void)state;
    const uint64_t found = try_programs(true);
    assert_true(!is_fair_sample() || found > program_count() / 4);
    REQUIRE_TAKEN(checked_in_lockstep)
    REQUIRE_TAKEN(undone_later_wave)
}

/* The checker drops the accesses to shared memory whose formulas show that they cannot race. */
static void near_misses(void **state) {
    (void)state;
    enum { TIMES_AS_MANY = 10 };
    const uint64_t first = number_from("GRIDSTRIDE_TEST_SEED", 0);
    const uint64_t count = TIMES_AS_MANY * program_count();
    uint64_t found = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        program p;
        write_program(&p, seed, true);
        const outcome slow = run_slowly(&p, CHECKER);
        const outcome fast = run_with(&p, (setting){CHECKER, "", "1", BEST});
        if (!p.has_leftovers)
            REQUIRE_SAME(&p, slow, fast, report_without_readers);
        found += slow.errors > 0;
        gs_arena_free(&p.arena);
    }
    assert_true(!is_fair_sample() || (found > count / 5 && found < count / 5 * 4));
}

/* A plain run tests a gather's bounds in ways of its own, and must fault where a lane is stray. */
static void gathers_at_edges(void **state) {
    (void)state;
    enum { TIMES_AS_MANY = 10 };
    const char *const isas[] = {BASE, AVX2, BEST};
    const uint64_t first = number_from("GRIDSTRIDE_TEST_SEED", 0);
    const uint64_t count = TIMES_AS_MANY * program_count();
    uint64_t faults = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        program p;
        write_gather_program(&p, seed);
        const outcome slow = run_slowly(&p, NO_TOOL);
        const outcome fast =
            run_with(&p, (setting){NO_TOOL, "", "1", isas[seed % GS_LENGTH(isas)]});
        REQUIRE_SAME(&p, slow, fast, bits);
        faults += !strstr(slow.bits, "buffer");
        gs_arena_free(&p.arena);
    }
    assert_true(!is_fair_sample() || (faults > count / 5 && faults < count / 2));
    REQUIRE_TAKEN(gathered_by_addresses)
    REQUIRE_TAKEN(gathered_by_indices)
}

/* An argument names the one test to run. */
int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_programs), cmocka_unit_test(programs_with_bugs),
        cmocka_unit_test(near_misses), cmocka_unit_test(gathers_at_edges)};
    if (count > 1)
        cmocka_set_test_filter(words[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
