from numba import cuda


@cuda.jit
def keep_positive(out, count, a, size):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < size:
        value = a[i]
        if value > 0:
            out[cuda.atomic.add(count, 0, 1)] = value
