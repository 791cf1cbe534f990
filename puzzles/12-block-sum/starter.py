from numba import cuda, float32

THREADS = 8


@cuda.jit
def block_sum(out, a, size):
    partial = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + t
    # Your code here.
