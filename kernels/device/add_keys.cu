/* The first kernel of a repeatable scatter-add. It checks each index, and stores its place as a key
 * of as few bytes as it needs, since the sort makes a pass for each. A bad index gets the key
 * `places`. Besides the macros of indices.cuh, the planner defines GS_KEY_SIZE, and GS_ITEMS, the
 * indices that a thread takes. */
#include "accumulate.h"
#include "indices.cuh"

typedef gs_unsigned<GS_KEY_SIZE>::type gs_key;

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_add_keys(const __grid_constant__ gs_index_list indices, gs_key *keys, gs_outcome *outcome) {
    gs_await_previous();
    const gs_index first = (gs_index)blockIdx.x * GS_THREADS * GS_ITEMS + threadIdx.x;
    int64_t loaded[GS_ITEMS];
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const gs_index number = first + k * GS_THREADS;
        if (number < (gs_index)indices.count)
            loaded[k] = gs_load_index(indices.data + (int64_t)number * indices.stride);
    }
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const gs_index number = first + k * GS_THREADS;
        if (number >= (gs_index)indices.count)
            break;
        const int64_t place = gs_place_of(&indices, loaded[k], GS_UNSIGNED, outcome);
        keys[number] = (gs_key)(place < 0 ? indices.places : place);
    }
}
