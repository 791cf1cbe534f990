/* A tool's memory, and what happens when it runs out. A tool is a checker, a profiler or a tracer.
 *
 * None of these functions returns NULL. If memory runs out, the tool is marked as failed, its sink
 * is told that the results are incomplete, and the current event is left by a jump. The tool then
 * ignores every later event. So the code that handles an event needs no error paths. */
#ifndef GS_ANALYSIS_SHARED_HEAP_H
#define GS_ANALYSIS_SHARED_HEAP_H

#include "report/record.h"
#include "sim/observer.h"

/* It starts zeroed, apart from `sink`. To destroy it, free its arena. */
typedef struct ana_heap {
    gs_arena arena;   /* for what lasts as long as the tool */
    report_sink sink; /* where the tool's results go */
    bool has_failed;

    /* The way out of the current event: a fault of this warp, or if it is NULL, `escape`. */
    sim_warp *running;
    jmp_buf escape;
} ana_heap;

/* No local variable is read after the jump to `escape`. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

/* Starts a function that handles an event. If the tool has failed, or fails during the event, the
 * function returns, with the further argument as its value. */
#define ANA_BEGIN(heap, ...)                                                                       \
    do {                                                                                           \
        (heap)->running = NULL;                                                                    \
        if ((heap)->has_failed)                                                                    \
            return __VA_ARGS__;                                                                    \
        if (_setjmp((heap)->escape))                                                               \
            return __VA_ARGS__;                                                                    \
    } while (0)

/* A cheaper ANA_BEGIN for an event of a running warp. A failure during it faults that warp. */
#define ANA_BEGIN_IN(heap, w, ...)                                                                 \
    do {                                                                                           \
        (heap)->running = (w);                                                                     \
        if ((heap)->has_failed)                                                                    \
            return __VA_ARGS__;                                                                    \
    } while (0)

/* Marks the tool as failed, and leaves the current event. */
_Noreturn void ana_fail(ana_heap *heap);

/* Returns `allocated`. Fails if it is NULL, or if any allocation in the heap's arena has failed. */
void *ana_need(ana_heap *heap, void *allocated);

/* Returns zeroed memory that lasts as long as the tool. */
void *ana_keep(ana_heap *heap, size_t bytes);

/* Returns a zeroed array, which the caller must free. */
void *ana_allocate(ana_heap *heap, size_t count, size_t item_size);

/* Formats as printf does. The text lasts as long as the tool. */
const char *ana_format(ana_heap *heap, const char *format, ...) GS_PRINTF(2, 3);

/* Makes room for item number `count` in an array from malloc. The array must only ever have grown
 * through this function, one item at a time. */
void *ana_grow(ana_heap *heap, void *items, size_t count, size_t item_size);

/* Returns the value that `map` holds under the key. If there is none, it adds one of `bytes` zeros.
 * The value and a copy of the key live in the map's arena. */
void *ana_intern(ana_heap *heap, gs_dict *map, const void *key, size_t key_bytes, size_t bytes);

#endif
