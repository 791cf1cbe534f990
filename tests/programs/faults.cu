// clang-format off
// Goes wrong in the way that its argument names, and prints the codes that follow. Each line that a
// message must cite ends with that name.
#include <cassert>
#include <cstdio>
#include <string>

__constant__ int fixed[4];
__device__ int (*no_function)(int);

__device__ __noinline__ int descend(int n) { return n ? descend(n + 1) * n + 1 : 0; } // stack
__device__ void bump(int *x) { atomicAdd(x, 1); } // header

__global__ void wrong(char how, int *x, int *other, int n) {
    __shared__ int tile[32];
    int own[8] = {};
    tile[threadIdx.x % 32] = own[n % 8] = n;
    if (how == 'p') x[n + threadIdx.x / 37] = 1;    // past
    if (how == 'h') bump(x - n);
    if (how == 'o') *x = *other;                     // other
    if (how == 'm') *(int *)((char *)x + 1) = 1;     // misaligned
    if (how == 't') *x = tile[n];                    // tile
    if (how == 'l') *x = own[n];                     // local
    if (how == 'c') *(volatile int *)(n ? fixed : x) = 1; // constant
    if (how == 'f') *x = no_function(n);             // function
    if (how == 's') *x = descend(1);
    if (how == 'a') assert(threadIdx.x != 33);       // assert
    if (how == 'r') __trap();                        // rap
    if (how == 'e') free(x);                         // ee
}

__global__ void stuck(char how, volatile int *x) {
    if (how == 'B' && threadIdx.x == 3) __syncwarp(); // Barrier
    if (how == 'B') __syncthreads();
    while (how == 'S' && !*x) continue;               // Spin
    while (how == 'W' && !__syncthreads_or(*x)) continue; // With
    while (how == 'G' && blockIdx.x + 1 < gridDim.x && !*x) continue; // Grid
    if (how == 'G') *x = 1;
    while (how == 'E') x[1] = x[1] + 1;               // Endless
}

__global__ void unsupported(float *x, cudaTextureObject_t texture) {
    float4 v;
    asm("tex.2dms.v4.f32.s32 {%0,%1,%2,%3}, [%4, {0,0,0,0}];"
        : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(texture)); // Texture
    *x = v.x;
}

__global__ void fine() { printf("fine\n"); }

int main(int, char **argv) {
    std::string how = argv[1];
    int *x, *freed, host = 0;
    cudaMalloc(&x, 400), cudaMalloc(&freed, 4), cudaFree(freed), cudaMemset(x, 0, 400);
    if (how == "Texture")
        unsupported<<<1, 1>>>((float *)x, 0);
    else if (how == "Call")
        cudaIpcGetMemHandle(nullptr, x);
    else if (how[0] < 'a')
        stuck<<<how == "Grid" ? 1000 : 2, 64>>>(how[0], x);
    else
        wrong<<<1, 64>>>(how[0], x, how == "other-freed" ? freed : how == "other-host" ? &host : nullptr, 99);
    if (argv[2] && argv[2][0] == 'r') {
        cudaMemcpyToSymbol(fixed, &(host = 5), 4), cudaDeviceReset();
        int read = cudaMemcpyFromSymbol(&host, fixed, 4), stale = cudaFree(x);
        printf("%d %d %d\n", read, host, stale);
    }
    if (argv[2])
        return 0;
    cudaError_t launch = cudaGetLastError(), wait = cudaDeviceSynchronize();
    fine<<<1, 1>>>();
    cudaError_t later = cudaMemcpy(&host, x, 4, cudaMemcpyDeviceToHost);
    cudaGetLastError();
    printf("%d %d %d %d\n", launch, wait, later, cudaGetLastError());
    return 3;
}
