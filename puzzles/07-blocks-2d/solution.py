from numba import cuda


@cuda.jit
def add_ten(out, a, size):
    row = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    column = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if row < size and column < size:
        out[row, column] = a[row, column] + 10
