/* Several simulated devices in one process share nothing. */
#include "sim/sim.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* Each thread adds `step` to the variable `total`, and to *out. */
static const char text[] = ".version 9.0 .target sm_75 .address_size 64\n"
                           ".global .align 4 .u32 total;\n"
                           ".entry add(.param .u64 out, .param .u32 step) {\n"
                           "  .reg .b64 %at; .reg .b32 %step;\n"
                           "  ld.param.u64 %at, [out]; ld.param.u32 %step, [step];\n"
                           "  red.global.add.u32 [total], %step;\n"
                           "  red.global.add.u32 [%at], %step; }\n";

enum { BLOCKS = 8, THREADS = 64, ROUNDS = 50 };

typedef struct gpu {
    gsim_device *device;
    gsim_kernel *kernel;
    gsim_stream *stream;
    void *total; /* the module's variable */
    void *out;
    uint32_t step;
    uint32_t callbacks;
    int result;
} gpu;

static void open_gpu(gpu *g, int capability, uint32_t step) {
    gsim_program *program = NULL;
    size_t size;
    *g = (gpu){.step = step};
    assert_false(gsim_device_create(&g->device));
    assert_false(gsim_start(g->device, capability));
    assert_false(gsim_program_load(g->device, &program, (const char *[]){text}, 1, 0));
    assert_false(gsim_program_kernel(program, 0, "add", &g->kernel));
    assert_false(gsim_program_variable(program, 0, "total", &g->total, &size));
    assert_false(gsim_stream_create(g->device, &g->stream, 0));
    assert_false(gsim_allocate(g->device, &g->out, sizeof(uint32_t), GSIM_DEVICE, 0));
}

static int launch(gpu *g, gsim_stream *stream, void *out) {
    const gsim_config config = {
        .grid = {BLOCKS, 1, 1}, .block = {THREADS, 1, 1}, .values = (void *[]){&out, &g->step}};
    return gsim_launch(stream, g->kernel, &config);
}

/* UINT32_MAX if the copy fails. */
static uint32_t read_word(const gpu *g, const void *address) {
    uint32_t word;
    gsim_stream *legacy;
    const gsim_copy copy = {.to = {.data = &word},
                            .from = {.data = address, .must_be_reachable = true},
                            .width = sizeof word,
                            .rows = 1,
                            .slices = 1,
                            .call = GSIM_CALL_COPY};
    if (gsim_stream_find(g->device, NULL, &legacy) || gsim_transfer(legacy, &copy))
        return UINT32_MAX;
    return word;
}

static int set_up(void **state) {
    gpu *pair = calloc(2, sizeof *pair);
    *state = pair;
    if (!pair)
        return 1;
    open_gpu(&pair[0], 75, 1);
    open_gpu(&pair[1], 90, 1000);
    return 0;
}

static int tear_down(void **state) {
    gpu *pair = *state;
    gsim_device_destroy(pair[0].device);
    gsim_device_destroy(pair[1].device);
    free(pair);
    return 0;
}

static void count_callback(void *data, int fault) {
    gpu *g = data;
    g->callbacks += fault == 0;
}

/* It uses a created stream and the thread's own, which ends with the thread. */
static void *run_rounds(void *argument) {
    gpu *g = argument;
    gsim_stream *own;
    g->result = gsim_stream_find(g->device, (void *)CUDA_STREAM_PER_THREAD, &own);
    for (int round = 0; round < ROUNDS && !g->result; round++) {
        gsim_stream *stream = round % 2 ? own : g->stream;
        g->result = launch(g, stream, g->out) || gsim_stream_call(stream, count_callback, g);
    }
    return NULL;
}

static void both_run_at_once(void **state) {
    gpu *pair = *state;
    pthread_t threads[2];
    for (int k = 0; k < 2; k++)
        assert_false(pthread_create(&threads[k], NULL, run_rounds, &pair[k]));
    for (int k = 0; k < 2; k++) {
        gpu *g = &pair[k];
        pthread_join(threads[k], NULL);
        assert_int_equal(g->result, CUDA_SUCCESS);
        assert_int_equal(read_word(g, g->out), ROUNDS * BLOCKS * THREADS * g->step);
        assert_int_equal(read_word(g, g->total), ROUNDS * BLOCKS * THREADS * g->step);
        assert_int_equal(g->callbacks, ROUNDS);
    }
}

static void each_has_its_settings_and_limits(void **state) {
    const gpu *pair = *state;
    int majors[2];
    size_t heaps[2];
    assert_false(gsim_set_limit(pair[1].device, CUDA_LIMIT_MALLOC_HEAP_SIZE, 4096));
    for (int k = 0; k < 2; k++) {
        assert_false(gsim_attribute(pair[k].device, CUDA_COMPUTE_CAPABILITY_MAJOR, &majors[k]));
        assert_false(gsim_get_limit(pair[k].device, CUDA_LIMIT_MALLOC_HEAP_SIZE, &heaps[k]));
    }
    assert_int_equal(majors[0], 7);
    assert_int_equal(majors[1], 9);
    assert_int_equal(heaps[0], 8 << 20);
    assert_int_equal(heaps[1], 4096);
}

static void handles_belong_to_one_device(void **state) {
    gpu *own = *state;
    gpu *other = own + 1;
    gsim_stream *found;
    gsim_event *event;
    gsim_span span;
    assert_false(gsim_event_create(other->device, &event, true));
    assert_int_equal(gsim_stream_find(own->device, other->stream, &found),
                     CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(gsim_event_record(event, own->stream), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(launch(other, own->stream, own->out), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(gsim_free(own->device, other->out, 1 << GSIM_DEVICE, NULL),
                     CUDA_ERROR_INVALID_VALUE);
    assert_false(gsim_find(own->device, other->out, &span));
    assert_true(gsim_find(other->device, other->out, &span));
}

static void a_fault_and_a_reset_leave_the_other_alone(void **state) {
    gpu *faulty = *state;
    gpu *other = faulty + 1;
    assert_false(launch(other, other->stream, other->out));
    assert_false(launch(faulty, faulty->stream, other->out));
    assert_int_equal(gsim_stream_synchronize(faulty->stream), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(gsim_fault(other->device), CUDA_SUCCESS);
    gsim_reset(faulty->device);
    assert_int_equal(read_word(faulty, faulty->total), 0);
    assert_false(launch(other, other->stream, other->out));
    assert_int_equal(read_word(other, other->out), 2 * BLOCKS * THREADS * other->step);
}

static bool adds_once_more(gpu *g) {
    const uint32_t before = read_word(g, g->out);
    return launch(g, g->stream, g->out) == CUDA_SUCCESS &&
           read_word(g, g->out) == before + BLOCKS * THREADS * g->step;
}

static void both_work_in_the_child_of_a_fork(void **state) {
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer lets no such child start a thread */
#endif
    gpu *pair = *state;
    assert_true(adds_once_more(&pair[0]) && adds_once_more(&pair[1]));
    const pid_t child = fork();
    if (child == 0)
        _exit(adds_once_more(&pair[0]) && adds_once_more(&pair[1]) ? 0 : 1);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* Each device reserves terabytes of addresses, so this fails if one keeps them. */
static void a_destroyed_device_gives_back_its_addresses(void **state) {
    enum { MANY = 100 };
    (void)state;
    for (int k = 0; k < MANY; k++) {
        gpu g;
        open_gpu(&g, 75, 1);
        assert_false(launch(&g, g.stream, g.out));
        gsim_device_destroy(g.device);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(both_run_at_once),
        TEST(each_has_its_settings_and_limits),
        TEST(handles_belong_to_one_device),
        TEST(a_fault_and_a_reset_leave_the_other_alone),
        TEST(both_work_in_the_child_of_a_fork),
        cmocka_unit_test(a_destroyed_device_gives_back_its_addresses)};
    unsetenv("GRIDSTRIDE_SIM_ARCH");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
