/* A profile as data: exact counts for each kernel and each of its lines, and advice. */
#ifndef GS_REPORT_PROFILE_H
#define GS_REPORT_PROFILE_H

#include "base/dict.h"
#include "jit/ptxas.h"
#include "report/journal.h"

/* A request is one instruction of one warp. Each store's counter follows the load's. */
// clang-format off
#define REPORT_COUNTERS(X)                                                                         \
    X(instructions) X(thread_instructions) X(branches) X(divergent_branches) X(barriers)           \
    X(global_load_requests) X(global_store_requests) X(global_load_sectors)                        \
    X(global_store_sectors) X(global_load_bytes) X(global_store_bytes)                             \
    X(shared_load_requests) X(shared_store_requests) X(shared_load_conflicts)                      \
    X(shared_store_conflicts) X(local_load_requests) X(local_store_requests) X(local_load_bytes)   \
    X(local_store_bytes) X(constant_load_requests) X(constant_load_replays)                        \
    X(atomic_requests) X(global_atomics) X(shared_atomics) X(atomic_conflicts)                     \
    X(double_instructions) X(double_conversions)

/* These are a kernel's only, and its launches give the most, not the sum. */
#define REPORT_MAXIMA(X)                                                                           \
    X(max_global_reads_per_thread) X(max_global_writes_per_thread)                                 \
    X(max_shared_reads_per_thread) X(max_shared_writes_per_thread) X(max_atomics_per_address)

#define REPORT_NAME(name) COUNT_##name,
typedef enum report_counter { REPORT_COUNTERS(REPORT_NAME) REPORT_COUNTER_COUNT } report_counter;
typedef enum report_maximum { REPORT_MAXIMA(REPORT_NAME) REPORT_MAXIMUM_COUNT } report_maximum;
// clang-format on

extern const char *const report_counter_names[], *const report_maximum_names[];

enum { REPORT_SECTOR_BYTES = 32, REPORT_LANES = 32 };

/* A line's worst request to one space. */
typedef struct report_pattern {
    const char *variable;
    uint64_t cost, size, stride; /* the last in bytes between neighbouring lanes; 0 if uneven */
} report_pattern;

typedef struct report_line {
    const char *file, *text;
    uint64_t line, counts[REPORT_COUNTER_COUNT];
    report_pattern global, shared;
    const char *unread; /* a shared variable that it writes and nothing reads, or NULL */
    bool is_removed;    /* that variable, by the optimiser */
} report_line;

typedef struct report_advice {
    const char *kind, *message;
    const report_line *line; /* NULL if it is for the whole kernel */
    struct report_advice *next;
} report_advice;

typedef struct report_gpu {
    const char *key, *name;
    int capability, processors, threads, blocks,
        shared_bytes; /* the last three for each processor */
} report_gpu;

typedef struct report_launches {
    const char *symbol, *name, *ptx; /* the last is a file's name, beside the journals */
    uint64_t launches, blocks, threads;
    uint64_t most_blocks, block_threads, shared_bytes; /* of the launch with the most threads */
    uint64_t maxima[REPORT_MAXIMUM_COUNT];
} report_launches;

typedef struct report_usage {
    const char *unknown; /* why ptxas gave nothing, or NULL */
    gs_kernel_usage taken;
    int resident_blocks;
    double occupancy;
    const char *limit;
} report_usage;

typedef struct report_profiled {
    report_launches run;
    report_usage usage;
    uint64_t counts[REPORT_COUNTER_COUNT];
    report_line **lines; /* worst first, once the profile is finished */
    size_t line_count;
    report_advice *advice;
} report_profiled;

/* Starts zeroed but for `gpu`, and may not move. */
typedef struct report_profile {
    const report_gpu *gpu;
    gs_arena arena;
    gs_dict known;
    report_profiled **kernels;
    size_t kernel_count;
    gs_strings refusals;
    bool is_incomplete;
} report_profile;

/* profile.c. The journal takes what has been counted since the last time. */
void report_journal_launches(const report_launches *run);
void report_journal_line(const report_launches *run, const report_line *line);
void report_read_counts(void *profile, report_record *record);

/* Once each kernel has its usage: adds up, sorts and advises. */
gs_status report_finish_profile(report_profile *p);

/* The requests, sectors and the like that an ideal pattern would not have needed. */
uint64_t report_excess(const uint64_t *counts);

/* The share of the bytes in the sectors that was wanted, for loads (0) or stores (1); or -1. */
double report_efficiency(const uint64_t *counts, int is_store);

/* gpu.c. The list ends with an empty row. */
extern const report_gpu report_gpus[];
void report_find_occupancy(const report_gpu *gpu, report_profiled *kernel);

/* advice.c */
void report_advise(report_profile *p, report_profiled *kernel);

/* profile_text.c */
const char *report_profile_text(report_profile *p);

#endif
