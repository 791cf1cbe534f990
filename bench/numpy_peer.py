"""Times NumPy for cpu.cpp: reads a statement a line, and answers with the seconds that it took."""

import sys
import time

import numpy as np


def main() -> None:
    count = int(sys.argv[1])
    x, y = (3 * np.random.default_rng(seed).random(count, np.float32) for seed in (1, 2))
    names = {"np": np, "x": x, "y": y, "z": np.ones_like(x)}
    for line in sys.stdin:
        statement = compile(line, "<peer>", "exec")
        start = time.perf_counter()
        exec(statement, names)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
