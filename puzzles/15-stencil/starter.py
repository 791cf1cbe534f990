from numba import cuda, float32

THREADS = 8
RADIUS = 2
TILE = THREADS + 2 * RADIUS


@cuda.jit
def stencil(out, a, size):
    tile = cuda.shared.array(TILE, float32)
    t, first = cuda.threadIdx.x, cuda.blockIdx.x * THREADS
    # Your code here.
