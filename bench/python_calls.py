"""What a call costs from Python, beside the same call from C: python_calls.py PATH_TO_C_CALLS.

The arrays have 8 x 8 elements, so that the call is all there is to time. Each is timed with a given
destination, and with a new one, which in Python the arrays' library makes. On a GPU the time is
that of queuing, in batches too short to fill the queue.
"""

import importlib.util
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import gridstride as gs

BATCH, BATCHES, ROUNDS = 100, 10, 20
DATA = np.arange(64, dtype="f4").reshape(8, 8)


def kinds() -> Iterator[tuple[str, str, Callable[[Any], Any]]]:
    has_torch, has_gpu = importlib.util.find_spec("torch"), "cuda:0" in gs.devices()
    yield "NumPy", "cpu", np.array
    yield "Array", "cpu", lambda x: gs.asarray(x, copy=True)
    if has_torch:
        import torch

        yield "PyTorch", "cpu", torch.tensor
    if has_gpu:
        yield "Array", "cuda", lambda x: gs.asarray(x, device="cuda")
    if has_gpu and has_torch and torch.cuda.is_available():
        yield "PyTorch", "cuda", lambda x: torch.tensor(x, device="cuda")
    if has_gpu and importlib.util.find_spec("cupy"):
        import cupy

        yield "CuPy", "cuda", cupy.asarray


def microseconds(call: Callable[[Any], Any], out: Any, device: str) -> float:
    """The best batch's mean."""
    best = float("inf")
    for _ in range(BATCHES):
        start = time.perf_counter()
        for _ in range(BATCH):
            call(out)
        best = min(best, time.perf_counter() - start)
        gs.synchronize(device)
    return 1e6 * best / BATCH


def from_c(program: subprocess.Popen[str], name: str) -> list[float]:
    assert program.stdin and program.stdout
    print(name, file=program.stdin, flush=True)
    return [float(each) for each in program.stdout.readline().split()]


def measure(
    program: subprocess.Popen[str], kind: str, device: str, put: Callable[[Any], Any]
) -> None:
    x, y = put(DATA), put(DATA.T.copy())
    cases: dict[str, tuple[Callable[[Any], Any], Any]] = {
        "sum": (lambda out: gs.sum(x, 0, out=out), DATA.sum(0)),
        "sort": (lambda out: gs.sort(y, 0, out=out), np.sort(DATA.T, 0)),
        "matmul": (lambda out: gs.matmul(x, y, out=out), DATA @ DATA.T),
        "map": (lambda out: gs.map("a * x + y", a=2.0, x=x, y=y, out=out), 2 * DATA + DATA.T),
    }
    for name, (call, expected) in cases.items():
        out = put(np.zeros(expected.shape, "f4"))
        if not all(np.array_equal(gs.asarray(call(to)).numpy(), expected) for to in (out, None)):
            raise SystemExit(f"{name} is wrong on {kind}'s arrays")
        # They take turns, so that a machine whose speed drifts treats them alike.
        rounds = [
            (*from_c(program, name), *(microseconds(call, to, device) for to in (out, None)))
            for _ in range(ROUNDS)
        ]
        c_given, c_made, given, made = np.min(rounds, axis=0)
        print(
            f"{kind:8} {device:6} {name:7} {c_given:10.1f} {given - c_given:+7.1f}"
            f" {c_made:10.1f} {made - c_made:+7.1f}"
        )


if __name__ == "__main__":
    print("A call, in microseconds   given: C  Python     new: C  Python")
    for kind, device, put in kinds():
        pipe = subprocess.PIPE
        with subprocess.Popen([sys.argv[1], device], stdin=pipe, stdout=pipe, text=True) as program:
            measure(program, kind, device, put)
