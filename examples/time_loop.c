/* A plan: three calls are recorded once, and then run many times with little overhead. Each
 * step's norm goes to the next kernel without a trip to the host.
 *
 * The loop is the power method on the 1-D Laplacian, whose largest eigenvalue is
 *
 *     2 + 2 cos(pi / (N + 1))
 */
#include "check.h"

int main(void) {
    enum { N = 20 };
    gs_stream *s;
    gs_array *padded, *left, *v, *right, *w, *square;
    check(gs_stream_create(&s, NULL, NULL));

    /* The vector has a zero at each end. `left` and `right` are views of it, shifted by one. */
    check(gs_array_from_host(s, &padded, (double[N + 2]){0, 1}, GS_F64, GS_SHAPE(N + 2), NULL));
    check(gs_array_slice(&left, padded, 0, 0, -2, 1));
    check(gs_array_slice(&v, padded, 0, 1, -1, 1));
    check(gs_array_slice(&right, padded, 0, 2, GS_NONE, 1));
    check(gs_array_create(s, &w, GS_F64, GS_SHAPE(N), NULL));
    check(gs_array_create(s, &square, GS_F64, 0, NULL, NULL));

    gs_plan *step;
    check(gs_plan_begin(s));
    check(gs_map(
        s, w, "2 * v - left - right",
        GS_ARGS(gs_arg_array("v", v), gs_arg_array("left", left), gs_arg_array("right", right)),
        NULL));
    check(gs_dot(s, square, w, w, NULL));
    check(gs_map(s, v, "w / sqrt(square)",
                 GS_ARGS(gs_arg_array("w", w), gs_arg_array("square", square)), NULL));
    check(gs_plan_end(s, &step));
    for (int k = 0; k < 2000; k++)
        check(gs_plan_run(s, step));

    double eigenvalue;
    check(gs_map(s, square, "sqrt(x)", GS_ARGS(gs_arg_array("x", square)), NULL));
    check(gs_array_read(s, &eigenvalue, sizeof eigenvalue, square));
    printf("%.9f\n", eigenvalue);

    gs_plan_release(step);
    gs_array *arrays[] = {padded, left, v, right, w, square};
    for (int k = 0; k < 6; k++)
        gs_array_release(arrays[k]);
    gs_stream_release(s);
    return 0;
}
