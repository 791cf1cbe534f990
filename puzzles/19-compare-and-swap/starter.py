from numba import cuda

MODULUS = 1009


@cuda.jit
def product(out, a, size):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < size:
        out[0] = out[0] * a[i] % MODULUS
