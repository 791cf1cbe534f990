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
    tap = t - (THREADS - MAX_TAPS)
    tile[t] = a[i] if i < a_size else 0
    if t < MAX_TAPS - 1:
        tile[t + THREADS] = a[i + THREADS] if i + THREADS < a_size else 0
    if 0 <= tap < b_size:
        taps[tap] = b[tap]
    cuda.syncthreads()
    if i < a_size:
        total = float32(0)
        for k in range(b_size):
            total += tile[t + k] * taps[k]
        out[i] = total
