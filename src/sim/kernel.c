/* A kernel's name, parameters and settings. */
#include "base/integer.h"
#include "sim/state.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { LONGEST_NAME = 160 };

static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);

static void find_demangler(void) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
}

/* Numba mangles a function's whole path, and tags it with a version such as B2v1. This gives the
 * function's own name, after that of any function which defines it; or NULL. */
static const char *numba_name(gs_arena *arena, const char *symbol) {
    const char *names[3] = {"", "", ""};
    const char *c = symbol + 3;
    for (char *start; symbol[2] == 'N' && *c >= '1' && *c <= '9';) {
        const size_t length = strtoul(c, &start, 10);
        c = start + strnlen(start, length);
        names[0] = names[1];
        names[1] = names[2];
        names[2] = gs_substring(arena, start, (size_t)(c - start));
    }
    if (!*names[2] || c[0] != 'B' || !c[1] || c[2] != 'v' || c[3] < '0' || c[3] > '9')
        return NULL;
    return strcmp(names[1], "_3clocals_3e") ? names[2]
                                            : gs_format(arena, "%s.%s", names[0], names[2]);
}

bool sim_is_numbas(gs_arena *arena, const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0 && numba_name(arena, symbol);
}

const char *sim_demangle(gs_arena *arena, const char *symbol) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    const char *pythons = numba_name(arena, symbol);
    if (pythons)
        return pythons;
    pthread_once(&once, find_demangler);
    char *whole = demangle ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    if (!whole)
        return symbol;
    const char *start = whole + (strncmp(whole, "void ", 5) ? 0 : 5);
    const char *end = whole + strlen(whole);
    const char *bracket = strrchr(start, ')');
    if (bracket && bracket[1] == ':') {
        start = bracket + 3; /* a function's variable */
    } else if (bracket) {
        end = bracket;
        for (int depth = 1; depth && end > start; depth += (*end == ')') - (*end == '('))
            end--;
    }
    const char *name = gs_format(arena, "%.*s%s", (int)gs_clamp(end - start, 0, LONGEST_NAME),
                                 start, end - start > LONGEST_NAME ? "..." : "");
    free(whole);
    return name;
}

static int place_parameters(gsim_kernel *kernel) {
    gsim_kernel_info *info = &kernel->info;
    gsim_parameter *parameters = NULL;
    for (const ptx_variable *v = kernel->symbol->function->parameters; v; v = v->next) {
        int64_t offset = gs_round_up(info->parameter_bytes, v->alignment);
        if (v->space != PTX_PARAM || offset + v->size > SIM_PARAMETER_BYTES)
            return sim_fail(GSIM_INVALID_PTX,
                            "line %d of the PTX: a kernel's parameters must be "
                            ".param, and at most %d bytes in all",
                            v->line, SIM_PARAMETER_BYTES);
        parameters = gs_grow(&kernel->arena, parameters, info->parameter_count, sizeof *parameters);
        if (!parameters)
            return sim_fail_memory();
        parameters[info->parameter_count++] = (gsim_parameter){(uint32_t)offset, (uint32_t)v->size};
        info->parameter_bytes = (uint32_t)(offset + v->size);
    }
    info->parameters = parameters;
    return GSIM_OK;
}

static int prepare(gsim_kernel *kernel) {
    const ptx_function *function = kernel->symbol->function;
    kernel->info = (gsim_kernel_info){function->name};
    kernel->name = sim_demangle(&kernel->arena, function->name);
    SIM_TRY(place_parameters(kernel));
    SIM_TRY(sim_decode(kernel));
    kernel->info.attributes = (gsim_kernel_attributes){
        .shared_bytes = kernel->code.shared_bytes,
        .constant_bytes = kernel->program->constant_bytes,
        .max_threads =
            (int)(function->max_threads ? gs_smaller(function->max_threads, SIM_BLOCK_THREADS)
                                        : SIM_BLOCK_THREADS),
        .target = kernel->symbol->module->ptx.target,
        .capability = sim.capability,
        .carveout = -1};
    for (uint32_t k = 0; k < kernel->code.entry->variable_count; k++)
        kernel->info.attributes.local_bytes += kernel->code.entry->variables[k].size;
    kernel->max_dynamic_shared = SIM_STATIC_SHARED - (int)kernel->code.shared_bytes;
    return GSIM_OK;
}

int sim_kernel_prepare(gsim_kernel *kernel) {
    if (kernel->is_decoded)
        return GSIM_OK;
    pthread_mutex_lock(&kernel->program->lock);
    int result = kernel->is_decoded ? GSIM_OK : prepare(kernel);
    kernel->is_decoded = result == GSIM_OK;
    pthread_mutex_unlock(&kernel->program->lock);
    return result;
}

int gsim_kernel_describe(gsim_kernel *kernel, gsim_kernel_info *info) {
    SIM_TRY(sim_kernel_prepare(kernel));
    *info = kernel->info;
    info->attributes.max_dynamic_shared = kernel->max_dynamic_shared;
    return GSIM_OK;
}

int gsim_kernel_allow_shared(gsim_kernel *kernel, int dynamic_bytes) {
    SIM_TRY(sim_kernel_prepare(kernel));
    int most = sim_shared_limit() - (int)kernel->code.shared_bytes;
    if (dynamic_bytes < 0 || dynamic_bytes > most) {
        gs_error_set("%s can have %d bytes of dynamic shared memory, not %d", kernel->name, most,
                     dynamic_bytes);
        return sim_with_help(GSIM_INVALID_VALUE, SIM_SHARED_LIMIT_HELP);
    }
    kernel->max_dynamic_shared = dynamic_bytes;
    return GSIM_OK;
}
