// expect: race
// arch: 90
// A programmatic edge orders the second kernel only from its cudaGridDependencySynchronize on.
#include "graph.cuh"

__global__ void produce(int *x) {
    cudaTriggerProgrammaticLaunchCompletion();
    x[threadIdx.x] = threadIdx.x; // here
}

__global__ void consume(const int *x, int *y) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    y[threadIdx.x] = x[threadIdx.x]; // here
}

int main() {
    on_device<int> x(32, zero), y(32, zero);
    test_graph t;
    cudaLaunchAttribute overlaps = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlaps.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {dim3(1), dim3(32), 0, t.stream, &overlaps, 1};
    t.begin_capture();
    produce<<<1, 32, 0, t.stream>>>(x);
    cudaLaunchKernelEx(&config, consume, x.data, y.data);
    t.end_capture();
    t.run(2);
    return finish(y.is(iota));
}
