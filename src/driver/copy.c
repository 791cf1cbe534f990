/* Copies and fills. A skin turns each of CUDA's many spellings into one gsim_copy, and this decides
 * which of the rules in sim/wait_rules.c says how long the call waits. */
#include "driver/internal.h"

gsim_side drv_pitched_side(const void *data, size_t row_pitch, size_t rows_in_slice,
                           drv_xyz position) {
    const size_t slice_pitch = row_pitch * rows_in_slice;
    const size_t offset = position.z * slice_pitch + position.y * row_pitch + position.x;
    return (gsim_side){.data = (const void *)((uintptr_t)data + offset),
                       .row_pitch = row_pitch,
                       .slice_pitch = slice_pitch};
}

bool drv_has_valid_pitches(const gsim_copy *copy) {
    if (copy->rows <= 1)
        return true;
    if (copy->to.row_pitch < copy->width)
        return false;
    return copy->is_fill || copy->from.row_pitch >= copy->width;
}

static gsim_call family_of(const drv_context *context, drv_order order) {
    if (order.is_async)
        return GSIM_CALL_COPY_ASYNC;
    return context->flags & CUDA_CTX_SYNC_MEMOPS ? GSIM_CALL_COPY_SYNCED : GSIM_CALL_COPY;
}

int drv_transfer(const drv_context *context, gsim_copy copy, drv_order order) {
    gsim_stream *stream;
    DRV_TRY(drv_find_stream(context, order.stream, &stream));
    DRV_NEED(drv_has_valid_pitches(&copy));
    copy.call = family_of(context, order);
    return gsim_transfer(stream, &copy);
}
