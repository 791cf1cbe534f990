/* From a point of a job to its place in each operand. The planner defines:
 *
 *   GS_THREADS       in a block
 *   GS_INDEX_BITS    32 if every count and offset fits in 31 bits, else 64
 *   GS_NDIM          dimensions
 *   GS_COUNT         operands
 */
#pragma once

#if GS_INDEX_BITS == 32
typedef uint32_t gs_index;
typedef int32_t gs_offset;
#define gs_index_high __umulhi
#else
typedef uint64_t gs_index;
typedef int64_t gs_offset;
#define gs_index_high __umul64hi
#endif

/* Division by an extent is a multiplication (Granlund and Montgomery, PLDI 1994). */
struct gs_dimension {
    uint64_t extent, magic, shift;
};

struct gs_geometry {
    gs_dimension dims[GS_NDIM];
    struct {
        char *data;
        int64_t strides[GS_NDIM];
    } operands[GS_COUNT];
};

struct gs_place {
    gs_offset of[GS_COUNT];
};

/* Moves to point `flat`, in C order, of dimensions [FIRST, LAST). */
template <int FIRST, int LAST>
GS_FN gs_place gs_advance(gs_place place, const gs_geometry &geometry, gs_index flat) {
#pragma unroll
    for (int d = LAST - 1; d >= FIRST; d--) {
        const gs_dimension &dim = geometry.dims[d];
        gs_index outer =
            d == FIRST ? 0
                       : (gs_index_high(flat, (gs_index)dim.magic) + flat) >> (unsigned)dim.shift;
        gs_index at = flat - outer * (gs_index)dim.extent;
#pragma unroll
        for (int n = 0; n < GS_COUNT; n++)
            place.of[n] = (gs_offset)(place.of[n] + at * (gs_index)geometry.operands[n].strides[d]);
        flat = outer;
    }
    return place;
}

template <int BYTES>
struct gs_access;
/* clang-format off */
template <> struct gs_access<1> { typedef unsigned char word; };
template <> struct gs_access<2> { typedef unsigned short word; };
template <> struct gs_access<4> { typedef unsigned word; };
template <> struct gs_access<8> { typedef uint2 word; };
template <> struct gs_access<16> { typedef uint4 word; };
/* clang-format on */

/* N neighbouring elements, moved in accesses of ALIGNMENT bytes. Only the first `valid` exist. */
template <class T, int N, int ALIGNMENT>
struct gs_pack {
    typedef typename gs_access<ALIGNMENT>::word word;
    static constexpr int words = sizeof(T) * N / ALIGNMENT;
    T at[N];

    __forceinline__ void load(const char *address, int valid) {
        if (valid == N) {
            word raw[words];
#pragma unroll
            for (int k = 0; k < words; k++)
                raw[k] = ((const word *)address)[k];
            memcpy(at, raw, sizeof at);
        } else {
#pragma unroll
            for (int k = 0; k < N - 1; k++)
                if (k < valid)
                    at[k] = ((const T *)address)[k];
        }
    }

    __forceinline__ void store(char *address, int valid) const {
        if (valid == N) {
            word raw[words];
            memcpy(raw, at, sizeof at);
#pragma unroll
            for (int k = 0; k < words; k++)
                ((word *)address)[k] = raw[k];
        } else {
#pragma unroll
            for (int k = 0; k < N - 1; k++)
                if (k < valid)
                    ((T *)address)[k] = at[k];
        }
    }
};
