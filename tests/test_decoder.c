/* The decoder has no limit on a form's results, sources, types or modifiers.
 *
 * No instruction that the simulator has yet would show that, so this test brings forms of its own,
 * in the shapes of mma and wgmma. It defines the table of one family, which the linker then takes
 * instead of the library's. The rest is as for any kernel: the PTX is loaded, decoded and run. */
#include "sim/isa/form.h"

#include <stdarg.h>

#include <cmocka.h>

enum { THREADS = 40, MMA_RESULTS = 4, MMA_SOURCES = 10, WGMMA_RESULTS = 128 };

/* Result k is k, plus the sum of the sources with source j counted j + 1 times. */
static void weigh_sources(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t values[SIM_LANES] = {0};
    for (int j = 0; j < i->source_count; j++)
        SIM_EACH_LANE(lane, mask)
            values[lane] += (j + 1U) * sim_get_lane(w, i->sources[j], lane);
    for (int k = 0; k < i->result_count; k++) {
        sim_put(w, i->results[k], values, mask);
        SIM_EACH_LANE(lane, mask)
            values[lane]++;
    }
}

/* The sources, as the digits of a decimal number. */
static uint64_t join_digits(const sim_instruction *i, const uint64_t *x) {
    uint64_t number = 0;
    for (int k = 0; k < i->source_count; k++)
        number = 10 * number + x[k];
    return number;
}

/* 256 modifiers, from m0000 to m3333. */
#define FOUR(prefix) prefix "0 " prefix "1 " prefix "2 " prefix "3 "
#define SIXTEEN(prefix) FOUR(prefix "0") FOUR(prefix "1") FOUR(prefix "2") FOUR(prefix "3")
#define SIXTY_FOUR(prefix)                                                                         \
    SIXTEEN(prefix "0") SIXTEEN(prefix "1") SIXTEEN(prefix "2") SIXTEEN(prefix "3")
#define SHAPES SIXTY_FOUR("m0") SIXTY_FOUR("m1") SIXTY_FOUR("m2") SIXTY_FOUR("m3")

const sim_form sim_video_forms[] = {
    SIM_FORM(OP_OTHER, "like_mma", "u32 f32, u16 f16, s8 bf16, s32 f32",
             "(sync) (aligned) (m16n8k16) (row) (col)", "T*4 = T2*4 T3*2 T4*4",
             .run = weigh_sources),
    SIM_FORM(OP_OTHER, "like_wgmma", "u32", "(" SHAPES "m64n256k16)", "T*128 = T T",
             .run = weigh_sources),
    SIM_FORM(OP_OTHER, "digits", "u32", "", "T = T*9", .lane = join_digits),
    {0}};

typedef struct fixture {
    gs_arena arena;
    gsim_device *device;
    const sim_instruction *decoded; /* the instruction under test */
    uint32_t (*out)[WGMMA_RESULTS]; /* each thread's results */
} fixture;

static int set_up(void **state) {
    fixture *f = test_calloc(1, sizeof *f);
    *state = f;
    return gsim_device_create(&f->device) || gsim_start(f->device, 0) ||
           gsim_allocate(f->device, (void **)&f->out, THREADS * sizeof *f->out, GSIM_MANAGED, 0);
}

static int tear_down(void **state) {
    fixture *f = *state;
    gsim_device_destroy(f->device);
    gs_arena_free(&f->arena);
    test_free(f);
    return 0;
}

static void expect_success(int code) {
    if (code)
        fail_msg("%s", gsim_explain());
}

/* "{%d0, %d1, ...}" */
static const char *result_vector(gs_arena *arena, int count) {
    gs_text text = {.arena = arena};
    for (int k = 0; k < count; k++)
        gs_text_format(&text, "%s%%d%d", k ? ", " : "{", k);
    gs_text_add(&text, "}");
    return gs_text_string(&text);
}

/* Runs a kernel with that instruction, and stores its results %d0, %d1 and so on. %t is
 * threadIdx.x.
 */
static void run(fixture *f, const char *instruction, int result_count) {
    gs_text ptx = {.arena = &f->arena};
    gs_text_format(&ptx,
                   ".version 9.0 .target sm_75 .address_size 64\n"
                   ".entry k(.param .u64 out) { .reg .b32 %%t, %%d<%d>; .reg .b64 %%out;\n"
                   "mov.u32 %%t, %%tid.x; ld.param.u64 %%out, [out];\n"
                   "mad.wide.u32 %%out, %%t, %zu, %%out;\n"
                   "%s\n",
                   result_count, sizeof *f->out, instruction);
    for (int k = 0; k < result_count; k++)
        gs_text_format(&ptx, "st.global.u32 [%%out+%zu], %%d%d;\n", k * sizeof(uint32_t), k);
    gs_text_add(&ptx, "}");

    const char *text = gs_text_string(&ptx);
    const gsim_config config = {
        .grid = {1, 1, 1}, .block = {THREADS, 1, 1}, .values = (void *[]){&f->out}};
    gsim_program *program;
    gsim_kernel *kernel;
    gsim_stream *stream;
    expect_success(gsim_program_load(f->device, &program, &text, 1, 0));
    expect_success(gsim_program_kernel(program, 0, "k", &kernel));
    expect_success(gsim_stream_find(f->device, NULL, &stream));
    expect_success(gsim_launch(stream, kernel, &config));
    expect_success(gsim_stream_synchronize(stream));
    f->decoded = kernel->code.entry->instructions;
    while (f->decoded->op != OP_OTHER)
        f->decoded++;
}

static void ten_sources_and_four_types(void **state) {
    fixture *f = *state;
    run(f,
        "like_mma.sync.aligned.m16n8k16.row.col.u32.u16.s8.s32 {%d0, %d1, %d2, %d3},"
        " {%t, 0x10001, 0, 0}, {0, 0xFF}, {0, 0, %t, 1000};",
        MMA_RESULTS);
    const uint8_t types[] = {PTX_U32, PTX_U16, PTX_S8, PTX_S32, PTX_NO_TYPE};
    assert_memory_equal(f->decoded->types, types, sizeof types);
    assert_int_equal(f->decoded->result_count, MMA_RESULTS);
    assert_int_equal(f->decoded->source_count, MMA_SOURCES);
    /* As a u16, 0x10001 is 1. As an s8, 0xFF is -1. */
    for (int t = 0; t < THREADS; t++)
        for (int k = 0; k < MMA_RESULTS; k++)
            assert_int_equal(f->out[t][k], k + t + 2 * 1 + 6 * -1 + 9 * t + 10 * 1000);
}

static void many_results_and_modifiers(void **state) {
    fixture *f = *state;
    const char *results = result_vector(&f->arena, WGMMA_RESULTS);
    run(f, gs_format(&f->arena, "like_wgmma.m64n256k16.u32 %s, %%t, 500;", results), WGMMA_RESULTS);
    assert_int_equal(f->decoded->result_count, WGMMA_RESULTS);
    for (int t = 0; t < THREADS; t++)
        for (int k = 0; k < WGMMA_RESULTS; k++)
            assert_int_equal(f->out[t][k], k + t + 2 * 500);
}

static void a_definition_with_nine_sources(void **state) {
    fixture *f = *state;
    run(f, "digits.u32 %d0, {9, 8, 7, 6, 5, 4, 3, 0, %t};", 1);
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(f->out[t][0], 987654300 + t);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(ten_sources_and_four_types),
                                       TEST(many_results_and_modifiers),
                                       TEST(a_definition_with_nine_sources)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
