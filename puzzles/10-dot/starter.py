from numba import cuda, float32

THREADS = 8


@cuda.jit
def dot(out, a, b, size):
    products = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    # Your code here.
