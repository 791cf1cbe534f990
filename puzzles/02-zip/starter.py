from numba import cuda


@cuda.jit
def add(out, a, b):
    i = cuda.threadIdx.x
    # Your code here.
