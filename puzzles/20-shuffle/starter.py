from numba import cuda, float32

ALL_LANES = 0xFFFFFFFF


@cuda.jit
def warp_sum(out, a, size):
    lane = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + lane
    # Your code here.
