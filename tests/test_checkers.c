/* The checker as an object: on devices of its own, and beside the profiler and the tracer. */
#include "analysis/checker.h"
#include "analysis/profile/profiler.h"
#include "sim/device.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* Thread t writes tile[t], and then copies its opposite's element, which another warp wrote, to
 * out[t]. The barrier between the two is skipped unless `waits` is set. Each thread also copies an
 * undefined word, which is no error, but makes the checker trace its warp. */
static const char text[] =
    ".version 9.0 .target sm_75 .address_size 64\n"
    ".shared .align 4 .b8 tile[256];\n"
    ".shared .align 4 .b8 spare[256];\n"
    ".entry reverse(.param .u64 out, .param .u32 waits) {\n"
    "  .reg .b32 %t, %v, %s, %waits; .reg .b64 %at; .reg .pred %p;\n"
    "  .loc 1 10 1\n mov.u32 %t, %tid.x; mov.u32 %s, spare; mad.lo.u32 %s, %t, 4, %s;\n"
    "  ld.shared.u32 %v, [%s]; st.shared.u32 [%s], %v;\n"
    "  .loc 1 11 1\n mov.u32 %s, tile; mad.lo.u32 %s, %t, 4, %s; st.shared.u32 [%s], %t;\n"
    "  .loc 1 12 1\n ld.param.u32 %waits, [waits]; setp.eq.u32 %p, %waits, 0; @%p bra read;\n"
    "  bar.sync 0;\n"
    "  read:\n"
    "  .loc 1 13 1\n sub.u32 %v, 63, %t; mov.u32 %s, tile; mad.lo.u32 %s, %v, 4, %s;\n"
    "  ld.shared.u32 %v, [%s];\n"
    "  .loc 1 14 1\n ld.param.u64 %at, [out]; mad.wide.u32 %at, %t, 4, %at;\n"
    "  st.global.u32 [%at], %v; ret; }\n"
    ".file 1 \"k.cu\"\n";

enum { THREADS = 64, WRITING_LINE = 11, READING_LINE = 13, ROUNDS = 200 };

typedef struct gpu {
    gsim_device *device;
    gsim_kernel *kernel;
    gsim_stream *stream;
    void *out;
    uint32_t waits;
    chk_checker *checker;
    report findings;
    pthread_barrier_t *in_step; /* with another gpu's thread */
    int failures;
} gpu;

static void open_gpu(gpu *g, bool waits) {
    gsim_program *program;
    *g = (gpu){.waits = waits};
    assert_false(gsim_device_create(&g->device) || gsim_start(g->device, 0));
    assert_false(gsim_program_load(g->device, &program, (const char *[]){text}, 1, 0));
    assert_false(gsim_program_kernel(program, 0, "reverse", &g->kernel));
    assert_false(gsim_stream_find(g->device, NULL, &g->stream));
    report_start(&g->findings);
}

static void allocate_out(gpu *g) {
    assert_false(gsim_allocate(g->device, &g->out, THREADS * sizeof(int), GSIM_MANAGED, 0));
}

static void begin_check(gpu *g) {
    const chk_options options = {.report = &g->findings};
    assert_int_equal(chk_create(g->device, (report_sink){0}, &options, &g->checker), GS_OK);
}

static void open_checked_gpu(gpu *g, bool waits) {
    open_gpu(g, waits);
    begin_check(g);
    allocate_out(g);
}

static const gs_finding *end_check(gpu *g) {
    assert_int_equal(chk_destroy(g->checker), GS_OK);
    assert_int_equal(report_judge(&g->findings), GS_OK);
    return g->findings.judged.findings;
}

static void close_gpu(gpu *g) {
    gsim_device_destroy(g->device);
    gs_arena_free(&g->findings.arena);
}

static int launch(gpu *g) {
    const gsim_config config = {
        .grid = {1, 1, 1}, .block = {THREADS, 1, 1}, .values = (void *[]){&g->out, &g->waits}};
    return gsim_launch(g->stream, g->kernel, &config);
}

static int launch_and_wait(gpu *g) {
    return launch(g) || gsim_stream_synchronize(g->stream);
}

/* Every element of the tile races once in each launch. */
static void assert_only_the_race(const gs_finding *f, uint64_t launches) {
    assert_non_null(f);
    assert_string_equal(f->kind, "race");
    assert_string_equal(f->variable, "tile");
    assert_int_equal(f->count, launches * THREADS);
    assert_int_equal(f->locations->line + f->locations->next->line, WRITING_LINE + READING_LINE);
    assert_null(f->next);
}

static void *run_rounds(void *argument) {
    gpu *g = argument;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(g->in_step);
        g->failures += launch_and_wait(g);
    }
    return NULL;
}

static void two_checkers_run_at_once(void **state) {
    (void)state;
    gpu pair[2];
    pthread_t threads[2];
    pthread_barrier_t in_step;
    pthread_barrier_init(&in_step, NULL, 2);
    for (int k = 0; k < 2; k++) {
        open_checked_gpu(&pair[k], k == 1);
        pair[k].in_step = &in_step;
    }
    for (int k = 0; k < 2; k++)
        assert_false(pthread_create(&threads[k], NULL, run_rounds, &pair[k]));
    for (int k = 0; k < 2; k++) {
        pthread_join(threads[k], NULL);
        assert_int_equal(pair[k].failures, 0);
    }
    assert_only_the_race(end_check(&pair[0]), ROUNDS);
    assert_null(end_check(&pair[1]));
    assert_int_equal(((const int *)pair[1].out)[0], THREADS - 1);
    close_gpu(&pair[0]);
    close_gpu(&pair[1]);
    pthread_barrier_destroy(&in_step);
}

/* A process has one handler for SIGSEGV, which must find the right checker. */
static void a_fault_of_the_hosts_goes_to_its_devices_checker(void **state) {
    (void)state;
    for (int culprit = 0; culprit < 2; culprit++) {
        gpu pair[2];
        void *device_memory;
        open_checked_gpu(&pair[0], true);
        open_checked_gpu(&pair[1], true);
        assert_false(gsim_allocate(pair[culprit].device, &device_memory, 1, GSIM_DEVICE, 0));
        *(volatile char *)device_memory = 1;
        const gs_finding *f = end_check(&pair[culprit]);
        assert_non_null(f);
        assert_non_null(strstr(f->message, "the host uses a pointer to device memory"));
        assert_null(end_check(&pair[!culprit]));
        close_gpu(&pair[0]);
        close_gpu(&pair[1]);
    }
}

static void a_later_checker_starts_afresh(void **state) {
    (void)state;
    gpu g;
    open_checked_gpu(&g, false);
    for (uint64_t launches = 2; launches > 0; launches--) {
        for (uint64_t k = 0; k < launches; k++)
            assert_false(launch_and_wait(&g));
        assert_only_the_race(end_check(&g), launches);
        assert_false(launch_and_wait(&g));
        gs_arena_free(&g.findings.arena);
        report_start(&g.findings);
        begin_check(&g);
    }
    assert_null(end_check(&g));
    close_gpu(&g);
}

/* No instruction makes such an access yet, so the test tells the event itself. */
static void an_access_by_another_proxy_fails_the_check(void **state) {
    (void)state;
    gpu g;
    open_checked_gpu(&g, true);
    const sim_range written = {.address = (uintptr_t)g.out};
    const sim_range_access access = {.agent = SIM_AGENT_ASYNC,
                                     .proxy = SIM_PROXY_ASYNC,
                                     .width = sizeof(int),
                                     .rows = 1,
                                     .slices = 1,
                                     .written = &written};
    SIM_ANNOUNCE(g.device, range, &access);
    const gs_finding *f = end_check(&g);
    assert_non_null(f);
    assert_string_equal(f->severity, "error");
    assert_non_null(strstr(f->message, "could not be checked"));
    close_gpu(&g);
}

/* ---- Beside other tools ---- */

enum { CHECKER, PROFILER, TRACER, TOOL_COUNT };

/* All the records that each tool has sent, end to end. */
typedef struct records {
    gs_arena arena;
    gs_text of[TOOL_COUNT];
} records;

static void keep_record(void *text_so_far, report_record *record) {
    gs_text_bytes(text_so_far, record->next, (size_t)(record->end - record->next));
}

static report_sink sink_for(records *r, int tool) {
    r->of[tool].arena = &r->arena;
    return (report_sink){.self = &r->of[tool], .add_record = keep_record};
}

/* Runs the racing kernel on a new device. `tools` has a bit for each tool to attach. */
static void run_under(unsigned tools, records *r) {
    gpu g;
    profiler *p = NULL;
    tracer *t = NULL;
    *r = (records){0};
    open_gpu(&g, false);
    if (tools >> CHECKER & 1)
        assert_false(chk_create(g.device, sink_for(r, CHECKER), &(chk_options){0}, &g.checker));
    if (tools >> PROFILER & 1) {
        p = profiler_create(sink_for(r, PROFILER));
        assert_true(profiler_attach(p, g.device));
    }
    if (tools >> TRACER & 1) {
        t = tracer_create(sink_for(r, TRACER), NULL, NULL);
        assert_true(tracer_attach(t, g.device));
    }
    allocate_out(&g);
    assert_false(launch_and_wait(&g));
    tracer_destroy(t);
    profiler_destroy(p);
    if (g.checker)
        assert_false(chk_destroy(g.checker));
    close_gpu(&g);
}

static void each_tool_gives_the_same_results_in_every_combination(void **state) {
    (void)state;
    for (int tool = 0; tool < TOOL_COUNT; tool++) {
        records alone;
        run_under(1U << tool, &alone);
        const gs_text *expected = &alone.of[tool];
        assert_non_null(memmem(expected->data, expected->length, "k.cu", strlen("k.cu")));
        for (unsigned tools = 1; tools < 1U << TOOL_COUNT; tools++) {
            if (!(tools >> tool & 1))
                continue;
            records together;
            run_under(tools, &together);
            assert_int_equal(together.of[tool].length, expected->length);
            assert_memory_equal(together.of[tool].data, expected->data, expected->length);
            gs_arena_free(&together.arena);
        }
        gs_arena_free(&alone.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_checkers_run_at_once),
        cmocka_unit_test(a_fault_of_the_hosts_goes_to_its_devices_checker),
        cmocka_unit_test(a_later_checker_starts_afresh),
        cmocka_unit_test(an_access_by_another_proxy_fails_the_check),
        cmocka_unit_test(each_tool_gives_the_same_results_in_every_combination)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
