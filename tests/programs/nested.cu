// Kernels that launch kernels.
#include "expect.cuh"

struct span {
    int *data;
    short count;
};

__global__ void count_leaves(int *leaves, int depth) {
    if (depth)
        count_leaves<<<1, 2, 0, cudaStreamFireAndForget>>>(leaves, depth - 1);
    else
        atomicAdd(leaves, 1);
}

__global__ void append(span s, int digit) {
    if (threadIdx.x < s.count)
        s.data[threadIdx.x] = 10 * s.data[threadIdx.x] + digit;
}

__global__ void append_two(span s) {
    append<<<1, 32>>>(s, 2);
    append<<<1, 32, 0, cudaStreamTailLaunch>>>(s, 3);
}

__global__ void parent(span s) {
    cudaStream_t stream;
    append<<<1, 32, 0, cudaStreamTailLaunch>>>(s, 5);
    EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    append<<<1, 32, 0, stream>>>(s, 1);
    append_two<<<1, 1, 0, stream>>>(s);
    append<<<1, 32, 0, stream>>>(s, 4);
    cudaMemcpyAsync(s.data + 8, s.data, sizeof(int), cudaMemcpyDeviceToDevice, stream);
    EXPECT(cudaStreamDestroy(stream) == cudaSuccess && cudaGetLastError() == cudaSuccess);
    append<<<1, 2000>>>(s, 9);
    EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration &&
           cudaGetLastError() == cudaSuccess);
}

int main() {
    int *data = managed<int>(16);
    count_leaves<<<1, 2>>>(data + 15, 6);
    parent<<<1, 1>>>({data, 3});
    append<<<1, 32>>>({data, 3}, 6);
    FINISH();
    EXPECT(data[15] == 128 && data[2] == 123456 && data[3] == 0 && data[8] == 1234);
    return verdict();
}
