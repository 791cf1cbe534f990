/* The simulated device, as its drivers see it: the library's `sim`, and the stand-in runtime.
 *
 * These functions are exported for the stand-ins of the same build, and are no public interface.
 * Each returns one of CUDA's error codes, and gsim_explain then says more. All are thread-safe. */
#ifndef GS_SIM_SIM_H
#define GS_SIM_SIM_H

#include "base/error.h"

#include <stdbool.h>

/* CUDA's driver and runtime agree on these numbers. */
typedef enum gsim_result {
    GSIM_OK = 0,
    GSIM_INVALID_VALUE = 1,
    GSIM_OUT_OF_MEMORY = 2,
    GSIM_INITIALIZATION = 3,
    GSIM_INVALID_CONFIGURATION = 9,
    GSIM_PENDING_LAUNCHES = 69,
    GSIM_INVALID_FUNCTION = 98,
    GSIM_NO_IMAGE = 209,
    GSIM_UNSUPPORTED_LIMIT = 215,
    GSIM_INVALID_PTX = 218,
    GSIM_INVALID_HANDLE = 400,
    GSIM_NOT_FOUND = 500,
    GSIM_NOT_READY = 600,
    GSIM_ILLEGAL_ADDRESS = 700,
    GSIM_OUT_OF_RESOURCES = 701,
    GSIM_TIMEOUT = 702,
    GSIM_ASSERT = 710,
    GSIM_ALREADY_REGISTERED = 712,
    GSIM_NOT_REGISTERED = 713,
    GSIM_STACK = 714,
    GSIM_ILLEGAL_INSTRUCTION = 715,
    GSIM_MISALIGNED = 716,
    GSIM_INVALID_SPACE = 717,
    GSIM_INVALID_PC = 718,
    GSIM_LAUNCH_FAILED = 719,
    GSIM_COOPERATIVE_TOO_LARGE = 720,
    GSIM_NOT_PERMITTED = 800,
    GSIM_NOT_SUPPORTED = 801
} gsim_result;

/* The cause of the calling thread's latest failure. */
GS_API const char *gsim_explain(void);

/* The runtime's name for a code, and its text. */
GS_API const char *gsim_error_name(int code);
GS_API const char *gsim_error_text(int code);

/* ---- The device ---- */

#define GSIM_NAME "Gridstride simulated GPU"

/* Reads the settings from the environment, once. `capability` is the one to have if they name none,
 * or 0 for 7.5. Call it before any function below. */
GS_API int gsim_start(int capability);

/* One of CUDA's device attributes, by its number. */
GS_API int gsim_attribute(int which, int *value);
GS_API void gsim_memory_info(size_t *unused, size_t *total);
GS_API int gsim_limit(int which, size_t *value, bool set);

/* The code of the fault that has stopped the device, which stays until it is reset. */
GS_API int gsim_fault(void);

/* Waits, then destroys the program's streams and events, frees its memory, restores its variables
 * and limits, and clears a fault. Memory with GSIM_OUTLIVES_RESET stays. */
GS_API void gsim_reset(void);

/* Lets queued work run until it ends or only waits for the host, and flushes its output. */
GS_API void gsim_drain(void);

/* Called now and then by a thread that waits for a long launch, and at last with no kernel. */
typedef void gsim_progress(const char *kernel, uint64_t done, uint64_t blocks);
GS_API void gsim_show_progress(gsim_progress *show);

/* Called with a line for the user, which may repeat. */
typedef void gsim_notice(const char *message);
GS_API void gsim_show_notices(gsim_notice *show);

/* The supported instructions, as the rows of a Markdown table, and then NULL. */
GS_API const char *gsim_describe_instruction(int index, char *row, size_t size);

/* These tell an observer of what only a driver sees: that the program has a kernel, which with a
 * `refusal` it could not launch; and that a call of the program's failed. With an empty
 * `cause`, the second uses up the thread's explanation. */
GS_API void gsim_tell_kernel(const char *symbol, const char *refusal);
GS_API void gsim_tell_failure(int code, const char *cause);

/* Call it on entry, with no lock held, so that an observer can cite a Python script's line. */
GS_API void gsim_note_caller(void);

/* Whether the library holds the device's primary context, so that the end of the program's own
 * contexts must not reset the device; `retains` says so. */
GS_API bool gsim_library_retains(bool retains);

/* Whether the calling thread has used the runtime, which the driver must know; `claims` says so. */
GS_API bool gsim_runtime_thread(bool claims);

/* The families of calls that sim/wait_rules.c has rules for. */
typedef enum gsim_call {
    GSIM_CALL_COPY_ASYNC,  /* cudaMemcpyAsync, cudaMemsetAsync and their kin */
    GSIM_CALL_COPY,        /* the same without Async */
    GSIM_CALL_COPY_SYNCED, /* those again, with cudaDeviceSyncMemops set */
    GSIM_CALL_FREE,        /* cudaFree, cudaFreeHost and cudaHostUnregister */
    GSIM_CALL_FREE_ASYNC,
    GSIM_CALL_UNLOAD,  /* cuModuleUnload */
    GSIM_CALL_REMAP,   /* cuMemMap and cuMemUnmap, which move the bytes with a copy */
    GSIM_CALL_QUERY,   /* one that is told "not ready" */
    GSIM_CALL_WAIT_ALL /* cudaDeviceSynchronize */
} gsim_call;

/* For a call that waits for every stream. */
GS_API int gsim_device_wait(gsim_call call);

/* ---- Memory ---- */

typedef enum gsim_memory {
    GSIM_DEVICE, /* which the host cannot read, as on a GPU */
    GSIM_MANAGED,
    GSIM_PINNED,
    GSIM_REGISTERED,
    GSIM_HEAP, /* from a kernel's malloc */
    GSIM_INTERNAL
} gsim_memory;

typedef struct gsim_stream gsim_stream;

typedef struct gsim_span {
    void *start;
    size_t size;
    gsim_memory memory;
    unsigned flags;
} gsim_span;

enum { GSIM_OUTLIVES_RESET = 1 << 16 };

/* For GSIM_REGISTERED, *data is the memory to register. CUDA's own `flags` are only kept. */
GS_API int gsim_allocate(void **data, size_t size, gsim_memory memory, unsigned flags);

/* Memory from a pool. Only work that comes after this point in the stream may use it. */
GS_API int gsim_allocate_in_order(void **data, size_t size, gsim_stream *stream);

/* `kinds` has a bit for each gsim_memory that is acceptable. Frees in the stream's order, or with
 * no stream, as cudaFree does. */
GS_API int gsim_free(void *data, unsigned kinds, gsim_stream *stream);
GS_API bool gsim_find(const void *address, gsim_span *span);

/* Rows of bytes, in slices. Pitches that are not needed may be 0. */
typedef struct gsim_side {
    const void *data;
    size_t row_pitch, slice_pitch;
    bool must_be_reachable; /* ordinary host memory is refused */
} gsim_side;

typedef struct gsim_copy {
    gsim_side to, from;
    size_t width, rows, slices;
    bool is_fill;
    gsim_call call;
    unsigned char value;     /* of a fill, which has no `from` */
    unsigned char word_size; /* if it is 2 or 4, the fill repeats that much of `word` instead */
    uint32_t word;
} gsim_copy;

/* Where a row starts on one side. Rows are counted through all the slices. */
static inline size_t gsim_row_offset(const gsim_copy *copy, const gsim_side *side, size_t row) {
    return row / copy->rows * side->slice_pitch + row % copy->rows * side->row_pitch;
}

GS_API int gsim_transfer(gsim_stream *stream, const gsim_copy *copy);

/* ---- Streams and events ---- */

typedef struct gsim_event gsim_event;

typedef struct gsim_stream_info {
    unsigned flags; /* bit 0: it does not wait for the default stream */
    uint64_t id;
} gsim_stream_info;

/* Turns one of CUDA's handles, 1 for the default stream and 2 for the thread's own among them, into
 * a stream. */
GS_API int gsim_stream_find(const void *handle, gsim_stream **stream);
GS_API int gsim_stream_create(gsim_stream **stream, unsigned flags);
GS_API int gsim_stream_destroy(gsim_stream *stream);
GS_API gsim_stream_info gsim_stream_describe(const gsim_stream *stream);

/* Without `block`, it is a query. */
GS_API int gsim_stream_wait(gsim_stream *stream, bool block);
GS_API int gsim_stream_follow(gsim_stream *stream, gsim_event *event);

/* Puts something in the stream that has nothing to do here, such as a prefetch. In the default
 * stream, that still orders the blocking streams. */
GS_API int gsim_stream_mark(gsim_stream *stream);

/* Calls the function on a thread of the device's, with the device's fault or 0. */
GS_API int gsim_stream_call(gsim_stream *stream, void (*function)(void *data, int fault),
                            void *data);

GS_API int gsim_event_create(gsim_event **event, bool is_timed);
GS_API int gsim_event_destroy(gsim_event *event);
GS_API int gsim_event_record(gsim_event *event, gsim_stream *stream);
GS_API int gsim_event_wait(gsim_event *event, bool block);
GS_API int gsim_event_elapsed(gsim_event *first, gsim_event *last, float *milliseconds);

/* ---- Programs and launches ---- */

typedef struct gsim_program gsim_program;
typedef struct gsim_kernel gsim_kernel;

enum {
    GSIM_TEXTS_STAY = 1,    /* until the program is unloaded, so that they need no copy */
    GSIM_HOST_VARIABLES = 2 /* every variable is managed */
};

/* Links modules of PTX. */
GS_API int gsim_program_load(gsim_program **program, const char *const *texts, size_t count,
                             unsigned flags);
GS_API void gsim_program_unload(gsim_program *program);

/* For reports. Give them before any kernel is used. */
typedef struct gsim_notes {
    const char *source_name, *source; /* where that is no file; they are copied */
    const char *unoptimised;          /* the module as -G compiles it; it must stay */
    const char *optimised;            /* the module as it is compiled without -G; it must stay */
    bool lacks_options;               /* ptxas may have had options that the PTX has no note of */
} gsim_notes;

GS_API void gsim_program_note(gsim_program *program, size_t module, const gsim_notes *notes);

/* What a name means in one of the modules. */
GS_API int gsim_program_kernel(gsim_program *program, size_t module, const char *name,
                               gsim_kernel **kernel);
GS_API int gsim_program_variable(gsim_program *program, size_t module, const char *name,
                                 void **data, size_t *size);

typedef struct gsim_parameter {
    uint32_t offset, size;
} gsim_parameter;

/* Laid out as the runtime's cudaFuncAttributes. */
typedef struct gsim_kernel_attributes {
    size_t shared_bytes, constant_bytes, local_bytes;
    int max_threads, registers, target, capability, caches_loads, max_dynamic_shared, carveout;
    int rest[22];
} gsim_kernel_attributes;

typedef struct gsim_kernel_info {
    const char *symbol;
    gsim_kernel_attributes attributes;
    uint32_t parameter_count, parameter_bytes;
    const gsim_parameter *parameters;
} gsim_kernel_info;

/* The first leaves registers out of account. The second asks ptxas, as the calls on occupancy do.
 */
GS_API int gsim_kernel_describe(gsim_kernel *kernel, gsim_kernel_info *info);
GS_API int gsim_kernel_measure(gsim_kernel *kernel, gsim_kernel_attributes *attributes);
GS_API int gsim_kernel_allow_shared(gsim_kernel *kernel, int dynamic_bytes);

/* How many blocks one multiprocessor holds at once. */
GS_API int gsim_kernel_occupancy(gsim_kernel *kernel, int threads, size_t dynamic_bytes,
                                 int *blocks);

/* The most dynamic shared memory with which it still holds that many. */
GS_API int gsim_kernel_room_for_shared(gsim_kernel *kernel, int blocks, int threads, size_t *bytes);

typedef struct gsim_config {
    uint32_t grid[3], block[3];
    size_t shared_bytes;
    bool is_cooperative;
    void **values; /* the address of each argument */
} gsim_config;

GS_API int gsim_launch(gsim_stream *stream, gsim_kernel *kernel, const gsim_config *config);

/* Says which block of ordinary memory holds `address`, if a kernel may use it. */
typedef bool gsim_reach(const void *address, gsim_span *span);

/* Runs a kernel to its end on the host's own memory, apart from all streams. A fault is only its
 * result, and stops nothing else. */
int gsim_launch_on_host(gsim_kernel *kernel, const gsim_config *config, gsim_reach *reach);

#endif
