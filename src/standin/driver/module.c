/* Modules and libraries. To the core, a library is a module that needs no context. */
#include "standin/driver/driver.h"

static int start_with(const drv_module *module) {
    DRV_TRY(drv_module_check(module));
    return cu_start();
}

/* ---- Modules ---- */

GS_API int cuModuleGetLoadingMode(int *mode) {
    CU_TRY(cu_start());
    CU_NEED(mode);
    *mode = CUDA_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

GS_API int cuModuleLoadDataEx(drv_module **module, const void *image, unsigned option_count,
                              const int *options, void **values) {
    CU_TRY(cu_start_in_context());
    const drv_jit_options jit = drv_read_jit_options(option_count, options, values);
    return drv_report(drv_image_load(cu_context(), module, image, jit));
}

GS_API int cuModuleLoadData(drv_module **module, const void *image) {
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

GS_API int cuModuleLoadFatBinary(drv_module **module, const void *image) {
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

GS_API int cuModuleLoad(drv_module **module, const char *path) {
    CU_TRY(cu_start_in_context());
    return drv_report(drv_image_load_file(cu_context(), module, path, (drv_jit_options){0}));
}

/* A stale handle is not reported, because destructors unload in any order. */
GS_API int cuModuleUnload(drv_module *module) {
    DRV_TRY(start_with(module));
    drv_module_unload(module);
    return CUDA_SUCCESS;
}

GS_API int cuModuleGetFunction(drv_function **function, drv_module *module, const char *name) {
    CU_TRY(start_with(module));
    return drv_report(drv_module_function(module, DRV_ANY_PART, name, function));
}

GS_API int cuModuleGetGlobal_v2(void **data, size_t *size, drv_module *module, const char *name) {
    CU_TRY(start_with(module));
    return drv_report(drv_module_variable(module, DRV_ANY_PART, name, data, size));
}

/* ---- Libraries ---- */

/* This and the next have more parameters: the library's own options, which only say how long the
 * image lasts. */
GS_API int cuLibraryLoadData(drv_module **library, const void *image, const int *options,
                             void **values, unsigned option_count) {
    CU_TRY(cu_start());
    const drv_jit_options jit = drv_read_jit_options(option_count, options, values);
    return drv_report(drv_image_load(cu_context(), library, image, jit));
}

GS_API int cuLibraryLoadFromFile(drv_module **library, const char *path, const int *options,
                                 void **values, unsigned option_count) {
    CU_TRY(cu_start());
    const drv_jit_options jit = drv_read_jit_options(option_count, options, values);
    return drv_report(drv_image_load_file(cu_context(), library, path, jit));
}

GS_API int cuLibraryUnload(drv_module *library) {
    return cuModuleUnload(library);
}

GS_API int cuLibraryGetModule(drv_module **module, drv_module *library) {
    CU_TRY(start_with(library));
    CU_NEED(module);
    *module = library;
    return CUDA_SUCCESS;
}

GS_API int cuLibraryGetKernel(drv_function **kernel, drv_module *library, const char *name) {
    return cuModuleGetFunction(kernel, library, name);
}

GS_API int cuLibraryGetGlobal(void **data, size_t *size, drv_module *library, const char *name) {
    return cuModuleGetGlobal_v2(data, size, library, name);
}

GS_API int cuLibraryGetManaged(void **data, size_t *size, drv_module *library, const char *name) {
    return cuModuleGetGlobal_v2(data, size, library, name);
}
