#define ALL_LANES 0xFFFFFFFF

__global__ void warp_sum(float *out, const float *a, int size) {
    int lane = threadIdx.x, i = blockIdx.x * blockDim.x + lane;
    float sum = i < size ? a[i] : 0;
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(ALL_LANES, sum, distance);
    if (lane == 0)
        out[blockIdx.x] = sum;
}
