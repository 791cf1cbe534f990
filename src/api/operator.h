/* A fold's operator: the types that it works in, and its text. */
#ifndef GS_API_OPERATOR_H
#define GS_API_OPERATOR_H

#include "api/internal.h"
#include "dialect/translate.h"

const char *gs_op_name(gs_op_kind kind);

/* Checks the user's operator, and copies it. */
gs_status gs_op_read(gs_op *ours, const gs_op *op);

/* The type that values are converted to before they are folded. `source` is their own, or has
 * dtype 0 if that is not known. `fold` says whether it is an exclusive scan, and has its `op` set.
 */
gs_status gs_fold_value_type(gs_fold *fold, const gs_op *op, gs_type source, gs_type result,
                             gs_type *value);

/* Sets the rest of what the fold says about its operator, and the job's closing text. */
gs_status gs_fold_describe(gs_fold *fold, gs_unit *unit, const gs_op *op, gs_type value,
                           gs_type result);

#endif
