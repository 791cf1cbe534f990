/* Texture and surface references: the `.texref` and `.surfref` variables of a module. CUDA C++ lost
 * them in release 12, but PTX and the driver still have them.
 *
 * A program sets a reference up one call at a time. Each call binds the simulator's variable anew.
 */
#include "driver/array.h"
#include "driver/internal.h"

struct drv_reference {
    drv_module *module; /* NULL for one from drv_reference_create */
    void *variable;
    drv_binding binding;
};

static drv_handle_kind handle_kind(gsim_memory kind) {
    return kind == GSIM_TEXTURE ? DRV_HANDLE_TEXTURE_REFERENCE : DRV_HANDLE_SURFACE_REFERENCE;
}

static int create(drv_module *module, void *variable, gsim_memory kind, drv_reference **made) {
    *made = drv_handle_create(handle_kind(kind), sizeof **made);
    if (!*made)
        return drv_fail(CUDA_ERROR_OUT_OF_MEMORY, "out of host memory");
    **made = (drv_reference){.module = module, .variable = variable};
    (*made)->binding.format = (drv_format){.code = CUDA_AD_FORMAT_FLOAT, .channels = 1};
    for (int axis = 0; axis < GSIM_AXES; axis++)
        (*made)->binding.sampler.address_modes[axis] = CUDA_TR_ADDRESS_MODE_CLAMP;
    return CUDA_SUCCESS;
}

/* A module keeps its references with its functions, by their variables' addresses. */
int drv_module_reference(drv_module *module, const char *name, gsim_memory kind,
                         drv_reference **reference) {
    DRV_NEED(reference && name);
    void *variable = NULL;
    int code = CUDA_ERROR_NOT_FOUND;
    for (size_t part = 0; part < module->part_count && code != CUDA_SUCCESS; part++)
        code = gsim_program_reference(module->program, part, name, kind, &variable);
    DRV_TRY(code);
    pthread_mutex_lock(&module->lock);
    *reference = gs_dict_find(&module->functions, "", 0, (uintptr_t)variable);
    if (!*reference)
        code = create(module, variable, kind, reference);
    if (code == CUDA_SUCCESS)
        gs_dict_set(&module->functions, "", 0, (uintptr_t)variable, *reference);
    pthread_mutex_unlock(&module->lock);
    return code;
}

int drv_reference_get(const drv_reference *reference, gsim_memory kind, drv_binding *binding) {
    if (!drv_handle_is(reference, handle_kind(kind)) ||
        (reference->module && drv_module_check(reference->module)))
        return drv_fail(CUDA_ERROR_INVALID_HANDLE, "%p is not a reference of a loaded module",
                        (const void *)reference);
    *binding = reference->binding;
    return CUDA_SUCCESS;
}

/* A reference may keep a freed array while its other settings change. */
static bool has_lost_its_array(const drv_reference *reference, const drv_resource *resource) {
    if (resource->array != reference->binding.resource.array)
        return false;
    if (resource->type == CUDA_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        return drv_mipmap_check(resource->mipmap);
    return resource->type == CUDA_RESOURCE_TYPE_ARRAY && drv_array_check(resource->array);
}

int drv_reference_set(drv_reference *reference, const drv_binding *binding) {
    const drv_context *context = drv_context_default();
    gsim_texture texture = {0};
    drv_resource resource = binding->resource;
    DRV_TRY(drv_check_sampler(&binding->sampler));
    gsim_format format;
    DRV_TRY(drv_read_format(binding->format, &format));
    if (resource.type == CUDA_RESOURCE_TYPE_LINEAR)
        resource.memory.format = binding->format;
    if (binding->is_bound && !has_lost_its_array(reference, &resource))
        DRV_TRY(drv_read_resource(context, &resource, NULL, &texture));
    if (format.bytes == texture.format.bytes)
        texture.format = format;
    texture.sampler = binding->sampler;
    if (reference->module)
        DRV_TRY(gsim_texture_bind(drv_simulated(context), reference->variable, &texture));
    reference->binding = *binding;
    return CUDA_SUCCESS;
}

int drv_reference_create(drv_reference **reference) {
    DRV_NEED(reference);
    return create(NULL, NULL, GSIM_TEXTURE, reference);
}

int drv_reference_destroy(drv_reference *reference) {
    drv_binding binding;
    DRV_TRY(drv_reference_get(reference, GSIM_TEXTURE, &binding));
    if (!reference->module)
        drv_handle_retire(reference);
    return CUDA_SUCCESS;
}
