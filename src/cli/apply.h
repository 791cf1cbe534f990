/* `gridstride apply`: what its command line asks for, and the operations that it offers. */
#ifndef GS_CLI_APPLY_H
#define GS_CLI_APPLY_H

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
    APPLY_OPTIONS
} apply_option;

#define TAKES(option) (1u << (option))

/* Numbers that were given with commas between them. */
typedef struct apply_list {
    int count;
    int64_t at[GS_MAX_DIMS];
} apply_list;

typedef enum apply_mode { MODE_VALID, MODE_SAME, MODE_FULL } apply_mode;

typedef struct apply_request apply_request;

typedef struct apply_operation {
    const char *name;
    gs_status (*run)(const apply_request *request, gs_array **result);
    int files; /* 0 for an expression and its named values */
    unsigned takes;
    gs_op_kind kind;
    int more_files; /* that may follow */
} apply_operation;

struct apply_request {
    const apply_operation *operation;
    gs_stream *stream;
    const char *expression;
    gs_arg args[GS_MAX_ARGS];
    size_t arg_count;
    uint32_t axes;
    gs_dtype dtype; /* of the result, or 0 for the natural one */
    unsigned given; /* TAKES() of each option that was */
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

static inline const gs_array *apply_input(const apply_request *request, int k) {
    return request->args[k].pointer;
}

/* A result of the type that was asked for; or else of the natural one, or of that of `like`. */
gs_status apply_create(const apply_request *request, gs_array **result, gs_dtype natural, int ndim,
                       const int64_t *shape);
gs_status apply_create_like(const apply_request *request, gs_array **result, const gs_array *like,
                            int ndim, const int64_t *shape);

/* For a cause that the command finds: prints it, and gives APPLY_REPORTED. */
#define APPLY_REPORTED ((gs_status)-1)
gs_status apply_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* apply_ordering.c and apply_windows.c. The caller releases the result even after a failure. */
typedef gs_status apply_function(const apply_request *request, gs_array **result);
apply_function apply_filter, apply_count, apply_find_first, apply_sort, apply_argsort, apply_unique,
    apply_reverse, apply_transpose, apply_histogram, apply_correlate, apply_convolve, apply_pool;

/* The operation of that name, or NULL. */
const apply_operation *apply_find(const char *name);

#endif
