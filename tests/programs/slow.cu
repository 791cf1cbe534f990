/* A kernel for each piece of the profiler's advice, with the line that it is for marked. */
#include <cstdio>

constexpr int BLOCKS = 256, THREADS = 128, N = BLOCKS * THREADS, RADIUS = 3;

__device__ int global_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void sound(const float *in, float *out) {
    out[global_index()] = sinf(in[global_index()] * 0.5f);
}

__global__ void strided(const float *in, float *out) {
    out[global_index()] = in[global_index() * 8 % N]; // coalescing
}

__global__ void by_columns(const float *in, float *out) {
    __shared__ float tile[32][32];
    for (int row = threadIdx.x / 32; row < 32; row += THREADS / 32)
        tile[row][threadIdx.x % 32] = in[global_index()];
    __syncthreads();
    out[global_index()] = tile[threadIdx.x % 32][threadIdx.x / 32]; // bank-conflicts
}

__global__ void in_double(const float *in, float *out) {
    out[global_index()] = sin(in[global_index()] * 0.1); // double-precision
}

__global__ void one_counter(const float *in, float *out) {
    atomicAdd(out, in[global_index()]); // contention
}

__global__ void uneven(const float *in, float *out) {
    float x = in[global_index()];
#pragma unroll 1
    for (int k = 0; k < threadIdx.x % 32 * 4; k++) // divergence
        x = x * x + 1;
    out[global_index()] = x;
}

__global__ void looked_up(const float *in, float *out) {
    float table[16];
    for (int k = 0; k < 16; k++)
        table[k] = in[global_index()] + k;
    out[global_index()] = table[blockIdx.x % 16]; // local-memory
}

__constant__ float weights[32];

__global__ void by_lane(const float *in, float *out) {
    out[global_index()] = in[global_index()] * weights[threadIdx.x % 32]; // constant-memory
}

/* The stencil fills its tile, and then sums from global memory all the same. */
__global__ void stencil(const float *in, float *out) {
    __shared__ float tile[THREADS + 2 * RADIUS];
    int i = global_index() + RADIUS;
    tile[threadIdx.x + RADIUS] = in[i]; // unread-shared
    __syncthreads();
    float sum = 0;
    for (int k = -RADIUS; k <= RADIUS; k++)
        sum += in[i + k];
    out[i - RADIUS] = sum;
}

__global__ void dynamic_stencil(const float *in, float *out) {
    extern __shared__ float line[];
    line[threadIdx.x] = in[global_index()]; // unread-shared
    __syncthreads();
    out[global_index()] = in[global_index()] + in[global_index() + 1];
}

__global__ void __maxnreg__(32) spilling(const float *in, float *out) {
    float values[64];
#pragma unroll
    for (int k = 0; k < 64; k++)
        values[k] = in[k + threadIdx.x];
    for (int round = 0; round < in[0]; round++)
#pragma unroll
        for (int k = 0; k < 64; k++)
            values[k] = values[k] * values[(k + 7) % 64] + in[round];
#pragma unroll
    for (int k = 0; k < 64; k++)
        out[k] = values[k];
}

int main() {
    float *in, *out;
    cudaMalloc(&in, (N + 2 * RADIUS) * sizeof *in), cudaMalloc(&out, N * sizeof *out);
    cudaMemset(in, 0, (N + 2 * RADIUS) * sizeof *in);
    for (auto kernel :
         {sound, strided, by_columns, in_double, one_counter, uneven, looked_up, by_lane, stencil})
        kernel<<<BLOCKS, THREADS>>>(in, out);
    dynamic_stencil<<<BLOCKS, THREADS, THREADS * sizeof(float)>>>(in, out);
    for (int k = 0; k < 1000; k++)
        spilling<<<2, 7>>>(in, out);
    return cudaDeviceSynchronize();
}
