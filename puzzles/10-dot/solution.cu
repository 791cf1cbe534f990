#define THREADS 8

__global__ void dot(float *out, const float *a, const float *b, int size) {
    __shared__ float products[THREADS];
    int t = threadIdx.x;
    if (t < size)
        products[t] = a[t] * b[t];
    __syncthreads();
    if (t == 0) {
        float sum = 0;
        for (int k = 0; k < size; k++)
            sum += products[k];
        out[0] = sum;
    }
}
