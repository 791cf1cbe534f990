/* The stand-in for CUDA's driver. It has a private copy of the stand-in runtime, to which most of
 * its calls go once they have found a context. A device address is a void * here. */
#ifndef GS_STANDIN_DRIVER_H
#define GS_STANDIN_DRIVER_H

#include "base/dict.h"
#include "standin/calls.h"

enum {
    DRV_NOT_INITIALIZED = 3,
    DRV_INVALID_IMAGE = 200,
    DRV_INVALID_CONTEXT = 201,
    DRV_FILE_NOT_FOUND = 301
};

/* Returns from a call if `step`, which has told of its failure itself, fails. */
#define DRV_PASS(step)                                                                             \
    do {                                                                                           \
        int pass_code = (step);                                                                    \
        if (pass_code)                                                                             \
            return pass_code;                                                                      \
    } while (0)

/* Gives a call its name without _v2 too, for programs that look calls up themselves. */
#define DRV_FIRST_NAME(name) GS_API __typeof__(name##_v2) name __attribute__((alias(#name "_v2")))

/* context.c. The first needs only cuInit to have been called, and the second a current context.
 * Neither tells of a failure, since libraries use queries to find out how things stand. */
int drv_start(void);
int drv_enter(void);
int drv_check_device(int device);
void *drv_primary_context(void);
bool drv_syncs_memops(void); /* the current context has CU_CTX_SYNC_MEMOPS */
GS_API int cuCtxGetCurrent(void **context);

/* The result of a call of the runtime's, if there is a context for it. */
#define DRV_FORWARD(call) (drv_enter() ? rt_result(drv_enter()) : (call))

/* handles.c. What it makes is zeroed and never freed, so that a stale handle is only an error. */
typedef enum drv_kind {
    DRV_GONE,
    DRV_CONTEXT,
    DRV_MODULE,
    DRV_FUNCTION,
    DRV_LINK,
    DRV_PHYSICAL
} drv_kind;
void *drv_handle_make(drv_kind kind, size_t bytes);
bool drv_handle_is(const void *handle, drv_kind kind);
void drv_handle_end(const void *handle);

/* module.c. A module is a library too, and a function is a kernel. */
typedef struct drv_module drv_module;

typedef struct drv_function {
    drv_module *module;
    gsim_kernel *kernel;
    int carveout;
    /* What the oldest way to launch has set. */
    uint32_t block[3], shared_bytes, parameter_bytes;
    char *parameters;
} drv_function;

/* An error, which it prints, unless the image is PTX. */
int drv_check_image(const void *image, const char *name);
int drv_read_file(gs_arena *arena, const char *path, char **data, size_t *size);

/* The options of the just-in-time compiler that mean something here: its logs, and its limit. */
typedef struct drv_jit_options {
    int max_registers; /* or 0 */
    char *log[2];
    void **log_size[2]; /* for information and for errors */
} drv_jit_options;

drv_jit_options drv_jit_options_read(unsigned count, const int *options, void **values);
int drv_load(drv_module **module, const char *image, drv_jit_options jit);
GS_API int cuModuleUnload(drv_module *module);

/* launch.c: with a buffer of all the arguments in `extra`, or with their addresses in `config`. */
int drv_launch(const drv_function *function, gsim_config config, void **extra, const void *stream);

#endif
