// expect: race
// A Hillis-Steele scan reads and writes one array in the same step.
#include "case.cuh"

__global__ void scan(int *data) {
    __shared__ int cells[128];
    int t = threadIdx.x;
    cells[t] = data[t];
    for (int gap = 1; gap < 128; gap *= 2) {
        __syncthreads();
        int left = t >= gap ? cells[t - gap] : 0; // here
#ifdef FIXED
        __syncthreads();
#endif
        cells[t] += left; // here
    }
    data[t] = cells[t];
}

int main() {
    on_device<int> data(128, one);
    scan<<<1, 128>>>(data);
    return finish(data.is([](int k) { return k + 1; }));
}
