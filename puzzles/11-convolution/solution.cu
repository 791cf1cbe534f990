#define THREADS 8
#define MAX_TAPS 4

__global__ void convolve(float *out, const float *a, const float *b, int a_size, int b_size) {
    __shared__ float tile[THREADS + MAX_TAPS - 1], taps[MAX_TAPS];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    int tap = t - (THREADS - MAX_TAPS);
    tile[t] = i < a_size ? a[i] : 0;
    if (t < MAX_TAPS - 1)
        tile[t + THREADS] = i + THREADS < a_size ? a[i + THREADS] : 0;
    if (tap >= 0 && tap < b_size)
        taps[tap] = b[tap];
    __syncthreads();
    if (i < a_size) {
        float sum = 0;
        for (int k = 0; k < b_size; k++)
            sum += tile[t + k] * taps[k];
        out[i] = sum;
    }
}
