/* Searches a sorted array for many values, with one thread and one binary search for each. Each
 * result is the first position at which the value could be inserted; or with GS_RIGHT, the last.
 * key.cuh defines the order. */
#include "key.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_search(const __grid_constant__ gs_scalars scalars, const gs_queries queries) {
    gs_await_previous();
    const gs_index number = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    if (number >= queries.count)
        return;
    const gs_key *sorted = (const gs_key *)queries.sorted;
    const gs_key value = ((const gs_key *)queries.values)[number];
    gs_index low = 0;
    gs_index high = (gs_index)queries.length;
    while (low < high) {
        const gs_index middle = low + (high - low) / 2;
        const bool is_further = GS_RIGHT ? !gs_before(scalars, value, sorted[middle])
                                         : gs_before(scalars, sorted[middle], value);
        if (is_further)
            low = middle + 1;
        else
            high = middle;
    }
    gs_store_integer(queries.places + number * queries.size, (int)queries.size, low);
}
