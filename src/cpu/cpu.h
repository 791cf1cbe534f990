/* The CPU back end's parts. */
#ifndef GS_CPU_CPU_H
#define GS_CPU_CPU_H

#include "core/backend.h"
#include "cpu/leaves/table.h"

enum { GS_LINE = 64 }; /* of the cache, in bytes */

typedef struct gs_isa {
    const char *name, *flag;
    const gs_typed_leaves *typed;
    const gs_element_leaves *elements;
    const gs_product_leaves *const *products;
} gs_isa;

/* The instruction set in use, once the device is open. */
const gs_isa *gs_cpu_isa(void);

/* How many threads to give to `tasks` pieces of work. */
int gs_cpu_threads(const gs_stream *stream, int64_t tasks);

/* Whether this thread came through a fork, and so must keep out of OpenMP's parallel regions. */
bool gs_cpu_has_lost_team(void);

/* Spins, and then yields, until another thread has stored `own` in `turn`. */
void gs_cpu_await(_Atomic int64_t *turn, int64_t own);

gs_status gs_cpu_copy_bytes(gs_call *call, void *dst, const void *src, size_t bytes);
gs_status gs_cpu_map(gs_call *call, const gs_job *job);
gs_status gs_cpu_reduce(gs_call *call, const gs_fold *fold);
gs_status gs_cpu_scan(gs_call *call, const gs_fold *fold);
gs_status gs_cpu_random(gs_call *call, const gs_random *random);
gs_status gs_cpu_select(gs_call *call, const gs_selection *selection);
gs_status gs_cpu_find(gs_call *call, const gs_selection *selection);
gs_status gs_cpu_fold_runs(gs_call *call, const gs_run_fold *runs);
gs_status gs_cpu_index(gs_call *call, const gs_indexing *indexing);
gs_status gs_cpu_sort(gs_call *call, const gs_sorting *sorting);
gs_status gs_cpu_search(gs_call *call, const gs_searching *searching);
gs_status gs_cpu_histogram(gs_call *call, const gs_binning *binning);
gs_status gs_cpu_window(gs_call *call, const gs_windowing *window);
gs_status gs_cpu_multiply(gs_call *call, const gs_product *product);
gs_status gs_cpu_blend(gs_call *call, const gs_product *product, const char *sums, int64_t parts);

/* For a map that gs_job_transposes has split. */
gs_status gs_cpu_transpose(gs_call *call, const gs_job *split, int first_col);

#endif
