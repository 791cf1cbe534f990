/* How a sort or a search compares its keys: in the order of numbers, or by the user's
 * expression. */
#ifndef GS_API_ORDER_H
#define GS_API_ORDER_H

#include "api/stage.h"

/* Describes the order of keys of `type`. `comparison` may be NULL. Any of its arrays that overlaps
 * one of the two outputs is copied first. Either output may be NULL. */
gs_status gs_order_read(gs_call *call, gs_order *order, gs_type type, bool descending,
                        const gs_comparison *comparison, const gs_array *const outputs[2]);

#endif
