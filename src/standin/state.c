/* Starting and ending, errors, and what the runtime prints. */
#include "base/dict.h"
#include "standin/calls.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local int last_error;
static atomic_int preferred_capability;

static void say_once(const char *message) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static gs_arena arena;
    static gs_dict said = {&arena};
    pthread_mutex_lock(&lock);
    if (!gs_dict_get(&said, message)) {
        const char *kept = gs_format(&arena, "%s", message);
        gs_dict_set(&said, kept, strlen(kept), 0, kept);
        fprintf(stderr, "gridstride: %s\n", message);
    }
    pthread_mutex_unlock(&lock);
}

int rt_refuse(int code, const char *format, ...) {
    gs_arena arena = {0};
    va_list list;
    va_start(list, format);
    gs_error_set("%s", gs_vformat(&arena, format, list));
    say_once(gs_error_cause());
    va_end(list);
    gs_arena_free(&arena);
    return code;
}

int rt_result(int code) {
    if (code && gsim_fault(gsim_process_device()) == code)
        say_once(gsim_explain());
    else if (code)
        gsim_tell_failure(gsim_process_device(), code, gs_error_cause());
    if (code)
        gs_error_set("%s", "");
    if (code && code != GSIM_NOT_READY)
        last_error = code;
    return code;
}

int rt_refuse_call(const char *name, const char *feature) {
    gsim_tell_call(gsim_process_device());
    return rt_result(rt_refuse(GSIM_NOT_SUPPORTED, "%s is not supported by the simulator%s%s", name,
                               *feature ? ", which has no " : "", feature));
}

static void show_progress(const char *kernel, uint64_t done, uint64_t blocks) {
    fputs("\r\033[K", stderr);
    if (kernel)
        fprintf(stderr, "gridstride: %.30s: %llu of %llu blocks (%.0f%%)", kernel,
                (unsigned long long)done, (unsigned long long)blocks,
                100.0 * (double)done / (double)blocks);
}

/* A kernel that nobody waited for still prints, and still has its fault told. */
static void finish(void) {
    gsim_drain(gsim_process_device());
    rt_result(gsim_fault(gsim_process_device()));
}

static void begin(void) {
    if (isatty(STDERR_FILENO))
        gsim_show_progress(gsim_process_device(), show_progress);
    gsim_show_notices(gsim_process_device(), say_once);
    atexit(finish);
}

void rt_prefer_capability(int capability) {
    if (capability > preferred_capability)
        preferred_capability = capability;
}

int rt_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int code = gsim_start(gsim_process_device(), preferred_capability);
    if (code)
        return rt_refuse(code, "%s", gsim_explain());
    pthread_once(&once, begin);
    rt_claim_thread();
    gsim_tell_call(gsim_process_device());
    return GSIM_OK;
}

int rt_enter(void) {
    int code = rt_start();
    return code ? code : gsim_fault(gsim_process_device());
}

int rt_enter_stream(const void *handle, gsim_stream **stream) {
    int code = rt_enter();
    return code ? code : gsim_stream_find(gsim_process_device(), handle, stream);
}

int rt_check_device(int device) {
    return device == 0 ? rt_start() : RT_INVALID_DEVICE;
}

GS_API int cudaPeekAtLastError(void) {
    return last_error;
}

GS_API int cudaGetLastError(void) {
    int code = last_error;
    last_error = GSIM_OK;
    return code;
}

GS_API const char *cudaGetErrorName(int code) {
    return gsim_error_name(code);
}

GS_API const char *cudaGetErrorString(int code) {
    return gsim_error_text(code);
}

GS_API int cudaDeviceReset(void) {
    RT_TRY(rt_start());
    rt_result(gsim_device_wait(gsim_process_device(), GSIM_CALL_WAIT_ALL));
    gsim_reset(gsim_process_device());
    rt_reset_device_flags();
    return last_error = GSIM_OK;
}

GS_API int cudaDeviceSynchronize(void) {
    RT_TRY(rt_start());
    return rt_result(gsim_device_wait(gsim_process_device(), GSIM_CALL_WAIT_ALL));
}
