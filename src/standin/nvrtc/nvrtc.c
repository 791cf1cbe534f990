/* Goes before NVIDIA's NVRTC when a program is linked for the simulator, and overrides a few of its
 * calls: all code is compiled for the simulated architecture with its lines, and a cubin or
 * LTO IR is PTX. */
#include "base/dict.h"
#include "base/library.h"
#include "jit/nvrtc_library.h"
#include "ptx/notes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 1, INTERNAL_ERROR = 11 };

/* What a program's PTX gets after it. */
typedef struct note {
    const gs_nvrtc_program *program;
    char *text;
    size_t source_length; /* the note of its source comes first, and stays for every compilation */
    struct note *next;
} note;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static note *notes;

/* Declares `real`, and returns from the call if NVIDIA's library cannot be loaded. */
#define LOAD()                                                                                     \
    const gs_nvrtc *real;                                                                          \
    if (gs_nvrtc_load(&real) != GS_OK)                                                             \
    return INTERNAL_ERROR

static note **link_of(const gs_nvrtc_program *program) {
    note **link = &notes;
    while (*link && (*link)->program != program)
        link = &(*link)->next;
    return link;
}

static const char *note_of(const gs_nvrtc_program *program) {
    pthread_mutex_lock(&lock);
    const note *found = *link_of(program);
    pthread_mutex_unlock(&lock);
    return found ? found->text : "";
}

GS_API int nvrtcCreateProgram(gs_nvrtc_program **program, const char *source, const char *name,
                              int header_count, const char *const *headers,
                              const char *const *names) {
    LOAD();
    const int result = real->CreateProgram(program, source, name, header_count, headers, names);
    if (result)
        return result;
    gs_arena arena = {0};
    gs_text text = {&arena};
    ptx_write_source(&text, name && *name ? name : "default_program", source);
    note *added = malloc(sizeof *added);
    char *kept = added && !arena.failed ? strdup(gs_text_string(&text)) : NULL;
    gs_arena_free(&arena);
    if (!kept) {
        free(added);
        real->DestroyProgram(program);
        return OUT_OF_MEMORY;
    }
    pthread_mutex_lock(&lock);
    *added =
        (note){.program = *program, .text = kept, .source_length = strlen(kept), .next = notes};
    notes = added;
    pthread_mutex_unlock(&lock);
    return 0;
}

GS_API int nvrtcDestroyProgram(gs_nvrtc_program **program) {
    LOAD();
    pthread_mutex_lock(&lock);
    note **link = link_of(program ? *program : NULL);
    note *found = *link;
    if (found) {
        *link = found->next;
        free(found->text);
        free(found);
    }
    pthread_mutex_unlock(&lock);
    return real->DestroyProgram(program);
}

/* Replaces the notes of an earlier compilation. False if there is no memory. */
static bool set_notes(const gs_nvrtc_program *program, const char *text) {
    pthread_mutex_lock(&lock);
    note *found = *link_of(program);
    char *grown = found ? realloc(found->text, found->source_length + strlen(text) + 1) : NULL;
    if (grown) {
        memcpy(grown + found->source_length, text, strlen(text) + 1);
        found->text = grown;
    }
    pthread_mutex_unlock(&lock);
    return !found || grown;
}

/* A check runs -G code, but registers are counted in the code that the program asked for. */
static void note_optimised(const gs_nvrtc *real, gs_nvrtc_program *program, const gs_strings *flags,
                           gs_text *text) {
    size_t size;
    if (real->CompileProgram(program, (int)flags->count, flags->items) != 0 ||
        real->GetPTXSize(program, &size) != 0)
        return;
    char *optimised = gs_arena_alloc(text->arena, size);
    if (optimised && real->GetPTX(program, optimised) == 0)
        ptx_write_optimised(text, optimised);
}

static bool starts_with_any(const char *flag, const char *const *prefixes) {
    while (*prefixes && strncmp(flag, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

GS_API int nvrtcCompileProgram(gs_nvrtc_program *program, int count, const char *const *given) {
    static const char *const ours[] = {
        "-arch",     "--gpu-architecture",   "-dlto", "--dlink-time-opt",
        "-lineinfo", "--generate-line-info", NULL};
    static const char *const lto[] = {"-dlto", "--dlink-time-opt", NULL};
    static const char *const separate[] = {"-rdc", "--relocatable-device-code", "-dc", "--device-c",
                                           NULL};
    bool wants_lto = false;
    bool is_separate = false;
    const char *capability = gs_environment("GRIDSTRIDE_SIM_ARCH");
    const char *wanted = gs_environment("GRIDSTRIDE_SIM_PTX");
    LOAD();
    gs_arena arena = {0};
    gs_strings flags = {&arena};
    for (int k = 0; given && k < count; k++) {
        wants_lto |= starts_with_any(given[k], lto);
        is_separate |= starts_with_any(given[k], separate);
        if (!starts_with_any(given[k], ours))
            gs_strings_add(&flags, given[k]);
        else if (strstr(given[k], "arch") && !strpbrk(given[k], "= "))
            k++;
    }
    if (wants_lto && !is_separate)
        gs_strings_add(&flags, "-rdc=true");
    gs_strings_add(&flags, gs_format(&arena, "-arch=compute_%s", capability ? capability : "75"));
    gs_text text = {&arena};
    ptx_write_max_registers(&text, ptx_max_registers_among(flags.items, flags.count));
    if (!gs_strings_has(&flags, "-G") && !gs_strings_has(&flags, "--device-debug")) {
        const bool wants_debug = wanted && strcmp(wanted, "debug") == 0;
        if (wants_debug)
            note_optimised(real, program, &flags, &text);
        gs_strings_add(&flags, wants_debug ? "-G" : "-lineinfo");
    }
    int result = OUT_OF_MEMORY;
    if (set_notes(program, gs_text_string(&text)) && !arena.failed)
        result = real->CompileProgram(program, (int)flags.count, flags.items);
    gs_arena_free(&arena);
    return result;
}

GS_API int nvrtcGetPTXSize(gs_nvrtc_program *program, size_t *size) {
    LOAD();
    const int result = real->GetPTXSize(program, size);
    if (!result)
        *size += strlen(note_of(program));
    return result;
}

GS_API int nvrtcGetPTX(gs_nvrtc_program *program, char *ptx) {
    LOAD();
    const int result = real->GetPTX(program, ptx);
    if (!result)
        memcpy(ptx + strlen(ptx), note_of(program), strlen(note_of(program)) + 1);
    return result;
}

GS_API int nvrtcGetCUBINSize(gs_nvrtc_program *program, size_t *size) {
    return nvrtcGetPTXSize(program, size);
}

GS_API int nvrtcGetCUBIN(gs_nvrtc_program *program, char *cubin) {
    return nvrtcGetPTX(program, cubin);
}

GS_API int nvrtcGetLTOIRSize(gs_nvrtc_program *program, size_t *size) {
    return nvrtcGetPTXSize(program, size);
}

GS_API int nvrtcGetLTOIR(gs_nvrtc_program *program, char *code) {
    return nvrtcGetPTX(program, code);
}
