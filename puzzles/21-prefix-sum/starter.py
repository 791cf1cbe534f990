from numba import cuda, float32

THREADS = 16


@cuda.jit
def prefix_sum(out, a, size):
    totals = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    # Your code here.
