// C++ in kernels. Most of it is one function, run on both sides and compared.
#include "expect.cuh"

#include <cmath>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define BOTH __host__ __device__ __noinline__

struct mixed {
    char tag;
    double real;
    short parts[5];
};

struct shape {
    __host__ __device__ virtual ~shape() {}
    __host__ __device__ virtual int area() const = 0;
};
struct square : shape {
    int side;
    BOTH square(int side) : side(side) {}
    BOTH int area() const override {
        return side * side;
    }
};
struct line : shape {
    BOTH int area() const override {
        return -1;
    }
};

BOTH int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
BOTH int twice(int n) {
    return 2 * n;
}

BOTH mixed change(mixed m, int k) {
    m.parts[k % 5] += k, m.real *= 0.5, m.tag ^= 1;
    return m;
}

BOTH void add_through(int *place, int depth) {
    int own[3] = {depth, 1, 2};
    if (depth)
        add_through(own + depth % 3, depth - 1);
    *place += own[0] + 2 * own[1] + own[2];
}

BOTH int sum_on_the_stack(int count) {
    int *numbers = (int *)alloca(count * sizeof(int)), sum = 0;
    for (int k = 0; k < count; k++)
        numbers[k] = fibonacci(k);
    for (int k = 0; k < count; k++)
        sum += numbers[k] * k;
    return sum;
}

BOTH long long by_cases(int k, long long x) {
    switch (k % 11) {
    case 0: return x / (k + 1);
    case 1: x = -x;
    case 2: return x % 1000003;
    case 3: return x >> k % 64;
    case 4: return (long long)((unsigned __int128)x * x >> 70);
    case 5: return (long long)(((__int128)x << 20) / (k + 3) % 999983);
    case 7: return (long long)(float)x;
    case 8: return (signed char)x + (unsigned short)x;
    case 9: return (long long)sqrt((double)x);
    default: return ~x;
    }
}

BOTH long long everything(int k) {
    int (*functions[])(int) = {fibonacci, twice}, sum = 0;
    mixed m = change(change({'a', 1.0 * k, {1, 2, 3, 4, 5}}, k), k + 1);
    shape *s = k % 3 ? (shape *)new square(k) : new line;
    add_through(&sum, k % 4);
    long long total = functions[k & 1](k % 8) + s->area() + sum + m.tag + (long long)m.real;
    delete s;
    for (short part : m.parts)
        total = total * 7 + part;
    return total + sum_on_the_stack(1 + k % 7) + by_cases(k, 0x123456789ABCDLL * (k + 1));
}

__global__ void run_everything(long long *out) {
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    out[k] = everything(k);
}

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int counters[4] = {1, 2};
__device__ int *second_counter = &counters[1];
__device__ const char *names[] = {"zero", "one"};

__device__ __noinline__ int read_any(const int *p) {
    return *p;
}

__global__ void spaces(const __grid_constant__ int4 given) {
    __shared__ int tile[32];
    extern __shared__ int dynamic[];
    int own = 100 + threadIdx.x, lane = threadIdx.x;
    tile[lane] = 200 + lane, dynamic[lane] = 300 + lane;
    const int *places[] = {&own, tile + lane, dynamic + lane, primes + 3, second_counter, &given.z};
    const int values[] = {100 + lane, 200 + lane, 300 + lane, 7, 2, 13};
    const int *p = places[lane % 6];
    EXPECT(read_any(p) == values[lane % 6]);
    EXPECT(__isLocal(p) == (lane % 6 == 0) && __isShared(p) == (lane % 6 == 1 || lane % 6 == 2));
    EXPECT(names[1][2] == 'e');
}

__global__ void slips(unsigned big, int odd) {
    EXPECT(__umulhi(big, 4) + 5 == 7);
    EXPECT(__int2float_rz(odd) == 16777218.0f && __int2float_rn(odd) == 16777220.0f);
    EXPECT(__vaddus4(big, big | 0x0102) == 0xFF000102 && __vsadu4(big, 1) == 129);
    EXPECT(__vcmpgts2(big, 0xFFFF) == 0xFFFF && __vmaxu4(big, 0x7F01) == 0x80007F01);
    EXPECT(__half2float(__hfma(__int2half_rn(odd & 7), 0.5f, 2.0f)) == 3.5f);
    EXPECT(__bfloat162float(__hmul(__int2bfloat16_rn(odd & 7), 1.5f)) == 4.5f);
    EXPECT(__dadd_ru(odd, 1e-30) > odd && __dadd_rd(odd, 1e-30) == odd);
}

// An H100 fuses this, though the PTX has a product and then a difference.
__global__ void fused(float a, float b, float c, float *out) {
    *out = a * b - c;
}

template <class T>
__host__ __device__ void functions(T x, T *y) {
    T all[] = {
        sin(x), cos(x * 1000), exp(x),         log(x),        pow(x, T(2.5)),     tanh(x),
        erf(x), cbrt(x),       atan2(x, T(2)), lgamma(x + 3), fmod(x * 64, T(7)), tan(x * T(1e9))};
    memcpy(y, all, sizeof all);
}

template <class T>
__global__ void run_functions(T *y) {
    functions(T(threadIdx.x + 1) / 16, y + 12 * threadIdx.x);
}

template <class T>
void check_functions(T tolerance) {
    T *y = managed<T>(12 * 64), expected[12];
    run_functions<<<1, 64>>>(y);
    FINISH();
    for (int k = 0; k < 64; k++) {
        functions(T(k + 1) / 16, expected);
        for (int j = 0; j < 12; j++)
            EXPECT(fabs(y[12 * k + j] - expected[j]) <= tolerance * fabs(expected[j]));
    }
}

int main() {
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
    long long *out = managed<long long>(200);
    run_everything<<<4, 50>>>(out);
    FINISH();
    for (int k = 0; k < 200; k++)
        EXPECT(out[k] == everything(k));
    spaces<<<2, 32, 128>>>({11, 12, 13, 14});
    slips<<<1, 1>>>(0x80000000, 16777219);
    fused<<<1, 1>>>(1 + 0x1p-13f, 1 + 0x1p-13f, 1, (float *)out);
    FINISH();
#ifndef __CUDACC_DEBUG__
    EXPECT(*(float *)out == 0x1p-12f + 0x1p-26f);
#endif
    check_functions(1e-6f);
    check_functions(2e-15);
    return verdict();
}
