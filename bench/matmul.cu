// Matrix products beside cuBLAS, on normal random data unless a row says otherwise. Every element
// of ours is first held to the bound of docs/numerics.md, against cuBLAS in f64.
//
//   matmul                    every row
//   matmul WORD               the rows whose names start with WORD, or one like "f32 plain 9x8x7
//   tn" matmul WORD SETTINGS...   the same under each GRIDSTRIDE_TUNING; as a plan, since reading
//   the
//                             settings takes as long as a small product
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

// cuBLAS goes by columns, so it is asked for the transposed product.
static void cublas(const Row &row, gs_dtype dtype, const Matrices &x) {
    const float single[] = {1, 0};
    const double wide[] = {1, 0};
    const bool is_wide = dtype == GS_F64;
    const bool ta = row.order[0] == 't';
    const bool tb = row.order[1] == 't';
    const void *one = is_wide ? (const void *)wide : single;
    const void *zero = is_wide ? (const void *)(wide + 1) : single + 1;
    const auto op = [](bool transposes) { return transposes ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const cudaDataType type = is_wide           ? CUDA_R_64F
                              : dtype == GS_F32 ? CUDA_R_32F
                              : dtype == GS_F16 ? CUDA_R_16F
                                                : CUDA_R_16BF;
    const cublasComputeType_t compute = is_wide                      ? CUBLAS_COMPUTE_64F
                                        : row.mode == GS_MATMUL_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                     : CUBLAS_COMPUTE_32F;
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

// The product in f64, and that of the magnitudes.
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
        wide.c = size = make_array(s, {row.batch, row.m, row.n}, GS_F64);
        cublas(row, GS_F64, wide);
        actual = make_array(s, {row.batch, row.m, row.n}, GS_F64);
    }

    // Relative, in the root mean square.
    double error(const Array &c) const {
        check(gs_copy(s, actual.get(), c.get()));
        const double *x = data<double>(actual), *y = data<double>(exact);
        return sqrt(
            total(c,
                  [=] __device__(int64_t i) -> double { return (x[i] - y[i]) * (x[i] - y[i]); }) /
            total(c, [=] __device__(int64_t i) -> double { return y[i] * y[i]; }));
    }

    // Of the array that `error` last saw.
    bool is_within_bound(const Row &row) const {
        const double *x = data<double>(actual), *y = data<double>(exact), *z = data<double>(size);
        const double share = (row.k + 16) * (row.dtype == GS_F64 ? 0x1p-52 : 0x1p-24) +
                             (row.mode == GS_MATMUL_TF32 ? 0x1p-10 : 0);
        const double rounding = row.dtype == GS_F16 ? 0x1p-11 : row.dtype == GS_BF16 ? 0x1p-8 : 0;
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
    const gs_matmul_options options = {sizeof options, row.mode};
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
    } while (*settings && *++settings);
}

static std::vector<Row> make_rows() {
    constexpr gs_matmul_mode AUTO = GS_MATMUL_AUTO;
    return {{GS_F32, 4096, 4096, 4096},
            {GS_F32, 8192, 8192, 8192},
            {GS_F32, 400, 400, 400},
            {GS_F32, 640, 640, 640},
            {GS_F32, 1024, 1024, 1024},
            {GS_F32, 4097, 4097, 4097},
            {GS_F32, 8192, 8192, 128},
            {GS_F32, 64, 64, 65536},
            {GS_F32, 8192, 1, 8192},
            {GS_F32, 8192, 1, 8192, AUTO, "tn"},
            {GS_F32, 2048, 1, 2048},
            {GS_F32, 4097, 1, 4097},
            {GS_F32, 8192, 128, 8192},
            {GS_F32, 8192, 8, 8192},
            {GS_F32, 8, 8192, 8192},
            {GS_F32, 32, 32, 32, AUTO, "nn", 66000},
            {GS_F32, 2048, 2048, 2048, AUTO, "nn", 1, POSITIVE},
            {GS_F32, 2048, 2048, 2048, AUTO, "nn", 1, SPREAD},
            {GS_F32, 4096, 4096, 4096, GS_MATMUL_PLAIN},
            {GS_F32, 4097, 4097, 4097, GS_MATMUL_PLAIN},
            {GS_F32, 4096, 4096, 4096, GS_MATMUL_TF32},
            {GS_BF16, 4096, 4096, 4096},
            {GS_BF16, 8192, 8192, 8192},
            {GS_F16, 4096, 4096, 4096},
            {GS_F16, 8192, 8192, 8192},
            {GS_BF16, 4096, 4096, 4096, AUTO, "nt"},
            {GS_BF16, 4096, 4096, 4096, AUTO, "tn"},
            {GS_BF16, 1024, 1024, 1024},
            {GS_BF16, 4097, 4097, 4097},
            {GS_BF16, 64, 64, 65536},
            {GS_BF16, 8, 8192, 8192, AUTO, "nt"},
            {GS_BF16, 512, 512, 64, AUTO, "nt", 256},
            {GS_F64, 4096, 4096, 4096}};
}

static std::vector<Row> choose_rows(const std::string &word) {
    std::smatch part;
    std::vector<Row> rows;
    if (std::regex_match(word, part,
                         std::regex(R"((f16|bf16|f32|f64)( plain)?( tf32)? )"
                                    R"((\d{1,8})x(\d{1,8})x(\d{1,8})( [nt]{2})?)"))) {
        Row row = {GS_F32, std::stoi(part[4]), std::stoi(part[5]), std::stoi(part[6])};
        check(gs_dtype_parse(&row.dtype, part.str(1).c_str()));
        row.mode = part[2].matched ? GS_MATMUL_PLAIN : part[3].matched ? GS_MATMUL_TF32 : row.mode;
        row.order = part[7].matched ? part.str(7).substr(1) : row.order;
        return {row};
    }
    for (const Row &row : make_rows())
        if (row.name().find(word) == 0)
            rows.push_back(row);
    return rows;
}

int main(int argc, char **argv) {
    gs_device_info device = {sizeof device};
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
