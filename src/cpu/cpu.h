/* The CPU back end's parts. */
#ifndef GS_CPU_CPU_H
#define GS_CPU_CPU_H

#include "core/backend.h"
#include "cpu/leaves/table.h"

typedef struct gs_isa {
    const char *name, *flag;
    const gs_typed_leaves *typed;
    const gs_element_leaves *elements;
} gs_isa;

/* The instruction set in use, once the device is open. */
const gs_isa *gs_cpu_isa(void);

/* How many threads to give to `tasks` pieces of work. */
int gs_cpu_threads(const gs_stream *stream, int64_t tasks);

gs_status gs_cpu_copy_bytes(gs_call *call, void *dst, const void *src, size_t bytes);
gs_status gs_cpu_map(gs_call *call, const gs_job *job);
gs_status gs_cpu_reduce(gs_call *call, const gs_fold *fold);
gs_status gs_cpu_scan(gs_call *call, const gs_fold *fold);
gs_status gs_cpu_random(gs_call *call, const gs_random *random);

#endif
