/* Probes what CUDA's calls wait for, on a GPU or on the simulator.
 *
 * Usage: ordering MILLISECONDS [NAME]
 *
 * In each probe a producer kernel idles for that long and then writes a word. The host makes some
 * calls, and then a consumer kernel in another stream reads the word. The probe prints its name,
 * and "ordered" if the consumer saw the write. In a probe whose name ends in "/done" the consumer
 * reads the destination of a copy instead. Under `check`, a probe that is not ordered is a race. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <functional>
#include <string>
#include <vector>

#define MUST(call) must((int)(call), __LINE__)

static void must(int code, int line) {
    if (code) {
        printf("line %d: error %d\n", line, code);
        exit(1);
    }
}

__global__ void produce(int *word, unsigned long long nanoseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
    *word = 1;
}

__global__ void consume(int *seen, const int *word) {
    *seen = *word;
}

__global__ void idle() {}

enum kind { PAGEABLE, PINNED, REGISTERED, MANAGED, DEVICE, KINDS };
static const char *const kind_names[] = {"pageable", "pinned", "registered", "managed", "device"};
static const size_t ROW = 1024, ROWS = 256, BYTES = ROW * ROWS;

static unsigned long long delay;
static const char *chosen;
static int *word, *seen;
static char *sources[KINDS], *targets[KINDS];
static __device__ char symbol[BYTES];
static cudaStream_t a, b, side, other_side; // the first two are blocking
static const cudaStream_t legacy = cudaStreamLegacy;
static cudaEvent_t event, old_event;

static char *allocate(int kind) {
    void *data = NULL;
    if (kind == PAGEABLE || kind == REGISTERED)
        data = aligned_alloc(4096, BYTES);
    if (kind == REGISTERED)
        MUST(cudaHostRegister(data, BYTES, 0));
    if (kind == PINNED)
        MUST(cudaMallocHost(&data, BYTES));
    if (kind == MANAGED)
        MUST(cudaMallocManaged(&data, BYTES));
    if (kind == DEVICE)
        MUST(cudaMalloc(&data, BYTES));
    return (char *)data;
}

static void fill(char *data, int kind, int value) {
    if (kind == DEVICE)
        MUST(cudaMemset(data, value, BYTES));
    else
        memset(data, value, BYTES);
    MUST(cudaDeviceSynchronize());
}

static bool is_chosen(const std::string &name) {
    return !chosen || name == chosen;
}

static void probe(const std::string &name, cudaStream_t producer, cudaStream_t consumer,
                  const std::function<void()> &calls, const void *watched = word) {
    if (!is_chosen(name))
        return;
    MUST(cudaMemset(word, 0, sizeof(int)));
    MUST(cudaDeviceSynchronize());
    produce<<<1, 1, 0, producer>>>(word, delay);
    calls();
    consume<<<1, 1, 0, consumer>>>(seen, (const int *)watched);
    MUST(cudaDeviceSynchronize());
    int result;
    MUST(cudaMemcpy(&result, seen, sizeof result, cudaMemcpyDeviceToHost));
    printf("%s %s\n", name.c_str(), result ? "ordered" : "unordered");
}

// Has the host waited for the stream's earlier work? And for the copy itself?
static void probe_copy(const std::string &name, cudaStream_t stream, int to,
                       const std::function<void()> &call) {
    probe(name, stream, side, call);
    if (to == PAGEABLE || !is_chosen(name + "/done"))
        return;
    fill(targets[to], to, 0);
    probe(name + "/done", stream, side, call, targets[to] + BYTES - sizeof(int));
}

static CUdeviceptr address(const void *data) {
    return (CUdeviceptr)data;
}

static void probe_copies(int from, int to) {
    const std::string sides = std::string(":") + kind_names[from] + ">" + kind_names[to];
    char *target = targets[to], *source = sources[from];
    const cudaMemcpyKind any = cudaMemcpyDefault;
    probe_copy("cudaMemcpy" + sides, legacy, to,
               [=] { MUST(cudaMemcpy(target, source, BYTES, any)); });
    probe_copy("cudaMemcpyAsync" + sides, a, to,
               [=] { MUST(cudaMemcpyAsync(target, source, BYTES, any, a)); });
    probe_copy("cudaMemcpy2D" + sides, legacy, to,
               [=] { MUST(cudaMemcpy2D(target, ROW, source, ROW, ROW, ROWS, any)); });
    probe_copy("cudaMemcpy2DAsync" + sides, a, to,
               [=] { MUST(cudaMemcpy2DAsync(target, ROW, source, ROW, ROW, ROWS, any, a)); });
    probe_copy("cuMemcpy" + sides, legacy, to,
               [=] { MUST(cuMemcpy(address(target), address(source), BYTES)); });
    probe_copy("cuMemcpyAsync" + sides, a, to,
               [=] { MUST(cuMemcpyAsync(address(target), address(source), BYTES, a)); });
}

static void probe_fills(int to) {
    const std::string side = std::string(":>") + kind_names[to];
    char *target = targets[to];
    probe_copy("cudaMemset" + side, legacy, to, [=] { MUST(cudaMemset(target, 1, BYTES)); });
    probe_copy("cudaMemsetAsync" + side, a, to,
               [=] { MUST(cudaMemsetAsync(target, 1, BYTES, a)); });
    probe_copy("cuMemsetD32" + side, legacy, to,
               [=] { MUST(cuMemsetD32(address(target), 1, BYTES / 4)); });
}

static void probe_other_copies() {
    char *target = targets[DEVICE], *source = sources[DEVICE];
    probe("cudaMemcpyToSymbol", legacy, side,
          [] { MUST(cudaMemcpyToSymbol(symbol, sources[PAGEABLE], BYTES)); });
    probe("cudaMemcpyFromSymbol", legacy, side,
          [] { MUST(cudaMemcpyFromSymbol(targets[PAGEABLE], symbol, BYTES)); });
    probe("empty-copy", legacy, side,
          [=] { MUST(cudaMemcpy(targets[PAGEABLE], source, 0, cudaMemcpyDefault)); });
    probe("copy-waits-for-blocking-streams", a, side,
          [=] { MUST(cudaMemcpy(targets[PAGEABLE], source, BYTES, cudaMemcpyDefault)); });
    probe("upload-waits-for-blocking-streams", a, side,
          [=] { MUST(cudaMemcpy(target, sources[PAGEABLE], BYTES, cudaMemcpyDefault)); });
    probe("copy-waits-for-non-blocking-streams", other_side, side,
          [=] { MUST(cudaMemcpy(targets[PAGEABLE], source, BYTES, cudaMemcpyDefault)); });
    probe("cudaMemcpyPeer", other_side, side,
          [=] { MUST(cudaMemcpyPeer(target, 0, source, 0, BYTES)); });
    MUST(cudaSetDeviceFlags(cudaDeviceSyncMemops));
    probe_copy("cudaDeviceSyncMemops:copy", legacy, DEVICE,
               [=] { MUST(cudaMemcpy(target, source, BYTES, cudaMemcpyDefault)); });
    probe_copy("cudaDeviceSyncMemops:fill", legacy, DEVICE,
               [=] { MUST(cudaMemset(target, 1, BYTES)); });
    probe_copy("cudaDeviceSyncMemops:async", a, DEVICE,
               [=] { MUST(cudaMemcpyAsync(target, source, BYTES, cudaMemcpyDefault, a)); });
    MUST(cudaSetDeviceFlags(0));
}

static void nothing(void *) {}

// What is put in the legacy stream stands between the blocking streams.
static void probe_legacy_stream() {
    void *pooled = NULL;
    probe("no-call", a, b, [] {});
    probe("legacy-after-blocking", a, legacy, [] {});
    probe("blocking-after-legacy", legacy, a, [] {});
    probe("legacy-after-per-thread", cudaStreamPerThread, legacy, [] {});
    probe("blocking-after-per-thread", cudaStreamPerThread, a, [] {});
    probe("legacy-after-non-blocking", side, legacy, [] {});
    probe("non-blocking-after-legacy", legacy, side, [] {});
    probe("legacy:launch", a, b, [] { idle<<<1, 1, 0, legacy>>>(); });
    probe("legacy:cudaEventRecord", a, b, [] { MUST(cudaEventRecord(event, legacy)); });
    probe("legacy:cudaStreamWaitEvent", a, b, [] {
        MUST(cudaEventRecord(event, side));
        MUST(cudaStreamWaitEvent(legacy, event));
    });
    probe("legacy:cuStreamWaitEvent", a, b, [] { MUST(cuStreamWaitEvent(legacy, old_event, 0)); });
    probe("legacy:unrecorded-event", a, b, [] {
        cudaEvent_t unrecorded;
        MUST(cudaEventCreate(&unrecorded));
        MUST(cudaStreamWaitEvent(legacy, unrecorded));
    });
    probe("legacy:cudaLaunchHostFunc", a, b, [] { MUST(cudaLaunchHostFunc(legacy, nothing, 0)); });
    probe("legacy:cudaMallocAsync", a, b, [&] { MUST(cudaMallocAsync(&pooled, 4, legacy)); });
    MUST(cudaFree(pooled));
    MUST(cudaMallocAsync(&pooled, 4, legacy));
    probe("legacy:cudaFreeAsync", a, b, [&] {
        MUST(cudaFreeAsync(pooled, legacy));
        pooled = NULL;
    });
    MUST(cudaFreeAsync(pooled, legacy));
    probe("legacy:cudaMemPrefetchAsync", a, b, [] {
        MUST(cudaMemPrefetchAsync(targets[MANAGED], BYTES, {cudaMemLocationTypeDevice}, 0, legacy));
    });
    probe("legacy:cudaStreamAttachMemAsync", a, b,
          [] { MUST(cudaStreamAttachMemAsync(legacy, targets[MANAGED], 0, cudaMemAttachGlobal)); });
    probe("legacy:cudaStreamQuery", a, b, [] { cudaStreamQuery(legacy); });
    probe("legacy-after-a-waiting-stream", side, legacy, [] {
        MUST(cudaEventRecord(event, side));
        MUST(cudaStreamWaitEvent(a, event));
    });
}

static void probe_waits() {
    probe("cudaDeviceSynchronize", other_side, side, [] { MUST(cudaDeviceSynchronize()); });
    probe("cuCtxSynchronize", other_side, side, [] { MUST(cuCtxSynchronize()); });
    probe("cudaStreamSynchronize", a, side, [] { MUST(cudaStreamSynchronize(a)); });
    probe("cudaStreamSynchronize:another", a, side, [] { MUST(cudaStreamSynchronize(b)); });
    probe("cudaStreamSynchronize:legacy", a, side, [] { MUST(cudaStreamSynchronize(legacy)); });
    probe("cudaStreamSynchronize:blocking", legacy, side, [] { MUST(cudaStreamSynchronize(a)); });
    probe("cudaStreamSynchronize:after-event", other_side, side, [] {
        MUST(cudaEventRecord(event, other_side));
        MUST(cudaStreamWaitEvent(a, event));
        MUST(cudaStreamSynchronize(a));
    });
    probe("cudaEventSynchronize", a, side, [] {
        MUST(cudaEventRecord(event, a));
        MUST(cudaEventSynchronize(event));
    });
    probe("cudaEventSynchronize:earlier", a, side, [] { MUST(cudaEventSynchronize(old_event)); });
    probe("cudaStreamWaitEvent", a, side, [] {
        MUST(cudaEventRecord(event, a));
        MUST(cudaStreamWaitEvent(side, event));
    });
    probe("cudaStreamQuery:once", a, side, [] { cudaStreamQuery(a); });
    probe("cudaStreamQuery:loop", a, side, [] {
        while (cudaStreamQuery(a) == cudaErrorNotReady) {
        }
    });
    probe("cudaStreamQuery:legacy-loop", a, side, [] {
        while (cudaStreamQuery(legacy) == cudaErrorNotReady) {
        }
    });
    probe("cudaStreamQuery:blocking-loop", legacy, side, [] {
        while (cudaStreamQuery(a) == cudaErrorNotReady) {
        }
    });
    probe("cuEventQuery:once", a, side, [] {
        MUST(cuEventRecord(event, a));
        cuEventQuery(event);
    });
    probe("cuEventQuery:loop", a, side, [] {
        MUST(cuEventRecord(event, a));
        while (cuEventQuery(event) == CUDA_ERROR_NOT_READY) {
        }
    });
    probe("cudaEventElapsedTime:loop", a, side, [] {
        float milliseconds;
        MUST(cudaEventRecord(event, a));
        while (cudaEventElapsedTime(&milliseconds, old_event, event) == cudaErrorNotReady) {
        }
    });
    probe("cudaLaunchHostFunc", a, side, [] { MUST(cudaLaunchHostFunc(a, nothing, 0)); });
    probe("cudaLaunchHostFunc:signal", a, side, [] {
        static volatile bool has_run;
        MUST(cudaLaunchHostFunc(
            a, [](void *) { has_run = true; }, 0));
        while (!has_run) {
        }
    });
}

static void probe_destroyed_stream(const char *name, cudaStream_t consumer, bool synchronizes) {
    cudaStream_t doomed;
    if (!is_chosen(name))
        return;
    MUST(cudaStreamCreate(&doomed));
    probe(name, doomed, consumer, [=] {
        MUST(cudaStreamDestroy(doomed));
        if (synchronizes)
            MUST(cudaDeviceSynchronize());
    });
}

static void probe_allocations() {
    void *data;
    probe("cudaMalloc", a, side, [&] { data = allocate(DEVICE); });
    probe("cudaMallocHost", a, side, [&] { data = allocate(PINNED); });
    data = allocate(DEVICE);
    probe("cudaFree", a, side, [&] { MUST(cudaFree(data)); });
    probe("cudaFree:null", a, side, [&] { MUST(cudaFree(NULL)); });
    data = allocate(PINNED);
    probe("cudaFreeHost", a, side, [&] { MUST(cudaFreeHost(data)); });
    data = allocate(REGISTERED);
    probe("cudaHostUnregister", a, side, [&] { MUST(cudaHostUnregister(data)); });
    MUST(cudaMallocAsync(&data, 4, a));
    probe("cudaFree:pool", a, side, [&] {
        MUST(cudaFree(data));
        data = NULL;
    });
    MUST(cudaFreeAsync(data, a));
}

int main(int count, char **arguments) {
    delay = strtoull(arguments[1], NULL, 10) * 1000000;
    chosen = count > 2 ? arguments[2] : NULL;
    word = (int *)allocate(DEVICE);
    seen = (int *)allocate(DEVICE);
    for (int kind = 0; kind < KINDS; kind++) {
        sources[kind] = allocate(kind);
        targets[kind] = allocate(kind);
        fill(sources[kind], kind, 1);
    }
    MUST(cudaStreamCreate(&a));
    MUST(cudaStreamCreate(&b));
    MUST(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    MUST(cudaStreamCreateWithFlags(&other_side, cudaStreamNonBlocking));
    MUST(cudaEventCreate(&event));
    MUST(cudaEventCreate(&old_event));
    MUST(cudaEventRecord(old_event, side));

    // A GPU loads each kernel when it is first used, which may wait for the device.
    produce<<<1, 1>>>(word, 0);
    consume<<<1, 1>>>(seen, word);
    idle<<<1, 1>>>();
    MUST(cudaDeviceSynchronize());

    for (int to = 0; to < KINDS; to++) {
        for (int from = 0; from < KINDS; from++)
            probe_copies(from, to);
        if (to != PAGEABLE)
            probe_fills(to);
    }
    probe_other_copies();
    probe_legacy_stream();
    probe_waits();
    probe_destroyed_stream("cudaStreamDestroy", side, false);
    probe_destroyed_stream("cudaStreamDestroy:then-legacy", legacy, false);
    probe_destroyed_stream("cudaStreamDestroy:then-cudaDeviceSynchronize", side, true);
    probe_allocations();
    MUST(cudaDeviceReset());
}
