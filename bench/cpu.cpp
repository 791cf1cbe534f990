// Times maps, sums and scans of 2^26 floats on the cpu, beside NumPy, Thrust's OpenMP system and a
// plain copy. Each row is verified against double precision before it is timed.
//
//   cpu PYTHON numpy_peer.py
#include "numpy.hpp"

#include <cmath>
#include <cstring>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

constexpr int64_t N = 1 << 26;

struct Row {
    std::string name;
    double bytes;
    Work ours, thrust;
    std::string numpy; // a statement that, like the others, allocates no large result
    int64_t results;
    std::function<double(int64_t)> expected; // called with 0, 1, 2... in order
};

static gs_stream *s;

static void add_axis_rows(std::vector<Row> &all, const Array &x, const Array &z, int64_t rows,
                          int64_t cols) {
    for (int axis = 0; axis < 2; axis++) {
        const int64_t results = axis ? rows : cols;
        const int64_t length = axis ? cols : rows;
        const int64_t result_step = axis ? cols : 1;
        const int64_t step = axis ? 1 : cols;
        Array src = matrix(x, rows, cols);
        Array sums = axis ? matrix(z, rows, 1) : matrix(z, 1, cols);
        const float *in = data(x);
        auto add = [=](int64_t result, auto sum) {
            for (int64_t k = 0; k < length; k++)
                sum += in[result * result_step + k * step];
            return sum;
        };
        // Thrust has no sum along an axis; this is faster than its reduce_by_key.
        Work peer = [=] {
            thrust::tabulate(thrust::omp::par, data(z), data(z) + results,
                             [=](int64_t result) { return add(result, 0.0f); });
        };
        char numpy[128];
        std::snprintf(numpy, sizeof numpy, "x[:%ld].reshape(-1, %ld).sum(%d, out=z[:%ld])",
                      rows * cols, cols, axis, results);
        all.push_back({
            .name = "sum axis " + std::to_string(axis) + " of " + shape_name(rows, cols),
            .bytes = 4.0 * (double)(rows * cols + results),
            .ours = [=] { sum_axis(s, sums, src, axis); },
            .thrust = peer,
            .numpy = numpy,
            .results = results,
            .expected = [=](int64_t result) { return add(result, 0.0); },
        });
    }
}

static std::vector<Row> make_rows(const Array &x, const Array &y, const Array &z) {
    const float *a = data(x);
    const float *b = data(y);
    float *out = data(z);
    const auto &omp = thrust::omp::par;
    auto running = [a, sum = 0.0](int64_t k) mutable { return sum += a[k]; };
    std::vector<Row> rows = {
        {
            .name = "map a * x + y",
            .bytes = 12.0 * N,
            .ours =
                [=] {
                    map(s, z, "a * x + y", {gs_arg_real("a", 0.5), arg("x", x), arg("y", y)});
                },
            .thrust =
                [=] {
                    thrust::transform(omp, a, a + N, b, out,
                                      [](float p, float q) { return 0.5f * p + q; });
                },
            .numpy = "np.multiply(x, 0.5, out=z); z += y",
            .results = N,
            .expected = [=](int64_t k) { return 0.5 * a[k] + b[k]; },
        },
        {
            .name = "map sinf(x)",
            .bytes = 8.0 * N,
            .ours = [=] { map(s, z, "sinf(x)", {arg("x", x)}); },
            .thrust =
                [=] { thrust::transform(omp, a, a + N, out, [](float p) { return std::sin(p); }); },
            .numpy = "np.sin(x, out=z)",
            .results = N,
            .expected = [=](int64_t k) { return std::sin((double)a[k]); },
        },
        {
            .name = "sum",
            .bytes = 4.0 * N,
            .ours = [=] { check(gs_reduce_to_host(s, out, GS_F32, x.get(), GS_SUM, nullptr)); },
            .thrust = [=] { *out = thrust::reduce(omp, a, a + N); },
            .numpy = "x.sum()",
            .results = 1,
            .expected = [=](int64_t) { return thrust::reduce(omp, a, a + N, 0.0); },
        },
        {
            .name = "scan",
            .bytes = 8.0 * N,
            .ours = [=] { check(gs_scan(s, z.get(), x.get(), GS_SUM, nullptr)); },
            .thrust = [=] { thrust::inclusive_scan(omp, a, a + N, out); },
            .numpy = "np.cumsum(x, out=z)",
            .results = N,
            .expected = running,
        },
    };
    for (auto [r, c] :
         {std::pair<int64_t, int64_t>{8192, 8192}, {N / 8, 8}, {8, N / 8}, {N / 100, 100}})
        add_axis_rows(rows, x, z, r, c);
    return rows;
}

static void report(const Row &row, NumPy &numpy, const Array &x, const Array &z) {
    float *out = data(z);
    std::memset(out, 0xff, N * sizeof *out);
    row.ours();
    for (int64_t k = 0; k < row.results; k++) {
        double expected = row.expected(k);
        if (!(std::fabs(out[k] - expected) <= 2e-6 * expected))
            require(false, row.name + " gave a wrong result");
    }
    enum { COPY, OURS, THRUST, NUMPY };
    Work copy = [&] { check(gs_copy(s, z.get(), x.get())); };
    std::vector<double> seconds =
        medians({copy, row.ours, row.thrust, nullptr}, 9, [&](const Work &work) {
            return work ? wall_seconds(work) : numpy.seconds(row.numpy);
        });
    std::printf("%-28s %6.1f %6.1f %7.1f  %5.2fx (%5.1f)  %6.2fx (%5.1f)\n", row.name.c_str(),
                row.bytes / seconds[OURS] * 1e-9, 8.0 * N / seconds[COPY] * 1e-9,
                seconds[OURS] * 1e3, seconds[NUMPY] / seconds[OURS], seconds[NUMPY] * 1e3,
                seconds[THRUST] / seconds[OURS], seconds[THRUST] * 1e3);
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: cpu PYTHON numpy_peer.py");
    NumPy numpy(argv[1], argv[2], N);
    gs_device_info device = {.size = sizeof device};
    check(gs_stream_create(&s, "cpu", nullptr));
    check(gs_device_query("cpu", &device));
    Array x = make_array(s, {N});
    Array y = make_array(s, {N});
    Array z = make_array(s, {N});
    check(gs_random_uniform(s, x.get(), 1, 0, 3, nullptr));
    check(gs_random_uniform(s, y.get(), 2, 0, 3, nullptr));
    std::printf("%s, %d threads, %s, 2^26 f32\n%-28s %6s %6s %7s  %-15s %s\n", device.model,
                device.processors, device.instructions, "", "GB/s", "copy", "ms", "NumPy (ms)",
                "Thrust (ms)");
    for (const Row &row : make_rows(x, y, z))
        report(row, numpy, x, z);
}
