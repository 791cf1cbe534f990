from numba import cuda, float32

THREADS = 8


@cuda.jit
def row_sums(out, a, size):
    partial = cuda.shared.array(THREADS, float32)
    t, row = cuda.threadIdx.x, cuda.blockIdx.y
    partial[t] = a[row, t] if t < size else 0
    cuda.syncthreads()
    half = THREADS // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        out[row, 0] = partial[0]
