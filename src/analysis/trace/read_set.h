/* Sets of a block's reads. Each value carries the set of the reads that it was computed from.
 *
 * A read is known by its number among the block's traced accesses. Sets never change, and they live
 * in one pool until the block ends. A set is a 32-bit handle, so copying a value is cheap. */
#ifndef GS_ANALYSIS_TRACE_READ_SET_H
#define GS_ANALYSIS_TRACE_READ_SET_H

#include "analysis/shared/heap.h"

/* An index into the pool, where the set's size and then its sorted members lie. 0 is empty. */
typedef uint32_t trace_reads;

/* This bit of a handle says that the value has further sources, which were not traced. */
#define TRACE_PARTIAL 0x80000000U

enum { TRACE_CACHED_UNIONS = 1024 };

typedef struct trace_cached_union {
    trace_reads first, second, result;
} trace_cached_union;

/* It starts zeroed, apart from `heap`. To destroy it, free `words`. */
typedef struct trace_read_pool {
    ana_heap *heap;
    uint32_t *words;
    uint32_t used, capacity;
    trace_cached_union unions[TRACE_CACHED_UNIONS];
} trace_read_pool;

/* The set that has only this read. */
trace_reads trace_one_read(trace_read_pool *pool, uint32_t access);

/* The union of two sets. If it would be too large, or the pool is full, the result is one of the
 * two, marked as partial. */
trace_reads trace_union(trace_read_pool *pool, trace_reads a, trace_reads b);

/* Returns the members in order, and sets their count. They move when another set is made. */
const uint32_t *trace_members(const trace_read_pool *pool, trace_reads set, uint32_t *count);

#endif
