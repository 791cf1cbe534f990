#include "cpu/blas.h"

#include "base/integer.h"
#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

/* Below this many multiply-adds each, a batch is better shared out among our own threads. */
enum { LEAST_BATCHED_WORK = 1 << 24 };

/* With fewer results it has little to share among threads, where a fold splits each sum. */
enum { LEAST_RESULTS = 64 };

#define GEMM(scalar)                                                                               \
    (int order, int a_form, int b_form, int m, int n, int k, scalar alpha, const void *a,          \
     int a_pitch, const void *b, int b_pitch, scalar beta, void *c, int c_pitch)

#define GEMV(scalar)                                                                               \
    (int order, int form, int m, int n, scalar alpha, const void *a, int pitch, const void *x,     \
     int x_step, scalar beta, void *y, int y_step)

typedef struct functions {
    void(*sgemv) GEMV(float);
    void(*dgemv) GEMV(double);
    void(*sgemm) GEMM(float);
    void(*dgemm) GEMM(double);
    void(*cgemm) GEMM(const void *);
    void(*zgemm) GEMM(const void *);
    const char *(*core)(void);
    const char *(*configuration)(void);
} functions;

static functions blas;
static bool is_loaded, uses_openmp;

static void load(void) {
    static const gs_symbol symbols[] = {
        {"cblas_sgemv", offsetof(functions, sgemv)},
        {"cblas_dgemv", offsetof(functions, dgemv)},
        {"cblas_sgemm", offsetof(functions, sgemm)},
        {"cblas_dgemm", offsetof(functions, dgemm)},
        {"cblas_cgemm", offsetof(functions, cgemm)},
        {"cblas_zgemm", offsetof(functions, zgemm)},
        {"openblas_get_corename", offsetof(functions, core)},
        {"openblas_get_config", offsetof(functions, configuration)}};
    void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    is_loaded = library && !gs_library_bind(library, symbols, GS_LENGTH(symbols), &blas) &&
                !strstr(blas.configuration(), "USE64BITINT");
    uses_openmp = is_loaded && strstr(blas.configuration(), "USE_OPENMP");
    /* On a processor that is newer than itself it falls back on SSE3, at a fraction of our rate. */
    if (is_loaded && strcmp(blas.core(), "Prescott") == 0 && *gs_cpu_isa()->flag)
        is_loaded = false;
}

typedef struct form {
    int order, pitch; /* the order is 0 if BLAS has none for the strides */
} form;

static form form_of(const gs_matrices *matrices, int64_t rows, int64_t cols, int size) {
    const int64_t strides[] = {matrices->col_stride, matrices->row_stride};
    const int64_t extents[] = {cols, rows};
    for (int k = 0; k < 2; k++) {
        const int64_t pitch = extents[!k] > 1 ? strides[!k] / size : extents[k];
        if ((strides[k] == size || extents[k] == 1) && strides[!k] % size == 0 &&
            pitch >= extents[k] && gs_larger(pitch, extents[!k]) <= INT32_MAX)
            return (form){k ? TRANSPOSED : AS_IT_IS, (int)pitch};
    }
    return (form){0};
}

static void read_forms(form forms[3], const gs_product *product) {
    const gs_product_layout *layout = &product->layout;
    const int size = gs_dtypes[product->working].size;
    forms[0] = form_of(&layout->a, layout->m, layout->k, size);
    forms[1] = form_of(&layout->b, layout->k, layout->n, size);
    forms[2] = form_of(&layout->c, layout->m, layout->n, size);
}

bool gs_blas_suits(const gs_stream *stream, const gs_product *product) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const gs_product_layout *layout = &product->layout;
    const char *setting = gs_environment("GRIDSTRIDE_OPENBLAS");
    form forms[3];
    read_forms(forms, product);
    for (int k = 0; k < 3; k++)
        if (product->dtypes[k] != product->working || !forms[k].order)
            return false;
    /* Its number of threads is the whole process's, so it cannot keep to a stream's. */
    if (stream->threads || gs_kind_of(product->working) == GS_KIND_INTEGER ||
        forms[2].order != AS_IT_IS || (setting && strcmp(setting, "off") == 0) ||
        (product->count > 1 && layout->m * layout->n < LEAST_BATCHED_WORK / layout->k))
        return false;
    pthread_once(&once, load);
    return is_loaded && !(uses_openmp && gs_cpu_has_lost_team());
}

static bool has_real_vector(const gs_product *product) {
    return gs_smaller(product->layout.m, product->layout.n) == 1 &&
           gs_kind_of(product->working) != GS_KIND_COMPLEX;
}

bool gs_blas_suits_vector(const gs_stream *stream, const gs_product *product) {
    return has_real_vector(product) && product->layout.m * product->layout.n >= LEAST_RESULTS &&
           gs_blas_suits(stream, product);
}

/* A row times a matrix is the matrix's transpose times a column. */
static void multiply_vector(const gs_product *product, const form forms[3], const char *a,
                            const char *b, char *c) {
    const gs_product_layout *layout = &product->layout;
    const bool is_column = layout->n == 1;
    const form matrix = forms[!is_column];
    const form vector = forms[is_column];
    const bool has_rows = (matrix.order == AS_IT_IS) == is_column;
    const int results = (int)(layout->m * layout->n);
    const int k = (int)layout->k;
    const int rows = has_rows ? results : k;
    const int cols = has_rows ? k : results;
    const int order = has_rows ? AS_IT_IS : TRANSPOSED;
    const int x_step = (vector.order == AS_IT_IS) == is_column ? vector.pitch : 1;
    const int y_step = is_column ? forms[2].pitch : 1;
    const void *alpha = product->factors.alpha;
    const void *beta = product->factors.beta;
    const char *entries = is_column ? a : b;
    const char *x = is_column ? b : a;
    if (product->working == GS_F32)
        blas.sgemv(ROW_MAJOR, order, rows, cols, *(const float *)alpha, entries, matrix.pitch, x,
                   x_step, *(const float *)beta, c, y_step);
    else
        blas.dgemv(ROW_MAJOR, order, rows, cols, *(const double *)alpha, entries, matrix.pitch, x,
                   x_step, *(const double *)beta, c, y_step);
}

typedef struct blas_task {
    gs_task task;
    const gs_product *product;
} blas_task;

static gs_status run_blas(const gs_task *task, gs_stream *stream) {
    const gs_product *product = ((const blas_task *)task)->product;
    const gs_product_layout *layout = &product->layout;
    const void *alpha = product->factors.alpha;
    const void *beta = product->factors.beta;
    const bool is_unused = gs_cpu_isa()->products[gs_dtype_part(product->working)]->is_zero(
        alpha, gs_kind_of(product->working) == GS_KIND_COMPLEX);
    /* Its routines for small matrices would multiply a NaN by an alpha of 0. */
    const int m = (int)layout->m;
    const int n = (int)layout->n;
    const int k = is_unused ? 0 : (int)layout->k;
    form forms[3];
    (void)stream;
    read_forms(forms, product);
    for (int64_t number = 0; number < product->count; number++) {
        const int ndim = (int)layout->batch_ndim;
        const char *a = gs_matrix_at(layout, &layout->a, ndim, number);
        const char *b = gs_matrix_at(layout, &layout->b, ndim, number);
        char *c = gs_matrix_at(layout, &layout->c, ndim, number);
        if (k && has_real_vector(product))
            multiply_vector(product, forms, a, b, c);
        else if (product->working == GS_F32)
            blas.sgemm(ROW_MAJOR, forms[0].order, forms[1].order, m, n, k, *(const float *)alpha, a,
                       forms[0].pitch, b, forms[1].pitch, *(const float *)beta, c, forms[2].pitch);
        else if (product->working == GS_F64)
            blas.dgemm(ROW_MAJOR, forms[0].order, forms[1].order, m, n, k, *(const double *)alpha,
                       a, forms[0].pitch, b, forms[1].pitch, *(const double *)beta, c,
                       forms[2].pitch);
        else
            (product->working == GS_C64 ? blas.cgemm : blas.zgemm)(
                ROW_MAJOR, forms[0].order, forms[1].order, m, n, k, alpha, a, forms[0].pitch, b,
                forms[1].pitch, beta, c, forms[2].pitch);
    }
    return GS_OK;
}

gs_status gs_blas_multiply(gs_call *call, const gs_product *product) {
    blas_task *task = gs_call_task(call, sizeof *task, run_blas);
    if (task)
        task->product = product;
    return task ? GS_OK : GS_ERROR_MEMORY;
}
