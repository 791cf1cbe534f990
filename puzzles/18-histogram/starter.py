from numba import cuda, int32

BINS = 4


@cuda.jit
def histogram(out, a, size):
    counts = cuda.shared.array(BINS, int32)
    t = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + t
    if i < size:
        cuda.atomic.add(out, a[i], 1)
