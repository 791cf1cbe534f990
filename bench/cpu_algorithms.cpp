// Times filter, sort, scatter-add, histogram, transpose, windows and narrow scans of 2^24 floats on
// the cpu. The peers are Thrust's OpenMP system, and the fastest of the usual ways to call NumPy
// and SciPy. That includes NumPy's default sorts, which unlike ours are not stable. Each row is
// verified against Thrust's result before it is timed.
//
//   cpu_algorithms PYTHON numpy_peer.py [WORD]
#include "numpy.hpp"

#include <cmath>
#include <cstring>
#include <thrust/copy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/tabulate.h>

constexpr int64_t N = 1 << 24;
constexpr int64_t SIDE = 1 << 12;
constexpr int64_t BINS = 256;
constexpr int64_t PARTS = 64;

struct Row {
    std::string name;
    Work ours, thrust; // into `got` and into `expected`
    std::vector<std::string> python;
    double tolerance;
    bool times_thrust = true; // false where its loop is only a reference, which nobody would use
};

static gs_stream *s;
static Array x, y, got, expected;
static const auto &omp = thrust::omp::par;

template <class F>
static void for_each_index(int64_t count, F work) {
    thrust::for_each_n(omp, thrust::counting_iterator<int64_t>(0), count, work);
}

static void add_ordering_rows(std::vector<Row> &rows) {
    const float *a = data(x);
    const float *b = data(y);
    float *out = data(expected);
    Array dst = view(got, {N});
    Array moved = view(got, {N}, N);
    rows.push_back({
        .name = "filter, half kept",
        .ours =
            [=] {
                check(gs_filter(s, dst.get(), nullptr, x.get(), "x > 1.5f", nullptr, 0, nullptr));
            },
        .thrust = [=] { thrust::copy_if(omp, a, a + N, out, [](float v) { return v > 1.5f; }); },
        .python = {"x[x > 1.5]", "np.compress(x > 1.5, x)"},
        .tolerance = 0,
    });
    rows.push_back({
        .name = "sort keys",
        .ours = [=] { check(gs_sort(s, dst.get(), x.get(), nullptr)); },
        .thrust = [=] { thrust::sort(omp, out, thrust::copy(omp, a, a + N, out)); },
        .python = {"np.sort(x)"},
        .tolerance = 0,
    });
    constexpr int64_t ROW = 200;
    constexpr int64_t ROWS = N / ROW;
    rows.push_back({
        .name = "sort rows of 200",
        .ours =
            [=] {
                const gs_sort_options options = {.size = sizeof options, .axes = GS_AXIS(1)};
                check(
                    gs_sort(s, matrix(got, ROWS, ROW).get(), matrix(x, ROWS, ROW).get(), &options));
            },
        .thrust =
            [=] {
                for_each_index(ROWS, [=](int64_t row) {
                    float *first = out + row * ROW;
                    std::sort(first, std::copy_n(a + row * ROW, ROW, first));
                });
            },
        .python = {"np.sort(x[: len(x) // 200 * 200].reshape(-1, 200))"},
        .tolerance = 0,
    });
    rows.push_back({
        .name = "sort pairs",
        .ours = [=] { check(gs_sort_pairs(s, dst.get(), moved.get(), x.get(), y.get(), nullptr)); },
        .thrust =
            [=] {
                thrust::copy(omp, b, b + N, out + N);
                thrust::stable_sort_by_key(omp, out, thrust::copy(omp, a, a + N, out), out + N);
            },
        .python = {"k = np.argsort(x); x[k], y[k]"},
        .tolerance = 0,
    });
    rows.push_back({
        .name = "transpose 4096x4096",
        .ours =
            [] {
                check(gs_transpose(s, view(got, {SIDE, SIDE}).get(), view(x, {SIDE, SIDE}).get(),
                                   nullptr));
            },
        .thrust =
            [=] {
                thrust::tabulate(omp, out, out + N,
                                 [=](int64_t k) { return a[k % SIDE * SIDE + k / SIDE]; });
            },
        .python = {"np.copyto(z.reshape(4096, -1), x.reshape(4096, -1).T)"},
        .tolerance = 0,
    });
}

// Thrust has no scatter-add, so a serial loop stands in.
static Row scatter_add_row(NumPy &numpy) {
    constexpr int64_t POSITIONS = 1 << 20;
    Array indices = make_array(s, {N}, GS_I64);
    Array sums = view(got, {POSITIONS});
    check(gs_random_integers(s, indices.get(), 3, 0, POSITIONS - 1, nullptr));
    numpy.seconds("indices = np.random.default_rng(3).integers(0, 2**20, len(x))");
    return {
        .name = "scatter-add into 2^20",
        .ours =
            [=] {
                check(gs_fill(s, sums.get(), gs_arg_real(nullptr, 0)));
                check(gs_scatter_add(s, sums.get(), x.get(), indices.get(), nullptr));
            },
        .thrust =
            [=] {
                float *out = data(expected);
                const float *in = data(x);
                const int64_t *index = data<int64_t>(indices);
                std::fill_n(out, POSITIONS, 0.0f);
                for (int64_t k = 0; k < N; k++)
                    out[index[k]] += in[k];
            },
        .python = {"np.add.at(np.zeros(2**20, 'f4'), indices, x)",
                   "np.bincount(indices, x, 2**20)"},
        .tolerance = 2e-6,
    };
}

// Thrust has no histogram but by sorting; counters for each part of the array are far faster.
static Row histogram_row(const std::string &name, const Array &values, const std::string &python) {
    return {
        .name = "histogram, " + name,
        .ours =
            [=] { check(gs_histogram(s, view(got, {BINS}).get(), values.get(), 0, 4, nullptr)); },
        .thrust =
            [=] {
                std::vector<int> counts(PARTS * BINS);
                for_each_index(PARTS, [in = data(values), own = counts.data()](int64_t part) {
                    for (int64_t k = part * N / PARTS; k < (part + 1) * N / PARTS; k++)
                        if (in[k] >= 0 && in[k] < 4)
                            own[part * BINS + (int)(in[k] * (BINS / 4.0f))]++;
                });
                std::fill_n(data(expected), BINS, 0.0f);
                for (int64_t k = 0; k < PARTS * BINS; k++)
                    data(expected)[k % BINS] += (float)counts[k];
            },
        .python = {"np.histogram(" + python + ", 256, (0, 4))"},
        .tolerance = 0,
    };
}

// Valid windows, so that Thrust's loop has no checks to make.
template <int HEIGHT, int WIDTH, bool POOLS, int64_t COUNT = N>
static Row window_row(const std::string &name, const std::vector<std::string> &python) {
    constexpr int64_t ROWS = HEIGHT > 1 ? SIDE : 1;
    constexpr int64_t COLS = COUNT / ROWS;
    constexpr bool IS_LARGE = HEIGHT * WIDTH > 100;
    constexpr int64_t DOWN = ROWS - HEIGHT + 1;
    constexpr int64_t ACROSS = COLS - WIDTH + 1;
    Array src = view(x, {ROWS, COLS});
    Array dst = view(got, {DOWN, ACROSS});
    Array filter = view(y, {HEIGHT, WIDTH});
    const float *a = data(x);
    const float *weights = data(y);
    auto window = [=](int64_t k) {
        float sum = 0;
        for (int r = 0; r < HEIGHT; r++)
            for (int c = 0; c < WIDTH; c++)
                sum += a[(HEIGHT > 1 ? k / ACROSS * COLS + k % ACROSS : k) + r * COLS + c] *
                       (POOLS ? 1 : weights[r * WIDTH + c]);
        return sum;
    };
    return {
        .name = name,
        .ours =
            [=] {
                const int64_t window[] = {HEIGHT, WIDTH};
                check(POOLS ? gs_pool(s, dst.get(), src.get(), GS_POOL_SUM, 2, window, nullptr)
                            : gs_correlate(s, dst.get(), src.get(), filter.get(), nullptr));
            },
        .thrust =
            [=] { thrust::tabulate(omp, data(expected), data(expected) + DOWN * ACROSS, window); },
        .python = python,
        .tolerance = IS_LARGE ? 2e-5 : 2e-6,
        .times_thrust = !IS_LARGE,
    };
}

template <int TAPS>
static Row line_row() {
    const std::string filter = "y[:" + std::to_string(TAPS) + "]";
    return window_row<1, TAPS, false>("correlate " + std::to_string(TAPS),
                                      {"np.correlate(x, " + filter + ")",
                                       "ndimage.correlate1d(x, " + filter + ", output=z)",
                                       "signal.oaconvolve(x, " + filter + ")"});
}

// Thrust's scans are serial on this system, so a plain loop stands in down the columns.
static Row scan_row(int axis) {
    const float *a = data(x);
    float *out = data(expected);
    Work down = [=] {
        double sums[2] = {};
        for (int64_t k = 0; k < N; k += 2) {
            sums[0] += a[k];
            sums[1] += a[k + 1];
            out[k] = (float)sums[0];
            out[k + 1] = (float)sums[1];
        }
    };
    Work along = [=] {
        for_each_index(N / 2, [=](int64_t k) {
            out[2 * k] = a[2 * k];
            out[2 * k + 1] = a[2 * k] + a[2 * k + 1];
        });
    };
    return {
        .name = "scan axis " + std::to_string(axis) + " of 2^23x2",
        .ours =
            [=] {
                const gs_scan_options options = {.size = sizeof options, .axes = GS_AXIS(axis)};
                check(gs_scan(s, view(got, {N / 2, 2}).get(), view(x, {N / 2, 2}).get(), GS_SUM,
                              &options));
            },
        .thrust = axis ? along : down,
        .python = {"np.cumsum(x.reshape(-1, 2), " + std::to_string(axis) +
                   ", out=z.reshape(-1, 2))"},
        .tolerance = 2e-6,
    };
}

static void report(const Row &row, NumPy &numpy) {
    std::fill_n(data(got), 2 * N, -1.0f);
    std::fill_n(data(expected), 2 * N, -1.0f);
    row.ours();
    row.thrust();
    for (int64_t k = 0; k < 2 * N; k++)
        if (!(std::fabs(data(got)[k] - data(expected)[k]) <=
              row.tolerance * std::fabs(data(expected)[k])))
            require(false, row.name + " gave a wrong result");
    std::string best;
    double least = INFINITY;
    for (const std::string &statement : row.python) {
        const double seconds = numpy.seconds(statement);
        if (seconds < least) {
            least = seconds;
            best = statement;
        }
    }
    std::vector<Work> works = {row.ours, nullptr};
    if (row.times_thrust)
        works.push_back(row.thrust);
    std::vector<double> seconds = medians(works, least > 0.25 ? 3 : 7, [&](const Work &work) {
        if (!work)
            return numpy.seconds(best);
        // Run it once untimed, because the threads fell asleep during Python's turn.
        work();
        return wall_seconds(work);
    });
    std::printf("%-24s %7.1f", row.name.c_str(), seconds[0] * 1e3);
    for (size_t peer = 1; peer < seconds.size(); peer++)
        std::printf("  %6.2fx (%6.1f)", seconds[peer] / seconds[0], seconds[peer] * 1e3);
    std::printf("\n");
}

int main(int argc, char **argv) {
    require(argc >= 3, "usage: cpu_algorithms PYTHON numpy_peer.py [WORD]");
    NumPy numpy(argv[1], argv[2], N);
    gs_device_info device = {.size = sizeof device};
    check(gs_stream_create(&s, "cpu", nullptr));
    check(gs_device_query("cpu", &device));
    x = make_array(s, {N});
    y = make_array(s, {N});
    got = make_array(s, {2 * N});
    expected = make_array(s, {2 * N});
    Array ones = make_array(s, {N});
    check(gs_random_uniform(s, x.get(), 1, 0, 3, nullptr));
    check(gs_random_uniform(s, y.get(), 2, 0, 3, nullptr));
    check(gs_fill(s, ones.get(), gs_arg_real(nullptr, 1)));
    numpy.seconds("ones = np.ones_like(x)");

    std::vector<Row> rows;
    add_ordering_rows(rows);
    rows.insert(
        rows.end(),
        {scatter_add_row(numpy), histogram_row("uniform", x, "x"),
         histogram_row("one bin", ones, "ones"),
         window_row<1, 3, true>("pool 3", {"np.add(x[:-2], x[1:-1], out=z[2:]); z[2:] += x[2:]",
                                           "ndimage.uniform_filter1d(x, 3, output=z)"}),
         line_row<4>(), line_row<7>(), line_row<31>(),
         window_row<5, 5, false>(
             "correlate 5x5",
             {"ndimage.correlate(x.reshape(4096, -1), y[:25].reshape(5, 5), z.reshape(4096, -1))"}),
         window_row<1, 2001, false, 1 << 20>("correlate 2001, of 2^20",
                                             {"np.correlate(x[: 2**20], y[:2001])",
                                              "signal.oaconvolve(x[: 2**20], y[:2001], 'valid')"}),
         window_row<21, 21, true, 1 << 22>(
             "pool 21x21, of 2^22", {"ndimage.uniform_filter(x[: 2**22].reshape(4096, -1), 21)"}),
         scan_row(0), scan_row(1)});
    std::printf("%s, %d threads, %s, 2^24 f32\n%-24s %7s  %-16s  %s\n", device.model,
                device.processors, device.instructions, "", "ms", "NumPy, SciPy (ms)",
                "Thrust (ms)");
    for (const Row &row : rows)
        if (row.name.find(argc > 3 ? argv[3] : "") != std::string::npos)
            report(row, numpy);
}
