from numba import cuda, float32

THREADS = 8
MAX_TAPS = 4
TILE = THREADS + MAX_TAPS - 1


@cuda.jit
def convolve(out, a, b, a_size, b_size):
    tile = cuda.shared.array(TILE, float32)
    taps = cuda.shared.array(MAX_TAPS, float32)
    t = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + t
    # Your code here.
