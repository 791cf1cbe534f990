// expect: race
// A functor of thrust::for_each adds to one total.
#include "case.cuh"

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

struct add_to {
    int *total;

    __device__ void operator()(int value) const {
#ifdef FIXED
        atomicAdd(total, value);
#else
        *total += value; // here
#endif
    }
};

int main() {
    on_device<int> in(1000, one), total(1, zero);
    thrust::for_each(thrust::device, in.data, in.data + 1000, add_to{total});
    return finish(total.at(0) == 1000);
}
