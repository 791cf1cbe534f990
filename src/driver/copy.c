/* Copies and fills. A skin turns each of CUDA's many spellings into one gsim_copy, and this decides
 * which of the rules in sim/wait_rules.c says how long the call waits. */
#include "driver/capture.h"
#include "driver/internal.h"

gsim_side drv_pitched_side(const void *data, size_t row_pitch, size_t rows_in_slice,
                           drv_xyz position) {
    const size_t slice_pitch = row_pitch * rows_in_slice;
    const size_t offset = position.z * slice_pitch + position.y * row_pitch + position.x;
    return (gsim_side){.data = (const void *)((uintptr_t)data + offset),
                       .row_pitch = row_pitch,
                       .slice_pitch = slice_pitch};
}

drv_xyz drv_shape_of_side(const gsim_copy *copy, const gsim_side *side) {
    const size_t pitch = side->row_pitch ? side->row_pitch : copy->width;
    return (drv_xyz){.x = pitch, .y = copy->slices > 1 ? side->slice_pitch / pitch : copy->rows};
}

bool drv_is_in_device(const drv_context *context, const gsim_side *side) {
    gsim_span span;
    if (!drv_find_allocation(context, side->data, &span))
        return side->must_be_reachable; /* a graph's own memory, or memory that has been freed */
    return !drv_is_page_locked(&span);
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
    bool is_captured = false;
    DRV_TRY(order.is_async ? drv_find_work_stream(context, order.stream, &stream, &is_captured)
                           : drv_find_uncaptured_stream(context, order.stream, &stream));
    DRV_NEED(drv_has_valid_pitches(&copy));
    if (is_captured)
        return drv_capture_transfer(stream, &copy);
    copy.call = family_of(context, order);
    return gsim_transfer(stream, &copy);
}
