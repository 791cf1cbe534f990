// expect: race
// The event is recorded before the producer is launched.
#include "case.cuh"

__global__ void produce(int *mid) {
    mid[global_index()] = 4; // here
}

__global__ void consume(const int *mid, int *out) {
    out[global_index()] = mid[global_index()] + 1; // here
}

int main() {
    on_device<int> mid(128, zero), out(128);
    cudaStream_t first, second;
    cudaEvent_t produced;
    cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&produced);
    cudaEventRecord(produced, first);
    produce<<<2, 64, 0, first>>>(mid);
#ifdef FIXED
    cudaEventRecord(produced, first);
#endif
    cudaStreamWaitEvent(second, produced);
    consume<<<2, 64, 0, second>>>(mid, out);
    return finish(out.is([](int) { return 5; }));
}
