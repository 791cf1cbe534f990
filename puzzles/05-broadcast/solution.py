from numba import cuda


@cuda.jit
def add(out, a, b, size):
    row, column = cuda.threadIdx.y, cuda.threadIdx.x
    if row < size and column < size:
        out[row, column] = a[row, 0] + b[0, column]
