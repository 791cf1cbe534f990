from numba import cuda, float32

TILE = 3


@cuda.jit
def matmul(out, a, b, size):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row, column = cuda.blockIdx.y * TILE + y, cuda.blockIdx.x * TILE + x
    total = float32(0)
    for start in range(0, size, TILE):
        a_tile[y, x] = a[row, start + x] if row < size and start + x < size else 0
        b_tile[y, x] = b[start + y, column] if start + y < size and column < size else 0
        cuda.syncthreads()  # The tiles are full.
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()  # Everyone has finished with them.
    if row < size and column < size:
        out[row, column] = total
