/* y = a x + y, and its sum, on the best device. */
#include <gridstride.h>
#include <stdio.h>

int main(void) {
    gs_stream *s = NULL;
    gs_array *x = NULL, *y = NULL;
    double sum;
    int failed =
        gs_stream_create(&s, NULL, NULL) ||
        gs_array_create(s, &x, GS_F32, GS_SHAPE(1000000), NULL) ||
        gs_array_create(s, &y, GS_F32, GS_SHAPE(1000000), NULL) ||
        gs_iota(s, x, gs_arg_int(NULL, 0), gs_arg_int(NULL, 1)) ||
        gs_fill(s, y, gs_arg_real(NULL, 1)) ||
        gs_map(s, y, "a * x + y",
               GS_ARGS(gs_arg_real("a", 2), gs_arg_array("x", x), gs_arg_array("y", y)), NULL) ||
        gs_reduce_to_host(s, &sum, GS_F64, y, GS_SUM, NULL);
    if (failed)
        fprintf(stderr, "%s\n", gs_last_error());
    else
        printf("%.0f\n", sum);
    gs_array_release(x);
    gs_array_release(y);
    gs_stream_release(s);
    return failed;
}
