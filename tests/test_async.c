/* What a GPU cannot show of asynchronous work: that it completes as late as the rules allow, what
 * observers hear of it, and how its misuse is reported. programs/async.cu has its results. */
#include "sim/observer.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { WORDS = 4096, RANDOM_PROGRAMS = 150, RANDOM_STEPS = 40 };

/* A test gives the kernel's body. %in has the words 1, 2, 3 and so on, and %out has zeros. */
static const char kernel_text[] =
    ".version 9.0 .target sm_%d .address_size 64\n"
    ".shared .align 128 .b8 tile[8192]; .shared .align 8 .b8 bar[16];\n"
    ".entry k(.param .u64 data) { .reg .b32 %%r<9>, %%t, %%tile, %%far, %%rank;\n"
    ".reg .b64 %%d<4>, %%in, %%out; .reg .pred %%p, %%q;\n"
    "ld.param.u64 %%in, [data]; add.u64 %%out, %%in, 16384; mov.u32 %%t, %%tid.x;\n"
    "mov.u32 %%tile, tile; %s }";

#define INIT(count) "mbarrier.init.shared.b64 [bar], " #count ";"
#define ARRIVE "mbarrier.arrive.shared.b64 _, [bar];"
#define EXPECT(bytes) "mbarrier.arrive.expect_tx.shared.b64 _, [bar], " #bytes ";"
#define TEST_PHASE "mbarrier.try_wait.parity.shared.b64 %p, [bar], 0;"
#define WAIT "{ again: " TEST_PHASE " @!%p bra again; }"
#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD(offset) BULK_LOAD " [tile+" #offset "], [%in+" #offset "], 16, [bar];"
#define STORE "cp.async.bulk.global.shared::cta.bulk_group"
#define COPY "cp.async.ca.shared.global"
#define SHOW(word, from) "ld.u32 %r0, [" from "]; st.u32 [%out+4*" #word "], %r0;"
#define FAR(variable) "mov.u32 %far, " variable "; mapa.shared::cluster.u32 %far, %far, 1;"

typedef struct run {
    const char *body;
    uint32_t threads, blocks; /* 0 stands for 1; any other count of blocks is one cluster */
    int target;               /* 0 stands for 90 */
    sim_observer *observer;
    int code;
    const char *message;
    uint32_t out[WORDS];
} run;

static gs_arena arena;

static int launch(gsim_device *device, run *r) {
    const char *text = gs_format(&arena, kernel_text, r->target ? r->target : 90, r->body);
    const uint32_t blocks = r->blocks ? r->blocks : 1;
    gsim_program *program = NULL;
    gsim_kernel *kernel = NULL;
    gsim_stream *stream = NULL;
    uint32_t *data = NULL;
    SIM_TRY(gsim_allocate(device, (void **)&data, 2 * sizeof r->out, GSIM_MANAGED, 0));
    for (uint32_t k = 0; k < 2 * WORDS; k++)
        data[k] = k < WORDS ? k + 1 : 0;
    const gsim_config config = {.grid = {blocks, 1, 1},
                                .block = {r->threads ? r->threads : 1, 1, 1},
                                .cluster = {r->blocks, !!r->blocks, !!r->blocks},
                                .values = (void *[]){&data}};
    SIM_TRY(gsim_program_load(device, &program, &text, 1, 0));
    SIM_TRY(gsim_program_kernel(program, 0, "k", &kernel));
    SIM_TRY(gsim_stream_find(device, NULL, &stream));
    SIM_TRY(gsim_launch(stream, kernel, &config));
    SIM_TRY(gsim_stream_synchronize(stream));
    memcpy(r->out, data + WORDS, sizeof r->out);
    return CUDA_SUCCESS;
}

/* Each run has a serial device of its own, since a fault stops it. */
static void perform(run *r) {
    gsim_device *device = NULL;
    assert_false(gsim_device_create(&device) || gsim_start(device, 90));
    sim_settings_of(device)->is_serial = true;
    if (r->observer)
        assert_true(sim_attach(device, r->observer));
    r->code = launch(device, r);
    r->message = gs_format(&arena, "%s", r->code ? gsim_explain() : "");
    gsim_device_destroy(device);
}

#define ASSERT_SHOWS(its_body, ...)                                                                \
    do {                                                                                           \
        const uint32_t expected[] = {__VA_ARGS__};                                                 \
        run r = {.body = its_body};                                                                \
        perform(&r);                                                                               \
        assert_string_equal(r.message, "");                                                        \
        assert_memory_equal(r.out, expected, sizeof expected);                                     \
    } while (0)

static void bytes_move_only_when_a_wait_needs_them(void **state) {
    (void)state;
    // clang-format off
    /* A wait for groups does not cover what is not committed. */
    ASSERT_SHOWS(COPY " [tile], [%in], 4; bar.sync 0; cp.async.wait_group 0;" SHOW(0, "tile")
                 "cp.async.wait_all;" SHOW(1, "tile"), 0, 1);
    /* A first test fails, and the phase completes as soon as the expected bytes have come. */
    ASSERT_SHOWS(INIT(1) EXPECT(16) LOAD(0) LOAD(16) TEST_PHASE SHOW(0, "tile")
                 WAIT SHOW(1, "tile") SHOW(2, "tile+16"), 0, 1, 0);
    /* No test needs the bytes while an arrival is missing. */
    ASSERT_SHOWS(INIT(2) EXPECT(16) LOAD(0) TEST_PHASE TEST_PHASE SHOW(0, "tile")
                 ARRIVE WAIT SHOW(1, "tile"), 0, 1);
    /* The source is read at the wait with .read, and the destination is written at the full one. */
    ASSERT_SHOWS("st.u32 [tile], 5;" STORE " [%out+16], [tile], 16; cp.async.bulk.commit_group;"
                 "st.u32 [tile], 6; cp.async.bulk.wait_group.read 0; st.u32 [tile], 7;"
                 SHOW(0, "%out+16") "cp.async.bulk.wait_group 0;" SHOW(1, "%out+16"), 0, 6);
    /* An arrival follows only the copies before it. */
    ASSERT_SHOWS(INIT(1) COPY " [tile], [%in], 4; cp.async.mbarrier.arrive.noinc.b64 [bar];"
                 COPY " [tile+4], [%in], 4;" WAIT SHOW(0, "tile") SHOW(1, "tile+4"), 1, 0);
    // clang-format on
}

static void all_work_completes_in_the_end(void **state) {
    (void)state;
    ASSERT_SHOWS("st.u32 [tile], 5;" STORE " [%out], [tile], 16;", 5);
    ASSERT_SHOWS(COPY " [tile], [%in], 4; again: ld.volatile.u32 %r0, [tile];"
                      "setp.eq.u32 %p, %r0, 0; @%p bra again; st.u32 [%out], %r0;",
                 1);
    /* Operations that nothing waits for do not pile up. */
    ASSERT_SHOWS("again: " COPY " [tile], [%in], 4; add.u32 %t, %t, 1;"
                 "setp.lt.u32 %p, %t, 100000; @%p bra again;" SHOW(0, "tile"),
                 1);
}

/* ---- Random commits and waits by random lanes, against a model of each thread ---- */

typedef struct thread_model {
    uint32_t commits;
    uint32_t groups[RANDOM_STEPS]; /* for each step: 1 + the group of its copy, or 0 */
    bool is_covered[RANDOM_STEPS];
} thread_model;

typedef enum step_kind { STEP_COPY, STEP_COMMIT, STEP_WAIT, STEP_KINDS } step_kind;

static uint32_t next_random(uint64_t *seed) {
    *seed += SIM_GOLDEN_RATIO;
    return (uint32_t)(sim_mix(sim_mix(*seed, 0), 0) >> 32);
}

static void step_model(thread_model *thread, int step, step_kind kind, uint32_t kept) {
    if (kind == STEP_COPY)
        thread->groups[step] = 1 + thread->commits;
    thread->commits += kind == STEP_COMMIT;
    for (int k = 0; kind == STEP_WAIT && k < step; k++)
        thread->is_covered[k] |= thread->groups[k] && thread->groups[k] + kept <= thread->commits;
}

/* Step k copies word 32k + lane. In the end, each lane shows all its words. */
static const char *random_program(uint64_t seed, thread_model *threads) {
    gs_text text = {.arena = &arena};
    gs_text_add(&text, "mad.lo.u32 %tile, %t, 4, %tile; mad.wide.u32 %in, %t, 4, %in;"
                       "mad.wide.u32 %out, %t, 4, %out; shl.b32 %r1, 1, %t;");
    for (int step = 0; step < RANDOM_STEPS; step++) {
        const uint32_t lanes = next_random(&seed) % 2 ? SIM_ALL_LANES : next_random(&seed);
        const step_kind kind = next_random(&seed) % STEP_KINDS;
        const uint32_t kept = next_random(&seed) % 4;
        gs_text_format(&text, "and.b32 %%r2, %%r1, %u; setp.ne.u32 %%p, %%r2, 0; @%%p ", lanes);
        if (kind == STEP_COPY)
            gs_text_format(&text, COPY " [%%tile+128*%d], [%%in+128*%d], 4;", step, step);
        else if (kind == STEP_COMMIT)
            gs_text_add(&text, "cp.async.commit_group;");
        else
            gs_text_format(&text, "cp.async.wait_group %u;", kept);
        SIM_EACH_LANE(lane, lanes)
            step_model(&threads[lane], step, kind, kept);
    }
    for (int step = 0; step < RANDOM_STEPS; step++)
        gs_text_format(&text, "ld.shared.u32 %%r0, [%%tile+128*%d]; st.u32 [%%out+128*%d], %%r0;",
                       step, step);
    return gs_text_string(&text);
}

static void count_covered(void *self, sim_async *operation, uint32_t lanes, int parts) {
    assert_int_equal(parts, SIM_UPDATES);
    assert_false(lanes & operation->unwritten);
    *(int *)self += __builtin_popcount(lanes);
}

static void each_thread_has_its_own_groups(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < RANDOM_PROGRAMS; seed++) {
        thread_model threads[SIM_LANES] = {{0}};
        int told = 0;
        int covered = 0;
        sim_observer counter = {.self = &told, .async_cover = count_covered};
        run r = {.body = random_program(seed << 32, threads),
                 .threads = SIM_LANES,
                 .observer = seed % 2 ? &counter : NULL};
        perform(&r);
        assert_string_equal(r.message, "");
        for (int word = 0; word < RANDOM_STEPS * SIM_LANES; word++) {
            const bool is_covered = threads[word % SIM_LANES].is_covered[word / SIM_LANES];
            assert_int_equal(r.out[word], is_covered ? word + 1 : 0);
            covered += is_covered;
        }
        assert_int_equal(told, r.observer ? covered : 0);
    }
}

/* ---- Events ---- */

static void on_issue(void *self, sim_async *operation) {
    gs_text_format(self, "issue %d (%u ranges), ", (int)operation->number, operation->range_count);
}

static void on_complete(void *self, sim_async *operation, uint32_t lanes, int parts) {
    gs_text_format(self, "complete %d (lanes %x, parts %d), ", (int)operation->number, lanes,
                   parts);
}

static void on_cover(void *self, sim_async *operation, uint32_t lanes, int parts) {
    gs_text_format(self, "cover %d (lanes %x, parts %d), ", (int)operation->number, lanes, parts);
}

static void on_end(void *self, sim_async *operation) {
    gs_text_format(self, "end %d, ", (int)operation->number);
}

static void on_step(void *self, const sim_mbarrier_step *step) {
    static const char *const actions[] = {"init", "inval",  "expect", "count",
                                          "add",  "arrive", "pass",   "fail"};
    gs_text_format(self, "%s %d in %d%s, ", actions[step->action], (int)step->count,
                   (int)step->phase, step->completes_phase ? " (last)" : "");
}

static bool on_stray(void *self, sim_warp *w, const sim_stray *stray) {
    (void)w;
    gs_text_format(self, "stray %d, ", (int)stray->size);
    return true;
}

static bool on_misuse(void *self, const sim_mbarrier_step *step, sim_mbarrier_misuse misuse,
                      const char *what) {
    (void)step;
    (void)what;
    gs_text_format(self, "misuse %d, ", misuse);
    return true;
}

static void assert_events(const char *body, uint32_t threads, const char *events) {
    gs_text log = {.arena = &arena};
    sim_observer logger = {.self = &log,
                           .async_stray = on_stray,
                           .async_issue = on_issue,
                           .async_complete = on_complete,
                           .async_cover = on_cover,
                           .async_end = on_end,
                           .mbarrier = on_step,
                           .mbarrier_misuse = on_misuse};
    run r = {.body = body, .threads = threads, .observer = &logger};
    perform(&r);
    assert_string_equal(r.message, "");
    assert_string_equal(gs_text_string(&log), events);
}

static void observers_hear_each_step(void **state) {
    (void)state;
    assert_events(INIT(1) EXPECT(16) LOAD(0) WAIT, 1,
                  "init 1 in 0, expect 16 in 0, arrive 1 in 0, issue 1 (1 ranges), fail 0 in 0, "
                  "complete 1 (lanes 1, parts 3), count 16 in 0 (last), end 1, pass 0 in 1, ");
    assert_events(STORE " [%out], [tile], 16; cp.async.bulk.commit_group;"
                        "cp.async.bulk.wait_group.read 0; cp.async.bulk.wait_group.read 0;"
                        "cp.async.bulk.wait_group 0;",
                  1,
                  "issue 1 (1 ranges), complete 1 (lanes 1, parts 1), cover 1 (lanes 1, parts 1), "
                  "complete 1 (lanes 1, parts 2), cover 1 (lanes 1, parts 3), end 1, ");
    /* A wait for groups still covers a copy that has completed through an mbarrier. */
    assert_events(INIT(2) COPY
                  " [tile], [%in], 8, 4; cp.async.mbarrier.arrive.noinc.b64 [bar];" WAIT
                  "cp.async.wait_all;",
                  2,
                  "init 2 in 0, issue 1 (4 ranges), issue 2 (0 ranges), fail 0 in 0, "
                  "complete 1 (lanes 3, parts 3), complete 2 (lanes 3, parts 3), "
                  "arrive 2 in 0 (last), end 2, pass 0 in 1, cover 1 (lanes 3, parts 3), end 1, ");
    assert_events(INIT(2) ARRIVE, 5,
                  "init 2 in 0, arrive 2 in 0 (last), arrive 2 in 1 (last), arrive 1 in 2, ");
}

static void an_observer_may_let_misuse_go_on(void **state) {
    (void)state;
    assert_events(WAIT, 1, "misuse 0, ");
    assert_events(INIT(1) EXPECT(16) LOAD(8192) WAIT, 1,
                  "init 1 in 0, expect 16 in 0, arrive 1 in 0, stray 16, issue 1 (1 ranges), "
                  "fail 0 in 0, complete 1 (lanes 1, parts 3), count 16 in 0 (last), end 1, "
                  "pass 0 in 1, ");
}

/* ---- Faults and refusals ---- */

static void misuse_is_explained(void **state) {
    static const struct {
        const char *body, *message;
        int target;
        uint32_t threads;
    } cases[] = {
        {COPY " [tile+4], [%in], 8;", "which is not a multiple of 8"},
        {COPY " [tile], [%out+16384], 4;", "read 4 bytes at"},
        {COPY " [tile+8192], [%in], 16, 0;", "wrote 16 bytes of shared memory"},
        {"mad.wide.u32 %in, %t, 32768, %in;" COPY " [tile], [%in], 4;", "thread (1,0,0)",
         .threads = 2},
        {"mad.lo.u32 %tile, %t, 4, %tile;" COPY " [%tile], [%in], 8;", "not a multiple of 8",
         .threads = 2},
        {COPY " [tile], [%in], 4, 5;", "a source size of 5 bytes"},
        {FAR("tile") COPY " [%far], [%in], 4;", "of another block's shared memory"},
        {COPY " [tile], [%in], 12;", "must copy 4, 8 or 16 bytes"},
        {COPY " [tile], [%in], %r0;", "needs an integer constant as operand 3"},
        {COPY " [tile], %in, 4;", "needs an address in square brackets"},
        {COPY " [tile];", "too few operands"},
        {COPY " [tile], [%in], 4;", "needs sm_80", 75},
        {"cp.async.wait_group %r0;", "needs an integer constant"},
        {ARRIVE, "byte 0 of bar in 'mbarrier.arrive.shared.b64', but it has not been initialised"},
        {LOAD(0), "it has not been initialised"},
        {INIT(1) "mbarrier.inval.b64 [bar];" WAIT, "has invalidated it"},
        {INIT(1) "st.u32 [bar], 0;" ARRIVE, "has been overwritten"},
        {INIT(0), "expected arrivals would be 0"},
        {INIT(1) EXPECT(1048576), "bytes would be 1048576"},
        {INIT(1) EXPECT(16) ARRIVE, "makes 1 arrival, and phase 0 has only 0 pending"},
        {INIT(1) "mbarrier.arrive.noComplete.b64 %d0, [bar], 1;", "would complete its phase"},
        {"mbarrier.init.b64 [bar+4], 1;", "not a multiple of 8"},
        {"mbarrier.init.b64 [%in], 1;", "of global memory"},
        {FAR("bar") "mbarrier.test_wait.parity.shared.b64 %p, [%far], 0;", "only its own block's"},
        {EXPECT(16), "needs sm_90", 89},
        {INIT(1) BULK_LOAD " [tile], [%in], 24, [bar];", "not a multiple of 16"},
        {INIT(1) LOAD(8), "not a multiple of 16"},
        {INIT(1) FAR("tile") BULK_LOAD " [%far], [%in], 16, [bar];", "the destination is not"},
        {INIT(1) BULK_LOAD ".multicast::cluster [tile], [%in], 16, [bar], 5;", "the mask 0x5"},
        {"cp.async.bulk.shared::cta.global.bulk_group [tile], [%in], 16;", "in that direction"},
        {"cvta.shared.u64 %d0, tile; red.add.v2.f32 [%d0], {%r0, %r0};", "not in global memory"},
        {"ld.global.u32 %r0, [%in], %d0;", "too many operands"},
        {"cp.async.bulk.prefetch.L2.global [%in+4], 16;", "not a multiple of 16"},
        {"discard.L2 [%in+16], 128;", "not a multiple of 128"},
        {INIT(1) EXPECT(32) LOAD(0) WAIT,
         "byte 0 of bar (in phase 0, 1 of 1 arrivals and 16 of 32 expected bytes have come)"},
        /* cuda::barrier reads the clock while it waits. */
        {INIT(2) ARRIVE "again: mov.u64 %d0, %globaltimer;" TEST_PHASE "@!%p bra again;",
         "in phase 0, 1 of 2 arrivals have come"}};
    (void)state;
    for (size_t k = 0; k < GS_LENGTH(cases); k++) {
        run r = {.body = cases[k].body,
                 .threads = cases[k].threads,
                 .blocks = 2,
                 .target = cases[k].target};
        perform(&r);
        if (!r.code || !strstr(r.message, cases[k].message))
            fail_msg("%s\ngives \"%s\"", r.body, r.message);
    }
}

static void stores_between_blocks_need_a_cluster(void **state) {
    (void)state;
    run r = {.body = INIT(1) "st.async.mbarrier::complete_tx::bytes.b32 [tile], 1, [bar];"};
    perform(&r);
    assert_int_equal(r.code, CUDA_ERROR_ILLEGAL_INSTRUCTION);
    r.blocks = 2;
    perform(&r);
    assert_int_equal(r.code, CUDA_SUCCESS);
}

static void a_timeout_is_no_deadlock(void **state) {
    (void)state;
    ASSERT_SHOWS(INIT(1) "retry: mov.u64 %d0, %globaltimer;"
                         "again: " TEST_PHASE "mov.u64 %d1, %globaltimer; sub.u64 %d1, %d1, %d0;"
                         "setp.lt.and.u64 %q, %d1, 60000000000, !%p; @%q bra again;"
                         "add.u32 %t, %t, 1; setp.lt.u32 %q, %t, 10; @%q bra retry;"
                         "st.u32 [%out], %t;",
                 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bytes_move_only_when_a_wait_needs_them),
                                       cmocka_unit_test(all_work_completes_in_the_end),
                                       cmocka_unit_test(each_thread_has_its_own_groups),
                                       cmocka_unit_test(observers_hear_each_step),
                                       cmocka_unit_test(an_observer_may_let_misuse_go_on),
                                       cmocka_unit_test(misuse_is_explained),
                                       cmocka_unit_test(stores_between_blocks_need_a_cluster),
                                       cmocka_unit_test(a_timeout_is_no_deadlock)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gs_arena_free(&arena);
    return failures;
}
