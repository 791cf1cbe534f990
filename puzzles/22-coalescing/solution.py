from numba import cuda


@cuda.jit
def add(out, a, b, size):
    row = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    column = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    out[row, column] = a[row, column] + b[row, column]
