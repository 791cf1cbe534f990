/* The stand-in for nvJitLink. As with the driver's linker, a cubin is its inputs' PTX, end to end.
 * Symbols are resolved when that is loaded. */
#include "base/file.h"
#include "ptx/notes.h"
#include "ptx/ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_INPUT = 3, INTERNAL_ERROR = 6, NULL_INPUT = 10 };
enum { LIBRARY = 6 };

typedef struct linker {
    gs_arena arena;
    gs_text image, errors;
    int max_registers;
} linker;

/* NVIDIA's header calls each by a name that has its release in it. */
#define RELEASED(name) GS_API __typeof__(name) __##name##_13_0 __attribute__((alias(#name)))

GS_API int nvJitLinkVersion(unsigned *major, unsigned *minor) {
    if (!major || !minor)
        return NULL_INPUT;
    *major = 13;
    *minor = 0;
    return 0;
}

/* The other options are for making machine code. */
GS_API int nvJitLinkCreate(linker **made, uint32_t count, const char *const *options) {
    if (!made)
        return NULL_INPUT;
    if (!(*made = calloc(1, sizeof **made)))
        return INTERNAL_ERROR;
    (*made)->image.arena = (*made)->errors.arena = &(*made)->arena;
    (*made)->max_registers = options ? ptx_max_registers_among(options, count) : 0;
    return 0;
}
RELEASED(nvJitLinkCreate);

GS_API int nvJitLinkDestroy(linker **l) {
    if (!l || !*l)
        return NULL_INPUT;
    gs_arena_free(&(*l)->arena);
    free(*l);
    *l = NULL;
    return 0;
}
RELEASED(nvJitLinkDestroy);

static int refuse(linker *l, const char *why) {
    fprintf(stderr, "gridstride: %s\n", why);
    gs_text_format(&l->errors, "%s\n", why);
    return INVALID_INPUT;
}

static bool is_built_in(int kind, const char *name) {
    return kind == LIBRARY && name && strstr(name, "cudadevrt");
}

GS_API int nvJitLinkAddData(linker *l, int kind, const char *data, size_t size, const char *name) {
    if (!l || !data)
        return NULL_INPUT;
    if (is_built_in(kind, name))
        return 0;
    const char *text = gs_substring(&l->arena, data, strnlen(data, size));
    if (!ptx_is_text(text))
        return refuse(l, gs_format(&l->arena,
                                   "%s is not PTX, and the simulator links nothing else. Give it "
                                   "the output of NVRTC or of `nvcc -rdc=true -ptx`",
                                   name && *name ? name : "an input of nvJitLink"));
    gs_text_format(&l->image, "%s%s", l->image.length ? PTX_NEXT_MODULE : "", text);
    ptx_write_max_registers(&l->image, l->max_registers);
    return l->arena.failed ? INTERNAL_ERROR : 0;
}
RELEASED(nvJitLinkAddData);

GS_API int nvJitLinkAddFile(linker *l, int kind, const char *path) {
    char *data = "";
    size_t size = 0;
    if (!l || !path)
        return NULL_INPUT;
    if (!is_built_in(kind, path) && gs_file_read(&l->arena, path, PTX_MAX_BYTES, &data, &size))
        return refuse(l, gs_error_cause());
    return nvJitLinkAddData(l, kind, data, size, path);
}
RELEASED(nvJitLinkAddFile);

GS_API int nvJitLinkComplete(linker *l) {
    return !l ? NULL_INPUT : l->image.length ? 0 : refuse(l, "nvJitLink was given nothing to link");
}
RELEASED(nvJitLinkComplete);

static int give_size(const gs_text *text, size_t *size) {
    if (!size)
        return NULL_INPUT;
    *size = text->length + (text->length > 0);
    return 0;
}

static int give(const gs_text *text, char *place) {
    if (!place)
        return NULL_INPUT;
    memcpy(place, gs_text_string(text), text->length + (text->length > 0));
    return 0;
}

#define OUTPUT(name, text)                                                                         \
    GS_API int nvJitLinkGet##name##Size(const linker *l, size_t *size) {                           \
        return l ? give_size(text, size) : NULL_INPUT;                                             \
    }                                                                                              \
    GS_API int nvJitLinkGet##name(const linker *l, char *place) {                                  \
        return l ? give(text, place) : NULL_INPUT;                                                 \
    }                                                                                              \
    RELEASED(nvJitLinkGet##name##Size);                                                            \
    RELEASED(nvJitLinkGet##name)

OUTPUT(LinkedCubin, &l->image);
OUTPUT(LinkedPtx, &l->image);
OUTPUT(ErrorLog, &l->errors);
OUTPUT(InfoLog, &(gs_text){0});
