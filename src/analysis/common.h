/* What the checker, the profiler and the tracer share. Their events never
 * overlap, so their state is static and has no locks. */
#ifndef GS_ANALYSIS_COMMON_H
#define GS_ANALYSIS_COMMON_H

#include "sim/observer.h"

/* For what lasts as long as the process. */
extern gs_arena chk_arena;

/* Running out of memory ends the analysis, and the report says so. The event at hand is left by a
 * fault of `chk_running` if that is set, and otherwise by a jump to `chk_escape`. */
extern bool chk_has_failed;
extern bool chk_is_attached;
extern sim_warp *chk_running;
extern jmp_buf chk_escape;
void *chk_need(void *allocated);

/* Nothing is read after that jump. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

/* An event's function starts with one of these; the second costs less. */
#define CHK_BEGIN(...)                                                                             \
    chk_running = NULL;                                                                            \
    if (chk_has_failed)                                                                            \
        return __VA_ARGS__;                                                                        \
    if (_setjmp(chk_escape))                                                                       \
    return __VA_ARGS__

#define CHK_BEGIN_IN(w, ...)                                                                       \
    chk_running = (w);                                                                             \
    if (chk_has_failed)                                                                            \
    return __VA_ARGS__

/* Zeroed; the first is never freed. */
void *chk_keep(size_t bytes);
void *chk_allocate(size_t count, size_t size);
const char *chk_format(const char *format, ...) GS_PRINTF(1, 2);

/* Makes room in a malloc'ed array for item number `count`, given that it grew only in this way. */
void *chk_grow(void *items, size_t count, size_t item_size);

/* What `map` holds under the key, which it copies; at first, that is `bytes` of zeros. */
void *chk_intern(gs_dict *map, const void *key, size_t length, size_t bytes);

/* Whether the instruction has that mnemonic. */
bool chk_is(const sim_instruction *i, const char *mnemonic);

#endif
