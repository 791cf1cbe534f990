/* How keys compare: by the order of numbers, or by the user's expression. */
#ifndef GS_API_ORDER_H
#define GS_API_ORDER_H

#include "api/stage.h"

/* `comparison` may be NULL. Its arrays are kept from the outputs, either of which may be NULL. */
gs_status gs_order_read(gs_call *call, gs_order *order, gs_type type, bool descending,
                        const gs_comparison *comparison, const gs_array *const outputs[2]);

#endif
