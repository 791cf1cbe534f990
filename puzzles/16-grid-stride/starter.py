from numba import cuda


@cuda.jit
def saxpy(out, a, b, factor, size):
    first = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    # Your code here.
