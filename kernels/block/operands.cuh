/* Loads a pack of each operand, runs the job's gs_element on them, and stores them. Beyond
 * geometry.cuh, the planner defines:
 *
 *   GS_FAST          the dimension that packs lie along
 *   GS_PACK          elements in a pack
 *   GS_RAGGED        whether the last pack along it can be partly full
 *   GS_OPERANDS(X)   X(number, role, step, alignment) for each operand
 */
#pragma once
#include "geometry.cuh"

enum { GS_READ = 1, GS_WRITE = 2, GS_INDEX = 4 };

/* Within a pack an operand's elements are neighbours or all the same; or it is one for the job. */
enum gs_step { GS_NEXT, GS_SAME, GS_UNIFORM };

/* How many elements of the pack at `first` are among `count`. */
GS_FN int gs_valid(gs_index first, gs_index count) {
    if (first >= count)
        return 0;
    return GS_RAGGED && count - first < GS_PACK ? (int)(count - first) : GS_PACK;
}

template <class T, int NUMBER, int ROLE, int STEP, int ALIGNMENT>
struct gs_operand {
    static constexpr int N = STEP == GS_NEXT ? GS_PACK : 1;
    gs_pack<T, N, ALIGNMENT> pack;

    __forceinline__ void load(const gs_geometry &geometry, const gs_place &place, int valid) {
        const auto &operand = geometry.operands[NUMBER];
        if constexpr (ROLE == GS_INDEX) {
#pragma unroll
            for (int k = 0; k < N; k++)
                pack.at[k] = (gs_index)(uint64_t)operand.data + (gs_index)place.of[NUMBER] +
                             k * (gs_index)operand.strides[GS_FAST];
        } else if constexpr (ROLE == GS_READ && STEP == GS_UNIFORM) {
            pack.load(operand.data, 1);
        } else if constexpr (ROLE & GS_READ) {
            pack.load(operand.data + place.of[NUMBER], N > 1 ? valid : valid > 0);
        }
    }

    __forceinline__ void store(const gs_geometry &geometry, const gs_place &place, int valid) {
        if constexpr (ROLE & GS_WRITE)
            pack.store(geometry.operands[NUMBER].data + place.of[NUMBER],
                       N > 1 ? valid : valid > 0);
    }

    __forceinline__ void prefetch(const gs_geometry &geometry, const gs_place &place) {
        if constexpr ((ROLE & GS_READ) && STEP == GS_NEXT)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(geometry.operands[NUMBER].data +
                                                          place.of[NUMBER]));
    }

    __forceinline__ T *element(int k) {
        return &pack.at[N > 1 ? k : 0];
    }
};

#define GS_DECLARE(n, role, step, alignment)                                                       \
    gs_operand<gs_t##n, n, role, step, alignment> operand##n;
#define GS_LOAD(n, ...) operand##n.load(geometry, place, valid);
#define GS_STORE(n, ...) operand##n.store(geometry, place, valid);
#define GS_PREFETCH(n, ...) operand##n.prefetch(geometry, place);
#define GS_PASS(n, ...) , operand##n.element(k)

struct gs_operands {
    GS_OPERANDS(GS_DECLARE)

    __forceinline__ void load(const gs_geometry &geometry, const gs_place &place, int valid) {
        GS_OPERANDS(GS_LOAD);
    }

    __forceinline__ void prefetch(const gs_geometry &geometry, const gs_place &place) {
        GS_OPERANDS(GS_PREFETCH);
    }

    __forceinline__ void compute(const gs_scalars &scalars, int k) {
        gs_element(&scalars GS_OPERANDS(GS_PASS));
    }

    __forceinline__ void store(const gs_geometry &geometry, const gs_place &place, int valid) {
        GS_OPERANDS(GS_STORE);
    }
};
