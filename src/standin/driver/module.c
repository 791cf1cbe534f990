/* Modules and libraries. An image is PTX text, which may hold several modules (ptx/notes.h). */
#include "base/file.h"
#include "jit/source.h"
#include "ptx/notes.h"
#include "standin/driver/driver.h"

#include <pthread.h>
#include <stdio.h>

struct drv_module {
    gsim_program *program;
    size_t parts;
    gs_arena arena;
    gs_dict functions; /* by their kernels */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int drv_check_image(const void *image, const char *name) {
    if (ptx_is_text(image))
        return GSIM_OK;
    const bool is_compiled =
        !strncmp(image, "\177ELF", 4) || !strncmp(image, "\x50\xed\x55\xba", 4) ||
        !strncmp(image, "\xb1\x43\x62\x46", 4) || !strncmp(image, "!<arch>", 7);
    if (!is_compiled)
        return rt_refuse(DRV_INVALID_IMAGE, "%s is not PTX, which starts with .version", name);
    gsim_tell_kernel(gsim_process_device(), name, "it is machine code");
    return rt_refuse(GSIM_NO_IMAGE,
                     "%s is machine code, and the simulator reads only PTX. Rebuild it from clean "
                     "under `gridstride run`, or ask its compiler for PTX",
                     name);
}

int drv_read_file(gs_arena *arena, const char *path, char **data, size_t *size) {
    if (!path)
        return GSIM_INVALID_VALUE;
    return gs_file_read(arena, path, PTX_MAX_BYTES, data, size) ? DRV_FILE_NOT_FOUND : GSIM_OK;
}

drv_jit_options drv_jit_options_read(unsigned count, const int *options, void **values) {
    enum { MAX_REGISTERS = 0, INFO = 3, INFO_SIZE, ERRORS, ERRORS_SIZE };
    drv_jit_options jit = {0};
    for (unsigned k = 0; options && values && k < count; k++) {
        if (options[k] == MAX_REGISTERS)
            jit.max_registers = (int)(uintptr_t)values[k];
        if (options[k] == INFO || options[k] == ERRORS)
            jit.log[options[k] == ERRORS] = values[k];
        if (options[k] == INFO_SIZE || options[k] == ERRORS_SIZE)
            jit.log_size[options[k] == ERRORS_SIZE] = &values[k];
    }
    return jit;
}

/* A log's size is replaced by the length of what was written. */
static void write_logs(drv_jit_options jit, const char *error) {
    for (int k = 0; k < 2; k++) {
        if (!jit.log[k] || !jit.log_size[k] || !(uint32_t)(uintptr_t)*jit.log_size[k])
            continue;
        snprintf(jit.log[k], (uint32_t)(uintptr_t)*jit.log_size[k], "%s", k ? error : "");
        *jit.log_size[k] = (void *)strlen(jit.log[k]);
    }
}

static int link_parts(drv_module *module, const char *image, int max_registers) {
    gs_arena arena = {0};
    gs_strings parts = {&arena};
    const char *rest = image;
    for (const char *end; (end = strstr(rest, PTX_NEXT_MODULE));
         rest = end + strlen(PTX_NEXT_MODULE))
        gs_strings_add(&parts, gs_substring(&arena, rest, (size_t)(end - rest)));
    gs_strings_add(&parts, rest);
    for (size_t k = 0; max_registers && k < parts.count; k++) {
        gs_text noted = {&arena};
        gs_text_add(&noted, parts.items[k]);
        ptx_write_max_registers(&noted, max_registers);
        parts.items[k] = gs_text_string(&noted);
    }
    if (strstr(image, "cudaCGGetIntrinsicHandle"))
        gs_strings_add(&parts, gs_embedded_text("gs_grid_sync.ptx"));
    module->parts = parts.count;
    const int code = arena.failed ? GSIM_OUT_OF_MEMORY
                                  : gsim_program_load(gsim_process_device(), &module->program,
                                                      parts.items, parts.count, 0);
    gs_arena_free(&arena);
    return code ? rt_refuse(code, "a module cannot be loaded: %s", gsim_explain()) : GSIM_OK;
}

int drv_load(drv_module **made, const char *image, drv_jit_options jit) {
    RT_TRY(drv_start());
    RT_NEED(made && image);
    drv_module loaded = {0};
    int code = drv_check_image(image, "a module");
    code = code ? code : link_parts(&loaded, image, jit.max_registers);
    write_logs(jit, code ? gs_error_cause() : "");
    RT_TRY(code);
    if (!(*made = drv_handle_make(DRV_MODULE, sizeof loaded))) {
        gsim_program_unload(loaded.program);
        return rt_result(GSIM_OUT_OF_MEMORY);
    }
    **made = loaded;
    (*made)->functions.arena = &(*made)->arena;
    return GSIM_OK;
}

static int load_file(drv_module **module, const char *path, drv_jit_options jit) {
    gs_arena arena = {0};
    char *image;
    int code = drv_read_file(&arena, path, &image, &(size_t){0});
    code = code ? code : drv_check_image(image, path);
    code = code ? rt_result(code) : drv_load(module, image, jit);
    gs_arena_free(&arena);
    return code;
}

GS_API int cuModuleLoadDataEx(drv_module **module, const void *image, unsigned count,
                              const int *options, void **values) {
    return DRV_FORWARD(drv_load(module, image, drv_jit_options_read(count, options, values)));
}

GS_API int cuModuleLoadData(drv_module **module, const void *image) {
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

GS_API int cuModuleLoadFatBinary(drv_module **module, const void *image) {
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

GS_API int cuModuleLoad(drv_module **module, const char *path) {
    return DRV_FORWARD(load_file(module, path, (drv_jit_options){0}));
}

/* The library's own options, which follow, only say how long the image lasts. */
GS_API int cuLibraryLoadData(drv_module **library, const void *image, const int *options,
                             void **values, unsigned count) {
    return drv_load(library, image, drv_jit_options_read(count, options, values));
}

GS_API int cuLibraryLoadFromFile(drv_module **library, const char *path, const int *options,
                                 void **values, unsigned count) {
    return load_file(library, path, drv_jit_options_read(count, options, values));
}

static int check_module(const drv_module *module) {
    return drv_handle_is(module, DRV_MODULE) ? drv_start() : GSIM_INVALID_HANDLE;
}

GS_API int cuModuleUnload(drv_module *module) {
    DRV_PASS(check_module(module));
    gsim_device_wait(gsim_process_device(), GSIM_CALL_UNLOAD);
    drv_handle_end(module);
    gsim_program_unload(module->program);
    gs_arena_free(&module->arena);
    return GSIM_OK;
}

GS_API int cuLibraryUnload(drv_module *library) {
    return cuModuleUnload(library);
}

GS_API int cuLibraryGetModule(drv_module **module, drv_module *library) {
    RT_TRY(check_module(library));
    RT_NEED(module);
    *module = library;
    return GSIM_OK;
}

GS_API int cuModuleGetFunction(drv_function **function, drv_module *module, const char *name) {
    gsim_kernel *kernel = NULL;
    RT_TRY(check_module(module));
    RT_NEED(function && name);
    for (size_t part = 0; !kernel && part < module->parts; part++)
        gsim_program_kernel(module->program, part, name, &kernel);
    RT_TRY(kernel ? GSIM_OK : GSIM_NOT_FOUND);
    pthread_mutex_lock(&lock);
    *function = gs_dict_find(&module->functions, "", 0, (uintptr_t)kernel);
    if (!*function && (*function = drv_handle_make(DRV_FUNCTION, sizeof **function))) {
        **function = (drv_function){module, kernel, -1};
        gs_dict_set(&module->functions, "", 0, (uintptr_t)kernel, *function);
    }
    pthread_mutex_unlock(&lock);
    return rt_result(*function ? GSIM_OK : GSIM_OUT_OF_MEMORY);
}

GS_API int cuLibraryGetKernel(drv_function **kernel, drv_module *library, const char *name) {
    return cuModuleGetFunction(kernel, library, name);
}

GS_API int cuModuleGetGlobal_v2(void **data, size_t *size, drv_module *module, const char *name) {
    int code = GSIM_NOT_FOUND;
    RT_TRY(check_module(module));
    RT_NEED(name);
    for (size_t part = 0; code && part < module->parts; part++)
        code = gsim_program_variable(module->program, part, name, data ? data : &(void *){NULL},
                                     size ? size : &(size_t){0});
    return rt_result(code);
}

GS_API int cuLibraryGetGlobal(void **data, size_t *size, drv_module *library, const char *name) {
    return cuModuleGetGlobal_v2(data, size, library, name);
}

GS_API int cuLibraryGetManaged(void **data, size_t *size, drv_module *library, const char *name) {
    return cuModuleGetGlobal_v2(data, size, library, name);
}
