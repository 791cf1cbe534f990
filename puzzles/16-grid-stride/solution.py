from numba import cuda


@cuda.jit
def saxpy(out, a, b, factor, size):
    first = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    for i in range(first, size, cuda.gridDim.x * cuda.blockDim.x):
        out[i] = factor * a[i] + b[i]
