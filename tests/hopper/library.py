"""Products by the library's own Hopper kernel.

How k is split depends on the count of multiprocessors, so these are too short to be split.
"""

import os
import random

import numpy as np
from algorithms import matmul
from binding import Stream, bf16
from hopper.values import numbers

DTYPES = dict(f16=np.dtype("f2"), bf16=np.dtype(bf16), f32=np.dtype("f4"))

# The types of the inputs and the result, the mode, a tile's width, and m, n and k. The first
# needs all of the kernel's waits: an input is packed, there is a cluster, and both the ring and the
# staging buffers are used again.
PRODUCTS = [
    ("f16", "f32", "auto", 128, 136, 128, 393),
    ("f32", "f32", "auto", 64, 40, 24, 150),
    ("bf16", "bf16", "auto", 128, 200, 136, 200),
    ("f32", "f32", "tf32", 64, 70, 68, 100),
    ("f16", "f16", "auto", 256, 33, 259, 129),
]


def product(s, number):
    """The bytes of the result. It changes the process's tuning."""
    inputs, result, mode, width, m, n, k = PRODUCTS[number]
    rng = random.Random(number)
    tuning = f"matmul_tensor=1,tensor_widest={width},tensor_narrowest={width}"
    os.environ["GRIDSTRIDE_TUNING"] = tuning
    a, b = (
        s.put(numbers(rng, data, inputs, rows * columns).view(DTYPES[inputs]).reshape(rows, -1))
        for data, rows, columns in [("close", m, k), ("spread", k, n)]
    )
    return matmul(s, s.empty((m, n), DTYPES[result]), a, b, mode).get().tobytes()


def results(_, step=1):
    s = Stream("cuda")
    for number, each in list(enumerate(PRODUCTS))[::step]:
        yield f"{each}", product(s, number)
