// expect: uninitialized
// A compaction leaves the tail of its list unwritten, and the gather uses all of it.
#include "case.cuh"

__global__ void compact(int *list, int *count) {
    if (threadIdx.x % 2)
        list[atomicAdd(count, 1)] = threadIdx.x;
}

__global__ void gather(const int *list, const int *count, const int *in, int *total) {
    int index = list[threadIdx.x]; // here
#ifdef FIXED
    if (threadIdx.x < *count)
#endif
        atomicAdd(total, in[index]);
}

int main() {
    on_device<int> list(64), count(1, zero), in(64, one), total(1, zero);
    compact<<<1, 64>>>(list, count);
    gather<<<1, 64>>>(list, count, in, total);
    return finish(total.at(0) == 32);
}
