// expect: race
// arch: 90
// In a capture, a dependent launch may overlap every kernel that it depends on, even one of another
// stream that it has joined through an event.
#include "graph.cuh"

__global__ void produce(int *x) {
    x[threadIdx.x] = threadIdx.x; // here
}

__global__ void prepare(int *y) {
    y[threadIdx.x] = 0;
}

__global__ void consume(const int *x, int *y) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    const int value = *(volatile const int *)&x[threadIdx.x]; // here
    cudaGridDependencySynchronize();
    y[threadIdx.x] += value;
}

int main() {
    on_device<int> x(32, zero), y(32, zero);
    test_graph t;
    cudaLaunchAttribute overlaps = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlaps.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {dim3(1), dim3(32), 0, t.stream, &overlaps, 1};
    t.begin_capture();
    t.order(t.stream, t.side);
    prepare<<<1, 32, 0, t.stream>>>(y);
    produce<<<1, 32, 0, t.side>>>(x);
    t.order(t.side, t.stream);
    cudaLaunchKernelEx(&config, consume, x.data, y.data);
    t.end_capture();
    t.run(2);
    return finish(y.is(iota));
}
