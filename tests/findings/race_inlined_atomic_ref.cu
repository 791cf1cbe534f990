// expect: race
// The finding cites the line that uses cuda::atomic_ref, not the header that is inlined there.
#include "case.cuh"

#include <cuda/atomic>

__global__ void tally(int *counter, int *seen) {
    cuda::atomic_ref<int, cuda::thread_scope_device> shared_counter(*counter);
    shared_counter.fetch_add(1, cuda::memory_order_relaxed); // here
#ifdef FIXED
    seen[global_index()] = shared_counter.load(cuda::memory_order_relaxed);
#else
    seen[global_index()] = *counter; // here
#endif
}

int main() {
    on_device<int> counter(1, zero), seen(128);
    tally<<<2, 64>>>(counter, seen);
    return finish(counter.at(0) == 128);
}
