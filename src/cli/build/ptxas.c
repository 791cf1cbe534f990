/* Asking ptxas how many registers a kernel takes. */
#include "base/command.h"
#include "cli/build/build.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { MAX_LOG_BYTES = 64 << 20 };

/* Its log, or NULL if it failed. With `is_relocatable`, the module may lack some functions. */
static const char *run(report_profile *p, const cli_toolkit *toolkit, const char *path,
                       const char *entries, bool is_relocatable) {
    gs_arena *arena = &p->arena;
    const char *log = gs_format(arena, "%s.log", path);
    const char *command[] = {gs_format(arena, "%s/bin/ptxas", toolkit->root),
                             "-v",
                             "-arch",
                             gs_format(arena, "sm_%d", p->gpu->capability),
                             "-o",
                             gs_format(arena, "%s.o", path),
                             path,
                             is_relocatable ? "-c" : "-e",
                             is_relocatable ? NULL : entries,
                             NULL};
    char *text;
    pid_t child;
    int status = 1;
    if (gs_command_start(command, log, &child) == GS_OK)
        waitpid(child, &status, 0);
    return !status && gs_file_read(arena, log, MAX_LOG_BYTES, &text, &(size_t){0}) == GS_OK ? text
                                                                                            : NULL;
}

static int number_before(const char *text, const char *words) {
    const char *c = strstr(text, words);
    while (c && c > text && strchr("0123456789", c[-1]))
        c--;
    return c ? (int)strtol(c, NULL, 10) : 0;
}

/* A kernel's part of the log ends with a line such as "Used 10 registers, 4096 bytes smem". */
static void read_usage(gs_arena *arena, const char *log, report_profiled *kernel) {
    const char *start =
        strstr(log, gs_format(arena, "Function properties for %s\n", kernel->run.symbol));
    const char *used = start ? strstr(start, "Used ") : NULL;
    if (!used)
        return;
    const char *part = gs_substring(arena, start, (size_t)(used - start) + strcspn(used, "\n"));
    kernel->usage = (report_usage){NULL,
                                   number_before(part, " registers"),
                                   number_before(part, " bytes stack frame"),
                                   number_before(part, " bytes spill stores"),
                                   number_before(part, " bytes spill loads"),
                                   number_before(part, " bytes smem")};
}

void cli_ask_ptxas(report_profile *p, const char *folder) {
    cli_toolkit toolkit;
    gs_strings modules = {&p->arena};
    const char *reason = p->kernel_count && cli_toolkit_open(&p->arena, &toolkit) == GS_OK
                             ? NULL
                             : "there is no ptxas, which comes with nvcc";
    for (size_t k = 0; k < p->kernel_count; k++) {
        p->kernels[k]->usage.unknown =
            reason ? reason
                   : gs_format(&p->arena, "ptxas cannot build this code for the %s", p->gpu->name);
        if (!reason && !gs_strings_has(&modules, p->kernels[k]->run.ptx))
            gs_strings_add(&modules, p->kernels[k]->run.ptx);
    }
    for (size_t m = 0; m < modules.count; m++) {
        const char *path = gs_format(&p->arena, "%s/%s", folder, modules.items[m]);
        gs_text entries = {&p->arena};
        for (size_t k = 0; k < p->kernel_count; k++)
            if (strcmp(p->kernels[k]->run.ptx, modules.items[m]) == 0)
                gs_text_format(&entries, "%s%s", entries.length ? "," : "",
                               p->kernels[k]->run.symbol);
        const char *log = run(p, &toolkit, path, gs_text_string(&entries), false);
        log = log ? log : run(p, &toolkit, path, NULL, true);
        for (size_t k = 0; log && k < p->kernel_count; k++)
            if (strcmp(p->kernels[k]->run.ptx, modules.items[m]) == 0)
                read_usage(&p->arena, log, p->kernels[k]);
    }
}
