// A transpose with a missing barrier and a slow tile. Try `gridstride check` and `profile` on it.
#include <cstdio>

__global__ void transpose(const float *in, float *out, int n) {
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    tile[y][x] = in[(top + y) * n + left + x];
    out[(left + y) * n + top + x] = tile[x][y];
}

int main() {
    const int n = 512;
    float *in, *out;
    cudaMallocManaged(&in, n * n * sizeof *in);
    cudaMallocManaged(&out, n * n * sizeof *out);
    for (int k = 0; k < n * n; k++)
        in[k] = k;
    transpose<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(in, out, n);
    cudaDeviceSynchronize();
    printf("out[1] is %g, and should be %d\n", out[1], n);
    cudaFree(in);
    cudaFree(out);
}
