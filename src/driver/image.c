/* Loading the images that a program hands to the driver.
 *
 * The simulator reads only PTX. Under Gridstride's commands, the stand-in compilers and linkers
 * give PTX where a program asks for a cubin, so its images are text. A linked image is the texts of
 * its inputs, end to end, with a note between them. Real machine code is recognised, so that the
 * message can say how to rebuild it. */
#include "base/file.h"
#include "base/string.h"
#include "driver/architecture.h"
#include "driver/internal.h"
#include "jit/source.h"
#include "ptx/notes.h"
#include "ptx/ptx.h"

#include <stdio.h>

drv_jit_options drv_read_jit_options(unsigned count, const int *options, void **values) {
    drv_jit_options jit = {0};
    if (!options || !values)
        return jit;
    for (unsigned k = 0; k < count; k++) {
        switch (options[k]) {
        case CUDA_JIT_MAX_REGISTERS: jit.max_registers = (int)(uintptr_t)values[k]; break;
        case CUDA_JIT_INFO_LOG_BUFFER: jit.information.text = values[k]; break;
        case CUDA_JIT_INFO_LOG_BUFFER_SIZE_BYTES: jit.information.size = &values[k]; break;
        case CUDA_JIT_ERROR_LOG_BUFFER: jit.errors.text = values[k]; break;
        case CUDA_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: jit.errors.size = &values[k]; break;
        default: break;
        }
    }
    return jit;
}

static void write_log(drv_jit_log log, const char *message) {
    if (!log.text || !log.size)
        return;
    /* The option is an unsigned int, so the rest of the pointer may hold anything. */
    const uint32_t room = (uint32_t)(uintptr_t)*log.size;
    if (room == 0)
        return;
    snprintf(log.text, room, "%s", message);
    *log.size = (void *)strlen(log.text);
}

static bool is_machine_code(const char *image) {
    static const char *const magic_numbers[] = {
        "\177ELF",          /* a cubin or an object */
        "\x50\xed\x55\xba", /* a fat binary */
        "\xb1\x43\x62\x46", /* nvcc's wrapper around a fat binary */
        "!<arch>"           /* an archive */
    };
    for (size_t k = 0; k < GS_LENGTH(magic_numbers); k++)
        if (gs_starts_with(image, magic_numbers[k]))
            return true;
    return false;
}

int drv_image_check(const char *image, const char *name) {
    if (ptx_is_text(image))
        return CUDA_SUCCESS;
    if (!is_machine_code(image))
        return drv_refuse(CUDA_ERROR_INVALID_IMAGE, "%s is not PTX, which starts with .version",
                          name);
    drv_tell_kernel(name, "it is machine code");
    return drv_refuse(CUDA_ERROR_NO_BINARY_FOR_GPU,
                      "%s is machine code, and the simulator reads only PTX. Rebuild it from clean "
                      "under `gridstride run`, or ask its compiler for PTX",
                      name);
}

int drv_image_read(gs_arena *arena, const char *path, char **image, size_t *size) {
    DRV_NEED(path);
    if (gs_file_read(arena, path, PTX_MAX_BYTES, image, size) != GS_OK)
        return CUDA_ERROR_FILE_NOT_FOUND;
    return CUDA_SUCCESS;
}

/* Adds a copy of one part, with a note of the limit on registers if there is one. */
static void add_part(gs_strings *parts, const char *start, size_t length, int max_registers) {
    gs_text part = {.arena = parts->arena};
    gs_text_bytes(&part, start, length);
    ptx_write_max_registers(&part, max_registers);
    gs_strings_add(parts, gs_text_string(&part));
}

static gs_strings split_into_parts(gs_arena *arena, const char *image, int max_registers) {
    gs_strings parts = {.arena = arena};
    const char *start = image;
    const char *end = strstr(start, PTX_NEXT_MODULE);
    while (end) {
        add_part(&parts, start, (size_t)(end - start), max_registers);
        start = end + strlen(PTX_NEXT_MODULE);
        end = strstr(start, PTX_NEXT_MODULE);
    }
    add_part(&parts, start, strlen(start), max_registers);

    /* Code that synchronises a whole grid expects this from NVIDIA's device runtime. */
    if (strstr(image, "cudaCGGetIntrinsicHandle"))
        gs_strings_add(&parts, gs_embedded_text("gs_grid_sync.ptx"));
    return parts;
}

static int load(const drv_context *context, drv_module **module, const char *image,
                int max_registers) {
    DRV_TRY(drv_image_check(image, "a module"));
    gs_arena arena = {0};
    const gs_strings parts = split_into_parts(&arena, image, max_registers);
    for (size_t k = 0; k < parts.count; k++) {
        drv_follow_target(parts.items[k]);
        drv_note_target(context, parts.items[k]);
    }
    int code = CUDA_ERROR_OUT_OF_MEMORY;
    if (gs_arena_status(&arena) == GS_OK)
        code = drv_module_create(context, module, parts.items, parts.count, 0);
    gs_arena_free(&arena);
    if (code != CUDA_SUCCESS)
        return drv_refuse(code, "a module cannot be loaded: %s", gsim_explain());
    return CUDA_SUCCESS;
}

int drv_image_load(const drv_context *context, drv_module **module, const char *image,
                   drv_jit_options jit) {
    DRV_NEED(module && image);
    const int code = load(context, module, image, jit.max_registers);
    write_log(jit.information, "");
    write_log(jit.errors, code == CUDA_SUCCESS ? "" : gsim_explain());
    return code;
}

static int load_file(gs_arena *arena, const drv_context *context, drv_module **module,
                     const char *path, drv_jit_options jit) {
    char *image;
    size_t size;
    DRV_TRY(drv_image_read(arena, path, &image, &size));
    DRV_TRY(drv_image_check(image, path)); /* so that the message names the file */
    return drv_image_load(context, module, image, jit);
}

int drv_image_load_file(const drv_context *context, drv_module **module, const char *path,
                        drv_jit_options jit) {
    gs_arena arena = {0};
    const int code = load_file(&arena, context, module, path, jit);
    gs_arena_free(&arena);
    return code;
}
