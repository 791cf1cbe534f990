from numba import cuda, float32

THREADS = 8


@cuda.jit
def pool(out, a, size):
    tile = cuda.shared.array(THREADS, float32)
    i = cuda.threadIdx.x
    if i < size:
        tile[i] = a[i]
    cuda.syncthreads()
    if i < size:
        total = float32(0)
        for k in range(i - 2, i + 1):
            if k >= 0:
                total += tile[k]
        out[i] = total
