from numba import cuda, float32

THREADS = 8
RADIUS = 2
TILE = THREADS + 2 * RADIUS


@cuda.jit
def stencil(out, a, size):
    tile = cuda.shared.array(TILE, float32)
    t, first = cuda.threadIdx.x, cuda.blockIdx.x * THREADS
    for k in range(t, TILE, THREADS):
        i = first - RADIUS + k
        tile[k] = a[0 if i < 0 else size - 1 if i >= size else i]
    cuda.syncthreads()
    if first + t < size:
        total = float32(0)
        for k in range(2 * RADIUS + 1):
            total += tile[t + k]
        out[first + t] = total
