/* What filters, unique and reduce-by-key share: a result whose length depends on the data. */
#ifndef GS_API_LIST_H
#define GS_API_LIST_H

#include "api/element.h"
#include "api/stage.h"

/* The length of a result. Kernels write it to `data`, and it is then copied to wherever the caller
 * wants it. If only the host wants it, `data` is pinned memory, which saves a copy by the device.
 */
typedef struct gs_length {
    int64_t *host;         /* the user's `count`, or NULL */
    const gs_array *array; /* the user's `options.count`, or NULL */
    bool is_read;          /* kernels read it too, so it must be in the device's own memory */
    int64_t *data;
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

/* Adds a copy into `dst` of the elements of `src` where the packed bools `marks` are true, or of
 * their positions if `src` is NULL. `count` is on the device, or is NULL. */
gs_status gs_select_marked(gs_call *call, const gs_array *dst, int64_t *count,
                           const gs_array *marks, const gs_array *src);

#endif
