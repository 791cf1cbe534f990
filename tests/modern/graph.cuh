/* What the cases with graphs share. */
#pragma once
#include "../findings/case.cuh"

struct test_graph {
    cudaGraph_t graph = nullptr;
    cudaStream_t stream, side;
    cudaEvent_t event;

    test_graph() {
        cudaStreamCreate(&stream);
        cudaStreamCreate(&side);
        cudaEventCreate(&event);
    }
    ~test_graph() {
        cudaGraphDestroy(graph);
    }

    void begin_capture() {
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    }
    void end_capture() {
        cudaStreamEndCapture(stream, &graph);
    }
    void order(cudaStream_t first, cudaStream_t second) {
        cudaEventRecord(event, first);
        cudaStreamWaitEvent(second, event);
    }

    void run(int times = 1) {
        cudaGraphExec_t exec;
        cudaGraphInstantiate(&exec, graph);
        for (int k = 0; k < times; k++)
            cudaGraphLaunch(exec, k % 2 ? side : stream);
        cudaGraphExecDestroy(exec);
        cudaDeviceSynchronize();
    }
};

/* The parameters of a node that runs one warp. */
template <class Kernel>
cudaKernelNodeParams one_warp(Kernel *kernel, void **arguments) {
    return {(void *)kernel, dim3(1), dim3(32), 0, arguments};
}

inline cudaMemAllocNodeParams device_bytes(size_t size) {
    cudaMemAllocNodeParams wanted = {};
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location.type = cudaMemLocationTypeDevice;
    wanted.bytesize = size;
    return wanted;
}
