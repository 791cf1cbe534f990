/* Concatenation of up to GS_PARTS arrays that are packed, so that each is one copy of bytes. A
 * block belongs to one part. Its stores are aligned 16-byte words, whatever the part's alignment.
 *
 * The planner defines GS_PARTS, and GS_ITEMS, the words that a thread has in flight. */
#include "access.cuh"
#include "join.h"

constexpr unsigned GS_WORD = sizeof(uint4);

struct gs_flat_table {
    gs_flat_part parts[GS_PARTS];
};

/* Loads 16 bytes from any address, by way of the aligned 4-byte words that hold them. */
GS_FN uint4 gs_load_unaligned(const char *address) {
    const unsigned skew = (uint64_t)address % sizeof(unsigned);
    const unsigned *words = (const unsigned *)(address - skew);
    const unsigned at[] = {words[0], words[1], words[2], words[3], skew ? words[4] : 0};
    const auto shifted = [&](int k) { return __funnelshift_r(at[k], at[k + 1], 8 * skew); };
    return {shifted(0), shifted(1), shifted(2), shifted(3)};
}

/* The block copies its words, from number `first` on, of the `count` that there are. */
GS_FN void gs_copy_words(char *to, uint64_t first, uint64_t count, auto load) {
    uint4 words[GS_ITEMS];
    first += threadIdx.x;
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        if (first + k * GS_THREADS < count)
            words[k] = load((first + k * GS_THREADS) * GS_WORD);
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        if (first + k * GS_THREADS < count)
            ((uint4 *)to)[first + k * GS_THREADS] = words[k];
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_join_flat(const __grid_constant__ gs_flat_table table) {
    /* These loads of parameters do not depend on each other, unlike those of a search. */
    unsigned number = 0;
#pragma unroll
    for (int k = 1; k < GS_PARTS; k++)
        number += table.parts[k].first_block <= blockIdx.x;
    const gs_flat_part &part = table.parts[number];
    const unsigned block = blockIdx.x - (unsigned)part.first_block;
    gs_await_previous();

    /* The bytes at the two ends go one by one. Unaligned loads read up to three bytes too many on
     * each side, so they keep a margin. */
    const bool is_aligned = (uint64_t)(part.to - part.from) % GS_WORD == 0;
    const uint64_t margin = is_aligned ? 0 : GS_WORD;
    const uint64_t head = min((0 - (uint64_t)part.to) % GS_WORD + margin, part.bytes);
    const uint64_t words = (part.bytes - min(head + margin, part.bytes)) / GS_WORD;
    const uint64_t edge = threadIdx.x < head ? threadIdx.x : threadIdx.x + words * GS_WORD;
    const bool has_edge = block == 0 && edge < part.bytes;
    const char byte = has_edge ? part.from[edge] : 0;
    const char *from = part.from + head;
    const uint64_t first = (uint64_t)block * GS_THREADS * GS_ITEMS;
    if (is_aligned)
        gs_copy_words(part.to + head, first, words,
                      [&](uint64_t at) { return *(const uint4 *)(from + at); });
    else
        gs_copy_words(part.to + head, first, words,
                      [&](uint64_t at) { return gs_load_unaligned(from + at); });
    if (has_edge)
        part.to[edge] = byte;
}
