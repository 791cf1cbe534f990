from numba import cuda


@cuda.jit
def add_ten(out, a, size):
    row, column = cuda.threadIdx.y, cuda.threadIdx.x
    # Your code here.
