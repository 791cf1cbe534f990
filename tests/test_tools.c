/* The profiler and the tracer as objects: alone, together, and on devices of their own. */
#include "analysis/profile/profiler.h"
#include "analysis/trace/tracer.h"
#include "report/profile.h"
#include "report/trace.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* Thread t copies in[2t], doubled by a call, to tile[2t]. After a barrier, odd threads copy their
 * left neighbour's element to out[t]. */
static const char text[] =
    ".version 9.0 .target sm_75 .address_size 64\n"
    ".shared .align 4 .b8 tile[256];\n"
    ".func (.param .b32 y) twice(.param .b32 x) { .reg .b32 %v;\n"
    "  .loc 1 2 1\n ld.param.b32 %v, [x]; add.u32 %v, %v, %v; st.param.b32 [y], %v; ret; }\n"
    ".entry k(.param .u64 in, .param .u64 out) {\n"
    "  .reg .b32 %t, %v, %s, %odd; .reg .b64 %at; .reg .pred %p;\n"
    "  .loc 1 10 1\n mov.u32 %t, %tid.x; ld.param.u64 %at, [in]; mad.wide.u32 %at, %t, 8, %at;\n"
    "  ld.global.u32 %v, [%at];\n"
    "  .loc 1 11 1\n { .param .b32 x, y; st.param.b32 [x], %v; call (y), twice, (x);\n"
    "  ld.param.b32 %v, [y]; }\n"
    "  mov.u32 %s, tile; mad.lo.u32 %s, %t, 8, %s; st.shared.u32 [%s], %v;\n"
    "  .loc 1 12 1\n bar.sync 0;\n"
    "  .loc 1 13 1\n and.b32 %odd, %t, 1; setp.eq.u32 %p, %odd, 0; @%p bra done;\n"
    "  .loc 1 14 1\n ld.shared.u32 %v, [%s+-8]; ld.param.u64 %at, [out];\n"
    "  mad.wide.u32 %at, %t, 4, %at; st.global.u32 [%at], %v;\n"
    "  done: ret; }\n"
    ".file 1 \"k.cu\"\n";

enum { THREADS = 32, BLOCKS = 20 };

/* A sink that keeps every record, and reads it into a profile and a trace. */
typedef struct results {
    gs_arena arena;
    gs_text fields;
    report_profile profile;
    report_trace trace;
} results;

static void keep_record(void *self, report_record *record) {
    results *r = self;
    const size_t length = (size_t)(record->end - record->next);
    const char *copy = gs_substring(&r->arena, record->next, length);
    gs_text_bytes(&r->fields, copy, length);
    report_read_counts(&r->profile, &(report_record){.next = copy, .end = copy + length});
    report_read_trace(&r->trace, &(report_record){.next = copy, .end = copy + length});
}

static report_sink sink_into(results *r) {
    *r = (results){.fields = {.arena = &r->arena}, .profile = {.gpu = report_gpus}};
    return (report_sink){.self = r, .add_record = keep_record};
}

static void free_results(results *r) {
    gs_arena_free(&r->arena);
    gs_arena_free(&r->profile.arena);
    gs_arena_free(&r->trace.arena);
}

static void assert_same_records(const results *a, const results *b) {
    assert_int_equal(a->fields.length, b->fields.length);
    assert_memory_equal(a->fields.data, b->fields.data, a->fields.length);
}

typedef struct fixture {
    gsim_device *device;
    gsim_kernel *kernel;
    gsim_stream *stream;
    void *in, *out;
} fixture;

static fixture open_device(void) {
    fixture f;
    gsim_program *program;
    assert_false(gsim_device_create(&f.device) || gsim_start(f.device, 0));
    assert_false(gsim_program_load(f.device, &program, (const char *[]){text}, 1, 0));
    assert_false(gsim_program_kernel(program, 0, "k", &f.kernel));
    assert_false(gsim_stream_find(f.device, NULL, &f.stream));
    assert_false(gsim_allocate(f.device, &f.in, 2 * THREADS * sizeof(int), GSIM_MANAGED, 0));
    assert_false(gsim_allocate(f.device, &f.out, THREADS * sizeof(int), GSIM_MANAGED, 0));
    for (int k = 0; k < 2 * THREADS; k++)
        ((int *)f.in)[k] = 100 + k;
    return f;
}

/* Returns the launch's fault, or 0. */
static int launch(fixture *f, uint32_t threads) {
    const gsim_config config = {
        .grid = {BLOCKS, 1, 1}, .block = {threads, 1, 1}, .values = (void *[]){&f->in, &f->out}};
    assert_false(gsim_launch(f->stream, f->kernel, &config));
    return gsim_stream_synchronize(f->stream);
}

/* Launches once on a new device, under the tools that have somewhere to put their results. */
static int run_under(results *counts, results *steps, uint32_t threads) {
    fixture f = open_device();
    profiler *p = counts ? profiler_create(sink_into(counts)) : NULL;
    tracer *t = steps ? tracer_create(sink_into(steps), NULL, NULL) : NULL;
    assert_true(!t || tracer_attach(t, f.device));
    assert_true(!p || profiler_attach(p, f.device));
    const int fault = launch(&f, threads);
    tracer_destroy(t);
    profiler_destroy(p);
    gsim_device_destroy(f.device);
    return fault;
}

static const report_line *line_of(const report_profiled *kernel, uint64_t number) {
    for (size_t k = 0; k < kernel->line_count; k++)
        if (kernel->lines[k]->line == number)
            return kernel->lines[k];
    fail_msg("line %d has no counts", (int)number);
    return NULL;
}

static void test_the_profiler_counts_alone(void **state) {
    (void)state;
    results r;
    assert_false(run_under(&r, NULL, THREADS));
    assert_int_equal(r.profile.kernel_count, 1);
    const report_profiled *kernel = r.profile.kernels[0];
    assert_int_equal(kernel->run.threads, BLOCKS * THREADS);
    assert_int_equal(line_of(kernel, 2)->counts[COUNT_instructions], 4 * BLOCKS);
    assert_int_equal(line_of(kernel, 10)->counts[COUNT_global_load_sectors], 8 * BLOCKS);
    assert_int_equal(line_of(kernel, 10)->global.stride, 8);
    assert_int_equal(line_of(kernel, 11)->counts[COUNT_shared_store_conflicts], BLOCKS);
    assert_int_equal(line_of(kernel, 12)->counts[COUNT_barriers], BLOCKS);
    assert_int_equal(line_of(kernel, 13)->counts[COUNT_divergent_branches], BLOCKS);
    assert_int_equal(line_of(kernel, 14)->counts[COUNT_global_store_bytes], 64 * BLOCKS);
    free_results(&r);
}

static void test_the_tracer_follows_values_alone(void **state) {
    (void)state;
    results r;
    assert_false(run_under(NULL, &r, THREADS));
    assert_int_equal(r.trace.launch_count, 1);
    assert_int_equal(r.trace.launches[0]->block_count, 17);
    const report_block *b = r.trace.launches[0]->blocks[0];
    assert_true(b->has_ended);
    assert_int_equal(b->access_count, 3 * THREADS);
    for (uint32_t t = 0; t < THREADS; t++) {
        const report_access *store = &b->accesses[THREADS + t];
        assert_string_equal(b->arrays[store->array].name, "tile");
        assert_int_equal(strtol(store->value, NULL, 10), 2 * (100 + 2 * t));
        assert_int_equal(store->source_count, 1);
        const report_access *load = &b->accesses[store->sources[0]];
        assert_string_equal(b->arrays[load->array].name, "argument 1");
        assert_int_equal(load->index, 2 * t);
    }
    free_results(&r);
}

/* With too many threads, the kernel faults. */
static void test_neither_changes_what_the_other_reports(void **state) {
    (void)state;
    for (uint32_t threads = THREADS; threads <= 2 * THREADS; threads += THREADS) {
        results counts_alone, steps_alone, counts, steps;
        const int fault = threads > THREADS ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
        assert_int_equal(run_under(&counts_alone, NULL, threads), fault);
        assert_int_equal(run_under(NULL, &steps_alone, threads), fault);
        assert_int_equal(run_under(&counts, &steps, threads), fault);
        assert_int_equal(steps.trace.launches[0]->blocks[0]->has_ended, !fault);
        assert_same_records(&counts, &counts_alone);
        assert_same_records(&steps, &steps_alone);
        free_results(&counts_alone);
        free_results(&steps_alone);
        free_results(&counts);
        free_results(&steps);
    }
}

static void test_each_profiler_counts_its_own_device_while_it_is_attached(void **state) {
    (void)state;
    fixture f[2] = {open_device(), open_device()};
    results early, late, other;
    profiler *p = profiler_create(sink_into(&early));
    profiler *q = profiler_create(sink_into(&other));
    assert_true(profiler_attach(p, f[0].device) && profiler_attach(q, f[1].device));
    assert_false(profiler_attach(p, f[1].device));
    assert_false(launch(&f[0], THREADS) || launch(&f[1], THREADS) || launch(&f[1], THREADS));
    profiler_destroy(p);
    assert_false(launch(&f[0], THREADS));
    p = profiler_create(sink_into(&late));
    assert_true(profiler_attach(p, f[0].device));
    assert_false(launch(&f[0], THREADS));
    profiler_destroy(p);
    profiler_destroy(q);

    assert_int_equal(early.profile.kernels[0]->run.launches, 1);
    assert_int_equal(other.profile.kernels[0]->run.launches, 2);
    assert_same_records(&early, &late);
    free_results(&early);
    free_results(&late);
    free_results(&other);
    gsim_device_destroy(f[0].device);
    gsim_device_destroy(f[1].device);
}

static uint32_t lane_three_races(void *self) {
    (void)self;
    return 1 << 3;
}

static bool shared_is_undefined(void *self, sim_warp *w, const sim_region *region, uint64_t address,
                                unsigned size) {
    (void)self;
    (void)w;
    (void)address;
    (void)size;
    return region->space == PTX_SHARED;
}

static void test_the_tracer_obeys_a_request_and_asks_a_checker(void **state) {
    (void)state;
    fixture f = open_device();
    results r;
    const report_sink sink = sink_into(&r);
    const trace_checker checker = {.raced_lanes = lane_three_races,
                                   .is_undefined = shared_is_undefined};
    const report_trace_request request = {
        .kernel = "k", .launch = 2, .block_count = 1, .blocks = {{18, 0, 0}}};
    tracer *t = tracer_create(sink, report_format_trace_request(&r.arena, &request), &checker);
    assert_true(tracer_attach(t, f.device));
    assert_false(launch(&f, THREADS) || launch(&f, THREADS));
    tracer_destroy(t);

    assert_int_equal(r.trace.untraced, 1);
    assert_int_equal(r.trace.launches[0]->number, 2);
    assert_int_equal(r.trace.launches[0]->block_count, 1);
    const report_block *b = r.trace.launches[0]->blocks[0];
    assert_int_equal(b->number, 18);
    for (const report_access *a = b->accesses; a < b->accesses + b->access_count; a++) {
        const bool reads_tile =
            b->steps[a->step].kind == STEP_READ && b->arrays[a->array].space == SPACE_SHARED;
        assert_int_equal(a->marks,
                         (a->thread == 3 ? MARK_RACED : 0) | (reads_tile ? MARK_UNDEFINED : 0));
    }
    free_results(&r);
    gsim_device_destroy(f.device);
}

/* A leak of even one frame's state for each block would add tens of kilobytes. The C library's own
 * caches account for the slack. */
static void test_the_tools_free_their_memory(void **state) {
    (void)state;
    enum { WARM_UP = 10, ROUNDS = 100, SLACK_BYTES = 16384 };
    fixture f = open_device();
    size_t before = 0;
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        if (round == WARM_UP)
            before = mallinfo2().uordblks;
        profiler *p = profiler_create((report_sink){0});
        tracer *t = tracer_create((report_sink){0}, NULL, NULL);
        assert_true(profiler_attach(p, f.device) && tracer_attach(t, f.device));
        assert_false(launch(&f, THREADS));
        profiler_destroy(p);
        tracer_destroy(t);
    }
    assert_in_range(mallinfo2().uordblks, 0, before + SLACK_BYTES);
    gsim_device_destroy(f.device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_profiler_counts_alone),
        cmocka_unit_test(test_the_tracer_follows_values_alone),
        cmocka_unit_test(test_neither_changes_what_the_other_reports),
        cmocka_unit_test(test_each_profiler_counts_its_own_device_while_it_is_attached),
        cmocka_unit_test(test_the_tracer_obeys_a_request_and_asks_a_checker),
        cmocka_unit_test(test_the_tools_free_their_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
