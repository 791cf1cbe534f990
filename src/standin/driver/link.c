/* The linker. What it gives as a cubin is its inputs' PTX, end to end. */
#include "ptx/notes.h"
#include "standin/driver/driver.h"
#include "standin/record.h"

enum { OBJECT = 3, LIBRARY };

typedef struct linker {
    gs_arena arena;
    gs_text image;
    drv_jit_options jit;
} linker;

GS_API int cuLinkCreate_v2(unsigned count, const int *options, void **values, linker **made) {
    RT_TRY(drv_enter());
    RT_NEED(made);
    RT_TRY((*made = drv_handle_make(DRV_LINK, sizeof **made)) ? GSIM_OK : GSIM_OUT_OF_MEMORY);
    (*made)->image.arena = &(*made)->arena;
    (*made)->jit = drv_jit_options_read(count, options, values);
    return GSIM_OK;
}
DRV_FIRST_NAME(cuLinkCreate);

static int check_linker(const linker *l) {
    return drv_handle_is(l, DRV_LINK) ? GSIM_OK : GSIM_INVALID_HANDLE;
}

static void add_text(linker *l, const char *text, size_t most) {
    gs_text_add(&l->image, l->image.length ? PTX_NEXT_MODULE : "");
    gs_text_bytes(&l->image, text, strnlen(text, most));
    ptx_write_max_registers(&l->image, l->jit.max_registers);
}

/* An object from our nvcc has its PTX as a string, and an archive has its objects as they are.
 * Returns whether there was any. */
static bool add_objects(linker *l, const char *data, size_t size) {
    static const char elf[] = "\177ELF";
    static const char version[] = "\n.version ";
    const size_t before = l->image.length;
    for (const char *start = data, *end = data + size, *next; start < end; start = next) {
        next = memmem(start + 1, (size_t)(end - start - 1), elf, strlen(elf));
        next = next ? next : end;
        const char *text = memmem(start, (size_t)(next - start), version, strlen(version));
        if (text && memmem(start, (size_t)(next - start), GS_RECORD_MARK, sizeof GS_RECORD_MARK))
            add_text(l, text, (size_t)(next - text));
    }
    return l->image.length > before;
}

/* The device runtime is built in. */
GS_API int cuLinkAddData_v2(linker *l, int kind, const char *data, size_t size, const char *name,
                            unsigned count, const int *options, void **values) {
    RT_TRY(check_linker(l));
    RT_NEED(data);
    if (kind == LIBRARY && name && strstr(name, "cudadevrt"))
        return GSIM_OK;
    const char *text = gs_substring(&l->arena, data, strnlen(data, size));
    name = name && *name ? name : "an input of the linker";
    if ((kind != OBJECT && kind != LIBRARY) || ptx_is_text(text) || !add_objects(l, data, size)) {
        RT_TRY(drv_check_image(text, name));
        add_text(l, text, size);
    }
    ptx_write_max_registers(&l->image, drv_jit_options_read(count, options, values).max_registers);
    return rt_result(l->arena.failed ? GSIM_OUT_OF_MEMORY : GSIM_OK);
}
DRV_FIRST_NAME(cuLinkAddData);

GS_API int cuLinkAddFile_v2(linker *l, int kind, const char *path, unsigned count,
                            const int *options, void **values) {
    char *data = "";
    size_t size = 0;
    RT_TRY(check_linker(l));
    if (kind != LIBRARY || !path || !strstr(path, "cudadevrt"))
        RT_TRY(drv_read_file(&l->arena, path, &data, &size));
    return cuLinkAddData_v2(l, kind, data, size, path, count, options, values);
}
DRV_FIRST_NAME(cuLinkAddFile);

GS_API int cuLinkComplete(linker *l, const void **image, size_t *size) {
    drv_module *trial;
    RT_TRY(check_linker(l));
    RT_NEED(image && l->image.length);
    DRV_PASS(drv_load(&trial, l->image.data, l->jit));
    *image = l->image.data;
    if (size)
        *size = l->image.length + 1;
    return cuModuleUnload(trial);
}

GS_API int cuLinkDestroy(linker *l) {
    RT_TRY(check_linker(l));
    drv_handle_end(l);
    gs_arena_free(&l->arena);
    return GSIM_OK;
}
