// expect: race
// Launches of one executable graph are ordered, but those of two from the same graph are not.
#include "graph.cuh"

__global__ void increment(int *x) {
    x[threadIdx.x]++; // here
}

int main() {
    on_device<int> x(32, zero);
    test_graph t;
    t.begin_capture();
    increment<<<1, 32, 0, t.stream>>>(x);
    t.end_capture();
    cudaGraphExec_t first, second;
    cudaGraphInstantiate(&first, t.graph);
    cudaGraphInstantiate(&second, t.graph);
    cudaGraphLaunch(first, t.stream);
#ifdef FIXED
    cudaGraphLaunch(first, t.side);
#else
    cudaGraphLaunch(second, t.side);
#endif
    cudaGraphExecDestroy(first);
    cudaGraphExecDestroy(second);
    return finish(x.is([](int) { return 2; }));
}
