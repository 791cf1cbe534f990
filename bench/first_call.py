"""The first call of a new map in a fresh process, beside CuPy's: first_call.py PATH_TO_FIRST_MAP.

Both have a context and their arrays before the clock starts, and each try has a new expression.
"""

import importlib.util
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time


def time_cupy(constant: int) -> float:
    import cupy
    import numpy

    x = cupy.asarray(numpy.full(1 << 16, 2, "f4"))
    z = cupy.empty_like(x)
    start = time.perf_counter()
    code = f"z = x * {constant} + y"
    cupy.ElementwiseKernel("float32 x, float32 y", "float32 z", code, "first")(x, x, z)
    cupy.cuda.Device().synchronize()
    seconds = time.perf_counter() - start
    if z.get()[-1] != 2 * constant + 2:
        raise SystemExit("CuPy's result is wrong")
    return seconds


def median_ms(command: list[str], constants: list[int], cache: str) -> float:
    environment = {**os.environ, "GRIDSTRIDE_CACHE": cache, "CUPY_CACHE_DIR": cache}
    return 1e3 * statistics.median(
        float(subprocess.check_output([*command, str(k)], env=environment)) for k in constants
    )


def main() -> None:
    if sys.argv[1] == "--cupy":
        print(time_cupy(int(sys.argv[2])))
        return
    constants = random.sample(range(2, 10**6), 3)
    with tempfile.TemporaryDirectory() as cache:
        new, cached = [median_ms(sys.argv[1:2], constants, cache) for _ in range(2)]
        peer = "CuPy is not installed"
        if importlib.util.find_spec("cupy"):
            theirs = median_ms([sys.executable, __file__, "--cupy"], constants, cache)
            peer = f"{theirs / new:.2f}x CuPy ({theirs:.1f} ms)"
    print(f"first call of a new map        {new:7.1f} ms   {peer}")
    print(f"  from the disk cache          {cached:7.1f} ms")


if __name__ == "__main__":
    main()
