from numba import cuda, int32

BINS = 4


@cuda.jit
def histogram(out, a, size):
    counts = cuda.shared.array(BINS, int32)
    t = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + t
    if t < BINS:
        counts[t] = 0
    cuda.syncthreads()
    if i < size:
        cuda.atomic.add(counts, a[i], 1)
    cuda.syncthreads()
    if t < BINS:
        cuda.atomic.add(out, t, counts[t])
