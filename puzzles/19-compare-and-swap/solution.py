from numba import cuda

MODULUS = 1009


@cuda.jit
def product(out, a, size):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < size:
        factor, expected = a[i], out[0]
        while True:
            found = cuda.atomic.cas(out, 0, expected, expected * factor % MODULUS)
            if found == expected:
                break
            expected = found
