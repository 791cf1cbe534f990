from numba import cuda


@cuda.jit
def keep_positive(out, count, a, size):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    # Your code here.
