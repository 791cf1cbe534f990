/* What `gridstride check` is asked about as a command. Each argument names something to do. */
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__global__ void sound(int *data) {
    data[threadIdx.x] = 1;
}

__global__ void racy(int *data) {
    *data = threadIdx.x; // race
}

__global__ void many_bugs(int *data, const int *unset) {
    data[threadIdx.x + 1] = 1; // past
    data[0] = threadIdx.x;     // first
    __syncthreads();
    data[threadIdx.x] = 2 * unset[0]; // unset
    if (threadIdx.x == 0)
        printf("%d\n", unset[1]); // printed
}

__global__ void idioms(int *total, volatile int *flag) {
    int seen = *total, assumed; // seed
    do {
        assumed = seen;
        seen = atomicCAS(total, assumed, assumed + 1);
    } while (seen != assumed);
    if (blockIdx.x == 0)
        *flag = 1; // flag
    while (!*flag) {
    }
}

__global__ void stuck(volatile int *flag) {
    while (!*flag) { // stuck
    }
}

__global__ void endless(int *data) {
    for (*data = threadIdx.x;;) // endless
        atomicAdd(data + 1, 1);
}

__global__ void asserts(int *data) {
    if (!*data)
        __trap(); // trap
}

__global__ void unsupported(int *data) {
    asm volatile(
        "{ .reg .b32 x; tex.2dms.v4.s32.s32 {x, x, x, x}, [%0, {0, 0, 0, 0}]; }" ::"l"(data));
}

__global__ void signal_host(int *box) {
    box[1] = 7;
    __threadfence_system();
    *(volatile int *)box = 1;
}

/* The host may learn that work is done from a flag, a callback or another thread. */
static void wait_in_other_ways(int *data) {
    static std::atomic<int> called;
    int *box;
    cudaMallocHost(&box, 1 << 16);
    box[0] = 0;
    signal_host<<<1, 1>>>(box);
    while (!*(volatile int *)box) {
    }
    printf("%d", box[1]);
    sound<<<1, 32>>>(box);
    cudaLaunchHostFunc(
        0, [](void *box) { called = *(int *)box; }, box);
    while (!called) {
    }
    printf("%d", box[2]);
    std::thread workers[4];
    for (int k = 0; k < 4; k++)
        workers[k] = std::thread([=] {
            for (int round = 0; round < 50; round++) {
                sound<<<1, 8, 0, cudaStreamPerThread>>>(data + 8 * k);
                cudaMemcpyAsync(box + 8 * k, data + 8 * k, 32, cudaMemcpyDefault,
                                cudaStreamPerThread);
                cudaStreamSynchronize(cudaStreamPerThread);
                box[8 * k] += '0';
            }
        });
    for (std::thread &each : workers)
        each.join();
    fflush(stdout);
    printf("%d\n", (int)write(STDOUT_FILENO, box, 1));
    cudaFreeHost(box);
}

int main(int count, char **words) {
    int *data, *unset, status = 0;
    cudaMalloc(&data, 128), cudaMalloc(&unset, 8), cudaMemset(data, 0, 128);
    for (int k = 1; k < count; k++) {
        auto is = [&](const char *name) { return strcmp(words[k], name) == 0; };
        if (is("sound"))
            sound<<<1, 32>>>(data);
        if (is("racy"))
            racy<<<1, 32>>>(data);
        if (is("many"))
            many_bugs<<<1, 32>>>(data, unset);
        if (is("idioms"))
            idioms<<<2, 1>>>(data, data + 1);
        if (is("stuck"))
            stuck<<<1, 1>>>(data + 31);
        if (is("endless"))
            endless<<<1, 2>>>(data);
        if (is("trap"))
            asserts<<<1, 1>>>(data + 31);
        if (is("unsupported"))
            unsupported<<<1, 32>>>(data);
        if (is("other-ways"))
            wait_in_other_ways(data);
        if (is("leak"))
            cudaMalloc(&unset, 8);
        if (is("crash"))
            *(volatile int *)8 = 0;
        if (is("fork") && fork())
            return wait(&status), cudaFree(data), cudaFree(unset), 0;
        status = is("fail") ? 9 : status;
    }
    cudaFree(data), cudaFree(unset);
    return status;
}
