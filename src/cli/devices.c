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
    gs_device_info info = {sizeof info};
    if (gs_device_query(name, &info) != GS_OK) {
        printf("%-8s not available: %s\n", name, cli_cause());
    } else {
        printf("%-8s %s, %s, %d %s, %.1f GiB", info.name, info.model, info.instructions,
               info.processors, info.capability ? "multiprocessors" : "threads",
               (double)info.memory_bytes / (1 << 30));
        if (info.driver_version)
            printf(", driver for CUDA %d.%d", info.driver_version / 1000,
                   info.driver_version % 1000 / 10);
        putchar('\n');
    }
    print_compiler(name);
}

static void print_mixture(void) {
    gs_arena arena = {0};
    cli_toolkit toolkit;
    if (cli_toolkit_find(&arena, &toolkit) == GS_OK) {
        const char *mixture = cli_toolkit_mixture(&arena, &toolkit);
        if (mixture)
            printf("%-8s warning: %s\n", "", mixture);
    }
    gs_arena_free(&arena);
}

int cli_devices(int argc, char **argv) {
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        puts("Usage: gridstride devices\n\n"
             "Lists each device with its run-time compiler, or says what to install.\n"
             "GRIDSTRIDE_DEVICE overrides the default device.");
        return 0;
    }
    if (argc > 1)
        return cli_usage_error("devices", "devices takes no arguments, but was given '%s'",
                               argv[1]);
    const char *name = gs_device_name(0);
    if (!name || strncmp(name, "cuda", 4) != 0)
        print_device("cuda");
    for (int k = 0; (name = gs_device_name(k)); k++)
        if (strncmp(name, "cuda", 4) == 0)
            print_device(name);
    print_device("cpu");
    print_device("sim");
    print_mixture();

    gs_device_info chosen = {sizeof chosen};
    if (gs_device_query(NULL, &chosen) != GS_OK) {
        fflush(stdout);
        return cli_library_error();
    }
    printf("default: %s\n", chosen.name);
    return 0;
}
