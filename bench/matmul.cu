// Times matrix products on a GPU beside cuBLAS, on normal random data unless a row says otherwise.
// First, every element of our result is checked against cuBLAS in f64, within the bound of
// docs/numerics.md.
//
//   matmul                    every row
//   matmul WORD               the rows whose names start with WORD. It may also describe a
//                             product of its own, as in "f32 plain 9x8x7 tn".
//   matmul WORD SETTINGS...   those rows under each value of GRIDSTRIDE_TUNING. They run as plans,
//                             because reading the settings takes as long as a small product.
#include "common.hpp"

#include <cublas_v2.h>
#include <regex>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

enum Data { NORMAL, POSITIVE, SPREAD };

struct Row {
    gs_dtype dtype;
    int m, n, k;
    gs_matmul_mode mode = GS_MATMUL_AUTO;
    std::string order = "nn"; // "t" for an input that is stored transposed
    int batch = 1;
    Data data = NORMAL;

    std::string name() const {
        const char *const modes[] = {"", " plain", " tf32"};
        const char *const kinds[] = {"", " positive", " spread"};
        return gs_dtype_name(dtype) + std::string(modes[mode]) + " " +
               (batch > 1 ? std::to_string(batch) + " of " : "") + shape_name(m, n) + "x" +
               std::to_string(k) + (order == "nn" ? "" : " " + order) + kinds[data];
    }
};

struct Matrices {
    Array a, b, c; // as they are stored
};

static gs_stream *s;
static cublasHandle_t blas;

static Array as_multiplied(const Array &stored, char order) {
    const int swapped[] = {0, 2, 1};
    gs_array *view;
    if (order == 'n')
        return stored;
    check(gs_array_transpose(&view, stored.get(), swapped));
    return {view, gs_array_release};
}

static Matrices make_matrices(const Row &row, gs_dtype dtype) {
    const auto make = [&](int rows, int cols, char order) {
        return make_array(s, {row.batch, order == 'n' ? rows : cols, order == 'n' ? cols : rows},
                          dtype);
    };
    return {make(row.m, row.k, row.order[0]), make(row.k, row.n, row.order[1]),
            make(row.m, row.n, 'n')};
}

static void fill(const Array &x, Data data, uint64_t seed) {
    check(gs_random_normal(s, x.get(), seed, 0, 1, nullptr));
    if (data == POSITIVE)
        map(s, x, "abs(x)", {arg("x", x)});
    if (data == SPREAD)
        map(s, x, "x * exp2(floor(abs(x) * 7919) % 60 - 30)", {arg("x", x)});
}

static cudaDataType cuda_type_of(gs_dtype dtype) {
    switch (dtype) {
    case GS_F64: return CUDA_R_64F;
    case GS_F32: return CUDA_R_32F;
    case GS_F16: return CUDA_R_16F;
    default: return CUDA_R_16BF;
    }
}

// cuBLAS is column-major, so it is asked for the transposed product.
static void cublas(const Row &row, gs_dtype dtype, const Matrices &x) {
    const float single[] = {1, 0};
    const double wide[] = {1, 0};
    const bool is_wide = dtype == GS_F64;
    const bool ta = row.order[0] == 't';
    const bool tb = row.order[1] == 't';
    const void *one = is_wide ? (const void *)wide : single;
    const void *zero = is_wide ? (const void *)(wide + 1) : single + 1;
    const auto op = [](bool transposes) { return transposes ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const cudaDataType type = cuda_type_of(dtype);
    cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
    if (is_wide)
        compute = CUBLAS_COMPUTE_64F;
    else if (row.mode == GS_MATMUL_TF32)
        compute = CUBLAS_COMPUTE_32F_FAST_TF32;
    const int lda = ta ? row.m : row.k;
    const int ldb = tb ? row.k : row.n;
    const int64_t m = row.m;
    const int64_t n = row.n;
    const int64_t k = row.k;
    cublasStatus_t status;
    if (dtype == GS_F32 && n == 1 && row.batch == 1)
        status = cublasSgemv(blas, op(!ta), lda, ta ? k : m, single, data(x.a), lda, data(x.b), 1,
                             single + 1, data(x.c), 1);
    else if (row.batch == 1)
        status = cublasGemmEx(blas, op(tb), op(ta), n, m, k, one, data(x.b), type, ldb, data(x.a),
                              type, lda, zero, data(x.c), type, n, compute, CUBLAS_GEMM_DEFAULT);
    else
        status = cublasGemmStridedBatchedEx(
            blas, op(tb), op(ta), n, m, k, one, data(x.b), type, ldb, k * n, data(x.a), type, lda,
            m * k, zero, data(x.c), type, n, m * n, row.batch, compute, CUBLAS_GEMM_DEFAULT);
    require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed");
}

template <class F>
static double total(const Array &like, F term) {
    const thrust::counting_iterator<int64_t> first(0);
    return thrust::transform_reduce(thrust::cuda::par.on((cudaStream_t)gs_stream_native(s)), first,
                                    first + gs_array_count(like.get()), term, 0.0,
                                    cuda::std::plus<double>());
}

// The product in f64 (`exact`), and the product of the inputs' magnitudes (`size`).
struct Reference {
    Array exact, size, actual;

    Reference(const Row &row, const Matrices &x) {
        Matrices wide = make_matrices(row, GS_F64);
        check(gs_copy(s, wide.a.get(), x.a.get()));
        check(gs_copy(s, wide.b.get(), x.b.get()));
        exact = wide.c;
        cublas(row, GS_F64, wide);
        map(s, wide.a, "abs(x)", {arg("x", wide.a)});
        map(s, wide.b, "abs(x)", {arg("x", wide.b)});
        size = make_array(s, {row.batch, row.m, row.n}, GS_F64);
        wide.c = size;
        cublas(row, GS_F64, wide);
        actual = make_array(s, {row.batch, row.m, row.n}, GS_F64);
    }

    // Returns the relative root-mean-square error of `c`.
    double error(const Array &c) const {
        check(gs_copy(s, actual.get(), c.get()));
        const double *x = data<double>(actual);
        const double *y = data<double>(exact);
        return sqrt(
            total(c,
                  [=] __device__(int64_t i) -> double { return (x[i] - y[i]) * (x[i] - y[i]); }) /
            total(c, [=] __device__(int64_t i) -> double { return y[i] * y[i]; }));
    }

    // Whether the array that was last given to `error` is within the bound everywhere.
    bool is_within_bound(const Row &row) const {
        const double *x = data<double>(actual);
        const double *y = data<double>(exact);
        const double *z = data<double>(size);
        const double share = (row.k + 16) * (row.dtype == GS_F64 ? 0x1p-52 : 0x1p-24) +
                             (row.mode == GS_MATMUL_TF32 ? 0x1p-10 : 0);
        double rounding = 0;
        if (row.dtype == GS_F16)
            rounding = 0x1p-11;
        else if (row.dtype == GS_BF16)
            rounding = 0x1p-8;
        return !total(exact, [=] __device__(int64_t i) -> double {
            return !(fabs(x[i] - y[i]) <= share * z[i] + rounding * fabs(x[i]));
        });
    }
};

static void report(const Row &row, char **settings) {
    const Matrices x = make_matrices(row, row.dtype);
    fill(x.a, row.data, 1);
    fill(x.b, row.data, 2);
    const Array a = as_multiplied(x.a, row.order[0]);
    const Array b = as_multiplied(x.b, row.order[1]);
    const gs_matmul_options options = {.size = sizeof options, .mode = row.mode};
    gs_plan *plan = nullptr;
    const Work call = [&] { check(gs_matmul(s, x.c.get(), a.get(), b.get(), &options)); };
    const Work ours = *settings ? [&] { check(gs_plan_run(s, plan)); } : call;
    const Work theirs = [&] { cublas(row, row.dtype, x); };
    const Reference reference(row, x);
    theirs();
    const double their_error = reference.error(x.c);
    const int calls = std::clamp((int)(2e-3 / stream_seconds(s, 2, theirs)), 2, 50);
    const int rounds = *settings ? 5 : 15;
    do {
        if (*settings) {
            setenv("GRIDSTRIDE_TUNING", *settings, 1);
            check(gs_plan_begin(s));
            call();
            check(gs_plan_end(s, &plan));
        }
        uint64_t now, peak;
        check(gs_fill(s, x.c.get(), gs_arg_real(nullptr, NAN)));
        check(gs_memory_query(s, nullptr, nullptr));
        ours();
        check(gs_memory_query(s, &now, &peak));
        const double error = reference.error(x.c);
        require(reference.is_within_bound(row), row.name() + " gave a wrong result");
        const std::vector<double> seconds = medians({ours, theirs}, rounds, [&](const Work &work) {
            return stream_seconds(s, calls, work);
        });
        const double flops = 2e-12 * row.batch * row.m * row.n * row.k;
        std::printf("%-30s %8.1f %7.2f %7.2f %6.3fx %8.1e %8.1e %6.1f %s\n", row.name().c_str(),
                    1e6 * seconds[0], flops / seconds[0], flops / seconds[1],
                    seconds[1] / seconds[0], error, their_error, 1e-6 * (peak - now),
                    *settings ? *settings : "");
        std::fflush(stdout);
        gs_plan_release(plan);
        if (*settings)
            settings++;
    } while (*settings);
}

static std::vector<Row> make_rows() {
    return {{.dtype = GS_F32, .m = 4096, .n = 4096, .k = 4096},
            {.dtype = GS_F32, .m = 8192, .n = 8192, .k = 8192},
            {.dtype = GS_F32, .m = 400, .n = 400, .k = 400},
            {.dtype = GS_F32, .m = 640, .n = 640, .k = 640},
            {.dtype = GS_F32, .m = 1024, .n = 1024, .k = 1024},
            {.dtype = GS_F32, .m = 4097, .n = 4097, .k = 4097},
            {.dtype = GS_F32, .m = 8192, .n = 8192, .k = 128},
            {.dtype = GS_F32, .m = 64, .n = 64, .k = 65536},
            {.dtype = GS_F32, .m = 8192, .n = 1, .k = 8192},
            {.dtype = GS_F32, .m = 8192, .n = 1, .k = 8192, .order = "tn"},
            {.dtype = GS_F32, .m = 2048, .n = 1, .k = 2048},
            {.dtype = GS_F32, .m = 4097, .n = 1, .k = 4097},
            {.dtype = GS_F32, .m = 8192, .n = 128, .k = 8192},
            {.dtype = GS_F32, .m = 8192, .n = 8, .k = 8192},
            {.dtype = GS_F32, .m = 8, .n = 8192, .k = 8192},
            {.dtype = GS_F32, .m = 32, .n = 32, .k = 32, .batch = 66000},
            {.dtype = GS_F32, .m = 2048, .n = 2048, .k = 2048, .data = POSITIVE},
            {.dtype = GS_F32, .m = 2048, .n = 2048, .k = 2048, .data = SPREAD},
            {.dtype = GS_F32, .m = 4096, .n = 4096, .k = 4096, .mode = GS_MATMUL_PLAIN},
            {.dtype = GS_F32, .m = 4097, .n = 4097, .k = 4097, .mode = GS_MATMUL_PLAIN},
            {.dtype = GS_F32, .m = 4096, .n = 4096, .k = 4096, .mode = GS_MATMUL_TF32},
            {.dtype = GS_BF16, .m = 4096, .n = 4096, .k = 4096},
            {.dtype = GS_BF16, .m = 8192, .n = 8192, .k = 8192},
            {.dtype = GS_F16, .m = 4096, .n = 4096, .k = 4096},
            {.dtype = GS_F16, .m = 8192, .n = 8192, .k = 8192},
            {.dtype = GS_BF16, .m = 4096, .n = 4096, .k = 4096, .order = "nt"},
            {.dtype = GS_BF16, .m = 4096, .n = 4096, .k = 4096, .order = "tn"},
            {.dtype = GS_BF16, .m = 1024, .n = 1024, .k = 1024},
            {.dtype = GS_BF16, .m = 4097, .n = 4097, .k = 4097},
            {.dtype = GS_BF16, .m = 64, .n = 64, .k = 65536},
            {.dtype = GS_BF16, .m = 8, .n = 8192, .k = 8192, .order = "nt"},
            {.dtype = GS_BF16, .m = 512, .n = 512, .k = 64, .order = "nt", .batch = 256},
            {.dtype = GS_F64, .m = 4096, .n = 4096, .k = 4096}};
}

static std::vector<Row> choose_rows(const std::string &word) {
    std::smatch part;
    std::vector<Row> rows;
    if (std::regex_match(word, part,
                         std::regex(R"((f16|bf16|f32|f64)( plain)?( tf32)? )"
                                    R"((\d{1,8})x(\d{1,8})x(\d{1,8})( [nt]{2})?)"))) {
        Row row = {.dtype = GS_F32,
                   .m = std::stoi(part[4]),
                   .n = std::stoi(part[5]),
                   .k = std::stoi(part[6])};
        check(gs_dtype_parse(&row.dtype, part.str(1).c_str()));
        if (part[2].matched)
            row.mode = GS_MATMUL_PLAIN;
        else if (part[3].matched)
            row.mode = GS_MATMUL_TF32;
        if (part[7].matched)
            row.order = part.str(7).substr(1);
        return {row};
    }
    for (const Row &row : make_rows())
        if (row.name().find(word) == 0)
            rows.push_back(row);
    return rows;
}

int main(int argc, char **argv) {
    gs_device_info device = {.size = sizeof device};
    check(gs_stream_create(&s, "cuda", nullptr));
    check(gs_device_query("cuda", &device));
    require(!cublasCreate(&blas) && !cublasSetStream(blas, (cudaStream_t)gs_stream_native(s)),
            "cuBLAS did not start");
    if (argc < 3)
        std::printf(
            "%s: TFLOP/s, RMS errors, and scratch in MB\n%-30s %8s %7s %7s %7s %8s %8s %6s\n",
            device.model, "m x n x k", "us", "ours", "cuBLAS", "ratio", "ours", "cuBLAS", "MB");
    for (const Row &row : choose_rows(argc > 1 ? argv[1] : ""))
        report(row, argv + std::min(argc, 2));
}
