#define MODULUS 1009

__global__ void product(int *out, const int *a, int size) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) {
        int factor = a[i], found = out[0], expected;
        do {
            expected = found;
            found = atomicCAS(&out[0], expected, expected * factor % MODULUS);
        } while (found != expected);
    }
}
