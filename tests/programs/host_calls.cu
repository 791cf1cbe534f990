/* Small programs about the host's calls, chosen by name. Each has one bug, which a second argument
 * mends. "// NAME" marks the lines that the finding must cite. A mended one prints "ok". */
#include <cmath>
#include <cstdio>
#include <cstring>
#include <unistd.h>
#include <vector>

static bool fixed;
static bool is_right = true;
static cudaStream_t one, other; // both are non-blocking
static cudaEvent_t event;
static int *data;
static const size_t BYTES = 32 * sizeof(int);

__global__ void put(int *p) {
    p[threadIdx.x] = 1;
}

__global__ void copy(int *to, const int *from) {
    to[threadIdx.x] = from[threadIdx.x];
}

static void follow(cudaStream_t later, cudaStream_t earlier) {
    cudaEventRecord(event, earlier);
    cudaStreamWaitEvent(later, event);
}

// Reads and frees a managed word after `then`, which must wait for the kernel that writes it.
template <class F>
static void read_after(F then) {
    int *managed;
    cudaMallocManaged(&managed, BYTES);
    put<<<1, 32, 0, one>>>(managed);
    then();
    is_right = managed[0] == 1;
    cudaFree(managed);
}

static void upload() {
    int values[32] = {}, *seen;
    cudaMalloc(&seen, BYTES);
    cudaMemcpy(data, values, BYTES, cudaMemcpyHostToDevice); // upload
    if (fixed)
        cudaDeviceSynchronize();
    copy<<<1, 32, 0, one>>>(seen, data);
    cudaFree(seen);
}

static __constant__ int scale;

__global__ void put_scale(int *p) {
    p[threadIdx.x] = scale; // constant
}

static void constant() {
    static const int two = 2;
    put_scale<<<1, 32, 0, one>>>(data);
    if (fixed)
        follow(other, one);
    cudaMemcpyToSymbolAsync(scale, &two, 4, 0, cudaMemcpyHostToDevice, other); // constant
}

static void free_as_wait() {
    int *unrelated;
    cudaMalloc(&unrelated, 4);
    read_after([=] {
        cudaFree(unrelated);
        if (fixed)
            cudaStreamSynchronize(one);
    });
}

static void ignored_query() {
    read_after([] {
        while (cudaStreamQuery(one) == cudaErrorNotReady && fixed)
            usleep(100);
    });
}

static void callback_as_wait() {
    static volatile bool has_run;
    read_after([] {
        cudaLaunchHostFunc(
            one, [](void *) { has_run = true; }, NULL);
        while (fixed && !has_run)
            usleep(100);
    });
}

static void work_behind_callback() {
    cudaLaunchHostFunc(
        one, [](void *) { usleep(1000); }, NULL);
    read_after([] {
        if (fixed)
            cudaStreamSynchronize(one);
    });
}

static void read_word(void *word) {
    is_right = *(int *)word == 1; // callback_reads
}

static void callback_reads() {
    int *managed;
    cudaMallocManaged(&managed, BYTES);
    put<<<1, 32, 0, one>>>(managed);
    cudaLaunchHostFunc(fixed ? one : other, read_word, managed);
    cudaDeviceSynchronize();
    cudaFree(managed);
}

static void fill_slowly(void *values) {
    usleep(20000);
    for (int k = 0; k < 32; k++)
        ((int *)values)[k] = 7;
}

static void late_source() {
    int pageable[32] = {}, *pinned, last;
    cudaMallocHost(&pinned, BYTES);
    int *source = fixed ? pinned : pageable;
    cudaLaunchHostFunc(other, fill_slowly, source); // late_source
    follow(one, other);
    put<<<1, 32, 0, one>>>(data);
    cudaMemcpy2DAsync(data, 64, source, 64, 64, 2, cudaMemcpyDefault, one); // late_source
    cudaStreamSynchronize(one);
    cudaMemcpy(&last, data + 31, sizeof last, cudaMemcpyDefault);
    is_right = last == 7;
}

static void elapsed() {
    cudaEvent_t start;
    float milliseconds;
    cudaEventCreate(&start);
    cudaEventRecord(start);
    put<<<1, 32>>>(data);
    cudaDeviceSynchronize();
    cudaEventRecord(event);
    if (fixed)
        cudaEventSynchronize(event);
    is_right = !cudaEventElapsedTime(&milliseconds, start, event); // elapsed
}

static void pool_used_early() {
    int *pooled;
    cudaMallocAsync(&pooled, BYTES, one); // pool_used_early
    if (fixed)
        follow(other, one);
    put<<<1, 32, 0, other>>>(pooled);
    cudaFreeAsync(pooled, other);
}

static void pool_filled_early() {
    int *pooled;
    put<<<1, 32>>>(data);
    cudaMallocAsync(&pooled, BYTES, one); // pool_filled_early
    cudaStreamSynchronize(fixed ? one : 0);
    cudaMemset(pooled, 0, BYTES); // pool_filled_early
    cudaDeviceSynchronize();
    cudaFree(pooled);
}

static void pool_freed_early() {
    int *pooled;
    put<<<1, 32>>>(data);
    cudaMallocAsync(&pooled, BYTES, one);       // pool_freed_early
    cudaFreeAsync(pooled, fixed ? one : other); // pool_freed_early
}

static void pool_freed_by_host() {
    int *pooled;
    cudaMallocAsync(&pooled, BYTES, one);
    cudaStreamSynchronize(one);
    cudaLaunchHostFunc(
        one, [](void *) {}, NULL);
    put<<<1, 32, 0, one>>>(pooled);
    if (fixed)
        cudaStreamSynchronize(one);
    cudaFree(pooled); // pool_freed_by_host
}

static void pool_kept_by_reset() {
    int *pooled, word = 0;
    cudaMallocAsync(&pooled, BYTES, one); // pool_kept_by_reset
    put<<<1, 32, 0, one>>>(pooled);
    cudaStreamSynchronize(one);
    cudaDeviceReset();
    cudaMemcpy(&word, pooled, sizeof word, cudaMemcpyDefault);
    is_right = word == 1;
    if (fixed)
        cudaFree(pooled);
}

static void stream_after_reset() {
    cudaDeviceReset();
    cudaMalloc(&data, BYTES);
    cudaStreamCreate(fixed ? &one : &other);
    put<<<1, 32>>>(data);
    put<<<1, 32, 0, one>>>(data); // stream_after_reset
}

static void event_after_reset() {
    put<<<1, 32>>>(data);
    cudaDeviceReset();
    if (fixed)
        cudaEventCreate(&event);
    cudaEventRecord(event); // event_after_reset
}

static void download() {
    int values[32];
    put<<<1, fixed ? 32 : 31>>>(data);
    cudaMemcpy(values, data, BYTES, cudaMemcpyDeviceToHost); // download
    is_right = values[31] == 1;
}

// The last of more allocations than can have mappings of their own.
static void many_managed() {
    std::vector<int *> all(5000);
    for (int *&each : all)
        cudaMallocManaged(&each, BYTES);
    read_after([] {
        if (fixed)
            cudaStreamSynchronize(one);
    });
}

__global__ void __launch_bounds__(64) bounded(int *) {}

__global__ void shares(int *p) {
    __shared__ volatile int word;
    word = 1;
    p[0] = word;
}

static void no_blocks() {
    put<<<fixed, 32>>>(data); // no_blocks
}

static void tall_grid() {
    bounded<<<dim3(1, fixed ? 1 : 70000), 1>>>(data); // tall_grid
}

static void large_block() {
    put<<<1, fixed ? 32 : 2048>>>(data); // large_block
}

static void past_bounds() {
    bounded<<<1, fixed ? 64 : 128>>>(data); // past_bounds
}

static void shared_opt_in() {
    if (fixed)
        cudaFuncSetAttribute(shares, cudaFuncAttributeMaxDynamicSharedMemorySize, 48 << 10);
    shares<<<1, 1, 48 << 10>>>(data); // shared_opt_in
}

static void shared_past_device() {
    shares<<<1, 1, fixed ? 0 : 300 << 10>>>(data); // shared_past_device
}

static void cooperative() {
    void *arguments[] = {&data};
    cudaLaunchCooperativeKernel(bounded, fixed ? 2 : 100000, 32, arguments); // cooperative
}

// What the refused call would have written is not blamed on the program.
static void unsupported() {
    cudaIpcMemHandle_t handle;
    if (fixed)
        put<<<1, 32>>>(data);
    else
        cudaIpcGetMemHandle(&handle, data); // unsupported
    download();
}

/* The rest have no bug. */

__global__ void wait_for(volatile int *flag) {
    while (!*flag) {
    }
}

// If one of these calls waited, the flag would never be set.
static void returns_at_once() {
    const size_t size = 1 << 20;
    std::vector<char> source(size, 5), result(size);
    int *flag, *pooled;
    char *large;
    cudaMallocHost(&flag, sizeof *flag);
    cudaMalloc(&large, size);
    cudaMallocAsync(&pooled, BYTES, other);
    cudaStreamSynchronize(other);
    *flag = 0;
    wait_for<<<1, 1, 0, one>>>(flag);
    cudaMemcpyAsync(large, source.data(), size, cudaMemcpyDefault, one);
    source.assign(size, 6);
    cudaMemcpy2DAsync(large, 1024, source.data(), 512, 2, 1024, cudaMemcpyDefault, one);
    source.assign(size, 7);
    cudaFree(pooled);
    *(volatile int *)flag = 1;
    cudaStreamSynchronize(one);
    cudaMemcpy(result.data(), large, size, cudaMemcpyDefault);
    for (size_t k = 0; k < size; k++)
        is_right &= result[k] == (k % 1024 < 2 ? 6 : 5);
}

static void polls_while_adding_work() {
    do
        put<<<1, 32, 0, one>>>(data);
    while (cudaStreamQuery(one) == cudaErrorNotReady);
    is_right = cudaStreamQuery(one) == cudaSuccess && cudaStreamQuery(other) == cudaSuccess;
}

static void kernel_behind_callback_at_exit() {
    cudaLaunchHostFunc(
        one, [](void *) {}, NULL);
    put<<<1, 32, 0, one>>>(data);
    puts("ok");
    exit(0);
}

static void poison() {
    put<<<1, 32>>>(data);
    for (size_t size : {size_t(8), size_t(5) << 20, size_t(4) << 30}) {
        char *blank;
        double last;
        float first;
        cudaMalloc(&blank, size);
        cudaMemcpy(&first, blank, sizeof first, cudaMemcpyDefault);
        cudaMemcpy(&last, blank + size - sizeof last, sizeof last, cudaMemcpyDefault);
        is_right &= std::isnan(first) && std::isnan(last);
        cudaFree(blank);
    }
}

static void many_streams() {
    std::vector<cudaStream_t> streams(3000);
    put<<<1, 32>>>(data);
    for (cudaStream_t &each : streams) {
        cudaStreamCreate(&each);
        bounded<<<1, 32, 0, each>>>(data);
        cudaStreamDestroy(each);
    }
    download();
}

#define RUN(name)                                                                                  \
    if (strcmp(arguments[1], #name) == 0)                                                          \
    name()

int main(int count, char **arguments) {
    fixed = count > 2;
    cudaMalloc(&data, BYTES);
    cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    RUN(upload);
    RUN(constant);
    RUN(free_as_wait);
    RUN(ignored_query);
    RUN(callback_as_wait);
    RUN(work_behind_callback);
    RUN(callback_reads);
    RUN(late_source);
    RUN(elapsed);
    RUN(pool_used_early);
    RUN(pool_filled_early);
    RUN(pool_freed_early);
    RUN(pool_freed_by_host);
    RUN(pool_kept_by_reset);
    RUN(stream_after_reset);
    RUN(event_after_reset);
    RUN(download);
    RUN(many_managed);
    RUN(no_blocks);
    RUN(tall_grid);
    RUN(large_block);
    RUN(past_bounds);
    RUN(shared_opt_in);
    RUN(shared_past_device);
    RUN(cooperative);
    RUN(unsupported);
    RUN(returns_at_once);
    RUN(polls_while_adding_work);
    RUN(kernel_behind_callback_at_exit);
    RUN(poison);
    RUN(many_streams);
    is_right &= cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
    cudaDeviceReset();
    puts(is_right ? "ok" : "wrong");
}
