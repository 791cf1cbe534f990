from numba import cuda


@cuda.jit
def add_ten(out, a):
    i = cuda.threadIdx.x
    # Your code here.
