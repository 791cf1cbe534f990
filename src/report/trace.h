/* A trace as data: what some blocks did with memory, step by step, and where each value came from.
 */
#ifndef GS_REPORT_TRACE_H
#define GS_REPORT_TRACE_H

#include "base/dict.h"
#include "report/journal.h"

/* What to trace: "LAUNCH FROM COUNT", that many blocks as "X Y Z", and part of a kernel's name. A
 * launch of 0 and a count of 0 leave the choice to the tracer. */
#define REPORT_TRACE_VARIABLE "GRIDSTRIDE_JOURNAL_TRACE"

enum { REPORT_MOST_CHOSEN = 64, REPORT_MOST_RANK = 4 };

typedef enum report_step_kind {
    STEP_READ = 1,
    STEP_WRITE,
    STEP_ATOMIC,
    STEP_BARRIER,
    STEP_BRANCH /* a divergent one */
} report_step_kind;

/* The last is for a value with sources that were not traced. */
enum { MARK_RACED = 1, MARK_STRAY = 2, MARK_UNDEFINED = 4, MARK_PARTIAL = 8 };

typedef enum report_space { SPACE_GLOBAL, SPACE_SHARED, SPACE_CONSTANT } report_space;

/* What a block counts for each line. */
enum {
    LINE_INSTRUCTIONS,
    LINE_REQUESTS,
    LINE_SECTORS,
    LINE_NEEDED,
    LINE_CONFLICTS,
    LINE_DIVERGENT
};
enum { LINE_COUNTS = LINE_DIVERGENT + 1 };

typedef struct report_place {
    const char *file, *text;
    uint64_t line, counts[LINE_COUNTS];
} report_place;

typedef struct report_array {
    const char *name;
    const char *values; /* of its first elements when the block came to it, each before a space */
    uint64_t space, unit, count;
    uint64_t phase; /* of element 0's address, within a row of banks */
    uint64_t rank, extents[REPORT_MOST_RANK];
} report_array;

/* One thread's use of one element. A value of "?" is undefined. */
typedef struct report_access {
    uint32_t step, thread, array, marks;
    int64_t index;
    const char *value;
    uint32_t source_count, *sources; /* earlier accesses */
} report_access;

/* One instruction of one warp. `taken` has the lanes that took a branch. */
typedef struct report_step {
    uint64_t kind, place, warp, phase, mask, taken;
    uint64_t size, cost; /* bytes for each lane; sectors, or bank conflicts */
} report_step;

typedef struct report_block {
    uint64_t number;
    bool has_ended;
    uint64_t made;    /* accesses, with those that were not traced */
    const char *busy; /* '0' for each thread that made none, and '1' for the others; or NULL */
    report_place *places;
    report_array *arrays;
    report_step *steps;
    report_access *accesses;
    size_t place_count, array_count, step_count, access_count;
} report_block;

typedef struct report_launch {
    const char *kernel;
    uint64_t number; /* in its process, from 1 */
    uint64_t grid[3], sides[3];
    uint64_t from, window; /* of each thread's accesses */
    report_block **blocks;
    size_t block_count;
} report_launch;

/* Starts zeroed, and may not move. */
typedef struct report_trace {
    gs_arena arena;
    gs_dict known;
    report_launch **launches;
    size_t launch_count;
    uint64_t untraced; /* launches */
} report_trace;

void report_read_trace(void *trace, report_record *record);

#endif
