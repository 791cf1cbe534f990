from numba import cuda, float32

THREADS = 8


@cuda.jit
def row_sums(out, a, size):
    partial = cuda.shared.array(THREADS, float32)
    t, row = cuda.threadIdx.x, cuda.blockIdx.y
    # Your code here.
