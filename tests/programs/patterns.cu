/* One request of a warp for each of many patterns of addresses, in each width and space.
 *
 * counters_h100.json has what Nsight Compute counts for each kernel; see record_counters.py. */

constexpr int PATTERNS = 240, ELEMENTS = 1024;

struct pattern {
    int at[32]; /* -1 for a lane that stays out */
};

template <int SIZE>
struct __align__(SIZE) element {
    unsigned words[SIZE / 4];
};

template <>
struct element<1> {
    unsigned char words[1];
};

template <>
struct element<2> {
    unsigned short words[1];
};

template <int SIZE>
__device__ void read_or_write(element<SIZE> *array, int at, bool writes, unsigned *out) {
    element<SIZE> value = {};
    if (at >= 0 && writes)
        array[at] = value;
    if (at >= 0 && !writes)
        value = array[at];
    unsigned sum = 0;
    for (unsigned word : value.words)
        sum += word;
    if (sum == 0x5a)
        asm volatile("red.global.add.u32 [%0], 1;" ::"l"(out));
}

__constant__ pattern patterns[PATTERNS];

template <int SIZE, bool WRITES>
__global__ void in_global(int first, int end, void *memory, unsigned *out) {
#pragma unroll 1
    for (int k = first; k < end; k++, __syncthreads())
        read_or_write((element<SIZE> *)memory, patterns[k].at[threadIdx.x], WRITES, out);
}

template <int SIZE, bool WRITES>
__global__ void in_shared(int first, int end, unsigned *out) {
    extern __shared__ __align__(16) char memory[];
#pragma unroll 1
    for (int k = first; k < end; k++, __syncthreads())
        read_or_write((element<SIZE> *)memory, patterns[k].at[threadIdx.x], WRITES, out);
}

static unsigned next(unsigned below) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return (state >> 33) % below;
}

/* Strides; lanes that repeat one another by some bits of their number; and scatters. */
static pattern make(int number) {
    const unsigned masks[] = {~0u, ~0u, ~0u, 0xffff, 0xff00ff, 0x55555555, next(1u << 31) | 1};
    unsigned mask = masks[next(7)], stride = 1 + next(number % 2 ? 4 : 32),
             first = next(3) ? 0 : next(9);
    unsigned kept_bits = number % 3 ? next(32) : 31, range = 2 << next(9), scatter[32];
    pattern p;
    for (unsigned &each : scatter)
        each = next(range);
    for (int lane = 0; lane < 32; lane++) {
        unsigned k = lane & kept_bits;
        p.at[lane] =
            !(mask >> lane & 1) ? -1 : int(number % 5 < 3 ? first + k * stride : scatter[k]);
    }
    return p;
}

template <int SIZE>
static void launch(void *memory, unsigned *out) {
    in_global<SIZE, false><<<1, 32>>>(0, PATTERNS, memory, out);
    in_global<SIZE, true><<<1, 32>>>(0, PATTERNS, memory, out);
    in_shared<SIZE, false><<<1, 32, ELEMENTS * SIZE>>>(0, PATTERNS, out);
    in_shared<SIZE, true><<<1, 32, ELEMENTS * SIZE>>>(0, PATTERNS, out);
}

int main() {
    void *memory;
    unsigned *out;
    static pattern all[PATTERNS];
    cudaMalloc(&memory, ELEMENTS * 16), cudaMalloc(&out, sizeof *out);
    cudaMemset(memory, 0, ELEMENTS * 16);
    for (int k = 0; k < PATTERNS; k++)
        all[k] = make(k);
    cudaMemcpyToSymbol(patterns, all, sizeof all);
    launch<1>(memory, out), launch<2>(memory, out), launch<4>(memory, out);
    launch<8>(memory, out), launch<16>(memory, out);
    return cudaDeviceSynchronize();
}
