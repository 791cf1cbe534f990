from numba import cuda, float32

THREADS = 16


@cuda.jit
def prefix_sum(out, a, size):
    totals = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    totals[t] = a[t] if t < size else 0
    distance = 1
    while distance < THREADS:
        cuda.syncthreads()  # The last round's totals are written.
        left = totals[t - distance] if t >= distance else 0
        cuda.syncthreads()  # Everyone has read them.
        totals[t] += left
        distance *= 2
    if t < size:
        out[t] = totals[t]
