// expect: use-after-free
// A captured copy keeps the address of a buffer that is freed before the launch.
#include "graph.cuh"

__global__ void idle() {}

int main() {
    on_device<int> x(32, iota);
    int *spare;
    test_graph t;
    cudaMalloc(&spare, 32 * sizeof(int));
    t.begin_capture();
    cudaMemcpyAsync(spare, x, 32 * sizeof(int), cudaMemcpyDeviceToDevice, t.stream); // here
    idle<<<1, 1, 0, t.stream>>>();
    t.end_capture();
    cudaGraphExec_t exec;
    cudaGraphInstantiate(&exec, t.graph);
#ifndef FIXED
    cudaFree(spare);
#endif
    cudaGraphLaunch(exec, t.stream);
    cudaStreamSynchronize(t.stream);
#ifdef FIXED
    cudaFree(spare);
#endif
    cudaGraphExecDestroy(exec);
    return finish(x.is(iota));
}
