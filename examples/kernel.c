/* Compiles and launches your own CUDA kernel from C. This one is a template, uses dynamic shared
 * memory, and works on a buffer of the host's, which the launch copies in and out. */
#include "check.h"

static const char source[] = "template <class T>\n"
                             "__global__ void reverse(T *x, T scale) {\n"
                             "    extern __shared__ T tile[];\n"
                             "    tile[threadIdx.x] = x[threadIdx.x];\n"
                             "    __syncthreads();\n"
                             "    x[threadIdx.x] = scale * tile[blockDim.x - 1 - threadIdx.x];\n"
                             "}\n";

int main(void) {
    gs_stream *s;
    gs_module *module;
    gs_kernel *reverse;
    float x[] = {1, 2, 3, 4};
    check(gs_stream_create(&s, NULL, NULL));
    check(gs_module_compile(s, &module, source, NULL));
    check(gs_module_kernel(module, &reverse, "reverse<float>"));
    check(
        gs_launch(s, reverse,
                  GS_OPTIONS(gs_launch_config, .grid = {1}, .block = {4}, .shared_bytes = sizeof x),
                  GS_ARGS(gs_arg_inout(x, sizeof x), gs_arg_real(NULL, 10))));
    printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);

    gs_module_release(module);
    gs_stream_release(s);
    return 0;
}
