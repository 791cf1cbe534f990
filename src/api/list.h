/* Results whose length depends on the data: what filters and the algorithms on runs share. */
#ifndef GS_API_LIST_H
#define GS_API_LIST_H

#include "api/element.h"
#include "api/stage.h"

/* A length on the device, and the places where the caller wants it, of which either may be NULL. */
typedef struct gs_length {
    int64_t *host;
    const gs_array *array;
    int64_t *data;
} gs_length;

gs_status gs_length_open(gs_call *call, gs_length *length);
gs_status gs_length_set(gs_call *call, int64_t *data, int64_t value);
gs_status gs_length_close(gs_call *call, const gs_length *length);

/* A list over `dst`, by way of `view`, which goes to gs_stage_finish afterwards. */
gs_status gs_list_open(gs_call *call, const gs_array *dst, int64_t *count, gs_array *view,
                       gs_list *list);

/* Builds the job of a parsed test, which must have `shape`. Elements are kept from its last
 * argument, which must be marked as used. */
gs_status gs_selection_build(gs_element *element, const gs_shape *shape, int keeps,
                             gs_selection **selection);

#endif
