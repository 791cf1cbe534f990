"""Times NumPy and SciPy: reads a statement a line, and answers with the seconds that it took."""

import sys
import time

import numpy as np
from scipy import ndimage, signal


def main() -> None:
    count = int(sys.argv[1])
    x, y = (3 * np.random.default_rng(seed).random(count, np.float32) for seed in (1, 2))
    names = {"np": np, "ndimage": ndimage, "signal": signal, "x": x, "y": y, "z": np.ones_like(x)}
    for line in sys.stdin:
        statement = compile(line, "<peer>", "exec")
        start = time.perf_counter()
        exec(statement, names)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
