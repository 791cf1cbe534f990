from numba import cuda, float32

ALL_LANES = 0xFFFFFFFF


@cuda.jit
def warp_sum(out, a, size):
    lane = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + lane
    total = a[i] if i < size else float32(0)
    distance = 16
    while distance > 0:
        total += cuda.shfl_down_sync(ALL_LANES, total, distance)
        distance //= 2
    if lane == 0:
        out[cuda.blockIdx.x] = total
