from numba import cuda, float32

THREADS = 8


@cuda.jit
def pool(out, a, size):
    tile = cuda.shared.array(THREADS, float32)
    i = cuda.threadIdx.x
    # Your code here.
