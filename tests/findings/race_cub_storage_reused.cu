// expect: race
// CUB's scratch is used twice with no barrier between. The race is in its header, and the user's.
#include "case.cuh"

#include <cub/block/block_reduce.cuh>

__global__ void two_sums(const int *in, int *out, int n) {
    using reducer = cub::BlockReduce<int, 128>;
    __shared__ reducer::TempStorage scratch;
    int value = in[threadIdx.x];
    int some = reducer(scratch).Sum(value, n); // here
#ifdef FIXED
    __syncthreads();
#endif
    int all = reducer(scratch).Sum(value); // here
    if (threadIdx.x == 0)
        *out = some + all;
}

int main() {
    on_device<int> in(128, one), out(1);
    two_sums<<<1, 128>>>(in, out, 50);
    return finish(out.at(0) == 178);
}
