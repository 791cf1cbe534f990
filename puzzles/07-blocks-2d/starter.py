from numba import cuda


@cuda.jit
def add_ten(out, a, size):
    # Your code here.
    pass
