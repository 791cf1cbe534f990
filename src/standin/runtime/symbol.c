/* The side of a copy that is in one of the program's variables. */
#include "standin/runtime/array.h"

static int find_in_symbol(const void *symbol, size_t size, size_t offset, bool suits_kind,
                          void **data) {
    size_t variable_size;
    DRV_TRY(rt_enter_symbol(symbol, data, &variable_size));
    DRV_NEED(offset <= variable_size && size <= variable_size - offset);
    *data = (char *)*data + offset;
    return suits_kind ? CUDA_SUCCESS : drv_error(CUDA_ERROR_INVALID_MEMCPY_DIRECTION);
}

int rt_find_destination(const void *symbol, size_t size, size_t offset, int kind, void **data) {
    const bool suits_kind = rt_is_to_device(kind) || kind == CUDA_MEMCPY_DEFAULT;
    return find_in_symbol(symbol, size, offset, suits_kind, data);
}

int rt_find_source(const void *symbol, size_t size, size_t offset, int kind, void **data) {
    const bool suits_kind = rt_is_from_device(kind) || kind == CUDA_MEMCPY_DEFAULT;
    return find_in_symbol(symbol, size, offset, suits_kind, data);
}
