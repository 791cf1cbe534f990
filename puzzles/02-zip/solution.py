from numba import cuda


@cuda.jit
def add(out, a, b):
    i = cuda.threadIdx.x
    out[i] = a[i] + b[i]
