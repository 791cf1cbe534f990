#define THREADS 8

__global__ void pool(float *out, const float *a, int size) {
    __shared__ float tile[THREADS];
    int i = threadIdx.x;
    if (i < size)
        tile[i] = a[i];
    __syncthreads();
    if (i < size) {
        float sum = 0;
        for (int k = max(i - 2, 0); k <= i; k++)
            sum += tile[k];
        out[i] = sum;
    }
}
