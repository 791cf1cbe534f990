/* Texture and surface references. Each call reads a reference's binding, and either gives a part of
 * it or changes that part. */
#include "driver/array.h"
#include "standin/driver/driver.h"

#include <string.h>

static int find(drv_reference **reference, drv_module *module, const char *name, gsim_memory kind) {
    DRV_TRY(cu_enter_with_handle());
    DRV_TRY(drv_module_check(module));
    return drv_module_reference(module, name, kind, reference);
}

GS_API int cuModuleGetTexRef(drv_reference **reference, drv_module *module, const char *name) {
    return drv_report(find(reference, module, name, GSIM_TEXTURE));
}

GS_API int cuModuleGetSurfRef(drv_reference **reference, drv_module *module, const char *name) {
    return drv_report(find(reference, module, name, GSIM_SURFACE));
}

GS_API int cuTexRefCreate(drv_reference **reference) {
    CU_TRY(cu_enter());
    return drv_report(drv_reference_create(reference));
}

GS_API int cuTexRefDestroy(drv_reference *reference) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_reference_destroy(reference));
}

static int enter(const drv_reference *reference, drv_binding *binding) {
    DRV_TRY(cu_enter_with_handle());
    return drv_reference_get(reference, GSIM_TEXTURE, binding);
}

/* A kernel can use every reference of its module, so there is nothing to do. */
GS_API int cuParamSetTexRef(const drv_function *function, int unit,
                            const drv_reference *reference) {
    drv_binding binding;
    (void)unit;
    CU_TRY(drv_function_check(function));
    return drv_report(enter(reference, &binding));
}

/* ---- What it is bound to ---- */

static int bind(drv_reference *reference, drv_binding *binding, drv_resource resource) {
    binding->is_bound = true;
    binding->resource = resource;
    return drv_reference_set(reference, binding);
}

static int bind_array(drv_reference *reference, drv_binding *binding, drv_array *array) {
    binding->format = array->shape.format;
    return bind(reference, binding,
                (drv_resource){.type = CUDA_RESOURCE_TYPE_ARRAY, .array = array});
}

GS_API int cuTexRefSetArray(drv_reference *reference, drv_array *array, unsigned flags) {
    drv_binding binding;
    CU_TRY(enter(reference, &binding));
    CU_NEED(flags <= CUDA_TRSA_OVERRIDE_FORMAT);
    CU_TRY(drv_array_check(array));
    return drv_report(bind_array(reference, &binding, array));
}

GS_API int cuSurfRefSetArray(drv_reference *reference, drv_array *array, unsigned flags) {
    drv_binding binding;
    CU_TRY(cu_enter_with_handle());
    CU_TRY(drv_reference_get(reference, GSIM_SURFACE, &binding));
    CU_TRY(drv_array_check(array));
    CU_NEED(flags == 0 && array->shape.flags & CUDA_ARRAY3D_SURFACE_LDST);
    return drv_report(bind_array(reference, &binding, array));
}

GS_API int cuTexRefSetMipmappedArray(drv_reference *reference, drv_mipmap *mipmap, unsigned flags) {
    const drv_resource resource = {.type = CUDA_RESOURCE_TYPE_MIPMAPPED_ARRAY, .mipmap = mipmap};
    drv_binding binding;
    CU_TRY(enter(reference, &binding));
    CU_NEED(flags <= CUDA_TRSA_OVERRIDE_FORMAT);
    CU_TRY(drv_mipmap_check(mipmap));
    binding.format = mipmap->levels[0]->shape.format;
    return drv_report(bind(reference, &binding, resource));
}

/* The texture starts at the aligned address before `data`, and `offset` says how far before. */
GS_API int cuTexRefSetAddress_v2(size_t *offset, drv_reference *reference, char *data,
                                 size_t size) {
    const size_t excess = (uintptr_t)data % GSIM_TEXTURE_ALIGNMENT;
    drv_binding binding;
    CU_TRY(enter(reference, &binding));
    CU_NEED(offset || !excess);
    if (offset)
        *offset = excess;
    binding.is_bound = data && size;
    binding.resource = (drv_resource){.type = CUDA_RESOURCE_TYPE_LINEAR,
                                      .memory = {.data = data - excess, .width = size + excess}};
    return drv_report(drv_reference_set(reference, &binding));
}

GS_API int cuTexRefSetAddress2D_v3(drv_reference *reference, const drv_shape_2d *shape, void *data,
                                   size_t pitch) {
    drv_binding binding;
    CU_TRY(enter(reference, &binding));
    CU_NEED(shape);
    const drv_resource resource = {.type = CUDA_RESOURCE_TYPE_PITCH2D,
                                   .memory = {.data = data,
                                              .format = shape->format,
                                              .width = shape->width,
                                              .height = shape->height,
                                              .pitch = pitch}};
    binding.format = shape->format;
    return drv_report(bind(reference, &binding, resource));
}

GS_API __typeof__(cuTexRefSetAddress2D_v3) cuTexRefSetAddress2D_v2
    __attribute__((alias("cuTexRefSetAddress2D_v3")));

/* Gives the array, or the address, that a reference is bound to as one of the `types`. */
static int get_bound(void **found, const drv_reference *reference, gsim_memory kind,
                     unsigned types) {
    drv_binding binding;
    DRV_TRY(cu_enter_with_handle());
    DRV_TRY(drv_reference_get(reference, kind, &binding));
    DRV_NEED(found && binding.is_bound && types >> binding.resource.type & 1);
    *found = binding.resource.memory.data;
    return CUDA_SUCCESS;
}

GS_API int cuTexRefGetArray(void **array, const drv_reference *reference) {
    return drv_report(get_bound(array, reference, GSIM_TEXTURE, 1 << CUDA_RESOURCE_TYPE_ARRAY));
}

GS_API int cuSurfRefGetArray(void **array, const drv_reference *reference) {
    return drv_report(get_bound(array, reference, GSIM_SURFACE, 1 << CUDA_RESOURCE_TYPE_ARRAY));
}

GS_API int cuTexRefGetMipmappedArray(void **mipmap, const drv_reference *reference) {
    const unsigned types = 1 << CUDA_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    return drv_report(get_bound(mipmap, reference, GSIM_TEXTURE, types));
}

GS_API int cuTexRefGetAddress_v2(void **data, const drv_reference *reference) {
    const unsigned types = 1 << CUDA_RESOURCE_TYPE_LINEAR | 1 << CUDA_RESOURCE_TYPE_PITCH2D;
    return drv_report(get_bound(data, reference, GSIM_TEXTURE, types));
}

/* ---- How it is read ---- */

/* Where a member of drv_binding lies. */
typedef struct setting {
    size_t offset, size;
} setting;

#define SETTING(member)                                                                            \
    (setting) {                                                                                    \
        offsetof(drv_binding, member), sizeof((drv_binding *)0)->member                            \
    }

static int set(drv_reference *reference, setting which, const void *value) {
    drv_binding binding;
    DRV_TRY(enter(reference, &binding));
    DRV_NEED(value);
    memcpy((char *)&binding + which.offset, value, which.size);
    return drv_reference_set(reference, &binding);
}

static int get(const drv_reference *reference, setting which, void *value) {
    drv_binding binding;
    DRV_TRY(enter(reference, &binding));
    DRV_NEED(value);
    memcpy(value, (char *)&binding + which.offset, which.size);
    return CUDA_SUCCESS;
}

GS_API int cuTexRefSetFormat(drv_reference *reference, unsigned code, unsigned channels) {
    const drv_format format = {.code = code, .channels = channels};
    return drv_report(set(reference, SETTING(format), &format));
}

/* Either pointer may be NULL. */
GS_API int cuTexRefGetFormat(unsigned *code, unsigned *channels, const drv_reference *reference) {
    if (code)
        CU_TRY(get(reference, SETTING(format.code), code));
    if (channels)
        CU_TRY(get(reference, SETTING(format.channels), channels));
    return CUDA_SUCCESS;
}

GS_API int cuTexRefSetAddressMode(drv_reference *reference, unsigned axis, unsigned mode) {
    CU_NEED(axis < GSIM_AXES);
    return drv_report(set(reference, SETTING(sampler.address_modes[axis]), &mode));
}

GS_API int cuTexRefGetAddressMode(unsigned *mode, const drv_reference *reference, unsigned axis) {
    CU_NEED(axis < GSIM_AXES);
    return drv_report(get(reference, SETTING(sampler.address_modes[axis]), mode));
}

GS_API int cuTexRefSetFilterMode(drv_reference *reference, unsigned filter) {
    return drv_report(set(reference, SETTING(sampler.filter), &filter));
}

GS_API int cuTexRefGetFilterMode(unsigned *filter, const drv_reference *reference) {
    return drv_report(get(reference, SETTING(sampler.filter), filter));
}

GS_API int cuTexRefSetFlags(drv_reference *reference, unsigned flags) {
    return drv_report(set(reference, SETTING(sampler.flags), &flags));
}

GS_API int cuTexRefGetFlags(unsigned *flags, const drv_reference *reference) {
    return drv_report(get(reference, SETTING(sampler.flags), flags));
}

GS_API int cuTexRefSetBorderColor(drv_reference *reference, const float *colour) {
    return drv_report(set(reference, SETTING(sampler.border), colour));
}

GS_API int cuTexRefGetBorderColor(float *colour, const drv_reference *reference) {
    return drv_report(get(reference, SETTING(sampler.border), colour));
}

GS_API int cuTexRefSetMaxAnisotropy(drv_reference *reference, unsigned most) {
    return drv_report(set(reference, SETTING(sampler.max_anisotropy), &most));
}

GS_API int cuTexRefGetMaxAnisotropy(unsigned *most, const drv_reference *reference) {
    return drv_report(get(reference, SETTING(sampler.max_anisotropy), most));
}

GS_API int cuTexRefSetMipmapFilterMode(drv_reference *reference, unsigned filter) {
    return drv_report(set(reference, SETTING(sampler.mipmap_filter), &filter));
}

GS_API int cuTexRefGetMipmapFilterMode(unsigned *filter, const drv_reference *reference) {
    return drv_report(get(reference, SETTING(sampler.mipmap_filter), filter));
}

GS_API int cuTexRefSetMipmapLevelBias(drv_reference *reference, float bias) {
    return drv_report(set(reference, SETTING(sampler.level_bias), &bias));
}

GS_API int cuTexRefGetMipmapLevelBias(float *bias, const drv_reference *reference) {
    return drv_report(get(reference, SETTING(sampler.level_bias), bias));
}

GS_API int cuTexRefSetMipmapLevelClamp(drv_reference *reference, float least, float most) {
    CU_TRY(set(reference, SETTING(sampler.min_level), &least));
    return drv_report(set(reference, SETTING(sampler.max_level), &most));
}

GS_API int cuTexRefGetMipmapLevelClamp(float *least, float *most, const drv_reference *reference) {
    CU_TRY(get(reference, SETTING(sampler.min_level), least));
    return drv_report(get(reference, SETTING(sampler.max_level), most));
}
