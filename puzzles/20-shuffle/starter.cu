#define ALL_LANES 0xFFFFFFFF

__global__ void warp_sum(float *out, const float *a, int size) {
    int lane = threadIdx.x, i = blockIdx.x * blockDim.x + lane;
    // Your code here.
}
