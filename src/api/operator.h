/* The operator of a fold: the types that it works in, and its source text. */
#ifndef GS_API_OPERATOR_H
#define GS_API_OPERATOR_H

#include "api/internal.h"
#include "dialect/translate.h"

/* The operator's name for messages, such as "sum". */
const char *gs_op_name(gs_op_kind kind);

/* Checks the user's operator, and copies it. */
gs_status gs_op_read(gs_op *ours, const gs_op *op);

/* Gives the type that values are converted to before they are folded, and sets `fold->op`. `source`
 * is the values' own type, with dtype 0 if that is not known, and `result` is the destination's.
 * `fold->exclusive` must already be set. */
gs_status gs_fold_value_type(gs_fold *fold, const gs_op *op, gs_type source, gs_type result,
                             gs_type *value);

/* Call this after gs_fold_value_type. Sets the fold's other fields that describe the operator, and
 * the closing text of its job. */
gs_status gs_fold_describe(gs_fold *fold, gs_unit *unit, const gs_op *op, gs_type value,
                           gs_type result);

#endif
