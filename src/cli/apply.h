/* `gridstride apply`: what its command line asks for, and the operations that it offers. */
#ifndef GS_CLI_APPLY_H
#define GS_CLI_APPLY_H

#include "cli/cli.h"

/* Options that only some operations take. */
enum { TAKES_AXIS = 1, TAKES_SCAN = 2, TAKES_CODE = 4 };

typedef struct apply_request apply_request;

typedef struct apply_operation {
    const char *name;
    gs_status (*run)(const apply_request *request, gs_array **result);
    int files; /* 0 for an expression and its named values */
    unsigned takes;
    gs_op_kind kind;
} apply_operation;

struct apply_request {
    const apply_operation *operation;
    gs_stream *stream;
    const char *expression;
    gs_arg args[GS_MAX_ARGS];
    size_t arg_count;
    uint32_t axes;
    gs_dtype dtype; /* of the result, or 0 for the natural one */
    const gs_op *scan_op;
    bool exclusive;
    gs_code_options code;
};

/* The operation of that name, or NULL. */
const apply_operation *apply_find(const char *name);

#endif
