"""Calls that are prepared once and run many times."""

from __future__ import annotations

import threading
from typing import Any

from . import _core, _types
from ._call import streams_of
from ._errors import InvalidError
from ._libraries import Library
from ._streams import Stream, current_stream, device_name


class Plan:
    """A sequence of calls that is prepared once and run many times.

    Inside `with Plan() as plan:`, this thread's calls on the device are checked, compiled and
    recorded, but not run. A call that would wait is an error. The plan keeps its arrays alive.
    """

    def __init__(self, device: str | None = None) -> None:
        self._device = device_name(device)
        self._handle: object = None
        self._libraries: set[Library] = set()
        self._lock = threading.Lock()
        self._stream: Stream | None = None

    def __enter__(self) -> Plan:
        if self._stream is not None:
            raise InvalidError("a plan is recorded only once")
        stream = current_stream(self._device)
        _core.plan_begin(stream._handle)
        self._stream = stream.__enter__()
        stream._recording = self._libraries
        return self

    def __exit__(self, kind: object, *rest: object) -> None:
        assert self._stream is not None
        self._stream._recording = None
        recorded = _core.plan_end(self._stream._handle)
        self._stream.__exit__()
        self._handle = recorded if kind is None else None

    def run(self, /, **scalars: Any) -> None:
        """Queues the recorded calls on the current stream.

        A keyword argument gives a new value to the expressions' scalars of that name, and later
        runs keep it. Each run takes new random draws; passing `seed` or `offset` restarts them from
        there.
        """
        if self._handle is None:
            raise InvalidError("the plan has not been recorded to its end")
        values = {name: _types.need_scalar(name, value) for name, value in scalars.items()}
        s = current_stream(self._device)._handle
        others = [] if self._device == "cpu" else streams_of(self._libraries, self._device)
        with self._lock:
            for other in others:
                _core.stream_follow(s, other._handle)
            _core.plan_run(s, self._handle, values)
            for other in others:
                _core.stream_follow(other._handle, s)
