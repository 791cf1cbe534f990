/* The runtime's calls from kernels.
 *
 * A kernel's launches and copies run after it, one by one in the order that they were made, each
 * with its own, and its tail launches last. That order satisfies every stream and event that it may
 * use, so those need no state. */
#include "sim/host/queue.h"
#include "sim/run/builtin.h"

enum { TAIL_STREAM = 3, FIRST_HANDLE = 0x100 };

/* What stands before a child's parameters in their buffer. */
typedef struct head {
    _Alignas(64) uint64_t function;
    uint32_t grid[3], block[3], shared_bytes;
} head;

static uint64_t give(const sim_request *r, const void *value, size_t size) {
    sim_lane_write(r->warp, r->lane, r->arguments[0].bits, value, size);
    return GSIM_OK;
}

static gsim_kernel *kernel_at(const sim_request *r, uint64_t address) {
    const sim_symbol *symbol = sim_function_at(r->warp->block->launch->kernel->program, address);
    return symbol ? symbol->kernel : NULL;
}

static uint64_t begin_launch(const sim_request *r) {
    const sim_argument *a = r->arguments;
    gsim_kernel *kernel = kernel_at(r, a[0].bits);
    head h = {a[0].bits, .shared_bytes = a[3].words[0]};
    memcpy(h.grid, a[1].words, sizeof h.grid);
    memcpy(h.block, a[2].words, sizeof h.block);
    if (!kernel)
        sim_raise(r->warp, r->lane, GSIM_INVALID_PC, "launched something that is no kernel");
    if (sim_kernel_prepare(kernel))
        sim_raise(r->warp, r->lane, GSIM_LAUNCH_FAILED, "could not launch: %s", gsim_explain());
    uint64_t buffer = sim_heap_allocate(r, sizeof h + kernel->info.parameter_bytes, GSIM_INTERNAL);
    if (!buffer)
        return 0;
    sim_lane_write(r->warp, r->lane, buffer, &h, sizeof h);
    return buffer + sizeof h;
}

static uint64_t launch(const sim_request *r) {
    uint64_t buffer = r->arguments[0].bits - sizeof(head);
    char parameters[SIM_PARAMETER_BYTES];
    head h;
    sim_lane_read(r->warp, r->lane, buffer, &h, sizeof h);
    gsim_kernel *kernel = kernel_at(r, h.function);
    if (!kernel || sim_kernel_prepare(kernel))
        return GSIM_INVALID_FUNCTION;
    if (kernel->info.parameter_bytes)
        sim_lane_read(r->warp, r->lane, buffer + sizeof h, parameters,
                      kernel->info.parameter_bytes);
    sim_heap_free(r, buffer, GSIM_INTERNAL);
    gsim_config config = {.shared_bytes = h.shared_bytes};
    memcpy(config.grid, h.grid, sizeof h.grid);
    memcpy(config.block, h.block, sizeof h.block);
    sim_op *op;
    int result = sim_launch_make(kernel, &config, parameters, &op);
    if (result == GSIM_NOT_SUPPORTED)
        sim_raise(r->warp, r->lane, GSIM_LAUNCH_FAILED, "could not launch: %s", gsim_explain());
    if (result)
        return (uint64_t)(result == GSIM_INVALID_VALUE ? GSIM_INVALID_CONFIGURATION : result);
    op->launch->reach = r->warp->block->launch->reach;
    return (uint64_t)sim_submit_child(r->warp->block->launch, op,
                                      r->arguments[1].bits == TAIL_STREAM);
}

static uint64_t transfer(const sim_request *r, gsim_copy copy) {
    sim_op *op;
    copy.to.must_be_reachable = copy.from.must_be_reachable = true;
    if (!copy.width || !copy.rows)
        return GSIM_OK;
    int result = sim_copy_make(&copy, &op);
    r->warp->block->has_acted = true;
    return (uint64_t)(result ? result : sim_submit_child(r->warp->block->launch, op, false));
}

static uint64_t copy_bytes(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return transfer(r, (gsim_copy){{(void *)a[0].bits}, {(void *)a[1].bits}, a[2].bits, 1, 1});
}

static uint64_t copy_rows(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return transfer(r, (gsim_copy){{(void *)a[0].bits, a[1].bits},
                                   {(void *)a[2].bits, a[3].bits},
                                   a[4].bits,
                                   a[5].bits,
                                   1});
}

static uint64_t fill_bytes(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return transfer(
        r, (gsim_copy){
               {(void *)a[0].bits}, {0}, a[2].bits, 1, 1, true, .value = (unsigned char)a[1].bits});
}

static uint64_t fill_rows(const sim_request *r) {
    const sim_argument *a = r->arguments;
    return transfer(r, (gsim_copy){{(void *)a[0].bits, a[1].bits},
                                   {0},
                                   a[3].bits,
                                   a[4].bits,
                                   1,
                                   true,
                                   .value = (unsigned char)a[2].bits});
}

static uint64_t make_handle(const sim_request *r) {
    static _Atomic uint64_t next = FIRST_HANDLE;
    return give(r, &(uint64_t){next++}, sizeof(uint64_t));
}

static uint64_t already_ordered(const sim_request *r) {
    (void)r;
    return GSIM_OK;
}

static uint64_t peek_at_error(const sim_request *r) {
    return r->warp->last_errors[r->lane];
}

static uint64_t take_error(const sim_request *r) {
    uint64_t code = peek_at_error(r);
    r->warp->last_errors[r->lane] = GSIM_OK;
    return code;
}

static uint64_t device_string(const sim_request *r, const char *text) {
    uint64_t address = sim_heap_allocate(r, strlen(text) + 1, GSIM_INTERNAL);
    if (address)
        sim_lane_write(r->warp, r->lane, address, text, strlen(text) + 1);
    return address;
}

static uint64_t error_text(const sim_request *r) {
    return device_string(r, gsim_error_text((int)r->arguments[0].bits));
}

static uint64_t error_name(const sim_request *r) {
    return device_string(r, gsim_error_name((int)r->arguments[0].bits));
}

static uint64_t allocate(const sim_request *r) {
    uint64_t address = sim_heap_allocate(r, r->arguments[1].bits, GSIM_HEAP);
    return address ? give(r, &address, sizeof address) : GSIM_OUT_OF_MEMORY;
}

static uint64_t release(const sim_request *r) {
    if (r->arguments[0].bits)
        sim_heap_free(r, r->arguments[0].bits, GSIM_HEAP);
    return GSIM_OK;
}

static uint64_t own_device(const sim_request *r) {
    return give(r, &(int){0}, sizeof(int));
}

static uint64_t device_count(const sim_request *r) {
    return give(r, &(int){1}, sizeof(int));
}

static uint64_t attribute(const sim_request *r) {
    int value;
    int result = gsim_attribute((int)r->arguments[1].bits, &value);
    return result ? (uint64_t)result : give(r, &value, sizeof value);
}

static uint64_t limit(const sim_request *r) {
    size_t value;
    int result = gsim_limit((int)r->arguments[1].bits, &value, false);
    return result ? (uint64_t)result : give(r, &value, sizeof value);
}

static uint64_t kernel_attributes(const sim_request *r) {
    gsim_kernel *kernel = kernel_at(r, r->arguments[1].bits);
    gsim_kernel_attributes attributes;
    int result = kernel ? gsim_kernel_measure(kernel, &attributes) : GSIM_INVALID_FUNCTION;
    return result ? (uint64_t)result : give(r, &attributes, sizeof attributes);
}

static uint64_t occupancy(const sim_request *r) {
    gsim_kernel *kernel = kernel_at(r, r->arguments[1].bits);
    int blocks;
    int result = kernel ? gsim_kernel_occupancy(kernel, (int)r->arguments[2].bits,
                                                r->arguments[3].bits, &blocks)
                        : GSIM_INVALID_FUNCTION;
    return result ? (uint64_t)result : give(r, &blocks, sizeof blocks);
}

const sim_builtin sim_runtime_builtins[] = {
    {"GetParameterBufferV2", begin_launch},
    {"LaunchDeviceV2", launch, true},
    {"MemcpyAsync", copy_bytes, true},
    {"Memcpy2DAsync", copy_rows, true},
    {"MemsetAsync", fill_bytes, true},
    {"Memset2DAsync", fill_rows, true},
    {"StreamCreateWithFlags", make_handle},
    {"EventCreateWithFlags", make_handle},
    {"StreamDestroy", already_ordered},
    {"StreamWaitEvent", already_ordered},
    {"EventRecord", already_ordered},
    {"EventRecordWithFlags", already_ordered},
    {"EventDestroy", already_ordered},
    {"PeekAtLastError", peek_at_error},
    {"GetLastError", take_error},
    {"GetErrorString", error_text},
    {"GetErrorName", error_name},
    {"Malloc", allocate, true},
    {"Free", release},
    {"GetDevice", own_device},
    {"GetDeviceCount", device_count},
    {"DeviceGetAttribute", attribute, true},
    {"DeviceGetLimit", limit, true},
    {"FuncGetAttributes", kernel_attributes, true},
    {"OccupancyMaxActiveBlocksPerMultiprocessor", occupancy, true},
    {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", occupancy, true},
    {0}};
