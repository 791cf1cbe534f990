/* A trace as data: what some blocks did with memory, step by step, and where each value came from.
 *
 * The tracer (analysis/trace/) sends these as records, and the command reads them back to draw
 * them. A block's lines, arrays, steps and accesses are each numbered from 0 as they come. */
#ifndef GS_REPORT_TRACE_H
#define GS_REPORT_TRACE_H

#include "base/dict.h"
#include "report/journal.h"

enum { REPORT_MOST_CHOSEN = 64, REPORT_MOST_RANK = 4 };

/* ---- What to trace ---- */

/* The environment variable in which the command passes a request to the tracer. */
#define REPORT_TRACE_VARIABLE "GRIDSTRIDE_JOURNAL_TRACE"

typedef struct report_trace_request {
    const char *kernel; /* only the kernels that have this in their names; it may be "" */
    uint64_t launch;    /* only this one of their launches, from 1; 0 lets the tracer choose */
    uint64_t from;      /* how many of each thread's accesses to skip */
    size_t block_count; /* 0 lets the tracer choose */
    uint64_t blocks[REPORT_MOST_CHOSEN][3]; /* each one's blockIdx */
} report_trace_request;

/* The request as text. */
const char *report_format_trace_request(gs_arena *arena, const report_trace_request *request);

/* Reads that text, into which `kernel` then points. "" leaves every choice to the tracer. */
void report_parse_trace_request(const char *text, report_trace_request *request);

/* ---- A trace. viewer/model.js has the values of these enumerations too. ---- */

typedef enum report_step_kind {
    STEP_READ = 1,
    STEP_WRITE,
    STEP_ATOMIC,
    STEP_BARRIER,
    STEP_BRANCH /* a divergent one */
} report_step_kind;

/* Who makes the accesses of a step. */
typedef enum report_maker {
    BY_LANES,
    BY_LANES_COPY, /* cp.async */
    BY_BULK_COPY,  /* or a tensor copy, or st.async */
    BY_WHOLE_WARP, /* as it loads or stores a matrix */
    BY_PRODUCT     /* wgmma */
} report_maker;

/* What is notable about an access. */
enum {
    MARK_RACED = 1,
    MARK_STRAY = 2,     /* out of bounds, misaligned or otherwise not allowed */
    MARK_UNDEFINED = 4, /* it read bytes that were never written */
    MARK_PARTIAL = 8    /* its value has further sources, which were not traced */
};

typedef enum report_space { SPACE_GLOBAL, SPACE_SHARED, SPACE_CONSTANT } report_space;

/* What a block counts for each line. */
enum {
    LINE_INSTRUCTIONS,
    LINE_REQUESTS, /* to global or shared memory */
    LINE_SECTORS,
    LINE_NEEDED, /* the sectors that the same bytes would fill if they were consecutive */
    LINE_CONFLICTS,
    LINE_DIVERGENT, /* branches */
    LINE_COUNTS
};

/* The text that stands for a value that is undefined or unknown. */
#define REPORT_UNDEFINED_VALUE "?"

/* A source line that a block has come to. */
typedef struct report_traced_line {
    const char *file;
    const char *text; /* empty unless the source is in no file */
    uint64_t line, counts[LINE_COUNTS];
} report_traced_line;

typedef struct report_array {
    const char *name;
    const char *values; /* of its first elements when the block came to it, each before a space */
    uint64_t space;     /* a report_space */
    uint64_t element_size, count;
    uint64_t bank_offset; /* the address of element 0, modulo the 128 bytes of a row of banks */
    uint64_t rank, extents[REPORT_MOST_RANK]; /* as declared; a rank of 0 is unknown */
} report_array;

/* One thread's use of one element. */
typedef struct report_access {
    uint32_t step, thread, array, marks;
    int64_t index; /* it may lie outside the array */
    const char *value;
    uint32_t source_count, *sources; /* the earlier reads that a written value was computed from */
} report_access;

/* One instruction of one warp, or the opening of a barrier. */
typedef struct report_step {
    uint64_t kind; /* a report_step_kind */
    uint64_t line; /* an index into the block's `lines` */
    uint64_t warp;
    uint64_t phase; /* how many barriers have opened before it */
    uint64_t mask;  /* the active lanes, or the warps that a barrier releases */
    uint64_t taken; /* the lanes that take a branch */
    uint64_t size;  /* the bytes that each lane moves */
    uint64_t cost;  /* sectors of global memory, or bank conflicts in shared memory */
    uint64_t maker; /* a report_maker */
} report_step;

typedef struct report_block {
    uint64_t number; /* in the grid, with x changing fastest */
    bool has_ended;
    uint64_t total_accesses; /* with those that were not traced */
    const char *busy;        /* for each thread, '1' if it made an access and '0' if not; or NULL */
    report_traced_line *lines;
    report_array *arrays;
    report_step *steps;
    report_access *accesses;
    size_t line_count, array_count, step_count, access_count;
} report_block;

typedef struct report_launch {
    const char *kernel;
    uint64_t number; /* in its process, from 1 */
    uint64_t grid_dim[3], block_dim[3];
    uint64_t from, window; /* each thread skipped `from` accesses, and then had `window` traced */
    report_block **blocks;
    size_t block_count;
} report_launch;

/* It starts zeroed, and may not move. */
typedef struct report_trace {
    gs_arena arena;
    gs_dict by_key; /* launches and blocks */
    report_launch **launches;
    size_t launch_count;
    uint64_t untraced; /* launches */
} report_trace;

/* a / b rounded down, for b > 0. An index below 0 lies in an element or a row below 0. */
static inline int64_t report_floor_div(int64_t a, int64_t b) {
    return a % b < 0 ? a / b - 1 : a / b;
}

/* ---- Records. Each launch and block has a key, by which later records name it. ---- */

/* Says that a launch is not traced. */
void report_send_untraced_launch(const report_sink *sink);

/* Starts a launch. Its blocks are not sent. */
void report_send_launch(const report_sink *sink, uint64_t key, const report_launch *launch);

/* Starts a block of a launch. */
void report_send_block(const report_sink *sink, uint64_t key, uint64_t launch_key, uint64_t number);

/* Adds a line to a block. Its counts come with the totals. */
void report_send_traced_line(const report_sink *sink, uint64_t block_key,
                             const report_traced_line *line);

/* Adds an array to a block. */
void report_send_array(const report_sink *sink, uint64_t block_key, const report_array *array);

/* Adds a step to a block, with its accesses. Their `step` is filled in when they are read. */
void report_send_step(const report_sink *sink, uint64_t block_key, const report_step *step,
                      const report_access *accesses, size_t access_count);

/* Sets a block's `has_ended`, `total_accesses` and `busy`, and the counts of its lines. */
void report_send_totals(const report_sink *sink, uint64_t block_key, const report_block *block);

/* Adds a record to a report_trace, if it is one of the above. Its fields must outlive the trace. */
void report_read_trace(void *trace, report_record *record);

#endif
