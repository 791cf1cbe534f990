from numba import cuda


@cuda.jit
def add(out, a, b, size):
    row, column = cuda.threadIdx.y, cuda.threadIdx.x
    # Your code here.
