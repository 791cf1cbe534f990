/* A short pipeline of maps, reductions and a scan, with the time of each step. It standardises
 * an array, from a .npy file or random, and finds where the running sum of the result peaks. */
#include "check.h"

#include <math.h>

enum { MEAN, VARIANCE, STANDARDISE, RUNNING_SUM, PEAK, STEPS };

static gs_array *input(gs_stream *s, const char *path) {
    gs_array *x;
    if (path) {
        check(gs_array_load(s, &x, path));
    } else {
        check(gs_array_create(s, &x, GS_F32, GS_SHAPE(1 << 26), NULL));
        check(gs_random_normal(s, x, 2026, 20, 5, NULL));
    }
    if (gs_array_count(x) == 0 || gs_array_dtype(x) > GS_F64) {
        fprintf(stderr, "the demo needs at least one real number, and %s has none\n", path);
        exit(1);
    }
    return x;
}

int main(int argc, char **argv) {
    gs_stream *s;
    gs_device_info device = {.size = sizeof device};
    check(gs_stream_create(&s, NULL, NULL));
    check(gs_device_query(gs_stream_device(s), &device));
    gs_array *x = input(s, argc > 1 ? argv[1] : NULL);
    gs_array *z, *mean, *variance, *peak;
    int64_t n = gs_array_count(x);
    gs_dtype real = gs_array_itemsize(x) == 8 ? GS_F64 : GS_F32;
    check(gs_array_create(s, &z, real, gs_array_ndim(x), gs_array_shape(x), NULL));
    check(gs_array_create(s, &mean, real, 0, NULL, NULL));
    check(gs_array_create(s, &variance, real, 0, NULL, NULL));
    check(gs_array_create(s, &peak, GS_I64, 0, NULL, NULL));
    printf("%lld elements of %s on %s (%s)\n\n", (long long)n, gs_dtype_name(gs_array_dtype(x)),
           device.name, device.model);

    /* The mean and the variance never leave the device. The first round compiles the kernels,
     * and the last is the one whose times are printed. */
    gs_arg args[] = {gs_arg_array("x", x), gs_arg_real("share", 1 / (double)n),
                     gs_arg_array("mean", mean), gs_arg_array("variance", variance)};
    gs_event *events[STEPS + 1] = {NULL};
    for (int round = 0; round < 3; round++) {
        check(gs_event_record(s, &events[MEAN]));
        check(gs_map_reduce(s, mean, "x * share", args, 2, GS_SUM, NULL));
        check(gs_event_record(s, &events[VARIANCE]));
        check(gs_map_reduce(s, variance, "(x - mean) * (x - mean) * share", args, 3, GS_SUM, NULL));
        check(gs_event_record(s, &events[STANDARDISE]));
        check(gs_map(s, z, "(x - mean) * (variance > 0 ? rsqrt(variance) : 0)", args, 4, NULL));
        check(gs_event_record(s, &events[RUNNING_SUM]));
        check(gs_scan(s, z, z, GS_SUM, NULL));
        check(gs_event_record(s, &events[PEAK]));
        check(gs_reduce(s, peak, z, GS_ARGMAX, NULL));
        check(gs_event_record(s, &events[STEPS]));
    }

    const char *names[] = {"mean", "variance", "standardise", "running sum", "argmax"};
    size_t in = gs_array_itemsize(x);
    size_t out = gs_array_itemsize(z);
    size_t bytes[] = {in, in, in + out, 2 * out, out};
    for (int step = 0; step < STEPS; step++) {
        double seconds;
        check(gs_event_elapsed(events[step], events[step + 1], &seconds));
        printf("%-12s %9.3f ms %8.1f GB/s\n", names[step], seconds * 1e3,
               (double)n * (double)bytes[step] / seconds * 1e-9);
    }
    double m, v;
    int64_t position;
    check(gs_reduce_to_host(s, &m, GS_F64, mean, GS_SUM, NULL));
    check(gs_reduce_to_host(s, &v, GS_F64, variance, GS_SUM, NULL));
    check(gs_array_read(s, &position, sizeof position, peak));
    printf("\nmean %.6g, deviation %.6g; the running sum peaks at element %lld\n", m, sqrt(v),
           (long long)position);

    for (int step = 0; step <= STEPS; step++)
        gs_event_release(events[step]);
    gs_array *arrays[] = {x, z, mean, variance, peak};
    for (int k = 0; k < 5; k++)
        gs_array_release(arrays[k]);
    gs_stream_release(s);
    return 0;
}
