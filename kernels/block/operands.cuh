/* The operands of a job in a thread's registers: it loads a pack of each, calls the job's
 * gs_element on each element of the packs, and stores the outputs. Besides the macros of
 * geometry.cuh, the planner defines:
 *
 *   GS_FAST          the dimension that packs lie along
 *   GS_PACK          the elements in a pack
 *   GS_RAGGED        1 if the last pack along that dimension can be partly full
 *   GS_OPERANDS(X)   X(number, role, step, alignment) for each operand
 */
#pragma once
#include "geometry.cuh"
#include "modes.h"

/* How an operand changes from one element of a pack to the next. */
enum gs_step {
    GS_NEXT,   /* the elements are neighbours in memory */
    GS_SAME,   /* the whole pack has one element */
    GS_UNIFORM /* the whole job has one element */
};

/* Returns how many elements of the pack that starts at `first` come before `count`. */
GS_FN int gs_valid(gs_index first, gs_index count) {
    if (first >= count)
        return 0;
    return GS_RAGGED && count - first < GS_PACK ? (int)(count - first) : GS_PACK;
}

/* A pack of one operand. Its role decides whether it is loaded, stored, both, or computed as an
 * index. */
template <class T, int NUMBER, int ROLE, int STEP, int ALIGNMENT>
struct gs_operand {
    static constexpr int N = STEP == GS_NEXT ? GS_PACK : 1;
    gs_pack<T, N, ALIGNMENT> pack;

    __forceinline__ void load(const gs_geometry &geometry, const gs_offsets &offsets, int valid) {
        const auto &operand = geometry.operands[NUMBER];
        if constexpr (ROLE == GS_INDEX) {
#pragma unroll
            for (int k = 0; k < N; k++)
                pack.at[k] = (gs_index)(uint64_t)operand.data + (gs_index)offsets.of[NUMBER] +
                             k * (gs_index)operand.strides[GS_FAST];
        } else if constexpr (ROLE == GS_READ && STEP == GS_UNIFORM) {
            pack.load(operand.data, 1);
        } else if constexpr (ROLE & GS_READ) {
            pack.load(operand.data + offsets.of[NUMBER], N > 1 ? valid : valid > 0);
        }
    }

    __forceinline__ void store(const gs_geometry &geometry, const gs_offsets &offsets, int valid) {
        if constexpr (ROLE & GS_WRITE)
            pack.store(geometry.operands[NUMBER].data + offsets.of[NUMBER],
                       N > 1 ? valid : valid > 0);
    }

    __forceinline__ void prefetch(const gs_geometry &geometry, const gs_offsets &offsets) {
        if constexpr ((ROLE & GS_READ) && STEP == GS_NEXT)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(geometry.operands[NUMBER].data +
                                                          offsets.of[NUMBER]));
    }

    __forceinline__ T *element(int k) {
        return &pack.at[N > 1 ? k : 0];
    }
};

#define GS_DECLARE(n, role, step, alignment)                                                       \
    gs_operand<gs_t##n, n, role, step, alignment> operand##n;
#define GS_LOAD(n, ...) operand##n.load(geometry, offsets, valid);
#define GS_STORE(n, ...) operand##n.store(geometry, offsets, valid);
#define GS_PREFETCH(n, ...) operand##n.prefetch(geometry, offsets);
#define GS_PASS(n, ...) , operand##n.element(k)

/* A pack of every operand, as the members operand0, operand1 and so on. */
struct gs_operands {
    GS_OPERANDS(GS_DECLARE)

    __forceinline__ void load(const gs_geometry &geometry, const gs_offsets &offsets, int valid) {
        GS_OPERANDS(GS_LOAD);
    }

    __forceinline__ void prefetch(const gs_geometry &geometry, const gs_offsets &offsets) {
        GS_OPERANDS(GS_PREFETCH);
    }

    /* Calls the job's function on element k of the packs. */
    __forceinline__ void compute(const gs_scalars &scalars, int k) {
        gs_element(&scalars GS_OPERANDS(GS_PASS));
    }

    __forceinline__ void store(const gs_geometry &geometry, const gs_offsets &offsets, int valid) {
        GS_OPERANDS(GS_STORE);
    }
};
