"""Clocks that time a call on the host or on a GPU. Other benchmarks in Python use them too."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]

_PAUSE_SECONDS = 0.01
_MOST_PAUSES = 50


class Clock:
    """Times calls by the wall clock."""

    enough_samples = 15
    least_seconds = 0.01  # so that short calls outlast the waking of a core
    budget_seconds = 0.15

    def once(self, call: Call) -> float:
        """The seconds that one call takes."""
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        del result  # freeing it is not timed
        return seconds

    def settle(self) -> None:
        """Waits until this process is idle. OpenMP's and OpenBLAS's threads spin for a while after
        their work, and would take a core from the library that is timed next."""
        for _ in range(_MOST_PAUSES):
            used = time.process_time()
            time.sleep(_PAUSE_SECONDS)
            if time.process_time() - used < _PAUSE_SECONDS / 10:
                break

    def median(self, call: Call) -> float:
        """The median seconds of enough calls, or of those that fit in the budget, and of one at
        least. The caller must have made the call once already, to warm it up."""
        self.settle()
        samples: list[float] = []
        total = 0.0
        while total < self.budget_seconds and (
            len(samples) < self.enough_samples or total < self.least_seconds
        ):
            samples.append(self.once(call))
            total += samples[-1]
        return statistics.median(samples)


class GpuClock(Clock):
    """Times calls with events on PyTorch's current stream, which is also CuPy's by default.

    Before each call it reads a buffer several times as large as the L2 cache, so that the call
    finds none of its data there, and no dirty lines to write back either. The host queues the call
    while the GPU reads that buffer, as it would in a busy program. With `from_idle`, the GPU is
    idle when the call starts instead, so the time includes all of the host's work.
    """

    least_seconds = 0.0
    budget_seconds = 0.03
    _CACHE_SIZES = 24  # which takes an H100 0.4 ms

    def __init__(self, torch: Any, from_idle: bool = False) -> None:
        self._cuda = torch.cuda
        self._from_idle = from_idle
        cache_bytes = self._cuda.get_device_properties(self._cuda.current_device()).L2_cache_size
        floats = self._CACHE_SIZES * cache_bytes // 4
        self._filler = torch.ones(floats, dtype=torch.float32, device="cuda")
        self._start = self._cuda.Event(enable_timing=True)
        self._end = self._cuda.Event(enable_timing=True)

    def settle(self) -> None:
        """A pause would only let the GPU's clock drop."""

    def once(self, call: Call) -> float:
        self._filler.sum()
        if self._from_idle:
            self._cuda.synchronize()
        self._start.record()
        result = call()
        self._end.record()
        self._end.synchronize()
        del result
        return float(self._start.elapsed_time(self._end)) * 1e-3
