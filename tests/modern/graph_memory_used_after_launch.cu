// expect: use-after-free
// Memory that a graph allocates and frees does not outlast its launch.
#include "graph.cuh"

__global__ void fill(int *x) {
    x[threadIdx.x] = threadIdx.x;
}

__global__ void keep(const int *x, int *y) {
    y[threadIdx.x] = x[threadIdx.x]; // here
}

int main() {
    on_device<int> y(32, zero);
    int *x;
    test_graph t;
    t.begin_capture();
    cudaMallocAsync(&x, 32 * sizeof(int), t.stream);
    fill<<<1, 32, 0, t.stream>>>(x);
#ifdef FIXED
    keep<<<1, 32, 0, t.stream>>>(x, y);
#endif
    cudaFreeAsync(x, t.stream);
    t.end_capture();
    t.run(3);
#ifndef FIXED
    keep<<<1, 32, 0, t.stream>>>(x, y);
#endif
    return finish(y.is(iota));
}
