from numba import cuda, float32

THREADS = 8


@cuda.jit(device=True)
def block_sum(partial, value):
    """Gives every thread the sum of all the threads' values."""
    t = cuda.threadIdx.x
    partial[t] = value
    cuda.syncthreads()
    half = THREADS // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    return partial[0]


@cuda.jit
def share_change(out, a, b, size):
    partial = cuda.shared.array(THREADS, float32)
    t = cuda.threadIdx.x
    before = a[t] if t < size else float32(0)
    after = b[t] if t < size else float32(0)
    total_before = block_sum(partial, before)
    total_after = block_sum(partial, after)
    if t < size:
        out[t] = after / total_after - before / total_before
