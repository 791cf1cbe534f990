/* Fills an array from a random sequence of random.h. A thread computes one block of the sequence
 * (one Philox counter, not a CUDA block) at a time. The planner defines:
 *
 *   GS_DRAW        the gs_draw
 *   GS_PER_BLOCK   the elements that one block of the sequence yields
 *   GS_ALIGNMENT   the alignment of a packed destination, or 0 if it is not packed
 *   GS_SHORTCUT    1 for the normal floats of normal.cuh, 2 if their deviation is also 1, else 0
 *
 * A block goes out in one store if the destination is packed and the sequence's offset is a
 * whole number of blocks. Otherwise each element is stored alone. A recorded plan changes the
 * offset from run to run, so the kernel makes that choice, and not the planner. */
#include "geometry.cuh"
#include "normal.cuh"

GS_FN gs_draws gs_draw_block(const gs_sequence &sequence, gs_index block) {
    const gs_random_bits bits = gs_philox(sequence.seed, sequence.offset / GS_PER_BLOCK + block);
    return GS_SHORTCUT ? gs_normal_block<GS_SHORTCUT == 2>(sequence, bits)
                       : gs_random_block((gs_draw)GS_DRAW, &sequence, bits);
}

#if GS_ALIGNMENT
/* Stores the first `valid` elements of a block in a packed destination. */
GS_FN void gs_store_block(const gs_geometry &geometry, const gs_draws &draws, gs_index first,
                          int valid) {
    gs_pack<gs_t0, GS_PER_BLOCK, GS_ALIGNMENT> out;
#pragma unroll
    for (int k = 0; k < GS_PER_BLOCK; k++)
        out.at[k] = gs_element(&draws, k);
    out.store(geometry.operands[0].data + first * sizeof(gs_t0), valid);
}
#endif

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_random(const __grid_constant__ gs_geometry geometry,
              const __grid_constant__ gs_sequence sequence, const uint64_t total) {
    gs_await_previous();
    const gs_index count = (gs_index)total;
    const gs_index skipped = sequence.offset % GS_PER_BLOCK;
    const gs_index step = (gs_index)gridDim.x * GS_THREADS;
    gs_index block = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
#if GS_SHORTCUT && GS_ALIGNMENT
    /* These draws are limited by arithmetic, so whole blocks have a loop with no other tests. */
    const gs_index whole = skipped ? 0 : count / GS_PER_BLOCK;
#pragma unroll 1
    for (; block < whole; block += step)
        gs_store_block(geometry, gs_draw_block(sequence, block), block * GS_PER_BLOCK,
                       GS_PER_BLOCK);
#endif
#pragma unroll 1
    for (; block * GS_PER_BLOCK < count + skipped; block += step) {
        const gs_draws draws = gs_draw_block(sequence, block);
        gs_index first = block * GS_PER_BLOCK - skipped;
        char *data = geometry.operands[0].data;
#if GS_ALIGNMENT
        if (skipped == 0) {
            gs_store_block(geometry, draws, first, (int)min(count - first, (gs_index)GS_PER_BLOCK));
            continue;
        }
#endif
        /* For draws before the array's first element, first + k wraps round to beyond its last. */
#pragma unroll
        for (int k = 0; k < GS_PER_BLOCK; k++)
            if (first + k < count)
                *(gs_t0 *)(data + gs_advance<0, GS_NDIM>({}, geometry, first + k).of[0]) =
                    gs_element(&draws, k);
    }
}
