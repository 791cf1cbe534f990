/* The 14 GPU Puzzles, each solved by one library call. The arrays have a million elements, or
 * the square of the argument. The data is small whole numbers, so every device prints exactly
 * the same totals. */
#include "check.h"

static gs_stream *s;
static gs_array *held[32];
static int held_count;

/* Makes an array that is released at the end. If `elements` is not NULL, it is the expression
 * that fills it. */
static gs_array *make(const char *elements, int ndim, const int64_t *shape) {
    gs_array **array = &held[held_count++];
    check(gs_array_create(s, array, GS_F32, ndim, shape, NULL));
    if (elements)
        check(gs_map(s, *array, elements, NULL, 0, NULL));
    return *array;
}

static void show(const char *puzzle, gs_status status, const gs_array *result) {
    double total;
    check(status);
    check(gs_reduce_to_host(s, &total, GS_F64, result, GS_SUM, NULL));
    printf("%-18s %.0f\n", puzzle, total);
}

#define A(array) gs_arg_array("a", array)
#define B(array) gs_arg_array("b", array)
#define ALONG(axis) GS_OPTIONS(gs_reduce_options, .axes = GS_AXIS(axis))

int main(int argc, char **argv) {
    const int64_t side = argc > 1 ? strtoll(argv[1], NULL, 10) : 1024;
    if (side < 2 || side > 1024) {
        fprintf(stderr, "usage: puzzles [SIDE, from 2 to 1024]\n");
        return 2;
    }
    const int64_t n = side * side;
    check(gs_stream_create(&s, NULL, NULL));
    gs_array *a = make("i % 7", GS_SHAPE(n));
    gs_array *b = make("i % 5", GS_SHAPE(n));
    gs_array *odd = make("i % 7", GS_SHAPE(n - 1));
    gs_array *filter = make("i", GS_SHAPE(4));
    gs_array *square = make("i % 7", GS_SHAPE(side, side));
    gs_array *column = make("i", GS_SHAPE(side, 1));
    gs_array *row = make("i", GS_SHAPE(1, side));
    gs_array *right = make("i % 5", GS_SHAPE(side, side));
    gs_array *out = make(NULL, GS_SHAPE(n));
    gs_array *odd_out = make(NULL, GS_SHAPE(n - 1));
    gs_array *grid = make(NULL, GS_SHAPE(side, side));
    gs_array *line = make(NULL, GS_SHAPE(side));
    gs_array *one = make(NULL, 0, NULL);

    /* Puzzles 3 and 6 to 8 teach bounds checks, blocks and shared memory, which the library
     * handles by itself. */
    show("1 map", gs_map(s, out, "a + 10", GS_ARGS(A(a)), NULL), out);
    show("2 zip", gs_map(s, out, "a + b", GS_ARGS(A(a), B(b)), NULL), out);
    show("3 guards", gs_map(s, odd_out, "a + 10", GS_ARGS(A(odd)), NULL), odd_out);
    show("4 map 2-D", gs_map(s, grid, "a + 10", GS_ARGS(A(square)), NULL), grid);
    show("5 broadcast", gs_map(s, grid, "a + b", GS_ARGS(A(column), B(row)), NULL), grid);
    show("6 blocks", gs_map(s, out, "a + 10", GS_ARGS(A(b)), NULL), out);
    show("7 blocks 2-D", gs_map(s, grid, "a + 10", GS_ARGS(A(right)), NULL), grid);
    show("8 shared", gs_map(s, out, "a + 10", GS_ARGS(A(a)), NULL), out);

    /* Pooling sums an element and the two before it. The convolution looks forward. */
    gs_window_options zeros = {.size = sizeof zeros, .boundary = GS_BOUNDARY_ZERO, .origin = {2}};
    show("9 pooling", gs_pool(s, out, a, GS_POOL_SUM, GS_SHAPE(3), &zeros), out);
    show("10 dot product", gs_dot(s, one, a, b, NULL), one);
    zeros.origin[0] = 0;
    show("11 convolution", gs_correlate(s, out, a, filter, &zeros), out);
    show("12 prefix sum", gs_scan(s, out, a, GS_SUM, NULL), out);
    show("13 axis sum", gs_reduce(s, line, square, GS_SUM, ALONG(1)), line);
    show("14 matmul", gs_matmul(s, grid, square, right, NULL), grid);

    while (held_count)
        gs_array_release(held[--held_count]);
    gs_stream_release(s);
    return 0;
}
