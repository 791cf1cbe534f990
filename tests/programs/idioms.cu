/* Sound code of kinds that a checker could mistake for bugs. */
#include "../findings/case.cuh"

#include <cuda/std/optional>
#include <cuda/std/utility>

struct record {
    char tag;
    short amount;

    __device__ char read_tag() {
        return tag;
    }
};

/* Local objects of odd types, and copies of what is only partly written. */
__global__ void objects(int *out, record *all, cuda::std::optional<double> *maybe) {
    int t = threadIdx.x, grid[3][5];
    char (record::*method)() = &record::read_tag, record::*field = &record::tag;
    auto *volatile to_method = &method;
    auto *volatile to_field = &field;
    for (auto &row : grid)
        for (int &cell : row)
            cell = 1;
    all[t].tag = 1, all[t].amount = 2;
    record copy;
    memcpy(&copy, &all[t], sizeof copy);
    cuda::std::swap(copy, all[t]);
    auto nothing = *new (&maybe[t]) cuda::std::optional<double>();
    out[t] = (copy.**to_method)() + copy.**to_field + copy.amount + grid[t % 3][t % 5] + !nothing;
}

__device__ void raise_to(float *at, float value) {
    for (float old = *at; old < value;) {
        int seen = atomicCAS((int *)at, __float_as_int(old), __float_as_int(value));
        if (seen == __float_as_int(old))
            break;
        old = __int_as_float(seen);
    }
}

__device__ void add_by_reloading(int *at, int value) {
    int old;
    do
        old = *at;
    while (atomicCAS(at, old, old + value) != old);
}

__device__ void count_in_byte(unsigned char *at) {
    unsigned *word = (unsigned *)((size_t)at & ~3), shift = (size_t)at % 4 * 8, old = *word,
             assumed;
    do {
        assumed = old;
        old = atomicCAS(word, assumed,
                        (assumed & ~(255u << shift)) | ((assumed >> shift) + 1 & 255) << shift);
    } while (old != assumed);
}

__global__ void swaps(float *most, int *total, unsigned char *bytes) {
    __shared__ float own;
    if (!threadIdx.x)
        own = 0;
    __syncthreads();
    raise_to(&own, global_index()), add_by_reloading(total, 1),
        count_in_byte(bytes + threadIdx.x % 8);
    __syncthreads();
    if (!threadIdx.x)
        raise_to(most, own);
}

/* One thread takes a lock for its whole block, which has another in shared memory. */
__global__ void locks(int *outer, int *data) {
    __shared__ int inner, count;
    if (!threadIdx.x) {
        inner = count = 0;
        while (atomicCAS(outer, 0, 1)) {
        }
        __threadfence();
    }
    __syncthreads();
    while (atomicCAS(&inner, 0, 1)) {
    }
    __threadfence_block();
    count++;
    __threadfence_block();
    atomicExch(&inner, 0);
    __syncthreads();
    data[(threadIdx.x + blockIdx.x) % blockDim.x] += count;
    __syncthreads();
    if (!threadIdx.x)
        __threadfence(), atomicExch(outer, 0);
}

/* Only the leader has a `base` before the shuffle. */
__global__ void append(int *count, int *out) {
    if (threadIdx.x % 3 == 0)
        return;
    unsigned lanes = __activemask(), lane = threadIdx.x % 32, leader = __ffs(lanes) - 1;
    int base;
    if (lane == leader)
        base = atomicAdd(count, __popc(lanes));
    out[__shfl_sync(lanes, base, leader) + __popc(lanes & ((1u << lane) - 1))] = 1;
}

/* The last block reads what is far older than any clock remembers. */
__global__ void chain(volatile int *ready, int *values, int *out) {
    int b = blockIdx.x;
    if (!threadIdx.x) {
        while (b && !ready[b - 1]) {
        }
        __threadfence();
        values[b] = b ? values[b - 1] + 1 : 0;
        __threadfence();
        ready[b] = 1;
    }
    __syncthreads();
    if (b == gridDim.x - 1)
        out[threadIdx.x] = values[threadIdx.x * 7];
}

int main() {
    on_device<int> sums(32), total(1, zero), lock(1, zero), data(64, zero), count(1, zero),
        list(192);
    on_device<int> ready(1000, zero), values(1000), picked(64);
    on_device<record> records(32);
    on_device<cuda::std::optional<double>> maybe(32);
    on_device<float> most(1, zero);
    on_device<unsigned char> bytes(8, zero);
    objects<<<1, 32>>>(sums, records, maybe);
    swaps<<<4, 64>>>(most, total, bytes);
    locks<<<20, 64>>>(lock, data);
    append<<<3, 96>>>(count, list);
    chain<<<1000, 64>>>(ready, values, picked);
    return finish(sums.at(9) == 6 && most.at(0) == 255 && total.at(0) == 256 && bytes.at(7) == 32 &&
                  data.at(3) == 1280 && list.is(one) && picked.at(63) == 441);
}
