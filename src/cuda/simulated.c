/* The driver's table, filled from the simulator. It has one device and one context, and a memory
 * pool is no more than the order of a stream. */
#include "core/stream.h"
#include "cuda/driver.h"
#include "sim/sim.h"

#include <pthread.h>
#include <stdio.h>

enum { VERSION = 13000, NO_TIMING = 2 };

static char the_context, the_pool;

static int get_error_name(int result, const char **name) {
    *name = gsim_error_name(result);
    return 0;
}

static int get_error_string(int result, const char **text) {
    *text = gsim_error_text(result);
    return 0;
}

static int device_get_count(int *count) {
    *count = 1;
    return 0;
}

static int device_get(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

static int device_get_name(char *name, int size, int device) {
    (void)device;
    snprintf(name, (size_t)size, "%s", GSIM_NAME);
    return 0;
}

static int device_get_attribute(int *value, int attribute, int device) {
    (void)device;
    return gsim_attribute(gsim_process_device(), attribute, value);
}

static int mem_get_info(size_t *unused, size_t *total) {
    gsim_memory_info(gsim_process_device(), unused, total);
    return 0;
}

static int device_total_mem(size_t *bytes, int device) {
    (void)device;
    return mem_get_info(&(size_t){0}, bytes);
}

static int get_context(void **context) {
    *context = &the_context;
    return 0;
}

static int retain_context(void **context, int device) {
    (void)device;
    gsim_library_retains(true);
    return get_context(context);
}

static int set_context(void *context) {
    (void)context;
    return 0;
}

static int synchronize(void) {
    return gsim_device_wait(gsim_process_device(), GSIM_CALL_WAIT_ALL);
}

static int stream_create(void **stream, unsigned flags) {
    return gsim_stream_create(gsim_process_device(), (gsim_stream **)stream, flags);
}

static int stream_destroy(void *stream) {
    return gsim_stream_destroy(gsim_process_device(), stream);
}

static int stream_get_context(void *handle, void **context) {
    get_context(context);
    return gsim_stream_find(gsim_process_device(), handle, &(gsim_stream *){NULL});
}

static int stream_synchronize(void *handle) {
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    return result ? result : gsim_stream_synchronize(stream);
}

static int stream_wait_event(void *handle, void *event, unsigned flags) {
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    (void)flags;
    return result ? result : gsim_stream_wait_event(stream, event);
}

static int event_create(void **event, unsigned flags) {
    return gsim_event_create(gsim_process_device(), (gsim_event **)event, !(flags & NO_TIMING));
}

static int event_destroy(void *event) {
    return gsim_event_destroy(gsim_process_device(), event);
}

static int event_record(void *event, void *handle) {
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    return result ? result : gsim_event_record(event, stream);
}

static int event_query(void *event) {
    return gsim_event_query(gsim_process_device(), event);
}

static int event_synchronize(void *event) {
    return gsim_event_synchronize(gsim_process_device(), event);
}

static int event_elapsed_time(float *milliseconds, void *start, void *end) {
    return gsim_event_elapsed(gsim_process_device(), start, end, milliseconds);
}

static int pool_create(void **pool, const gs_pool_properties *properties) {
    (void)properties;
    *pool = &the_pool;
    return 0;
}

static int pool_set_attribute(void *pool, int attribute, void *value) {
    (void)pool;
    (void)attribute;
    (void)value;
    return 0;
}

static int pool_trim(void *pool, size_t keep) {
    (void)pool;
    (void)keep;
    return 0;
}

static int allocate(void **data, size_t bytes) {
    return gsim_allocate(gsim_process_device(), data, bytes, GSIM_DEVICE, 0);
}

static int allocate_in_order(void **data, size_t bytes, void *pool, void *handle) {
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    (void)pool;
    return result ? result : gsim_allocate_in_order(data, bytes, stream);
}

static int free_in_order(void *data, void *handle) {
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    return result ? result : gsim_free(gsim_process_device(), data, 1 << GSIM_DEVICE, stream);
}

static int allocate_managed(void **data, size_t bytes, unsigned flags) {
    return gsim_allocate(gsim_process_device(), data, bytes, GSIM_MANAGED, flags);
}

static int allocate_pinned(void **data, size_t bytes, unsigned flags) {
    return gsim_allocate(gsim_process_device(), data, bytes, GSIM_PINNED, flags);
}

static int free_now(void *data) {
    return gsim_free(gsim_process_device(), data,
                     1 << GSIM_DEVICE | 1 << GSIM_MANAGED | 1 << GSIM_PINNED, NULL);
}

static int transfer(void *handle, gsim_copy copy) {
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    return result ? result : gsim_transfer(stream, &copy);
}

static int copy_bytes(void *dst, const void *src, size_t bytes, void *stream) {
    return transfer(stream, (gsim_copy){{dst}, {src}, bytes, 1, 1});
}

static int fill_bytes(void *dst, unsigned char value, size_t bytes, void *stream) {
    return transfer(stream, (gsim_copy){{dst}, {0}, bytes, 1, 1, true, .value = value});
}

/* The one attribute that is asked for is the device's address for the memory. */
static int pointer_get_attribute(void *value, int attribute, const void *data) {
    (void)attribute;
    *(const void **)value = data;
    return gsim_find(gsim_process_device(), data, &(gsim_span){0}) ? 0 : GSIM_INVALID_VALUE;
}

static int module_load(void **module, const void *image) {
    return gsim_program_load(gsim_process_device(), (gsim_program **)module,
                             (const char *[]){image}, 1, 0);
}

static int module_load_for_host(void **module, const void *image) {
    return gsim_program_load(gsim_process_device(), (gsim_program **)module,
                             (const char *[]){image}, 1, GSIM_HOST_VARIABLES);
}

static void note_source(void *module, const char *name, const char *text) {
    gsim_program_note(module, 0, &(gsim_notes){name, text});
}

static int module_unload(void *module) {
    gsim_program_unload(module);
    return 0;
}

static int module_get_function(void **function, void *module, const char *name) {
    return gsim_program_kernel(module, 0, name, (gsim_kernel **)function);
}

static int module_get_global(void **data, size_t *bytes, void *module, const char *name) {
    return gsim_program_variable(module, 0, name, data, bytes);
}

/* Asking ptxas about every kernel would be slow. The launch refuses a block with too many
 * registers. */
static int function_get_attribute(int *value, int attribute, void *function) {
    gsim_kernel_info info;
    int result = gsim_kernel_describe(function, &info);
    if (!result)
        *value = attribute == FUNCTION_THREADS ? info.attributes.max_threads
                                               : (int)info.attributes.shared_bytes;
    return result;
}

/* The one attribute that is set is the most dynamic shared memory. */
static int function_set_attribute(void *function, int attribute, int value) {
    (void)attribute;
    return gsim_kernel_allow_shared(function, value);
}

static int launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                  unsigned y, unsigned z, unsigned shared_bytes, void *handle, void **values,
                  void **extra) {
    gsim_config config = {{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, .values = values};
    gsim_stream *stream;
    int result = gsim_stream_find(gsim_process_device(), handle, &stream);
    (void)extra;
    return result ? result : gsim_launch(stream, function, &config);
}

static bool reach_array(const void *address, gsim_span *span) {
    return gs_buffer_find(address, &span->start, &span->size);
}

static int launch_for_host(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned x, unsigned y, unsigned z, unsigned shared_bytes, void *handle,
                           void **values, void **extra) {
    gsim_config config = {{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, .values = values};
    (void)handle;
    (void)extra;
    return gsim_launch_on_host(function, &config, reach_array);
}

static bool wants_debug_code(void) {
    return gsim_wants_debug_code(gsim_process_device());
}

static int nothing_is_queued(void) {
    return 0;
}

static const gs_driver simulator = {
    .GetErrorName = get_error_name,
    .GetErrorString = get_error_string,
    .DeviceGetCount = device_get_count,
    .DeviceGet = device_get,
    .DeviceGetName = device_get_name,
    .DeviceGetAttribute = device_get_attribute,
    .DeviceTotalMem = device_total_mem,
    .DevicePrimaryCtxRetain = retain_context,
    .CtxGetCurrent = get_context,
    .CtxSetCurrent = set_context,
    .CtxSynchronize = synchronize,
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
    .MemAllocFromPoolAsync = allocate_in_order,
    .MemFreeAsync = free_in_order,
    .MemAlloc = allocate,
    .MemAllocManaged = allocate_managed,
    .MemFree = free_now,
    .MemHostAlloc = allocate_pinned,
    .MemFreeHost = free_now,
    .MemcpyAsync = copy_bytes,
    .MemsetD8Async = fill_bytes,
    .PointerGetAttribute = pointer_get_attribute,
    .ModuleLoadData = module_load,
    .ModuleUnload = module_unload,
    .ModuleGetFunction = module_get_function,
    .ModuleGetGlobal = module_get_global,
    .FuncGetAttribute = function_get_attribute,
    .FuncSetAttribute = function_set_attribute,
    .LaunchKernel = launch,
    .version = VERSION,
    .is_simulated = true,
    .note_source = note_source,
    .wants_debug_code = wants_debug_code,
};

static gs_driver for_host;

static void fill_for_host(void) {
    for_host = simulator;
    for_host.CtxSynchronize = nothing_is_queued;
    for_host.ModuleLoadData = module_load_for_host;
    for_host.LaunchKernel = launch_for_host;
}

gs_status gs_simulator_load(const gs_driver **driver) {
    *driver = &simulator;
    return gsim_start(gsim_process_device(), 0) ? GS_ERROR_UNAVAILABLE : GS_OK;
}

gs_status gs_simulator_load_for_host(const gs_driver **driver) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_for_host);
    *driver = &for_host;
    return gsim_start(gsim_process_device(), 0) ? GS_ERROR_UNAVAILABLE : GS_OK;
}
