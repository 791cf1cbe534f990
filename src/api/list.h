/* What filters, unique and reduce-by-key share: a result whose length depends on the data. */
#ifndef GS_API_LIST_H
#define GS_API_LIST_H

#include "api/element.h"
#include "api/stage.h"

/* The length of a result. Kernels write it to `data`, and it is then copied to wherever the caller
 * wants it. */
typedef struct gs_length {
    int64_t *host;         /* the user's `count`, or NULL */
    const gs_array *array; /* the user's `options.count`, or NULL */
    int64_t *data;         /* scratch memory on the device */
} gs_length;

/* Checks `length->array`, and allocates `length->data`. */
gs_status gs_length_open(gs_call *call, gs_length *length);

/* Adds a task that stores `value` at `data` on the device. */
gs_status gs_length_set(gs_call *call, int64_t *data, int64_t value);

/* Adds the copies of the length to the user. If one goes to the host, the call will block. */
gs_status gs_length_close(gs_call *call, const gs_length *length);

/* Makes a list that writes into `view`, a flat view or copy of `dst`. After adding the work that
 * fills the list, pass `view` to gs_stage_finish. `count` is on the device, or NULL. */
gs_status gs_list_open(gs_call *call, const gs_array *dst, int64_t *count, gs_array *view,
                       gs_list *list);

/* Builds a selection from a parsed test, whose arrays must broadcast to `shape`. If elements are
 * kept, they come from the test's last argument, which the caller must have marked as used. */
gs_status gs_selection_build(gs_element *element, const gs_shape *shape, gs_keep keeps,
                             gs_selection **selection);

#endif
