"""Bugs inside kernels, whose help must be in Numba's words. Model-labelled."""

import numpy as np
from numba import cuda, float32, uint32


@cuda.jit
def skips(out, n):
    if cuda.threadIdx.x < n:
        cuda.syncthreads()
    out[cuda.threadIdx.x] = 1


@cuda.jit
def returns(out, n):
    if cuda.threadIdx.x >= n:
        out[cuda.threadIdx.x] = 0
        return
    cuda.syncthreads()
    out[cuda.threadIdx.x] = 1


@cuda.jit
def unfenced(words, out):
    if cuda.blockIdx.x == 0:
        words[0] = 7
        cuda.threadfence()
        cuda.atomic.exch(words, 1, 1)
    else:
        while cuda.atomic.add(words, 1, 0) == 0:
            pass
        out[0] = words[0]


@cuda.jit
def wraps(values, out):
    out[0] = values[uint32(cuda.threadIdx.x - 1)]


@cuda.jit
def cleared(out, n):
    bins = cuda.local.array(8, float32)
    for k in range(8):
        bins[k] = 0
    for k in range(n):
        bins[(k + cuda.threadIdx.x) % 8] += 1
    out[cuda.threadIdx.x] = bins[3]


@cuda.jit(device=True)
def tally(n):
    bins = cuda.local.array((2, 400), float32)
    for k in range(n):
        bins[1, (k + cuda.threadIdx.x) % 8] += 1
    return bins[1, 3]


@cuda.jit
def unset(out, n):
    out[cuda.threadIdx.x] = tally(n)


def zeros():
    return cuda.to_device(np.zeros(64, "i4"))


skips[1, 64](zeros(), 40)
returns[1, 64](zeros(), 40)
unfenced[2, 1](zeros(), zeros())
wraps[1, 1](zeros(), zeros())
cleared[1, 4](zeros(), 8)
unset[1, 4](zeros(), 8)
cuda.synchronize()
