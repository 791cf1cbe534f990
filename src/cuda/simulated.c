/* The back end's table of driver functions, filled from the simulator's driver core.
 *
 * Each function here has the parameters of the NVIDIA call that it replaces, and passes them to the
 * core. Unlike the stand-ins, this skin prints nothing and tells no observer of a failure, because
 * the library returns its errors to the caller.
 *
 * The library always uses the primary context. The core takes the context as an argument, so the
 * library never has to make it current, and leaves the calling thread's stack of contexts alone. */
#include "core/stream.h"
#include "cuda/driver.h"
#include "driver/tensor_map.h"

#include <pthread.h>
#include <string.h>

/* The library's `sim` is the core's first device, which always exists. */
static drv_device *device(void) {
    drv_device *first = NULL;
    drv_device_get(0, &first);
    return first;
}

static drv_context *context(void) {
    return drv_primary_context(device());
}

/* ---- Errors, the device and its context ---- */

static int get_error_name(int result, const char **name) {
    *name = gsim_error_name(result);
    return CUDA_SUCCESS;
}

static int get_error_string(int result, const char **text) {
    *text = gsim_error_text(result);
    return CUDA_SUCCESS;
}

static int device_get_count(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

static int device_get(int *handle, int ordinal) {
    *handle = ordinal;
    return CUDA_SUCCESS;
}

static int device_get_name(char *name, int size, int handle) {
    (void)handle;
    return drv_device_name(device(), name, size);
}

static int device_get_attribute(int *value, int attribute, int handle) {
    (void)handle;
    return drv_device_attribute(device(), attribute, value);
}

static int device_total_mem(size_t *bytes, int handle) {
    (void)handle;
    drv_device_memory(device(), NULL, bytes);
    return CUDA_SUCCESS;
}

static int primary_context_retain(void **retained, int handle) {
    (void)handle;
    drv_primary_keep(device());
    *retained = context();
    return CUDA_SUCCESS;
}

static int context_get_current(void **current) {
    *current = context();
    return CUDA_SUCCESS;
}

static int context_set_current(void *current) {
    (void)current;
    return CUDA_SUCCESS;
}

static int context_synchronize(void) {
    return drv_synchronize(context());
}

static bool wants_debug_code(void) {
    return drv_device_wants_debug_code(device());
}

/* ---- Streams and events ---- */

static int stream_create(void **stream, unsigned flags) {
    return drv_stream_create(context(), (gsim_stream **)stream, flags);
}

static int stream_destroy(void *stream) {
    return drv_stream_destroy(context(), stream);
}

static int stream_get_context(void *stream, void **owner) {
    *owner = context();
    return drv_stream_check(context(), stream);
}

static int stream_synchronize(void *stream) {
    return drv_stream_synchronize(context(), stream);
}

static int stream_wait_event(void *stream, void *event, unsigned flags) {
    return drv_stream_wait_event(context(), stream, event, flags);
}

static int event_create(void **event, unsigned flags) {
    return drv_event_create(context(), (gsim_event **)event, flags);
}

static int event_destroy(void *event) {
    return drv_event_destroy(context(), event);
}

static int event_record(void *event, void *stream) {
    return drv_event_record(context(), stream, event, 0);
}

static int event_query(void *event) {
    return drv_event_query(context(), event);
}

static int event_synchronize(void *event) {
    return drv_event_synchronize(context(), event);
}

static int event_elapsed_time(float *milliseconds, void *start, void *end) {
    return drv_event_elapsed(context(), milliseconds, start, end);
}

/* ---- Memory ---- */

static int mem_get_info(size_t *free_bytes, size_t *total_bytes) {
    drv_device_memory(device(), free_bytes, total_bytes);
    return CUDA_SUCCESS;
}

static int pool_create(void **pool, const gs_pool_properties *wanted) {
    const drv_memory_properties properties = {
        .allocation_type = wanted->allocation_type,
        .handle_types = wanted->handle_types,
        .location = {.type = wanted->location_type, .id = wanted->ordinal}};
    return drv_pool_create((drv_pool **)pool, &properties);
}

static int pool_set_attribute(void *pool, int attribute, void *value) {
    return drv_pool_set_attribute(context(), pool, attribute, value);
}

static int pool_trim(void *pool, size_t bytes_to_keep) {
    (void)bytes_to_keep;
    return drv_pool_trim(context(), pool);
}

static int allocate_from_pool(void **data, size_t bytes, void *pool, void *stream) {
    return drv_allocate_from_pool(context(), stream, pool, data, bytes);
}

static int free_async(void *data, void *stream) {
    return drv_free_async(context(), stream, data);
}

static int allocate(void **data, size_t bytes) {
    return drv_allocate(context(), data, bytes);
}

static int allocate_managed(void **data, size_t bytes, unsigned flags) {
    return drv_allocate_managed(context(), data, bytes, flags);
}

static int allocate_pinned(void **data, size_t bytes, unsigned flags) {
    return drv_allocate_pinned(context(), data, bytes, flags);
}

static int free_device(void *data) {
    return drv_free(context(), data);
}

static int free_pinned(void *data) {
    return drv_free_pinned(context(), data);
}

static int copy_async(void *dst, const void *src, size_t bytes, void *stream) {
    const gsim_copy copy =
        drv_linear_copy((gsim_side){.data = dst}, (gsim_side){.data = src}, bytes);
    return drv_transfer(context(), copy, (drv_order){.stream = stream, .is_async = true});
}

static int fill_async(void *dst, unsigned char value, size_t bytes, void *stream) {
    const gsim_copy fill = {.to = {.data = dst},
                            .width = bytes,
                            .rows = 1,
                            .slices = 1,
                            .is_fill = true,
                            .value = value};
    return drv_transfer(context(), fill, (drv_order){.stream = stream, .is_async = true});
}

/* The back end asks only for the device's address of some memory, to learn if it is reachable. */
static int pointer_get_attribute(void *value, int attribute, const void *data) {
    gsim_span span;
    if (attribute != CUDA_POINTER_ATTRIBUTE_DEVICE_POINTER ||
        !drv_find_allocation(context(), data, &span))
        return CUDA_ERROR_INVALID_VALUE;
    *(const void **)value = data;
    return CUDA_SUCCESS;
}

/* ---- Modules and launches ---- */

/* The back end's images are each one text of PTX. */
static int load_text(void **module, const char *text, unsigned flags) {
    return drv_module_create(context(), (drv_module **)module, &text, 1, flags);
}

static int module_load(void **module, const void *image) {
    return load_text(module, image, 0);
}

static void note_source(void *module, const char *name, const char *text) {
    drv_module_note(module, 0, &(gsim_notes){.source_name = name, .source = text});
}

/* The back end has already waited for the module's kernels. */
static int module_unload(void *module) {
    drv_module_destroy(module);
    return CUDA_SUCCESS;
}

static int module_get_function(void **function, void *module, const char *name) {
    return drv_module_function(module, DRV_ANY_PART, name, (drv_function **)function);
}

static int module_get_global(void **data, size_t *bytes, void *module, const char *name) {
    return drv_module_variable(module, DRV_ANY_PART, name, data, bytes);
}

/* This takes no account of registers, because asking ptxas about every kernel would be slow. The
 * launch refuses a block that has too many. */
static int function_get_attribute(int *value, int attribute, void *function) {
    gsim_kernel_info info;
    DRV_TRY(drv_function_describe(function, &info));
    return drv_pick_attribute(&info.attributes, attribute, value);
}

static int function_set_attribute(void *function, int attribute, int value) {
    return drv_function_set_attribute(function, attribute, value);
}

static int launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **values, void **extra) {
    (void)extra;
    const gsim_config config = {.grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .shared_bytes = shared_bytes,
                                .values = values};
    return drv_launch(context(), stream, function, &config);
}

static int launch_extended(const gs_extended_launch *given, void *function, void **values,
                           void **extra) {
    (void)extra;
    gsim_config config = {.shared_bytes = given->shared_bytes, .values = values};
    memcpy(config.grid, given->grid, sizeof config.grid);
    memcpy(config.block, given->block, sizeof config.block);
    for (unsigned k = 0; k < given->attribute_count; k++) {
        const gs_launch_attribute *each = &given->attributes[k];
        const drv_launch_attribute attribute = {.id = (int)each->id, .value = {each->value}};
        DRV_TRY(drv_read_launch_attributes(&attribute, 1, &config));
    }
    return drv_launch(context(), given->stream, function, &config);
}

static int encode_tiled(void *map, int type, uint32_t ndim, void *data, const int64_t *extents,
                        const int64_t *strides, const uint32_t *box, const uint32_t *steps,
                        int interleave, int swizzle, int fetch, int fill) {
    const drv_tensor tensor = {.type = type,
                               .rank = ndim,
                               .data = data,
                               .extents = (const uint64_t *)extents,
                               .strides = (const uint64_t *)strides,
                               .steps = steps,
                               .interleave = interleave,
                               .swizzle = swizzle,
                               .promotion = fetch,
                               .fill = fill};
    return drv_encode_tiled(device(), map, &tensor, box);
}

static const gs_driver simulator = {
    .GetErrorName = get_error_name,
    .GetErrorString = get_error_string,
    .DeviceGetCount = device_get_count,
    .DeviceGet = device_get,
    .DeviceGetName = device_get_name,
    .DeviceGetAttribute = device_get_attribute,
    .DeviceTotalMem = device_total_mem,
    .DevicePrimaryCtxRetain = primary_context_retain,
    .CtxGetCurrent = context_get_current,
    .CtxSetCurrent = context_set_current,
    .CtxSynchronize = context_synchronize,
    .StreamCreate = stream_create,
    .StreamDestroy = stream_destroy,
    .StreamGetCtx = stream_get_context,
    .StreamSynchronize = stream_synchronize,
    .StreamWaitEvent = stream_wait_event,
    .EventCreate = event_create,
    .EventDestroy = event_destroy,
    .EventRecord = event_record,
    .EventQuery = event_query,
    .EventSynchronize = event_synchronize,
    .EventElapsedTime = event_elapsed_time,
    .MemGetInfo = mem_get_info,
    .MemPoolCreate = pool_create,
    .MemPoolSetAttribute = pool_set_attribute,
    .MemPoolTrimTo = pool_trim,
    .MemAllocFromPoolAsync = allocate_from_pool,
    .MemFreeAsync = free_async,
    .MemAlloc = allocate,
    .MemAllocManaged = allocate_managed,
    .MemFree = free_device,
    .MemHostAlloc = allocate_pinned,
    .MemFreeHost = free_pinned,
    .MemcpyAsync = copy_async,
    .MemsetD8Async = fill_async,
    .PointerGetAttribute = pointer_get_attribute,
    .ModuleLoadData = module_load,
    .ModuleUnload = module_unload,
    .ModuleGetFunction = module_get_function,
    .ModuleGetGlobal = module_get_global,
    .FuncGetAttribute = function_get_attribute,
    .FuncSetAttribute = function_set_attribute,
    .TensorMapEncodeTiled = encode_tiled,
    .LaunchKernelEx = launch_extended,
    .LaunchKernel = launch,
    .version = DRV_VERSION,
    .is_simulated = true,
    .note_source = note_source,
    .wants_debug_code = wants_debug_code,
};

gs_status gs_simulator_load(const gs_driver **driver) {
    *driver = &simulator;
    return drv_start() == CUDA_SUCCESS ? GS_OK : GS_ERROR_UNAVAILABLE;
}

/* ---- The table for the cpu device ----
 *
 * The cpu device's arrays are in the host's own memory, and its calls are done when they return. So
 * a user's kernel runs at once, apart from all streams, and may reach any of the library's arrays.
 */

static gs_driver simulator_for_host;

static int module_load_for_host(void **module, const void *image) {
    return load_text(module, image, GSIM_HOST_VARIABLES);
}

static bool find_array(const void *address, gsim_span *span) {
    return gs_buffer_find(address, &span->start, &span->size);
}

static int launch_for_host(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned block_x, unsigned block_y, unsigned block_z,
                           unsigned shared_bytes, void *stream, void **values, void **extra) {
    (void)stream;
    (void)extra;
    const gsim_config config = {.grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .shared_bytes = shared_bytes,
                                .values = values};
    return drv_launch_on_host(function, &config, find_array);
}

static int synchronize_for_host(void) {
    return CUDA_SUCCESS;
}

static void fill_table_for_host(void) {
    simulator_for_host = simulator;
    simulator_for_host.CtxSynchronize = synchronize_for_host;
    simulator_for_host.ModuleLoadData = module_load_for_host;
    simulator_for_host.LaunchKernel = launch_for_host;
}

gs_status gs_simulator_load_for_host(const gs_driver **driver) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table_for_host);
    const gs_status status = gs_simulator_load(driver);
    *driver = &simulator_for_host;
    return status;
}
