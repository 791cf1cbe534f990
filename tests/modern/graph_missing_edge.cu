// expect: race
// Two nodes that were added one after the other still need an edge.
#include "graph.cuh"

__global__ void produce(int *x) {
    x[threadIdx.x] = threadIdx.x; // here
}

__global__ void consume(const int *x, int *y) {
    y[threadIdx.x] = x[threadIdx.x]; // here
}

int main() {
    on_device<int> x(32, zero), y(32, zero);
    test_graph t;
    void *arguments[] = {&x.data, &y.data};
    const cudaKernelNodeParams first = one_warp(produce, arguments);
    const cudaKernelNodeParams second = one_warp(consume, arguments);
    cudaGraphNode_t producer, consumer;
    cudaGraphCreate(&t.graph, 0);
    cudaGraphAddKernelNode(&producer, t.graph, nullptr, 0, &first);
    cudaGraphAddKernelNode(&consumer, t.graph, nullptr, 0, &second);
#ifdef FIXED
    cudaGraphAddDependencies(t.graph, &producer, &consumer, nullptr, 1);
#endif
    t.run();
    return finish(y.is(iota));
}
