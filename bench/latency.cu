// Times small calls on a GPU, where the overhead of a call is most of the cost: a sum to the host
// beside Thrust's, and a time loop beside raw launches of equivalent kernels written by hand.
#include "common.hpp"

#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

constexpr int N = 16384;
constexpr int THREADS = 256;
constexpr int STEPS = 10000;

static gs_stream *s;
static cudaStream_t native;

static void small_sum(const Array &x) {
    constexpr int CALLS = 200;
    float ours = 0;
    float theirs = 0;
    // Thrust allocates in every call, which is several times faster beside another small block.
    void *neighbour;
    require(cudaMalloc(&neighbour, N * sizeof(float)) == cudaSuccess, "cudaMalloc failed");
    Work library = [&] { check(gs_reduce_to_host(s, &ours, GS_F32, x.get(), GS_SUM, nullptr)); };
    Work peer = [&] {
        theirs = thrust::reduce(thrust::cuda::par.on(native), data(x), data(x) + N);
    };
    library();
    peer();
    require(std::fabs(ours - theirs) < 1e-5 * theirs, "the small sum is wrong");
    std::vector<double> seconds = medians({library, peer}, 9, [](const Work &work) {
        return wall_seconds([&] {
                   for (int k = 0; k < CALLS; k++)
                       work();
               }) /
               CALLS;
    });
    std::printf("sum of %d to the host       %7.1f us   %.2fx thrust::reduce (%.1f us)\n", N,
                seconds[0] * 1e6, seconds[1] / seconds[0], seconds[1] * 1e6);
}

__global__ void advance(float *y, const float *x, float dt) {
    int k = blockIdx.x * THREADS + threadIdx.x;
    y[k] += dt * x[k];
}

__global__ void square_norm(float *norm, const float *y) {
    float sum = 0;
    for (int k = threadIdx.x; k < N; k += 1024)
        sum += y[k] * y[k];
    sum = cub::BlockReduce<float, 1024>().Sum(sum);
    if (threadIdx.x == 0)
        *norm = sum;
}

__global__ void normalise(float *y, const float *norm) {
    y[blockIdx.x * THREADS + threadIdx.x] /= sqrtf(*norm);
}

// Compiles a kernel with nvcc, and also keeps its text for gs_module_compile.
#define SHARED_SOURCE(...) __VA_ARGS__ static const char damp_source[] = #__VA_ARGS__;
SHARED_SOURCE(__global__ void damp(float *y) { y[blockIdx.x * blockDim.x + threadIdx.x] *= 0.75f; })

static float step_size(int step) {
    return 0.001f * (float)(1 + step % 3);
}

static void time_loop(const Array &x) {
    Array y = make_array(s, {N});
    Array norm = make_array(s, {});
    gs_module *module;
    gs_kernel *kernel;
    gs_plan *plan;
    check(gs_module_compile(s, &module, damp_source, nullptr));
    check(gs_module_kernel(module, &kernel, "damp"));
    auto four_steps = [&](float dt) {
        const gs_launch_config config = {
            .size = sizeof config, .grid = {N / THREADS}, .block = {THREADS}};
        const gs_arg array = arg("y", y);
        map(s, y, "y + dt * x", {array, arg("x", x), gs_arg_real("dt", dt)});
        check(gs_dot(s, norm.get(), y.get(), y.get(), nullptr));
        map(s, y, "y / sqrt(norm)", {array, arg("norm", norm)});
        check(gs_launch(s, kernel, &config, &array, 1));
    };
    check(gs_plan_begin(s));
    four_steps(0);
    check(gs_plan_end(s, &plan));

    std::vector<std::function<void(float)>> ways = {
        [&](float dt) {
            advance<<<N / THREADS, THREADS, 0, native>>>(data(y), data(x), dt);
            square_norm<<<1, 1024, 0, native>>>(data(norm), data(y));
            normalise<<<N / THREADS, THREADS, 0, native>>>(data(y), data(norm));
            damp<<<N / THREADS, THREADS, 0, native>>>(data(y));
        },
        [&](float dt) {
            check(gs_plan_set(plan, gs_arg_real("dt", dt)));
            check(gs_plan_run(s, plan));
        },
        four_steps};
    std::vector<Work> loops;
    std::vector<float> results;
    for (const auto &way : ways) {
        loops.push_back([&] {
            check(gs_fill(s, y.get(), gs_arg_int(nullptr, 1)));
            for (int step = 0; step < STEPS; step += 4)
                way(step_size(step));
            results.push_back(0);
            check(gs_array_read(s, &results.back(), sizeof(float), norm.get()));
            require(std::fabs(results.back() / results[0] - 1) < 1e-4, "the time loop is wrong");
        });
    }
    std::vector<double> seconds = medians(loops, 7, wall_seconds);
    for (int k = 1; k < 3; k++)
        std::printf("%d steps, %-17s %7.1f ms   %.2fx the time of raw launches (%.1f ms)\n", STEPS,
                    k == 1 ? "as a plan" : "call by call", seconds[k] * 1e3,
                    seconds[k] / seconds[0], seconds[0] * 1e3);
    gs_plan_release(plan);
    gs_module_release(module);
}

int main() {
    check(gs_stream_create(&s, "cuda", nullptr));
    native = (cudaStream_t)gs_stream_native(s);
    Array x = make_array(s, {N});
    check(gs_random_uniform(s, x.get(), 1, 0, 1, nullptr));
    small_sum(x);
    time_loop(x);
}
