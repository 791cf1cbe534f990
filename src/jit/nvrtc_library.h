/* Finding NVRTC and its headers. */
#ifndef GS_JIT_NVRTC_LIBRARY_H
#define GS_JIT_NVRTC_LIBRARY_H

#include "base/arena.h"

typedef struct gs_nvrtc_program gs_nvrtc_program;

/* NVRTC's functions, without the prefix `nvrtc`. Those that return an int return an nvrtcResult. */
typedef struct gs_nvrtc {
    int (*Version)(int *major, int *minor);
    const char *(*GetErrorString)(int result);
    int (*GetNumSupportedArchs)(int *count);
    int (*GetSupportedArchs)(int *capabilities);
    int (*CreateProgram)(gs_nvrtc_program **program, const char *text, const char *name,
                         int header_count, const char *const *headers, const char *const *names);
    int (*DestroyProgram)(gs_nvrtc_program **program);
    int (*AddNameExpression)(gs_nvrtc_program *program, const char *name);
    int (*CompileProgram)(gs_nvrtc_program *program, int flag_count, const char *const *flags);
    int (*GetLoweredName)(gs_nvrtc_program *program, const char *name, const char **symbol);
    int (*GetProgramLogSize)(gs_nvrtc_program *program, size_t *size);
    int (*GetProgramLog)(gs_nvrtc_program *program, char *log);
    int (*GetPTXSize)(gs_nvrtc_program *program, size_t *size);
    int (*GetPTX)(gs_nvrtc_program *program, char *ptx);
    int (*GetCUBINSize)(gs_nvrtc_program *program, size_t *size);
    int (*GetCUBIN)(gs_nvrtc_program *program, char *cubin);

    const char *description; /* its version and directory, for the user */
    const char *headers;     /* the toolkit's include directory, or NULL */
} gs_nvrtc;

/* Loads NVRTC on the first call. If that fails, every call fails, and says how to install it. */
gs_status gs_nvrtc_load(const gs_nvrtc **nvrtc);

#endif
