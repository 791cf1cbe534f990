from numba import cuda


@cuda.jit
def add(out, a, b, size):
    row = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    column = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    out[row, column] = a[row, column] + b[row, column]
