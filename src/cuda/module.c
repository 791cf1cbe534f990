/* The modules of module.h.
 *
 * A module is compiled once when it is made. The compiler leaves out templates that nothing
 * names, so asking for such a kernel later compiles the source again, and the module then has
 * several images. Each image would have its own copy of the source's variables, so a module with
 * variables must name its instances at the start. */
#include "cuda/module.h"

#include "base/string.h"
#include "base/token.h"
#include "cuda/cuda.h"
#include "cuda/signature.h"
#include "jit/nvrtc.h"
#include "ptx/notes.h"
#include "ptx/ptx.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_BLOCK_Z = 64 };

/* One loaded compilation of the source. The newest is first in the list. */
typedef struct image {
    void *handle;
    struct image *next;
} image;

typedef struct kernel {
    gs_kernel kernel;
    const char *symbol;
    void *image;
    void *function; /* NULL until the kernel is first asked for */
    int most_threads, most_shared;
    struct kernel *next;
} kernel;

typedef struct module {
    gs_module module;
    gs_gpu *gpu;
    gs_arena arena;
    pthread_mutex_t lock;
    gs_source source;
    gs_nvrtc_input input;
    bool has_variables;
    image *images;
    kernel *kernels;
} module;

static void add_kernel(module *m, const char *name, const gs_signature *signature) {
    kernel **link = &m->kernels;
    while (*link)
        link = &(*link)->next;
    *link = gs_arena_alloc(&m->arena, sizeof **link);
    if (*link)
        **link = (kernel){
            .kernel = {.module = &m->module,
                       .name = name,
                       .parameter_count = signature->parameter_count,
                       .parameters = signature->parameters},
            .symbol = signature->symbol,
            .image = m->images->handle,
        };
}

/* Returns what to give the driver. The simulator gets PTX, which does not record the limit on
 * registers that it was compiled with, so a note of that is added. */
static const char *code_to_load(const module *m, gs_arena *scratch, const gs_nvrtc_output *output) {
    const int limit = ptx_max_registers_among(m->input.flags.items, m->input.flags.count);
    if (!m->input.is_simulated || !limit)
        return output->image.data;
    gs_text noted = {.arena = scratch};
    gs_text_add(&noted, output->ptx);
    ptx_write_max_registers(&noted, limit);
    return gs_text_string(&noted);
}

/* Adds the kernels of the newest image to the module. An instance of a template gets the name
 * that it was asked for by; `symbols` has their symbols, one after another. Other kernels are
 * taken only from the first image. */
static void add_kernels(module *m, const gs_signature *signatures, gs_strings instances,
                        const char *symbols) {
    const bool is_first_image = !m->images->next;
    for (const gs_signature *each = signatures; each; each = each->next) {
        const char *symbol = symbols;
        bool is_instance = false;
        for (size_t k = 0; k < instances.count; k++) {
            if (strcmp(symbol, each->symbol) == 0) {
                add_kernel(m, gs_format(&m->arena, "%s", instances.items[k]), each);
                is_instance = true;
            }
            symbol += strlen(symbol) + 1;
        }
        if (!is_instance && is_first_image)
            add_kernel(m, gs_symbol_name(&m->arena, each->symbol), each);
    }
}

/* Compiles the module's source with these instances of templates, and loads it as a new image. */
static gs_status load_image(module *m, gs_arena *scratch, gs_strings instances) {
    gs_gpu *gpu = m->gpu;
    gs_nvrtc_output output;
    m->input.instances = instances;
    if (ptx_is_text(m->input.text) && instances.count)
        return gs_fail(GS_ERROR_INVALID, "PTX has no templates, so there can be no instances");
    if (ptx_is_text(m->input.text))
        output = (gs_nvrtc_output){
            .image = {.data = m->input.text}, .ptx = m->input.text, .symbols = ""};
    else
        GS_TRY(gs_nvrtc_compile(scratch, &m->input, &output));
    bool has_variables;
    const gs_signature *signatures;
    GS_TRY(gs_signatures_read(&m->arena, output.ptx, &signatures, &has_variables));
    image *loaded = gs_arena_alloc(&m->arena, sizeof *loaded);
    if (!loaded)
        return gs_fail_memory();
    const char *code = code_to_load(m, scratch, &output);
    GS_TRY(gs_arena_status(scratch));
    void *previous = gs_gpu_enter(gpu);
    GS_TRY(gs_gpu_leave(gpu, previous, gpu->driver->ModuleLoadData(&loaded->handle, code),
                        "loading the module"));
    if (gpu->driver->note_source)
        gpu->driver->note_source(loaded->handle, m->input.name, m->input.text);
    loaded->next = m->images;
    m->images = loaded;

    if (!loaded->next)
        m->has_variables = has_variables;
    add_kernels(m, signatures, instances, output.symbols);
    return gs_arena_status(&m->arena);
}

/* The same for a NULL-terminated list of instances, which may repeat, or may itself be NULL. */
static gs_status load(module *m, const char *const *names) {
    gs_arena scratch = {0};
    gs_strings instances = {.arena = &scratch};
    for (; names && *names; names++)
        if (!gs_strings_has(&instances, *names))
            gs_strings_add(&instances, *names);
    gs_status status = load_image(m, &scratch, instances);
    gs_arena_free(&scratch);
    return status;
}

/* Copies the user's flags. Include directories among them are noted too, so that the files found
 * there become part of the cache key. */
static void read_flags(module *m, const char *const *flags) {
    const char *previous = "";
    for (; flags && *flags; flags++) {
        const char *flag = gs_format(&m->arena, "%s", *flags);
        gs_strings_add(&m->input.flags, flag);
        if (strcmp(previous, "-I") == 0)
            gs_strings_add(&m->source.directories, flag);
        else if (gs_starts_with(flag, "-I") && strcmp(flag, "-I") != 0)
            gs_strings_add(&m->source.directories, flag + strlen("-I"));
        else if (gs_starts_with(flag, "--include-path="))
            gs_strings_add(&m->source.directories, flag + strlen("--include-path="));
        else if (strstr(flag, "-include"))
            m->source.uncacheable = true;
        previous = *flags;
    }
}

static gs_status compile(module *m, const char *source, const gs_module_options *options) {
    gs_source_init(&m->source, &m->arena, options->include_dirs);
    m->input = (gs_nvrtc_input){
        .name = gs_format(&m->arena, "%s", options->name ? options->name : "kernel.cu"),
        .source = &m->source,
        .capability = m->gpu->device.info.capability,
        .is_simulated = m->gpu->driver->is_simulated,
        .is_user_module = true,
        .flags = {.arena = &m->arena},
    };
    read_flags(m, options->flags);
    const gs_driver *driver = m->gpu->driver;
    const bool has_debug_flag =
        gs_strings_has(&m->input.flags, "-G") || gs_strings_has(&m->input.flags, "--device-debug");
    if (driver->wants_debug_code && driver->wants_debug_code() && !has_debug_flag)
        gs_strings_add(&m->input.flags, "-G");
    if (!ptx_is_text(source))
        GS_TRY(gs_source_follow(&m->source, &m->arena, source));
    m->input.text = gs_format(&m->arena, "%s", gs_skip_bom(source));
    GS_TRY(gs_arena_status(&m->arena));
    return load(m, options->instances);
}

gs_status gs_cuda_module_compile(gs_device *device, const char *source,
                                 const gs_module_options *options, gs_module **made) {
    gs_gpu *gpu;
    GS_TRY(gs_gpu_for_kernels(device, &gpu));
    module *m = malloc(sizeof *m);
    if (!m)
        return gs_fail_memory();
    *m = (module){.module = {.references = 1, .device = device},
                  .gpu = gpu,
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    gs_status status = compile(m, source, options);
    if (status == GS_OK)
        *made = &m->module;
    else
        gs_cuda_module_destroy(&m->module);
    return status;
}

void gs_cuda_module_destroy(gs_module *base) {
    module *m = (module *)base;
    gs_gpu *gpu = m->gpu;
    gs_kept_error error;
    gs_error_keep(&error);
    void *previous = gs_gpu_enter(gpu);
    if (m->images)
        gpu->driver->CtxSynchronize();
    for (const image *each = m->images; each; each = each->next)
        gpu->driver->ModuleUnload(each->handle);
    gs_gpu_leave(gpu, previous, 0, "");
    gs_error_restore(&error);
    gs_arena_free(&m->arena);
    free(m);
}

/* Gets a kernel's function from the driver, with its limits on threads and dynamic shared
 * memory. */
static gs_status load_function(const gs_gpu *gpu, kernel *k) {
    const gs_driver *driver = gpu->driver;
    int static_shared = 0;
    void *function = NULL;
    void *previous = gs_gpu_enter(gpu);
    int result = driver->ModuleGetFunction(&function, k->image, k->symbol);
    if (!result)
        result = driver->FuncGetAttribute(&k->most_threads,
                                          CUDA_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    if (!result)
        result = driver->FuncGetAttribute(&static_shared, CUDA_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                          function);
    /* CUDA allows more than 48 KiB only to a kernel that has asked. */
    k->most_shared = (int)gpu->device.info.max_shared_bytes - static_shared;
    if (!result)
        result = driver->FuncSetAttribute(
            function, CUDA_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, k->most_shared);
    k->function = result ? NULL : function;
    return gs_gpu_leave(gpu, previous, result, "loading the kernel");
}

/* Sets `*found` to the kernel with this name or symbol, or to NULL. It fails if there are
 * several. */
static gs_status look_up(module *m, const char *name, kernel **found) {
    *found = NULL;
    for (kernel *k = m->kernels; k; k = k->next) {
        if (strcmp(k->kernel.name, name) != 0 && strcmp(k->symbol, name) != 0)
            continue;
        if (*found)
            return gs_fail(GS_ERROR_INVALID, "'%s' is overloaded; ask for %s or %s", name,
                           (*found)->symbol, k->symbol);
        *found = k;
    }
    return GS_OK;
}

static gs_status fail_missing(module *m, const char *name) {
    gs_arena scratch = {0};
    gs_text known = {.arena = &scratch};
    for (const kernel *k = m->kernels; k; k = k->next)
        gs_text_format(&known, "%s%s", known.length ? ", " : "; it has ", k->kernel.name);
    gs_error_set("the module has no kernel '%s'%s. A template is named with its arguments, as in "
                 "scale<float>",
                 name, gs_text_string(&known));
    gs_arena_free(&scratch);
    return GS_ERROR_INVALID;
}

static gs_status find(module *m, const char *name, gs_kernel **result) {
    kernel *found;
    GS_TRY(look_up(m, name, &found));
    if (!found && strchr(name, '<') && m->has_variables)
        return gs_fail(GS_ERROR_INVALID,
                       "the module has variables that '%s' could not share if it were compiled "
                       "now; list it among the options' instances",
                       name);
    /* The compiler leaves out templates and static kernels that nothing has named. */
    if (!found && !m->has_variables && !ptx_is_text(m->input.text)) {
        gs_status status = load(m, (const char *[]){name, NULL});
        if (status != GS_OK && (status != GS_ERROR_COMPILE || strchr(name, '<')))
            return status;
        GS_TRY(look_up(m, name, &found));
    }
    if (!found)
        return fail_missing(m, name);
    if (!found->function)
        GS_TRY(load_function(m->gpu, found));
    *result = &found->kernel;
    return GS_OK;
}

gs_status gs_cuda_module_kernel(gs_module *base, const char *name, gs_kernel **result) {
    module *m = (module *)base;
    pthread_mutex_lock(&m->lock);
    gs_status status = find(m, name, result);
    pthread_mutex_unlock(&m->lock);
    return status;
}

gs_status gs_cuda_module_variable(gs_module *base, const char *name, void **data, size_t *bytes) {
    module *m = (module *)base;
    gs_gpu *gpu = m->gpu;
    pthread_mutex_lock(&m->lock);
    const image *first = m->images;
    pthread_mutex_unlock(&m->lock);
    while (first->next)
        first = first->next;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->ModuleGetGlobal(data, bytes, first->handle, name);
    gs_status status = gs_gpu_leave(gpu, previous, result, "finding the variable");
    if (result == CUDA_ERROR_NOT_FOUND)
        return gs_fail(GS_ERROR_INVALID, "the module has no variable '%s'", name);
    return status;
}

gs_status gs_cuda_launch(gs_call *call, gs_kernel *base, const gs_launch_config *config,
                         void **values) {
    const kernel *k = (const kernel *)base;
    const uint32_t *grid = config->grid;
    const uint32_t *block = config->block;
    if (!grid[0] || grid[0] > INT32_MAX || grid[1] > UINT16_MAX || grid[2] > UINT16_MAX)
        return gs_fail(GS_ERROR_INVALID,
                       "the grid is %ux%ux%u; x must be 1 to 2^31 - 1, and y and z at most 65535",
                       grid[0], grid[1], grid[2]);
    if (!block[0] || block[2] > MAX_BLOCK_Z ||
        (double)block[0] * block[1] * block[2] > k->most_threads)
        return gs_fail(GS_ERROR_INVALID,
                       "the block is %ux%ux%u; %s can have 1 to %d threads, with z at most 64",
                       block[0], block[1], block[2], base->name, k->most_threads);
    if (config->shared_bytes > (uint32_t)k->most_shared)
        return gs_fail(GS_ERROR_INVALID, "%s can have %d bytes of dynamic shared memory, not %u",
                       base->name, k->most_shared, config->shared_bytes);
    return gs_cuda_add_launch(call, ((const module *)base->module)->gpu, k->function, config,
                              values);
}
