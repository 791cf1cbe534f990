// Times filter, reduce by key, sort, histogram, transpose and windows on a GPU, beside CUB. A row
// marked "odd" has odd extents, and its arrays start one element past an aligned address: that is
// what a `skip` of 1 means below. rows.cuh has the usage.
#include "rows.cuh"

#include <thrust/equal.h>

static Array spare[3]; // for the peers' results, and for values

static size_t scratch_bytes() {
    return gs_array_count(scratch.get()) * sizeof(float);
}

static std::string named(const std::string &name, int skip) {
    return skip ? name + ", odd" : name;
}

// A flat part of an array, as another 32-bit type.
static Array part(const Array &whole, int64_t count, int skip, gs_dtype dtype = GS_F32) {
    gs_array *made;
    check(gs_array_wrap(s, &made, data(whole) + skip, dtype, 1, &count, nullptr));
    return {made, gs_array_release};
}

static bool same_bits(const void *a, const void *b, int count) {
    return thrust::equal(thrust::cuda::par.on(native), (const unsigned *)a,
                         (const unsigned *)a + count, (const unsigned *)b);
}

template <class T>
static T fetch(const T *value) {
    T host;
    cudaMemcpyAsync(&host, value, sizeof host, cudaMemcpyDeviceToHost, native);
    cudaStreamSynchronize(native);
    return host;
}

struct IsLarge {
    __device__ bool operator()(float a) const {
        return a > 1.5f;
    }
};

static Row filter_row(int skip) {
    const int n = N - 3 * skip;
    Array src = part(x, n, skip);
    Array dst = part(z, n, skip);
    Array count = make_array(s, {}, GS_I64);
    Work peer = [=] {
        size_t bytes = scratch_bytes();
        cub::DeviceSelect::If(data(scratch), bytes, data(src), data(spare[0]) + skip,
                              data<int>(spare[1]), n, IsLarge{}, native);
    };
    return {
        .name = named("filter, half kept", skip),
        .bytes = 6.0 * n,
        .input_bytes = 4.0 * n,
        .ours =
            [=] {
                const gs_select_options options = {.size = sizeof options, .count = count.get()};
                check(
                    gs_filter(s, dst.get(), nullptr, src.get(), "x > 1.5f", nullptr, 0, &options));
            },
        .is_right =
            [=] {
                peer();
                const int kept = fetch(data<int>(spare[1]));
                return fetch(data<int64_t>(count)) == kept &&
                       same_bits(data(dst), data(spare[0]) + skip, kept);
            },
        .peers = {{"CUB", peer}},
    };
}

// The values are integers, so that the order of CUB's additions does not show.
static Row runs_row(const Array &keys, const Array &values, int run_length) {
    const int runs = N / run_length;
    Array sums = part(z, runs, 0, GS_U32);
    Array heads = part(spare[2], runs, 0, GS_I32);
    Array count = make_array(s, {}, GS_I64);
    Work peer = [=] {
        size_t bytes = scratch_bytes();
        cub::DeviceReduce::ReduceByKey(data(scratch), bytes, data<int>(keys), data<int>(spare[1]),
                                       data<unsigned>(values), data<unsigned>(spare[0]),
                                       data<int>(spare[1]) + runs, cuda::std::plus<>{}, N, native);
    };
    return {
        .name = "reduce by key, runs of " + std::to_string(run_length),
        .bytes = 8.0 * N + 8.0 * runs,
        .input_bytes = 8.0 * N,
        .ours =
            [=] {
                const gs_select_options options = {.size = sizeof options, .count = count.get()};
                check(gs_reduce_by_key(s, heads.get(), sums.get(), nullptr, keys.get(),
                                       values.get(), GS_SUM, &options));
            },
        .is_right =
            [=] {
                peer();
                return fetch(data<int64_t>(count)) == runs &&
                       same_bits(data(sums), data(spare[0]), runs) &&
                       same_bits(data(heads), data(spare[1]), runs);
            },
        .peers = {{"CUB", peer}},
    };
}

// The rate counts one read and one write of each key and value. So the keys per second are an
// eighth of it, or a sixteenth for pairs.
template <class Key>
static Row sort_row(const std::string &name, const Array &keys, int log_count, bool pairs,
                    int skip) {
    const int n = (1 << log_count) - 3 * skip;
    const gs_dtype dtype = gs_array_dtype(keys.get());
    Array src = part(keys, n, skip, dtype);
    Array dst = part(z, n, skip, dtype);
    Array values = part(y, n, skip);
    Array moved = part(spare[2], n, skip);
    Work peer = [=] {
        size_t bytes = scratch_bytes();
        if (pairs)
            cub::DeviceRadixSort::SortPairs(data(scratch), bytes, data<Key>(src),
                                            data<Key>(spare[0]) + skip, data(values),
                                            data(spare[1]) + skip, n, 0, 32, native);
        else
            cub::DeviceRadixSort::SortKeys(data(scratch), bytes, data<Key>(src),
                                           data<Key>(spare[0]) + skip, n, 0, 32, native);
    };
    return {
        .name = named((pairs ? "sort pairs 2^" : "sort keys 2^") + std::to_string(log_count) + " " +
                          name,
                      skip),
        .bytes = (pairs ? 16.0 : 8.0) * n,
        .input_bytes = (pairs ? 8.0 : 4.0) * n,
        .ours =
            [=] {
                check(pairs ? gs_sort_pairs(s, dst.get(), moved.get(), src.get(), values.get(),
                                            nullptr)
                            : gs_sort(s, dst.get(), src.get(), nullptr));
            },
        .is_right =
            [=] {
                peer();
                return same_bits(data(dst), data(spare[0]) + skip, n) &&
                       (!pairs || same_bits(data(moved), data(spare[1]) + skip, n));
            },
        .peers = {{"CUB", peer}},
    };
}

// The bins are 1 wide, so that CUB's rounding cannot move a value to another.
template <class T>
static Row histogram_row(const std::string &name, const Array &values, int skip) {
    const int n = N - 3 * skip;
    Array src = part(values, n, skip, gs_array_dtype(values.get()));
    Array counts = part(z, 256, 0, GS_I32);
    Work peer = [=] {
        size_t bytes = scratch_bytes();
        cub::DeviceHistogram::HistogramEven(data(scratch), bytes, data<T>(src), data<int>(spare[0]),
                                            257, (T)0, (T)256, n, native);
    };
    return {
        .name = named("histogram " + name, skip),
        .bytes = 4.0 * n,
        .input_bytes = 4.0 * n,
        .ours = [=,
                 held =
                     values] { check(gs_histogram(s, counts.get(), src.get(), 0, 256, nullptr)); },
        .is_right =
            [=] {
                peer();
                return same_bits(data(counts), data(spare[0]), 256);
            },
        .peers = {{"CUB", peer}},
    };
}

struct Transposed {
    const float *in;
    int rows, cols;
    __device__ double operator()(int k) const {
        return in[k % rows * cols + k / rows];
    }
};

static Row transpose_row(int rows, int cols, int skip) {
    Array src = view(x, {rows, cols}, skip);
    Array dst = view(z, {cols, rows}, skip);
    return {
        .name = named("transpose " + shape_name(rows, cols), skip),
        .bytes = 8.0 * rows * cols,
        .input_bytes = 4.0 * rows * cols,
        .ours = [=] { check(gs_transpose(s, dst.get(), src.get(), nullptr)); },
        .is_right =
            [=] {
                return all_near(rows * cols, 0, Transposed{data(src), rows, cols}, skip);
            },
    };
}

// The expected result of a window. It is centred, with zeros beyond the ends, unless it has a step;
// then it stays inside. If `weights` is null, they are all 1.
struct Window {
    int rows, cols, height, width, step;
    const float *in, *weights;

    __device__ double operator()(int k) const {
        const int top = k / cols - height / 2;
        const int left = step > 1 ? k * step : k % cols - width / 2;
        double sum = 0;
        for (int r = max(top, 0); r < min(top + height, rows); r++)
            for (int c = max(left, 0); c < min(left + width, cols); c++)
                sum += (double)in[r * cols + c] *
                       (weights ? weights[(r - top) * width + c - left] : 1);
        return sum;
    }
};

enum Method { POOL, CORRELATE, STENCIL };

static Row window_row(const std::string &name, Method method, Window w, int skip) {
    const int results = w.rows * (w.cols / w.step);
    Array src = view(x, {w.rows, w.cols}, skip);
    Array dst = view(z, {w.rows, w.cols / w.step}, skip);
    Array filter = w.height > 1 ? view(y, {w.height, w.width}) : view(y, {w.width});
    w.in = data(src);
    w.weights = method == CORRELATE ? data(y) : nullptr;
    gs_window_options options = {.size = sizeof options,
                                 .boundary = GS_BOUNDARY_ZERO,
                                 .origin = {GS_CENTER, w.height > 1 ? GS_CENTER : 0}};
    if (w.step > 1)
        options = {.size = sizeof options, .boundary = GS_BOUNDARY_VALID, .stride = {w.step}};
    return {
        .name = named(name, skip),
        .bytes = 4.0 * w.rows * w.cols + 4.0 * results,
        .input_bytes = 4.0 * w.rows * w.cols,
        .ours =
            [=] {
                const int64_t width = w.width;
                const gs_stencil_options zero = {.size = sizeof zero, .boundary = GS_BOUNDARY_ZERO};
                const char *box =
                    "x(-1, -1) + x(-1, 0) + x(-1, 1) + x(0, -1) + x(0, 0) + x(0, 1) + "
                    "x(1, -1) + x(1, 0) + x(1, 1)";
                if (method == POOL)
                    check(gs_pool(s, dst.get(), src.get(), GS_POOL_SUM, 1, &width, &options));
                else if (method == CORRELATE)
                    check(gs_correlate(s, dst.get(), src.get(), filter.get(), &options));
                else
                    check(gs_stencil(s, dst.get(), src.get(), box, nullptr, 0, &zero));
            },
        .is_right = [=] { return all_near(results, 2e-6, w, skip); },
    };
}

static Array made_by(const char *code, gs_dtype dtype) {
    Array made = make_array(s, {N}, dtype);
    map(s, made, code, {arg("x", x)});
    return made;
}

static std::vector<Row> make_rows() {
    for (Array &each : spare)
        each = make_array(s, {N});
    static Array bits = make_array(s, {N}, GS_U32);
    check(gs_random_integers(s, bits.get(), 3, 0, UINT32_MAX, nullptr));
    const Array spread = made_by("x * 85.3f", GS_F32);
    const Array level = made_by("100.5f", GS_F32);
    std::vector<Row> rows = {filter_row(0), filter_row(1),
                             runs_row(made_by("i / 64", GS_I32), bits, 64)};
    for (bool pairs : {false, true}) {
        for (int log_count : {28, 20}) {
            rows.push_back(sort_row<unsigned>("u32", bits, log_count, pairs, 0));
            rows.push_back(sort_row<float>("f32", x, log_count, pairs, 0));
        }
        rows.push_back(sort_row<unsigned>("u32", bits, 28, pairs, 1));
    }
    rows.push_back(histogram_row<float>("f32, uniform", spread, 0));
    rows.push_back(histogram_row<float>("f32, uniform", spread, 1));
    rows.push_back(histogram_row<float>("f32, one bin", level, 0));
    rows.push_back(histogram_row<int>("i32, uniform", made_by("x * 85.3f", GS_I32), 0));
    rows.push_back(histogram_row<int>("i32, one bin", made_by("100", GS_I32), 0));
    rows.push_back(transpose_row(16384, 16384, 0));
    rows.push_back(transpose_row(16383, 16381, 1));
    rows.push_back(transpose_row(N / 3, 3, 0));
    rows.push_back(transpose_row(3, N / 3, 0));
    for (int skip : {0, 1}) {
        const int n = N - 3 * skip;
        const int side = 16384 - skip;
        rows.push_back(window_row("window: pool 3", POOL,
                                  {.rows = 1, .cols = n, .height = 1, .width = 3, .step = 1},
                                  skip));
        rows.push_back(window_row("window: pool 3, stride 3", POOL,
                                  {.rows = 1, .cols = n, .height = 1, .width = 3, .step = 3},
                                  skip));
        for (int taps : {4, 7, 31})
            rows.push_back(window_row("window: correlate " + std::to_string(taps), CORRELATE,
                                      {.rows = 1, .cols = n, .height = 1, .width = taps, .step = 1},
                                      skip));
        rows.push_back(window_row("window: correlate 5x5", CORRELATE,
                                  {.rows = side, .cols = side, .height = 5, .width = 5, .step = 1},
                                  skip));
    }
    rows.push_back(window_row("stencil 3x3", STENCIL,
                              {.rows = 16384, .cols = 16384, .height = 3, .width = 3, .step = 1},
                              0));
    return rows;
}

int main(int argc, char **argv) {
    run_rows(argc, argv, (int64_t)N / 2 * 5, make_rows);
    std::fill(std::begin(spare), std::end(spare), nullptr);
}
