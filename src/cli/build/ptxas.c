/* Filling in how many registers and how much memory each kernel of a profile uses. The profiled
 * processes leave each module's PTX in a file, and ptxas is run once for each of those. */
#include "cli/build/build.h"
#include "ptx/notes.h"
#include "ptx/ptx.h"

#include <string.h>

/* Returns the reason to give if ptxas, which ended with that status, says nothing of a kernel. */
static const char *why_unknown(report_profile *profile, const char *ptx, gs_status status) {
    gs_arena *arena = &profile->arena;
    const report_gpu *gpu = profile->gpu;
    const gs_architecture target = gs_architecture_of_ptx(ptx);
    if (status == GS_ERROR_UNAVAILABLE)
        return gs_format(arena, "%s", gs_error_cause());
    if (gs_architecture_runs_on(target, gpu->capability))
        return gs_format(arena, "ptxas cannot build this code for the %s", gpu->name);
    return gs_format(arena,
                     "ptxas cannot build this code for the %s, because it is for sm_%s; pass "
                     "--arch %d, or another --gpu",
                     gpu->name, gs_architecture_name(arena, target), gpu->capability);
}

/* Fills in the usage of all the kernels whose PTX is in the file of that name. */
static void ask_about_module(report_profile *profile, const char *folder, const char *name) {
    gs_arena *arena = &profile->arena;
    gs_text entries = {.arena = arena};
    for (size_t k = 0; k < profile->kernel_count; k++)
        if (strcmp(profile->kernels[k]->run.ptx, name) == 0)
            gs_text_format(&entries, "%s%s", entries.length ? "," : "",
                           profile->kernels[k]->run.symbol);

    char *ptx = "";
    const char *log = "";
    const char *path = gs_format(arena, "%s/%s", folder, name);
    gs_status status = gs_file_read(arena, path, PTX_MAX_BYTES, &ptx, &(size_t){0});
    const gs_ptxas_job job = {.ptx = ptx,
                              .entries = gs_text_string(&entries),
                              .capability = profile->gpu->capability,
                              .max_registers = ptx_read_max_registers(ptx)};
    if (status == GS_OK)
        status = gs_ptxas_run(arena, &job, &log);
    const char *reason = why_unknown(profile, ptx, status);
    for (size_t k = 0; k < profile->kernel_count; k++) {
        report_profiled *kernel = profile->kernels[k];
        if (strcmp(kernel->run.ptx, name) != 0)
            continue;
        if (status != GS_OK || !gs_ptxas_read(arena, log, kernel->run.symbol, &kernel->usage.taken))
            kernel->usage.unknown = reason;
    }
}

void cli_ask_ptxas(report_profile *profile, const char *folder) {
    gs_strings modules = {.arena = &profile->arena};
    for (size_t k = 0; k < profile->kernel_count; k++) {
        const char *name = profile->kernels[k]->run.ptx;
        if (gs_strings_has(&modules, name))
            continue;
        gs_strings_add(&modules, name);
        ask_about_module(profile, folder, name);
    }
}
