// The driver API and NVRTC. With an argument, its kernel overruns.
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <string>
#include <vector>

static int failures;
#define EXPECT(condition) ((condition) ? 0 : (failures++, printf("line %d\n", __LINE__)))
#define OK(call) EXPECT((call) == 0)

static const char helper[] = "__device__ int twice(int x) { return 2 * x; }\n";
static const char kernel[] = "__device__ int twice(int x);\n"
                             "__device__ int base = 7;\n"
                             "extern \"C\" __global__ void fill(char step, int *out) {\n"
                             "    out[threadIdx.x] = base + twice(step * threadIdx.x);\n"
                             "}\n";

static std::string compiled(const char *source, const char *name) {
    nvrtcProgram program;
    const char *options[] = {"--gpu-architecture=sm_75", "-rdc=true"};
    size_t size = 0;
    OK(nvrtcCreateProgram(&program, source, name, 0, nullptr, nullptr));
    OK(nvrtcCompileProgram(program, 2, options));
    OK(nvrtcGetCUBINSize(program, &size));
    std::string image(size, 0);
    OK(nvrtcGetCUBIN(program, image.data()));
    OK(nvrtcDestroyProgram(&program));
    return image;
}

static std::string linked() {
    CUlinkState state;
    void *image = nullptr;
    size_t size = 0;
    OK(cuLinkCreate(0, nullptr, nullptr, &state));
    for (std::string part : {compiled(kernel, "fill.cu"), compiled(helper, "twice.cu")})
        OK(cuLinkAddData(state, CU_JIT_INPUT_CUBIN, part.data(), part.size(), "", 0, 0, 0));
    OK(cuLinkComplete(state, &image, &size));
    std::string copy((char *)image, size);
    OK(cuLinkDestroy(state));
    return copy;
}

static void expect_filled(CUdeviceptr out, CUstream stream, int base, int step) {
    std::vector<int> found(32);
    OK(cuStreamSynchronize(stream));
    OK(cuMemcpyDtoH(found.data(), out, 32 * sizeof(int)));
    for (int k = 0; k < 32; k++)
        EXPECT(found[k] == base + 2 * step * k);
}

static void launch_in_each_way(CUdeviceptr out, CUstream stream, unsigned threads) {
    struct {
        char step;
        CUdeviceptr out;
    } packed = {3, out};
    size_t size = sizeof packed;
    void *values[] = {&packed.step, &packed.out};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    const std::string image = linked();
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoadData(&module, image.data()));
    OK(cuModuleGetFunction(&function, module, "fill"));
    OK(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, values, nullptr));
    expect_filled(out, stream, 7, 3);

    CUdeviceptr base;
    packed.step = 5;
    OK(cuModuleGetGlobal(&base, nullptr, module, "base"));
    OK(cuMemsetD32Async(base, 100, 1, stream));
    OK(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, extra));
    expect_filled(out, stream, 100, 5);
    OK(cuModuleUnload(module));

    CUlibrary library;
    CUkernel own;
    void *found = nullptr;
    const CUlaunchConfig config = {1, 1, 1, 32, 1, 1, 0, stream};
    OK(cuLibraryLoadData(&library, image.data(), 0, 0, 0, 0, 0, 0));
    OK(cuLibraryGetKernel(&own, library, "fill"));
    OK(cuGetProcAddress("cuLaunchKernelEx", &found, CUDA_VERSION, 0, nullptr));
    OK(((decltype(&cuLaunchKernelEx))found)(&config, (CUfunction)own, values, nullptr));
    expect_filled(out, stream, 7, 5);
    OK(cuLibraryUnload(library));
}

static void move_a_mapping() {
    const CUmemAllocationProp wanted = {
        CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
    const CUmemAccessDesc rights = {wanted.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr start;
    size_t size = 0;
    int value = 0;
    OK(cuMemGetAllocationGranularity(&size, &wanted, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    OK(cuMemAddressReserve(&start, 2 * size, 0, 0, 0));
    OK(cuMemCreate(&handle, size, &wanted, 0));
    for (CUdeviceptr at : {start, start + size}) {
        OK(cuMemMap(at, size, 0, handle, 0));
        OK(cuMemSetAccess(at, size, &rights, 1));
        OK(at == start ? cuMemsetD32(at + 8, 42, 1) : cuMemcpyDtoH(&value, at + 8, sizeof value));
        OK(cuMemUnmap(at, size));
    }
    EXPECT(value == 42);
    OK(cuMemRelease(handle));
    OK(cuMemAddressFree(start, 2 * size));
}

static void use_first_names() {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    const auto pop = (decltype(&cuCtxPopCurrent))dlsym(driver, "cuCtxPopCurrent");
    const auto push = (decltype(&cuCtxPushCurrent))dlsym(driver, "cuCtxPushCurrent");
    const auto allocate = (CUresult(*)(unsigned *, unsigned))dlsym(driver, "cuMemAlloc");
    CUcontext context = nullptr;
    unsigned narrow;
    EXPECT(pop && push && !pop(&context) && context && !push(context));
    EXPECT(allocate && allocate(&narrow, 8) == CUDA_ERROR_NOT_SUPPORTED);
}

// Its header needs EGL's.
extern "C" CUresult cuEGLStreamConsumerDisconnect(void *connection);

static void make_mistakes() {
    CUmodule module;
    CUdeviceptr data;
    const char *name = "";
    EXPECT(cuModuleLoadData(&module, "not code") == CUDA_ERROR_INVALID_IMAGE);
    EXPECT(cuModuleLoadData(&module, "\177ELF") == CUDA_ERROR_NO_BINARY_FOR_GPU);
    EXPECT(cuModuleLoad(&module, "no such file") == CUDA_ERROR_FILE_NOT_FOUND);
    CUlinkState state;
    char archive[] = "!<arch>\n";
    OK(cuLinkCreate(0, nullptr, nullptr, &state));
    EXPECT(cuLinkAddData(state, CU_JIT_INPUT_LIBRARY, archive, sizeof archive, "some.a", 0, 0, 0));
    OK(cuLinkDestroy(state));
    EXPECT(cuMemAlloc(&data, 0) == CUDA_ERROR_INVALID_VALUE);
    OK(cuGetErrorName(cuIpcGetMemHandle(nullptr, 0), &name));
    EXPECT(!strcmp(name, "CUDA_ERROR_NOT_SUPPORTED"));
    EXPECT(cuEGLStreamConsumerDisconnect(nullptr) == CUDA_ERROR_NOT_SUPPORTED);
    OK(cuCtxPopCurrent(nullptr));
    EXPECT(cuMemAlloc(&data, 8) == CUDA_ERROR_INVALID_CONTEXT);
}

int main(int count, char **) {
    CUcontext context;
    CUstream stream;
    CUdeviceptr out;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuMemAlloc(&out, 32 * sizeof(int))); // allocated
    launch_in_each_way(out, stream, 32 + (count > 1));
    move_a_mapping();
    OK(cuMemFree(out));
    OK(cuStreamDestroy(stream));
    if (count == 1) {
        use_first_names();
        make_mistakes();
    }
    OK(cuCtxDestroy(context));
    puts(failures ? "failed" : "ok");
}
