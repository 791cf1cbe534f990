/* Algorithms. Each takes any view, broadcasts its inputs as NumPy does, and converts its result to
 * the destination's type. docs/expressions.md has the dialect and docs/numerics.md the rules. */
#ifndef GRIDSTRIDE_ALGORITHM_H
#define GRIDSTRIDE_ALGORITHM_H

#include "arg.h"

/* ---- Making values */

/* Sets every element to a scalar argument, which needs a name only for gs_plan_set. */
GS_API gs_status gs_fill(gs_stream *stream, gs_array *dst, gs_arg value);

/* Element i, in C order, becomes start + i * step: computed in 64-bit integers if both are
 * integers, else in double precision. */
GS_API gs_status gs_iota(gs_stream *stream, gs_array *dst, gs_arg start, gs_arg step);

/* Copies, converting between types. Either array may be on "cpu" while the stream is on a GPU; the
 * call then blocks. */
GS_API gs_status gs_copy(gs_stream *stream, gs_array *dst, const gs_array *src);

/* Element i, in C order, is draw number offset + i of the sequence that `seed` picks, with the same
 * bits on every device and in every release. In a plan, each run takes new draws; see gs_plan_run.
 */
typedef struct gs_random_options {
    uint64_t size;
    uint64_t offset;
} gs_random_options;

/* Floats in [low, high), and normal ones. Each part of a complex number is drawn on its own. */
GS_API gs_status gs_random_uniform(gs_stream *stream, gs_array *dst, uint64_t seed, double low,
                                   double high, const gs_random_options *options);
GS_API gs_status gs_random_normal(gs_stream *stream, gs_array *dst, uint64_t seed, double mean,
                                  double deviation, const gs_random_options *options);

/* Integers or bools in [low, high], which must fit the type. For GS_U64 both are read as unsigned.
 */
GS_API gs_status gs_random_integers(gs_stream *stream, gs_array *dst, uint64_t seed, int64_t low,
                                    int64_t high, const gs_random_options *options);

/* ---- Expressions. Their text is code: it is compiled and run with your rights. */

typedef struct gs_code_options {
    uint32_t size;
    uint32_t fast_math;              /* 1 trades accuracy for speed */
    const char *header;              /* C text to compile first, such as "#include \"my.h\"" */
    const char *const *include_dirs; /* ends with NULL; the working directory is searched too */
} gs_code_options;

/* Runs `code` once for each element of the broadcast shape, in no given order. With a `dst`, the
 * code ends in an expression whose value is stored there: "a * x + y". With or without one, it may
 * assign to named arrays: "u = x + y; v = x - y". Outputs must have the full shape and must not
 * overlap each other. A new expression blocks while it is compiled. */
GS_API gs_status gs_map(gs_stream *stream, gs_array *dst, const char *code, const gs_arg *args,
                        size_t arg_count, const gs_code_options *options);

/* Gives the type and shape that suit the value of `code`, and runs nothing. */
GS_API gs_status gs_map_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                               const char *code, const gs_arg *args, size_t arg_count,
                               const gs_code_options *options);

/* Runs the statements in `body` for each i in [0, count), in parallel. An array is a pointer to its
 * elements in C order, and a 0-d array is a variable. Indices are not checked, overlapping arrays
 * are not copied, and iterations that touch one element need atomics. */
GS_API gs_status gs_parallel_for(gs_stream *stream, int64_t count, const char *body,
                                 const gs_arg *args, size_t arg_count,
                                 const gs_code_options *options);

/* ---- Reductions and scans. The same input gives the same bits on every run on one device. */

typedef enum gs_op_kind {
    GS_OP_CUSTOM = 0,
    GS_OP_SUM = 1,
    GS_OP_PROD = 2,
    GS_OP_MIN = 3,
    GS_OP_MAX = 4,
    GS_OP_ARGMIN = 5, /* the first such position among the folded elements, in C order */
    GS_OP_ARGMAX = 6,
    GS_OP_ANY = 7,
    GS_OP_ALL = 8
} gs_op_kind;

/* A custom operator works in the destination's type, a struct of up to 256 bytes included:
 * GS_OPTIONS(gs_op, .combine = "a ^ b", .identity = "0"). */
typedef struct gs_op {
    uint32_t size;
    gs_op_kind kind;
    const char *combine;  /* an associative expression of `a` and the later `b` */
    const char *identity; /* an expression that changes nothing on either side */
    uint64_t commutative; /* 1 promises that a and b may be swapped, which can be faster */
} gs_op;

/* A built-in operator, or NULL for a kind that is none. */
GS_API const gs_op *gs_op_builtin(gs_op_kind kind);
#define GS_SUM gs_op_builtin(GS_OP_SUM)
#define GS_PROD gs_op_builtin(GS_OP_PROD)
#define GS_MIN gs_op_builtin(GS_OP_MIN)
#define GS_MAX gs_op_builtin(GS_OP_MAX)
#define GS_ARGMIN gs_op_builtin(GS_OP_ARGMIN)
#define GS_ARGMAX gs_op_builtin(GS_OP_ARGMAX)
#define GS_ANY gs_op_builtin(GS_OP_ANY)
#define GS_ALL gs_op_builtin(GS_OP_ALL)

/* The type that NumPy gives to a fold of `dtype`: 64 bits for a sum of integers, and so on. */
GS_API gs_dtype gs_op_result(const gs_op *op, gs_dtype dtype);

/* An axis, as a member of a set: GS_AXIS(0) | GS_AXIS(-1). The empty set means all of them. */
#define GS_AXIS(k) ((k) >= -GS_MAX_DIMS && (k) < GS_MAX_DIMS ? 1u << (((k) + 16) & 31) : 1u << 31)

typedef struct gs_reduce_options {
    uint32_t size;
    uint32_t axes;
    const gs_code_options *code; /* for the operator and the fused map */
} gs_reduce_options;

/* Folds `src` along the axes. `dst` has the other axes, with or without 1 in place of each folded
 * one. Folding no elements gives the identity; for min, max, argmin and argmax it is an error. */
GS_API gs_status gs_reduce(gs_stream *stream, gs_array *dst, const gs_array *src, const gs_op *op,
                           const gs_reduce_options *options);

/* Folds all of `src` into one value of `dtype` on the host, and blocks until it is there. */
GS_API gs_status gs_reduce_to_host(gs_stream *stream, void *result, gs_dtype dtype,
                                   const gs_array *src, const gs_op *op,
                                   const gs_reduce_options *options);

/* Folds the values of an expression, which may write no array, without storing them. Since they are
 * not stored they are not narrowed: arithmetic on 8- and 16-bit integers gives `int`, as in C. */
GS_API gs_status gs_map_reduce(gs_stream *stream, gs_array *dst, const char *code,
                               const gs_arg *args, size_t arg_count, const gs_op *op,
                               const gs_reduce_options *options);

/* As gs_map_result, for gs_map_reduce and gs_map_scan: gives the type that suits their `dst`, and
 * the shape of the values before they are folded. */
GS_API gs_status gs_map_fold_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                                    const char *code, const gs_arg *args, size_t arg_count,
                                    const gs_op *op, const gs_code_options *options);

/* Sums the products of two arrays of one shape along the axes. Neither is conjugated. */
GS_API gs_status gs_dot(gs_stream *stream, gs_array *dst, const gs_array *x, const gs_array *y,
                        const gs_reduce_options *options);

/* The type that suits gs_dot of these two types, or 0 if they have no product. */
GS_API gs_dtype gs_dot_result(gs_dtype x, gs_dtype y);

typedef struct gs_scan_options {
    uint32_t size;
    uint32_t axes;
    const gs_code_options *code;
    uint64_t exclusive; /* 1 leaves each element out of its own result, so the identity is first */
} gs_scan_options;

/* Running folds along the axes, in C order. `dst` has the shape of `src`, or may be flat if all
 * axes are scanned. Scanning in place needs no copy. */
GS_API gs_status gs_scan(gs_stream *stream, gs_array *dst, const gs_array *src, const gs_op *op,
                         const gs_scan_options *options);

/* Scans the values of an expression, which may write no array, without storing them. */
GS_API gs_status gs_map_scan(gs_stream *stream, gs_array *dst, const char *code, const gs_arg *args,
                             size_t arg_count, const gs_op *op, const gs_scan_options *options);

#endif
