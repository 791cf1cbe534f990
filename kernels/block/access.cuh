/* The widths of indices and of accesses. For every kernel the planner defines:
 *
 *   GS_THREADS       in a block
 *   GS_INDEX_BITS    32 if every count and offset fits in 31 bits, else 64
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

template <int BYTES>
struct gs_access;
/* clang-format off */
template <> struct gs_access<1> { typedef unsigned char word; };
template <> struct gs_access<2> { typedef unsigned short word; };
template <> struct gs_access<4> { typedef unsigned word; };
template <> struct gs_access<8> { typedef uint2 word; };
template <> struct gs_access<16> { typedef uint4 word; };

/* The unsigned integer of 4 or 8 bytes that atomics take. */
template <int BYTES> struct gs_counter { typedef unsigned type; };
template <> struct gs_counter<8> { typedef unsigned long long type; };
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
