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

gs_status cli_add_device_symbols(cli_builder *b, const char *ptx_path, const char *object) {
    const char *source = cli_scratch_path(b, ".s");
    const char *joined = cli_scratch_path(b, ".o");
    const char *compiler;
    gs_text assembly = {.arena = &b->arena};
    gs_strings command = {.arena = &b->arena};
    ptx_module module;
    char *text;
    struct stat info;
    if (stat(object, &info) != 0 || !S_ISREG(info.st_mode))
        return GS_OK;
    GS_TRY(gs_file_read(&b->arena, ptx_path, PTX_MAX_BYTES, &text, &(size_t){0}));
    GS_TRY(ptx_parse(&b->arena, text, false, &module));
    gs_text_add(&assembly, ".section .note.GNU-stack,\"\",%progbits\n.section .rodata\n");
    for (const ptx_variable *v = module.variables; v; v = v->next)
        if (v->space != PTX_SHARED)
            add_symbol(&assembly, v->name, v->linkage, v->linkage != PTX_EXTERN);
    for (const ptx_function *f = module.functions; f; f = f->next)
        add_symbol(&assembly, f->name, f->linkage, f->body != NULL);
    GS_TRY(gs_file_write(source, gs_text_string(&assembly), assembly.length));
    GS_TRY(gs_host_compiler(&compiler));
    gs_strings_extend(&command, (const char *[]){compiler, "-r", "-nostdlib", object, source, "-o",
                                                 joined, NULL});
    GS_TRY(cli_execute(b, &command));
    return cli_move_output(b, joined, object);
}
