// From the plainest matrix product to the library's. Each step moves less data for the same
// arithmetic, which docs/profile.md reads off this:
//
//   gridstride profile examples/matmul.cu -Iinclude --nvcc-flags '-Lbuild -lgridstride'
#include <gridstride.h>

#include <cstdio>
#include <cstdlib>

constexpr int N = 256, TILE = 16, OWN = 4;

// 1. A thread for each result. Neighbours in a warp have different rows, so each reads a sector of
// `a` for one float.
__global__ void naive(const float *a, const float *b, float *c) {
    int row = blockIdx.x * TILE + threadIdx.x, col = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += a[row * N + k] * b[k * N + col];
    c[row * N + col] = sum;
}

// 2. Neighbours have neighbouring columns, so they share their sectors.
__global__ void coalesced(const float *a, const float *b, float *c) {
    int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += a[row * N + k] * b[k * N + col];
    c[row * N + col] = sum;
}

// 3 and 4. A block reads each float once, into shared memory. With R by R results for each thread,
// a float that is read from there serves R products.
template <int R>
__global__ void tiled(const float *a, const float *b, float *c) {
    __shared__ float left[TILE * R][TILE], right[TILE][TILE * R];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE * R, side = blockIdx.x * TILE * R;
    float sums[R][R] = {};
    for (int first = 0; first < N; first += TILE) {
        for (int r = 0; r < R; r++) {
            left[r * TILE + y][x] = a[(top + r * TILE + y) * N + first + x];
            right[y][r * TILE + x] = b[(first + y) * N + side + r * TILE + x];
        }
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            for (int i = 0; i < R; i++)
                for (int j = 0; j < R; j++)
                    sums[i][j] += left[i * TILE + y][k] * right[k][j * TILE + x];
        __syncthreads();
    }
    for (int i = 0; i < R; i++)
        for (int j = 0; j < R; j++)
            c[(top + i * TILE + y) * N + side + j * TILE + x] = sums[i][j];
}

// 5. The library also moves 16 bytes at a time, and fetches a tile while it multiplies the last.
static void library(float *a, float *b, float *c) {
    const int64_t shape[] = {N, N};
    gs_wrap_options managed = {sizeof managed, GS_MEMORY_MANAGED};
    gs_stream *s;
    gs_array *x, *y, *z;
    if (gs_stream_create(&s, nullptr, nullptr) ||
        gs_array_wrap(s, &x, a, GS_F32, 2, shape, &managed) ||
        gs_array_wrap(s, &y, b, GS_F32, 2, shape, &managed) ||
        gs_array_wrap(s, &z, c, GS_F32, 2, shape, &managed) || gs_matmul(s, z, x, y, nullptr) ||
        gs_stream_wait(s)) {
        fprintf(stderr, "%s\n", gs_last_error());
        exit(1);
    }
    gs_array_release(x), gs_array_release(y), gs_array_release(z);
    gs_stream_release(s);
}

// The data is small whole numbers, so every order of the additions gives the same sums.
static bool is_right(const char *step, const float *a, const float *b, float *c) {
    int wrong = cudaDeviceSynchronize() != cudaSuccess;
    for (int at = 0; at < N * N; at++) {
        float sum = 0;
        for (int k = 0; k < N; k++)
            sum += a[at / N * N + k] * b[k * N + at % N];
        wrong += c[at] != sum;
        c[at] = -1;
    }
    printf("%-10s %s\n", step, wrong ? "wrong" : "right");
    return !wrong;
}

int main() {
    float *a;
    cudaMallocManaged(&a, 3 * N * N * sizeof *a);
    float *b = a + N * N, *c = b + N * N;
    for (int at = 0; at < 2 * N * N; at++)
        a[at] = at % 7;
    const dim3 grid(N / TILE, N / TILE), fewer(grid.x / OWN, grid.y / OWN), block(TILE, TILE);
    naive<<<grid, block>>>(a, b, c);
    bool passed = is_right("naive", a, b, c);
    coalesced<<<grid, block>>>(a, b, c);
    passed &= is_right("coalesced", a, b, c);
    tiled<1><<<grid, block>>>(a, b, c);
    passed &= is_right("tiled", a, b, c);
    tiled<OWN><<<fewer, block>>>(a, b, c);
    passed &= is_right("registers", a, b, c);
    library(a, b, c);
    passed &= is_right("library", a, b, c);
    cudaFree(a);
    return !passed;
}
