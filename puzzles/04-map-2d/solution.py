from numba import cuda


@cuda.jit
def add_ten(out, a, size):
    row, column = cuda.threadIdx.y, cuda.threadIdx.x
    if row < size and column < size:
        out[row, column] = a[row, column] + 10
