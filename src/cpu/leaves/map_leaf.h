/* The gs_map_leaf of a job's gs_element, which is compiled at run time. The includer defines
 * GS_HAS_EFFECTS, which is 1 if iterations must run in order, and GS_OPERANDS(X), which lists
 * X(number, role, step) for each operand. `step` is the column stride if that is one element or
 * zero, and otherwise -1. */
#include "leaf.h"
#include "modes.h"

#define GS_START(n, role, step)                                                                    \
    const int64_t gs_step##n = (step) < 0 ? planes[n].col_stride : (step);                         \
    const int64_t gs_row##n = planes[n].row_stride;                                                \
    uintptr_t gs_at##n = (uintptr_t)planes[n].data;
#define GS_LOAD(n, role, step)                                                                     \
    gs_t##n gs_v##n;                                                                               \
    const int64_t gs_offset##n = (int64_t)gs_at##n + col * gs_step##n;                             \
    if ((role)&GS_INDEX)                                                                           \
        memcpy(&gs_v##n, &gs_offset##n, sizeof gs_v##n < 8 ? sizeof gs_v##n : 8);                  \
    if ((role)&GS_READ)                                                                            \
        gs_v##n = *(const gs_t##n *)((char *)gs_at##n + col * gs_step##n);
#define GS_PASS(n, role, step) , &gs_v##n
#define GS_STORE(n, role, step)                                                                    \
    if ((role)&GS_WRITE)                                                                           \
        *(gs_t##n *)((char *)gs_at##n + col * gs_step##n) = gs_v##n;
#define GS_NEXT_ROW(n, role, step) gs_at##n += (uintptr_t)gs_row##n;

__attribute__((visibility("default"))) void gs_entry(const gs_plane *planes, int64_t rows,
                                                     int64_t cols, const void *scalars) {
    const gs_scalars own = *(const gs_scalars *)scalars;
    GS_OPERANDS(GS_START)
    for (int64_t row = 0; row < rows; row++) {
        /* Outputs overlap inputs only element for element, so iterations are independent. */
#if !GS_HAS_EFFECTS && defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#elif !GS_HAS_EFFECTS
#pragma GCC ivdep
#endif
        for (int64_t col = 0; col < cols; col++) {
            GS_OPERANDS(GS_LOAD)
            gs_element(&own GS_OPERANDS(GS_PASS));
            GS_OPERANDS(GS_STORE)
        }
        GS_OPERANDS(GS_NEXT_ROW)
    }
}
