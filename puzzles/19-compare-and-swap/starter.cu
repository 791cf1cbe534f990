#define MODULUS 1009

__global__ void product(int *out, const int *a, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size)
        out[0] = out[0] * a[i] % MODULUS;
}
