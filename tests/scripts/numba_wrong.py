"""Each line that a finding must cite ends with its kind."""

import numpy as np
from numba import cuda, float32


@cuda.jit
def mirror(x):
    tile = cuda.shared.array((2, 32), float32)
    row, column = cuda.threadIdx.y, cuda.threadIdx.x
    tile[row, column] = x[row, column]  # race
    x[row, column] = tile[1 - row, column]  # race


@cuda.jit(device=True)
def below(image, row, column):
    return image[row + 1, column]  # out-of-bounds


@cuda.jit
def shift(out, scale, image):
    column, row = cuda.grid(2)
    out[row, column] = scale * below(image, row, column)  # out-of-bounds


@cuda.jit
def accumulate(sums):
    sums[cuda.grid(1)] += 1  # uninitialized


mirror[1, (32, 2)](np.ones((2, 32), "f4"))
shift[1, (4, 3)](np.zeros((3, 4)), 2j.imag, np.ones((3, 4)))
accumulate[1, 8](cuda.device_array(8))
cuda.synchronize()
