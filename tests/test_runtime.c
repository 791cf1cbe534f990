/* What is best tested from C: streams, events, plans, ownership, threads and misuse. Each test runs
 * on every device that works here. */
#include <gridstride.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != GS_OK)                                                                       \
            fail_msg("%s", gs_last_error());                                                       \
    } while (0)

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal((call), (status));                                                        \
        if (!strstr(gs_last_error(), (words)))                                                     \
            fail_msg("\"%s\" lacks \"%s\"", gs_last_error(), (words));                             \
    } while (0)

#ifdef __SANITIZE_THREAD__
enum { N = 1 << 16 }; /* the sanitizer makes the simulator some fifty times slower */
#else
enum { N = 1 << 20 };
#endif

static const char *device;
static gs_stream *s;

static uint64_t bytes_held(void) {
    uint64_t now = 0;
    assert_ok(gs_memory_query(s, &now, NULL));
    return now;
}

static int open_stream(void **state) {
    (void)state;
    return (int)gs_stream_create(&s, device, NULL);
}

/* Every test must give back all of its memory. */
static int close_stream(void **state) {
    (void)state;
    bool leaked = bytes_held() != 0;
    gs_stream_release(s);
    return leaked;
}

/* How many calls keep a device busy while the test goes on. The simulator needs far fewer. */
static int busy_rounds(int usual) {
    return strcmp(device, "sim") == 0 ? usual / 10 : usual;
}

static gs_array *counting(gs_stream *stream, int64_t count) {
    gs_array *array;
    assert_ok(gs_array_create(stream, &array, GS_I64, GS_SHAPE(count), NULL));
    assert_ok(gs_iota(stream, array, gs_arg_int(NULL, 0), gs_arg_int(NULL, 1)));
    return array;
}

static int64_t sum(gs_stream *stream, const gs_array *array) {
    int64_t total = -1;
    assert_ok(gs_reduce_to_host(stream, &total, GS_I64, array, GS_SUM, NULL));
    return total;
}

static int64_t triangle(int64_t count) {
    return count * (count - 1) / 2;
}

static void devices_describe_themselves(void **state) {
    (void)state;
    gs_device_info info = {sizeof info};
    assert_ok(gs_device_query(device, &info));
    assert_string_equal(info.name, gs_stream_device(s));
    assert_true(info.processors > 0 && info.memory_bytes > 1 << 28 && *info.model);
    gs_stream *other = s;
    assert_fails(gs_stream_create(&other, "gpu", NULL), GS_ERROR_INVALID, "'gpu' is not a device");
    assert_null(other);
    assert_int_equal(gs_stream_create(&other, "cuda:99", NULL), GS_ERROR_UNAVAILABLE);
}

static void events_time_and_order_work(void **state) {
    (void)state;
    gs_stream *other;
    gs_event *start = NULL;
    gs_event *end = NULL;
    double seconds = 0;
    int reached = 0;
    assert_ok(gs_stream_create(&other, device, NULL));
    gs_array *x = counting(s, N);
    assert_int_equal(sum(s, x), triangle(N));
    assert_int_equal(sum(other, x), triangle(N));
    assert_ok(gs_event_record(s, &start));
    const int rounds = busy_rounds(200);
    for (int k = 0; k < rounds; k++)
        assert_ok(gs_map(s, x, "x + 1", GS_ARGS(gs_arg_array("x", x)), NULL));
    assert_ok(gs_event_record(s, &end));
    assert_ok(gs_stream_wait_event(other, end));
    assert_int_equal(sum(other, x), triangle(N) + rounds * (int64_t)N);
    assert_ok(gs_event_query(end, &reached));
    assert_ok(gs_event_elapsed(start, end, &seconds));
    assert_true(reached && seconds > 0);
    gs_event_release(start);
    gs_event_release(end);
    gs_stream_release(other);
    gs_array_release(x);
}

static void asynchronous_copies_go_through_pinned_memory(void **state) {
    (void)state;
    gs_array *x = counting(s, N);
    gs_array *pinned;
    assert_ok(gs_array_create(s, &pinned, GS_I64, GS_SHAPE(N),
                              GS_OPTIONS(gs_array_options, .memory = GS_MEMORY_PINNED)));
    int64_t *host = gs_array_data(pinned);
    assert_ok(gs_array_read_async(s, host, N * sizeof *host, x));
    assert_ok(gs_stream_wait(s));
    assert_int_equal(host[N - 1], N - 1);
    host[0] = 1000;
    assert_ok(gs_array_write_async(s, x, host, N * sizeof *host));
    assert_int_equal(sum(s, x), triangle(N) + 1000);
    gs_array_release(pinned);
    gs_array_release(x);
    assert_ok(gs_memory_trim(s));
}

/* The block is free for reuse on its own stream at once, unless the release waits for the other. */
static void memory_outlives_work_on_another_stream(void **state) {
    (void)state;
    gs_stream *other;
    assert_ok(gs_stream_create(&other, device, NULL));
    gs_array *x = counting(s, N);
    gs_array *total = counting(other, N);
    gs_array *reused;
    assert_ok(gs_stream_wait(s));
    const int rounds = busy_rounds(300);
    for (int k = 0; k < rounds; k++)
        assert_ok(gs_map(other, total, "t + x",
                         GS_ARGS(gs_arg_array("t", total), gs_arg_array("x", x)), NULL));
    gs_array_release(x);
    assert_ok(gs_array_create(s, &reused, GS_I64, GS_SHAPE(N), NULL));
    assert_ok(gs_iota(s, reused, gs_arg_int(NULL, 7), gs_arg_int(NULL, 0)));
    assert_int_equal(sum(other, total), (rounds + 1) * triangle(N));
    gs_stream_release(other);
    gs_array_release(total);
    gs_array_release(reused);
}

static void count_release(void *count) {
    ++*(int *)count;
}

static void foreign_memory_is_released_with_its_last_view(void **state) {
    (void)state;
    gs_array *owner = counting(s, 10);
    gs_array *wrapped;
    gs_array *view;
    char *data = gs_array_data(owner);
    int releases = 0;
    gs_wrap_options options = {sizeof options, .release = count_release, .owner = &releases};
    assert_fails(gs_array_wrap(s, &wrapped, data + 1, GS_I64, GS_SHAPE(9), &options),
                 GS_ERROR_INVALID, "not aligned");
    assert_ok(gs_array_wrap(s, &wrapped, data, GS_I64, GS_SHAPE(10), &options));
    assert_ok(gs_array_slice(&view, gs_array_retain(wrapped), 0, 8, GS_NONE, 1));
    gs_array_release(wrapped);
    gs_array_release(wrapped);
    assert_int_equal(sum(s, view), 17);
    assert_int_equal(releases, 0);
    gs_array_release(view);
    assert_int_equal(releases, 1);
    gs_array_release(owner);
}

static void plans_run_again_with_new_scalars(void **state) {
    (void)state;
    gs_array *x = counting(s, N);
    gs_array *most;
    gs_plan *plan;
    char name[] = "k";
    assert_ok(gs_plan_begin(s));
    assert_ok(gs_array_from_host(s, &most, &(int64_t){0}, GS_I64, 0, NULL, NULL));
    assert_ok(gs_reduce(s, most, x, GS_MAX, NULL));
    assert_fails(gs_map(s, x, "oops", NULL, 0, NULL), GS_ERROR_COMPILE, "'oops' is not defined");
    assert_ok(gs_map(s, x, "x == most ? x + k : x",
                     GS_ARGS(gs_arg_array("x", x), gs_arg_array("most", most), gs_arg_int(name, 1)),
                     NULL));
    assert_fails(gs_stream_wait(s), GS_ERROR_INVALID, "recording a plan");
    assert_fails(gs_plan_begin(s), GS_ERROR_INVALID, "already recording");
    assert_ok(gs_plan_end(s, &plan));
    gs_array_release(most);
    name[0] = '?';
    assert_int_equal(sum(s, x), triangle(N));

    uint64_t now, peak;
    assert_ok(gs_memory_query(s, NULL, NULL));
    for (int k = 1; k <= 10; k++) {
        assert_ok(gs_plan_run(s, plan));
        assert_ok(gs_plan_set(plan, gs_arg_int("k", k + 1)));
    }
    assert_ok(gs_memory_query(s, &now, &peak));
    assert_int_equal(peak, now);
    assert_int_equal(sum(s, x), triangle(N) + 55);
    assert_fails(gs_plan_set(plan, gs_arg_real("k", 0.5)), GS_ERROR_TYPE, "'k' takes an integer");
    assert_fails(gs_plan_set(plan, gs_arg_int("j", 0)), GS_ERROR_INVALID, "no scalar 'j'");

    gs_stream *other;
    assert_ok(gs_stream_create(&other, device, GS_OPTIONS(gs_stream_options, .cpu_threads = 5)));
    assert_ok(gs_plan_run(other, plan));
    gs_plan_release(plan);
    assert_int_equal(sum(other, x), triangle(N) + 66);
    gs_stream_release(other);
    gs_array_release(x);
}

static void a_plan_repeats_a_scan_and_a_named_fill(void **state) {
    (void)state;
    gs_array *x = counting(s, N);
    gs_plan *plan;
    assert_ok(gs_plan_begin(s));
    assert_ok(gs_fill(s, x, gs_arg_int("each", 0)));
    assert_ok(gs_scan(s, x, x, GS_SUM, GS_OPTIONS(gs_scan_options, .exclusive = 1)));
    assert_ok(gs_plan_end(s, &plan));
    for (int each = 1; each < 4; each++) {
        assert_ok(gs_plan_set(plan, gs_arg_int("each", each)));
        assert_ok(gs_plan_run(s, plan));
        assert_int_equal(sum(s, x), each * triangle(N));
    }
    gs_plan_release(plan);
    /* A recording that is never ended goes with its stream. */
    gs_stream *other;
    assert_ok(gs_stream_create(&other, device, NULL));
    assert_ok(gs_plan_begin(other));
    assert_ok(gs_scan(other, x, x, GS_SUM, NULL));
    gs_stream_release(other);
    gs_array_release(x);
}

typedef struct worker {
    pthread_t thread;
    const gs_array *shared;
    int number;
    bool succeeded;
} worker;

static void *work(void *argument) {
    worker *w = argument;
    gs_stream *own = NULL;
    gs_array *y = NULL;
    char code[32], wrong[32];
    snprintf(code, sizeof code, "x * %d + k", w->number % 3);
    snprintf(wrong, sizeof wrong, "unknown%d", w->number);
    bool good = gs_stream_create(&own, device, NULL) == GS_OK;
    for (int k = 0; good && k < busy_rounds(20); k++) {
        int64_t total = 0;
        good = !gs_array_create(own, &y, GS_I64, GS_SHAPE(N), NULL) &&
               !gs_map(own, y, code, GS_ARGS(gs_arg_array("x", w->shared), gs_arg_int("k", k)),
                       NULL) &&
               !gs_reduce_to_host(own, &total, GS_I64, y, GS_SUM, NULL) &&
               total == w->number % 3 * triangle(N) + (int64_t)k * N &&
               gs_map(own, y, wrong, NULL, 0, NULL) && strstr(gs_last_error(), wrong);
        gs_array_release(y);
    }
    gs_stream_release(own);
    w->succeeded = good;
    return NULL;
}

static void threads_use_their_own_streams_at_once(void **state) {
    (void)state;
    worker workers[6];
    gs_array *x = counting(s, N);
    assert_ok(gs_stream_wait(s));
    for (int k = 0; k < 6; k++) {
        workers[k] = (worker){.shared = x, .number = k};
        assert_int_equal(pthread_create(&workers[k].thread, NULL, work, &workers[k]), 0);
    }
    for (int k = 0; k < 6; k++)
        pthread_join(workers[k].thread, NULL);
    for (int k = 0; k < 6; k++)
        assert_true(workers[k].succeeded);
    gs_array_release(x);
}

static void options_of_other_releases_are_understood(void **state) {
    (void)state;
    gs_array *x = counting(s, 4);
    struct {
        gs_scan_options known;
        uint64_t future;
    } newer = {{sizeof newer, .exclusive = 1}, 0};
    gs_scan_options older = {offsetof(gs_scan_options, exclusive), .exclusive = 1};
    assert_ok(gs_scan(s, x, x, GS_SUM, &older));
    assert_int_equal(sum(s, x), 0 + 1 + 3 + 6);
    assert_ok(gs_scan(s, x, x, GS_SUM, &newer.known));
    assert_int_equal(sum(s, x), 0 + 0 + 1 + 4);
    newer.future = 1;
    assert_fails(gs_scan(s, x, x, GS_SUM, &newer.known), GS_ERROR_UNSUPPORTED, "newer than");
    assert_fails(gs_scan(s, x, x, GS_SUM, &(gs_scan_options){0}), GS_ERROR_INVALID,
                 "options->size is 0");
    gs_array_release(x);
}

static void misuse_gets_a_status(void **state) {
    (void)state;
    gs_array *x = counting(s, 4);
    gs_array *made = x;
    gs_struct *type;
    gs_arg one = gs_arg_int(NULL, 1);
    gs_status statuses[] = {
        gs_array_create(NULL, &made, GS_F32, GS_SHAPE(1), NULL),
        gs_array_create(s, NULL, GS_F32, GS_SHAPE(1), NULL),
        gs_array_create(s, &made, GS_F32, 1, NULL, NULL),
        gs_array_create(s, &made, GS_F32, GS_SHAPE(-1), NULL),
        gs_array_create(s, &made, (gs_dtype)99, GS_SHAPE(1), NULL),
        gs_array_create(s, &made, GS_STRUCT, GS_SHAPE(1), NULL),
        gs_array_from_host(s, &made, NULL, GS_F32, GS_SHAPE(1), NULL),
        gs_array_slice(&made, NULL, 0, 0, 1, 1),
        gs_array_load(s, &made, NULL),
        gs_array_save(s, "x.npy", NULL),
        gs_array_read(NULL, &made, 8, x),
        gs_struct_create(&type, "no good", 4, 4, NULL, 0),
        gs_struct_create(&type, "t", 8, 4, (gs_field[]){{"a", GS_F32, 0, 2}}, 1),
        gs_struct_create(&type, "t", 8, 4, (gs_field[]){{"a", GS_F32, 3, 0}}, 1),
        gs_fill(NULL, x, one),
        gs_fill(s, NULL, one),
        gs_fill(s, x, gs_arg_array(NULL, x)),
        gs_iota(s, x, one, gs_arg_complex(NULL, 0, 1)),
        gs_copy(s, x, NULL),
        gs_random_integers(NULL, x, 0, 0, 1, NULL),
        gs_map(s, x, NULL, NULL, 0, NULL),
        gs_map(s, x, "1", NULL, 2, NULL),
        gs_map(s, x, "1", &one, 1, NULL),
        gs_map(s, x, "y", GS_ARGS(gs_arg_array("y", NULL)), NULL),
        gs_map(s, x, "y", GS_ARGS(gs_arg_scalar("y", GS_F32, NULL)), NULL),
        gs_map(s, x, "y", GS_ARGS(gs_arg_int("y", 1), gs_arg_int("y", 2)), NULL),
        gs_reduce(NULL, x, x, GS_SUM, NULL),
        gs_reduce(s, x, NULL, GS_SUM, NULL),
        gs_scan(s, x, x, NULL, NULL),
        gs_scan(s, x, x, GS_OPTIONS(gs_op, .combine = "a + b"), NULL),
        gs_scan(s, x, x, GS_SUM, GS_OPTIONS(gs_scan_options, .axes = GS_AXIS(8))),
        gs_dot(s, x, x, NULL, NULL),
        gs_launch(s, NULL, NULL, NULL, 0),
        gs_plan_run(s, NULL),
        gs_event_wait(NULL),
        gs_stream_wait(NULL),
    };
    for (size_t k = 0; k < sizeof statuses / sizeof statuses[0]; k++)
        if (statuses[k] == GS_OK)
            fail_msg("call %zu was accepted", k);
    assert_null(made);
    assert_int_equal(sum(s, x), 6);
    gs_array_release(x);
    gs_array_release(NULL);
    gs_stream_release(NULL);
    gs_event_release(NULL);
    gs_struct_release(NULL);
    gs_plan_release(NULL);
    gs_module_release(NULL);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_stream, close_stream)
    const struct CMUnitTest tests[] = {
        TEST(devices_describe_themselves),
        TEST(events_time_and_order_work),
        TEST(asynchronous_copies_go_through_pinned_memory),
        TEST(memory_outlives_work_on_another_stream),
        TEST(foreign_memory_is_released_with_its_last_view),
        TEST(plans_run_again_with_new_scalars),
        TEST(a_plan_repeats_a_scan_and_a_named_fill),
        TEST(threads_use_their_own_streams_at_once),
        TEST(options_of_other_releases_are_understood),
        TEST(misuse_gets_a_status),
    };
    int failures = gs_device_name(0) == NULL;
    for (int k = 0; (device = gs_device_name(k)); k++)
        failures += cmocka_run_group_tests_name(device, tests, NULL, NULL);
    return failures != 0;
}
