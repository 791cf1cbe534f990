/* The device runtime: the calls of CUDA's runtime that a kernel can make (dynamic parallelism).
 *
 * A kernel's launches and copies run after it, one by one in the order that they were made. Each
 * child's own children run right after it, and tail launches come last. That order satisfies every
 * stream and event that a kernel may use, so those need no state.
 *
 * The comment on each function gives the arguments that it reads. */
#include "sim/device.h"
#include "sim/host/copy.h"
#include "sim/host/launch.h"
#include "sim/run/builtin.h"

enum { FIRST_HANDLE = 0x100 }; /* above CUDA's special stream handles */

/* What stands before a child's parameters in their buffer. */
typedef struct launch_header {
    _Alignas(64) uint64_t function;
    uint32_t grid[3], block[3], shared_bytes;
} launch_header;

/* Stores a result through the call's first argument. */
static uint64_t store_result(const sim_request *r, const void *value, size_t size) {
    sim_lane_write(r->warp, r->lane, r->arguments[0].bits, value, size);
    return CUDA_SUCCESS;
}

static gsim_kernel *kernel_at(const sim_request *r, uint64_t address) {
    const sim_symbol *symbol = sim_function_at(r->warp->block->launch->kernel->program, address);
    return symbol ? symbol->kernel : NULL;
}

/* (function, grid, block, shared bytes). Returns where the caller is to store the arguments. */
static uint64_t get_parameter_buffer(const sim_request *r) {
    const sim_argument *a = r->arguments;
    launch_header header = {.function = a[0].bits, .shared_bytes = a[3].words[0]};
    memcpy(header.grid, a[1].words, sizeof header.grid);
    memcpy(header.block, a[2].words, sizeof header.block);
    gsim_kernel *kernel = kernel_at(r, header.function);
    if (!kernel)
        sim_raise(r->warp, r->lane, CUDA_ERROR_INVALID_PC,
                  "launched something that is not a kernel");
    if (sim_kernel_prepare(kernel))
        sim_raise(r->warp, r->lane, CUDA_ERROR_LAUNCH_FAILED, "could not launch: %s",
                  gsim_explain());
    const uint64_t buffer =
        sim_heap_allocate(r, sizeof header + kernel->info.parameter_bytes, GSIM_INTERNAL);
    if (!buffer)
        return 0;
    sim_lane_write(r->warp, r->lane, buffer, &header, sizeof header);
    return buffer + sizeof header;
}

/* (parameter buffer, stream) */
static uint64_t launch_child(const sim_request *r) {
    sim_launch *parent = r->warp->block->launch;
    const uint64_t buffer = r->arguments[0].bits - sizeof(launch_header);
    const bool is_tail_launch = r->arguments[1].bits == CUDA_STREAM_TAIL_LAUNCH;
    launch_header header;
    sim_lane_read(r->warp, r->lane, buffer, &header, sizeof header);
    gsim_kernel *kernel = kernel_at(r, header.function);
    if (!kernel || sim_kernel_prepare(kernel))
        return CUDA_ERROR_INVALID_DEVICE_FUNCTION;
    char parameters[SIM_PARAMETER_BYTES];
    if (kernel->info.parameter_bytes)
        sim_lane_read(r->warp, r->lane, buffer + sizeof header, parameters,
                      kernel->info.parameter_bytes);
    sim_heap_free(r, buffer, GSIM_INTERNAL);

    gsim_config config = {.shared_bytes = header.shared_bytes};
    memcpy(config.grid, header.grid, sizeof header.grid);
    memcpy(config.block, header.block, sizeof header.block);
    sim_command *command;
    const int result = sim_launch_make(kernel, &config, parameters, &command);
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        sim_raise(r->warp, r->lane, CUDA_ERROR_LAUNCH_FAILED, "could not launch: %s",
                  gsim_explain());
    if (result)
        return (uint64_t)(result == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_INVALID_CONFIGURATION
                                                             : result);
    command->launch->reach = parent->reach;
    return (uint64_t)sim_submit_child(parent, command, is_tail_launch);
}

static uint64_t queue_copy(const sim_request *r, gsim_copy copy) {
    if (!copy.width || !copy.rows)
        return CUDA_SUCCESS;
    copy.slices = 1;
    copy.to.must_be_reachable = true;
    copy.from.must_be_reachable = true;
    sim_command *command;
    const int result = sim_copy_make(sim_device_of(r->warp), &copy, &command);
    r->warp->block->has_acted = true;
    return (uint64_t)(result ? result : sim_submit_child(r->warp->block->launch, command, false));
}

/* (to, from, bytes) */
static uint64_t memcpy_async(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return queue_copy(r, (gsim_copy){.to = {.data = (void *)a[0].bits},
                                     .from = {.data = (void *)a[1].bits},
                                     .width = a[2].bits,
                                     .rows = 1});
}

/* (to, its pitch, from, its pitch, width, rows) */
static uint64_t memcpy_2d_async(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return queue_copy(r, (gsim_copy){.to = {.data = (void *)a[0].bits, .row_pitch = a[1].bits},
                                     .from = {.data = (void *)a[2].bits, .row_pitch = a[3].bits},
                                     .width = a[4].bits,
                                     .rows = a[5].bits});
}

/* (to, value, bytes) */
static uint64_t memset_async(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return queue_copy(r, (gsim_copy){.to = {.data = (void *)a[0].bits},
                                     .is_fill = true,
                                     .value = (unsigned char)a[1].bits,
                                     .width = a[2].bits,
                                     .rows = 1});
}

/* (to, pitch, value, width, rows) */
static uint64_t memset_2d_async(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return queue_copy(r, (gsim_copy){.to = {.data = (void *)a[0].bits, .row_pitch = a[1].bits},
                                     .is_fill = true,
                                     .value = (unsigned char)a[2].bits,
                                     .width = a[3].bits,
                                     .rows = a[4].bits});
}

/* (&stream) or (&event) */
static uint64_t create_handle(const sim_request *r) {
    const uint64_t handle = FIRST_HANDLE + sim_device_of(r->warp)->kernel_handles++;
    return store_result(r, &handle, sizeof handle);
}

/* For a call on streams and events, whose meaning the order of children already fulfils. */
static uint64_t already_ordered(const sim_request *r) {
    (void)r;
    return CUDA_SUCCESS;
}

static uint64_t peek_at_last_error(const sim_request *r) {
    return r->warp->last_errors[r->lane];
}

static uint64_t get_last_error(const sim_request *r) {
    const uint64_t code = peek_at_last_error(r);
    r->warp->last_errors[r->lane] = CUDA_SUCCESS;
    return code;
}

/* Copies the text to where the kernel can read it. */
static uint64_t device_string(const sim_request *r, const char *text) {
    const size_t size = strlen(text) + 1;
    const uint64_t address = sim_heap_allocate(r, size, GSIM_INTERNAL);
    if (address)
        sim_lane_write(r->warp, r->lane, address, text, size);
    return address;
}

/* (code) */
static uint64_t get_error_string(const sim_request *r) {
    return device_string(r, gsim_error_text((int)r->arguments[0].bits));
}

/* (code) */
static uint64_t get_error_name(const sim_request *r) {
    return device_string(r, gsim_error_name((int)r->arguments[0].bits));
}

/* (&pointer, bytes) */
static uint64_t runtime_malloc(const sim_request *r) {
    const uint64_t address = sim_heap_allocate(r, r->arguments[1].bits, GSIM_HEAP);
    return address ? store_result(r, &address, sizeof address) : CUDA_ERROR_OUT_OF_MEMORY;
}

/* (pointer) */
static uint64_t runtime_free(const sim_request *r) {
    if (r->arguments[0].bits)
        sim_heap_free(r, r->arguments[0].bits, GSIM_HEAP);
    return CUDA_SUCCESS;
}

/* (&device) */
static uint64_t get_device(const sim_request *r) {
    const int ordinal = 0;
    return store_result(r, &ordinal, sizeof ordinal);
}

/* (&count) */
static uint64_t get_device_count(const sim_request *r) {
    const int count = 1;
    return store_result(r, &count, sizeof count);
}

/* (&value, attribute) */
static uint64_t get_attribute(const sim_request *r) {
    int value;
    const int result = gsim_attribute(sim_device_of(r->warp), (int)r->arguments[1].bits, &value);
    return result ? (uint64_t)result : store_result(r, &value, sizeof value);
}

/* (&value, limit) */
static uint64_t get_limit(const sim_request *r) {
    size_t value;
    const int result = gsim_get_limit(sim_device_of(r->warp), (int)r->arguments[1].bits, &value);
    return result ? (uint64_t)result : store_result(r, &value, sizeof value);
}

/* (&attributes, function) */
static uint64_t get_kernel_attributes(const sim_request *r) {
    gsim_kernel *kernel = kernel_at(r, r->arguments[1].bits);
    if (!kernel)
        return CUDA_ERROR_INVALID_DEVICE_FUNCTION;
    gsim_kernel_attributes attributes;
    const int result = gsim_kernel_measure(kernel, &attributes);
    return result ? (uint64_t)result : store_result(r, &attributes, sizeof attributes);
}

/* (&blocks, function, threads, shared bytes) */
static uint64_t get_occupancy(const sim_request *r) {
    const sim_argument *a = r->arguments;
    gsim_kernel *kernel = kernel_at(r, a[1].bits);
    if (!kernel)
        return CUDA_ERROR_INVALID_DEVICE_FUNCTION;
    int blocks;
    const int result = gsim_kernel_occupancy(kernel, (int)a[2].bits, a[3].bits, &blocks);
    return result ? (uint64_t)result : store_result(r, &blocks, sizeof blocks);
}

const sim_builtin sim_runtime_builtins[] = {
    {.name = "GetParameterBufferV2", .run = get_parameter_buffer},
    {.name = "LaunchDeviceV2", .run = launch_child, .sets_error = true},
    {.name = "MemcpyAsync", .run = memcpy_async, .sets_error = true},
    {.name = "Memcpy2DAsync", .run = memcpy_2d_async, .sets_error = true},
    {.name = "MemsetAsync", .run = memset_async, .sets_error = true},
    {.name = "Memset2DAsync", .run = memset_2d_async, .sets_error = true},
    {.name = "StreamCreateWithFlags", .run = create_handle},
    {.name = "EventCreateWithFlags", .run = create_handle},
    {.name = "StreamDestroy", .run = already_ordered},
    {.name = "StreamWaitEvent", .run = already_ordered},
    {.name = "EventRecord", .run = already_ordered},
    {.name = "EventRecordWithFlags", .run = already_ordered},
    {.name = "EventDestroy", .run = already_ordered},
    {.name = "PeekAtLastError", .run = peek_at_last_error},
    {.name = "GetLastError", .run = get_last_error},
    {.name = "GetErrorString", .run = get_error_string},
    {.name = "GetErrorName", .run = get_error_name},
    {.name = "Malloc", .run = runtime_malloc, .sets_error = true},
    {.name = "Free", .run = runtime_free},
    {.name = "GetDevice", .run = get_device},
    {.name = "GetDeviceCount", .run = get_device_count},
    {.name = "DeviceGetAttribute", .run = get_attribute, .sets_error = true},
    {.name = "DeviceGetLimit", .run = get_limit, .sets_error = true},
    {.name = "FuncGetAttributes", .run = get_kernel_attributes, .sets_error = true},
    {.name = "OccupancyMaxActiveBlocksPerMultiprocessor", .run = get_occupancy, .sets_error = true},
    {.name = "OccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
     .run = get_occupancy,
     .sets_error = true},
    {.name = NULL}};
