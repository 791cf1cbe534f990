// nvJitLink, on what NVRTC gives as LTO IR.
#include <cstdio>
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <string>

static int failures;
#define EXPECT(condition) ((condition) ? 0 : (failures++, printf("line %d\n", __LINE__)))
#define OK(call) EXPECT((call) == 0)

static void add(nvJitLinkHandle linker, const char *source) {
    nvrtcProgram program;
    const char *option = "-dlto";
    size_t size = 0;
    OK(nvrtcCreateProgram(&program, source, nullptr, 0, nullptr, nullptr));
    OK(nvrtcCompileProgram(program, 1, &option));
    OK(nvrtcGetLTOIRSize(program, &size));
    std::string code(size, 0);
    OK(nvrtcGetLTOIR(program, code.data()));
    OK(nvrtcDestroyProgram(&program));
    OK(nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, code.data(), size, nullptr));
}

static std::string linked() {
    nvJitLinkHandle linker;
    const char *options[] = {"-lto", "-arch=sm_75"};
    size_t size = 1;
    OK(nvJitLinkCreate(&linker, 2, options));
    add(linker, "__device__ int cube(int);\n"
                "extern \"C\" __global__ void apply(int *x) { *x = cube(*x); }");
    add(linker, "__device__ int cube(int x) { return x * x * x; }");
    OK(nvJitLinkComplete(linker));
    EXPECT(!nvJitLinkGetErrorLogSize(linker, &size) && !size);
    OK(nvJitLinkGetLinkedCubinSize(linker, &size));
    std::string image(size, 0);
    OK(nvJitLinkGetLinkedCubin(linker, image.data()));
    OK(nvJitLinkDestroy(&linker));
    return image;
}

static void make_mistakes() {
    nvJitLinkHandle linker;
    const char *option = "-arch=sm_75";
    size_t size = 0;
    OK(nvJitLinkCreate(&linker, 1, &option));
    EXPECT(nvJitLinkAddData(linker, NVJITLINK_INPUT_CUBIN, "\177ELF", 4, "old.cubin"));
    EXPECT(nvJitLinkAddFile(linker, NVJITLINK_INPUT_PTX, "absent.ptx"));
    EXPECT(nvJitLinkComplete(linker));
    OK(nvJitLinkGetErrorLogSize(linker, &size));
    std::string log(size, 0);
    OK(nvJitLinkGetErrorLog(linker, log.data()));
    EXPECT(log.find("old.cubin is not PTX") != log.npos && log.find("absent.ptx") != log.npos);
    OK(nvJitLinkDestroy(&linker));
}

int main() {
    CUcontext context;
    CUmodule module;
    CUfunction function;
    CUdeviceptr x;
    void *values[] = {&x};
    int found = 0;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    OK(cuModuleLoadData(&module, linked().data()));
    OK(cuModuleGetFunction(&function, module, "apply"));
    OK(cuMemAlloc(&x, sizeof found));
    OK(cuMemsetD32(x, 5, 1));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, values, nullptr));
    OK(cuMemcpyDtoH(&found, x, sizeof found));
    EXPECT(found == 125);
    OK(cuCtxDestroy(context));
    make_mistakes();
    puts(failures ? "failed" : "ok");
}
