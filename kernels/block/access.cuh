/* The integer types of indices, and vectorised loads and stores.
 *
 * Every kernel is specialised by macros that its planner, in src/cuda, puts before the source.
 * The comment at the top of each file lists the macros that the file needs. All kernels get
 * these:
 *
 *   GS_THREADS      the threads in a block
 *   GS_INDEX_BITS   32 if every count and offset fits in 31 bits, else 64
 *
 * A kernel whose __launch_bounds__ name GS_MIN_BLOCKS is compiled so that this many blocks fit
 * on a multiprocessor. */
#pragma once
#include "parameters.h"

/* gs_index counts elements, gs_offset is a signed distance, and gs_index_high gives the high
 * word of a product of two gs_index. */
#if GS_INDEX_BITS == 32
typedef uint32_t gs_index;
typedef int32_t gs_offset;
#define gs_index_high __umulhi
#else
typedef uint64_t gs_index;
typedef int64_t gs_offset;
#define gs_index_high __umul64hi
#endif

/* Every kernel calls this before it touches global memory. From compute capability 9.0 on, a launch
 * may start while the one before it is still running, which hides the time between the two. This
 * waits until that one has ended. Letting the next one start sooner than at this one's end costs
 * more than it saves. */
GS_FN void gs_await_previous() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* gs_access<BYTES>::word is a type that one load or store of that size moves. */
template <int BYTES>
struct gs_access;
/* clang-format off */
template <> struct gs_access<1> { typedef unsigned char word; };
template <> struct gs_access<2> { typedef unsigned short word; };
template <> struct gs_access<4> { typedef unsigned word; };
template <> struct gs_access<8> { typedef uint2 word; };
template <> struct gs_access<16> { typedef uint4 word; };

/* gs_unsigned<BYTES>::type is the unsigned integer of that size. */
template <int BYTES> struct gs_unsigned { typedef typename gs_access<BYTES>::word type; };
template <> struct gs_unsigned<8> { typedef unsigned long long type; };

/* The unsigned integer of 4 or 8 bytes that atomics take. */
template <int BYTES> struct gs_counter { typedef unsigned type; };
template <> struct gs_counter<8> { typedef unsigned long long type; };
/* clang-format on */

/* A pack: N neighbouring elements in registers. A full pack is moved in accesses of ALIGNMENT
 * bytes. At the end of an array only the first `valid` elements exist, and they are moved one at
 * a time. */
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
