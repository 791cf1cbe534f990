/* The tuning table's rows for matrix products. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_MATMUL_H
#define GS_CUDA_TUNING_MATMUL_H

/* clang-format off */
#define GS_MATMUL_TUNING(X)                                                                        \
    /* Results in a tile of a plain product. On an H200, 256^3 loses a quarter with 1024. */       \
    X(matmul_least_tile, 512, 128, 16384)                                                          \
    /* For matrices read along k, and down columns. Down 8192 rows, runs twice as long are         \
     * within 1%. */                                                                               \
    X(vector_threads, 256, 32, 1024)                                                               \
    X(vector_down_threads, 512, 32, 1024)                                                          \
    X(vector_loads, 8, 1, 16)                                                                      \
    X(vector_run_bytes, 64, 16, 512)                                                               \
    /* For tests: 1 uses Hopper's tensor cores at any size. */                                     \
    X(matmul_tensor, 0, 0, 1)                                                                      \
    /* Multiplying f32 as halves pays from these values of m n / (m + n) and of m n k / 10^6. */   \
    X(tensor_reuse, 160, 0, 1 << 20)                                                               \
    X(tensor_millions, 400, 0, 1 << 30)                                                            \
    /* The planner picks the columns of a tile between these. */                                   \
    X(tensor_widest, 256, 64, 256)                                                                 \
    X(tensor_narrowest, 64, 64, 256)                                                               \
    X(tensor_cluster, 2, 1, 2)                                                                     \
    /* GS_FLUSH_STEPS. On an H200, four double the error on positive data. */                      \
    X(tensor_run, 2, 1, 16)
/* clang-format on */

#endif
