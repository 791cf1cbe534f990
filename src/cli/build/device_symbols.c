/* Showing the host's linker which device symbols an object defines and needs.
 *
 * The linker takes from an archive only the members that something refers to, so it would miss one
 * that has nothing but device code. To prevent that, each device symbol `x` gets a host symbol
 * "gridstride.device.x", which no code uses. These are assembled, and merged into the object. */
#include "base/string.h"
#include "cli/build/internal.h"
#include "jit/host.h"
#include "ptx/ptx.h"

#include <string.h>
#include <sys/stat.h>

/* Whether the device itself provides this function, so that no object has to. */
static bool is_built_in(const char *name) {
    static const char *const functions[] = {"vprintf", "malloc", "free", NULL};
    return gs_starts_with(name, "__") || gs_is_one_of(name, functions);
}

static void add_symbol(gs_text *assembly, const char *name, ptx_linkage linkage, bool is_defined) {
    const char *symbol = gs_format(assembly->arena, "\"gridstride.device.%s\"", name);
    if (is_defined && linkage != PTX_INTERNAL)
        gs_text_format(assembly, ".weak %s\n.hidden %s\n%s:\n", symbol, symbol, symbol);
    else if (linkage == PTX_EXTERN && !is_built_in(name))
        gs_text_format(assembly, ".globl %s\n", symbol);
}

static void add_symbols(gs_text *assembly, const ptx_module *module) {
    /* Without this note, the linker would give the program an executable stack. */
    gs_text_add(assembly, ".section .note.GNU-stack,\"\",%progbits\n");
    gs_text_add(assembly, ".section .rodata\n");
    for (const ptx_variable *variable = module->variables; variable; variable = variable->next)
        if (variable->space != PTX_SHARED)
            add_symbol(assembly, variable->name, variable->linkage,
                       variable->linkage != PTX_EXTERN);
    for (const ptx_function *function = module->functions; function; function = function->next)
        add_symbol(assembly, function->name, function->linkage, function->body != NULL);
}

static gs_status write_assembly(gs_arena *arena, const char *ptx_path, const char *path) {
    char *ptx;
    ptx_module module;
    GS_TRY(gs_file_read(arena, ptx_path, PTX_MAX_BYTES, &ptx, &(size_t){0}));
    GS_TRY(ptx_parse(arena, ptx, false, &module));
    gs_text assembly = {.arena = arena};
    add_symbols(&assembly, &module);
    return gs_file_write(path, gs_text_string(&assembly), assembly.length);
}

gs_status cli_add_device_symbols(cli_builder *builder, const char *ptx_path, const char *object) {
    struct stat info;
    if (stat(object, &info) != 0 || !S_ISREG(info.st_mode)) /* as with -o /dev/null */
        return GS_OK;
    const char *source = cli_scratch_path(builder, ".s");
    GS_TRY(write_assembly(&builder->arena, ptx_path, source));

    const char *compiler;
    GS_TRY(gs_host_compiler(&compiler));
    const char *joined = cli_scratch_path(builder, ".o");
    gs_strings command = {.arena = &builder->arena};
    gs_strings_extend(&command, (const char *[]){compiler, "-r", "-nostdlib", object, source, "-o",
                                                 joined, NULL});
    GS_TRY(cli_execute(builder, &command));
    return cli_move_output(builder, joined, object);
}
