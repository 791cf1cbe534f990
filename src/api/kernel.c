/* Compiles the user's own modules, and launches their kernels. src/cuda/module.c does the work on
 * the device; this file checks the arguments of a launch against the kernel's parameters. */
#include "api/internal.h"
#include "base/integer.h"
#include "base/string.h"
#include "cuda/module.h"

#include <inttypes.h>

/* The values of gs_parameter's `kind`. */
enum {
    PARAMETER_FLOAT = 'f',
    PARAMETER_INTEGER = 'i', /* or a pointer */
    PARAMETER_BITS = 'b',    /* an integer or a float: the compiled code does not say */
    PARAMETER_STRUCT = 's'
};

static gs_status compile(gs_stream *stream, gs_module **module, const char *source,
                         const gs_module_options *options) {
    gs_module_options chosen;
    GS_NEED(module);
    *module = NULL;
    GS_NEED(stream);
    GS_NEED(source);
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    return gs_cuda_module_compile(stream->device, source, &chosen, module);
}

gs_status gs_module_compile(gs_stream *stream, gs_module **module, const char *source,
                            const gs_module_options *options) {
    return GS_PUBLIC(compile(stream, module, source, options));
}

void gs_module_release(gs_module *module) {
    if (module && --module->references == 0)
        gs_cuda_module_destroy(module);
}

static void release_module(void *module) {
    gs_module_release(module);
}

static gs_status find_kernel(gs_module *module, gs_kernel **kernel, const char *name) {
    GS_NEED(kernel);
    *kernel = NULL;
    GS_NEED(module);
    GS_NEED(name);
    return gs_cuda_module_kernel(module, name, kernel);
}

gs_status gs_module_kernel(gs_module *module, gs_kernel **kernel, const char *name) {
    return GS_PUBLIC(find_kernel(module, kernel, name));
}

static gs_status check_device(const gs_stream *stream, const gs_module *module) {
    GS_NEED(stream);
    if (stream->device != module->device)
        return gs_fail(GS_ERROR_INVALID, "the module is for %s and the stream is on %s",
                       module->device->info.name, stream->device->info.name);
    return GS_OK;
}

static gs_status find_variable(gs_stream *stream, gs_module *module, gs_array **array,
                               const char *name, gs_dtype dtype) {
    void *data;
    size_t bytes;
    size_t size = gs_dtype_size(dtype);
    GS_NEED(array);
    *array = NULL;
    GS_NEED(module);
    GS_NEED(name);
    GS_TRY(check_device(stream, module));
    GS_TRY(gs_cuda_module_variable(module, name, &data, &bytes));
    if (!size || bytes % size)
        return gs_fail(GS_ERROR_TYPE,
                       "'%s' has %zu bytes, which is not a multiple of the dtype's size", name,
                       bytes);
    GS_TRY(gs_array_wrap(stream, array, data, dtype, GS_SHAPE((int64_t)(bytes / size)),
                         GS_OPTIONS(gs_wrap_options, .release = release_module, .owner = module)));
    module->references++;
    return GS_OK;
}

gs_status gs_module_variable(gs_stream *stream, gs_module *module, gs_array **array,
                             const char *name, gs_dtype dtype) {
    return GS_PUBLIC(find_variable(stream, module, array, name, dtype));
}

/* The type that a weak scalar takes from the kernel's parameter, or 0 if there is none. */
static gs_dtype parameter_type(gs_parameter parameter, const gs_arg *arg) {
    if (parameter.kind == PARAMETER_STRUCT) {
        if (arg->kind != GS_ARG_COMPLEX)
            return 0;
        if (parameter.size == gs_dtypes[GS_C64].size)
            return GS_C64;
        return parameter.size == gs_dtypes[GS_C128].size ? GS_C128 : 0;
    }
    if (parameter.kind == PARAMETER_FLOAT ||
        (parameter.kind == PARAMETER_BITS && arg->kind != GS_ARG_INT)) {
        if (parameter.size == sizeof(float))
            return GS_F32;
        return parameter.size == sizeof(double) ? GS_F64 : 0;
    }
    /* GS_I8 to GS_I64 are consecutive. */
    return parameter.size <= (int)sizeof(int64_t) ? GS_I8 + gs_log2_ceil(parameter.size) : 0;
}

/* Stores a scalar argument, or raw bytes, in a parameter's slot. */
static gs_status pass_value(gs_call *call, gs_slot slot, gs_parameter parameter,
                            const gs_arg *arg) {
    if (gs_arg_is_weak(arg))
        slot.type.dtype = parameter_type(parameter, arg);
    else if (arg->kind != GS_ARG_BYTES)
        GS_TRY(gs_arg_type(arg, &slot.type));
    gs_kind kind = gs_kind_of(slot.type.dtype);
    /* A 16-bit float may be compiled as a 16-bit integer. */
    if ((kind <= GS_KIND_INTEGER && parameter.kind == PARAMETER_FLOAT) ||
        (kind == GS_KIND_REAL && parameter.kind == PARAMETER_INTEGER && parameter.size > 2))
        return gs_fail(GS_ERROR_TYPE, "%s takes %s, but was given %s", slot.what,
                       parameter.kind == PARAMETER_FLOAT ? "a real number"
                                                         : "an integer or a pointer",
                       gs_type_name(slot.type));
    /* The compiled code does not say whether an integer is signed, so both ranges are accepted. */
    if (kind <= GS_KIND_INTEGER) {
        slot.bounded_by = slot.type.dtype;
        slot.least = gs_dtypes[slot.type.dtype].least;
        slot.most = gs_dtypes[gs_dtype_unsigned(parameter.size)].most;
    }
    return gs_call_scalar(call, slot, arg);
}

static bool is_host_buffer(const gs_arg *arg) {
    return arg->kind >= GS_ARG_HOST_IN && arg->kind <= GS_ARG_HOST_INOUT;
}

/* Stores the address of an array in a parameter's slot. For a host buffer, it stores the address of
 * scratch memory, and adds the copy to it. */
static gs_status pass_pointer(gs_call *call, gs_slot slot, gs_parameter parameter,
                              const gs_arg *arg) {
    char **pointer = (char **)slot.address;
    if (parameter.size != sizeof(void *) || parameter.kind == PARAMETER_FLOAT)
        return gs_fail(GS_ERROR_TYPE, "%s is %s of %d bytes, not a pointer, but was given an array",
                       slot.what, parameter.kind == PARAMETER_STRUCT ? "a struct" : "a number",
                       parameter.size);
    if (arg->kind == GS_ARG_ARRAY) {
        const gs_array *array = arg->pointer;
        GS_TRY(gs_call_use(call, array, slot.what));
        if (!gs_array_is_contiguous(array))
            return gs_fail(GS_ERROR_INVALID,
                           "%s is not contiguous in C order; gs_copy it, or pass its address with "
                           "gs_arg_bytes",
                           slot.what);
        *pointer = array->data;
        return GS_OK;
    }
    if ((arg->bytes && !arg->pointer) || arg->bytes > GS_MAX_BYTES)
        return gs_fail(GS_ERROR_INVALID, "the host buffer for %s is NULL or too large", slot.what);
    call->blocks = true;
    GS_TRY(gs_call_scratch(call, (int64_t)arg->bytes, pointer));
    if (arg->kind == GS_ARG_HOST_OUT || !arg->bytes)
        return GS_OK;
    return call->stream->device->backend->copy_bytes(call, *pointer, arg->pointer, arg->bytes);
}

static gs_status add_launch(gs_call *call, gs_kernel *kernel, const gs_launch_config *config,
                            const gs_arg *args, size_t arg_count) {
    gs_launch_config chosen;
    GS_NEED(kernel);
    GS_NEED(config);
    GS_TRY(check_device(call->stream, kernel->module));
    GS_TRY(GS_READ_OPTIONS(chosen, config));
    GS_TRY(gs_args_check(args, arg_count));
    if (arg_count != (size_t)kernel->parameter_count)
        return gs_fail(GS_ERROR_INVALID, "%s takes %d argument%s, but was given %zu", kernel->name,
                       kernel->parameter_count, gs_plural(kernel->parameter_count), arg_count);
    for (size_t d = 1; d < GS_LENGTH(chosen.grid); d++) {
        if (chosen.grid[d] == 0)
            chosen.grid[d] = 1;
        if (chosen.block[d] == 0)
            chosen.block[d] = 1;
    }
    kernel->module->references++;
    GS_TRY(gs_call_hold(call, release_module, kernel->module));

    void **values = gs_arena_alloc(&call->arena, arg_count * sizeof *values);
    if (!values)
        return gs_fail_memory();
    for (size_t k = 0; k < arg_count; k++) {
        gs_parameter parameter = kernel->parameters[k];
        values[k] = gs_arena_alloc(&call->arena, (size_t)parameter.size);
        gs_slot slot = {.what = gs_format(&call->arena, "argument %zu of %s", k + 1, kernel->name),
                        .address = values[k],
                        .size = parameter.size};
        GS_TRY(gs_arena_status(&call->arena));
        if (args[k].kind == GS_ARG_ARRAY || is_host_buffer(&args[k]))
            GS_TRY(pass_pointer(call, slot, parameter, &args[k]));
        else
            GS_TRY(pass_value(call, slot, parameter, &args[k]));
    }
    const gs_backend *backend = call->stream->device->backend;
    GS_TRY(gs_cuda_launch(call, kernel, &chosen, values));
    for (size_t k = 0; k < arg_count; k++)
        if (is_host_buffer(&args[k]) && args[k].kind != GS_ARG_HOST_IN && args[k].bytes)
            GS_TRY(backend->copy_bytes(call, (void *)args[k].pointer, *(void **)values[k],
                                       args[k].bytes));
    return GS_OK;
}

gs_status gs_launch(gs_stream *stream, gs_kernel *kernel, const gs_launch_config *config,
                    const gs_arg *args, size_t arg_count) {
    gs_call call = {.stream = stream};
    return GS_PUBLIC(gs_call_finish(&call, add_launch(&call, kernel, config, args, arg_count)));
}
