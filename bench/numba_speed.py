"""A tiled matmul in Numba, under `gridstride run` and under Numba's own simulator.

Usage: numba_speed.py GRIDSTRIDE. It runs itself under each, and times launches after the first.
"""

import os
import subprocess
import sys
import time
from typing import Any

import numpy as np
from numba import cuda, float32

TILE = 16
SIZE = 64


def product(c: Any, a: Any, b: Any) -> None:
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    c[row, column] = total


def median_seconds(launches: int) -> float:
    a, b = np.random.default_rng(0).random((2, SIZE, SIZE), np.float32)
    arrays = [cuda.to_device(each) for each in (np.zeros_like(a), a, b)]
    launch = cuda.jit(product)[(SIZE // TILE, SIZE // TILE), (TILE, TILE)]
    seconds = []
    for _ in range(launches + 1):
        start = time.perf_counter()
        launch(*arrays)
        cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    np.testing.assert_allclose(arrays[0].copy_to_host(), a @ b, rtol=1e-4)
    return float(np.median(seconds[1:]))


def measure(prefix: list[str], launches: int, **environment: str) -> float:
    command = [*prefix, sys.executable, "-W", "ignore", __file__, "--launches", str(launches)]
    return float(subprocess.check_output(command, env=os.environ | environment))


if sys.argv[1] == "--launches":
    print(median_seconds(int(sys.argv[2])))
else:
    ours = measure([sys.argv[1], "run", "--device", "sim", "--"], 200)
    theirs = measure([], 3, NUMBA_ENABLE_CUDASIM="1")
    print(f"matmul {SIZE}: gridstride {ours * 1e3:.2f} ms, Numba's simulator {theirs:.2f} s")
    print(f"{theirs / ours:.0f} times as fast")
