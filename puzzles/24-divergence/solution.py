from numba import cuda, float32

THREADS = 128


@cuda.jit
def block_sum(out, a, size):
    partial = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.x + t
    partial[t] = a[i] if i < size else 0
    cuda.syncthreads()
    distance = THREADS // 2
    while distance > 0:
        if t < distance:
            partial[t] += partial[t + distance]
        cuda.syncthreads()
        distance //= 2
    if t == 0:
        out[cuda.blockIdx.x] = partial[0]
