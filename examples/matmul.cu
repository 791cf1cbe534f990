// Five matrix products, from the plainest kernel to the library's. Each step moves less data for
// the same arithmetic. docs/profile.md shows that, with the output of this command:
//
//   gridstride profile examples/matmul.cu -Iinclude --nvcc-flags '-Lbuild -lgridstride'
#include <gridstride.h>

#include <cstdio>
#include <cstdlib>

constexpr int N = 256;
constexpr int TILE = 16;
constexpr int OWN = 4; // in step 4, each thread has OWN by OWN results

// 1. A thread for each result. Neighbouring lanes have different rows, so each fetches a whole
// sector of `a` to use one float of it.
__global__ void naive(const float *a, const float *b, float *c) {
    int row = blockIdx.x * TILE + threadIdx.x;
    int col = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += a[row * N + k] * b[k * N + col];
    c[row * N + col] = sum;
}

// 2. Neighbouring lanes have neighbouring columns, so their loads are coalesced.
__global__ void coalesced(const float *a, const float *b, float *c) {
    int row = blockIdx.y * TILE + threadIdx.y;
    int col = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += a[row * N + k] * b[k * N + col];
    c[row * N + col] = sum;
}

// 3 and 4. A block reads each float once, into shared memory. With R by R results for each thread,
// a float that is read from there serves R products.
template <int R>
__global__ void tiled(const float *a, const float *b, float *c) {
    __shared__ float a_tile[TILE * R][TILE];
    __shared__ float b_tile[TILE][TILE * R];
    int x = threadIdx.x;
    int y = threadIdx.y;
    int top = blockIdx.y * TILE * R;
    int left = blockIdx.x * TILE * R;
    float sums[R][R] = {};
    for (int first = 0; first < N; first += TILE) {
        for (int r = 0; r < R; r++) {
            a_tile[r * TILE + y][x] = a[(top + r * TILE + y) * N + first + x];
            b_tile[y][r * TILE + x] = b[(first + y) * N + left + r * TILE + x];
        }
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            for (int i = 0; i < R; i++)
                for (int j = 0; j < R; j++)
                    sums[i][j] += a_tile[i * TILE + y][k] * b_tile[k][j * TILE + x];
        __syncthreads();
    }
    for (int i = 0; i < R; i++)
        for (int j = 0; j < R; j++)
            c[(top + i * TILE + y) * N + left + j * TILE + x] = sums[i][j];
}

// 5. The library also moves 16 bytes at a time, and fetches a tile while it multiplies another.
static void library(float *a, float *b, float *c) {
    const int64_t shape[] = {N, N};
    gs_wrap_options managed = {.size = sizeof managed, .memory = GS_MEMORY_MANAGED};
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
    gs_array_release(x);
    gs_array_release(y);
    gs_array_release(z);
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
    float *b = a + N * N;
    float *c = b + N * N;
    for (int at = 0; at < 2 * N * N; at++)
        a[at] = at % 7;
    const dim3 grid(N / TILE, N / TILE);
    const dim3 fewer(grid.x / OWN, grid.y / OWN);
    const dim3 block(TILE, TILE);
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
