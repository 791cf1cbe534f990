/* Sets 32-bit words to zero, from an address that is aligned to 16 bytes. It stands in for the
 * driver's fill, because the kernel that follows can start before this one has ended. */
#include "access.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS) gs_zero(char *data, const uint64_t count) {
    constexpr int PACK = GS_ZERO_BYTES / sizeof(unsigned);
    gs_await_previous();
    const uint64_t first = ((uint64_t)blockIdx.x * GS_THREADS + threadIdx.x) * PACK;
    if (first < count)
        gs_pack<unsigned, PACK, GS_ZERO_BYTES>{}.store(data + first * sizeof(unsigned),
                                                       (int)min(count - first, (uint64_t)PACK));
}
