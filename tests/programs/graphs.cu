/* Graphs and stream capture in the runtime's spelling. It prints what each call gives, and
 * graphs.txt has what it printed on an H100. Each part runs in a process of its own, so that a
 * capture which goes wrong leaves nothing behind. */
#include <atomic>
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define SHOW(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define OK(...)                                                                                    \
    if (const int code = (__VA_ARGS__))                                                            \
    printf("FAILED %s = %d\n", #__VA_ARGS__, code)

__device__ int variable[4];
__global__ void add(int *x, int amount) {
    *x += amount;
}
__global__ void times(int *x, int factor) {
    *x *= factor;
}
__global__ void count_down(cudaGraphConditionalHandle handle, int *x) {
    cudaGraphSetConditional(handle, --*x > 0);
}

static const auto GLOBAL = cudaStreamCaptureModeGlobal, RELAXED = cudaStreamCaptureModeRelaxed;
static const auto LOCAL = cudaStreamCaptureModeThreadLocal;
static const auto ANY = cudaMemcpyDefault;
static int *x, *pinned, *managed, pageable[64];
static cudaStream_t s, side, apart;
static cudaEvent_t e, e2;
static cudaGraph_t g, g2;
static cudaGraphExec_t exec, exec2;
static cudaGraphNode_t a, b, c, d;

static void set_up() {
    OK(cudaMalloc(&x, 4096));
    OK(cudaMemset(x, 0, 4096));
    OK(cudaMallocHost(&pinned, 256));
    OK(cudaMallocManaged(&managed, 256));
    OK(cudaStreamCreate(&s));
    OK(cudaStreamCreate(&side));
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    OK(cudaEventCreate(&e));
    OK(cudaEventCreate(&e2));
    add<<<1, 1>>>(x, 0);
    OK(cudaDeviceSynchronize());
    OK(cudaGraphCreate(&g, 0));
    OK(cudaGraphCreate(&g2, 0));
}

static int at(const int *address) {
    int value = -1;
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(&value, address, sizeof value, ANY));
    return value;
}

static int after_launch(const int *address = x) {
    OK(cudaGraphLaunch(exec, s));
    return at(address);
}

static int status_of(cudaStream_t stream) {
    cudaStreamCaptureStatus status;
    const int code = cudaStreamIsCapturing(stream, &status);
    return code ? code : status;
}

/* Prints each node's type, and then each edge. */
static void show(cudaGraph_t graph) {
    cudaGraphNode_t nodes[32], from[32], to[32];
    cudaGraphEdgeData data[32];
    size_t node_count = 32, edge_count = 32;
    OK(cudaGraphGetNodes(graph, nodes, &node_count));
    OK(cudaGraphGetEdges(graph, from, to, data, &edge_count));
    printf("nodes");
    for (size_t k = 0; k < node_count; k++) {
        cudaGraphNodeType type;
        OK(cudaGraphNodeGetType(nodes[k], &type));
        printf(" %d", type);
    }
    printf(", edges");
    for (size_t i = 0; i < node_count; i++)
        for (size_t j = 0; j < node_count; j++)
            for (size_t k = 0; k < edge_count; k++)
                if (from[k] == nodes[i] && to[k] == nodes[j])
                    printf(" %zu>%zu:%d%d", i, j, data[k].type, data[k].from_port);
    puts("");
}

struct call {
    int *address;
    int number;
    void *values[2];
    cudaKernelNodeParams parameters;
    call(void (*kernel)(int *, int), int *address, int number, int threads = 1)
        : address(address),
          number(number), values{&this->address, &this->number}, parameters{(void *)kernel, dim3(1),
                                                                            dim3(threads), 0,
                                                                            values} {}
    operator const cudaKernelNodeParams *() const {
        return &parameters;
    }
};

static cudaGraphNode_t kernel_node(cudaGraph_t graph, std::vector<cudaGraphNode_t> after,
                                   const cudaKernelNodeParams *parameters) {
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), parameters));
    return node;
}

static void count_call(void *counter) {
    ++*(std::atomic<int> *)counter;
}

static void ignore(cudaStream_t, cudaError_t, void *) {}

static void calls_during_capture() {
    static std::atomic<int> calls;
    static void *p, *spare, *spare_pinned, *pooled;
    static float time;
    static cudaStream_t made;
    static size_t size;
    static int number;
#define TRY(...)                                                                                   \
    {                                                                                              \
#__VA_ARGS__, [] { return (int)(__VA_ARGS__); }                                            \
    }
    const struct {
        const char *text;
        int (*run)();
    } tries[] = {
        TRY(cudaMalloc(&p, 4)),
        TRY(cudaMalloc(&p, 0)),
        TRY(cudaMallocManaged(&p, 4)),
        TRY(cudaMallocHost(&p, 4)),
        TRY(cudaFree(spare)),
        TRY(cudaFree(pooled)),
        TRY(cudaFree(0)),
        TRY(cudaFreeHost(spare_pinned)),
        TRY(cudaHostRegister(aligned_alloc(4096, 4096), 4096, 0)),
        TRY(cudaMallocAsync(&p, 4, apart)),
        TRY(cudaFreeAsync(pooled, apart)),
        TRY(cudaFreeAsync(pooled, s)),
        TRY(cudaFreeAsync(spare, s)),
        TRY(cudaMemGetInfo(&size, &size)),
        TRY(cudaDeviceSynchronize()),
        TRY(cudaStreamSynchronize(s)),
        TRY(cudaStreamSynchronize(side)),
        TRY(cudaStreamSynchronize(0)),
        TRY(cudaStreamQuery(s)),
        TRY(cudaStreamQuery(side)),
        TRY(cudaStreamQuery(0)),
        TRY(cudaEventSynchronize(e)),
        TRY(cudaEventQuery(e)),
        TRY(cudaEventElapsedTime(&time, e, e)),
        TRY(cudaEventSynchronize(e2)),
        TRY(cudaEventQuery(e2)),
        TRY(cudaEventElapsedTime(&time, e2, e2)),
        TRY(cudaEventRecord(e, 0)),
        TRY(cudaStreamWaitEvent(s, e)),
        TRY(cudaStreamWaitEvent(s, e, cudaEventWaitExternal)),
        TRY(cudaStreamWaitEvent(s, e2, cudaEventWaitExternal)),
        TRY(cudaStreamWaitEvent(side, e, cudaEventWaitExternal)),
        TRY(cudaEventRecordWithFlags(e, side, cudaEventRecordExternal)),
        TRY(cudaStreamWaitEvent(0, e)),
        TRY(cudaStreamWaitEvent(0, e2)),
        TRY(cudaStreamWaitEvent(side, e2)),
        TRY(cudaMemcpy(pageable, x, 4, ANY)),
        TRY(cudaMemset(x, 0, 4)),
        TRY(cudaMemcpyAsync(pageable, x, 4, ANY, s)),
        TRY(cudaMemcpyAsync(pageable, x, 4, ANY, apart)),
        TRY(cudaMemcpyAsync(x, pageable, 4, ANY, s)),
        TRY(cudaMemcpyAsync(pinned, pageable, 4, ANY, s)),
        TRY(cudaMemcpyAsync(x, pageable, 0, ANY, s)),
        TRY(cudaMemcpyAsync(x, pinned, 8192, ANY, s)),
        TRY(cudaMemsetAsync(x, 0, 0, s)),
        TRY((add<<<1, 1>>>(x, 0), cudaGetLastError())),
        TRY((add<<<1, 1, 0, side>>>(x, 0), cudaGetLastError())),
        TRY((add<<<1, 2000, 0, s>>>(x, 0), cudaGetLastError() != 0)),
        TRY(cudaLaunchHostFunc(s, count_call, &calls)),
        TRY(cudaStreamAddCallback(s, ignore, nullptr, 0)),
        TRY(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0, s)),
        TRY(cudaStreamAttachMemAsync(s, managed, 256, cudaMemAttachGlobal)),
        TRY(cudaStreamCreate(&made)),
        TRY(cudaStreamGetPriority(s, &number)),
        TRY(cudaStreamBeginCapture(s, GLOBAL)),
        TRY(status_of(0)),
        TRY(cudaGraphLaunch(exec, s)),
        TRY(cudaGraphLaunch(exec, apart)),
        TRY(cudaGraphUpload(exec, s)),
        TRY(cudaGraphInstantiate(&exec2, g2)),
    };
    kernel_node(g2, {}, call(add, x, 0));
    OK(cudaGraphInstantiate(&exec, g2));
    cudaStream_t blocking = s, non_blocking;
    OK(cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking));
    const struct {
        cudaStreamCaptureMode mode;
        bool is_blocking, is_other_thread;
    } ways[] = {{GLOBAL, true},
                {GLOBAL, false},
                {RELAXED, false},
                {GLOBAL, false, true},
                {LOCAL, false, true}};
    puts("result/status/end/nodes: global and blocking, global, relaxed, from another thread, and "
         "that with a local capture");
    for (const auto &each : tries) {
        printf("%s:", each.text);
        for (const auto &way : ways) {
            s = way.is_blocking ? blocking : non_blocking;
            OK(cudaMalloc(&spare, 4));
            OK(cudaMallocHost(&spare_pinned, 4));
            OK(cudaMallocAsync(&pooled, 4, apart));
            OK(cudaEventRecord(e, side));
            OK(cudaDeviceSynchronize());
            OK(cudaStreamBeginCapture(s, way.mode));
            add<<<1, 1, 0, s>>>(x, 1);
            OK(cudaEventRecord(e2, s));
            int code;
            if (way.is_other_thread)
                std::thread([&] { code = each.run(); }).join();
            else
                code = each.run();
            const int status = status_of(s);
            const int end = cudaStreamEndCapture(s, &g);
            size_t nodes = 0;
            if (!end)
                OK(cudaGraphGetNodes(g, nullptr, &nodes));
            printf(" %d/%d/%d/%zu", code, status, end, nodes);
            cudaGetLastError();
        }
        puts("");
    }
}

static void forks_and_joins() {
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaMemsetAsync(x, 0, 8, s));
    OK(cudaEventRecord(e, s));
    OK(cudaStreamWaitEvent(side, e));
    SHOW(status_of(side));
    add<<<1, 1, 0, s>>>(x, 2);
    add<<<1, 1, 0, side>>>(x + 1, 5);
    OK(cudaStreamWaitEvent(side, e));
    times<<<1, 1, 0, side>>>(x + 1, 3);
    OK(cudaEventRecord(e2, side));
    OK(cudaStreamWaitEvent(s, e2));
    OK(cudaStreamWaitEvent(s, e2));
    cudaStreamCaptureStatus status;
    unsigned long long id, side_id;
    const cudaGraphNode_t *last;
    size_t count;
    OK(cudaStreamGetCaptureInfo(s, &status, &id, &g2, &last, nullptr, &count));
    OK(cudaStreamGetCaptureInfo(side, &status, &side_id));
    SHOW(count);
    SHOW(id == side_id);
    SHOW(cudaGraphDestroy(g2));
    OK(cudaMemcpyAsync(pageable, x, 8, ANY, s));
    OK(cudaStreamEndCapture(s, &g));
    SHOW(g == g2);
    SHOW(status_of(side));
    show(g);
    SHOW(at(x));
    OK(cudaGraphInstantiate(&exec, g));
    OK(cudaGraphDestroy(g));
    SHOW(after_launch());
    SHOW(pageable[1]);
    float time;
    SHOW(cudaEventQuery(e));
    SHOW(cudaEventSynchronize(e));
    SHOW(cudaEventElapsedTime(&time, e, e2));
    SHOW(cudaStreamWaitEvent(s, e));
    OK(cudaStreamBeginCapture(s, GLOBAL));
    SHOW(cudaStreamWaitEvent(s, e));
    SHOW(cudaStreamEndCapture(s, &g));
    OK(cudaEventRecord(e, s));
    SHOW(cudaEventSynchronize(e));
}

static void capture_errors() {
    SHOW(cudaStreamBeginCapture(0, GLOBAL));
    SHOW(cudaStreamBeginCapture(s, (cudaStreamCaptureMode)3));
    SHOW(cudaStreamEndCapture(s, &g));
    SHOW(cudaStreamUpdateCaptureDependencies(s, nullptr, nullptr, 0));
    OK(cudaStreamBeginCapture(cudaStreamPerThread, GLOBAL));
    SHOW(cudaStreamEndCapture(cudaStreamPerThread, &g));

    puts("unjoined");
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaEventRecord(e, s));
    OK(cudaStreamWaitEvent(side, e));
    add<<<1, 1, 0, side>>>(x, 1);
    SHOW(cudaStreamEndCapture(s, &g));
    SHOW(g == nullptr);
    SHOW(status_of(s) + status_of(side));

    puts("unmatched");
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaEventRecord(e, s));
    OK(cudaStreamWaitEvent(side, e));
    SHOW(cudaStreamEndCapture(side, &g));
    SHOW(status_of(s));
    SHOW(status_of(side));
    SHOW(cudaStreamEndCapture(s, &g));

    puts("merged");
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaStreamBeginCapture(side, GLOBAL));
    OK(cudaEventRecord(e, s));
    SHOW(cudaStreamWaitEvent(side, e));
    SHOW(cudaStreamEndCapture(side, &g));
    SHOW(cudaStreamEndCapture(s, &g));

    puts("invalidated");
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaEventRecord(e, s));
    SHOW(cudaStreamQuery(s));
    SHOW(cudaMemsetAsync(x, 0, 4, s));
    SHOW(cudaEventRecord(e2, s));
    SHOW(cudaStreamWaitEvent(side, e));
    SHOW(status_of(side));
    SHOW(cudaStreamSynchronize(s));
    SHOW(cudaMalloc(&managed, 4));
    SHOW(cudaMemset(x, 0, 4));
    SHOW(cudaStreamBeginCapture(s, GLOBAL));
    SHOW(cudaStreamEndCapture(s, &g));

    for (auto mode : {GLOBAL, LOCAL, RELAXED}) {
        OK(cudaStreamBeginCapture(s, mode));
        std::thread([] { SHOW(cudaStreamEndCapture(s, &g)); }).join();
        SHOW(status_of(s));
        SHOW(cudaStreamEndCapture(s, &g));
    }

    puts("a relaxed thread");
    auto mode = RELAXED;
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    SHOW(mode);
    SHOW(cudaMalloc(&managed, 4));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    SHOW(cudaStreamEndCapture(s, &g));

    puts("dropped dependencies");
    OK(cudaStreamBeginCapture(s, GLOBAL));
    add<<<1, 1, 0, s>>>(x, 1);
    OK(cudaStreamUpdateCaptureDependencies(s, nullptr, nullptr, 0, 1));
    add<<<1, 1, 0, s>>>(x + 1, 1);
    SHOW(cudaStreamEndCapture(s, &g));

    puts("destroyed streams");
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(cudaEventRecord(e, s));
    OK(cudaStreamWaitEvent(side, e));
    SHOW(cudaStreamDestroy(side));
    SHOW(cudaStreamEndCapture(s, &g));
    OK(cudaStreamBeginCapture(s, GLOBAL));
    SHOW(cudaStreamDestroy(s));
    SHOW(cudaMalloc(&managed, 4));
}

static void capture_to_a_graph() {
    a = kernel_node(g, {}, call(add, x, 1));
    b = kernel_node(g, {}, call(add, x + 1, 1));
    OK(cudaStreamBeginCaptureToGraph(s, g, &a, nullptr, 1, GLOBAL));
    times<<<1, 1, 0, s>>>(x, 7);
    OK(cudaEventRecordWithFlags(e, s, cudaEventRecordExternal));
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *last;
    size_t count;
    OK(cudaStreamGetCaptureInfo(s, &status, nullptr, &g2, &last, nullptr, &count));
    c = kernel_node(g2, {last, last + count}, call(add, x, 2));
    OK(cudaStreamUpdateCaptureDependencies(s, &c, nullptr, 1, cudaStreamSetCaptureDependencies));
    SHOW(cudaStreamUpdateCaptureDependencies(s, &c, nullptr, 1, 2));
    OK(cudaMemset2DAsync(x + 64, 64, 1, 8, 2, s));
    SHOW(cudaStreamEndCapture(s, &g2));
    SHOW(g == g2);
    show(g);
    OK(cudaGraphInstantiate(&exec, g));
    SHOW(after_launch());
    SHOW(at(x + 81));
    SHOW(cudaEventQuery(e));
    OK(cudaStreamBeginCaptureToGraph(s, g, nullptr, nullptr, 0, GLOBAL));
    SHOW(cudaStreamBeginCaptureToGraph(side, g, nullptr, nullptr, 0, GLOBAL));
    SHOW(cudaStreamEndCapture(side, &g2));
    SHOW(cudaStreamEndCapture(s, nullptr));
}

static void edges() {
    SHOW(cudaGraphCreate(&g2, 1));
    a = kernel_node(g, {}, call(add, x, 1));
    b = kernel_node(g, {a}, call(times, x, 5));
    OK(cudaGraphAddEmptyNode(&c, g, &b, 1));
    cudaGraphNode_t twice[] = {a, a}, found[4], to[4];
    SHOW(cudaGraphAddEmptyNode(&d, g, twice, 2));
    SHOW(cudaGraphAddEmptyNode(&d, g2, &a, 1));
    SHOW(cudaGraphAddEmptyNode(&d, g, nullptr, 1));
    SHOW(cudaGraphAddKernelNode(&d, g, nullptr, 0, call(add, x, 1, 2000)) != 0);
    SHOW(cudaGraphAddDependencies(g, &a, &b, nullptr, 1));
    SHOW(cudaGraphAddDependencies(g, &a, &a, nullptr, 1));
    SHOW(cudaGraphAddDependencies(g, nullptr, nullptr, nullptr, 0));
    SHOW(cudaGraphRemoveDependencies(g, &a, &c, nullptr, 1));
    SHOW(cudaGraphAddDependencies(g, &c, &a, nullptr, 1));
    cudaGraphInstantiateParams parameters = {};
    SHOW(cudaGraphInstantiateWithParams(&exec, g, &parameters));
    SHOW(parameters.result_out);
    OK(cudaGraphRemoveDependencies(g, &c, &a, nullptr, 1));
    size_t count = 4;
    OK(cudaGraphGetRootNodes(g, found, &count));
    SHOW(count == 1 && found[0] == a && !found[3]);
    count = 2;
    OK(cudaGraphGetNodes(g, found, &count));
    SHOW(count);
    count = 0;
    SHOW(cudaGraphGetNodes(g, found, &count));
    SHOW(cudaGraphNodeGetDependencies(b, found, nullptr, &count));
    SHOW(cudaGraphGetEdges(g, found, to, nullptr, &count));
    count = 4;
    OK(cudaGraphNodeGetDependentNodes(b, found, nullptr, &count));
    SHOW(count == 1 && found[0] == c);
    OK(cudaGraphNodeGetDependencies(b, found, nullptr, &count));
    SHOW(count == 1 && found[0] == a);

    OK(cudaGraphClone(&g2, g));
    OK(cudaGraphNodeFindInClone(&d, b, g2));
    SHOW(cudaGraphNodeFindInClone(found, d, g));
    OK(cudaGraphDestroyNode(d));
    SHOW(cudaGraphNodeFindInClone(found, b, g2));
    show(g2);
    OK(cudaGraphClone(&g2, g));
    OK(cudaGraphAddChildGraphNode(&d, g, &c, 1, g2));
    OK(cudaGraphDestroy(g2));
    OK(cudaGraphChildGraphNodeGetGraph(d, &g2));
    show(g2);
    SHOW(cudaGraphChildGraphNodeGetGraph(a, &g2));
    SHOW(cudaGraphInstantiate(&exec, g, 1 << 10));
    SHOW(cudaGraphInstantiate(&exec, g, cudaGraphInstantiateFlagUpload));
    parameters = {cudaGraphInstantiateFlagUpload | cudaGraphInstantiateFlagUseNodePriority, s};
    OK(cudaGraphInstantiateWithParams(&exec, g, &parameters));
    unsigned long long flags;
    OK(cudaGraphExecGetFlags(exec, &flags));
    SHOW(flags);
    SHOW(after_launch());
    for (cudaStream_t stream : {s, side, apart, (cudaStream_t)0})
        OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecDestroy(exec));
    SHOW(at(x));

    cudaGraphEdgeData data = {cudaGraphKernelNodePortProgrammatic, 0, 1};
    SHOW(cudaGraphAddDependencies(g, &a, &c, &data, 1));
    SHOW(cudaGraphRemoveDependencies(g, &a, &b, &data, 1));
    cudaGraphRemoveDependencies(g, &a, &b, nullptr, 1);
    for (int type = 0; type < 3; type++)
        for (int port = 0; port < 4; port++) {
            data = {(unsigned char)port, 0, (unsigned char)type};
            const int code = cudaGraphAddDependencies(g, &a, &b, &data, 1);
            count = 4;
            printf("type %d, port %d: %d %d\n", type, port, code,
                   cudaGraphGetEdges(g, found, to, nullptr, &count));
            if (!code)
                OK(cudaGraphRemoveDependencies(g, &a, &b, &data, 1));
        }
}

static void copies_and_fills() {
    std::atomic<int> calls{0};
    cudaMemsetParams fill = {x, 64, 0x01020304, 4, 3, 2}, read;
    OK(cudaGraphAddMemsetNode(&a, g, nullptr, 0, &fill));
    OK(cudaGraphAddMemcpyNodeToSymbol(&b, g, &a, 1, variable, x + 17, 8, 4, ANY));
    OK(cudaGraphAddMemcpyNodeFromSymbol(&c, g, &b, 1, pinned, variable, 16, 0, ANY));
    cudaHostNodeParams host = {count_call, &calls};
    OK(cudaGraphAddHostNode(&d, g, &c, 1, &host));
    cudaGraphNode_t upload, node;
    OK(cudaGraphAddMemcpyNode1D(&upload, g, nullptr, 0, x + 100, pageable, 4, ANY));
    SHOW(cudaGraphAddMemcpyNode1D(&node, g2, nullptr, 0, x, pinned, 0, ANY));
    SHOW(cudaGraphAddMemcpyNode1D(&node, g2, nullptr, 0, x, pinned, 8192, ANY));
    SHOW(cudaGraphAddMemcpyNode1D(&node, g2, nullptr, 0, x, pinned, 4, (cudaMemcpyKind)9));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&node, g2, nullptr, 0, variable, x, 16, 4, ANY));
    for (cudaMemsetParams bad : {cudaMemsetParams{x, 0, 1, 3, 1, 1},
                                 {x, 0, 1, 1, 0, 1},
                                 {x, 0, 1, 1, 1, 0},
                                 {x, 4, 1, 4, 2, 2},
                                 {x, 0, 256, 1, 1, 1},
                                 {(char *)x + 1, 0, 1, 4, 1, 1},
                                 {pageable, 0, 1, 1, 1, 1}})
        SHOW(cudaGraphAddMemsetNode(&node, g2, nullptr, 0, &bad));
    SHOW(cudaGraphMemsetNodeGetParams(b, &read));
    SHOW(cudaGraphMemsetNodeSetParams(b, &fill));
    OK(cudaGraphMemsetNodeGetParams(a, &read));
    SHOW(memcmp(&read, &fill, sizeof fill));
    cudaMemcpy3DParms copy;
    OK(cudaGraphMemcpyNodeGetParams(upload, &copy));
    SHOW(copy.dstPtr.ptr == x + 100 && copy.srcPtr.ptr == pageable);
    SHOW(copy.extent.width * 100 + copy.extent.height * 10 + copy.extent.depth);
    OK(cudaGraphMemcpyNodeSetParams(upload, &copy));
    OK(cudaGraphInstantiate(&exec, g));
    pageable[0] = 77;
    SHOW(after_launch(x + 100));
    SHOW(pinned[0] == 0 && pinned[1] == 0x01020304 && pinned[2] == pinned[1] && !pinned[3]);
    SHOW(calls);

    fill.value = 9;
    SHOW(cudaGraphExecMemsetNodeSetParams(exec, a, &fill));
    fill.height = 3;
    SHOW(cudaGraphExecMemsetNodeSetParams(exec, a, &fill));
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, upload, x + 101, pinned, 8, ANY));
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, upload, x + 101, x + 200, 4, ANY));
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, upload, x + 101, pageable, 8, ANY));
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, a, x + 101, pageable, 8, ANY));
    SHOW(cudaGraphNodeSetEnabled(exec, d, 0));
    OK(cudaGraphNodeSetEnabled(exec, b, 0));
    SHOW(after_launch(x + 101));
    SHOW(pinned[1]);
    OK(cudaGraphNodeSetEnabled(exec, b, 1));
    SHOW(after_launch(pinned + 1));

    OK(cudaGraphCreate(&g, 0));
    OK(cudaGraphAddMemcpyNode1D(&a, g, nullptr, 0, x, pinned, 4, cudaMemcpyHostToDevice));
    OK(cudaGraphInstantiate(&exec, g));
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, a, x, x + 8, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, a, x, pinned, 4, ANY));
}

static void show_update(const char *change, cudaGraph_t graph) {
    cudaGraphExecUpdateResultInfo info;
    const int code = cudaGraphExecUpdate(exec, graph, &info);
    printf("%s: %d, result %d, nodes %d %d\n", change, code, info.result, !!info.errorNode,
           !!info.errorFromNode);
}

static void updates() {
    a = kernel_node(g, {}, call(add, x, 1));
    b = kernel_node(g, {a}, call(times, x, 2));
    OK(cudaGraphInstantiate(&exec, g));
    OK(cudaGraphKernelNodeSetParams(a, call(add, x, 100)));
    SHOW(after_launch());
    cudaKernelNodeParams read;
    OK(cudaGraphKernelNodeGetParams(a, &read));
    SHOW(read.func == (void *)add && *(int *)read.kernelParams[1] == 100);
    OK(cudaGraphExecKernelNodeSetParams(exec, b, call(add, x, 3)));
    SHOW(after_launch());
    OK(cudaGraphNodeSetEnabled(exec, b, 0));
    show_update("an argument", g);
    unsigned is_enabled;
    OK(cudaGraphNodeGetEnabled(exec, b, &is_enabled));
    SHOW(is_enabled);
    OK(cudaGraphNodeSetEnabled(exec, b, 1));
    SHOW(after_launch());

    c = kernel_node(g2, {}, call(add, x, 5));
    show_update("fewer nodes", g2);
    d = kernel_node(g2, {}, call(times, x, 0));
    show_update("fewer edges", g2);
    OK(cudaGraphAddDependencies(g2, &d, &c, nullptr, 1));
    show_update("added in the other order", g2);
    SHOW(after_launch());
    SHOW(cudaGraphExecKernelNodeSetParams(exec, c, call(add, x, 3)));
    SHOW(cudaGraphExecKernelNodeSetParams(exec, a, call(add, x, 3)));
    cudaKernelNodeAttrValue value = {};
    value.cooperative = 1;
    OK(cudaGraphKernelNodeSetAttribute(c, cudaLaunchAttributeCooperative, &value));
    show_update("cooperative", g2);
    OK(cudaGraphKernelNodeCopyAttributes(d, c));
    OK(cudaGraphKernelNodeGetAttribute(d, cudaLaunchAttributeCooperative, &value));
    SHOW(value.cooperative);
    for (int id = 0; id < 16; id++) {
        value = {};
        const int got = cudaGraphKernelNodeGetAttribute(a, (cudaLaunchAttributeID)id, &value);
        value = {};
        printf("attribute %d: %d %d\n", id, got,
               cudaGraphKernelNodeSetAttribute(a, (cudaLaunchAttributeID)id, &value));
    }
    OK(cudaGraphDestroyNode(c));
    OK(cudaGraphDestroyNode(d));
    d = kernel_node(g2, {}, call(times, x, 0));
    OK(cudaGraphAddEmptyNode(&c, g2, &d, 1));
    show_update("another type", g2);
}

static size_t graph_memory(cudaGraphMemAttributeType attribute) {
    size_t bytes = 0;
    OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
    return bytes;
}

static void memory_nodes() {
    cudaMemAllocNodeParams wanted = {};
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location = {cudaMemLocationTypeDevice, 0};
    SHOW(cudaGraphAddMemAllocNode(&a, g2, nullptr, 0, &wanted));
    wanted.bytesize = 256;
    OK(cudaGraphAddMemAllocNode(&a, g, nullptr, 0, &wanted));
    int *p = (int *)wanted.dptr;
    cudaMemsetParams fill = {p, 0, 6, 4, 64, 1};
    OK(cudaGraphAddMemsetNode(&b, g, &a, 1, &fill));
    cudaGraph_t other;
    SHOW(cudaGraphClone(&other, g));
    SHOW(cudaGraphAddChildGraphNode(&c, g2, nullptr, 0, g));
    SHOW(cudaGraphDestroyNode(a));
    SHOW(cudaGraphRemoveDependencies(g, &a, &b, nullptr, 1));
    OK(cudaGraphAddEmptyNode(&c, g, nullptr, 0));
    SHOW(cudaGraphDestroyNode(c));
    SHOW(cudaGraphAddMemFreeNode(&c, g, &b, 1, x));
    SHOW(graph_memory(cudaGraphMemAttrUsedMemCurrent));
    OK(cudaGraphInstantiate(&exec, g));
    SHOW(cudaGraphInstantiate(&exec2, g));
    SHOW(after_launch(p));
    SHOW(graph_memory(cudaGraphMemAttrUsedMemCurrent) >= 256);
    SHOW(cudaGraphLaunch(exec, s));
    OK(cudaFreeAsync(p, s));
    SHOW(after_launch(p + 63));
    OK(cudaFree(p));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphInstantiate(&exec, g, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    OK(cudaGraphLaunch(exec, s));
    SHOW(after_launch(p));

    OK(cudaGraphCreate(&other, 0));
    OK(cudaGraphAddMemFreeNode(&c, other, nullptr, 0, p));
    SHOW(cudaGraphAddMemFreeNode(&d, other, &c, 1, p));
    SHOW(cudaGraphAddMemFreeNode(&d, g, &b, 1, p));
    OK(cudaGraphInstantiate(&exec2, other));
    SHOW(cudaGraphLaunch(exec2, s));
    OK(cudaDeviceSynchronize());
    SHOW(cudaGraphLaunch(exec2, s));
    OK(cudaDeviceSynchronize());
    SHOW(graph_memory(cudaGraphMemAttrUsedMemCurrent) >= 256);
    SHOW(graph_memory(cudaGraphMemAttrReservedMemCurrent) >= 256);
    OK(cudaDeviceGraphMemTrim(0));
    SHOW(graph_memory(cudaGraphMemAttrUsedMemCurrent));
    SHOW(graph_memory(cudaGraphMemAttrReservedMemCurrent));
    SHOW(graph_memory(cudaGraphMemAttrUsedMemHigh) >= 256);
    size_t bytes = 1;
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
    bytes = 0;
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &bytes));
    OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
    SHOW(graph_memory(cudaGraphMemAttrUsedMemHigh));

    for (int round = 0; round < 2; round++) {
        OK(cudaStreamBeginCapture(s, GLOBAL));
        OK(cudaMallocAsync(&p, 64, s));
        OK(cudaMemcpyAsync(p, x, 4, ANY, s));
        add<<<1, 1, 0, s>>>(p, 3 + round);
        OK(cudaMemcpyAsync(x, p, 4, ANY, s));
        OK(cudaFreeAsync(p, s));
        OK(cudaStreamEndCapture(s, &g));
        show(g);
        if (round)
            show_update("other memory", g);
        else
            OK(cudaGraphInstantiate(&exec, g));
        for (int k = 0; k < 20; k++)
            OK(cudaGraphLaunch(exec, s));
        SHOW(at(x));
    }
    SHOW(cudaGraphAddMemFreeNode(&d, g2, nullptr, 0, p));
}

static void user_objects() {
    std::atomic<int> destroyed{0};
    const auto count_soon = [&] {
        usleep(50000);
        return destroyed.load();
    };
    cudaUserObject_t object;
    SHOW(cudaUserObjectCreate(&object, &destroyed, count_call, 1, 0));
    SHOW(cudaUserObjectCreate(&object, &destroyed, count_call, 0, 1));
    OK(cudaUserObjectCreate(&object, &destroyed, count_call, 1, 1));
    SHOW(cudaUserObjectRetain(object, 0));
    OK(cudaUserObjectRetain(object, 2));
    OK(cudaGraphRetainUserObject(g, object, 2, cudaGraphUserObjectMove));
    OK(cudaGraphReleaseUserObject(g, object, 1));
    OK(cudaUserObjectRelease(object, 1));
    kernel_node(g, {}, call(add, x, 1));
    OK(cudaGraphClone(&g2, g));
    OK(cudaGraphDestroy(g));
    OK(cudaGraphInstantiate(&exec, g2));
    OK(cudaGraphDestroy(g2));
    SHOW(after_launch());
    SHOW(count_soon());
    OK(cudaGraphExecDestroy(exec));
    OK(cudaDeviceSynchronize());
    SHOW(count_soon());
}

static cudaGraph_t *conditional_node(cudaGraphConditionalHandle handle,
                                     cudaGraphConditionalNodeType type, unsigned size) {
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional = {handle, type, size};
    SHOW(cudaGraphAddNode(&a, g, nullptr, nullptr, 0, &parameters));
    return parameters.conditional.phGraph_out;
}

static void conditional_nodes() {
    cudaGraphConditionalHandle loop, choice, branch;
    OK(cudaGraphConditionalHandleCreate(&loop, g, 1, cudaGraphCondAssignDefault));
    SHOW(cudaGraphInstantiate(&exec, g));
    OK(cudaGraphConditionalHandleCreate(&choice, g, 2, cudaGraphCondAssignDefault));
    OK(cudaGraphConditionalHandleCreate(&branch, g, 0, cudaGraphCondAssignDefault));
    conditional_node(loop, cudaGraphCondTypeWhile, 2);
    cudaGraph_t *bodies = conditional_node(loop, cudaGraphCondTypeWhile, 1);
    conditional_node(loop, cudaGraphCondTypeIf, 1);
    OK(cudaStreamBeginCaptureToGraph(s, bodies[0], nullptr, nullptr, 0, GLOBAL));
    add<<<1, 1, 0, s>>>(x + 1, 10);
    count_down<<<1, 1, 0, s>>>(loop, x);
    OK(cudaStreamEndCapture(s, nullptr));
    bodies = conditional_node(choice, cudaGraphCondTypeSwitch, 3);
    for (int k = 0; k < 3; k++)
        kernel_node(bodies[k], {}, call(add, x + 2, 1 << k));
    bodies = conditional_node(branch, cudaGraphCondTypeIf, 2);
    for (int k = 0; k < 2; k++)
        kernel_node(bodies[k], {}, call(add, x + 3, 1 << k));
    SHOW(cudaGraphClone(&g2, g));
    OK(cudaGraphInstantiate(&exec, g));
    SHOW(cudaGraphInstantiate(&exec2, g));
    for (int round = 0; round < 2; round++) {
        add<<<1, 1, 0, s>>>(x, 4);
        SHOW(after_launch(x + 1));
    }
    SHOW(at(x + 2));
    SHOW(at(x + 3));
}

static int launch_with(cudaStream_t stream, int id, int value) {
    cudaLaunchAttribute attribute = {(cudaLaunchAttributeID)id};
    attribute.val.priority = value;
    cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, stream, &attribute, 1};
    return cudaLaunchKernelEx(&config, add, x, 0);
}

static void priorities_and_attributes() {
    int least, greatest, priority;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    SHOW(least);
    SHOW(greatest);
    OK(cudaDeviceGetAttribute(&priority, cudaDevAttrStreamPrioritiesSupported, 0));
    SHOW(priority);
    for (int wanted : {7, -100, -2}) {
        OK(cudaStreamCreateWithPriority(&s, 0, wanted));
        OK(cudaStreamGetPriority(s, &priority));
        SHOW(priority);
    }
    SHOW(launch_with(s, cudaLaunchAttributePriority, -100));
    SHOW(launch_with(s, cudaLaunchAttributeSynchronizationPolicy, 1));
    SHOW(launch_with(s, 99, 0));
    const int overlaps = cudaLaunchAttributeProgrammaticStreamSerialization;
    OK(cudaStreamBeginCapture(s, GLOBAL));
    OK(launch_with(s, overlaps, 1));
    OK(launch_with(s, overlaps, 1));
    OK(cudaEventRecord(e, s));
    OK(cudaStreamWaitEvent(side, e));
    OK(launch_with(side, overlaps, 1));
    OK(cudaEventRecord(e, side));
    OK(launch_with(s, overlaps, 1));
    OK(cudaStreamWaitEvent(s, e));
    OK(launch_with(s, overlaps, 1));
    OK(cudaMemsetAsync(x, 0, 4, s));
    OK(launch_with(s, overlaps, 1));
    OK(cudaStreamEndCapture(s, &g));
    show(g);
    size_t count = 1;
    cudaKernelNodeAttrValue value;
    OK(cudaGraphGetRootNodes(g, &a, &count));
    OK(cudaGraphKernelNodeGetAttribute(a, cudaLaunchAttributePriority, &value));
    SHOW(value.priority);
    OK(cudaGraphInstantiate(&exec, g));
    SHOW(after_launch());
}

static void entry_points() {
    void *found, *per_thread;
    cudaDriverEntryPointQueryResult result;
    const struct {
        const char *name;
        int release, flags;
    } queries[] = {{"cuMemAlloc", 12000},
                   {"cuMemAlloc", 99000},
                   {"cuMemAlloc", 12000, 4},
                   {"cuMemAlloc_v2", 12000},
                   {"cuNothing", 12000},
                   {"cuTensorMapEncodeTiled", 12000},
                   {"cuTensorMapEncodeTiled", 11080},
                   {"cuGraphAddNode", 12000}};
    for (const auto &each : queries) {
        found = nullptr;
        result = (cudaDriverEntryPointQueryResult)3;
        const int code =
            cudaGetDriverEntryPointByVersion(each.name, &found, each.release, each.flags, &result);
        printf("%s %d %d: %d, result %d, found %d\n", each.name, each.release, each.flags, code,
               result, !!found);
    }
    OK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &found, 12000, cudaEnableDefault));
    OK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &per_thread, 12000, 2));
    SHOW(found != per_thread);
    cudaFunction_t function;
    OK(cudaGetFuncBySymbol(&function, (void *)add));
    call arguments(add, x, 8);
    OK(((decltype(&cuLaunchKernel))found)(function, 1, 1, 1, 1, 1, 1, 0, s, arguments.values, 0));
    SHOW(at(x));
    SHOW(cudaGetFuncBySymbol(&function, pageable));
    for (int code : {401, 402, 900, 901, 902, 903, 904, 905, 906, 907, 908, 910})
        puts(cudaGetErrorString((cudaError_t)code));
}

int main() {
#define PART(name)                                                                                 \
    { #name, name }
    const struct {
        const char *name;
        void (*run)();
    } parts[] = {PART(calls_during_capture),
                 PART(forks_and_joins),
                 PART(capture_errors),
                 PART(capture_to_a_graph),
                 PART(edges),
                 PART(copies_and_fills),
                 PART(updates),
                 PART(memory_nodes),
                 PART(user_objects),
                 PART(conditional_nodes),
                 PART(priorities_and_attributes),
                 PART(entry_points)};
    setvbuf(stdout, nullptr, _IONBF, 0);
    for (const auto &part : parts) {
        printf("-- %s\n", part.name);
        if (fork() == 0) {
            set_up();
            part.run();
            _exit(0);
        }
        int status;
        wait(&status);
        if (status)
            printf("FAILED with status %d\n", status);
    }
}
