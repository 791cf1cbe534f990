from numba import cuda


@cuda.jit
def add_ten(out, a, size):
    i = cuda.threadIdx.x
    if i < size:
        out[i] = a[i] + 10
