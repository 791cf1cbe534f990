/* `gridstride apply` runs one of the library's algorithms on .npy files.
 *
 * command.c turns the command line into a request. Each operation then works out the type and shape
 * of its result as NumPy would, creates the result, and calls the library's public function. */
#ifndef GS_CLI_APPLY_APPLY_H
#define GS_CLI_APPLY_APPLY_H

#include "base/error.h"
#include "cli/cli.h"

/* Options that only some operations take. */
typedef enum apply_option {
    AXIS,
    EXCLUSIVE,
    OP,
    HEADER,
    FAST_MATH,
    DESCENDING,
    INDICES,
    CONSECUTIVE,
    ORDER,
    BINS,
    RANGE,
    MODE,
    BOUNDARY,
    WINDOW,
    STRIDE,
    APPLY_OPTION_COUNT
} apply_option;

/* A set of those options is a mask of these bits. */
#define OPTION_BIT(option) (1u << (option))

/* A window, and so a stride, has at most this many dimensions. */
enum { APPLY_MAX_WINDOW_DIMS = 3 };

/* Numbers that were given with commas between them. */
typedef struct apply_list {
    int count;
    int64_t items[GS_MAX_DIMS];
} apply_list;

/* NumPy's modes for a sliding window. */
typedef enum apply_mode { MODE_VALID, MODE_SAME, MODE_FULL } apply_mode;

typedef struct apply_request apply_request;

/* Runs an operation. The caller releases the result, even after a failure. */
typedef gs_status apply_function(const apply_request *request, gs_array **result);

typedef struct apply_operation {
    const char *name;
    apply_function *run;
    int files; /* how many it needs; 0 if it takes an expression and named values instead */
    int optional_files; /* how many more may follow */
    unsigned options;   /* the mask of those that it takes */
    gs_op_kind kind;    /* if it is a reduction */
} apply_operation;

struct apply_request {
    const apply_operation *operation;
    gs_stream *stream;
    const char *expression;
    gs_arg args[GS_MAX_ARGS]; /* the files and numbers, in the command line's order */
    size_t arg_count;
    uint32_t axes;
    gs_dtype dtype; /* of the result, or 0 for the operation's own choice */
    unsigned given; /* the mask of the options that were given */
    const gs_op *scan_op;
    gs_pool_kind pool_kind;
    apply_list order, window, stride;
    int64_t bins;
    double range[2];
    apply_mode mode;
    gs_matmul_mode matmul_mode;
    gs_boundary boundary;
    gs_code_options code;
};

/* Returns the array that is argument `k`. */
static inline const gs_array *apply_input(const apply_request *request, int k) {
    return request->args[k].pointer;
}

/* Whether the option was given. */
static inline bool apply_has(const apply_request *request, apply_option option) {
    return request->given & OPTION_BIT(option);
}

/* ---- operations.c */

/* Returns the operation of that name, or NULL. */
const apply_operation *apply_operation_named(const char *name);

/* Creates a result of the type that --dtype names, or else of the type `natural`. */
gs_status apply_create(const apply_request *request, gs_array **result, gs_dtype natural, int ndim,
                       const int64_t *shape);

/* Creates a result of the type that --dtype names, or else of the type of `like`, which may be a
 * struct. */
gs_status apply_create_like(const apply_request *request, gs_array **result, const gs_array *like,
                            int ndim, const int64_t *shape);

/* Prints an error that the command found, not the library. It returns APPLY_REPORTED, which tells
 * the caller that there is nothing more to print. */
#define APPLY_REPORTED ((gs_status)-1)
gs_status apply_fail(const char *format, ...) GS_PRINTF(1, 2);

/* ---- ordering.c */

/* Replaces a flat result with a view of its elements from `first` up to `end`. */
gs_status apply_keep_part(gs_array **result, int64_t first, int64_t end);

apply_function apply_filter, apply_count, apply_find_first, apply_sort, apply_argsort, apply_unique,
    apply_reverse, apply_transpose, apply_histogram;

/* ---- windows.c */

apply_function apply_correlate, apply_convolve, apply_pool;

/* ---- print.c */

/* Prints an array much as NumPy does. A large one is printed only in part, unless `whole` is set.
 */
gs_status apply_print(gs_stream *stream, const gs_array *array, bool whole);

#endif
