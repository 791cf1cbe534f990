from numba import cuda, float32

THREADS = 8


@cuda.jit
def dot(out, a, b, size):
    products = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    if t < size:
        products[t] = a[t] * b[t]
    cuda.syncthreads()
    if t == 0:
        total = float32(0)
        for k in range(size):
            total += products[k]
        out[0] = total
