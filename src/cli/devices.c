/* `gridstride devices`: lists each device and its compiler, or says why it cannot be used. */
#include "base/string.h"
#include "cli/build/build.h"
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

static void print_compiler(const char *device) {
    const char *compiler;
    if (gs_compiler_query(device, &compiler) == GS_OK)
        printf("%-8s compiler: %s\n", "", compiler);
    else
        printf("%-8s %s\n", "", cli_cause());
}

static void print_device(const char *name) {
    gs_device_info info = {.size = sizeof info};
    if (gs_device_query(name, &info) != GS_OK) {
        printf("%-8s not available: %s\n", name, cli_cause());
    } else {
        printf("%-8s %s, %s, %d %s%s, %.1f GiB", info.name, info.model, info.instructions,
               info.processors, info.capability ? "multiprocessor" : "thread",
               gs_plural(info.processors), (double)info.memory_bytes / (1 << 30));
        if (info.driver_version) /* 1000 * major + 10 * minor */
            printf(", driver for CUDA %d.%d", info.driver_version / 1000,
                   info.driver_version % 1000 / 10);
        putchar('\n');
    }
    print_compiler(name);
}

static void print_toolkit_mismatch(void) {
    gs_arena arena = {0};
    cli_toolkit toolkit;
    if (cli_toolkit_find(&arena, &toolkit) == GS_OK) {
        const char *mismatch = cli_toolkit_mismatch(&arena, &toolkit);
        if (mismatch)
            printf("%-8s warning: %s\n", "", mismatch);
    }
    gs_arena_free(&arena);
}

/* If there is no GPU, this says why. */
static void print_gpus(void) {
    const char *first = gs_device_name(0);
    if (!first || !gs_starts_with(first, "cuda"))
        print_device("cuda");
    for (int k = 0; gs_device_name(k); k++)
        if (gs_starts_with(gs_device_name(k), "cuda"))
            print_device(gs_device_name(k));
}

int cli_devices(int argc, char **argv) {
    if (argc > 1 && cli_is_help(argv[1])) {
        puts(
            "Usage: gridstride devices\n\n"
            "Lists each device and the compiler that it uses at run time. If a device cannot be\n"
            "used, it says why and what to install. The last line names the default device, which\n"
            "the environment variable GRIDSTRIDE_DEVICE overrides.");
        return 0;
    }
    if (argc > 1)
        return cli_usage_error("devices", "devices takes no arguments, but was given '%s'",
                               argv[1]);
    print_gpus();
    print_device("cpu");
    print_device("sim");
    print_toolkit_mismatch();

    gs_device_info chosen = {.size = sizeof chosen};
    if (gs_device_query(NULL, &chosen) != GS_OK) {
        fflush(stdout);
        return cli_library_error();
    }
    printf("default: %s\n", chosen.name);
    return 0;
}
