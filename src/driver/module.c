/* Modules, and finding their functions and variables. A module is a handle for one of the
 * simulator's programs, and a function is a handle for one of its kernels. */
#include "driver/internal.h"

int drv_module_create(const drv_context *context, drv_module **module, const char *const *texts,
                      size_t count, unsigned flags) {
    gsim_program *program;
    DRV_TRY(gsim_program_load(drv_simulated(context), &program, texts, count, flags));
    drv_module *created = drv_handle_create(DRV_HANDLE_MODULE, sizeof *created);
    if (!created) {
        gsim_program_unload(program);
        return drv_fail(CUDA_ERROR_OUT_OF_MEMORY, "out of host memory");
    }
    created->device = context->device;
    created->program = program;
    created->part_count = count;
    created->functions.arena = &created->arena;
    pthread_mutex_init(&created->lock, NULL);
    *module = created;
    return CUDA_SUCCESS;
}

void drv_module_note(drv_module *module, size_t part, const gsim_notes *notes) {
    gsim_program_note(module->program, part, notes);
}

int drv_module_check(const drv_module *module) {
    if (!drv_handle_is(module, DRV_HANDLE_MODULE))
        return drv_error(CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

void drv_module_destroy(drv_module *module) {
    drv_handle_retire(module);
    gsim_program_unload(module->program);
    gs_arena_free(&module->arena);
}

void drv_module_unload(drv_module *module) {
    gsim_device_wait(module->device->simulated, GSIM_CALL_UNLOAD);
    drv_module_destroy(module);
}

/* The parts to search, from `first` up to but not including `end`. */
typedef struct part_range {
    size_t first, end;
} part_range;

static part_range parts_to_search(const drv_module *module, size_t part) {
    if (part == DRV_ANY_PART)
        return (part_range){.first = 0, .end = module->part_count};
    return (part_range){.first = part, .end = part + 1};
}

/* Finds or creates the kernel's handle. It needs the module's lock. NULL if there is no memory. */
static drv_function *function_of(drv_module *module, gsim_kernel *kernel) {
    drv_function *function = gs_dict_find(&module->functions, "", 0, (uintptr_t)kernel);
    if (function)
        return function;
    function = drv_handle_create(DRV_HANDLE_FUNCTION, sizeof *function);
    if (!function)
        return NULL;
    function->module = module;
    function->kernel = kernel;
    function->carveout = CUDA_SHAREDMEM_CARVEOUT_DEFAULT;
    gs_dict_set(&module->functions, "", 0, (uintptr_t)kernel, function);
    return function;
}

int drv_module_function(drv_module *module, size_t part, const char *name,
                        drv_function **function) {
    DRV_NEED(function && name);
    const part_range parts = parts_to_search(module, part);
    gsim_kernel *kernel = NULL;
    int code = CUDA_ERROR_NOT_FOUND;
    for (size_t k = parts.first; k < parts.end && code != CUDA_SUCCESS; k++)
        code = gsim_program_kernel(module->program, k, name, &kernel);
    DRV_TRY(code);
    pthread_mutex_lock(&module->lock);
    *function = function_of(module, kernel);
    pthread_mutex_unlock(&module->lock);
    return *function ? CUDA_SUCCESS : drv_fail(CUDA_ERROR_OUT_OF_MEMORY, "out of host memory");
}

int drv_module_variable(drv_module *module, size_t part, const char *name, void **data,
                        size_t *size) {
    DRV_NEED(name);
    const part_range parts = parts_to_search(module, part);
    void *found_data = NULL;
    size_t found_size = 0;
    int code = CUDA_ERROR_NOT_FOUND;
    for (size_t k = parts.first; k < parts.end && code != CUDA_SUCCESS; k++)
        code = gsim_program_variable(module->program, k, name, &found_data, &found_size);
    DRV_TRY(code);
    if (data)
        *data = found_data;
    if (size)
        *size = found_size;
    return CUDA_SUCCESS;
}
