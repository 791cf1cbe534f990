// Times matrix products on the cpu in three ways: OpenBLAS called directly, gs_matmul as it chooses
// to do them, and gs_matmul on a stream with its own thread count, which forces our own kernel.
// Each result is compared with OpenBLAS's before it is timed.
#include "common.hpp"

#include <array>
#include <cblas.h>
#include <cmath>
#include <thread>

static gs_stream *s, *own;

// The idle threads of OpenBLAS and of OpenMP spin for a while, which would slow each other down.
static double seconds_each(const Work &work) {
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    const int calls = (int)std::ceil(0.05 / wall_seconds(work));
    return wall_seconds([&] {
               for (int k = 0; k < calls; k++)
                   work();
           }) /
           calls;
}

static void report(int m, int n, int k) {
    const Array a = make_array(s, {m, k});
    const Array b = make_array(s, {k, n});
    const Array got = make_array(s, {m, n});
    const Array expected = make_array(s, {m, n});
    check(gs_random_uniform(s, a.get(), 1, 0, 1, nullptr));
    check(gs_random_uniform(s, b.get(), 2, 0, 1, nullptr));
    const std::vector<Work> works = {
        [&] {
            if (n == 1)
                cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, data(a), k, data(b), 1, 0,
                            data(expected), 1);
            else
                cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, data(a), k,
                            data(b), n, 0, data(expected), n);
        },
        [&] { check(gs_matmul(s, got.get(), a.get(), b.get(), nullptr)); },
        [&] { check(gs_matmul(own, got.get(), a.get(), b.get(), nullptr)); }};
    works[0]();
    for (int way = 1; way < 3; way++) {
        check(gs_fill(s, got.get(), gs_arg_real(nullptr, NAN)));
        works[way]();
        for (int64_t at = 0; at < (int64_t)m * n; at++)
            require(std::fabs(data(got)[at] / data(expected)[at] - 1) < 1e-4, "a wrong product");
    }
    const std::vector<double> seconds = medians(works, 7, seconds_each);
    std::printf("%-20s %9.1f %9.2fx %9.2fx\n", (shape_name(m, n) + "x" + std::to_string(k)).c_str(),
                2e-9 * m * n * k / seconds[0], seconds[0] / seconds[1], seconds[0] / seconds[2]);
}

int main() {
    gs_device_info device = {.size = sizeof device};
    check(gs_device_query("cpu", &device));
    const gs_stream_options threads = {.size = sizeof threads, .cpu_threads = device.processors};
    check(gs_stream_create(&s, "cpu", nullptr));
    check(gs_stream_create(&own, "cpu", &threads));
    std::printf("%s, %d threads, f32; %s\n%-20s %9s %10s %10s\n", device.model, device.processors,
                openblas_get_config(), "m x n x k", "GFLOP/s", "gs_matmul", "our kernel");
    const std::vector<std::array<int, 3>> sizes = {{400, 400, 400},    {1024, 1024, 1024},
                                                   {2049, 2049, 2049}, {64, 64, 65536},
                                                   {4096, 4096, 128},  {8192, 1, 8192}};
    for (const auto &[m, n, k] : sizes)
        report(m, n, k);
}
