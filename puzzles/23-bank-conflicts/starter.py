from numba import cuda, float32

TILE = 32
SHAPE = (TILE, TILE)


@cuda.jit
def transpose(out, a, size):
    tile = cuda.shared.array(SHAPE, float32)
    x, top, left = cuda.threadIdx.x, cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    for y in range(cuda.threadIdx.y, TILE, cuda.blockDim.y):
        tile[y, x] = a[top + y, left + x]
    cuda.syncthreads()
    for y in range(cuda.threadIdx.y, TILE, cuda.blockDim.y):
        out[left + y, top + x] = tile[x, y]
