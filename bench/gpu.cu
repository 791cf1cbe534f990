// Times maps, sums and scans of 2^28 floats on a GPU, beside CUB and cuBLAS. Each row is verified
// against double precision before it is timed. rows.cuh has the usage.
#include "rows.cuh"

#include <cublas_v2.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

static cublasHandle_t blas;

struct Product {
    const float *a, *b;
    __host__ __device__ double operator()(int k) const {
        return (double)a[k] * (b ? b[k] : 1);
    }
};

static auto products(const float *a, const float *b) {
    return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Product{a, b});
}

static bool is_total_right(const float *a, const float *b) {
    double total = thrust::reduce(thrust::cuda::par.on(native), products(a, b), products(a, b) + N);
    return all_near(1, 1e-6, [=] __device__(int) { return total; });
}

static bool is_scan_right() {
    Array exact = make_array(s, {N}, GS_F64);
    double *sums = data<double>(exact);
    thrust::inclusive_scan(thrust::cuda::par.on(native), products(data(x), nullptr),
                           products(data(x), nullptr) + N, sums);
    return all_near(N, 2e-6, [=] __device__(int k) { return sums[k]; });
}

// Each thread adds a run of up to 1024 values along the axis, in double precision.
__global__ void sum_slowly(double *sums, const float *in, int results, int length, int result_step,
                           int step) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int result = thread % results;
    double sum = 0;
    for (int k = thread / results * 1024, end = min(k + 1024, length); k < end; k++)
        sum += in[result * result_step + k * step];
    atomicAdd(sums + result, sum);
}

static bool is_axis_sum_right(int rows, int cols, int axis) {
    int results = axis ? rows : cols;
    int length = axis ? cols : rows;
    Array exact = make_array(s, {results}, GS_F64);
    double *sums = data<double>(exact);
    cudaMemsetAsync(sums, 0, results * sizeof *sums, native);
    const int threads = results * ((length + 1023) / 1024);
    sum_slowly<<<threads / 256 + 1, 256, 0, native>>>(sums, data(x), results, length,
                                                      axis ? cols : 1, axis ? 1 : cols);
    return all_near(results, 2e-6, [=] __device__(int k) { return sums[k]; });
}

static bool is_broadcast_right(int rows, int cols) {
    const float *column = data(x);
    const float *row = data(y);
    return all_near(rows * cols, 0,
                    [=] __device__(int k) { return column[k / cols] + row[k % cols]; });
}

struct Saxpy {
    __host__ __device__ float operator()(float a, float b) const {
        return 0.5f * a + b;
    }
};

struct Sine {
    __host__ __device__ float operator()(float a) const {
        return sinf(a);
    }
};

struct Expected {
    const float *a, *b;
    __device__ double operator()(int k) const {
        return b ? 0.5 * a[k] + b[k] : sin((double)a[k]);
    }
};

static std::vector<Row> flat_rows() {
    const double array_bytes = 4.0 * N;
    static const float half = 0.5f;
    static size_t scratch_bytes = gs_array_count(scratch.get()) * sizeof(float);
    Array one = matrix(z, 1, 1);
    Array first(nullptr, gs_array_release);
    gs_array *total;
    check(gs_array_reshape(&total, one.get(), 0, nullptr));
    first.reset(total, gs_array_release);
    return {
        {
            .name = "saxpy",
            .bytes = 3 * array_bytes,
            .input_bytes = 2 * array_bytes,
            .ours =
                [] {
                    map(s, z, "a * x + y", {gs_arg_real("a", 0.5), arg("x", x), arg("y", y)});
                },
            .is_right =
                [] {
                    return all_near(N, 1e-7, Expected{data(x), data(y)});
                },
            .peers = {{"CUB",
                       [] {
                           cub::DeviceTransform::Transform(cuda::std::make_tuple(data(x), data(y)),
                                                           data(z), N, Saxpy{}, native);
                       }},
                      {"cuBLAS", [] { cublasSaxpy(blas, N, &half, data(x), 1, data(z), 1); }}},
        },
        {
            .name = "sinf",
            .bytes = 2 * array_bytes,
            .input_bytes = array_bytes,
            .ours = [] { map(s, z, "sinf(x)", {arg("x", x)}); },
            .is_right =
                [] {
                    return all_near(N, 3e-7, Expected{data(x), nullptr});
                },
            .peers = {{"CUB",
                       [] {
                           cub::DeviceTransform::Transform(data(x), data(z), N, Sine{}, native);
                       }}},
        },
        {
            .name = "sum",
            .bytes = array_bytes,
            .input_bytes = array_bytes,
            .ours = [=] { check(gs_reduce(s, first.get(), x.get(), GS_SUM, nullptr)); },
            .is_right = [] { return is_total_right(data(x), nullptr); },
            .peers = {{"CUB",
                       [] {
                           cub::DeviceReduce::Sum(data(scratch), scratch_bytes, data(x), data(z), N,
                                                  native);
                       }}},
        },
        {
            .name = "dot",
            .bytes = 2 * array_bytes,
            .input_bytes = 2 * array_bytes,
            .ours = [=] { check(gs_dot(s, first.get(), x.get(), y.get(), nullptr)); },
            .is_right = [] { return is_total_right(data(x), data(y)); },
            .peers = {{"cuBLAS",
                       [] {
                           cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
                           cublasSdot(blas, N, data(x), 1, data(y), 1, data(z));
                           cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
                       }}},
        },
        {
            .name = "scan",
            .bytes = 2 * array_bytes,
            .input_bytes = array_bytes,
            .ours = [] { check(gs_scan(s, z.get(), x.get(), GS_SUM, nullptr)); },
            .is_right = is_scan_right,
            .peers = {{"CUB",
                       [] {
                           cub::DeviceScan::InclusiveSum(data(scratch), scratch_bytes, data(x),
                                                         data(z), N, native);
                       }}},
        },
    };
}

static void add_shape_rows(std::vector<Row> &all, int rows, int cols) {
    const double bytes = 4.0 * rows * cols;
    Array src = matrix(x, rows, cols);
    Array dst = matrix(z, rows, cols);
    Array column = matrix(x, rows, 1);
    Array row = matrix(y, 1, cols);
    all.push_back({
        .name = "broadcast " + shape_name(rows, cols),
        .bytes = bytes + 4.0 * (rows + cols),
        .input_bytes = bytes,
        .ours =
            [=] {
                map(s, dst, "c + r", {arg("c", column), arg("r", row)});
            },
        .is_right = [=] { return is_broadcast_right(rows, cols); },
    });
    for (int axis = 0; axis < 2; axis++) {
        Array sums = axis ? matrix(z, rows, 1) : matrix(z, 1, cols);
        all.push_back({
            .name = "sum axis " + std::to_string(axis) + " of " + shape_name(rows, cols),
            .bytes = bytes + 4.0 * (axis ? rows : cols),
            .input_bytes = bytes,
            .ours = [=] { sum_axis(s, sums, src, axis); },
            .is_right = [=] { return is_axis_sum_right(rows, cols, axis); },
        });
    }
}

// Counts through the matrix with the scanned axis fastest.
struct AlongAxis {
    int rows, cols, axis;
    __host__ __device__ int operator()(int k) const {
        return axis ? k : k % rows * cols + k / rows;
    }
};

struct LineOf {
    int length;
    __host__ __device__ int operator()(int k) const {
        return k / length;
    }
};

static bool is_axis_scan_right(int rows, int cols, int axis, int skip) {
    Array exact = make_array(s, {N}, GS_F64);
    double *sums = data<double>(exact);
    thrust::counting_iterator<int> first(0);
    auto order = thrust::make_transform_iterator(first, AlongAxis{rows, cols, axis});
    auto lines = thrust::make_transform_iterator(first, LineOf{axis ? cols : rows});
    thrust::inclusive_scan_by_key(
        thrust::cuda::par.on(native), lines, lines + rows * cols,
        thrust::make_permutation_iterator(products(data(x) + skip, nullptr), order),
        thrust::make_permutation_iterator(sums, order));
    return all_near(
        rows * cols, 2e-6, [=] __device__(int k) { return sums[k]; }, skip);
}

static void add_scan_rows(std::vector<Row> &all, int rows, int cols, int skip) {
    Array src = view(x, {rows, cols}, skip);
    Array dst = view(z, {rows, cols}, skip);
    for (int axis = 0; axis < 2; axis++) {
        const gs_scan_options options = {.size = sizeof options, .axes = GS_AXIS(axis)};
        all.push_back({
            .name = "cumsum axis " + std::to_string(axis) + " of " + shape_name(rows, cols) +
                    (skip ? ", unaligned" : ""),
            .bytes = 8.0 * rows * cols,
            .input_bytes = 4.0 * rows * cols,
            .ours = [=] { check(gs_scan(s, dst.get(), src.get(), GS_SUM, &options)); },
            .is_right = [=] { return is_axis_scan_right(rows, cols, axis, skip); },
        });
    }
}

static std::vector<Row> make_rows() {
    require(!cublasCreate(&blas) && !cublasSetStream(blas, native), "cuBLAS did not start");
    std::vector<Row> rows = flat_rows();
    for (auto [r, c] : {std::pair{16384, 16384}, {1 << 25, 8}, {8, 1 << 25}, {2684354, 100}})
        add_shape_rows(rows, r, c);
    // Odd widths allow no wide accesses.
    add_shape_rows(rows, N / 33, 33);
    for (auto [r, c] :
         {std::pair{16384, 16384}, {16383, 16383}, {N / 33, 33}, {N / 3, 3}, {N / 2, 2}})
        add_scan_rows(rows, r, c, 0);
    add_scan_rows(rows, N / 2 - 1, 2, 1);
    return rows;
}

int main(int argc, char **argv) {
    run_rows(argc, argv, N / 16, make_rows);
}
